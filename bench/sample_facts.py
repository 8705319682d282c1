"""Draw facts at random from what the built-in consolidator finds in a data set, for labelling.

    python -m bench.sample_facts DATA_FOLDER locomo --seed 1

Prints one JSON line for each, and the speed of extraction on standard error.
"""

import argparse
import json
import random
import sys
import time
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from bench import datasets
from pg_memory_engine.extraction.api import extract

SHOWN = ("kind", "subject", "predicate", "object", "negated", "content", "support_span")


def sessions(conversations: list[datasets.Conversation]) -> list[list[dict[str, Any]]]:
    """Return each session's turns as the consolidate cell passes them."""
    return [
        [
            {
                **event,
                "id": event["seq"],
                "occurred_at": datetime.fromisoformat(event["occurred_at"]).timestamp(),
            }
            for event in events
        ]
        for conversation in conversations
        for _, events in groupby(conversation.events, key=lambda event: event["session_id"])
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("set", choices=["locomo", "longmemeval"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--size", type=int, default=100)
    parser.add_argument("--skip", type=int, default=0, help="leave out the first conversations")
    parser.add_argument("--kinds", nargs="+", default=["fact", "preference"])
    options = parser.parse_args()

    episodes = sessions(datasets.load(options.data)[options.set][options.skip :])
    extract(episodes[0])  # Loads the model.
    started = time.process_time()
    statements = [found for turns in episodes for found in extract(turns).statements]
    seconds = time.process_time() - started

    facts = [each for each in statements if each["kind"] in options.kinds and not each["ended"]]
    for fact in random.Random(options.seed).sample(facts, min(options.size, len(facts))):
        print(json.dumps({key: fact[key] for key in SHOWN}, ensure_ascii=False))
    turns = sum(map(len, episodes))
    print(f"{len(facts)} from {turns} turns, {turns / seconds:.0f} turns/s of CPU", file=sys.stderr)


if __name__ == "__main__":
    main()
