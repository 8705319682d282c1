"""What the scorer measures about the items of a pool. docs/ranking.md describes each signal."""

from functools import reduce

import numpy as np

from pg_memory_engine.search.matching import Match
from pg_memory_engine.search.pool import Flags, Pool
from pg_memory_engine.search.postings import Floats
from pg_memory_engine.search.query import Query, periods_of
from pg_memory_engine.search.surroundings import neighbours, words_in_context
from pg_memory_engine.search.traits import ASSISTANT, EPISODE, HOUR, SHAPE, TURN, USER
from pg_memory_engine.search.weights import CONVERSATIONAL

Signals = dict[str, Floats | Flags]

_DAY = 24
_MOST_EXACT_ROWS = 3
_COUNTS = np.arange(256.0)
_SOME = _COUNTS / (_COUNTS + 1)  # One makes most of the difference.
_TERSENESS = np.maximum(np.log(30 / (_COUNTS + 3)), 0.0)  # By size, and none from about 110 bytes.
_LENGTHINESS = np.log(np.arange(7).clip(1))  # By passages. The last stands for any more.


def plain_signals(pool: Pool, now: float) -> Floats:
    """Return a row for each of `PLAIN`, with a column for each passage."""
    age_in_days = np.maximum(now - pool.passages["time"], 0.0) / (_DAY * HOUR)
    cosines = np.where(np.isnan(pool.cosines), 0.0, pool.cosines)
    return np.array([cosines, 1 / (1 + age_in_days), pool.passages["importance"]])


def conversational_signals(
    pool: Pool, query: Query, match: Match, now: float, timezone: str
) -> Floats:
    """Return a row for each of `CONVERSATIONAL`, with a column for each item."""
    meaning, words = pool.best(match.meaning * pool.credit), pool.best(match.words * pool.credit)
    strengths = _strengths(pool, len(query.terms))
    likeness = np.maximum(meaning, 0.0)
    blend = (likeness + words) * 0.5
    signals: Signals = {
        "meaning": meaning,
        "words": words,
        "overlap": likeness * words,
        "episode": pool.items["kind"] == EPISODE,
        **_exact(pool, query, strengths),
        **words_in_context(pool, match, strengths),
        **neighbours(pool, blend),
        **_assistant(pool, query, match, blend),
        **_other_speaker(pool, query, strengths),
        **_dates(pool, match, periods_of(query.text, now, timezone)),
        **_shape(pool, query, blend),
    }
    if query.wants_several:
        signals["crowding"] = signals["thread"] + 0.5 * signals["nearby_words"]
    table = np.zeros((len(CONVERSATIONAL), pool.size))
    for row, name in enumerate(CONVERSATIONAL):
        if name in signals:
            table[row] = signals[name]
    return table


def _strengths(pool: Pool, terms: int) -> Floats:
    """Return how strongly each item (column) holds each term (row)."""
    strengths = np.zeros(terms * pool.size)
    cells = pool.hit_term * pool.size + pool.item_of.take(pool.hit_passage)
    np.maximum.at(strengths, cells, pool.hit_strength * pool.credit.take(pool.hit_passage))
    return strengths.reshape(terms, pool.size)


def _exact(pool: Pool, query: Query, strengths: Floats) -> Signals:
    """Mark who alone holds an identifier of the query, or all of a few bare keywords."""
    keywords = query.keywords and query.topic
    if not (query.identifiers or keywords):
        return {}
    holds = strengths[: query.identifiers] > 0
    if keywords:
        holds = np.vstack([holds, strengths[: query.topic].all(axis=0)])
    holds &= pool.items["kind"] != EPISODE  # An episode only quotes its turns.
    exact = (holds / np.maximum(holds.sum(axis=1, keepdims=True), 1.0) ** 3).max(axis=0)
    # Pasted code is full of identifiers, and they must not take every row.
    return {"exact": exact * min(1.0, _MOST_EXACT_ROWS / max(exact.sum(), 1.0)) ** 2}


def _assistant(pool: Pool, query: Query, match: Match, blend: Floats) -> Signals:
    """Mark the assistant's turns when users ask about themselves, if other items match too."""
    if query.speakers or not query.about_user:
        return {}
    from_assistant = (pool.items["role"] == ASSISTANT) & (pool.items["kind"] == TURN)
    best_other = min((blend * ~from_assistant).max(), 1.0)
    brevity = 1 - 2 * match.length  # A long query says "I" whoever holds the answer.
    return {"assistant": from_assistant * (query.about_user * best_other * brevity)}


def _other_speaker(pool: Pool, query: Query, strengths: Floats) -> Signals:
    """Mark the items that come from someone other than the people named."""
    if not query.speakers:
        return {}
    items = pool.items
    other = reduce(np.logical_and, (items["speaker"] != named for named in query.speakers))
    names = strengths[query.topic :].any(axis=0)
    # Between two people a name is mostly a greeting. Elsewhere it says whom the text is about.
    in_person = (items["kind"] == TURN) & (items["speaker"] != 0)
    excuse = np.where(in_person, 0.6 if query.in_group else 0.0, 1.0)
    return {"other_speaker": other * (1 - names * excuse)}


def _dates(pool: Pool, match: Match, periods: list[tuple[int, int]]) -> Signals:
    """Compare the query's periods with when each item was said, and with what it mentions."""
    if not periods:
        return {}
    start, end = np.array(periods).T[:, :, None]
    said = pool.items["time"] / HOUR
    # People tell of things after they happen more than before.
    distance = np.maximum((start - said) / (2 * _DAY), (said - end) / (6 * _DAY))
    close = 1 / (1 + np.maximum(distance.min(axis=0), 0.0) ** 2)
    # A peak on the very days, with wide shoulders. The less the words tell, the more the date must.
    said_then = (close + close**8) * (0.5 + match.lean)
    told_start, told_end = pool.passages["start"], pool.passages["end"]
    overlaps = (told_start < end) & (told_end > start) & (told_start != 0)
    precision = np.minimum((end - start + 7 * _DAY) / np.maximum(told_end - told_start, 1), 1.0)
    return {"said_then": said_then, "about_then": pool.best((overlaps * precision).max(axis=0))}


def _shape(pool: Pool, query: Query, blend: Floats) -> Signals:
    """Tell a person's news from small talk. All else is at 0, as is a turn with some news in it.

    A turn shorter than the others matches a query more easily by chance, and so does one passage
    of many. Among a handful of items the match decides, so these signals fade.
    """
    shape = dict(zip(SHAPE, pool.items["shape"].T, strict=True))
    trust = 1 - pool.smallness
    from_person = ((pool.items["role"] == USER) & (pool.items["kind"] == TURN)) * trust
    terseness = _TERSENESS.take(shape["size"])
    terseness -= terseness @ from_person / (from_person.sum() or 1.0)
    details = np.add(shape["names"], shape["numbers"], dtype=np.intp)
    signals: Signals = {
        "opens": ~pool.follows * from_person,
        "terse": terseness * blend * from_person,
        "lengthy": _LENGTHINESS.take(pool.items["passages"], mode="clip") * trust,
        "asks": shape["asks"] * from_person,
        "personal": (_SOME.take(shape["first_person"]) - 0.6) * from_person,
        "past": (_SOME.take(shape["past"]) - 0.4) * from_person,
        "specific": (_SOME.take(details, mode="clip") - 0.3) * from_person,
    }
    if query.wants == "name":
        signals["answer_type"] = _SOME.take(shape["names"]) * trust
    elif query.wants == "number":
        signals["answer_type"] = _SOME.take(shape["numbers"]) * trust
    elif query.wants == "date":
        signals["answer_type"] = pool.best((pool.passages["start"] != 0) * trust)
    return signals
