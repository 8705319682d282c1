"""Find the speakers that a query names, also by nickname or with a slip of the keyboard."""

from collections import defaultdict
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

import regex

from pg_memory_engine.search.english import STOP_WORDS
from pg_memory_engine.search.terms import fold

_WORD = regex.compile(r"(\p{L}[\p{L}\p{M}\p{N}]*)(['\u2019]s\b)?")
_PET_ENDING = regex.compile(r"(?<=...)(?:ie|[eiy])$")
_SHORTEST_NICKNAME = 3
_SHORTEST_MISSPELLING = 5
_SIMILARITY = 0.82
_MOST_GUESSES = 8


class Mention(NamedTuple):
    """A word of the query, and the speakers that it may stand for."""

    span: tuple[int, int]
    word: str
    speakers: tuple[str, ...]


class _Directory(NamedTuple):
    speakers_by_word: dict[str, tuple[str, ...]]
    words_by_initial: dict[str, list[str]]
    lower_case: frozenset[str]


def find_mentions(text: str, speakers: tuple[str, ...]) -> list[Mention]:
    """Return the mentions in order. Where the query uses capitals, "the bill" is not Bill."""
    if not speakers:
        return []
    directory, uses_capitals = _directory(speakers), not text.islower()
    mentions, guesses = [], 0
    for match in _WORD.finditer(text):
        written, possessive = match[1], bool(match[2])
        word = fold(written)
        proper = written[0].isupper() and (match.start() > 0 or possessive)
        name = None
        if word in directory.speakers_by_word:
            common = uses_capitals and written.islower() and word not in directory.lower_case
            name = word if proper or possessive or not (common or word in STOP_WORDS) else None
        elif proper and word not in STOP_WORDS and (guesses := guesses + 1) <= _MOST_GUESSES:
            name = _resembling(word, directory.words_by_initial.get(word[:1], []))
        if name:
            named = directory.speakers_by_word[name]
            mentions.append(Mention(match.span(), word, named))
    return mentions


def _resembling(word: str, names: list[str]) -> str | None:
    for name in names:
        short, full = sorted((word, name), key=len)
        stem = _PET_ENDING.sub("", short)
        if len(stem) >= _SHORTEST_NICKNAME and len(full) > len(short) and full.startswith(stem):
            return name
    if len(word) < _SHORTEST_MISSPELLING or not names:
        return None
    return next(iter(get_close_matches(word, names, 1, _SIMILARITY)), None)


@lru_cache(maxsize=32)
def _directory(speakers: tuple[str, ...]) -> _Directory:
    by_word, by_initial, lower_case = defaultdict(list), defaultdict(list), set()
    for speaker in speakers:
        for written, _ in _WORD.findall(speaker):
            if len(word := fold(written)) > 1:
                by_word[word].append(speaker)
                if written.islower():
                    lower_case.add(word)
    for word in sorted(by_word):
        by_initial[word[0]].append(word)
    named = {word: tuple(names) for word, names in by_word.items()}
    return _Directory(named, dict(by_initial), frozenset(lower_case))
