"""Turn text in any script into search terms."""

import hashlib
import unicodedata
from functools import lru_cache
from itertools import chain, pairwise

import regex
import Stemmer

from pg_memory_engine.search.english import BASE_FORMS, STOP_WORDS

MAX_TERM_BYTES = 64

_LONGEST_CACHED = 24
# Scripts that put no space between words, or that join particles to them.
_UNSPACED = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
    r"\p{Tibetan}&&[\p{L}\p{M}\p{Nl}]]"
)
_JOINER = r"(?:[-.@+]|_+)"


def _token_pattern(letter: str) -> str:
    """Parts with joiners between them, then "++", "#" or a contraction."""
    return rf"{letter}+(?:{_JOINER}{letter}+)*(?:\+\+|#|'(?:[stdm]|re|ve|ll)\b)?"


_ASCII_TOKEN = regex.compile(_token_pattern("[a-z0-9]"), regex.ASCII)
_TOKEN = regex.compile(
    "|".join(
        [f"{_UNSPACED}+", r"\p{So}", _token_pattern(rf"[\p{{L}}\p{{N}}\p{{M}}--{_UNSPACED}]")]
    ),
    regex.V1,
)
_STARTS_UNSPACED = regex.compile(_UNSPACED, regex.V1).match
_SEPARATORS = regex.compile(r"[-.@+_#]+")
_IDENTIFIER = regex.compile(r"[_@#]|\+\+|[a-z][-.]?\d|\d\.\d+\.\d|\w\w\.[a-z]{2}|\d{5}|\d{3}-\d{3}")

# Accents, Hebrew and Arabic vowel points, and invisible characters. Indic marks are letters.
_OPTIONAL = [
    *range(0x0300, 0x0370),
    *range(0x0591, 0x05BE),
    *range(0x05C1, 0x05C3),
    *range(0x064B, 0x0660),
    *range(0xFE00, 0xFE10),
    *(0x00AD, 0x0640, 0x200C, 0x200D),
]
_FOLDS: dict[int, int | None] = dict.fromkeys(_OPTIONAL)
_FOLDS.update(str.maketrans("\u2019\u0131øłđ", "'iold"))

_STEMMER = Stemmer.Stemmer("english", 0)
_VOWELS = frozenset("aeiouy")


def fold(text: str) -> str:
    """Return the text without differences of case, width and accents."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    return unicodedata.normalize("NFC", decomposed.translate(_FOLDS))


def tokens_of(text: str) -> list[str]:
    """Return the folded words, compounds and unspaced runs of a passage or a query."""
    folded = fold(text)
    return (_ASCII_TOKEN if folded.isascii() else _TOKEN).findall(folded)


def terms_of(tokens: list[str]) -> list[str]:
    """Return the terms of these tokens in order, with repeats and without stop words."""
    if max(map(len, tokens), default=0) <= _LONGEST_CACHED:
        return list(chain.from_iterable(map(_cached_terms, tokens)))
    return [
        term
        for token in tokens
        for term in (_cached_terms if len(token) <= _LONGEST_CACHED else _terms)(token)
    ]


def is_identifier(token: str) -> bool:
    """Whether a token is a code, version, address or the like, which only itself can match."""
    return not token.isalpha() and len(token) > 1 and _IDENTIFIER.search(token) is not None


def _terms(token: str) -> tuple[str, ...]:
    """A compound gives itself first and then its parts."""
    if token.isascii() and token.isalnum():
        return () if token in STOP_WORDS else (_bounded(_stem(token)),)
    if _STARTS_UNSPACED(token):
        return (*map("".join, pairwise(token)), *token)
    word, _, contraction = token.partition("'")
    if contraction == "t":
        return ()
    parts = [part for part in _SEPARATORS.split(word) if part]
    compounds = [piece for piece in dict.fromkeys([word, *word.split("-")]) if piece not in parts]
    stems = [_stem(part) for part in parts if part not in STOP_WORDS]
    return tuple(map(_bounded, compounds + stems))


_cached_terms = lru_cache(maxsize=16384)(_terms)


def _stem(word: str) -> str:
    if len(word) > 3 and word.endswith("s") and _VOWELS.isdisjoint(word):
        return word[:-1]  # The stemmer leaves "PDFs" alone.
    stem: str = _STEMMER.stemWord(BASE_FORMS.get(word, word))
    return stem


def _bounded(term: str) -> str:
    data = term.encode()
    if len(data) <= MAX_TERM_BYTES:
        return term
    return hashlib.blake2b(data, digest_size=MAX_TERM_BYTES // 4).hexdigest()
