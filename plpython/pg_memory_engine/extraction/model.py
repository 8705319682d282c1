"""spaCy's English model, and the dictionary that comes with its lemmatizer."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from ..errors import Unavailable

if TYPE_CHECKING:
    from spacy.language import Language

MODEL = "en_core_web_sm"

# Together these cost twice what tagging and parsing do.
_UNUSED = ["ner", "attribute_ruler", "senter"]
_WORD_CLASSES = ("noun", "verb", "adj", "adv")


@contextmanager
def _torch_hidden() -> Iterator[None]:
    """spaCy imports torch wherever it is installed, which triples the time to start."""
    sys.modules.setdefault("torch", None)  # type: ignore[arg-type]
    try:
        yield
    finally:
        if sys.modules["torch"] is None:
            del sys.modules["torch"]


@contextmanager
def _command_line_deferred() -> Iterator[None]:
    """spaCy imports its whole command line for `spacy.info`, which is a quarter of the start."""
    name = "spacy.cli.info"
    stand_in = ModuleType(name)
    vars(stand_in)["info"] = lambda *args, **options: import_module(name).info(*args, **options)
    sys.modules.setdefault(name, stand_in)
    try:
        yield
    finally:
        if sys.modules[name] is stand_in:
            del sys.modules[name]


@cache
def pipeline() -> "Language":
    """Return the tagger and parser, loaded once per process."""
    with _torch_hidden(), _command_line_deferred():
        import spacy

    try:
        return spacy.load(MODEL, exclude=_UNUSED, disable=["lemmatizer"])
    except OSError as error:
        raise Unavailable(
            f"spaCy's model {MODEL} is missing: run `python -m spacy download {MODEL}`"
            " with the Python that the database server uses"
        ) from error


@cache
def _tables(word_class: str) -> tuple[frozenset[str], dict[str, list[str]], list[list[str]]]:
    lookups = pipeline().get_pipe("lemmatizer").lookups  # type: ignore[attr-defined]
    index, irregular, rules = (
        lookups.get_table(f"lemma_{name}").get(word_class) for name in ("index", "exc", "rules")
    )
    return frozenset(index), irregular or {}, rules or []


@lru_cache(maxsize=1 << 15)
def base_form(word: str, word_class: str) -> str | None:
    """Return what a lower-case word is a form of, or None if it is no word of that class."""
    index, irregular, rules = _tables(word_class)
    if word in irregular:
        return irregular[word][0]
    forms = [word.removesuffix(old) + new for old, new in rules if word.endswith(old)]
    # "Glasses" is listed as it stands, and "boss" is no plural.
    inflected_first = word_class == "noun" and not word.endswith("ss")
    candidates = [*forms, word] if inflected_first else [word, *forms]
    return next((form for form in candidates if form in index), None)


@lru_cache(maxsize=1 << 15)
def is_english(word: str) -> bool:
    """Tell whether a lower-case word is in the dictionary, which also lists famous names."""
    return is_function_word(word) or any(base_form(word, kind) for kind in _WORD_CLASSES)


def is_function_word(word: str) -> bool:
    """Tell whether a lower-case word is one of spaCy's stop words."""
    return word in pipeline().Defaults.stop_words
