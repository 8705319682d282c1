"""Birth, upbringing, marriage, death, and other things that befall somebody."""

from dataclasses import replace

from .. import lexicon
from ..claims import Claim, claim, claim_each, end_all
from ..clauses import Clause
from ..parsing import Words
from ..phrases import after, first, head, lowered
from ..subjects import Who
from . import work
from .being import read_being

_PARTNERS = ("girlfriend", "boyfriend", "partner", "wife", "husband")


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
    if done in ("fired", "sacked") or lowered(tail[:2]) in (["laid", "off"], ["let", "go"]):
        name = after(rest, {"from", "by", "at"})
        return work.leave(clause, name) if name else end_all("works_at")
    if done == "hired":
        return work.hired(clause, rest)
    if done == "promoted":
        role = claim(clause, "works_as", after(rest, ["to"], work.AT))
        return end_all("works_as") + role if role else []
    return claim_each(clause, "has", rest[1:]) if done == "diagnosed" else []


def become(clause: Clause, tail: Words) -> list[Claim]:
    is_age = clause.verb == "turn" and bool(tail) and tail[0].is_number
    is_lasting = head(tail) in lexicon.DIETS | lexicon.OCCUPATIONS
    return read_being(clause) if is_age or is_lasting else []


def grow(clause: Clause, tail: Words) -> list[Claim]:
    if lowered(tail[:2]) == ["up", "in"]:
        return claim(clause, "comes_from", tail[2:])
    return claim(clause, "grew_up", tail[1:]) if first(tail) == "up" else []


def marry(clause: Clause, tail: Words) -> list[Claim]:
    return [Claim("marital_status", "married"), *claim(clause, "partner", tail)]


def separate(clause: Clause, tail: Words) -> list[Claim]:
    """Read "we broke up" and "I split up with Sam", but not "I broke up the task"."""
    is_parting = first(tail) == "up" and first(tail[1:]) in ("", "with")
    if clause.verb != "divorce" and not is_parting:
        return []
    found = [Claim("has", partner, ended=True) for partner in _PARTNERS]
    return end_all("partner", "marital_status") + found


def die(clause: Clause, tail: Words) -> list[Claim]:
    if clause.subject.who is not Who.RELATION or (clause.verb == "pass" and first(tail) != "away"):
        return []
    return [Claim("has", clause.subject.relation, ended=True, of_speaker=True)]
