"""Find English date phrases in text, and the periods that they mean.

The general date libraries give moments where this needs periods ("last summer"), take "may" and
"port 2019" for dates, and cost more than a whole recall. So the grammar is ours.
"""

import re
import string
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import cache, lru_cache
from itertools import islice
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from pg_memory_engine import date_phrases as phrases
from pg_memory_engine.periods import DAY, UNITS, Interval, away, containing, third


class Period(NamedTuple):
    """From `start` up to but not including `end`. `span` is where the text says it."""

    start: datetime
    end: datetime
    span: tuple[int, int]


_REACH = 48  # No phrase extends further than this from its anchor word.
_MAX_REPEATS = 100  # Uses of one anchor word that are read. Bounds the work on a huge text.
_ANCHORS = {word.encode(): kind for kind, words in phrases.ANCHORS.items() for word in words} | {
    str(year).encode(): "year" for year in range(1900, 2100)
}
_WORD_BYTES = (string.ascii_lowercase + string.digits).encode()
_ONLY_WORDS = bytes(byte if byte in _WORD_BYTES else 32 for byte in range(256))
_PARTS = {"early": 0, "start": 0, "beginning": 0, "mid": 1, "middle": 1, "late": 2, "end": 2}
_NTH = {"first": 0, "second": 1, "third": 2, "fourth": 3}

# What may stand just before a phrase and change its meaning.
_LEAD = (
    rf"\b(?:(?P<since>since)|(?P<part>{'|'.join(_PARTS)})(?: of)?"
    rf"|(?P<nth>{'|'.join(_NTH)}|last) (?P<piece>week|weekend|half) (?:of|in)"
    rf"|(?:the|{phrases.COUNT}) (?:{phrases.UNIT}|{phrases.WEEKDAY}) (?P<way>before|after))[ -]$"
)
_compiled = cache(re.compile)


def find_periods(text: str, said_at: datetime, future: bool = False) -> list[Period]:
    """The periods that a text mentions, in order, counted from `said_at` in its own zone.

    A bare weekday or month is the latest one, or with `future` the next. "In two weeks" is a date
    only with `future`.
    """
    # One byte for each character, so that offsets hold.
    lowered = text.replace("’", "'").replace("–", "-").encode("latin-1", "replace").lower()
    words = lowered.translate(_ONLY_WORDS)
    anchors = _ANCHORS.keys() & words.split()
    if not anchors:
        return []
    plain = lowered.decode("latin-1")
    said = phrases.Utterance(text, said_at, future)
    found = [
        period
        for anchor in anchors
        for position in islice(_positions(anchor, words), _MAX_REPEATS)
        for period in _around(position, _ANCHORS[anchor], plain, said)
    ]
    qualified = [_qualify(period, plain, said_at) for period in _longest(found)]
    return _join_ranges(_longest(qualified), plain)


@lru_cache(maxsize=1024)
def zone(name: str | None) -> tzinfo:
    """An IANA zone in any letter case, or an ISO offset such as +09:00. Anything else is UTC."""
    if not name or name == "UTC":
        return UTC
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name)
    with suppress(ValueError):
        return datetime.strptime(name, "%z").tzinfo or UTC
    return ZoneInfo(_zone_names().get(name.lower(), "UTC"))


def said_at(turn: dict[str, Any]) -> datetime:
    """When a turn was said, in its own zone."""
    return datetime.fromtimestamp(turn["occurred_at"], zone(turn.get("timezone")))


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def _positions(anchor: bytes, words: bytes) -> Iterator[int]:
    padded, needle = b" " + words + b" ", b" " + anchor + b" "
    position = padded.find(needle)
    while position >= 0:
        yield position
        position = padded.find(needle, position + 1)


def _around(position: int, kind: str, plain: str, said: phrases.Utterance) -> Iterator[Period]:
    for pattern, rule in phrases.RULES[kind]:
        for match in _compiled(pattern).finditer(plain, position - _REACH, position + _REACH):
            if match.start() <= position < match.end():
                with suppress(ValueError, OverflowError):  # 31 June, or a year out of range
                    if interval := rule(match, said):
                        yield Period(*interval, match.span())


def _longest(found: list[Period]) -> list[Period]:
    """In text order, keeping the earliest and longest of phrases that overlap."""
    kept: list[Period] = []
    for period in sorted(found, key=lambda period: (period.span[0], -period.span[1])):
        if not kept or period.span[0] >= kept[-1].span[1]:
            kept.append(period)
    return kept


def _qualify(period: Period, plain: str, now: datetime) -> Period:
    """Apply the words before a phrase, from the inside out: "since" "early" "May"."""
    for _ in range(2):
        lead = _compiled(_LEAD).search(plain, period.span[0] - _REACH, period.span[0])
        if not lead:
            break
        with suppress(ValueError, OverflowError):
            start, end = _qualified((period.start, period.end), lead, now)
            period = Period(start, end, (lead.start(), period.span[1]))
    return period


def _qualified(interval: Interval, lead: re.Match[str], now: datetime) -> Interval:
    start, end = interval
    if lead["since"]:
        return (start, now) if start < now else interval
    if lead["part"]:
        return third(interval, _PARTS[lead["part"]])
    if lead["nth"]:
        return _piece(interval, lead["nth"], lead["piece"])
    before = lead["way"] == "before"
    edge = start if before else end - DAY
    if lead["weekday"]:
        return phrases.weekday_near(edge, lead["weekday"], "last" if before else "next")
    if lead["unit"] == "week" and not lead["count"]:
        return (start - 7 * DAY, start) if before else (end, end + 7 * DAY)
    return away(edge, phrases.count_of(lead["count"]) * (-1 if before else 1), lead["unit"])


def _piece(interval: Interval, nth: str, piece: str) -> Interval:
    start, end = interval
    if piece == "half":
        middle = start + DAY * ((end - start).days // 2)
        return (start, middle) if nth == "first" else (middle, end)
    first_day = end - 7 * DAY if nth == "last" else start + 7 * DAY * _NTH[nth]
    if piece == "weekend":
        return containing(first_day, "weekend")
    return first_day, first_day + 7 * DAY


def _join_ranges(periods: list[Period], plain: str) -> list[Period]:
    """Make one period of "between X and Y" and of "from X to Y"."""
    joined: list[Period] = []
    for period in periods:
        if joined and _is_range(joined[-1], period, plain):
            first = joined.pop()
            span = first.span[0], period.span[1]
            period = Period(_range_start(first, period, plain), period.end, span)
        joined.append(period)
    return joined


def _is_range(first: Period, second: Period, plain: str) -> bool:
    link = plain[first.span[1] : second.span[0]].strip(" ,")
    opening = plain[max(0, first.span[0] - 8) : first.span[0]]
    if link == "and":
        return opening == "between "
    if link not in ("to", "until", "till", "through") or not opening.endswith("from "):
        return False
    return first.start < second.end or _lacks_year(first, plain)


def _lacks_year(period: Period, plain: str) -> bool:
    kinds = {_ANCHORS.get(word.encode()) for word in re.findall(r"\w+", plain[slice(*period.span)])}
    return kinds - {None} == {"month"}


def _range_start(first: Period, second: Period, plain: str) -> datetime:
    """In "from 3 May to 9 May 2021" the year at the end is that of both."""
    if not _lacks_year(first, plain):
        return min(first.start, second.start)
    start = first.start + UNITS["year"] * (second.start.year - first.start.year)
    return start if start < second.end else start - UNITS["year"]
