"""Birth, upbringing, marriage, death, and other things that befall somebody."""

from dataclasses import replace

from .. import lexicon
from ..claims import Claim, claim, claim_each, end_all, endings
from ..clauses import Clause
from ..parsing import Words
from ..phrases import after, first, has_any, head, lowered, text_of
from ..subjects import Who
from . import work
from .being import partner, read_being, unpartnered
from .states import read_state

_DISMISSED = (["laid", "off"], ["let", "go"], ["made", "redundant"])


def undergo(clause: Clause, tail: Words) -> list[Claim]:
    """Read the participle that follows "was" or "got"."""
    done, rest = first(tail), tail[1:]
    if done == "born" and first(rest) == "on":
        return claim(clause, "birthday", rest[1:])
    if done == "born" and first(rest) in ("in", "and"):
        return claim(clause, "born_in", after(rest, ["in"]))
    if done in ("born", "raised", "brought", "adopted", "homeschooled"):
        return claim(clause, "was", tail)
    if done in ("married", "engaged", "divorced") and clause.verb == "get":
        return read_being(replace(clause, tail=tail if first(rest) == "to" else tail[:1]))
    if (done in ("fired", "sacked") and first(rest) != "up") or lowered(tail[:2]) in _DISMISSED:
        name = after(rest, {"from", "by", "at"})
        return work.leave(clause, name) if name else end_all(*work.MAIN_JOB)
    if done == "hired":
        return work.hired(clause, rest)
    if done == "promoted":
        role = work.roles(clause, after(rest, ["to"], work.AT))
        return end_all("works_as") + role if role else []
    return claim_each(clause, "has", rest[1:]) if done == "diagnosed" else []


def become(clause: Clause, tail: Words) -> list[Claim]:
    is_age = clause.verb == "turn" and bool(tail) and tail[0].is_number
    is_lasting = head(tail) in lexicon.DIETS | lexicon.OCCUPATIONS
    found = read_being(clause) if is_age or is_lasting else []
    is_new_career = head(tail) in lexicon.OCCUPATIONS and has_any(clause.sentence, {"career"})
    return end_all("works_as") + found if is_new_career else found


def grow(clause: Clause, tail: Words) -> list[Claim]:
    if first(tail) == "to" and first(tail[1:]) in ("love", "like", "enjoy", "hate"):
        return read_state(clause.inner(tail[1:]))
    if lowered(tail[:2]) == ["up", "in"]:
        return claim(clause, "comes_from", tail[2:])
    return claim(clause, "grew_up", tail[1:]) if first(tail) == "up" else []


def marry(clause: Clause, tail: Words) -> list[Claim]:
    if clause.verb == "tie":
        return (
            [Claim("marital_status", "married")] if head(tail) == "knot" and clause.is_joint else []
        )
    return [Claim("marital_status", "married"), *partner(clause, tail)]


def separate(clause: Clause, tail: Words) -> list[Claim]:
    """Read "we broke up" and "I split up with Sam", but not "I broke up the task"."""
    if called_off := call_off(clause, tail):
        return called_off
    is_parting = first(tail) == "up" and first(tail[1:]) in ("", "with")
    if clause.verb == "divorce" or (clause.verb in ("separate", "split") and not tail):
        return part([])
    other = after(tail, ["with"])
    is_parting &= not has_any(other, lexicon.NOT_CURRENT)
    return (
        part([] if head(other) in (*lexicon.PARTNERS, "him", "her") else other)
        if is_parting
        else []
    )


def call_off(clause: Clause, tail: Words) -> list[Claim]:
    is_off = has_any(clause.tail, {"off"}) and has_any(tail, {"engagement", "wedding"})
    return [Claim("marital_status", "engaged", ended=True)] if is_off else []


def part(name: Words) -> list[Claim]:
    """End a relationship. A name may be that of an earlier partner, or of no partner at all."""
    if name:
        known = [f"{partner} named {text_of(name)}" for partner in lexicon.PARTNERS[:3]]
        return endings(["partner"], name) + [Claim("has", each, ended=True) for each in known]
    return end_all("marital_status") + unpartnered()


def is_death(clause: Clause, tail: Words) -> bool:
    has_passed = first(tail) == "away" or (not tail and clause.subject.relation in lexicon.PETS)
    return clause.verb == "die" or (clause.verb == "pass" and has_passed)


def die(clause: Clause, tail: Words) -> list[Claim]:
    if clause.subject.who is not Who.RELATION or not is_death(clause, tail):
        return []
    return _bereaved(clause.subject.relation)


def put_down(clause: Clause, tail: Words) -> list[Claim]:
    """Read "we had to put our dog down"."""
    pet = [word for word in tail if word.lower not in ("my", "our", "down", "to", "sleep")]
    is_ended = has_any(clause.tail, {"down", "sleep"}) and clause.has("had to")
    if not is_ended or len(pet) != 1:
        return []
    return _bereaved(text_of(pet)) if head(pet) in lexicon.PETS else lose_named(pet)


def lose_named(name: Words) -> list[Claim]:
    """End the pet or relative that is known by a name, and no other."""
    return [Claim("has", f"named {text_of(name)}", ended=True)]


def _bereaved(relation: str) -> list[Claim]:
    """ "My dog" may have been told of as "a beagle". "My first dog" is not the present one."""
    if relation.startswith(("first ", "childhood ", "last ", "previous ")):
        return []
    kinds = {"dog": lexicon.DOGS - {"lab"}, "cat": lexicon.CATS}.get(relation, {relation})
    return [Claim("has", kind, ended=True, of_speaker=True) for kind in sorted(kinds)]
