"""The signals that an item takes from those around it in its thread."""

import math

import numpy as np

from pg_memory_engine.search.matching import Match, scaled
from pg_memory_engine.search.pool import Flags, Indexes, Pool, changes, runs
from pg_memory_engine.search.postings import Floats
from pg_memory_engine.search.traits import ASSISTANT, SHAPE

_QUESTIONS = SHAPE.index("questions")
_FADE = -math.log(0.8)  # With each turn of distance.
_FAR = 200  # So many turns fade any match to nothing.
_ONE_TOPIC = 16  # A thread of more turns wanders, and its best match says less of the rest.


def words_in_context(pool: Pool, match: Match, strengths: Floats) -> dict[str, Floats]:
    """Count a term for less where its thread dwells on it, and carry terms two turns forward.

    `strengths` has how strongly each item (column) holds each term (row). A use of a term is
    freshest when its thread has few others, and when none of them came before it.
    """
    before = np.add.accumulate(strengths, axis=1) - strengths
    opening = before.take(pool.thread_starts, axis=1)
    in_thread = np.add.reduceat(strengths, pool.thread_starts, axis=1)
    seldom = strengths / (in_thread + 0.5).take(pool.thread_of, axis=1)
    first = strengths / (before - (opening - 0.5).take(pool.thread_of, axis=1))
    # Shifting the rows as one is safe: a row's first item follows nothing.
    nearby, follows = strengths.ravel(), np.tile(pool.follows, len(strengths))
    for _ in range(2):
        nearby = np.maximum(nearby, _from_previous(nearby, follows))
    weights, top = match.term_weights, 1 - match.lean
    return {
        "fresh_words": scaled(weights @ seldom, top / 2) + scaled(weights @ first, top / 2),
        "nearby_words": scaled(weights @ nearby.reshape(strengths.shape), top),
    }


def neighbours(pool: Pool, match: Floats) -> dict[str, Floats]:
    """Lend each item the match of those around it. A burst is one speaker's run of messages."""
    items, follows, place = pool.items, pool.follows, np.arange(pool.size)
    burst_starts, burst_of = runs(~follows | changes(items["speaker"] ^ items["role"]))
    links = follows.take(burst_starts)
    asking = np.maximum.reduceat(match * (items["shape"][:, _QUESTIONS] > 0), burst_starts)
    of_burst = np.maximum.reduceat(match, burst_starts)
    fading = 4 / (4 + place - burst_starts.take(burst_of))

    replies = follows & (items["role"] == ASSISTANT)
    lone = ~follows
    lone[:-1] &= lone[1:]
    focus = np.sqrt(_ONE_TOPIC / np.maximum(np.bincount(pool.thread_of), _ONE_TOPIC))
    return {
        "answers": _from_previous(asking, links).take(burst_of) * fading,
        "resumes": _from_previous(_from_previous(of_burst, links), links).take(burst_of) * fading,
        "exchange": np.maximum(_from_previous(match, replies), _from_next(match, replies)),
        "around": _around(match, place + _FAR * pool.thread_of, follows),
        "thread": (np.maximum.reduceat(match, pool.thread_starts) * focus).take(pool.thread_of),
        "alone": match * lone,
    }


def _around(match: Floats, place: Indexes, follows: Flags) -> Floats:
    """Return the best match of any other item, faded by distance. In logarithms that is a sweep."""
    level, ramp = np.log(match + 1e-12), place * _FADE
    behind = np.exp(np.maximum.accumulate(level + ramp) - ramp)
    ahead = np.exp(np.maximum.accumulate((level - ramp)[::-1])[::-1] + ramp)
    return np.maximum(_from_previous(behind, follows), _from_next(ahead, follows))


def _from_previous(values: Floats, linked: Flags) -> Floats:
    """Shift values one place on. `linked` marks the places that are joined to the one before."""
    shifted = np.zeros(len(values))
    np.multiply(values[:-1], linked[1:], out=shifted[1:])
    return shifted


def _from_next(values: Floats, linked: Flags) -> Floats:
    shifted = np.zeros(len(values))
    np.multiply(values[1:], linked[1:], out=shifted[:-1])
    return shifted
