"""Choose the rule for a verb that says what holds of a person."""

from dataclasses import replace

from .. import lexicon
from ..claims import Claim, Rule, claim, claim_each, end_all, literal, rules_by_verb
from ..clauses import Clause
from ..parsing import Words
from ..phrases import after, core, cut, first, has_any, head, lowered, text_of, trim
from . import habits, places, possessions, schooling, tastes, work
from .being import partner, read_being
from .habits import habit


def read_state(clause: Clause) -> list[Claim]:
    """Return what a clause says holds, as if it were in the present tense."""
    if clause.verb == "be":
        return read_being(clause)
    if _is_for_degree(clause):
        return schooling.pursue(clause, trim(clause.tail))
    return _RULES.get(clause.verb, habit)(clause, trim(clause.tail))


def _is_for_degree(clause: Clause) -> bool:
    is_pursued = lexicon.UNDERTAKINGS.get(clause.verb) == lexicon.DEGREES
    noun = [word for word in core(trim(clause.tail)) if word.lower != "'s"]
    return is_pursued and clause.group[-1].is_gerund and head(noun) in lexicon.DEGREES


def _work(clause: Clause, tail: Words) -> list[Claim]:
    if lowered(clause.tail[:2]) == ["for", "myself"] and clause.marks_change:
        return end_all(*work.MAIN_JOB) + literal(clause, "is", "self-employed")
    if lowered(tail) in ([], ["there"]):
        return end_all(*work.MAIN_JOB) if clause.ended else []
    if lowered(clause.tail) == ["in", "it"]:
        return (
            literal(clause, "works_in", text_of(clause.tail[1:])) if clause.is_volunteered else []
        )
    found = work.employment(clause, tail) if first(tail) not in ("out", "on", "with") else []
    field = after(cut(tail, work.AT | {"as"})[0], ["in"])
    if found:
        return claim(clause, "works_in", field) + found
    return habit(clause, _without_manner(tail) if clause.group[-1].is_gerund else tail)


def _without_manner(tail: Words) -> Words:
    """Return "on the slides" for "hard on the slides", but keep "remotely on Fridays"."""
    manner, task = cut(tail, ["on"])
    is_task = task and not has_any(task, lexicon.WEEKDAYS | lexicon.TIME_UNITS)
    return task if is_task and not has_any(manner, lexicon.PREPOSITIONS) else tail


def _teach(clause: Clause, tail: Words) -> list[Claim]:
    found = work.employment(clause, tail) if first(tail) == "at" else []
    return found + claim(clause, "does", clause.group[-1:]) if found else habit(clause, tail)


def _go(clause: Clause, tail: Words) -> list[Claim]:
    if first(tail) == "to" and schooling.is_school(tail[1:]):
        return schooling.school(clause, tail[1:])
    return claim_each(clause, "does", tail) if tail and tail[0].is_gerund else habit(clause, tail)


def _attend(clause: Clause, tail: Words) -> list[Claim]:
    return schooling.school(clause, tail) if schooling.is_school(tail) else habit(clause, tail)


def _consider(clause: Clause, tail: Words) -> list[Claim]:
    rest = tail[3:] if lowered(tail[1:3]) == ["to", "be"] else tail[1:]
    return read_being(replace(clause, tail=rest)) if first(tail) == "myself" else []


def _date(clause: Clause, tail: Words) -> list[Claim]:
    found = partner(clause, tail) if clause.group[-1].is_gerund else []
    is_taken = clause.affirmed and (found or first(tail) in ("someone", "somebody"))
    return [possessions.NO_LONGER_SINGLE, *found] if is_taken else found


def _get(clause: Clause, tail: Words) -> list[Claim]:
    """Read "I've been getting into pottery", but not "into trouble" or "into a routine"."""
    if first(tail) != "into":
        return habit(clause, tail)
    is_pastime = len(tail) > 1 and tail[1].tag not in ("DT", "PRP$") and clause.group[-1].is_gerund
    return tastes.like(clause, tail[1:]) if is_pastime and head(tail[1:]) != "shape" else []


def _call(clause: Clause, tail: Words) -> list[Claim]:
    return places.call_home(clause, tail) or habit(clause, tail)


def _weigh(clause: Clause, tail: Words) -> list[Claim]:
    return (
        literal(clause, "weight", text_of(tail))
        if any(w.is_number for w in tail) and not has_any(tail, {"of"})
        else []
    )


_RULES: dict[str, Rule] = rules_by_verb(
    {
        "like love enjoy adore fancy": tastes.like,
        "hate dislike detest despise loathe": tastes.dislike,
        "stand bear": tastes.stand,
        "prefer favor favour": tastes.prefer,
        "find": tastes.find,
        "have own possess": possessions.have,
        "use": possessions.use,
        "run": possessions.run,
        "drive": possessions.drive,
        "live reside": places.residence,
        "study learn major": schooling.study,
        "do": habits.do,
        "eat": habits.eat,
        "spend": habits.spend,
        "know": habits.know,
        "try expect look": habits.undertake,
        "work": _work,
        "teach": _teach,
        "go": _go,
        "attend": _attend,
        "consider": _consider,
        "date": _date,
        "call": _call,
        "get": _get,
        "weigh": _weigh,
    }
)
