"""The inverted index's entries, and BM25 over them."""

import struct
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# The ordinal is in the high bytes, so entries read as 64-bit numbers are sorted by it.
ENTRY = np.dtype([("length", "<u2"), ("count", "<u2"), ("ordinal", "<i4")])
BLOCK_BYTES = 240 * ENTRY.itemsize
pack_entry = struct.Struct("<HHi").pack

_SATURATION = 1.2
_LENGTH_EFFECT = 0.5
_MOST_ENTRIES = 20_000

Floats = NDArray[np.float64]


def without(entries: bytes, ordinals: list[int]) -> bytes:
    """Return the entries that are not those of these passages."""
    table = np.frombuffer(entries, ENTRY)
    return table[~np.isin(table["ordinal"], ordinals)].tobytes()


def rarity(holders: Floats, passages: int) -> Floats:
    """Return BM25's weight for terms that so many of the passages hold."""
    return np.log((np.maximum(holders, passages) + 1.0) / (holders + 0.5))


def strength(entries: NDArray[np.void], mean_length: float) -> Floats:
    """Return BM25's factor for each entry's count and length, between 0 and 1."""
    count: Floats = entries["count"].astype(np.float64)
    lengths: Floats = entries["length"].astype(np.float64)
    per_term = _SATURATION * _LENGTH_EFFECT / max(mean_length, 1.0)
    return count / (lengths * per_term + _SATURATION * (1 - _LENGTH_EFFECT) + count)


def holder_counts(postings: Sequence[bytes]) -> Floats:
    """Return how many passages hold each term."""
    return np.array([len(entries) // ENTRY.itemsize for entries in postings], np.float64)


def near(entries: bytes, ordinals: NDArray[np.int32]) -> bytes:
    """Return a term's entries for these ascending ordinals, and perhaps some others."""
    if len(entries) <= 4 * ENTRY.itemsize * len(ordinals):
        return entries
    keys = np.frombuffer(entries, "<i8")
    closest = keys.take(keys.searchsorted(ordinals.astype("<i8") << 32), mode="clip")
    return bytes(closest[closest >> 32 == ordinals].tobytes())


def best_by_words(
    postings: list[bytes], passages: int, words: int, n: int, among: bytes | None
) -> list[int]:
    """Return the ordinals of the `n` best passages by BM25, and of any sole holder of a term."""
    held = sorted(filter(None, postings), key=len)
    if not held:
        return []
    weights = rarity(holder_counts(held), passages)
    lists = [np.frombuffer(entries, "<i8") for entries in held]
    if among is not None:
        lists = _only(lists, np.frombuffer(among, ">i4"))
    # In a large namespace the rare terms choose the passages, and common ones only add to them.
    sizes = np.cumsum([len(keys) for keys in lists])
    rare = max(sizes.searchsorted(_MOST_ENTRIES), sizes.searchsorted(n) + 1)
    if rare < len(lists):
        lists[rare:] = _only(lists[rare:], np.concatenate(lists[:rare]) >> 32)
    entries = np.concatenate(lists).view(ENTRY)
    shares = strength(entries, words / max(passages, 1))
    shares *= weights.repeat([len(keys) for keys in lists])
    ordinals, scores = _totals(entries["ordinal"], shares)
    best = np.argpartition(-scores, n)[:n] if len(scores) > n else np.arange(len(scores))
    ranked: list[int] = ordinals[best[np.lexsort((-best, -scores[best]))]].tolist()
    sole = [int(keys[0] >> 32) for keys in lists if len(keys) == 1]
    return list(dict.fromkeys(ranked + sole))


def _only(lists: list[NDArray[np.int64]], ordinals: NDArray[np.integer]) -> list[NDArray[np.int64]]:
    """Keep the entries, read as 64-bit numbers, of these ordinals."""
    keep = np.zeros(ordinals.max(initial=0) + 2, bool)
    keep[ordinals] = True
    return [keys.compress(keep.take(keys >> 32, mode="clip")) for keys in lists]


def _totals(ordinals: NDArray[np.int32], shares: Floats) -> tuple[NDArray[np.int32], Floats]:
    """Sum the shares of each ordinal. A stable sort only merges the terms' sorted runs."""
    order = ordinals.argsort(kind="stable")
    ordinals = ordinals[order]
    starts = np.flatnonzero(np.diff(ordinals, prepend=-1))
    return ordinals[starts], np.add.reduceat(shares[order], starts)
