"""Index conversations in memory, and search them as the database would."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from bench.datasets import Conversation, Question
from bench.fit.vectors import VectorCache
from pg_memory_engine.search.indexing import index_memories
from pg_memory_engine.search.matching import Match
from pg_memory_engine.search.pool import Flags, Found, Pool
from pg_memory_engine.search.postings import Floats, best_by_words
from pg_memory_engine.search.query import Query, parse_query, periods_of
from pg_memory_engine.search.signals import conversational_signals
from pg_memory_engine.search.traits import HOUR, TRAITS, Memory

SEEDS = 40
NEIGHBOURS = 2
HOURS_AFTER = 48


@dataclass(frozen=True)
class Candidates:
    """The signals of a pool's turns, a row for each, and which of the turns are evidence."""

    signals: Floats
    is_evidence: Flags


@dataclass(frozen=True)
class Example:
    """A question with the pool of a small namespace, and with that of a large one."""

    evidence: int
    whole: Candidates
    reduced: Candidates


def examples_of(conversation: Conversation, cache: VectorCache) -> Iterator[Example]:
    """Search a conversation for each of its questions."""
    passages, postings = index_memories(memories_of(conversation), 0)
    vectors = cache.vectors([passage.content for passage in passages])
    traits = b"".join(passage.traits for passage in passages)
    words = sum(passage.length for passage in passages)
    speakers = sorted({event["speaker"] for event in conversation.events if "speaker" in event})
    event_ids = np.array([event["event_id"] for event in conversation.events])
    for question in conversation.questions:
        query = parse_query(question.text, speakers)
        cosines = (vectors @ cache.vectors([query.to_embed])[0]).astype(">f8").tobytes()
        entries = [bytes(postings.get(term, b"")) for term in query.terms]
        found = Found(entries, len(passages), words, traits, cosines)
        is_evidence = np.isin(event_ids, list(question.evidence))
        yield Example(
            evidence=len(question.evidence),
            whole=_candidates(found, query, question, is_evidence),
            reduced=_candidates(_reduced(found, question), query, question, is_evidence),
        )


def memories_of(conversation: Conversation) -> list[Memory]:
    """Return the turns that are not blank. Each one's id is its place in the events, from 1."""
    return [
        Memory(
            id=number,
            kind="turn",
            content=event["content"],
            role=event["role"],
            speaker=event.get("speaker"),
            thread=event["session_id"],
            seq=event["seq"],
            occurred_at=datetime.fromisoformat(event["occurred_at"]).timestamp(),
            importance=0.5,
        )
        for number, event in enumerate(conversation.events, 1)
        if event["content"].strip()
    ]


def _candidates(found: Found, query: Query, question: Question, is_evidence: Flags) -> Candidates:
    pool, now = Pool(found), question.asked_at.timestamp()
    signals = conversational_signals(pool, query, Match(pool, query), now, "UTC")
    return Candidates(signals.T.astype(np.float32), is_evidence[pool.items["memory"] - 1])


def _reduced(found: Found, question: Question) -> Found:
    """Keep the best passages by meaning, by words and by date, and the turns around them."""
    records, cosines = np.frombuffer(found.traits, TRAITS), np.frombuffer(found.cosines, ">f8")
    by_meaning = cosines.argsort()[::-1]
    hours = records["time"][by_meaning] / HOUR
    best = [*by_meaning[:SEEDS]]
    best += best_by_words(found.postings, found.passages, found.words, SEEDS, None)
    for start, end in periods_of(question.text, question.asked_at.timestamp(), "UTC"):
        best += [*by_meaning[(hours >= start) & (hours < end + HOURS_AFTER)][:SEEDS]]
    seeds = records[best, None]
    close = abs(records["memory"] - seeds["memory"]) <= NEIGHBOURS
    kept = (close & (records["thread"] == seeds["thread"])).any(axis=0)
    traits = records.view(f"V{TRAITS.itemsize}")[kept].tobytes()
    return replace(found, traits=traits, cosines=cosines[kept].tobytes())
