"""Read a query: its terms, whom it names, and the text to embed."""

from dataclasses import dataclass
from functools import lru_cache

import regex

from pg_memory_engine.search.english import FIRST_PERSON, FRAME_WORDS, STOP_WORDS
from pg_memory_engine.search.speakers import Mention, find_mentions
from pg_memory_engine.search.terms import is_identifier, terms_of, tokens_of
from pg_memory_engine.search.traits import hours_mentioned, name_hash
from pg_memory_engine.search.weights import read_weights

MAX_TERMS = 64

_END_CHARACTERS = 2000  # A longer query is read at both ends, where the question usually is.
_MOST_NAMES = 8
_MOST_KEYWORDS = 3
_MOST_PERIODS = 4

_WANTS = regex.compile(
    r"\b(?:(?P<date>when|how long|how many (?:day|week|month|year)s"
    r"|wh(?:at|ich) (?:date|day|week|month|year|time))"
    r"|(?P<number>how (?:many|much|old|often))"
    r"|(?P<name>who|where|which|names?|called|city|country))\b"
)
# "Can you tell me..." is only polite. "You told me..." asks for what the assistant said.
_ASSISTANT_AS_SOURCE = regex.compile(
    r"\b(?:(?<!\b(?:can|could|would|will|do) )you|your|we|our|assistant|summar[iy]\w*"
    r"|(?:advi[cs]e|recommend|suggest|explain)e?d|solution|steps)\b"
)
_OWN_DOINGS = regex.compile(
    r"\b(?:(?:did|have|had|was|am|i?s|are|(?<!how )do) (?:i|my)|i (?:ve|have|had|was|\w+ed))\b"
)
_SEVERAL_ANSWERS = regex.compile(
    r"\b(?:how many|total|all|list|order|summar[iy]\w*"
    r"|wh(?:at|ich) (?:\w+ ){0,3}?\w{3,}s (?:ha(?:s|ve)|do(?:es)?|did|are|were)"
    r"|ha(?:s|ve) \w+ \w+e[dn])\b"
)


@dataclass(frozen=True)
class Query:
    """`terms` has the identifiers first, then the rest of the topic, then speakers' names."""

    text: str
    to_embed: str
    terms: list[str]
    identifiers: int
    topic: int
    keywords: bool
    speakers: list[int]  # Those named, as `name_hash` gives them.
    in_group: bool
    about_user: float  # How sure it is that the user's own words hold the answer.
    wants_several: bool
    wants: str | None  # "date", "number" or "name".


def read_query(text: str, speakers: list[str], weights: str) -> tuple[list[str], str]:
    """Return the terms whose postings `rank` needs, and the text whose cosines it needs."""
    query = parse_query(text, speakers)
    return query.terms, text if read_weights(weights).is_plain else query.to_embed


def parse_query(text: str, speakers: list[str]) -> Query:
    """Return all that can be told from the query alone."""
    return _parse(_clipped(text), tuple(speakers or ()))


def periods_of(text: str, now: float, timezone: str) -> list[tuple[int, int]]:
    """Return the periods that a query asks about, as hours since the epoch."""
    return hours_mentioned(_clipped(text), now, timezone)[:_MOST_PERIODS]


def _clipped(text: str) -> str:
    if len(text) <= 2 * _END_CHARACTERS:
        return text
    return f"{text[:_END_CHARACTERS]} {text[-_END_CHARACTERS:]}"


@lru_cache(maxsize=1)  # Each recall reads its query twice.
def _parse(text: str, speakers: tuple[str, ...]) -> Query:
    mentions = find_mentions(text, speakers)
    tokens = tokens_of(text)
    terms = terms_of([token for token in tokens if token not in FRAME_WORDS]) or terms_of(tokens)
    names = list(dict.fromkeys(terms_of([mention.word for mention in mentions])))[:_MOST_NAMES]
    if set(names).issuperset(terms):
        names, mentions = [], []
    wholes = [term for token in tokens if is_identifier(token) for term in terms_of([token])[:1]]
    identifiers = _from_both_ends([term for term in wholes if term not in names], MAX_TERMS // 2)
    taken = {*identifiers, *names}
    others = _from_both_ends([term for term in terms if term not in taken], MAX_TERMS - len(taken))
    named = {speaker for mention in mentions for speaker in mention.speakers}
    words = " ".join(tokens).replace("'", " ")
    wants = _WANTS.search(words)
    return Query(
        text=text,
        to_embed=_without_names(text, mentions) if names else text,
        terms=identifiers + others + names,
        identifiers=len(identifiers),
        topic=len(identifiers) + len(others),
        keywords=len(tokens) <= _MOST_KEYWORDS and STOP_WORDS.isdisjoint(tokens),
        speakers=sorted(map(name_hash, named)),
        in_group=len(speakers) > 2,
        about_user=_about_user(words),
        wants_several=_SEVERAL_ANSWERS.search(words) is not None,
        wants=wants.lastgroup if wants else None,
    )


def _about_user(words: str) -> float:
    if FIRST_PERSON.isdisjoint(words.split()) or _ASSISTANT_AS_SOURCE.search(words):
        return 0.0
    return 1.0 if _OWN_DOINGS.search(words) else 0.5


def _from_both_ends(terms: list[str], most: int) -> list[str]:
    distinct = list(dict.fromkeys(terms))
    if len(distinct) > most:
        del distinct[most // 2 : len(distinct) - (most + 1) // 2]
    return distinct


def _without_names(text: str, mentions: list[Mention]) -> str:
    """People do not say their own name, so it would draw the turns of whoever addresses them."""
    for mention in reversed(mentions):
        start, end = mention.span
        text = text[:start] + text[end:]
    return " ".join(text.split())
