"""Runs the cells from a process, for servers that have no pg_cron."""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from threading import Event, Thread
from time import monotonic
from typing import Any

import psycopg

from pymem_shim._connecting import conninfo
from pymem_shim.client import Memory
from pymem_shim.errors import AccessDenied, SchemaMismatch

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 5.0
_GRACE_SECONDS = 5.0


def run_worker(
    dsn: str | None = None,
    *,
    stop: Event | None = None,
    realtime: timedelta = timedelta(seconds=1),
    consolidate: timedelta = timedelta(minutes=1),
    maintenance: timedelta = timedelta(hours=1),
    min_age: timedelta | None = None,
) -> None:
    """Run each cell, then pause for its interval, until `stop` is set.

    Every cell has a thread and a connection of its own, so a slow one holds up no other. Failures
    are logged and retried, except those that waiting cannot mend: a server that cannot be reached
    at the start, a role that is not an admin, and a schema that this client does not know.
    """
    stop = stop or Event()
    dsn = conninfo(dsn)
    psycopg.connect(dsn).close()
    loops = [
        _Loop("realtime", Memory.run_realtime, realtime, dsn, stop),
        _Loop(
            "consolidate", lambda memory: memory.run_consolidate(min_age), consolidate, dsn, stop
        ),
        _Loop("maintenance", Memory.run_maintenance, maintenance, dsn, stop),
    ]
    for loop in loops:
        loop.start()
    try:
        stop.wait()
    finally:
        stop.set()
        _wind_down(loops)
    for loop in loops:
        if loop.fatal:
            raise loop.fatal


def _wind_down(loops: list["_Loop"]) -> None:
    # A cancel does not interrupt a model call, so the wait is bounded. A cell that is abandoned
    # loses only its current batch, which the next run takes up.
    deadline = monotonic() + _GRACE_SECONDS
    while (running := [loop for loop in loops if loop.is_alive()]) and monotonic() < deadline:
        for loop in running:
            loop.cancel()
            loop.join(0.1)


class _Loop(Thread):
    def __init__(
        self, name: str, cell: Callable[[Memory], None], pause: timedelta, dsn: str, stop: Event
    ) -> None:
        super().__init__(name=name, daemon=True)
        self.fatal: Exception | None = None
        self._cell = cell
        self._pause = pause.total_seconds()
        self._dsn = dsn
        self._stopping = stop
        self._connection: psycopg.Connection[Any] | None = None

    def run(self) -> None:
        try:
            while not self._stopping.is_set():
                self._serve_one_connection()
        except Exception as error:
            self.fatal = error
            self._stopping.set()

    def _serve_one_connection(self) -> None:
        try:
            with psycopg.connect(self._dsn, autocommit=True) as self._connection:
                logger.info("%s cell: connected", self.name)
                memory = Memory(self._connection)
                while not self._stopping.is_set():
                    self._cell(memory)
                    self._stopping.wait(self._pause)
        except (AccessDenied, SchemaMismatch):
            raise
        except psycopg.Error as error:
            if not self._stopping.is_set():
                logger.warning("%s cell failed and will be retried: %r", self.name, str(error))
                self._stopping.wait(min(self._pause, _RETRY_SECONDS))

    def cancel(self) -> None:
        if self._connection:
            with suppress(psycopg.Error):
                self._connection.cancel_safe(timeout=1)
