"""Measure recall quality and the speed of every feature. docs/benchmarks.md has the method."""

import argparse
from contextlib import nullcontext
from pathlib import Path

from bench import adapters, cells, features, growth, quality, report
from bench.stand import Stand, own_server

SECTIONS = {
    "locomo": quality.locomo,
    "calls": features.calls,
    "start-up": features.start_up,
    "redis": features.beside_redis,
    "throughput": cells.throughput,
    "freshness": cells.freshness,
    "adapters": adapters.adapters,
    "longmemeval": quality.longmemeval,
    "sizes": growth.sizes,
}
ON_REQUEST = {"crowd": growth.crowd, "churn": growth.churn, "huge": growth.huge}


def main() -> None:
    sections = SECTIONS | ON_REQUEST
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with LoCoMo, and LongMemEval if wanted")
    parser.add_argument("--only", nargs="+", choices=sections, default=SECTIONS, metavar="SECTION")
    parser.add_argument("--histories", type=int, default=3, help="how many of LongMemEval's")
    parser.add_argument(
        "--vectors", type=Path, help="a file that keeps their vectors for next time"
    )
    parser.add_argument(
        "--dsn", help="a scratch server on this machine, which keeps what is loaded"
    )
    parser.add_argument("--publish", action="store_true", help="write the tables into the docs")
    options = parser.parse_args()
    with nullcontext(options.dsn) if options.dsn else own_server() as dsn:
        stand = Stand(dsn, options.data, options.histories, options.vectors)
        stand.db.execute("SELECT memory.unschedule()")
        for name in options.only:
            for table in sections[name](stand):
                report.show(table)
        stand.memory.close()
    if options.publish:
        report.publish()


main()
