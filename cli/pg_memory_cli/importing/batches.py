"""Sends records in batches, and finds the bad ones in a batch that the database refuses."""

import json
import re
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from typing import Any, Generic, TypeVar

import psycopg

from pg_memory_cli.importing.messages import JsonObject
from pg_memory_cli.importing.report import Report
from pymem_shim import EventConflict, InvalidArgument, LimitExceeded, Memory
from pymem_shim._arguments import encode

T = TypeVar("T")

REFUSALS = (InvalidArgument, LimitExceeded, EventConflict)
MOST_RECORDS = 1000
MOST_CHARACTERS = 2_000_000
_BLAME = re.compile(r"(?:invalid \w+: )?(?:events|records)\[(\d+)\]: ")


def reason(error: InvalidArgument | LimitExceeded | EventConflict) -> str:
    return _BLAME.sub("", error.diag.message_primary or str(error), count=1)


class Batches(Generic[T]):
    """`send` stores all of a list or none of it, and returns how many were new."""

    def __init__(self, send: Callable[[list[T]], int], noun: str, report: Report) -> None:
        self._send = send
        self._noun = noun
        self._report = report
        self._waiting: list[tuple[str, T]] = []
        self._characters = 0

    def add(self, place: str, record: T, characters: int) -> None:
        self._waiting.append((place, record))
        self._characters += characters
        if len(self._waiting) >= MOST_RECORDS or self._characters >= MOST_CHARACTERS:
            self._dispatch(self._take())

    def flush(self) -> None:
        if waiting := self._take():
            self._deliver(waiting)

    def _dispatch(self, batch: list[tuple[str, T]]) -> None:
        self._deliver(batch)

    def _take(self) -> list[tuple[str, T]]:
        waiting, self._waiting, self._characters = self._waiting, [], 0
        return waiting

    def _deliver(self, batch: list[tuple[str, T]]) -> None:
        try:
            new = self._send([record for _, record in batch])
        except REFUSALS as error:
            if len(batch) == 1:
                self._report.skip(batch[0][0], reason(error))
            else:
                self._deliver(batch[: len(batch) // 2])
                self._deliver(batch[len(batch) // 2 :])
        else:
            self._report.count(self._noun, new, len(batch) - new)


class EventBatches(Batches[JsonObject]):
    """A full batch goes in the background, while the next one is filled and encoded."""

    def __init__(
        self,
        connection: psycopg.Connection[Any],
        memory: Memory,
        namespace: str,
        report: Report,
        sender: Executor,
    ) -> None:
        super().__init__(partial(memory.stage_many, namespace), "turn", report)
        self._connection = connection
        self._namespace = namespace
        self._sender = sender
        self._sending: Future[None] | None = None

    def flush(self) -> None:
        self._wait()
        super().flush()

    def _dispatch(self, batch: list[tuple[str, JsonObject]]) -> None:
        try:
            events = str(encode("events", [event for _, event in batch]))
        except InvalidArgument:
            self._wait()
            self._deliver(batch)
        else:
            self._wait()
            self._sending = self._sender.submit(self._stage, [place for place, _ in batch], events)

    def _wait(self) -> None:
        """Wait for the batch that is on its way, and raise its error if it had one."""
        sending, self._sending = self._sending, None
        if sending:
            sending.result()

    def _stage(self, places: list[str], events: str) -> None:
        query = "SELECT memory.stage_many(%s, %s)"
        try:
            ((new,),) = self._connection.execute(query, [self._namespace, events], prepare=False)
        except REFUSALS:
            # As encoded, they keep the times that put them before the next batch.
            self._deliver(list(zip(places, json.loads(events), strict=True)))
        else:
            self._report.count(self._noun, new, len(places) - new)
