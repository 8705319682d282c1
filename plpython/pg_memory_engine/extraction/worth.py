"""Tell an object that will still mean something next month from one that will not."""

from itertools import pairwise

from . import lexicon
from .lexicon import word_set
from .model import is_english, is_function_word
from .parsing import Word, Words
from .phrases import core, first, has_any, head, lowered

# These point at something that only the conversation explains.
_POINTERS = word_set(
    "it its them they this these those you your yours yourself such him there here same both either"
    " similar what together ourselves themselves us"
)
_HAUNTS = lexicon.DWELLINGS | word_set("town city company firm bank store school job")
_NEED_A_NOUN = [[word] for word in ("bunch", "few", "couple", "ton", "small", "large")]
_UNSAID = word_set("something everything")
_FUNCTION_TAGS = ("DT", "PRP", "PRP$", "IN", "TO", "CC", "POS")
_THINGS = lexicon.DURABLES | lexicon.RELATIONS | lexicon.SOFTWARE | lexicon.DIETS
_THINGS |= lexicon.DEGREES | lexicon.LOOKS | lexicon.CONDITIONS | lexicon.PETS - {"lab"}
_THINGS |= word_set("app family business")


def is_informative(words: Words) -> bool:
    """Judge an object."""
    if not words or _points_elsewhere(words) or has_any(words[:4], _UNSAID):
        return False
    if _is_miscut(words) or lowered(words[:2]) == ["the", "way"]:
        return False
    words = without_measure(words)
    if lowered(core(words)[-2:]) == ["or", "two"] and len(core(words)) > 2:
        words = core(words)[:-2]
    if _is_activity(words):
        return _is_informative_activity(words)
    if core(words)[-1].is_capitalised:
        return True
    if head(words) == "one" and first(words) != "one":
        return False
    if head(words) in lexicon.TALK or _is_abstract(words) or first(words) == "trouble":
        return False
    is_lead_in = head(words) in lexicon.GENERAL or (len(core(words)) == 1 and words[0].tag == "RB")
    return any(map(_says_something, words if is_lead_in else core(words)))


def stands_alone(words: Words) -> bool:
    """Judge an object more mildly: it may be vague, but it leans on nothing said before."""
    if not words or _points_elsewhere(words) or _is_miscut(words):
        return False
    return not has_any(words, lexicon.TALK - {"help"} | _UNSAID | {"error"})


def _is_miscut(words: Words) -> bool:
    """Spot a phrase that stops short, or has run on into the next clause."""
    is_count = first(words) in ("a", "an") and len(words) == 2 and words[1].text.isdigit()
    runs_on = any(link.lower == "and" and word.tag == "MD" for link, word in pairwise(words))
    runs_on = runs_on or (
        words[0].lower in ("tend", "seem", "are", "is", "have") and len(words) > 1
    )
    is_count |= lowered(core(words))[1:] in _NEED_A_NOUN and "of" not in lowered(words)
    return is_count or runs_on or (len(words) > 2 and words[-1].text in ("is", "are", "has"))


def without_measure(words: Words) -> Words:
    """Return "dogs" for "a lot of dogs" or "all kinds of dogs"."""
    lead = core(words)
    if head(words) in lexicon.MEASURES and first(words[len(lead) :]) == "of":
        return words[len(lead) + 1 :] or words
    return words


def _points_elsewhere(words: Words) -> bool:
    if first(words) in lexicon.OPEN_ENDED and not words[0].is_capitalised:
        return True
    for word, previous in zip(words, [words[0], *words], strict=False):
        if word.is_capitalised:
            continue
        if word.lower in ("their", "his", "her") and previous.lower == "of":
            return True
        if (previous.lower, word.lower) == ("each", "other"):
            return True
        if word.lower == "same" and word is not words[-1] and words[-1].noun in _HAUNTS:
            continue
        is_pronoun = word.lower in ("that", "her") and word.tag in ("DT", "PRP")
        is_pronoun &= not previous.tag.startswith("NN") or word is words[-1]
        if is_pronoun or (word.lower in _POINTERS and not _is_field(word, previous)):
            return True
    return False


def _is_field(word: Word, previous: Word) -> bool:
    """The "it" of "I work in it" is as likely a pronoun, that of "an it consultant" is not."""
    return word.lower == "it" and previous.lower == "an"


def _is_activity(words: Words) -> bool:
    return len(words) > 1 and (first(words) == "to" or words[0].tag in ("VBG", "VB", "VBP"))


def _is_informative_activity(words: Words) -> bool:
    verb, *rest = words[1:] if first(words) == "to" else words
    if verb.verb in lexicon.IDLE_VERBS - {"see"} or first(rest) in ("how", "what", "that"):
        return False
    if first(rest) in ("able", "sure"):
        return False
    thing = rest[1:] if first(rest) in lexicon.PREPOSITIONS else rest
    if thing and (head(thing) in lexicon.TALK or _is_abstract(thing)):
        return False
    is_light = verb.verb in lexicon.LIGHT_VERBS or verb.verb in lexicon.VAGUE_VERBS
    is_phrasal = first(rest) in ("up", "out", "outside")
    return not (is_light or verb.verb == "see") or is_phrasal or any(map(_says_something, rest))


def _is_abstract(words: Words) -> bool:
    """Spot "so much potential" and "a real impact", but not "ghost stories"."""
    noun = core(words)
    is_compound = len(noun) > 1 and noun[-2].tag.startswith("NN")
    return head(words) in lexicon.ABSTRACT and not is_compound


def is_coined(word: Word) -> bool:
    """Tell whether a word is in no dictionary, as a name written in lower case often is."""
    return word.text.isalpha() and not is_english(word.lower)


def is_concrete(words: Words) -> bool:
    """Tell whether an object surely names a thing: by a capital, or by the lexicon."""
    names = [word for word in core(words) if word.is_capitalised]
    return is_known_thing(words) or any(word.noun not in lexicon.WEEKDAYS for word in names)


def is_known_thing(words: Words) -> bool:
    return head(without_measure(words)) in _THINGS


def _says_something(word: Word) -> bool:
    if word.is_mark or word.lower in lexicon.EMPTY or word.noun in lexicon.EMPTY:
        return False
    # The tagger may take a name in lower case for a preposition, but it knows all of those.
    is_known = is_function_word(word.lower) or word.lower in lexicon.PREPOSITIONS
    return word.tag not in _FUNCTION_TAGS or (word.tag == "IN" and not is_known)
