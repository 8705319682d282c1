"""Send each clause to the rules for its subject and tense, and date what they find."""

from dataclasses import replace
from datetime import datetime, timedelta

from ..dates import Period, find_periods
from . import lexicon
from .claims import Claim, claim
from .clauses import Clause, Tense
from .lexicon import word_set
from .parsing import Words
from .phrases import first, has_any, head, text_of, trim
from .rules.belongings import read_belonging, read_inverted
from .rules.changes import read_change
from .rules.events import read_event
from .rules.states import read_state
from .subjects import OWNERS, Who, named_relation, split_name
from .worth import is_concrete

# "I quit my job" may be about any job, once it is longer ago than this.
_RECENT = timedelta(days=100)
_UNTIL_NOW = word_set("always since forever")
_SCHEDULED = word_set("start have leave fly arrive return")
_BEFORE_DATE = word_set("on in at about around back over of exactly almost nearly")
_FOR_NOW = word_set("today tonight tomorrow temporarily")
_LONG_AGO = word_set("kid child teenager teen childhood young younger little once originally")
_ABOUT_STRANGERS = word_set("lives_in lives_in_country works_at works_as allergic_to")
_HISTORY = word_set("born_in was comes_from grew_up graduated_from studied studied_at")
_JOINT = word_set(
    "uses lives_in lives_in_country home works_at works_on marital_status diet likes prefers speaks"
    " comes_from"
)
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
        before = [word for word in words if word.offset < start]
        following = [word for word in words if word.offset >= end]
        if not _describes_noun(before, following):
            return period._replace(span=(start, end))
    return None


def _describes_noun(before: Words, following: Words) -> bool:
    """Spot the date words of "the Sunday market" and "on Friday evenings"."""
    is_recurring = first(following) in ("mornings", "afternoons", "evenings", "nights")
    return is_recurring or first(before[-1:]) in ("a", "an", "the", "my", "our", "every")


def _by_subject(clause: Clause, period: Period | None, said_at: datetime) -> list[Claim]:
    who = clause.subject.who
    is_state = clause.tense is Tense.PRESENT or (
        clause.tense is Tense.PERFECT and clause.verb == "be"
    )
    if who is Who.SPEAKER:
        found = _by_tense(clause, period, said_at)
        return [each for each in found if not (clause.is_joint and _may_be_anybody(each, clause))]
    if who is Who.RELATION:
        return _about_relation(clause, _by_tense(clause, period, said_at))
    if who is Who.BELONGING:
        if is_state:
            return read_belonging(clause)
        is_group = head(clause.subject.words) in lexicon.GROUPS | {"family", "company"}
        return _by_tense(clause, period, said_at) if is_group else []
    if is_state and (inverted := read_inverted(clause)):
        return [replace(each, of_speaker=True) for each in inverted]
    if who is Who.NAMED:
        found = _by_tense(clause, period, said_at)
        return [each for each in found if each.predicate in _ABOUT_STRANGERS]
    return []


def _may_be_anybody(claim: Claim, clause: Clause) -> bool:
    """ "We all have our paths" and "we make a great team" are not about the speaker's life."""
    if claim.is_event or claim.ended or claim.predicate in _JOINT:
        return False
    is_general = not claim.words or not is_concrete(claim.words)
    is_activity = clause.verb in ("own", "run", "sell", "keep", "raise", "grow", "build")
    return is_general and not is_activity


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
            return [] if _is_long_ago(clause) else read_state(undated)
        case Tense.PRESENT if upcoming and _is_scheduled(clause):
            return read_event(undated, dated=True, changed=False)
        case Tense.PRESENT:
            return read_state(clause)
        case Tense.ABLE if clause.negated and clause.has("get enough of"):
            return claim(replace(clause, negated=False), "likes", clause.tail[2:])
        case Tense.ABLE:
            is_skill = clause.verb in lexicon.SKILLS or (clause.negated and clause.verb == "stand")
            return read_state(clause) if is_skill else []
        case Tense.PROGRESSIVE if _goes_on(clause) and (not upcoming or clause.verb == "expect"):
            return read_state(clause)
        case Tense.PROGRESSIVE | Tense.FUTURE:
            return read_event(undated, dated=dated, changed=False)
        case Tense.PERFECT if clause.group[-1].lower == "got" and not dated:
            return _have_got(clause)
        case Tense.PERFECT if _still_holds(clause):
            return read_state(clause)
    return _past(clause if first(clause.tail) == "born" else undated, dated=dated)


def _past(clause: Clause, *, dated: bool) -> list[Claim]:
    is_alone = len(clause.words) + 1 == len(clause.sentence)
    is_never = clause.tense is Tense.PERFECT and clause.has("never") and is_alone
    if is_never and clause.verb in lexicon.STATIVE:
        return claim(clause, "has_been", clause.tail) if clause.verb == "be" else read_state(clause)
    if not clause.affirmed:
        return []
    found = read_change(clause)
    if _is_long_ago(clause):
        found = [each for each in found if each.predicate in _HISTORY]
    if found and all(each.predicate in _HISTORY for each in found) and not dated:
        return found
    if clause.subject.who is Who.RELATION and not found and _tells_career(clause):
        return claim(clause, clause.group[-1].lower, clause.tail)
    return read_event(clause, dated=dated, changed=bool(found)) + found


def _tells_career(clause: Clause) -> bool:
    """Spot "my father was a miner" and "my mother worked for Ford"."""
    if clause.verb == "work":
        return first(clause.tail) in ("as", "at", "for", "in")
    return clause.verb == "be" and head(clause.tail) in lexicon.OCCUPATIONS


def _have_got(clause: Clause) -> list[Claim]:
    has = replace(clause.group[-1], text="have")
    return read_change(clause) or read_state(replace(clause, group=[has]))


def _is_scheduled(clause: Clause) -> bool:
    """Tell "I start at Pinecrest next week" from "I swim on Monday"."""
    if clause.verb == "be":
        return False
    return clause.says(_FOR_NOW | {"next"}) or clause.has("this week") or clause.verb in _SCHEDULED


def _goes_on(clause: Clause) -> bool:
    """Tell "I'm learning Dutch" from "I'm eating lunch"."""
    if clause.says(_FOR_NOW) or clause.has("for the week") or clause.has("for a few days"):
        return False
    has_lasted = clause.has("been") and clause.verb in lexicon.LASTING_ACTIVITIES
    is_undertaking = has_any(clause.tail[:4], lexicon.UNDERTAKINGS.get(clause.verb, ()))
    return clause.verb in lexicon.ONGOING or has_lasted or is_undertaking or clause.ended


def _still_holds(clause: Clause) -> bool:
    """Tell "I've lived here for years" from "I've lived in Rome"."""
    is_stative = clause.verb in lexicon.LASTING_ACTIVITIES or clause.verb in lexicon.STATIVE
    if clause.verb == "be" and first(trim(clause.tail)) == "to":
        return False
    has_lasted = has_any(clause.tail, {"for"}) and clause.says(
        lexicon.TIME_UNITS | {"long", "life", "time"}
    )
    onward = clause.sentence[clause.group[0].at : clause.end + 1]
    return is_stative and (has_lasted or has_any(onward, _UNTIL_NOW))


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
    while before and before[-1].lower in _BEFORE_DATE:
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
                owned = named_relation(text_of(role), text_of(name))
                found.append(Claim("has", owned, of_speaker=True))
    lead = trim(clause.sentence[clause.start : clause.subject.words[0].at])
    is_role = first(lead) == "as" and first(lead[1:]) in ("a", "an")
    if is_role and clause.subject.who is Who.SPEAKER and not has_any(lead, _LONG_AGO):
        kinds = lexicon.OCCUPATIONS | lexicon.DIETS | lexicon.STUDENTS | lexicon.RELATIONS
        if head(lead[1:]) in kinds and not clause.ended:
            am = replace(clause.group[-1], text="am")
            found += read_state(replace(clause, group=[am], tail=lead[1:]))
    return found
