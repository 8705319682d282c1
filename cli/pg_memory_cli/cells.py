"""The commands that run the cells without pg_cron: `run` and `worker`."""

import logging
import signal
from datetime import timedelta
from enum import StrEnum
from typing import Annotated, Any

import typer

from pg_memory_cli.common import Dsn
from pg_memory_cli.reading import open_memory

_YEAR = 366 * 86400


class Cell(StrEnum):
    REALTIME = "realtime"
    CONSOLIDATE = "consolidate"
    MAINTENANCE = "maintenance"


def _seconds(meaning: str, least: float) -> Any:
    return typer.Option(min=least, max=_YEAR, metavar="SECONDS", help=meaning)


MinAge = Annotated[float | None, _seconds("Consolidate only sessions quiet for this long.", 0)]


def _interval(seconds: float | None) -> timedelta | None:
    return None if seconds is None else timedelta(seconds=seconds)


def run(cell: Cell, min_age: MinAge = None, dsn: Dsn = None) -> None:
    """Run one cell until its pending work is done."""
    if min_age is not None and cell is not Cell.CONSOLIDATE:
        raise typer.BadParameter("it applies only to consolidate", param_hint="--min-age")
    with open_memory(dsn) as memory:
        match cell:
            case Cell.REALTIME:
                memory.run_realtime()
            case Cell.CONSOLIDATE:
                memory.run_consolidate(_interval(min_age))
            case Cell.MAINTENANCE:
                memory.run_maintenance()


def worker(
    realtime: Annotated[float, _seconds("Pause between realtime runs.", 0.01)] = 1,
    consolidate: Annotated[float, _seconds("Pause between consolidations.", 0.01)] = 60,
    maintenance: Annotated[float, _seconds("Pause between maintenance runs.", 0.01)] = 3600,
    min_age: MinAge = None,
    dsn: Dsn = None,
) -> None:
    """Run all three cells until stopped."""
    from pymem_shim import run_worker

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    # Setting an Event from a signal handler can deadlock on the lock that its waiter holds.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run_worker(
            dsn,
            realtime=timedelta(seconds=realtime),
            consolidate=timedelta(seconds=consolidate),
            maintenance=timedelta(seconds=maintenance),
            min_age=_interval(min_age),
        )
    except KeyboardInterrupt:
        logging.info("stopped")
