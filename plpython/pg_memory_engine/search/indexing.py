"""Turn memories into passages and postings."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import orjson

from pg_memory_engine.search.passages import split_text
from pg_memory_engine.search.postings import BLOCK_BYTES, ENTRY, pack_entry
from pg_memory_engine.search.terms import terms_of, tokens_of
from pg_memory_engine.search.traits import Memory, pack_traits


class Passage(NamedTuple):
    """A row of the passage table. `length` counts terms with their repeats."""

    ordinal: int
    memory_id: int
    position: int
    content: str
    terms: list[str]
    length: int
    traits: bytes


class Block(NamedTuple):
    """Some of a term's entries, ascending from `first_ordinal`."""

    term: str
    first_ordinal: int
    entries: bytes


def index_batch(memories: str, first_ordinal: int) -> tuple[list[Passage], list[Block]]:
    """Index a JSON array of memories, numbering their passages from `first_ordinal`."""
    passages, postings = index_memories(orjson.loads(memories), first_ordinal)
    blocks = []
    for term, entries in postings.items():
        for start in range(0, len(entries), BLOCK_BYTES):
            first = int.from_bytes(entries[start + 4 : start + ENTRY.itemsize], "little")
            blocks.append(Block(term, first, bytes(entries[start : start + BLOCK_BYTES])))
    return passages, blocks


def index_memories(
    memories: Iterable[Memory], first_ordinal: int
) -> tuple[list[Passage], dict[str, bytearray]]:
    """Return the memories' passages, and all the entries of each term."""
    passages: list[Passage] = []
    postings: dict[str, bytearray] = defaultdict(bytearray)
    for memory in memories:
        texts = passages_of(memory)
        for position, text in enumerate(texts):
            ordinal = first_ordinal + len(passages)
            tokens = tokens_of(text)
            terms = terms_of(tokens)
            counts, length = Counter(terms), len(terms)
            for term, count in counts.items():
                postings[term] += pack_entry(length, count, ordinal)
            traits = pack_traits(memory, ordinal, position, len(texts), text, tokens)
            passages.append(
                Passage(ordinal, memory["id"], position, text, list(counts), length, traits)
            )
    return passages, postings


def passages_of(memory: Memory) -> list[str]:
    """Return a memory's passages. A document's memories were cut when it was added."""
    return [memory["content"]] if memory["kind"] == "document" else split_text(memory["content"])
