"""Measure pg_memory beside Mem0, LangGraph and chunkshop. docs/benchmarks.md has the method."""

import argparse
import json
import shutil
from pathlib import Path

from bench import datasets, report
from bench.peers import entries, environments, tables, workers
from bench.peers.race import Figures, race
from bench.stand import own_server
from pg_memory_cli.embedded.programs import run

PLOT = report.RESULTS / "recall-latency.svg"
CONVERSATIONS = 2


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.peers", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with LoCoMo")
    parser.add_argument("--all", action="store_true", help="every conversation, not the first two")
    parser.add_argument("--reranker", action="store_true", help="add Mem0 with a cross-encoder")
    parser.add_argument("--publish", action="store_true", help="write the results into the docs")
    options = parser.parse_args()
    try:
        talks = datasets.load(options.data)["locomo"]
    except (FileNotFoundError, KeyError):
        parser.error(f"no locomo*.json (or .json.gz) in {options.data}")
    chosen = [*entries.USUAL, entries.MEM0_RERANKER] if options.reranker else entries.USUAL
    with own_server() as dsn, workers.started(chosen, dsn) as ready:
        figures = race(ready, talks if options.all else talks[:CONVERSATIONS])
    report.show(tables.side_by_side(figures))
    report.show(tables.targets(figures))
    _plot(figures)
    if options.publish:
        shutil.copy(PLOT, report.PAGE.parent)
        report.publish()


def _plot(figures: Figures) -> None:
    points = {name: (figures.search[name], recall) for name, recall in figures.recall.items()}
    python = environments.python("plot")
    run(python, "-m", "bench.peers.plot", PLOT, json.dumps(points), env=environments.VARIABLES)


main()
