"""Send each clause to the rules for its subject and tense, and date what they find."""

from dataclasses import replace
from datetime import datetime, timedelta

from ..dates import Period
from . import lexicon
from .claims import Claim, claim
from .clauses import Clause
from .lexicon import word_set
from .phrases import after, cut, first, has_any, head, lowered, trim
from .rules.befallen import read_befallen
from .rules.belongings import read_belonging, read_inverted
from .rules.changes import read_change
from .rules.descriptions import read_description
from .rules.events import read_event, read_former
from .rules.habits import is_drill
from .rules.introductions import read_introductions, read_prior_change
from .rules.places import RESIDENCE
from .rules.small_talk import is_small_talk
from .rules.states import read_state
from .rules.verdicts import read_verdict
from .rules.work import MAIN_JOB
from .subjects import Who
from .timing import is_long_ago, period_of, span_unit, without_date
from .verbs import Tense
from .worth import is_concrete

# "I quit my job" may be about any job, once it is longer ago than this.
_RECENT = timedelta(days=100)
_LEAVING = word_set("quit leave lose resign get be")
_LONG_AGO = timedelta(days=730)
_LAPSING = word_set("plays uses smokes drinks eats")
_UNTIL_NOW = word_set("always since forever")
_SCHEDULED = word_set("start have leave fly arrive return")
_DURATIONS = lexicon.TIME_UNITS | word_set("long life time")
_FOR_NOW = word_set("today tonight tomorrow temporarily")
_SO_FAR = word_set("already past last now")
_DAYS_OR_LESS = word_set("minute hour morning afternoon evening night day weekend")
_UNDER_A_YEAR = _DAYS_OR_LESS | word_set("week fortnight month while spring summer autumn winter")
_GIVING_UP = word_set("stop quit give cut drop")
_TIMES_OF_DAY = word_set("morning afternoon evening night weekday weekend")
_WHEREABOUTS = frozenset([*RESIDENCE, *MAIN_JOB])
_ABOUT_STRANGERS = _WHEREABOUTS | {"works_as", "allergic_to"}
_HISTORY = word_set("born_in was comes_from grew_up graduated_from served_in studied studied_at")
_JOINT = _WHEREABOUTS | word_set(
    "uses home works_on marital_status diet likes prefers speaks comes_from"
)
_ONE_OF_MANY = word_set("friend colleague coworker cousin neighbor neighbour buddy client student")
_SINGLE_VALUED = _WHEREABOUTS | word_set("studies_at drives_car age diet")


def read_clause(clause: Clause, said_at: datetime) -> tuple[list[Claim], Period | None]:
    """Return what a clause claims, and when it happened if it says so."""
    if clause.tense is Tense.UNREAL:
        return read_description(clause), None
    if _is_step(clause) or _has_lapsed(clause):
        return [], None
    is_past = clause.tense in (Tense.PAST, Tense.PERFECT) or clause.has("been") or clause.ended
    period = period_of(clause, said_at, future=not is_past)
    found = _by_subject(clause, period, said_at)
    found = [each for each in found if not is_small_talk(each, clause)]
    if clause.subject.who is not Who.SPEAKER and not is_long_ago(clause):
        found += read_befallen(replace(clause, tail=without_date(clause.tail, period)))
    if period:
        found = [each for each in found if not _is_outdated(each, clause, said_at - period.start)]
    if _is_passing(clause):
        found = [each for each in found if not _replaces(each)]
    found = found or ([] if period else read_description(clause))
    return read_prior_change(clause) + found + read_introductions(clause, found), period


def _replaces(claim: Claim) -> bool:
    return claim.ended or (claim.predicate in _SINGLE_VALUED and not claim.negated)


def _is_passing(clause: Clause) -> bool:
    """Spot a change that is for a while, in part, or undone by the rest of its sentence."""
    rest = clause.sentence[clause.end :]
    is_undone = first(trim(rest)) == "but" and has_any(rest, {"still"}) and has_any(rest, {"it"})
    is_undone |= clause.verb == "move" and "back again" in " ".join(lowered(clause.tail + rest))
    is_pause = clause.verb in _GIVING_UP and (
        has_any(after(clause.tail, ["for"])[:1], lexicon.MONTHS | {"lent"})
        or any(word.tag == "NNS" and word.noun in _TIMES_OF_DAY for word in clause.tail[1:])
    )
    is_stint = clause.verb in _GIVING_UP | {"be"} and clause.affirmed and _is_for_a_while(clause)
    return is_undone or is_pause or is_stint


def _is_outdated(claim: Claim, clause: Clause, age: timedelta) -> bool:
    """Tell whether a change is too long ago to say anything about the present."""
    if claim.is_event or clause.has("since"):
        return False
    if claim.predicate in MAIN_JOB and not claim.object and clause.verb in _LEAVING:
        return age > _RECENT
    is_unnamed_ending = claim.ended and (not claim.object or claim.predicate == "has")
    is_passed = claim.predicate == "age" or clause.has("my first job")
    is_passed |= claim.predicate == "marital_status" and claim.object != "married"
    return age > _LONG_AGO and (is_passed or (is_unnamed_ending and clause.verb != "move"))


def _is_step(clause: Clause) -> bool:
    """Spot one step of a routine, which says little alone: "after that, I shower"."""
    lead = lowered(trim(clause.sentence[: clause.subject.words[0].at][-3:]))
    before = lowered(clause.sentence[: clause.subject.words[0].at][-2:])
    is_next = lead[-2:] == ["after", "that"] or before == ["and", "then"]
    return is_next and clause.tense is Tense.PRESENT and clause.verb not in lexicon.STATIVE


def _has_lapsed(clause: Clause) -> bool:
    """Spot "I've been running, but I stopped"."""
    rest = [word for word in clause.sentence[clause.end :][:7] if not word.is_mark]
    stops = first(rest) == "but" and has_any(rest[:4], {"stopped", "quit"})
    return stops and clause.has("been")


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
        is_group = head(clause.subject.words) in lexicon.GROUPS | {"family", "company"}
        if not is_group:
            return read_belonging(clause) if is_state or clause.has("changed to") else []
        found = read_belonging(clause) if is_state else _by_tense(clause, period, said_at)
        return _about_group(clause, found)
    if is_state and (inverted := read_inverted(clause) or read_verdict(clause)):
        return [replace(each, of_speaker=True) for each in inverted]
    # A bare past tense is as often history: "Chopin moved to Paris".
    if who is Who.NAMED and (clause.tense is not Tense.PAST or period or clause.has("just")):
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


def _about_group(clause: Clause, found: list[Claim]) -> list[Claim]:
    """A team's tools are the speaker's too. Where it or the family lives, the speaker need not."""
    group = head(clause.subject.words)
    return [
        replace(each, predicate=f"{group}_{each.predicate}")
        if each.predicate in _WHEREABOUTS | {"home"}
        else each
        for each in found
        if not (each.ended and each.predicate in _WHEREABOUTS)
    ]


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
    undated = replace(clause, tail=without_date(clause.tail, period))
    dated = period is not None
    upcoming = period is not None and period.end > said_at and not clause.has("since")
    match clause.tense:
        case Tense.PRESENT if clause.ended:
            ended = [] if is_long_ago(clause) else read_state(undated)
            return read_former(undated) + ended
        case Tense.PRESENT if upcoming and _is_scheduled(clause):
            return read_event(undated, dated=True, changed=False)
        case Tense.PRESENT:
            return read_state(clause)
        case Tense.ABLE if clause.negated and clause.has("get enough"):
            craved = clause.tail[2:] if clause.has("enough of") else clause.tail[1:]
            return (
                claim(replace(clause, negated=False), "likes", craved)
                if head(craved) != "sleep"
                else []
            )
        case Tense.PERFECT if clause.negated and clause.has("in years"):
            lapsed = replace(clause, negated=False, ended=True, tail=cut(clause.tail, ["in"])[0])
            return [each for each in read_state(lapsed) if each.predicate in _LAPSING]
        case Tense.ABLE:
            is_skill = (clause.verb in lexicon.SKILLS and not clause.is_joint) or (
                not clause.affirmed and clause.verb == "stand"
            )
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
    if is_long_ago(clause):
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
    if clause.says(_FOR_NOW | {"temporary"}) or _is_for_a_while(clause):
        return False
    if clause.negated:
        return clause.verb in ("live", "work", "use")
    if is_drill(clause):
        return False
    has_lasted = clause.has("been") and clause.verb in lexicon.LASTING_ACTIVITIES
    is_deed = clause.verb not in lexicon.IDLE_VERBS | lexicon.VAGUE_VERBS | lexicon.LIGHT_VERBS
    has_lasted |= is_deed and clause.has("been") and span_unit(clause.words) in ("year", "decade")
    has_lasted |= clause.verb == "get" and first(trim(clause.tail)) == "into"
    has_lasted |= clause.verb == "do" and any(word.is_gerund for word in clause.tail[:1])
    is_undertaking = has_any(clause.tail[:4], lexicon.UNDERTAKINGS.get(clause.verb, ()))
    return clause.verb in lexicon.ONGOING or has_lasted or is_undertaking or clause.ended


def _is_for_a_while(clause: Clause) -> bool:
    """Spot a stay or a stint: "for two weeks". What has already lasted weeks still goes on."""
    has_lasted = clause.has("been") or clause.says(_SO_FAR)
    return span_unit(clause.words) in (_DAYS_OR_LESS if has_lasted else _UNDER_A_YEAR)


def _still_holds(clause: Clause) -> bool:
    """Tell "I've lived here for years" from "I've lived in Rome"."""
    is_stative = clause.verb in lexicon.LASTING_ACTIVITIES or clause.verb in lexicon.STATIVE
    if clause.verb == "be" and first(trim(clause.tail)) == "to":
        return False
    has_lasted = has_any(clause.tail, {"for", "all", "whole"}) and clause.says(_DURATIONS)
    onward = clause.sentence[clause.group[0].at : clause.end + 1]
    return is_stative and (has_lasted or has_any(onward, _UNTIL_NOW))
