"""Bring memories that are not indexed yet into a search."""

import heapq
from dataclasses import replace

import numpy as np
import orjson

from pg_memory_engine.search.indexing import Passage, index_memories
from pg_memory_engine.search.pool import Found
from pg_memory_engine.search.postings import rarity
from pg_memory_engine.search.terms import terms_of, tokens_of
from pg_memory_engine.search.traits import Memory

FIRST_ORDINAL = 2**31 - 2**24  # Past any stored passage.

_MOST_INDEXED = 1000


def with_pending(found: Found, terms: list[str], pending: str) -> tuple[Found, list[Passage]]:
    """Index the memories for this search only, with ordinals from `FIRST_ORDINAL`."""
    memories: list[Memory] = orjson.loads(pending)
    if len(memories) > 2 * _MOST_INDEXED:
        memories = _most_promising(memories, terms)
    passages, postings = index_memories(memories, FIRST_ORDINAL)
    extended = replace(
        found,
        postings=[
            stored + postings.get(term, b"")
            for term, stored in zip(terms, found.postings, strict=True)
        ],
        passages=found.passages + len(passages),
        words=found.words + sum(passage.length for passage in passages),
        traits=found.traits + b"".join(passage.traits for passage in passages),
        cosines=found.cosines + np.full(len(passages), np.nan, ">f8").tobytes(),
    )
    return extended, passages


def _most_promising(memories: list[Memory], terms: list[str]) -> list[Memory]:
    """Keep the newest, and those with the rarest of the query's terms."""
    wanted = {term: column for column, term in enumerate(terms)}
    holds = np.zeros((len(memories), len(terms)), bool)
    for row, memory in enumerate(memories):
        for term in wanted.keys() & terms_of(tokens_of(memory["content"])):
            holds[row, wanted[term]] = True
    scores = holds @ rarity(holds.sum(axis=0, dtype=float), len(memories))
    best = scores.argsort(kind="stable")[-_MOST_INDEXED:].tolist()
    sole = holds[:, holds.sum(axis=0) == 1].argmax(axis=0).tolist()
    newest = heapq.nlargest(
        _MOST_INDEXED, range(len(memories)), key=lambda row: memories[row]["occurred_at"]
    )
    return [memories[row] for row in sorted({*best, *sole, *newest})]
