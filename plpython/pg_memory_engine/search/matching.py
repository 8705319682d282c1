"""How well each passage matches the query by itself, in meaning and in words."""

import math

import numpy as np

from pg_memory_engine.search.pool import Pool
from pg_memory_engine.search.postings import Floats
from pg_memory_engine.search.query import Query

_SHORT_QUERY_TERMS = 7
_MOST_LEAN = 0.5
_LEAST_COSINE_SPREAD = 0.05  # Keeps noise among near-equal cosines from filling the scale.


class Match:
    """Both scales put the pool's best passage at about 1, whatever the model and the pool's size.

    No passage holds all the words of a long query, and chance picks those that it does hold. So
    `lean` grows with the query, and moves weight from words to meaning.
    """

    def __init__(self, pool: Pool, query: Query) -> None:
        self.lean = min(math.log(max(query.topic / _SHORT_QUERY_TERMS, 1)) / 2, _MOST_LEAN)
        self.term_weights = pool.rarity.copy()
        self.term_weights[query.topic :] = 0
        shares = self.term_weights.take(pool.hit_term) * pool.hit_strength
        words = scaled(np.bincount(pool.hit_passage, shares, len(pool.cosines)))
        self.meaning = _meaning(pool.cosines, words) * (1 + self.lean)
        self.words = words * (1 - self.lean)


def scaled(values: Floats, top: float = 1.0) -> Floats:
    """Return non-negative values in proportion, with the highest at `top`."""
    return values * (top / (values.item(values.argmax()) or 1.0))


def _meaning(cosines: Floats, words: Floats) -> Floats:
    """The mean cosine is 0. A passage with no vector yet is as good as its words."""
    missing = np.isnan(cosines)
    known = cosines[~missing]
    if not len(known):
        return words
    mean = known.sum() / len(known)
    meaning: Floats = (cosines - mean) / max(known.max() - mean, _LEAST_COSINE_SPREAD)
    np.copyto(meaning, words, where=missing)
    return meaning
