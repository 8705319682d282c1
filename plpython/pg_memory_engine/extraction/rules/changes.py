"""Choose the rule for what a past event leaves behind: "I moved to Ghent", "we dropped Redis"."""

from .. import lexicon
from ..claims import Claim, Rule, claim, end_all, endings, literal, rules_by_verb
from ..clauses import Clause
from ..lexicon import word_set
from ..parsing import Words
from ..phrases import after, core, first, has_any, has_capital, head, lowered, trim
from ..place_names import is_famous_place, is_known_place
from ..verbs import Tense
from . import milestones, places, possessions, schooling, switching, work

_OF_SOFTWARE = word_set(
    "database server stack backend frontend repo code app hosting queue cloud latency cluster"
)
_TO = word_set("to")
_FORCES = word_set("army navy military marine force corps guard")


def read_change(clause: Clause) -> list[Claim]:
    """Return the facts and endings that follow from an affirmed past clause."""
    rule = _RULES.get(clause.verb)
    return rule(clause, trim(clause.tail)) if rule else []


def _move(clause: Clause, tail: Words) -> list[Claim]:
    """One moves to a town or to a tool. If what was left is a tool, ending it does no harm."""
    if has_any(tail, lexicon.SOFTWARE) or clause.says(_OF_SOFTWARE) or first(tail) == "off":
        return switching.switch(clause, tail)
    if (
        first(tail) == "to"
        and head(after(tail, ["as"])) in lexicon.OCCUPATIONS
        and not is_known_place(core(tail[1:]))
    ):
        return work.join(clause, tail[1:])
    left = after(tail, ["from"], ["to"]) if first(tail) in ("from", "away", "over", "on") else []
    found = endings(["uses", "works_at"], left) + places.move(clause, tail)
    new = after(tail, ["to"])
    if left and has_capital(new) and all(each.ended for each in found):
        return found + claim(clause, "changed_to", new)
    return found


def _shift(clause: Clause, tail: Words) -> list[Claim]:
    """In Indian English one shifts to another city."""
    return _move(clause, tail) if is_famous_place(places.place_after(tail, _TO)) else []


def _finish(clause: Clause, tail: Words) -> list[Claim]:
    is_school = len(tail) <= 3 and head(tail) in ("degree", "college", "university", "uni")
    if is_school and not tail[0].is_gerund:
        return schooling.graduate(clause, [])
    return _carry_out(clause, tail)


def _carry_out(clause: Clause, tail: Words) -> list[Claim]:
    """Read "ended up moving", "finished migrating" and "had to sell" as the deed itself."""
    deed = clause.tail[1:] if first(tail) in ("up", "to") else clause.tail
    is_deed = bool(deed) and (first(tail) == "to" or deed[0].is_gerund)
    is_deed &= clause.verb != "have" or clause.tense is Tense.PAST
    return read_change(clause.inner(deed, tense=clause.tense)) if is_deed else []


def _get(clause: Clause, tail: Words) -> list[Claim]:
    if lowered(tail[:2]) == ["rid", "of"]:
        return possessions.part_with(clause, tail[2:])
    if lowered(tail[:2]) in lexicon.WEARY_OF:
        return endings(["likes"], tail[2:])
    if first(tail) == "settled":
        return places.settled(clause, tail)
    if first(tail) == "into":
        return claim(clause, "likes", tail[1:]) if len(tail) == 2 and tail[1].is_gerund else []
    return milestones.undergo(clause, tail) or possessions.acquire(clause, tail)


def _lose(clause: Clause, tail: Words) -> list[Claim]:
    if head(tail) == "interest":
        return endings(["likes"], after(tail, ["in"]))
    return work.leave(clause, tail) if head(tail) == "job" else []


def _make(clause: Clause, tail: Words) -> list[Claim]:
    """Read "made the move to Lisbon" and "made the switch to Linux"."""
    rule = _RULES.get(head(tail)) if head(tail) in ("move", "switch") else None
    return rule(clause, tail[len(core(tail)) :]) if rule else []


def _go(clause: Clause, tail: Words) -> list[Claim]:
    if first(tail) in lexicon.DIETS:
        return literal(clause, "diet", first(tail))
    if lowered(tail[:2]) == ["back", "to"] and has_any(after(tail, ["from"]), lexicon.SOFTWARE):
        return switching.switch(clause, tail[1:])
    if first(tail) == "with":
        return switching.choose(clause, tail[1:])
    if first(tail) == "freelance":
        return end_all(*work.MAIN_JOB) + claim(clause, "is", tail[:1])
    if first(tail) == "off" and len(tail) <= 3:
        return endings(["likes"], tail[1:])
    is_schooling = first(tail) == "to" and len(tail) > 2 and schooling.is_school(tail[1:])
    return claim(clause, "studied_at", tail[1:]) if is_schooling and clause.is_terse else []


def _serve(clause: Clause, tail: Words) -> list[Claim]:
    force = after(tail, ["in"])
    return claim(clause, "served_in", force) if has_any(force, _FORCES) else []


_RULES: dict[str, Rule] = rules_by_verb(
    {
        "move relocate emigrate immigrate": _move,
        "shift": _shift,
        "call": milestones.call_off,
        "finish complete": _finish,
        "get": _get,
        "go": _go,
        "settle": places.settled,
        "start begin resume": switching.start,
        "take": switching.take,
        "stop cease": switching.stop,
        "give": switching.give,
        "quit": switching.give_up,
        "drop ditch abandon cancel uninstall decommission remove": switching.drop,
        "deprecate delete sunset": switching.drop,
        "rip phase cut shut": switching.phase_out,
        "switch migrate change transition upgrade convert": switching.switch,
        "replace swap trade": switching.swap,
        "join": work.join,
        "leave resign": work.leave,
        "retire": work.retire,
        "serve": _serve,
        "lose": _lose,
        "make": _make,
        "buy purchase land accept earn inherit rescue": possessions.acquire,
        "adopt": possessions.adopt,
        "sell donate rehome scrap total": possessions.part_with,
        "study major": schooling.studied,
        "transfer": schooling.transfer,
        "graduate": schooling.graduate,
        "be": milestones.undergo,
        "become turn": milestones.become,
        "grow": milestones.grow,
        "marry tie": milestones.marry,
        "break split divorce separate": milestones.separate,
        "die pass": milestones.die,
        "put": milestones.put_down,
        "end wind manage have": _carry_out,
    }
)
