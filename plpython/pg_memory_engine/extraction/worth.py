"""Tell an object that will still mean something next month from one that will not."""

from . import lexicon
from .lexicon import words as word_set
from .parsing import Word, Words
from .phrases import core, first, head

# These point at something that only the conversation explains.
_POINTERS = word_set(
    "it its them they this these those you your yours yourself such him there here same both either"
)
_OPEN_ENDED = word_set("how what why where when whatever whether which who that her his their i we")
_CONTENT_TAGS = ("NN", "VB", "JJ", "CD", "FW")
_MEASURES = word_set(
    "lot bit couple few bunch kind sort type variety number pair set ton plenty one some all most"
)


def is_informative(words: Words) -> bool:
    """Judge an object."""
    if not words or _points_elsewhere(words):
        return False
    words = without_measure(words)
    if _is_activity(words):
        return _is_informative_activity(words)
    if any(word.is_capitalised for word in core(words)):
        return True
    if head(words) in lexicon.TALK:
        return False
    return any(map(_says_something, words if head(words) in lexicon.GENERAL else core(words)))


def without_measure(words: Words) -> Words:
    """Return "dogs" for "a lot of dogs" or "all kinds of dogs"."""
    lead = core(words)
    if head(words) in _MEASURES and first(words[len(lead) :]) == "of":
        return words[len(lead) + 1 :] or words
    return words


def _points_elsewhere(words: Words) -> bool:
    if first(words) in _OPEN_ENDED and not words[0].is_capitalised:
        return True
    for word, previous in zip(words, [words[0], *words], strict=False):
        if word.is_capitalised:
            continue
        is_pronoun = word.lower in ("that", "her") and word.tag in ("DT", "PRP")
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
    if verb.verb in lexicon.IDLE_VERBS or first(rest) in ("how", "what", "that"):
        return False
    if rest and head(rest) in lexicon.TALK and verb.verb in lexicon.LIGHT_VERBS:
        return False
    return verb.verb not in lexicon.LIGHT_VERBS or any(map(_says_something, rest))


def _says_something(word: Word) -> bool:
    if word.is_mark or word.lower in lexicon.EMPTY or word.noun in lexicon.EMPTY:
        return False
    is_content = word.tag.startswith(_CONTENT_TAGS) or word.lower not in lexicon.ADVERBS
    return is_content and word.tag not in ("DT", "PRP", "PRP$", "IN", "TO", "CC", "POS")
