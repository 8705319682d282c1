"""Read a verb group: the main verb, with the auxiliaries and adverbs before it."""

from enum import Enum, auto

from . import lexicon
from .lexicon import word_set
from .parsing import Words
from .phrases import first, lowered

_NOT_SO = lexicon.SELDOM | word_set("would 'd could should might may must")


class Tense(Enum):
    PRESENT = auto()
    PROGRESSIVE = auto()
    PERFECT = auto()
    PAST = auto()
    FUTURE = auto()
    ABLE = auto()
    UNREAL = auto()


def verb_group(sentence: Words, start: int, *, is_coordinated: bool = False) -> Words:
    """Return the words from `start` through the main verb, or none if no verb comes."""
    at = start
    while at < len(sentence):
        if is_adverb(sentence, at):
            at += 1
        elif length := _auxiliary_length(sentence, at):
            at += length
        else:
            is_verb = sentence[at].verb and (sentence[at].is_verb or at > start or is_coordinated)
            return sentence[start : at + 1] if is_verb else []
    return []


def is_adverb(sentence: Words, at: int) -> bool:
    word = sentence[at]
    if word.lower == "no":
        return first(sentence[at + 1 :]) == "longer"
    if word.lower == "since":
        return sentence[at - 1].verb == "have"
    return word.lower in lexicon.ADVERBS or (word.tag == "RB" and word.lower.endswith("ly"))


def _auxiliary_length(sentence: Words, at: int) -> int:
    """Return how many words at a position are an auxiliary: two for "used to"."""
    word = sentence[at]
    ahead = [other for other in sentence[at + 1 :] if not is_adverb(sentence, other.at)]
    if not ahead:
        return 0
    following = ahead[0]
    if word.lower in ("used", "use", "going", "tend") and following.lower == "to":
        is_infinitive = len(ahead) > 1 and ahead[1].verb == ahead[1].lower
        return 2 if is_infinitive and (word.lower != "going" or ahead[1].tag == "VB") else 0
    if word.verb == "be":
        return int(following.tag == "VBG" or following.lower in ("been", "got"))
    if word.verb == "have":
        is_participle = following.tag in ("VBN", "VBD") and following.dep != "amod"
        return int(is_participle or following.lower in ("been", "got"))
    if word.verb == "do":
        is_emphatic = (
            word.dep == "aux" and bool(following.verb)
        ) or following.lower in lexicon.STATIVE
        return int(sentence[at + 1].lower in lexicon.NEGATIONS or is_emphatic)
    return int(word.tag == "MD" or word.lower in ("'d", "'ll"))


def tense_of(group: Words) -> Tense:
    *before, verb = group
    said = set(lowered(before))
    helpers = {word.verb for word in before}
    if said & _NOT_SO or (said & {"almost", "nearly"} and "always" not in said):
        return Tense.UNREAL
    if said & {"will", "'ll", "wo", "shall", "going"}:
        return Tense.UNREAL if said & {"was", "were"} else Tense.FUTURE
    if said & {"can", "ca"}:
        return Tense.ABLE
    if said & {"was", "were", "did", "had"}:
        return Tense.PAST
    if "be" in helpers and verb.lower.endswith("ing"):
        return Tense.PROGRESSIVE
    if helpers & {"have", "be"}:
        return Tense.PERFECT
    is_base = verb.lower == verb.verb and verb.verb not in lexicon.PAST_LIKE_BASE
    is_base = is_base and not (verb.lower == "read" and said & {"recently", "just", "finally"})
    is_present = is_base or verb.lower in ("am", "'m", "are", "'re", "'ve", "ai") or "do" in helpers
    if is_present or (verb.lower.endswith("s") and verb.lower != "was"):
        return Tense.PRESENT
    return Tense.UNREAL if verb.is_gerund else Tense.PAST
