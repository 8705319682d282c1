"""What somebody does regularly. A verb that has no rule of its own is its own predicate."""

from .. import lexicon
from ..claims import Claim, claim, claim_each, end_all
from ..clauses import Clause
from ..lexicon import word_set
from ..parsing import Words
from ..phrases import first, has_any, head, lowered
from ..wording import third_person
from ..worth import is_concrete, is_informative, without_measure

_HOW_OFTEN = lexicon.TIME_UNITS | lexicon.WEEKDAYS
_HOW_OFTEN |= word_set("every each daily weekly twice once mile km kilometer kilometre pack time")
_SOMETIMES_HABITS = word_set("get give help stay wait offer")
_NEEDS_OBJECT = lexicon.LIGHT_VERBS | word_set(
    "play love like eat watch speak care check share follow change wear buy practice practise"
)
_ANY_WORK = word_set("job role position project report task assignment presentation document")
_MEATS = word_set("meat steak chicken beef pork bacon")
# Verbs whose preposition is part of their meaning.
_PREPOSITIONAL = lexicon.by_phrase(
    uses="rely on, depend on, code in, program in, develop in, deploy to, deploy on, deploy with,"
    " host on, subscribe to, bank with",
    likes="root for",
    has="suffer from",
    comes_from="come from, hail from",
    nickname="go by",
    identifies_as="identify as",
    goes_to="go to",
    listens_to="listen to",
    belongs_to="belong to",
    believes_in="believe in",
    struggles_with="struggle with",
    cares_about="care about",
    looks_like="look like",
    looks_after="look after, care for",
    works_on="work on",
    works_with="work with",
    works_in="work in",
)


def habit(clause: Clause, tail: Words) -> list[Claim]:
    """Read any verb. One with no object becomes the object of `does`, since it is the news."""
    verb = clause.verb
    predicate = _PREPOSITIONAL.get(f"{verb} {first(tail)}")
    if predicate and head(tail[1:]) not in _HOW_OFTEN:
        return _prepositional(clause, predicate, tail[1:])
    if not _is_habitual(clause) or _is_passing(clause, tail):
        return []
    if _has_object(tail):
        found = claim_each(clause, third_person(verb), tail)
        # In "taking lessons and trying new sounds", the second verb is not an object.
        return [each for each in found if each is found[0] or not _is_verb_phrase(each)]
    if verb in _NEEDS_OBJECT and not _completes(verb, tail):
        return []
    found = claim(clause, "does", [clause.group[-1], *tail])
    return end_all(third_person(verb)) + found if clause.ended and not tail else found


def _is_verb_phrase(found: Claim) -> bool:
    return len(found.words) > 1 and found.words[0].tag == "VBG"


def _prepositional(clause: Clause, predicate: str, thing: Words) -> list[Claim]:
    """Leave out retorts and aims: "I don't care about that", "I'm working on improving"."""
    is_retort = predicate in ("cares_about", "looks_after") and clause.negated
    is_aim = predicate in ("works_on", "believes_in") and bool(thing) and thing[0].tag == "VBG"
    is_empty = predicate.startswith("works") and head(thing) in _ANY_WORK and len(thing) <= 3
    is_at_hand = predicate in ("works_on", "struggles_with") and first(thing) == "the"
    if is_retort or is_aim or is_empty or (is_at_hand and not is_concrete(thing)):
        return []
    return claim_each(clause, predicate, thing)


def _is_habitual(clause: Clause) -> bool:
    """Tell a habit from the present tense of a story, an argument or a request."""
    verb = clause.verb
    if verb in lexicon.IDLE_VERBS:
        return verb == "see" and head(clause.tail[:2]) in lexicon.OCCUPATIONS
    if verb in lexicon.VAGUE_VERBS:
        is_plain = clause.is_terse and clause.affirmed and first(clause.tail) not in ("to", "like")
        return is_plain and verb in _SOMETIMES_HABITS
    is_pursuit = verb in lexicon.LASTING_ACTIVITIES and verb != "go" and not clause.negated
    return clause.is_terse or is_pursuit


def _is_passing(clause: Clause, tail: Words) -> bool:
    """Spot an opinion ("I figure prices are up"), a comparison, or one occasion."""
    if any(word.dep == "ccomp" and word.tag in ("VBZ", "VBP", "VBD", "MD") for word in tail):
        return True
    if clause.group[-1].is_gerund and (first(tail) == "some" or without_measure(tail) != tail):
        return True
    if lowered(tail[2:4]) == ["-", "day"] or head(tail) == "skill":
        return True
    if lowered(tail) in (["classes"], ["lessons"]) or lowered(tail[1:3]) == ["care", "of"]:
        return True
    if first(tail) == "the":
        return clause.verb == "read" and not clause.is_terse
    return first(tail) in ("more", "less", "me")


def _has_object(tail: Words) -> bool:
    if not tail or first(tail) in lexicon.PREPOSITIONS or tail[0].tag in ("RB", "RBR", "RP", "WRB"):
        return False
    opening = tail[:2] if tail[0].tag in ("CD", "DT", "JJ") or first(tail) == "part" else tail[:1]
    return not has_any(opening, _HOW_OFTEN)


def _completes(verb: str, tail: Words) -> bool:
    """Tell "I play in a band" from "I play on Sundays", which leaves out what."""
    rest = tail[1:] or tail
    says_what = is_informative(rest) and (verb == "work" or head(rest) not in _HOW_OFTEN)
    if verb != "work" and first(tail) in ("at", "around", "with", "for"):
        return has_any(tail, lexicon.GROUPS | lexicon.PETS)
    return says_what or first(tail) in ("up", "out")


def do(clause: Clause, tail: Words) -> list[Claim]:
    is_chore = first(tail) in ("some", "much") or head(without_measure(tail)) in (
        "shopping",
        "work",
    )
    is_manner = first(tail) in lexicon.MOODS or has_any(tail[:2], {"well", "better"})
    return [] if is_chore or is_manner else claim_each(clause, "does", tail)


def spend(clause: Clause, tail: Words) -> list[Claim]:
    return claim(clause, "does", [clause.group[-1], *tail])


def eat(clause: Clause, tail: Words) -> list[Claim]:
    is_meat = clause.affirmed and first(tail) in _MEATS and head(tail) in _MEATS
    ended = [Claim("diet", diet, ended=True) for diet in ("vegan", "vegetarian") if is_meat]
    return ended + habit(clause, tail)


def know(clause: Clause, tail: Words) -> list[Claim]:
    is_skill = lowered(tail[:2]) == ["how", "to"] and clause.is_terse and clause.affirmed
    return claim(clause, "can", tail[2:]) if is_skill else []


def undertake(clause: Clause, tail: Words) -> list[Claim]:
    """Read "I'm trying to lose weight", "I'm expecting twins" and "I try to eat well"."""
    verb = clause.group[-1]
    if verb.is_gerund:
        return [] if first(tail) == "at" else claim(clause, f"is_{verb.lower}", tail)
    if verb.verb == "try" and first(tail) == "to" and clause.is_terse and tail[1:]:
        return claim(clause, "tries", tail) if tail[1].verb in lexicon.LASTING_ACTIVITIES else []
    return habit(clause, tail)
