"""The fixed-size record that tells the scorer all it knows of a passage, bar its terms."""

import struct
import zlib
from datetime import datetime
from typing import NotRequired, TypedDict

import numpy as np
import regex

from pg_memory_engine.dates import find_periods, zone
from pg_memory_engine.search.english import FIRST_PERSON, PAST_MARKERS, opens_as_question
from pg_memory_engine.search.terms import fold


class Memory(TypedDict):
    """A memory as SQL describes it. Times are seconds since the epoch."""

    id: int
    kind: str
    content: str
    occurred_at: float
    importance: float
    role: NotRequired[str | None]
    speaker: NotRequired[str | None]
    thread: NotRequired[str | None]
    seq: NotRequired[int | None]
    ended_at: NotRequired[float | None]
    timezone: NotRequired[str | None]
    anchor: NotRequired[int | None]


TURN, DOCUMENT, EPISODE, STATEMENT, EVENT = range(5)
OTHER_ROLE, USER, ASSISTANT = range(3)
HOUR = 3600

# Each is a byte: a flag, or a count that stops at 255.
SHAPE = ("size", "asks", "questions", "first_person", "past", "numbers", "names")

_FIELDS = {
    "memory": "q",
    "anchor": "q",  # The turn that a statement came from, or 0.
    "seq": "q",
    "time": "d",
    "importance": "d",
    "ordinal": "i",
    "position": "i",
    "thread": "I",  # A hash, or 0 for none.
    "speaker": "I",
    "start": "i",  # The hours that the text mentions, or an episode's seconds after `time`.
    "end": "i",
    "passages": "H",
    "kind": "B",
    "role": "B",
}
TRAITS = np.dtype(
    [*((name, f"<{code}") for name, code in _FIELDS.items()), ("shape", "B", len(SHAPE))],
    align=True,
)
_pack = struct.Struct(f"<{''.join(_FIELDS.values())}{len(SHAPE)}B5x").pack

_KINDS = {"turn": TURN, "document": DOCUMENT, "episode": EPISODE, "event": EVENT}
_ROLES = {"user": USER, "assistant": ASSISTANT}
_CALENDAR = range(-62_000_000_000, 253_000_000_000)  # Roughly the years 5 to 9987.
_QUESTION_MARKS = ("?", "\uff1f", "\u061f")
_SENTENCE_END = regex.compile(r"[.!?](?:\s|$)")
_NAME = regex.compile(r"(?<=[a-z] )[A-Z][A-Za-z]")
_NUMBER = regex.compile(r"[0-9]+")


def name_hash(name: str | None) -> int:
    """Return the number that stands for a speaker in traits, or 0 for nobody."""
    return zlib.crc32(fold(name).encode()) if name else 0


def hours_mentioned(text: str, said_at: float, timezone: str | None) -> list[tuple[int, int]]:
    """Return the periods in the text, as hours since the epoch."""
    if not _CALENDAR.start < said_at < _CALENDAR.stop:
        return []
    periods = find_periods(text, datetime.fromtimestamp(said_at, zone(timezone)))
    return [(int(p.start.timestamp() // HOUR), int(p.end.timestamp() // HOUR)) for p in periods]


def pack_traits(
    memory: Memory, ordinal: int, position: int, passages: int, text: str, tokens: list[str]
) -> bytes:
    """Return the record of one of a memory's `passages`."""
    kind = _KINDS.get(memory["kind"], STATEMENT)
    thread = memory.get("thread")
    return _pack(
        memory["id"],
        memory.get("anchor") or 0,
        memory.get("seq") or 0,
        memory["occurred_at"],
        memory["importance"],
        ordinal,
        position,
        zlib.crc32(thread.encode()) if thread else 0,
        name_hash(memory.get("speaker")),
        *_span(memory, kind, text),
        min(passages, 0xFFFF),
        kind,
        _ROLES.get(memory.get("role") or "", OTHER_ROLE),
        *_shape(text, tokens),
    )


def _span(memory: Memory, kind: int, text: str) -> tuple[int, int]:
    if kind == EPISODE:
        seconds = (memory.get("ended_at") or memory["occurred_at"]) - memory["occurred_at"]
        return 0, int(min(seconds + 1, 2**31 - 1))
    periods = hours_mentioned(text, memory["occurred_at"], memory.get("timezone"))
    return periods[0] if periods else (0, 0)


def _shape(text: str, tokens: list[str]) -> list[int]:
    words = [token.partition("'")[0] for token in tokens] if "'" in "".join(tokens) else tokens
    text = text.rstrip()
    unmarked = opens_as_question(words) and _SENTENCE_END.search(text) is None
    counts = (
        len(text.encode()) // 4,
        text.endswith(_QUESTION_MARKS) or unmarked,
        sum(map(text.count, _QUESTION_MARKS)) + unmarked,
        sum(map(FIRST_PERSON.__contains__, words)),
        sum(map(PAST_MARKERS.__contains__, words)),
        len(_NUMBER.findall(text)),
        len(_NAME.findall(text)),
    )
    return [min(count, 255) for count in counts]
