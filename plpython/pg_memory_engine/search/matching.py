"""How well each passage matches the query by itself, in meaning and in words."""

import math

import numpy as np

from pg_memory_engine.search.pool import Pool
from pg_memory_engine.search.postings import Floats
from pg_memory_engine.search.query import Query

_SHORT_QUERY_TERMS = 7
_MOST_LEAN = 0.5
_CONVINCING_SHARE = 0.3  # Of BM25's limit. Each term once, in an average passage, gives 0.45.
# Keep noise among near-equal cosines from filling the scale. A few rows may well all be alike.
_LEAST_SPREAD = 0.05
_LEAST_SPREAD_OF_FEW = 0.2


class Match:
    """Both scales put the pool's best passage at about 1, whatever the model and the pool's size.

    Words mislead when the query is long, and when even the best passage holds little of it: then
    chance picks the words that match. `lean` moves that much weight from words to meaning.
    """

    def __init__(self, pool: Pool, query: Query) -> None:
        self.term_weights = pool.rarity.copy()
        self.term_weights[query.topic :] = 0
        shares = self.term_weights.take(pool.hit_term) * pool.hit_strength
        scores = np.bincount(pool.hit_passage, shares, len(pool.cosines)).astype(np.float64)
        best = _highest(scores * pool.credit)
        words = scores / (best or 1.0)

        self.length = min(math.log(max(query.topic / _SHORT_QUERY_TERMS, 1)) / 2, _MOST_LEAN)
        attained = best / (self.term_weights.sum() or 1.0)
        self.lean = max(self.length, _MOST_LEAN * (1 - attained / _CONVINCING_SHARE))
        self.meaning = _meaning(pool, words) * (1 + self.lean)
        self.words = words * (1 - self.lean)


def scaled(values: Floats, top: float = 1.0) -> Floats:
    """Return non-negative values in proportion, with the highest at `top`."""
    return values * (top / (_highest(values) or 1.0))


def _highest(values: Floats) -> float:
    return values.item(values.argmax())  # A third of the time that max() takes.


def _meaning(pool: Pool, words: Floats) -> Floats:
    """The mean cosine is 0. A passage with no vector yet is as good as its words."""
    missing = np.isnan(pool.cosines)
    cosines, credit = np.where(missing, 0.0, pool.cosines), pool.credit * ~missing
    above = cosines - cosines @ credit / (credit.sum() or 1.0)
    least = _LEAST_SPREAD + _LEAST_SPREAD_OF_FEW * pool.smallness
    return np.where(missing, words, above / max(_highest(above * credit), least))
