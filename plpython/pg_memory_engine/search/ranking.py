"""Score a pool of candidates and choose the rows of the answer."""

from itertools import compress
from typing import NamedTuple

import numpy as np
import orjson

from pg_memory_engine.search import pending as unindexed
from pg_memory_engine.search.indexing import Passage
from pg_memory_engine.search.matching import Match
from pg_memory_engine.search.pool import Found, Indexes, Pool, take
from pg_memory_engine.search.query import Query, parse_query
from pg_memory_engine.search.signals import conversational_signals, plain_signals
from pg_memory_engine.search.traits import EPISODE, TURN
from pg_memory_engine.search.weights import CONVERSATIONAL, PLAIN, SIGNALS, Weights, read_weights

__all__ = ["SIGNALS", "Row", "rank"]

_TIE_BREAK = 1e-12


class Row(NamedTuple):
    """A memory and its best passage: an ordinal if that is stored, and if not its content."""

    memory_id: int
    ordinal: int | None
    position: int
    content: str | None
    score: float
    signals: str


class _Choice(NamedTuple):
    item: int
    passage: int


class _Scores:
    """Items are ranked by `of_item`. Each shows the passage that is best by `of_passage`."""

    def __init__(
        self, pool: Pool, query: Query, weights: Weights, now: float, timezone: str
    ) -> None:
        self._weights = weights
        match = Match(pool, query)
        self._plain = plain_signals(pool, now)
        self.of_passage = weights.plain @ self._plain + _TIE_BREAK * match.words
        self.of_item = pool.best(self.of_passage)
        if not weights.is_plain:
            self._conversational = conversational_signals(pool, query, match, now, timezone)
            self.of_item = self.of_item + weights.conversational @ self._conversational
            self.of_passage = (
                self.of_passage
                + weights.by_signal["meaning"] * match.meaning
                + weights.by_signal["words"] * match.words
            )

    def shares(self, choices: list[_Choice]) -> list[dict[str, float]]:
        """Return each row's weighted signals. Conversational ones that are zero are left out."""
        items, passages = zip(*choices, strict=True)
        weights = self._weights
        in_use = weights.plain.tolist()
        rows = [
            dict(compress(zip(PLAIN, row, strict=True), in_use))
            for row in (self._plain.take(passages, axis=1).T * weights.plain).tolist()
        ]
        if not weights.is_plain:
            table = self._conversational.take(items, axis=1).T * weights.conversational
            for row, shares in zip(rows, table.round(6).tolist(), strict=True):
                row.update(compress(zip(CONVERSATIONAL, shares, strict=True), shares))
        return rows


def rank(
    query: str,
    speakers: list[str],
    weights: str,
    now: float,
    timezone: str,
    postings: list[bytes],
    passages: int,
    words: int,
    traits: bytes,
    cosines: bytes,
    pending: str | None,
    k: int,
) -> list[Row]:
    """Return the best `k` memories, best first.

    `postings` has the entries of each term that `read_query` gave, and `passages` and `words` are
    the namespace's totals. `cosines` has a big-endian double for each record in `traits`, NaN if
    the passage is not embedded. `pending` is a JSON array of memories that are not indexed.
    """
    parsed = parse_query(query, speakers)
    found = Found(postings, passages, words, traits, cosines)
    unstored: list[Passage] = []
    if pending:
        found, unstored = unindexed.with_pending(found, parsed.terms, pending)
    if not found.traits:
        return []
    pool = Pool(found)
    scores = _Scores(pool, parsed, read_weights(weights), now, timezone)
    choices = _choose(pool, scores, k)
    shown = take(pool.passages, [choice.passage for choice in choices])
    places = zip(
        *(shown[field].tolist() for field in ("memory", "ordinal", "position")), strict=True
    )
    rows = [
        _row(memory, ordinal, position, shares, unstored)
        for (memory, ordinal, position), shares in zip(places, scores.shares(choices), strict=True)
    ]
    return sorted(rows, key=lambda row: -row.score)


def _choose(pool: Pool, scores: _Scores, k: int) -> list[_Choice]:
    """Take the best items, each with its best passage."""
    choices = []
    for item in _without_covered_episodes(pool, _ranked(pool, scores, k), k):
        own = pool.passages_of(item)
        best = scores.of_passage[own].argmax() if own.stop - own.start > 1 else 0
        choices.append(_Choice(item, own.start + int(best)))
    return choices


def _ranked(pool: Pool, scores: _Scores, k: int) -> Indexes:
    """Return enough of the best items to fill `k` rows, best first and then newest first."""
    enough = min(k + int(np.count_nonzero(pool.items["kind"] == EPISODE)), pool.size)
    least = np.partition(scores.of_item, -enough)[-enough]
    best: Indexes = (scores.of_item >= least).nonzero()[0]
    order = np.lexsort((pool.items["time"].take(best), scores.of_item.take(best)))
    return best.take(order[::-1])


def _without_covered_episodes(pool: Pool, ranked: Indexes, k: int) -> list[int]:
    """Return the first `k` items, less each episode in which one of the chosen turns was said."""
    while True:
        chosen = ranked[:k]
        kinds = pool.items["kind"].take(chosen)
        episodes = (kinds == EPISODE).nonzero()[0]
        if not len(episodes):
            break
        turns, spans = pool.items[chosen[kinds == TURN]], pool.items[chosen[episodes], None]
        into = turns["time"] - spans["time"]
        covered = (turns["thread"] == spans["thread"]) & (into >= 0) & (into <= spans["end"])
        if not covered.any():
            break
        ranked = np.delete(ranked, episodes[covered.any(axis=1)])
    items: list[int] = chosen.tolist()
    return items


def _row(
    memory: int, ordinal: int, position: int, shares: dict[str, float], unstored: list[Passage]
) -> Row:
    score, signals = float(sum(shares.values())), orjson.dumps(shares).decode()
    if ordinal < unindexed.FIRST_ORDINAL:
        return Row(memory, ordinal, position, None, score, signals)
    content = unstored[ordinal - unindexed.FIRST_ORDINAL].content
    return Row(memory, None, position, content, score, signals)
