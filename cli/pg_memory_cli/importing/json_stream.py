"""JSON values one at a time, from an array, JSON Lines or any run of them.

This feeds the standard decoder a window of the text. ijson was rejected because it names no line,
cannot go on after a bad record, and stops at half of a surrogate pair, which real exports contain.
"""

import json
import re
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

_CHUNK = 1 << 20
_LONGEST_TOKEN = 16
# JSON that was pasted from a chat comes in a Markdown fence.
_GAP = re.compile(r"(?:[\s,\ufeff]+|```\w*)*")
_LAST_TOKEN = re.compile(r"[\w\\.+-]*\s*")
_decode = json.JSONDecoder().raw_decode


class Value(NamedTuple):
    line: int
    number: int  # Among the file's values, from 1.
    array: int  # The same for the elements of one array.
    data: Any
    text: str


class Malformed(NamedTuple):
    line: int
    problem: str
    text: str = ""  # Around the fault.


class JsonStream:
    """Arrays that are not inside an object are opened, so only one element is held at a time."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream
        self._window = ""
        self._at = 0
        self._line = 1
        self._indentation = ""

    def __iter__(self) -> Iterator[Value | Malformed]:
        depth = arrays = number = 0
        while opener := self._skip_gap():
            if opener in "[]":
                depth = max(0, depth + (1 if opener == "[" else -1))
                arrays += 1
                self._at += 1
                continue
            number += 1
            line = self._line
            try:
                data, end = self._next_value()
            except (ValueError, RecursionError) as error:
                if self._is_cut_short(error):
                    yield Malformed(line, "the file is cut short in this record")
                    return
                problem, near = self._describe(error)
                if not self._find_next_record():
                    yield Malformed(line, f"{problem}; no later line opens a record", near)
                    return
                depth = depth if self._indentation else 0
                yield Malformed(line, problem, near)
            else:
                yield Value(line, number, arrays, data, self._window[self._at : end])
                self._move_to(end)
        if depth:
            yield Malformed(self._line, "the file ends before its array does")

    def _read_more(self) -> bool:
        # Doubling keeps the work linear when one value is longer than a chunk.
        more = self._stream.read(max(_CHUNK, len(self._window) - self._at))
        if more:
            self._window = self._window[self._at :] + more
            self._at = 0
        return bool(more)

    def _move_to(self, end: int) -> None:
        self._line += self._window.count("\n", self._at, end)
        self._at = end

    def _skip_gap(self) -> str:
        """Move to the next character that means something and return it, or '' at the end."""
        while True:
            gap = _GAP.match(self._window, self._at)
            assert gap
            if gap.end() < len(self._window) or not self._read_more():
                break
        if "\n" in gap[0]:
            self._indentation = gap[0].rpartition("\n")[2]
        self._move_to(gap.end())
        return self._window[self._at : self._at + 1]

    def _next_value(self) -> tuple[Any, int]:
        while True:
            try:
                return _decode(self._window, self._at)
            except json.JSONDecodeError as error:
                at_edge = error.pos + _LONGEST_TOKEN > len(self._window)
                may_go_on = at_edge or error.msg.startswith("Unterminated")
                if not (may_go_on and self._read_more()):
                    raise

    def _is_cut_short(self, error: Exception) -> bool:
        """Whether a value was valid until the text ran out."""
        if not isinstance(error, json.JSONDecodeError):
            return False
        if error.msg.startswith("Unterminated"):
            return True
        at_edge = error.pos > max(self._at, len(self._window) - _LONGEST_TOKEN)
        return at_edge and bool(_LAST_TOKEN.fullmatch(self._window, error.pos))

    def _describe(self, error: Exception) -> tuple[str, str]:
        if not isinstance(error, json.JSONDecodeError):
            return "JSON that is nested too deeply, or has too long a number", ""
        near = self._window[max(self._at, error.pos - 20) : error.pos + 20]
        return f"not valid JSON ({error.msg.removesuffix(' at')}) near {near!r}", near

    def _find_next_record(self) -> bool:
        """Move to the next line that opens a value and is indented as the bad one was."""
        opening = re.compile(rf"\n{re.escape(self._indentation)}[{{\[]")
        while not (found := opening.search(self._window, self._at)):
            self._move_to(max(self._at, len(self._window) - len(self._indentation) - 1))
            if not self._read_more():
                return False
        self._move_to(found.start())
        return True
