"""The last resort for a sentence that is offered for its own sake, and that no other rule reads.

Amid other talk these shapes are mostly about the matter at hand, so they are not read there.
"""

from dataclasses import replace

from .. import lexicon
from ..claims import Claim, claim, claim_each, literal
from ..clauses import Clause
from ..lexicon import word_set
from ..parsing import Words
from ..phrases import core, cut, first, has_any, head, lowered, text_of, trim
from ..subjects import Who
from ..verbs import Tense
from ..wording import third_person
from ..worth import is_informative, stands_alone
from . import tastes
from .habits import is_drill

_PASSING = word_set(
    """today tonight tomorrow now here there just still again yet already almost soon this next so
    broken wrong gone set packed making"""
)
_PROJECTS = word_set(
    """remodel renovate restore build write read grow coach foster pursue recover battle raise
    homeschool start finish knit paint collect practice practise"""
)
_LIFE = lexicon.DWELLINGS | lexicon.VEHICLES | lexicon.LOOKS | lexicon.TIME_UNITS
_LIFE |= word_set(
    "job work family room bedroom garden yard backyard town commute diet band business life company"
)
_LIFE -= {"day", "week", "minute", "hour"}
_IDENTITIES = word_set("religion faith sign type ethnicity nationality specialty speciality talent")
_FEELINGS = {"like": False, "love": False, "enjoy": False, "hate": True, "dislike": True}
_MESSAGES = word_set("email letter message reply response post essay doc")


def read_description(clause: Clause) -> list[Claim]:
    tail = trim(clause.tail)
    is_whole = len(clause.sentence) - len(clause.words) <= 4
    if not (clause.is_volunteered and is_whole) or clause.ended or clause.says(_PASSING):
        return []
    if clause.subject.who is Who.BELONGING:
        return _belonging(clause, tail) if clause.tense is Tense.PRESENT else []
    is_anybody = clause.is_joint and not clause.says(lexicon.HABITUAL)
    if clause.subject.who not in (Who.SPEAKER, Who.RELATION) or is_anybody:
        return []
    deed = [clause.group[-1], *tail]
    match clause.tense:
        case Tense.PRESENT if clause.verb == "be":
            return _trait(clause, tail)
        case Tense.PRESENT:
            return _habit(clause, tail)
        case Tense.PROGRESSIVE if _is_project(clause, tail):
            return claim(clause, f"is_{clause.group[-1].lower}", tail)
        case Tense.PROGRESSIVE if has_any(clause.group, lexicon.HABITUAL):
            return claim(clause, "does", deed)
        case Tense.PERFECT if clause.has("never") and clause.verb not in lexicon.IDLE_VERBS - {
            "see"
        }:
            return claim(clause, f"has_{clause.group[-1].lower}", tail)
        case Tense.ABLE if clause.negated and first(tail) == "without":
            return tastes.like(replace(clause, negated=False), tail[1:])
        case Tense.ABLE if _is_feat(clause, tail):
            return claim(clause, "can", deed)
        case Tense.UNREAL if lowered(clause.group[-2:-1]) == ["rather"] and has_any(tail, {"than"}):
            return claim(clause, "prefers", cut(deed, ["than"])[0])
        case Tense.UNREAL if _is_seldom(clause):
            return claim(clause, "rarely", deed)
    return []


def _trait(clause: Clause, tail: Words) -> list[Claim]:
    """A mood or a whereabouts lasts only where the speaker says so: "always late"."""
    if not tail or tail[0].is_number or tail[0].is_gerund or first(tail) == "home":
        return []
    if first(clause.sentence[clause.end :]) == "when":
        return []
    if len(tail) == 1 and clause.has(f"always {first(tail)}"):
        return literal(clause, "is", f"always {first(tail)}")
    if lowered(tail[:3:2]) == ["close", "my"]:
        return claim(clause, "is_close_to", tail[2:])
    if clause.says(lexicon.HABITUAL):
        is_lasting = not has_any(tail, {"to", "for"})
    elif first(tail) in lexicon.PREPOSITIONS:
        is_lasting = has_any(tail[1:3], {"charge", "shape"})
    elif (
        has_any(tail[:3], lexicon.MOODS)
        or tail[0].tag in ("JJR", "JJS", "RB")
        or has_any(tail, lexicon.TALK | {"that", "fan"})
    ):
        is_lasting = False
    else:
        is_lasting = len(tail) > 1 or (tail[0].tag != "NNS" and not first(tail).endswith("ed"))
    return claim(clause, "is", tail) if is_lasting else []


def _habit(clause: Clause, tail: Words) -> list[Claim]:
    if clause.verb == "need":
        thing, purpose = cut(tail, ["to", "every"])
        is_staple = 0 < len(thing) <= 2 and thing[0].tag in ("NN", "NNS") and bool(purpose)
        is_staple &= clause.says(lexicon.HABITUAL | word_set("wake function read see walk hear"))
        return claim(clause, "needs", thing) if is_staple else []
    if clause.verb in _FEELINGS:
        is_vague = first(tail) in ("being", "life") or (
            first(tail) == "to" and not is_informative(tail)
        )
        feeling = replace(clause, negated=clause.negated != _FEELINGS[clause.verb])
        is_taste = is_vague and stands_alone(tail) and (clause.affirmed or feeling.negated)
        return literal(feeling, "likes", text_of(tail)) if is_taste else []
    if clause.verb in ("live", "work") and first(clause.tail[-1:]) in ("me", "myself", "us"):
        return literal(clause, "does", text_of([clause.group[-1], *clause.tail]))
    if not (clause.says(lexicon.HABITUAL) or clause.has("all day")):
        return []
    if clause.verb in lexicon.IDLE_VERBS:
        return claim(clause, third_person(clause.verb), tail) if clause.has("all day") else []
    deed = tail[1:] if clause.verb == "have" and first(tail) == "to" else [clause.group[-1], *tail]
    return claim(clause, "does", deed)


def _is_project(clause: Clause, tail: Words) -> bool:
    is_at_hand = first(tail) in ("the", "every") or head(tail) in _MESSAGES or is_drill(clause)
    return clause.verb in _PROJECTS and not is_at_hand and first(tail) not in lexicon.PREPOSITIONS


def _is_feat(clause: Clause, tail: Words) -> bool:
    """Tell "I can do a backflip" from "I can do Friday" and "I can't log in"."""
    is_counted = first(tail) in ("a", "an") or any(word.text.isdigit() for word in tail[:1])
    is_counted &= len(tail) <= 4 and not has_any(tail, {"pm", "am"})
    is_act = clause.verb not in lexicon.IDLE_VERBS | lexicon.VAGUE_VERBS | {"take", "send", "be"}
    return is_act and (clause.subject.who is Who.RELATION or (is_counted and clause.affirmed))


def _is_seldom(clause: Clause) -> bool:
    is_present = clause.group[-1].lower == clause.verb and len(clause.group) <= 3
    is_modal = any(word.tag == "MD" for word in clause.group)
    return is_present and not is_modal and has_any(clause.group, {"rarely", "seldom", "ever"})


def _belonging(clause: Clause, tail: Words) -> list[Claim]:
    """Read "my job requires travel" and "my religion is Islam", under what they are about."""
    owned = clause.subject.words[1:]
    if not tail or clause.subject.relation or clause.negated:
        return []
    if not has_any(core(owned), _LIFE | _IDENTITIES) or has_any(owned, lexicon.NOT_CURRENT):
        return []
    label = "_".join(word for word in lowered(core(owned)) if word.isalpha())
    if lowered(tail[:2]) == ["full", "of"]:
        return claim_each(clause, f"{label}_has", tail[2:])
    return claim(clause, f"{label}_{third_person(clause.verb)}", tail)
