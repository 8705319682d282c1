"""Python values as SQL arguments.

Nearly all are sent as untyped text. The function's signature then gives them their types, and
whatever adapters a caller has registered on its connection play no part.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, date, datetime, timedelta
from threading import Lock
from time import time_ns
from typing import Any
from uuid import UUID

from pgvector import Vector
from psycopg.errors import InvalidParameterValue

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# A spelling that Python and Postgres read alike.
_PLAIN_TIME = re.compile(
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,6})?(?:Z|[+-]\d\d:\d\d)", re.ASCII
)


class _Clock:
    """The time, never the same twice: turns pinned in a row keep their order and their own ids."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._last = 0  # Microseconds since the epoch.

    def now(self) -> datetime:
        return datetime.fromisoformat(self.stamps(1)[0])

    def stamps(self, count: int) -> list[str]:
        """Successive microseconds in ISO 8601. `isoformat` is too slow to call for each."""
        with self._lock:
            first = max(time_ns() // 1000, self._last + 1)
            self._last = first + count - 1
        second, fraction = divmod(first, 1_000_000)
        stamps: list[str] = []
        while missing := count - len(stamps):
            start = datetime.fromtimestamp(second, UTC).isoformat().removesuffix("+00:00")
            stamps += [f"{start}.{n:06}Z" for n in range(fraction, 1_000_000)[:missing]]
            second, fraction = second + 1, 0
        return stamps


clock = _Clock()


def storable(text: str) -> str:
    """Replace what Postgres cannot hold, NUL and lone surrogates, with U+FFFD."""
    try:
        text.encode()  # Far quicker than a search for surrogates.
    except UnicodeEncodeError:
        return _UNSTORABLE.sub("\ufffd", text)
    return text.replace("\0", "\ufffd")


def _jsonable(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"JSON has no form for {type(value).__name__}")


# A cycle ends in RecursionError.
_to_json = json.JSONEncoder(
    ensure_ascii=False,
    check_circular=False,
    allow_nan=False,
    separators=(",", ":"),
    default=_jsonable,
).encode


def _json(value: object) -> str:
    text = _to_json(value)
    if "\\u0000" in text:
        # Escaped backslashes are set aside first, or the six characters \u0000 would match too.
        text = text.replace("\\\\", "\0").replace("\\u0000", "\ufffd").replace("\0", "\\\\")
    return storable(text)


def _prose(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected str, got {type(value).__name__}")
    return storable(value)


def _exact(value: object) -> str:
    """An identifier or a number. Replacing a character here could merge two tenants."""
    if not isinstance(value, str):
        if not isinstance(value, UUID) and not hasattr(value, "__float__"):
            raise TypeError(f"expected str, a number or a UUID, got {type(value).__name__}")
        return str(value)
    if _UNSTORABLE.search(value):
        raise ValueError(f"{value[:80]!r} has a NUL or a lone surrogate")
    return value


def _names(values: Iterable[str]) -> list[str]:
    if isinstance(values, str):
        raise TypeError(f"expected a list of names, got {values[:80]!r}")
    return [_exact(value) for value in values]


def _moment(value: datetime | str) -> str:
    moment = datetime.fromisoformat(value) if isinstance(value, str) else value
    if not isinstance(moment, datetime) or moment.utcoffset() is None:
        raise ValueError(f"{value} has no time zone: give an aware datetime")
    return moment.isoformat()


def _interval(value: timedelta | str) -> str:
    # In seconds: a day of an interval is 23 or 25 hours when the server's zone changes its clocks.
    return f"{value.total_seconds():f} seconds" if isinstance(value, timedelta) else _exact(value)


def _vector(value: Vector | Iterable[float]) -> str:
    return (value if isinstance(value, Vector) else Vector(list(value))).to_text()


def _events(events: Iterable[Mapping[str, Any]]) -> str:
    """Works a column at a time, since most columns can go as they are."""
    batch: list[dict[str, Any]] = []
    for event in events:
        try:
            batch.append({**event})
        except TypeError as error:
            raise ValueError(f"events[{len(batch)}]: {error}") from None
    for name in set().union(*batch) - {"metadata", "seq"}:
        column = [event.get(name) for event in batch]
        if not _is_ready(name, [value for value in column if value is not None]):
            _encode_column(name, batch)
    undated = [event for event in batch if event.get("occurred_at") is None]
    for event, stamp in zip(undated, clock.stamps(len(undated)), strict=True):
        event["occurred_at"] = stamp
    return _json(batch)


def _is_ready(name: str, values: list[Any]) -> bool:
    if not set(map(type, values)) <= {str}:
        return False
    if name == "occurred_at":
        return all(map(_PLAIN_TIME.fullmatch, values))
    # `_json` makes all content storable in one pass.
    return name == "content" or "".join(values).isprintable()


def _encode_column(name: str, batch: list[dict[str, Any]]) -> None:
    for position, event in enumerate(batch):
        if name in event:
            try:
                event[name] = encode(name, event[name])
            except InvalidParameterValue as error:
                raise ValueError(f"events[{position}]: {error}") from None


def _records(records: Iterable[str | Mapping[str, Any]]) -> str:
    if isinstance(records, str):
        raise TypeError("expected a list of records, got one string")
    return f"[{','.join(storable(r) if isinstance(r, str) else _json(r) for r in records)}]"


_ENCODERS: dict[str, Callable[[Any], object]] = {
    **dict.fromkeys(("content", "query", "prompt", "outcome", "reason"), _prose),
    **dict.fromkeys(("subject", "predicate", "object", "entity", "description"), _prose),
    **dict.fromkeys(("metadata", "filter", "weights", "options", "json_value"), _json),
    **dict.fromkeys(("occurred_at", "as_of", "known_at"), _moment),
    **dict.fromkeys(("ttl", "min_age", "older_than", "linger"), _interval),
    **dict.fromkeys(("kinds", "aliases", "session_ids"), _names),
    "events": _events,
    "records": _records,
    "query_embedding": _vector,
}


def encode(name: str, value: object) -> object:
    """The form in which the argument `name` is sent. None is NULL, unless it is a JSON value."""
    if value is None and name != "json_value":
        return None
    try:
        return _ENCODERS.get(name, _exact)(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidParameterValue(f"invalid {name}: {error}") from None
