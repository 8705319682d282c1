"""Sees an import through the realtime cell, and runs the cell if the role may."""

import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager

from pg_memory_cli.common import connect
from pg_memory_cli.importing.report import Report
from pymem_shim import AccessDenied, Memory

_POLL_SECONDS = 0.25
_PATIENCE_SECONDS = 90


def see_embedded(memory: Memory, dsn: str | None, namespace: str, report: Report) -> None:
    before = memory.progress(namespace).embedded
    with _running_cell(dsn) as own_run:
        last, moved_at = None, time.monotonic()
        while True:
            asked_at = time.monotonic()
            has_ended = own_run.done()
            state = memory.progress(namespace)
            if state != last:
                last, moved_at = state, asked_at
            is_abandoned = not state.cell_is_running or asked_at - moved_at > _PATIENCE_SECONDS
            if not state.waiting or (has_ended and (_was_allowed(own_run) or is_abandoned)):
                break
            done = state.embedded - before
            report.progress("Embedding", done, done + state.waiting)
            # Counting a long queue takes a while, which should not be taken from the cell.
            pause = max(_POLL_SECONDS, 20 * (time.monotonic() - asked_at))
            if has_ended:
                time.sleep(pause)
            else:
                wait([own_run], pause)
    if state.embedded > before:
        report.note(f"Passages embedded: {state.embedded - before:,}.")
    if state.failed:
        report.note(
            f"Not embedded: {state.failed:,} failed. `pg-memory status` tells an admin why."
        )
    elif state.waiting:
        report.note(
            f"Not embedded yet: {state.waiting:,} wait for the realtime cell, which an admin can "
            "run with `pg-memory run realtime`. Until then turns are found by their words."
        )


def _was_allowed(run: Future[None]) -> bool:
    try:
        run.result()
    except AccessDenied:
        return False
    return True


@contextmanager
def _running_cell(dsn: str | None) -> Iterator[Future[None]]:
    """The cell serves every tenant, so it is cancelled once ours is done."""
    with connect(dsn) as connection, ThreadPoolExecutor(1) as pool:
        run = pool.submit(Memory(connection).run_realtime)
        try:
            yield run
        finally:
            while not wait([run], _POLL_SECONDS).done:
                connection.cancel_safe()
