"""Find the names in a turn by their capitals.

spaCy's entity recogniser would halve the speed of consolidation, and knows few product names.
"""

import re
from collections.abc import Iterator

from . import lexicon
from .lexicon import word_set
from .model import is_english, is_function_word
from .parsing import Words
from .sentences import prose, split_sentences

MAX_MENTIONS = 20

_CAPITALISED = r"(?:[a-z]{0,3}[A-ZÀ-ÖØ-ÞĀ-ЯΑ-Ω]\w*(?:[.&-]\w+)*[+#]*)"
_NAME = re.compile(
    rf"(?<![\w'’/@.-]){_CAPITALISED}(?: (?:(?:of the|of|de|van|von) )?{_CAPITALISED}){{0,4}}"
)
_NOT_NAMES = (
    lexicon.MONTHS
    | lexicon.WEEKDAYS
    | lexicon.CHATTER
    | word_set("i ok okay am pm dr mr mrs ms fri tues")
)
_BEFORE_SENTENCE = ':-–—*#•"“([.)'


def find_names(content: str, parsed: list[Words]) -> list[str]:
    """Return the first distinct names. `parsed` tells which opening words are names."""
    tagged = {sentence[0].text for sentence in parsed if _opens_with_name(sentence)}
    names: dict[str, None] = {}
    for sentence in split_sentences(prose(content)):
        names.update(dict.fromkeys(_names_in(sentence, tagged)))
        if len(names) >= MAX_MENTIONS:
            break
    return list(names)[:MAX_MENTIONS]


def _opens_with_name(sentence: Words) -> bool:
    return sentence[0].tag == "NNP" and sentence[0].dep in ("nsubj", "poss")


def _names_in(sentence: str, tagged: set[str]) -> Iterator[str]:
    if sentence.isupper():
        return
    for found in _NAME.finditer(sentence):
        parts = found[0].split()
        while parts and (parts[-1].lower() in _NOT_NAMES or parts[-1].islower()):
            parts.pop()
        before = sentence[max(found.start() - 3, 0) : found.start()].rstrip()
        opens = not before or before[-1] in _BEFORE_SENTENCE
        rest = sentence[found.end() : found.end() + 8]
        if opens and rest.startswith((":", "*")) and all(map(is_english, found[0].lower().split())):
            continue  # A heading in title case.
        if opens and parts and parts[0] not in tagged and _is_ordinary(parts, rest):
            parts = parts[1:]
        while parts and (parts[0].lower() in _NOT_NAMES or parts[0].islower()):
            parts.pop(0)
        name = " ".join(parts)
        if 1 < len(name) <= 80 and not (name.istitle() and is_function_word(name.lower())):
            yield name


def _is_ordinary(parts: list[str], rest: str) -> bool:
    """Tell whether the capital of a sentence's first word is only that."""
    word = parts[0].lower()
    if not parts[0].istitle() and "-" not in word:
        return False
    if len(parts) > 1:
        is_plain = is_function_word(word) or word in lexicon.MOODS - {"new", "great"}
        return is_plain or word.endswith(("ing", "ed", "ly"))
    if rest.startswith((" and I", " said", " told", " called", " asked")):
        return is_function_word(word)
    return all(map(is_english, word.split("-"))) or rest.startswith(("'t", "’t", "!", ","))
