"""Score a pool of candidates and choose the rows of the answer."""

from typing import NamedTuple

import numpy as np
import orjson

from pg_memory_engine.search import pending as unindexed
from pg_memory_engine.search.indexing import Passage
from pg_memory_engine.search.pool import Found, Pool
from pg_memory_engine.search.postings import Floats
from pg_memory_engine.search.query import Query, parse_query
from pg_memory_engine.search.signals import SIGNALS, item_signals, match_signals, plain_signals
from pg_memory_engine.search.traits import EPISODE, TURN
from pg_memory_engine.search.weights import PLAIN_SIGNALS, Weights, read_weights

__all__ = ["SIGNALS", "Row", "rank"]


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
    repeats: bool = False


class _Scores:
    """Each weighted signal's share of the score. Plain signals are those of the passage shown."""

    def __init__(
        self, pool: Pool, query: Query, weights: Weights, now: float, timezone: str
    ) -> None:
        self.weights = weights.by_signal
        matches = match_signals(pool, query)
        self.by_passage = plain_signals(pool, now)
        self.by_item = {} if weights.plain else item_signals(pool, query, matches, now, timezone)
        plain = self._total(self.by_passage, len(pool.cosines))
        self.of_passage = plain + self._total(matches, len(plain)) + 1e-12 * matches["words"]
        self.of_item = pool.best(plain + 1e-12 * matches["words"]) + self._total(self.by_item, pool.size)

    def _total(self, signals: dict[str, Floats], size: int) -> Floats:
        names = [name for name in signals if name in self.weights]
        table = np.array([signals[name] for name in names]).reshape(len(names), size)
        return np.array([self.weights[name] for name in names]) @ table

    def shares(self, choices: list[_Choice]) -> list[dict[str, float]]:
        """Return the shares of each chosen row, leaving out conversation signals that are zero."""
        items, passages, repeats = map(np.array, zip(*choices, strict=True))
        values = {name: signal[passages] for name, signal in self.by_passage.items()}
        values |= {name: signal[items] for name, signal in self.by_item.items()}
        values["repeat"] = repeats
        names = [name for name in values if name in self.weights]
        table = np.array([values[name] for name in names]).reshape(len(names), len(choices))
        table = table.T * [self.weights[name] for name in names]
        return [
            {name: share for name, share in zip(names, row, strict=True) if share or name in PLAIN_SIGNALS}
            for row in table.tolist()
        ]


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
    rows = [
        _row(pool, choice.passage, shares, unstored)
        for choice, shares in zip(choices, scores.shares(choices), strict=True)
    ]
    return sorted(rows, key=lambda row: -row.score)


def _choose(pool: Pool, scores: _Scores, k: int) -> list[_Choice]:
    """Take the best items. Rows that repeat another come in only to make up `k`."""
    ranked = np.lexsort((pool.items["time"], scores.of_item))[::-1]
    items = _without_covered_episodes(pool, ranked, k)
    choices = []
    for item in items:
        own = pool.passages_of(item)
        choices.append(_Choice(item, int(own.start + scores.of_passage[own].argmax())))
    if len(choices) < k:
        spare = _repeats(pool, scores, choices)
        if len(choices) + len(spare) >= k:
            choices += spare[: k - len(choices)]
    return choices


def _without_covered_episodes(pool: Pool, ranked: np.ndarray, k: int) -> list[int]:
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


def _repeats(pool: Pool, scores: _Scores, choices: list[_Choice]) -> list[_Choice]:
    """Return the best passage of each memory that has no row, best first."""
    memories = pool.passages["memory"].tolist()
    seen = {memories[choice.passage] for choice in choices}
    spare = []
    for passage in (-scores.of_passage).argsort(kind="stable").tolist():
        if memories[passage] not in seen:
            seen.add(memories[passage])
            spare.append(_Choice(int(pool.item_of[passage]), passage, repeats=True))
    return spare


def _row(pool: Pool, passage: int, shares: dict[str, float], unstored: list[Passage]) -> Row:
    record = pool.passages[passage]
    ordinal, content = int(record["ordinal"]), None
    if ordinal >= unindexed.FIRST_ORDINAL:
        content = unstored[ordinal - unindexed.FIRST_ORDINAL].content
    return Row(
        int(record["memory"]),
        ordinal if content is None else None,
        int(record["position"]),
        content,
        float(sum(shares.values())),
        orjson.dumps(shares).decode(),
    )
