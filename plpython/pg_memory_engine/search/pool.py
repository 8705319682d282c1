"""The candidates of one search, arranged as conversations."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pg_memory_engine.search.postings import ENTRY, Floats, holder_counts, near, rarity, strength
from pg_memory_engine.search.traits import DOCUMENT, EVENT, HOUR, TRAITS, TURN

Indexes = NDArray[np.intp]
Flags = NDArray[np.bool_]
Records = NDArray[np.void]

_LONGEST_PAUSE = 6 * HOUR  # After it a session that never ends counts as a new thread.
# A fact can put its turn in plainer words, so it counts for most of a passage. An event only
# shortens its turn: counting it would favour whichever turns happened to parse.
_FACT_CREDIT = 0.8
_FEW_ITEMS = 10
_BYTES = np.dtype((np.void, TRAITS.itemsize))  # Copies faster than a record, field by field.


@dataclass(frozen=True)
class Found:
    """What SQL fetched: each term's entries, the namespace's totals, and the candidates."""

    postings: list[bytes]
    passages: int
    words: int
    traits: bytes
    cosines: bytes


class Pool:
    """Passages grouped into items, which are in conversation order.

    An item is what takes one row of an answer: a memory, with the statements drawn from it if it is
    a turn. Item `i` has the passages from `starts[i]` to `starts[i + 1]`, its own first. `credit`
    is how much each passage counts towards its item. `smallness` falls from 1 to 0 as items grow.
    """

    def __init__(self, found: Found) -> None:
        records = np.frombuffer(found.traits, TRAITS)
        order, owners = _arrange(records)
        self.passages = take(records, order)
        self.cosines: Floats = np.frombuffer(found.cosines, ">f8").take(order).astype(np.float64)
        self.starts, self.item_of = runs(changes(owners))
        self.size = len(self.starts)
        self.items = self.passages if self.size == len(order) else take(self.passages, self.starts)
        self.smallness = _FEW_ITEMS / (_FEW_ITEMS + self.size)
        self.credit = self._credit(owners)

        thread, kind = self.items["thread"], self.items["kind"]
        opens = changes(thread) | changes(kind) | (thread == 0) | (kind > DOCUMENT)
        time = self.items["time"]
        opens[1:] |= time[1:] > time[:-1] + _LONGEST_PAUSE
        self.follows: Flags = ~opens
        self.thread_starts, self.thread_of = runs(opens)

        self.rarity = rarity(holder_counts(found.postings), found.passages)
        self.hit_term, self.hit_passage, self.hit_strength = _hits(found, self.passages["ordinal"])

    def _credit(self, owners: NDArray[np.int64]) -> Floats:
        credit = np.ones(len(owners))
        if self.size < len(owners):
            guests = (self.passages["memory"] != owners).nonzero()[0]
            credit[guests] = _FACT_CREDIT * (self.passages["kind"].take(guests) != EVENT)
        return credit

    def best(self, by_passage: Floats) -> Floats:
        """Return each item's highest value."""
        if self.size == len(by_passage):
            return by_passage
        return np.maximum.reduceat(by_passage, self.starts)

    def passages_of(self, item: int) -> slice:
        """Return where an item's passages are."""
        end = self.starts.item(item + 1) if item + 1 < self.size else len(self.cosines)
        return slice(self.starts.item(item), end)


def take(records: Records, indexes: Indexes | list[int]) -> Records:
    """Return the records at these indexes."""
    return records.view(_BYTES).take(indexes).view(TRAITS)


def changes(values: NDArray[np.generic]) -> Flags:
    """Mark the first value, and each that differs from the one before it."""
    changed = np.empty(len(values), bool)
    changed[0] = True
    np.not_equal(values[1:], values[:-1], out=changed[1:])
    return changed


def runs(opens: Flags) -> tuple[Indexes, Indexes]:
    """Given where each run opens, return the runs' starts and the run that each place is in."""
    return opens.nonzero()[0], np.add.accumulate(opens.astype(np.intp)) - 1


def _arrange(records: Records) -> tuple[Indexes, NDArray[np.int64]]:
    """Return the order of the passages, and in that order the memory that each one counts for."""
    places = records
    last_keys: tuple[NDArray[np.uint8], ...] = ()
    if np.count_nonzero(records["anchor"]):
        places, last_keys = take(records, _hosts(records)), (records["kind"],)
    chain = places["thread"].astype(np.int64) << 8 | places["kind"]
    order = np.lexsort((*last_keys, places["memory"], places["seq"], places["time"], chain))
    return order, places["memory"].take(order)


def _hosts(records: Records) -> Indexes:
    """Return for each passage a passage of its anchor, or itself if that turn is absent."""
    memory, anchor = records["memory"], records["anchor"]
    by_memory = memory.argsort(kind="stable")
    host = by_memory.take(memory.take(by_memory).searchsorted(anchor), mode="clip")
    present = (memory.take(host) == anchor) & (records["kind"].take(host) == TURN) & (anchor != 0)
    return np.where(present, host, np.arange(len(records)))


def _hits(found: Found, ordinals: NDArray[np.int32]) -> tuple[Indexes, Indexes, Floats]:
    """Return the term, passage and BM25 strength of each use of a query term in the pool."""
    by_ordinal = ordinals.argsort(kind="stable")  # The quickest on long sorted runs.
    ascending = ordinals.take(by_ordinal)
    lists = [near(entries, ascending) for entries in found.postings]
    entries = np.frombuffer(b"".join(lists), ENTRY)
    terms = np.arange(len(lists)).repeat([len(data) // ENTRY.itemsize for data in lists])
    places = ascending.searchsorted(entries["ordinal"])
    kept = (ascending.take(places, mode="clip") == entries["ordinal"]).nonzero()[0]
    strengths = strength(entries, found.words / max(found.passages, 1))
    return terms.take(kept), by_ordinal.take(places.take(kept)), strengths.take(kept)
