"""One line of a prompt for each entry.

Stored text appears only as a JSON string, with every kind of line break escaped. So it can start
neither a heading nor another entry, nor close a tag that the application put around the block.
"""

import re
from datetime import datetime
from typing import NamedTuple, NotRequired, TypedDict

import orjson

from pg_memory_engine.context.tokens import quarters
from pg_memory_engine.dates import zone

_UNSAFE = re.compile("[\x85\u2028\u2029]|<(?=[/|])")
_PLAIN_NAME = re.compile(r"\w[\w.@/-]*(?: [\w.@/-]+){0,3}")
# A name that begins like one of our own labels is quoted.
_LABEL = re.compile(
    r"(?:user|assistant|system|developer|tool|fact|preference|event|episode|summary|document)\b",
    re.IGNORECASE,
)


class Entry(TypedDict):
    """A memory, or a key of the session's state, whose text is then JSON."""

    id: int | str
    kind: str
    text: str
    role: NotRequired[str]
    name: NotRequired[str]  # of the speaker or the document
    at: NotRequired[float]
    timezone: NotRequired[str]
    outdated: NotRequired[bool]
    turns: NotRequired[list[int]]  # that it was derived from
    span: NotRequired[str]  # the words of those turns that it restates
    focus: NotRequired[str]  # the passage to keep if the text must be cut
    whole: NotRequired[bool]  # false for one passage of a longer turn
    place: NotRequired[int]  # in the window


class Line(NamedTuple):
    """An entry as it is printed, its cost in quarter tokens, and the text that it shows."""

    entry: Entry
    printed: str
    cost: int
    text: str

    @property
    def is_cut(self) -> bool:
        return len(self.text) < len(self.entry["text"])


def render(entry: Entry, timezone: str, most: int) -> Line:
    """Return an entry's line, cut to `most` quarter tokens if its label leaves room for that."""
    start, text = _start(entry, timezone), entry["text"]
    printed = f"{start}{_escape(text) if entry['kind'] == 'state' else _quote(text)}\n"
    cost = quarters(printed)
    if cost <= most:
        return Line(entry, printed, cost, text)
    skipped = text.find(entry.get("focus", ""))
    text = text[skipped:] if skipped >= 0 else entry["focus"]
    before, after, fixed = "…" if skipped else "", "", quarters(start)
    while True:
        printed = f"{start}{_quote(before + text + after)}\n"
        cost = quarters(printed)
        if cost <= most or len(text) <= 1:
            return Line(entry, printed, cost, text)
        text, after = text[: max(1, len(text) * (most - fixed) // (cost - fixed))], "…"


def _start(entry: Entry, timezone: str) -> str:
    """Return what comes before the text: its date, who said it or what it is, and a warning."""
    kind = entry["kind"]
    if kind == "state":
        return f"- {_name(str(entry['id']))}: "
    parts = []
    if "at" in entry:
        there = zone(entry.get("timezone", timezone))
        parts.append(datetime.fromtimestamp(entry["at"], there).date().isoformat())
    if kind == "turn":
        parts.append(_name(entry["name"]) if "name" in entry else entry["role"])
    elif kind == "document":
        parts += [kind, _name(entry["name"])]
    elif parts:
        parts.append(kind)
    if entry.get("outdated"):
        parts.append("(outdated)")
    return f"- {' '.join(parts)}: " if parts else "- "


def _name(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) and not _LABEL.match(name) else _quote(name)


def _quote(text: str) -> str:
    return _escape(orjson.dumps(text).decode())


def _escape(json: str) -> str:
    if json.isascii() and "<" not in json:
        return json
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", json)
