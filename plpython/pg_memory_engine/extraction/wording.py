"""Put a claim into one sentence that can be read without its conversation."""

from dataclasses import replace
from datetime import timedelta

from ..dates import Period
from .claims import Claim
from .clauses import Clause
from .parsing import Word, Words
from .phrases import cut, first, has_any, lowered, text_of
from .subjects import OWNERS, Who
from .verbs import Tense

_IRREGULAR = {"be": "is", "have": "has", "do": "does", "go": "goes"}
_PRONOUNS = {
    **dict.fromkeys(["i", "we"], "they"),
    **dict.fromkeys(["me", "us"], "them"),
    **dict.fromkeys(["my", "our"], "their"),
    **dict.fromkeys(["mine", "ours"], "theirs"),
    **dict.fromkeys(["myself", "ourselves"], "themselves"),
    "am": "are",
    "'m": "'re",
}
_PLURAL = {"is": "are", "was": "were", "has": "have", "does": "do", "studies": "study"}
_CONTRACTED = {"'ll": "will", "'d": "had", "were": "was"}
_THIS_TALK = frozenset(["then", "chat", "talk", "conversation"])
# The first halves of "ever since I ..." and "for as long as I ...", which a clause ends between.
_HALF_LINKS = (["ever"], ["for", "as", "long"])
_VERB_PHRASES = {
    "name": "is named",
    "age": "is",
    "diet": "is",
    "height": "is",
    "weight": "weighs",
    "marital_status": "is",
    **dict.fromkeys(["partner", "partner_is"], "is with"),
    "home": "lives",
    "lives_in_area": "lives in",
    "workplace": "works at",
    "works_under": "works for",
    "allergic_to": "is allergic to",
    "born_in": "was born in",
    "drives_car": "drives",
}


def third_person(verb: str) -> str:
    """Return "teaches" for "teach"."""
    if verb in _IRREGULAR:
        return _IRREGULAR[verb]
    if verb.endswith(("s", "sh", "ch", "x", "z")):
        return verb + "es"
    return verb[:-1] + "ies" if verb[-1] == "y" and verb[-2:-1] not in "aeou" else verb + "s"


def word_claim(claim: Claim, siblings: list[Claim], clause: Clause, speaker: str) -> str:
    """Retell the clause, unless that would repeat a sibling claim, which may end on its own."""
    facts = [each for each in siblings if not each.ended and not _is_aside(each, clause)]
    if claim.is_event or claim.ended:
        return _retold(clause, clause.tail, speaker)
    is_alike = all(each.predicate == claim.predicate for each in facts)
    is_whole = is_alike and not any(each.is_event for each in facts)
    # "Spiders scare me" would not say whom.
    is_unowned = claim.of_speaker and not has_any(clause.words, OWNERS)
    # "We are all keen cooks" has no singular.
    is_plural = clause.verb == "be" and first(clause.tail) in ("all", "both")
    is_plural &= clause.subject.who is Who.SPEAKER and claim.predicate == "likes"
    if not is_whole or is_unowned or is_plural or _is_aside(claim, clause):
        return _from_triple(claim, speaker if claim.of_speaker else clause.subject.name)
    if claim.words and claim.words[-1] in clause.tail and facts[0].words:
        following = clause.tail[clause.tail.index(claim.words[-1]) + 1 :]
        if len(facts) > 1 or has_any(following[:1], {"and", "or", ","}):
            lead = [word for word in clause.tail if word.at < facts[0].words[0].at]
            lead = [word for word in lead if word.lower not in ("both", '"')]
            if first(facts[0].words) == "to" and claim.words[0].tag == "VB":
                lead.append(facts[0].words[0])
            return _retold(clause, lead + [w for w in claim.words if w in clause.tail], speaker)
    return _retold(clause, clause.tail, speaker)


def _from_triple(claim: Claim, subject: str) -> str:
    verb = _VERB_PHRASES.get(claim.predicate, claim.predicate.replace("_", " "))
    if (
        claim.predicate == "does"
        and claim.object.partition(" ")[0].endswith("ing")
        and " " in claim.object
    ):
        verb = "has been"
    if _is_plural(subject):
        opening, space, rest = verb.partition(" ")
        verb = _PLURAL.get(opening, opening.removesuffix("s")) + space + rest
    if claim.predicate.startswith(("current_", "favourite_")):
        subject, verb = f"{subject}'s", f"{verb} is"
    value = " ".join(_PRONOUNS.get(word, word) for word in claim.object.split())
    if claim.negated and claim.predicate == "likes":
        return _sentence(f"{subject} does not like {value}")
    denial = "It is not so that " if claim.negated else ""
    return _sentence(f"{denial}{subject} {verb} {value}")


def _is_plural(subject: str) -> bool:
    relation = subject.partition("'s ")[2]
    return relation.endswith(("s", "children")) and not relation.endswith("ss")


def with_date(sentence: str, period: Period) -> str:
    """Add the days that "last week" meant when it was said."""
    start, last = period.start.date(), (period.end - timedelta(seconds=1)).date()
    return f"{sentence[:-1]} ({start if start == last else f'{start} to {last}'})."


def _is_aside(claim: Claim, clause: Clause) -> bool:
    """Tell whether a claim was only implied by its clause, as that of "my dog Rex" is."""
    is_before = bool(claim.words) and claim.words[0].at < clause.subject.words[0].at
    return is_before or (claim.of_speaker and claim.predicate == "has")


def _retold(clause: Clause, tail: Words, speaker: str) -> str:
    subject = clause.subject
    if not clause.affirmed:
        # The negation of "I am not" was taken out of the tail.
        end = clause.tail[0].at if clause.tail else clause.end
        tail = clause.sentence[clause.group[-1].at + 1 : end] + tail
    rest = clause.group + _self_contained(tail, clause)
    if subject.who is Who.SPEAKER:
        return _sentence(f"{speaker} {text_of(_shifted(_agreeing(rest, clause.tense), None))}")
    if subject.words[0].lower in ("he", "she"):
        return _sentence(f"{subject.name} {text_of(_shifted(_agreeing(rest, clause.tense), None))}")
    owner = subject.name if subject.words[0].lower in ("his", "her") else speaker
    return _sentence(text_of(_shifted(subject.words + rest, owner)))


def _self_contained(tail: Words, clause: Clause) -> Words:
    """Drop a closing "since our last chat", and a link to a clause that is not retold."""
    before, since = cut(tail, ["since"])
    if has_any(since[-1:], _THIS_TALK):
        tail = before
    elif first(clause.sentence[clause.end :]) not in ("since", "as"):
        return tail
    link = next((each for each in _HALF_LINKS if lowered(tail[-len(each) :]) == each), [])
    return tail[: len(tail) - len(link)]


def _agreeing(words: Words, tense: Tense) -> Words:
    """Make the first verb agree with a singular subject."""
    for at, word in enumerate(words):
        if word.is_verb or word.lower in _CONTRACTED:
            return [*words[:at], replace(word, text=_singular(word, tense)), *words[at + 1 :]]
    return words


def _singular(verb: Word, tense: Tense) -> str:
    if verb.lower in _CONTRACTED:
        return _CONTRACTED[verb.lower]
    is_present = verb.lower == verb.verb or verb.lower in ("am", "'m", "are", "'re", "'ve", "'s")
    if not is_present or verb.tag == "MD" or tense is Tense.PAST:
        return verb.text
    return third_person(verb.verb)


def _shifted(words: Words, owner: str | None) -> Words:
    """Turn first-person words into third-person ones. The first "my" or "me" names `owner`."""
    shifted: Words = []
    for word, previous in zip(words, ["", *lowered(words)], strict=False):
        if owner and (word.lower in OWNERS or (not shifted and word.lower in ("his", "her"))):
            word, owner = replace(word, text=f"{owner}'s"), None
        elif owner and word.lower == "me" and _stands_free(word, words):
            word, owner = replace(word, text=owner), None
        elif (previous, word.lower) == ("i", "was"):
            word = replace(word, text="were")
        elif word.lower in ("all", "both") and not shifted:
            continue
        elif word.lower in _PRONOUNS and not word.is_capitalised and _stands_free(word, words):
            word = replace(word, text=_PRONOUNS[word.lower])
        shifted.append(word)
    return shifted


def _stands_free(word: Word, words: Words) -> bool:
    """The "me" of "me-time" does not, nor the "am" of "7 am", nor the "I" of a title."""
    if [w.is_capitalised for w in words if abs(w.at - word.at) == 1] == [True, True]:
        return word.lower != "i"
    if word.lower == "am" and any(w.at == word.at - 1 and w.is_number for w in words):
        return False
    return bool(word.space) or not any(w.at == word.at + 1 and w.text == "-" for w in words)


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:].rstrip(" ,.") + "."
