"""What an import did, and its progress on stderr."""

import sys
from collections import Counter
from threading import Lock
from time import monotonic
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.text import Text

from pg_memory_cli.output import printable

_SECONDS_BETWEEN_LINES = 5
_MOST_NAMES = 5


class Report:
    """A terminal gets a bar. A log gets a line every few seconds."""

    def __init__(self) -> None:
        self.new: Counter[str] = Counter()
        self.present: Counter[str] = Counter()
        self.skipped = 0
        self._lock = Lock()  # The reader and the sender both skip records.
        self.ignored = 0
        self._beside_export: list[str] = []
        self._console = Console(stderr=True, soft_wrap=True)
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            console=self._console,
            transient=True,
            disable=not sys.stderr.isatty(),
        )
        self._task = self._bar.add_task("Importing", total=None)
        self._last_line = monotonic()

    def __enter__(self) -> Self:
        if not self._bar.disable:
            self._bar.reset(self._task)
            self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def count(self, noun: str, new: int, present: int) -> None:
        self.new[noun] += new
        self.present[noun] += present

    def skip(self, place: str, problem: str) -> None:
        with self._lock:
            self.skipped += 1
        self.note(f"skipped {place}: {problem}")

    def leave_out(self, name: str) -> None:
        self._beside_export.append(name)

    def note(self, message: str) -> None:
        if self._bar.disable:  # Laying a line out takes as long as staging ten turns.
            sys.stderr.write(f"{printable(message)}\n")
        else:
            self._console.print(Text(printable(message)))

    def progress(self, activity: str, done: int, total: int | None) -> None:
        if not self._bar.disable:
            self._bar.update(
                self._task, description=printable(activity), completed=done, total=total
            )
        elif monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = monotonic()
            self.note(f"{activity}: {done / total:.0%}" if total else activity)

    def summary(self) -> str:
        parts = [
            f"{_some(new, noun)} imported"
            + (f" ({self.present[noun]:,} already there)" if self.present[noun] else "")
            for noun, new in self.new.items()
        ] or ["Nothing imported"]
        if self.skipped:
            parts.append(f"{self.skipped:,} skipped")
        if self.ignored:
            parts.append(f"{_some(self.ignored, 'file')} with no chat or text left out")
        if names := self._beside_export:
            shown = ", ".join(names[:_MOST_NAMES]) + (", ..." if names[_MOST_NAMES:] else "")
            files = _some(len(names), "file")
            parts.append(f"{files} beside an export's conversations left out ({printable(shown)})")
        return ", ".join(parts) + "."


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
