"""Send each clause to the rules for its subject and tense, and date what they find."""

from dataclasses import replace
from datetime import datetime, timedelta

from ..dates import Period, find_periods
from . import lexicon
from .belongings import read_belonging, read_inverted
from .changes import read_change
from .claims import Claim, claim
from .clauses import Clause, Tense
from .doing import read_state
from .events import read_event
from .lexicon import words as word_set
from .parsing import Words
from .phrases import first, has_any, head, text_of, trim
from .subjects import OWNERS, Who, split_name

# "I quit my job" may be about any job, once it is longer ago than this.
_RECENT = timedelta(days=100)
_UNTIL_NOW = word_set("always since for long forever never")
_FOR_NOW = word_set("today tonight tomorrow temporarily")
_LONG_AGO = word_set("kid child teenager teen childhood young younger little once originally")
_ABOUT_STRANGERS = word_set("lives_in lives_in_country works_at works_as allergic_to")
_HISTORY = word_set("born_in was comes_from grew_up graduated_from studied")
_ONE_OF_MANY = word_set("friend colleague coworker cousin neighbor neighbour buddy client student")
_SINGLE_VALUED = word_set("lives_in lives_in_country works_at studies_at drives_car age diet")


def read_clause(clause: Clause, said_at: datetime) -> tuple[list[Claim], Period | None]:
    """Return what a clause claims, and when it happened if it says so."""
    if clause.tense is Tense.UNREAL:
        return [], None
    is_past = clause.tense in (Tense.PAST, Tense.PERFECT) or clause.has("been") or clause.ended
    period = _period(clause, said_at, future=not is_past)
    found = _by_subject(clause, period, said_at)
    if period and period.start < said_at - _RECENT:
        found = [each for each in found if each.object or each.predicate != "works_at"]
    return found + _introductions(clause), period


def _period(clause: Clause, said_at: datetime, *, future: bool) -> Period | None:
    """Return the clause's first date, with its span as offsets in the sentence."""
    words = clause.words
    for period in find_periods(text_of(words), said_at, future):
        start, end = (words[0].offset + offset for offset in period.span)
        return period._replace(span=(start, end))
    return None


def _by_subject(clause: Clause, period: Period | None, said_at: datetime) -> list[Claim]:
    who = clause.subject.who
    is_state = clause.tense is Tense.PRESENT or (
        clause.tense is Tense.PERFECT and clause.verb == "be"
    )
    if who is Who.SPEAKER:
        return _by_tense(clause, period, said_at)
    if who is Who.RELATION:
        return _about_relation(clause, _by_tense(clause, period, said_at))
    if who is Who.BELONGING:
        if is_state:
            return read_belonging(clause)
        is_group = head(clause.subject.words) in lexicon.GROUPS | {"family", "company"}
        return _by_tense(clause, period, said_at) if is_group else []
    if is_state and (inverted := read_inverted(clause)):
        return [replace(each, subject="speaker") for each in inverted]
    if who is Who.NAMED:
        found = _by_tense(clause, period, said_at)
        return [each for each in found if each.predicate in _ABOUT_STRANGERS]
    return []


def _about_relation(clause: Clause, found: list[Claim]) -> list[Claim]:
    """The next "my friend" may be another friend, so nothing about one replaces anything."""
    if clause.subject.relation not in _ONE_OF_MANY:
        return found
    return [
        replace(each, predicate=f"also_{each.predicate}")
        if each.predicate in _SINGLE_VALUED
        else each
        for each in found
        if each.object
    ]


def _by_tense(clause: Clause, period: Period | None, said_at: datetime) -> list[Claim]:
    undated = replace(clause, tail=_without_date(clause.tail, period))
    dated = period is not None
    upcoming = period is not None and period.end > said_at and not clause.has("since")
    match clause.tense:
        case Tense.PRESENT if clause.ended:
            return read_state(undated)
        case Tense.PRESENT if upcoming and _is_scheduled(clause):
            return read_event(undated, dated=True, changed=False)
        case Tense.PRESENT:
            return read_state(clause)
        case Tense.ABLE:
            is_skill = clause.verb in lexicon.SKILLS or (clause.negated and clause.verb == "stand")
            return read_state(clause) if is_skill else []
        case Tense.PROGRESSIVE if _goes_on(clause) and not upcoming:
            return read_state(undated)
        case Tense.PROGRESSIVE | Tense.FUTURE:
            return read_event(undated, dated=dated, changed=False)
        case Tense.PERFECT if clause.group[-1].lower == "got" and not dated:
            return _have_got(clause)
        case Tense.PERFECT if _still_holds(clause):
            return read_state(undated)
    return _past(undated, dated=dated)


def _past(clause: Clause, *, dated: bool) -> list[Claim]:
    if not clause.affirmed:
        return []
    found = read_change(clause)
    if _is_long_ago(clause):
        found = [each for each in found if each.predicate in _HISTORY]
    if found and all(each.predicate in _HISTORY for each in found) and not dated:
        return found
    if clause.subject.who is Who.RELATION and clause.verb == "be" and not found:
        return claim(clause, "was", clause.tail) if head(clause.tail) in lexicon.OCCUPATIONS else []
    return read_event(clause, dated=dated, changed=bool(found)) + found


def _have_got(clause: Clause) -> list[Claim]:
    has = replace(clause.group[-1], text="have")
    return read_change(clause) or read_state(replace(clause, group=[has]))


def _is_scheduled(clause: Clause) -> bool:
    """Tell "I start at Pinecrest next week" from "I swim on Monday"."""
    return clause.says(_FOR_NOW | {"next"}) or clause.has("this week") or clause.verb == "start"


def _goes_on(clause: Clause) -> bool:
    """Tell "I'm learning Dutch" from "I'm eating lunch"."""
    if clause.says(_FOR_NOW) or clause.has("for the week") or clause.has("for a few days"):
        return False
    has_lasted = clause.has("been") and clause.verb in lexicon.LASTING_ACTIVITIES
    return clause.verb in lexicon.ONGOING or has_lasted or clause.ended


def _still_holds(clause: Clause) -> bool:
    """Tell "I've lived here for years" from "I've lived in Rome"."""
    is_stative = clause.verb in lexicon.LASTING_ACTIVITIES or clause.verb in lexicon.STATIVE
    if clause.verb == "be" and first(trim(clause.tail)) == "to":
        return False
    return is_stative and clause.says(_UNTIL_NOW)


def _is_long_ago(clause: Clause) -> bool:
    """Spot "as a child" and "when I was five", on either side of the clause."""
    before, rest = clause.sentence[: clause.start], clause.sentence[clause.end :]
    when = first(rest) == "when" or first(before) == "when"
    return (when and has_any(before + rest, {"was", "were"})) or (
        clause.says(_LONG_AGO) and (clause.has("as a") or clause.has("once"))
    )


def _without_date(words: Words, period: Period | None) -> Words:
    if period is None:
        return words
    start, end = period.span
    kept = [word for word in words if not start <= word.offset < end]
    before = [word for word in kept if word.offset < start]
    while before and before[-1].lower in (
        "on",
        "in",
        "at",
        "about",
        "around",
        "back",
        "over",
        "of",
    ):
        before.pop()
    return before + [word for word in kept if word.offset >= end]


def _introductions(clause: Clause) -> list[Claim]:
    """Read what a clause takes for granted: "my dog Rex", "as a nurse, I"."""
    if clause.tense is Tense.PAST or not clause.affirmed:
        return []
    found = []
    words = clause.words
    for at, word in enumerate(words):
        if word.lower in OWNERS:
            role, name = split_name([w for w in words[at + 1 : at + 4] if w.text != ","][:2])
            if name and name[0].is_capitalised and first(words[at + 3 :]) != "'s":
                owned = f"{text_of(role)} named {text_of(name)}"
                found.append(Claim("has", owned, subject="speaker"))
    lead = trim(clause.sentence[clause.start : clause.subject.words[0].at])
    is_role = first(lead) == "as" and first(lead[1:]) in ("a", "an")
    if is_role and clause.subject.who is Who.SPEAKER and not has_any(lead, _LONG_AGO):
        kinds = lexicon.OCCUPATIONS | lexicon.DIETS | lexicon.STUDENTS | lexicon.RELATIONS
        if head(lead[1:]) in kinds and not clause.ended:
            am = replace(clause.group[-1], text="am")
            found += read_state(replace(clause, group=[am], tail=lead[1:]))
    return found
