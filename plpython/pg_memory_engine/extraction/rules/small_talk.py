"""Tell a fact from a figure of speech, where a turn does more than tell of its speaker.

The grammar of "I keep my head up" is that of "I keep bees". Between friends most such sentences
are sentiment, so there a claim needs some sign of being meant literally.
"""

from .. import lexicon
from ..claims import Claim
from ..clauses import Clause
from ..lexicon import word_set
from ..parsing import Words
from ..phrases import core, first, has_any, has_capital, head, lowered
from ..worth import is_concrete, is_known_thing, without_measure

_ANYBODY = word_set(
    """people others someone things ones myself passion worlds reality lost impact difference chats
    talks chatting break breaks"""
)
_PEOPLE = ("er", "or", "ist", "ian", "ant", "ent", "ee", "man", "person", "holic", "vert", "ese")
_ROLES = lexicon.OCCUPATIONS | lexicon.STUDENTS | lexicon.RELATIONS | lexicon.GROUPS
_ROLES |= word_set("host captain head veteran native alum graduate nerd geek foodie newbie novice")
_QUALITIES = ("ness", "ity", "ance", "ence", "ism", "ude")
_FIGURES = word_set(
    "surprise favorite favourite regret spot goosebump trick lot handful believer challenge"
)
_ROUTINES = word_set(
    "class lesson course walk medication pill supplement vitamin bus train subway journal diary"
)
_UNSPECIFIED = word_set("different various certain multiple several few other mix")
_SOMEWHAT = word_set("relatively fairly pretty rather")
_PURSUITS = lexicon.LASTING_ACTIVITIES - lexicon.LIGHT_VERBS


def is_small_talk(claim: Claim, clause: Clause) -> bool:
    words = claim.words
    if clause.is_volunteered or claim.is_event or claim.ended or not words:
        return False
    if _is_unsaid_which(words):
        return True
    if is_concrete(words):
        return False
    match claim.predicate:
        case "home":
            return claim.negated
        case "listens_to":
            return lowered(words) == ["music"]
        case "likes":
            return _is_musing(clause, words)
        case "is":
            return not _is_kind_of_person(words)
        case "has":
            noun = head(without_measure(words))
            return noun in _FIGURES or noun.endswith(_QUALITIES)
        case "studies" | "cares_about" | "believes_in":
            is_aim = first(words) == "to" and words[1].verb not in lexicon.SKILLS | _PURSUITS
            return is_aim or has_any(words, _ANYBODY) or claim.predicate != "studies"
    is_open = claim.predicate == "does" or claim.predicate.startswith(clause.verb[:-1])
    return is_open and "_" not in claim.predicate and _is_idiom(clause, words)


def _is_unsaid_which(words: Words) -> bool:
    """Spot "a different route" and "a few fabrics", which leave out which ones."""
    if has_capital(words):
        return False
    opening = lowered(words[1:3] if first(words) in ("a", "an") else words[:2])
    is_aged = opening[1:] in (["new"], ["old"]) and opening[0] in _SOMEWHAT
    return is_aged or not (is_known_thing(words) or _UNSPECIFIED.isdisjoint(opening[:1]))


def _is_musing(clause: Clause, words: Words) -> bool:
    """Spot a taste for anything or anybody, or one that only the conversation explains."""
    if has_capital(words):
        return False
    if not _ANYBODY.isdisjoint(lowered(words)) or first(words) in ("every", "our"):
        return True
    activity = words[1:] if first(words) == "to" else words
    if not activity or not (
        activity[0].is_gerund or activity[0].tag == "VBG" or first(words) == "to"
    ):
        return False
    verb, thing = activity[0].verb, activity[1:]
    if not thing:
        return first(clause.sentence[activity[0].at + 1 :]) == "myself"
    is_scene = verb == "see" and any(word.is_verb or word.tag == "PRP$" for word in thing)
    is_given = first(thing) == "the" and len(thing) == 2 and verb not in _PURSUITS | {"help"}
    return is_scene or (is_given and thing[1].tag == "NN" and not is_concrete(thing))


def _is_kind_of_person(words: Words) -> bool:
    """Tell "shy" and "a gamer" from "speechless" and "a work in progress"."""
    noun = core(words)[-1]
    if first(words) in lexicon.PREPOSITIONS or any(word.is_number for word in words):
        return True
    if first(words) not in ("a", "an", "the"):
        return has_any(words, lexicon.LASTING | lexicon.RELATIONS | {"free"})
    is_person = noun.noun in _ROLES or (noun.noun.endswith(_PEOPLE) and noun.tag.startswith("NN"))
    return is_person and noun.noun not in _FIGURES


def _is_idiom(clause: Clause, words: Words) -> bool:
    """Judge a verb that is its own predicate, or an activity."""
    is_regular = clause.says(lexicon.HABITUAL - {"always", "never", "sometimes"})
    if has_any(words, {"thinking", "break", "pride", "attitude"}):
        return True
    if clause.verb in ("take", "keep", "make") and first(words) in ("a", "an", "my", "going"):
        return not (is_regular or clause.group[-1].is_gerund or has_any(words, _ROUTINES))
    if first(clause.tail) in ("around", "like", "through"):
        return True
    if clause.verb == "work" and first(clause.tail) in ("during", "near", "closely"):
        return not (has_capital(words) or has_any(words, {"night", "weekend"}))
    is_bodily = first(words) == "my" and not has_any(words, {"own"})
    return is_bodily and not (is_regular or clause.verb in _PURSUITS | {"do", "walk"})
