"""Fit the weights of the conversational signals."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from bench.fit.examples import Candidates, Example
from pg_memory_engine.search.postings import Floats
from pg_memory_engine.search.weights import CONVERSATIONAL

# In log-odds: where each weight starts and is pulled back to, and its least and greatest value.
# The bounds keep each signal's plain sense where the data would bend it to one corpus's habits.
PRIOR = {
    "meaning": (2.8, 2.8, 6),
    "words": (1.0, 0.5, 4),
    "overlap": (-1.0, -2, 0),
    "fresh_words": (1.5, 0, 3),
    "nearby_words": (0.5, 0, 3),
    "answers": (1.0, 0, 2.5),
    "resumes": (0.5, 0, 2),
    "exchange": (1.0, 0, 2.5),
    "around": (1.0, 0, 2.5),
    "thread": (2.0, 0, 3),
    "crowding": (-0.5, -1.5, 0),
    "other_speaker": (-2.0, -3, 0),
    "assistant": (-3.0, -5, 0),
    "answer_type": (0.5, 0, 2),
    "said_then": (3.0, 0, 5),
    "about_then": (1.0, 0, 5),
    "opens": (0.0, 0, 1),
    "terse": (-1.0, -2.5, 0),
    "lengthy": (-0.5, -0.6, 0),
    "asks": (-0.3, -1, 0),
    "personal": (0.5, 0, 1.5),
    "past": (0.5, 0, 1.5),
    "specific": (0.3, 0, 1.5),
}
# The data has too few cases of these to fit them.
FIXED = {"exact": 30.0, "alone": 1.6, "episode": -1.5}
_RANGES = PRIOR | {name: (weight,) * 3 for name, weight in FIXED.items()}
START, LEAST, GREATEST = np.array([_RANGES[name] for name in CONVERSATIONAL], float).T

PULL = 2e-3
RIVALS = 100
TOLERATED_RIVALS = 6


def fit(sets: Sequence[Sequence[Example]]) -> Floats:
    """Return weights that put evidence above its rivals. A set counts as the root of its size."""
    examples = [example for examples in sets for example in examples]
    shares = np.concatenate([np.full(len(examples), len(examples) ** -0.5) for examples in sets])
    shares /= shares.sum()
    rivals = np.array([_rivals(example.whole) for example in examples])
    found = [example.whole.signals[example.whole.is_evidence] for example in examples]
    evidence = np.concatenate(found)
    question = np.arange(len(examples)).repeat([len(rows) for rows in found])
    worth = (shares / [example.evidence for example in examples])[question]

    def loss(weights: Floats) -> tuple[float, Floats]:
        """The log of each evidence turn's smoothed rank, which levels off near the top."""
        scores = rivals @ weights.astype(np.float32)
        crowd = logsumexp(scores, axis=1)
        typical = (np.exp(scores - crowd[:, None])[:, None, :] @ rivals)[:, 0]
        gap = crowd[question] - evidence @ weights - np.log(TOLERATED_RIVALS)
        cost = np.logaddexp(0, gap)
        slope = worth * np.exp(gap - cost)
        drift = weights - START
        gradient = slope @ (typical[question] - evidence) + PULL * drift
        return worth @ cost + PULL * (drift @ drift) / 2, gradient

    bounds = list(zip(LEAST, GREATEST, strict=True))
    return minimize(loss, START, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x


def recall(pool: Candidates, evidence: int, weights: Floats, k: int = 10) -> float:
    """Return the share of the evidence among the pool's `k` best."""
    return pool.is_evidence[np.argsort(-(pool.signals @ weights))[:k]].sum() / evidence


def _rivals(pool: Candidates) -> Floats:
    """Return the hardest other turns. Exact matches are left out: no weight can outdo them."""
    others = pool.signals[
        ~pool.is_evidence & (pool.signals[:, CONVERSATIONAL.index("exact")] < 0.1)
    ]
    return np.resize(others[np.argsort(-(others @ START))[:RIVALS]], (RIVALS, len(START)))
