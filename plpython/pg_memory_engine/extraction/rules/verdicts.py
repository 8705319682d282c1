"""Tastes told with the thing as the subject: "spiders scare me", "cats are the best"."""

from .. import lexicon
from ..claims import Claim, claim_each
from ..clauses import Clause
from ..lexicon import word_set
from ..parsing import Word, Words
from ..phrases import cut, first, has_any, head, items, lowered
from ..subjects import OWNERS
from . import tastes

_PRAISE = word_set(
    """best greatest delicious tasty yummy fun relaxing fascinating therapeutic happy calm sane
    relax soothe fascinate love enjoy passion escape therapy everything life"""
)
_SCORN = word_set(
    "worst disgusting gross nasty overrated boring sick gag annoy disgust bore irritate"
)
_FRIGHT = word_set("scare terrify frighten freak creep nightmare terrifying scary")
_ABOUT_ME = word_set("i me my")


def read_verdict(clause: Clause) -> list[Claim]:
    """Amid other talk such a verdict is on the matter at hand, so few of them count there."""
    thing, tail = clause.subject.words, clause.tail
    if first(thing) == "nothing" and clause.verb == "beat" and clause.is_volunteered:
        return tastes.like(clause, tail)
    is_dear = (
        clause.has("part of my life") or clause.has("my happy place") or clause.has("second home")
    )
    is_pastime = all(len(item) == 1 and _is_pastime(item[0]) for item in items(thing))
    if is_pastime and clause.affirmed and clause.verb == "help" and first(tail) == "me":
        return claim_each(clause, "does", thing)
    if not clause.affirmed or not _is_kind(thing) or not (clause.is_volunteered or is_dear):
        return []
    is_personal = has_any(tail, _ABOUT_ME)
    if not (is_personal or (clause.verb == "be" and len(cut(tail, ["than"])[0]) <= 4)):
        return []
    said = {clause.verb, *lowered(tail), *(word.noun for word in tail)}
    if said & _FRIGHT:
        return claim_each(clause, "fears", thing)
    if said & _SCORN or said & lexicon.NEGATIONS or said & {"hate", "least"}:
        is_plain = said.isdisjoint(lexicon.NEGATIONS)
        return tastes.dislike(clause, thing) if is_plain else []
    if clause.has("better than"):
        return claim_each(clause, "prefers", thing)
    is_all = lowered(clause.tail[:2]) == ["all", "i"] or clause.has("important to me")
    if is_dear or is_all or said & _PRAISE:
        return tastes.like(clause, thing)
    is_cause = first(tail) == "me" and clause.verb in ("give", "make", "help", "keep")
    is_cause &= not has_any(tail, lexicon.TALK | {"error", "warning", "result"})
    return claim_each(clause, "is_affected_by", thing) if is_cause else []


def _is_kind(thing: Words) -> bool:
    """Tell "jazz" and "the beach" from "today", "that" and "the second one"."""
    is_time = has_any(thing, lexicon.WEEKDAYS | word_set("today tonight tomorrow yesterday"))
    is_pointer = thing[0].tag in ("PRP", "EX", "WP", "CD") or first(thing) in OWNERS
    is_definite = thing[0].tag == "DT" and first(thing) != "the"
    return len(thing) <= 7 and not (is_time or is_pointer or is_definite or head(thing) == "life")


def _is_pastime(word: Word) -> bool:
    return word.is_gerund and word.verb in lexicon.LASTING_ACTIVITIES - lexicon.LIGHT_VERBS
