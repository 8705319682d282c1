"""One line of a prompt for each entry.

Stored text appears only as a JSON string, with every kind of line break escaped. So it can start
neither a heading nor another entry, nor close a tag that the application put around the block.
"""

import re
from datetime import datetime
from typing import NotRequired, TypedDict

import orjson

from pg_memory_engine.context.tokens import quarters
from pg_memory_engine.dates import zone

_UNSAFE = re.compile("[\x85\u2028\u2029]|<(?=[/|])")
_PLAIN_NAME = re.compile(r"[\w.@/-]+(?: [\w.@/-]+){0,3}")


class Entry(TypedDict):
    """A memory, or a key of the session's state."""

    text: str
    id: NotRequired[int]
    key: NotRequired[str]
    kind: NotRequired[str]
    who: NotRequired[str | None]
    at: NotRequired[float]
    timezone: NotRequired[str | None]
    outdated: NotRequired[bool]
    turns: NotRequired[list[int] | None]


def render(entry: Entry, timezone: str, most: int) -> tuple[str, str]:
    """Return an entry's line, cut to about `most` quarter tokens, and the text that it shows."""
    text = entry["text"]
    quoted = _quoted(entry, text)
    while len(text) > 1 and len(quoted) * 8 > most and (cost := quarters(quoted)) > most:
        text = text[: min(len(text) - 1, len(text) * most // cost)]
        quoted = _quote(text + "…")
    return f"- {_label(entry, timezone)}: {quoted}\n", text


def _quoted(entry: Entry, text: str) -> str:
    """Quote a memory. A whole state value is already JSON on one line."""
    return _escape(text) if "key" in entry else _quote(text)


def _label(entry: Entry, timezone: str) -> str:
    if "key" in entry:
        return _name(entry["key"])
    parts = []
    if "at" in entry:
        there = zone(entry.get("timezone") or timezone)
        parts.append(datetime.fromtimestamp(entry["at"], there).date().isoformat())
    if entry["kind"] != "turn":
        parts.append(entry["kind"])
    if entry["kind"] in ("turn", "document"):
        parts.append(_name(entry.get("who") or ""))
    if entry.get("outdated"):
        parts.append("(outdated)")
    return " ".join(parts)


def _name(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else _quote(name)


def _quote(text: str) -> str:
    return _escape(orjson.dumps(text).decode())


def _escape(json: str) -> str:
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", json)
