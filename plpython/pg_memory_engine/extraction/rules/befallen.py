"""Changes told from the other side: "Halvorsen laid me off", "Redis was replaced by Valkey"."""

from dataclasses import replace

from .. import lexicon
from ..claims import Claim, claim, end_all, endings
from ..clauses import Clause
from ..lexicon import word_set
from ..parsing import Words
from ..phrases import after, first, has_any, has_capital, lowered, trim
from ..place_names import is_known_place
from ..subjects import Who
from ..verbs import Tense
from ..worth import is_concrete
from . import milestones, places, possessions, work

_DISMISSALS = lexicon.phrase_set("fire me, sack me, lay me off, let me go")
_PARTINGS = lexicon.phrase_set("dump me, divorce me, break up with me")
_MOVING_IN = lexicon.phrase_set("move in with me, move in with us")
_GONE = word_set(
    "gone replaced retired removed decommissioned dropped stolen sold totaled totalled scrapped"
)


def read_befallen(clause: Clause) -> list[Claim]:
    """Return the speaker's own claims from a clause whose subject is somebody or something else."""
    if not clause.affirmed or clause.tense not in (Tense.PAST, Tense.PERFECT, Tense.PRESENT):
        return []
    tail = trim(clause.tail)
    if clause.verb == "be":
        found = _is_gone(clause, tail) or _marks_a_day(clause, tail) or _is_home(clause, tail)
    else:
        found = _done_to_speaker(clause, tail) if clause.tense is not Tense.PRESENT else []
    return [replace(each, of_speaker=True) for each in found]


def _done_to_speaker(clause: Clause, tail: Words) -> list[Claim]:
    doer = clause.subject.words
    deeds = {" ".join([clause.verb, *lowered(tail[:length])]) for length in (1, 2, 3)}
    is_partner = clause.subject.relation in lexicon.PARTNERS
    if deeds & _DISMISSALS:
        return work.leave(clause, doer) if has_capital(doer) else end_all(*work.MAIN_JOB)
    if "hire me" in deeds and clause.subject.who is Who.NAMED:
        return work.employer(clause, doer, is_new=True) if not work.is_person(doer) else []
    if is_partner and (deeds & _PARTINGS or (deeds == {"leave me"})):
        return milestones.part([])
    if deeds & _PARTINGS:
        return milestones.part(doer)
    if deeds & _MOVING_IN:
        return [Claim("home", "alone", ended=True), *claim(clause, "lives_with", doer)]
    is_name = clause.subject.who is Who.NAMED or (len(doer) == 1 and not clause.is_cased)
    if is_name and doer[0].tag != "PRP" and milestones.is_death(clause, tail):
        return milestones.lose_named(doer)
    return []


def _is_gone(clause: Clause, tail: Words) -> list[Claim]:
    thing = clause.subject.words
    is_owned = clause.subject.name != "" and clause.subject.who is Who.BELONGING
    is_tool = has_any(thing, lexicon.SOFTWARE) or clause.subject.who is Who.NAMED
    if first(tail) not in _GONE or clause.subject.relation or not (is_owned or is_tool):
        return []
    if is_owned:
        return possessions.part_with(clause, thing) if first(tail) != "replaced" else []
    successor = after(tail, {"by", "with"}) if first(tail) == "replaced" else []
    is_used = has_any(thing + successor, lexicon.SOFTWARE) and is_concrete(successor)
    return endings(possessions.USED, thing) + (claim(clause, "uses", successor) if is_used else [])


def _marks_a_day(clause: Clause, tail: Words) -> list[Claim]:
    """Read "today was my last day at Halvorsen"."""
    name = work.employer_in(tail[3:], work.AT | {"with"})
    is_over = clause.tense is Tense.PAST or first(clause.subject.words) == "today"
    if lowered(tail[:3]) == ["my", "last", "day"] and is_over:
        return endings(work.POSTS, name)
    is_first = lowered(tail[:3]) == ["my", "first", "day"] and is_over
    return (
        work.employer(clause, name, is_new=True) if is_first and work.is_firm(clause, name) else []
    )


def _is_home(clause: Clause, tail: Words) -> list[Claim]:
    """Read "Ghent is my home now". Without "now" it may be where one comes from."""
    town = clause.subject.words
    is_new = lowered(tail) == ["my", "new", "home"]
    is_new |= lowered(tail) in (["home"], ["my", "home"]) and clause.marks_change
    is_home = is_new and clause.tense is Tense.PRESENT and is_known_place(town)
    return places.settle(clause, town, moved=True) if is_home else []
