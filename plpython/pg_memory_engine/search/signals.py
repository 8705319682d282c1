"""What the scorer measures about each item of a pool."""

import numpy as np

from pg_memory_engine.search.pool import Pool
from pg_memory_engine.search.postings import Floats
from pg_memory_engine.search.query import Query

SIGNALS = ("cosine", "recency", "importance", "meaning", "words", "exact", "before", "after", "thread", "speaker", "repeat")


def plain_signals(pool: Pool, now: float) -> dict[str, Floats]:
    """Return, by passage, the signals that need no other row."""
    age_in_days = np.maximum(now - pool.passages["time"], 0.0) / 86400
    return {
        "cosine": np.where(np.isnan(pool.cosines), 0.0, pool.cosines),
        "recency": 1 / (1 + age_in_days),
        "importance": pool.passages["importance"],
    }


def match_signals(pool: Pool, query: Query) -> dict[str, Floats]:
    """Return, by passage, how well it matches."""
    weight = pool.rarity.copy()
    weight[query.topic :] = 0
    words = np.bincount(pool.hit_passage, weight[pool.hit_term] * pool.hit_strength, len(pool.cosines)).astype(float)
    words /= max(words.max(), 1e-9)
    missing = np.isnan(pool.cosines)
    known = pool.cosines[~missing]
    mean, top = (known.mean(), known.max()) if len(known) else (0.0, 0.0)
    meaning = np.where(missing, words, (pool.cosines - mean) / max(top - mean, 0.05))
    return {"meaning": meaning, "words": words}


def item_signals(pool: Pool, query: Query, matches: dict[str, Floats], now: float, timezone: str) -> dict[str, Floats]:
    """Return the signals by item."""
    meaning, words = pool.best(matches["meaning"]), pool.best(matches["words"])
    match = np.maximum(meaning + words, 0) / 2
    holders = np.bincount(pool.hit_term, minlength=len(query.terms))
    exact = np.zeros(pool.size)
    exact[pool.item_of[pool.hit_passage[(holders[pool.hit_term] == 1) & (pool.hit_term < query.identifiers)]]] = 1
    return {
        "meaning": meaning, "words": words, "exact": exact,
        "before": np.roll(match, 1) * pool.follows,
        "after": np.roll(match * pool.follows, -1),
        "thread": np.maximum.reduceat(match, pool.thread_starts)[pool.thread_of],
        "speaker": np.isin(pool.items["speaker"], sum(query.speakers, ())).astype(float),
    }
