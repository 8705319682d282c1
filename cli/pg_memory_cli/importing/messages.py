"""What the chat formats have in common: messages, their times, and their content blocks."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from typing import Any, NamedTuple

JsonObject = dict[str, Any]

_EPOCH = re.compile(r"\d{9,}(\.\d*)?")
_LAST_EPOCH_SECOND = 1e11  # The year 5138. A larger number counts milliseconds, or finer.


class BadRecord(Exception):
    """A record that cannot be imported, and why."""


class Saying(NamedTuple):
    """One turn's worth of a message: its text, a tool call or a tool's result."""

    role: str
    content: str
    tool: str | None = None


@dataclass(slots=True)
class Message:
    sayings: list[Saying]
    id: str | None = None
    time: object = None
    # Further arguments of `stage`.
    fields: JsonObject = field(default_factory=dict)


@dataclass(slots=True)
class Conversation:
    """Messages as the file has them. The format's `read_message` makes a `Message` of each."""

    messages: list[Any]
    session_id: str | None = None
    started: object = None
    metadata: JsonObject = field(default_factory=dict)


def first_of(record: Mapping[str, Any], *keys: str) -> Any:
    for key in keys:
        if key in record and record[key] not in (None, ""):
            return record[key]
    return None


def identifier(value: object) -> str | None:
    if value is None or isinstance(value, str | int):
        return None if value is None else str(value)
    raise BadRecord(f"an id must be a string or a whole number: got {value!r:.60}")


def an_object(value: object, what: str) -> JsonObject:
    if not isinstance(value, dict):
        raise BadRecord(f"{what} must be an object: got {value!r:.60}")
    return value


def a_list(value: object, what: str) -> list[Any]:
    """A list that may be null or absent."""
    if not isinstance(value, list | None):
        raise BadRecord(f"{what} must be a list: got {value!r:.60}")
    return value or []


def read_time(value: object, zone: tzinfo | None) -> datetime:
    """A time in ISO 8601 or since the epoch. `zone` is that of a time which names none."""
    try:
        if isinstance(value, str) and not _EPOCH.fullmatch(value.strip()):
            moment = datetime.fromisoformat(value.strip().upper().replace(" UTC", "Z"))
        elif isinstance(value, str | int | float) and not isinstance(value, bool):
            seconds = float(value)
            for _ in range(3):
                seconds /= 1000 if seconds > _LAST_EPOCH_SECOND else 1
            moment = datetime.fromtimestamp(seconds, UTC)
        else:
            raise ValueError
    except (ValueError, OverflowError, OSError):
        raise BadRecord(
            f"cannot read the time {value!r:.60}: use ISO 8601, as in 2025-03-31T14:05:00Z"
        ) from None
    if moment.tzinfo is None and zone is None:
        raise BadRecord(f"the time {value!r:.60} has no offset: name its zone with --timezone")
    return moment.replace(tzinfo=moment.tzinfo or zone)


def branch_to(leaf: str, parents: Mapping[str, object]) -> list[str]:
    """The ids from the root of a tree of edits and regenerations down to one leaf."""
    branch: dict[str, None] = {}
    node: object = leaf
    while isinstance(node, str) and node in parents:
        if node in branch:
            raise BadRecord(f"message {node!r:.60} is its own ancestor")
        branch[node] = None
        node = parents[node]
    return list(reversed(branch))


def tool_call(name: object, arguments: object) -> Saying:
    if not isinstance(arguments, str):
        arguments = "" if arguments is None else json.dumps(arguments, ensure_ascii=False)
    tool = identifier(name)
    return Saying("assistant", f"{tool or 'tool'}({arguments})", tool)


def text_of(content: object) -> str:
    """The words of a string, a block or a list of either. Images, audio and thinking have none."""
    match content:
        case None:
            return ""
        case str():
            return content
        case list():
            return "\n\n".join(filter(None, map(text_of, content)))
        case {"text": {"value": str(text)}} | {"text": str(text)} | {"refusal": str(text)}:
            return text
        case {"type": str()} | {"content_type": str()}:
            return ""
    raise BadRecord(f"content must be text or a list of parts: got {content!r:.60}")


def sayings_in(role: str, content: Any, tools: dict[str, str | None]) -> Iterator[Saying]:
    """A message's text and its tool blocks, in order. `tools` keeps each call's name by its id."""
    if isinstance(content, str):
        yield Saying(role, content)
        return
    words: list[object] = []
    for block in content if isinstance(content, list) else [content]:
        match block:
            case {"type": "tool_use" | "server_tool_use"}:
                saying = tool_call(block.get("name"), block.get("input"))
                tools[str(block.get("id"))] = saying.tool
            case {"type": "tool_result"}:
                name = identifier(block.get("name")) or tools.get(str(block.get("tool_use_id")))
                saying = Saying("tool", text_of(block.get("content")), name)
            case _:
                words.append(block)
                continue
        yield Saying(role, text_of(words))
        yield saying
        words = []
    yield Saying(role, text_of(words))
