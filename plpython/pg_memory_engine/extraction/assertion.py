"""Decide from its surroundings whether the speaker asserts a clause."""

from . import lexicon
from .boundaries import has_object
from .lexicon import word_set
from .parsing import Word, Words
from .phrases import first, lowered

_OPENERS = lexicon.REASONS | word_set("and but so yet plus although though as now then while")
_CONDITIONS = word_set("if unless whether assuming provided supposing")
# Each of these casts doubt on the rest of its sentence.
_UNREAL = _CONDITIONS | word_set(
    """wish wished hope hoping hopefully imagine imagined pretend pretending suppose maybe perhaps
    dreamt dreamed someday ideally allegedly supposedly rumour rumor according lied doubt"""
)
_FICTIONS = word_set("dream story novel game scenario script fantasy campaign")
_REPORTS = word_set(
    """say says said tell tells told claim claims claimed write writes wrote ask asks asked think
    thinks thought believe believes assume assumes assumed insist insists texted heard"""
)
# Verbs that vouch for what follows them: "remember that I", "I forgot to mention I".
_VOUCHING = word_set(
    "know remember note mention mentioned realize realized realise realised admit mind out say said"
    " mean given news what think guess"
)
_TELLING = word_set("tell say mention admit explain write disclose know")
_TAKE_CLAUSES = word_set(
    """sure certain true false possible likely unlikely afraid worried time day moment case chance
    idea way impression feeling assumption"""
)
_EMBEDDED = word_set("relcl acl csubj pcomp")


def is_asserted(words: Words, start: int, verb: Word, end: int) -> bool:
    """Judge the clause `words[start:end]`, whose subject comes first."""
    before = words[:start]
    return (
        not _is_unreal(before)
        and not _only_dreamt(words[start:end])
        and not _is_asked(before)
        and _stands_alone(before)
        and (has_object(words, verb) or not _describes_noun(before, verb))
        and not _is_taken_back(before, words[end:])
    )


def is_hedged(before: Words) -> bool:
    return not {"think", "guess", "probably"}.isdisjoint(lowered(before[-3:]))


def _is_unreal(before: Words) -> bool:
    unreal = False
    for word in before:
        if word.lower == "but":
            unreal = False
        elif word.lower in _REPORTS:
            unreal |= word.is_verb and not _is_own_report(word, before)
        elif word.lower in _FICTIONS:
            unreal |= first(before) == "in" and word.at == 2
        else:
            unreal |= word.lower in _UNREAL
    return unreal


def _is_asked(before: Words) -> bool:
    """Spot what a question without its mark would have one say: "should I admit I ..."."""
    opening = lowered(before[1:3] if before and before[0].tag.startswith("W") else before[:2])
    is_inverted = opening[1:] in (["i"], ["we"]) and opening[0] in lexicon.QUESTION_OPENERS
    tells = any(word.verb in _TELLING for word in before[-5:])
    return is_inverted and tells and not any(w.is_mark or w.lower in _OPENERS for w in before[-3:])


def _is_own_report(verb: Word, words: Words) -> bool:
    """Tell "as I said" and "I told you" from "she said" and "I told her"."""
    preceding = lowered(words[max(verb.at - 3, 0) : verb.at])
    if verb.verb == "tell" and first(words[verb.at + 1 :]) != "you":
        return False
    return verb.lower != "thought" and "i" in preceding and {"n't", "never"}.isdisjoint(preceding)


def _stands_alone(before: Words) -> bool:
    """Tell a clause of its own from one inside a question, a noun phrase or a belief."""
    while before and (
        before[-1].lower in lexicon.ADVERBS - _OPENERS or _is_interjection(before[-1])
    ):
        before = before[:-1]
    if not before:
        return True
    last = before[-1]
    if last.text in ('"', "“", "'"):
        return False
    if last.lower in ("as", "while", "like"):
        return last.lower != "like" if len(before) == 1 else before[-2].text == ","
    if last.is_mark or last.lower in _OPENERS:
        return True
    if last.lower == "that" and len(before) > 1:
        before, last = before[:-1], before[-2]
    if last.lower in _VOUCHING or last.lower == "now":
        window = lowered(before[-4:])
        return "n't" not in window and (last.lower != "what" or "guess" in window)
    if last.is_verb or last.tag in ("IN", "TO", "WDT", "WP", "WRB"):
        return False
    if last.lower == "day" and first(before[-2:]) in ("by", "every", "each", "all"):
        return True
    return last.lower not in _TAKE_CLAUSES or first(before) in ("when", "in")


def _describes_noun(before: Words, verb: Word) -> bool:
    """Spot "a class I take on Fridays", also where the parser has not."""
    if not before or not before[-1].tag.startswith(("NN", "DT")):
        return False
    is_time = before[-1].noun in lexicon.TIME_UNITS | lexicon.SEASONS | lexicon.WEEKDAYS
    if is_time and first(before) in ("in", "on", "at", "during", "over"):
        return False  # "In the summer I sail."
    is_determined = any(word.lower in ("a", "an", "the") for word in before[-4:])
    return verb.dep in _EMBEDDED or is_determined


def _is_interjection(word: Word) -> bool:
    return word.tag == "UH" and word.lower != "like"


def _is_taken_back(before: Words, rest: Words) -> bool:
    """Spot a condition, a question mark or a "she said" that follows the clause."""
    if first(rest) in _CONDITIONS:
        return True
    if first(rest) == "?" or lowered(rest[:3]) == [",", "right", "?"]:
        return lexicon.REASONS.isdisjoint(lowered(before[-2:]))
    closing = [word for word in rest[:5] if not word.is_mark]
    return len(rest) <= 5 and any(word.lower in ("said", "says", "wrote") for word in closing)


def _only_dreamt(clause: Words) -> bool:
    """Tell "... in my dreams" from "the house of my dreams"."""
    preposition, _, noun = ["", "", "", *lowered(clause)][-3:]
    return preposition == "in" and noun in ("dream", "dreams", "imagination", "fantasies")
