"""Sends records in batches, and finds the bad ones in a batch that the database refuses."""

import re
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Generic, TypeVar

from pg_memory_cli.importing.report import Report
from pymem_shim import EventConflict, InvalidArgument, LimitExceeded

T = TypeVar("T")

REFUSALS = (InvalidArgument, LimitExceeded, EventConflict)
MOST_RECORDS = 1000
MOST_CHARACTERS = 2_000_000
_BLAME = re.compile(r"(?:invalid \w+: )?(?:events|records)\[(\d+)\]: ")


def reason(error: InvalidArgument | LimitExceeded | EventConflict) -> str:
    return _BLAME.sub("", error.diag.message_primary or str(error), count=1)


class Batches(Generic[T]):
    """`send` stores all of a list or none of it, and returns how many were new.

    With a `sender`, a full batch goes in the background while the next one fills.
    """

    def __init__(
        self,
        send: Callable[[list[T]], int],
        noun: str,
        report: Report,
        sender: Executor | None = None,
    ) -> None:
        self._sender = sender
        self._sending: Future[None] | None = None
        self._send = send
        self._noun = noun
        self._report = report
        self._waiting: list[tuple[str, T]] = []
        self._characters = 0

    def add(self, place: str, record: T, characters: int) -> None:
        self._waiting.append((place, record))
        self._characters += characters
        if len(self._waiting) >= MOST_RECORDS or self._characters >= MOST_CHARACTERS:
            if self._sender:
                self._sending = self._sender.submit(self._deliver, self._take())
            else:
                self.flush()

    def flush(self) -> None:
        if waiting := self._take():
            self._deliver(waiting)

    def _take(self) -> list[tuple[str, T]]:
        """Waits for the batch that is on its way, and raises its error if it had one."""
        sending, self._sending = self._sending, None
        if sending:
            sending.result()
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
