"""Find when a clause says that something happened."""

from datetime import datetime
from itertools import dropwhile

from ..dates import Period, find_periods
from .clauses import Clause
from .lexicon import TIME_UNITS, word_set
from .parsing import Word, Words
from .phrases import cut, first, has_any, text_of

_BEFORE_DATE = word_set("on in at about around back over of exactly almost nearly later earlier")
_IN_A_SPAN = word_set(
    """a an the this next coming past last another few couple several some half of or to - and about
    around just only almost nearly over more whole entire rest little short"""
)
_UNITS = TIME_UNITS | word_set("afternoon fortnight spring summer autumn winter")
_RATES = word_set("a an per every each daily weekly")
_LONG_AGO = word_set("kid child teenager teen childhood young younger little once originally")


def period_of(clause: Clause, said_at: datetime, *, future: bool) -> Period | None:
    """Return the clause's first date, with its span as offsets in the sentence."""
    words = clause.words
    for period in find_periods(text_of(words), said_at, future):
        start, end = (words[0].offset + offset for offset in period.span)
        before = [word for word in words if word.offset < start]
        following = [word for word in words if word.offset >= end]
        if not _describes_noun(before, following):
            return period._replace(span=(start, end))
    return None


def _describes_noun(before: Words, following: Words) -> bool:
    """Spot the date words of "the Sunday market" and "on Friday evenings"."""
    is_recurring = first(following) in ("mornings", "afternoons", "evenings", "nights")
    return is_recurring or first(before[-1:]) in ("a", "an", "the", "my", "our", "every", "'s")


def without_date(words: Words, period: Period | None) -> Words:
    if period is None:
        return words
    start, end = period.span
    kept = [word for word in words if not start <= word.offset < end]
    before = [word for word in kept if word.offset < start]
    while before and before[-1].lower in _BEFORE_DATE:
        before.pop()
    rest = [word for word in kept if word.offset >= end]
    return before + (
        rest[1:] if first(rest) in ("morning", "afternoon", "evening", "night") else rest
    )


def is_long_ago(clause: Clause) -> bool:
    """Spot "as a child" and "when I was five", on either side of the clause."""
    before, rest = clause.sentence[: clause.start], clause.sentence[clause.end :]
    rest = cut(clause.tail, ["when"])[1] or rest
    when = first(rest) == "when" or first(before) == "when"
    when &= not (clause.has("last week") or clause.has("last month") or clause.has("yesterday"))
    return (when and has_any(before + rest, {"was", "were"})) or (
        clause.says(_LONG_AGO) and (clause.has("as a") or clause.has("once"))
    )


def span_unit(words: Words) -> str:
    """Return the noun that "for" counts: "week" in "for the next two weeks".

    A rate ("for two hours a day") and a modifier ("for a six week course") give ''.
    """
    for at, word in enumerate(words):
        rest = list(dropwhile(_counts, words[at + 1 :])) if word.lower == "for" else []
        if not rest or not has_any(rest[:1], _UNITS):
            continue
        if not any(w.lower in _RATES or w.tag in ("NN", "NNS", "HYPH") for w in rest[1:2]):
            return rest[0].noun
    return ""


def _counts(word: Word) -> bool:
    return word.is_number or word.lower in _IN_A_SPAN
