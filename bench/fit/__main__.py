"""Refit the default weights, and print how well they carry over to data not fitted on."""

import argparse
import json
from pathlib import Path
from statistics import fmean

from bench import datasets, invented
from bench.fit.examples import Example, examples_of
from bench.fit.model import START, fit, recall
from bench.fit.vectors import VectorCache
from pg_memory_engine.search.postings import Floats
from pg_memory_engine.search.weights import CONVERSATIONAL

FOLDS = 5
LOG_ODDS_PER_POINT = 10  # Brings a good match's score near 1.
TIE_BREAKS = {"recency": 0.002, "importance": 0.01}
WEIGHTS_FILE = Path(__file__).parents[2] / "sql/routines/05_default_weights.sql"
ROUTINE = """\
-- Written by `python -m bench.fit --write`. docs/ranking.md describes the signals.
CREATE OR REPLACE FUNCTION memory_private.default_weights() RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN '{weights}'::jsonb;
"""

Folds = list[list[Example]]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.fit", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with LoCoMo, LongMemEval or both")
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path.home() / ".cache/pg_memory/vectors.sqlite",
        help="where embeddings are kept between runs",
    )
    parser.add_argument("--write", action="store_true", help=f"replace {WEIGHTS_FILE.name}")
    arguments = parser.parse_args()

    cache = VectorCache(arguments.cache)
    found = datasets.load(arguments.data) | invented.load("fitted")
    sets = {name: _folds(conversations, cache) for name, conversations in found.items()}
    weights = fit([_joined(folds) for folds in sets.values()])
    report(sets, weights)
    for name, conversations in invented.load("held_out").items():
        figure = _score(_folds(conversations, cache), [weights] * FOLDS)
        print(f"{name}, held out: {figure:.3f}")
    scaled = (weights / LOG_ODDS_PER_POINT).round(3).tolist()
    text = json.dumps(dict(zip(CONVERSATIONAL, scaled, strict=True)) | TIE_BREAKS, indent=4)
    print(text)
    if arguments.write:
        WEIGHTS_FILE.write_text(ROUTINE.format(weights=text))


def report(sets: dict[str, Folds], final: Floats) -> None:
    """Print evidence recall@10 for each set, under weights that saw more or less of it."""
    held_out = [fit([_joined(f, fold) for f in sets.values()]) for fold in range(FOLDS)]
    for name, folds in sets.items():
        others = [_joined(other) for other in sets.values() if other is not folds]
        figures = {
            "cross-validated": _score(folds, held_out),
            "cross-validated, reduced pool": _score(folds, held_out, reduced=True),
            "fitted on everything": _score(folds, [final] * FOLDS),
            "starting weights": _score(folds, [START] * FOLDS),
        }
        if others:
            figures["fitted on the other sets"] = _score(folds, [fit(others)] * FOLDS)
        print(f"{name}: evidence recall@10 over {len(_joined(folds))} questions")
        for label, figure in figures.items():
            print(f"  {label:32}{figure:.3f}")


def _folds(conversations: list[datasets.Conversation], cache: VectorCache) -> Folds:
    """All questions about one conversation are in one fold."""
    return [
        [example for one in conversations[fold::FOLDS] for example in examples_of(one, cache)]
        for fold in range(FOLDS)
    ]


def _joined(folds: Folds, without: int | None = None) -> list[Example]:
    return [example for index, fold in enumerate(folds) if index != without for example in fold]


def _score(folds: Folds, weights: list[Floats], reduced: bool = False) -> float:
    return fmean(
        recall(example.reduced if reduced else example.whole, example.evidence, fold_weights)
        for fold, fold_weights in zip(folds, weights, strict=True)
        for example in fold
    )


if __name__ == "__main__":
    main()
