"""The grammar of English date phrases: each rule is a pattern and what it means.

Patterns run on lower-case text. A rule returns None when its words are not a date after all.
"""

import re
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from pg_memory_engine.periods import (
    DAY,
    MONTH_NAMES,
    UNITS,
    WEEKDAY_NAMES,
    Interval,
    away,
    containing,
    midnight,
    recurrence,
)


class Utterance(NamedTuple):
    text: str
    now: datetime
    future: bool

    @property
    def zone_name(self) -> str:
        return str(self.now.tzinfo)


Match = re.Match[str]
Rule = Callable[[Match, Utterance], Interval | None]


def _numbered(words: str, first: int) -> dict[str, int]:
    return {word: number for number, word in enumerate(words.split(), first)}


_FULL_MONTHS = _numbered(MONTH_NAMES, 1)
MONTHS = _FULL_MONTHS | {name[:3]: number for name, number in _FULL_MONTHS.items()} | {"sept": 9}
WEEKDAYS = _numbered(WEEKDAY_NAMES, 0)
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
HOLIDAYS = {
    "christmas eve": (12, 24),
    "christmas": (12, 25),
    "new year's eve": (12, 31),
    "new year's day": (1, 1),
    "valentine's day": (2, 14),
    "halloween": (10, 31),
}
NUMBERS = (
    _numbered("one two three four five six seven eight nine ten eleven twelve thirteen", 1)
    | _numbered("fourteen fifteen sixteen seventeen eighteen nineteen", 14)
    | {
        word: 10 * tens
        for word, tens in _numbered("twenty thirty forty fifty sixty seventy eighty", 2).items()
    }
    | {"ninety": 90, "couple": 2, "few": 3, "several": 4}
)
_NAMED_DAYS = {"yesterday": -1, "tomorrow": 1, "last night": -1, "last evening": -1}
_SOUTHERN_ZONES = (
    *("Australia/", "Antarctica/", "Pacific/Auckland", "Africa/Johannesburg"),
    *("America/Argentina/", "America/Sao_Paulo", "America/Santiago", "America/Montevideo"),
)
_MONTH_FIRST_ZONES = ("America/", "US/", "Pacific/Honolulu")
# Also a verb, a name, or an abbreviation of something else.
_AMBIGUOUS_MONTHS = {name for name in MONTHS if len(name) == 3} | {"march"}

_NUMBER = "|".join(NUMBERS)
COUNT = rf"(?P<count>\d{{1,3}}|an?|(?:a )?(?:{_NUMBER})(?:[ -](?:{_NUMBER}))?(?: of)?)"
UNIT = rf"(?P<unit>{'|'.join(UNITS)})s?"
WEEKDAY = rf"(?P<weekday>{'|'.join(WEEKDAYS)})"
_MONTH = rf"(?P<month>{'|'.join(MONTHS)})"
_DAY = r"(?P<day>[0-3]?\d)(?P<ordinal>st|nd|rd|th)?(?:-(?P<last_day>[0-3]?\d)(?:st|nd|rd|th)?)?"
_YEAR = r"(?P<year>(?:1[5-9]|20)\d\d)"
_WHICH = r"(?P<which>last|next|this past|this coming|this)"
_OF_YEAR = rf"(?:(?:\.?,? |,)(?:of |in )?(?:{_YEAR}|(?P<which_year>last|next|this) year))?"
_STEPS = {"last": -1, "this past": -1, "this": 0, "next": 1, "this coming": 1}

_CLAUSE_END = re.compile(
    r"\s*(?:$|[^\w\s])|\s*\n| (?:and|but|or|so|when|while|because|i|we|he|she|they|it|my|our|the"
    r"|to|at|in|on|for|with|was|is|did|after|before|until|though|too)\b"
)
_QUANTITY = re.compile(
    r" ?(?:%|(?:words|characters|chars|tokens|lines|rows|steps|ms|milliseconds|seconds|minutes"
    r"|hours|days|years|bytes|[kmg]b|px|pixels|dollars|euros|pounds|miles|km|meters|metres|feet"
    r"|people|users|cases|iterations|pieces|calories|times|dimensions)\b)"
)
_LEADS_TO_DATE = r"in|during|since|throughout|until|till|early|mid|late|(?:start|beginning|end) of"
_MAY_LEAD_TO_DATE = r"from|by|before|after|around|to|and|through|of|for"

# The kinds of word that every phrase has one of, and the rules to try around each.
ANCHORS = {
    "day": ["today", "tonight", "yesterday", "tomorrow", "morning", "afternoon", "evening"],
    "unit": [unit + plural for unit in UNITS for plural in ("", "s")],
    "weekday": list(WEEKDAYS),
    "month": list(MONTHS),
    "season": list(SEASONS),
    "holiday": ["christmas", "halloween", "eve", "valentine"],
}
RULES: dict[str, list[tuple[str, Rule]]] = {kind: [] for kind in (*ANCHORS, "year")}


def _rule(anchors: str, pattern: str) -> Callable[[Rule], Rule]:
    """Register a rule. Its match may not be part of a longer token, such as a version or a path."""

    def register(rule: Rule) -> Rule:
        for anchor in anchors.split():
            RULES[anchor].append((rf"(?<![\w/.$#@]){pattern}(?![\w/@]|[.,:]\d{{1,3}}\b)", rule))
        return rule

    return register


def count_of(words: str | None) -> int:
    if words and words.isdecimal():
        return int(words)
    return sum(NUMBERS.get(word, 0) for word in re.split("[ -]", words or "")) or 1


def weekday_near(moment: datetime, name: str, which: str) -> Interval:
    day = midnight(moment) + DAY * (WEEKDAYS[name] - moment.weekday())
    return recurrence(lambda n: containing(day + 7 * n * DAY, "day"), moment, which)


def _which(match: Match, said: Utterance) -> str:
    word = match.groupdict().get("which") or ("coming" if said.future else "past")
    return {"this past": "last", "this coming": "next"}.get(word, word)


def _yearly(match: Match, said: Utterance, month: int, day: int, length: relativedelta) -> Interval:
    """Something that comes once a year, in the year named or else the one implied."""

    def in_year(year: int) -> Interval:
        start = datetime(year, month, day, tzinfo=said.now.tzinfo)
        return start, start + length

    if match["year"]:
        return in_year(int(match["year"]))
    if match["which_year"]:
        return in_year(said.now.year + _STEPS[match["which_year"]])
    return recurrence(lambda n: in_year(said.now.year + n), said.now, _which(match, said))


def _ends_clause(match: Match) -> bool:
    return _CLAUSE_END.match(match.string, match.end()) is not None


def _names_month(match: Match, said: Utterance) -> bool:
    """Tell "in May" and "on may 5th" from "logging in may fail" and "march 5 miles"."""
    return bool(
        match["month"] not in _AMBIGUOUS_MONTHS
        or match["year"]
        or match.groupdict().get("ordinal")
        or said.text[match.start("month") : match.end("month")].istitle()
        or _ends_clause(match)
    )


@_rule("day unit", r"(?:yesterday|tomorrow|(?<!the )(?<!our )(?<!my )last (?:night|evening))")
@_rule("day", r"(?:today|tonight|this (?:morning|afternoon|evening))")
def _named_day(match: Match, said: Utterance) -> Interval:
    return away(said.now, _NAMED_DAYS.get(match[0], 0), "day")


@_rule("unit", r"the other (?:day|night)")
def _other_day(match: Match, said: Utterance) -> Interval:
    return midnight(said.now) - 7 * DAY, midnight(said.now)


@_rule("unit", rf"{COUNT} (?P<half>and a half )?{UNIT} (?P<way>ago|back|from now)")
@_rule("unit", rf"(?P<way>in) (?:about )?{COUNT} (?P<half>and a half )?{UNIT}")
def _offset(match: Match, said: Utterance) -> Interval | None:
    if match["way"] == "in" and not said.future:
        return None  # "I read it in two days" is a duration.
    sign = -1 if match["way"] in ("ago", "back") else 1
    count, unit = count_of(match["count"]), match["unit"]
    if match["half"] and unit == "year":
        count, unit = 12 * count + 6, "month"
    if re.search("few|several", match["count"]):
        ends = away(said.now, sign * 2, unit), away(said.now, sign * (count + 1), unit)
        return min(ends)[0], max(ends)[1]
    return away(said.now, sign * count, unit)


@_rule("unit", r"half a year ago")
def _half_year(match: Match, said: Utterance) -> Interval:
    return away(said.now, -6, "month")


@_rule("unit", rf"(?:the |these )?(?P<way>past|last|next|coming) {COUNT} {UNIT}(?! of\b)")
@_rule("unit", rf"(?:the|this) (?P<way>past|coming) (?P<count>){UNIT}")
@_rule("unit", rf"(?:(?<=in )|(?<=over )|(?<=for ))the (?P<way>last|next) (?P<count>){UNIT}(?! of)")
@_rule("unit", rf"(?P<way>for) (?:about |over |almost |nearly )?{COUNT} {UNIT} now")
def _rolling(match: Match, said: Utterance) -> Interval:
    ahead = match["way"] in ("next", "coming")
    if match["unit"] == "weekend" and not match["count"]:
        return _weekend(said.now, "next" if ahead else "last")
    length = UNITS[match["unit"]] * count_of(match["count"])
    if ahead:
        return said.now, said.now + length
    start = said.now - length
    return (start if match["unit"] in ("minute", "hour") else midnight(start)), said.now


def _weekend(now: datetime, which: str) -> Interval:
    return recurrence(lambda n: containing(now + 7 * n * DAY, "weekend"), now, which)


_NOT_OWNED = "".join(
    rf"(?<!\b{word} )" for word in ["the", "my", "our", "your", "his", "her", "their", "its"]
)


@_rule("unit", rf"{_NOT_OWNED}(?P<which>last|this|next) (?P<unit>week|weekend|month|quarter|year)")
@_rule("unit", r"the (?P<unit>week|weekend|month|year) (?P<which>before last|after next)")
def _calendar_unit(match: Match, said: Utterance) -> Interval:
    step = (_STEPS | {"before last": -2, "after next": 2})[match["which"]]
    return containing(said.now + UNITS[match["unit"]] * step, match["unit"])


@_rule("unit", r"(?:over|on|at|during) the weekend(?! of\b| before| after)")
def _bare_weekend(match: Match, said: Utterance) -> Interval:
    return _weekend(said.now, _which(match, said))


@_rule(
    "weekday",
    rf"(?:(?P<habit>every|each|every other|a|any|black|cyber|good|first|the last) |{_WHICH} )?"
    rf"{WEEKDAY}(?:,? (?:of )?(?P<week>last|this|next) week)?",
)
def _weekday(match: Match, said: Utterance) -> Interval | None:
    if match["habit"]:
        return None
    if match["week"]:
        return weekday_near(said.now + 7 * DAY * _STEPS[match["week"]], match["weekday"], "this")
    # Whoever means today says so: a bare weekday is another day.
    which = {"past": "last", "coming": "next"}.get(which := _which(match, said), which)
    if which == "this" and said.future:
        which = "coming"
    return weekday_near(said.now, match["weekday"], which)


@_rule("month", rf"(?:{WEEKDAY},? )?{_MONTH}\.? (?:the )?{_DAY}{_OF_YEAR}")
@_rule("month", rf"(?:{WEEKDAY},? )?(?:the )?{_DAY}(?: of | |-){_MONTH}{_OF_YEAR}")
def _day_of_month(match: Match, said: Utterance) -> Interval | None:
    if not _names_month(match, said) or _QUANTITY.match(match.string, match.end()):
        return None
    first = int(match["day"])
    days = max(int(match["last_day"] or first) - first, 0) + 1
    return _yearly(match, said, MONTHS[match["month"]], first, UNITS["day"] * days)


@_rule("month", rf"(?:{_WHICH} )?{_MONTH}{_OF_YEAR}")
def _month(match: Match, said: Utterance) -> Interval | None:
    if not (match["year"] or match["which_year"] or match["which"] or _is_introduced(match)):
        return None
    if not _names_month(match, said) or match.string.startswith("'s", match.end()):
        return None
    return _yearly(match, said, MONTHS[match["month"]], 1, UNITS["month"])


def _follows(match: Match, words: str) -> bool:
    before = match.string[max(0, match.start() - 28) : match.start()]
    return re.search(rf"\b(?:{words})[ -]$", before) is not None


def _is_introduced(match: Match) -> bool:
    """Whether a preposition marks a bare month as a time: "a gift from June" may be a person."""
    is_also_name = match["month"] in ("april", "may", "june", "august", "jan", "mar")
    after = match.string[match.end() : match.end() + 24]
    return (
        _follows(match, f"{_LEADS_TO_DATE}|(?:week|weekend|month|half|middle) of|between")
        or _follows(match, rf"(?:from|between) {_MONTH} (?:to|and|through)")
        or bool(re.match(rf" (?:to|through|until) {_MONTH}\b", after))
        or (not is_also_name and _follows(match, _MAY_LEAD_TO_DATE))
    )


@_rule("season", rf"(?:{_WHICH} |the )?(?P<season>{'|'.join(SEASONS)}){_OF_YEAR}")
def _season(match: Match, said: Utterance) -> Interval | None:
    # "In summer" is a habit, and "in Spring" often a framework.
    is_dated = match["year"] or match["which_year"] or match["which"]
    if not (is_dated or (_follows(match, "over|during|since") and _ends_clause(match))):
        return None
    month = SEASONS[match["season"]]
    if said.zone_name.startswith(_SOUTHERN_ZONES):
        month = (month + 5) % 12 + 1
    return _yearly(match, said, month, 1, UNITS["quarter"])


@_rule("holiday unit", rf"(?:{_WHICH} )?(?P<holiday>{'|'.join(HOLIDAYS)}){_OF_YEAR}")
def _holiday(match: Match, said: Utterance) -> Interval | None:
    is_dated = match["year"] or match["which_year"] or match["which"]
    if not (is_dated or (_follows(match, "on|at|over|since|for") and _ends_clause(match))):
        return None
    return _yearly(match, said, *HOLIDAYS[match["holiday"]], UNITS["day"])


@_rule("year", rf"(?:the year |q(?P<quarter>[1-4]) (?:of )?)?{_YEAR}")
def _year(match: Match, said: Utterance) -> Interval | None:
    start = datetime(int(match["year"]), 1, 1, tzinfo=said.now.tzinfo)
    if match["quarter"]:
        return containing(start + UNITS["quarter"] * (int(match["quarter"]) - 1), "quarter")
    if _QUANTITY.match(match.string, match.end()) or start.year > said.now.year + 20:
        return None
    is_year = (
        match[0] != match["year"]
        or _follows(match, f"{_LEADS_TO_DATE}|as of|half of|middle of")
        or _follows(match, f"(?:from|between) {_YEAR} (?:to|and|through)")
        or (_follows(match, "from|before|after|between") and _ends_clause(match))
    )
    return containing(start, "year") if is_year else None


@_rule(
    "year", rf"(?<!-){_YEAR}(?P<mark>[-/])(?P<a>\d\d?)(?P=mark)(?P<b>\d\d?)(?:t[\d:.]{{5,15}}z?)?"
)
def _iso_date(match: Match, said: Utterance) -> Interval:
    day = datetime(int(match["year"]), int(match["a"]), int(match["b"]), tzinfo=said.now.tzinfo)
    return containing(day, "day")


@_rule("year", rf"(?P<a>\d\d?)(?P<mark>/)(?P<b>\d\d?)/{_YEAR}")
@_rule("year", rf"(?P<a>\d\d)(?P<mark>\.)(?P<b>\d\d)\.{_YEAR}")
def _numeric_date(match: Match, said: Utterance) -> Interval | None:
    day, month = int(match["a"]), int(match["b"])
    if match["mark"] == "/" and day <= 12:
        if month > 12 or said.zone_name.startswith(_MONTH_FIRST_ZONES):
            day, month = month, day
        elif day != month and "/" not in said.zone_name:
            return None  # Nothing tells which comes first.
    return containing(datetime(int(match["year"]), month, day, tzinfo=said.now.tzinfo), "day")
