"""Load large synthetic namespaces.

Embedding a million passages would take hours. So each passage joins halves of two real turns, and
its vector is derived from their real vectors with noise. The rest is the product's own work: the
real steps make the passages, the word index and the HNSW index.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

import numpy as np
import psycopg
from numpy.typing import NDArray
from pgvector import HalfVector

Database = psycopg.Connection[Any]

BATCH = 5000
SESSION_TURNS = 20
DOCUMENT_PASSAGES = 200
SECOND_SHARE = 0.7
NOISE = 0.25
# Each selects that share of the documents.
FILTERS = {0.001: {"thousandth": 0}, 0.01: {"hundredth": 0}, 0.2: {"fifth": 0}}


@dataclass(frozen=True)
class Corpus:
    """Real turns with their real vectors."""

    texts: list[str]
    speakers: list[str | None]
    vectors: NDArray[np.float32]

    @classmethod
    def of(cls, db: Database, namespaces: list[str]) -> "Corpus":
        """Read the turns of namespaces that are already embedded."""
        rows = db.execute(
            "SELECT content, speaker, embedding::real[] FROM memory.memories"
            " WHERE namespace = ANY(%s) AND kind = 'turn' AND embedding IS NOT NULL ORDER BY id",
            [namespaces],
        ).fetchall()
        texts, speakers, vectors = zip(*rows, strict=True)
        return cls(list(texts), list(speakers), np.array(vectors, np.float32))

    def mix(
        self, count: int, random: np.random.Generator
    ) -> tuple[list[str], list[str | None], NDArray[np.float32]]:
        """Return `count` new texts, their speakers and their vectors."""
        first, second = random.integers(len(self.texts), size=(2, count))
        width = self.vectors.shape[1]
        noise = random.standard_normal((count, width), np.float32) * (NOISE / width**0.5)
        vectors = self.vectors[first] + SECOND_SHARE * self.vectors[second] + noise
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        texts = [
            f"{_halves(self.texts[a])[0]} {_halves(self.texts[b])[1]}"
            for a, b in zip(first, second, strict=True)
        ]
        return texts, [self.speakers[a] for a in first], vectors.astype(np.float32)


def load_turns(db: Database, corpus: Corpus, namespace: str, count: int, seed: int = 0) -> None:
    """Add `count` turns to a namespace, in sessions of twenty, with their vectors."""
    random = np.random.default_rng(seed)
    start = datetime(2020, 1, 1, tzinfo=UTC)
    for numbers in _batches(count):
        texts, speakers, vectors = corpus.mix(len(numbers), random)
        events = [
            {
                "session_id": f"{seed}-{n // SESSION_TURNS}",
                "seq": n,
                "role": "user",
                "speaker": speaker,
                "content": text,
                "occurred_at": (start + timedelta(minutes=10 * n)).isoformat(),
            }
            for n, text, speaker in zip(numbers, texts, speakers, strict=True)
        ]
        db.execute("SELECT memory.stage_many(%s, %s)", [namespace, json.dumps(events)])
        _index(db, namespace, vectors)


def load_documents(db: Database, corpus: Corpus, namespace: str, count: int) -> None:
    """Add `count` passages, in documents of 200 that carry the labels in `FILTERS`."""
    random = np.random.default_rng(0)
    for numbers in _batches(count):
        texts, _, vectors = corpus.mix(len(numbers), random)
        db.execute(
            """
            WITH piece AS (
                SELECT (%(first)s + n - 1) / %(each)s AS number, n, content
                FROM unnest(%(texts)s::text[]) WITH ORDINALITY AS t (content, n)
            ), edition AS (
                INSERT INTO memory_private.edition (
                    namespace, id, document_id, agent, state, added_at, passages, digest, body,
                    metadata)
                SELECT %(namespace)s, nextval('memory_private.ids'), number, 'shared', 'live',
                    now(), count(*), '', '', jsonb_build_object(
                        'document_id', number::text, 'thousandth', number %% 1000,
                        'hundredth', number %% 100, 'fifth', number %% 5)
                FROM piece GROUP BY number ORDER BY number RETURNING id, document_id
            ), item AS (
                INSERT INTO memory_private.item (
                    namespace, id, kind, agent, edition, seq, occurred_at, valid_from, recorded_at,
                    importance, content)
                SELECT %(namespace)s, nextval('memory_private.ids'), 'document', 'shared', e.id,
                    (n - 1) %% %(each)s, now(), now(), now(), 0.5, content
                FROM piece JOIN edition AS e ON e.document_id = number::text ORDER BY n RETURNING id
            )
            INSERT INTO memory_private.task (namespace, step, ref, queued_at)
            SELECT %(namespace)s, 'index', id, now() FROM item
            """,
            {
                "namespace": namespace,
                "first": numbers[0],
                "each": DOCUMENT_PASSAGES,
                "texts": texts,
            },
        )
        _index(db, namespace, vectors)


def finish(db: Database) -> None:
    """Build the HNSW indexes that are due, in bulk as a restore would, and vacuum."""
    db.execute("SET maintenance_work_mem = '4GB'")
    db.execute("SELECT memory_private.tend_graphs()")
    db.execute("CALL memory.run_realtime()")
    db.execute("RESET maintenance_work_mem")
    db.execute("VACUUM ANALYZE")


def expect_graph(db: Database, namespace: str) -> None:
    """Mark what is loaded from now on as linked, so that `finish` builds its index in one go."""
    db.execute(
        "INSERT INTO memory_private.graph (namespace, model, id) VALUES"
        " (%s, (memory_private.setting('embedder')::jsonb -> 'id')::bigint,"
        " nextval('memory_private.ids')) ON CONFLICT DO NOTHING",
        [namespace],
    )


def index_words(db: Database, namespace: str) -> list[tuple[int, int, str]]:
    """Run the real index step. Returns ordinal, memory id and text of what is left to embed."""
    step = "SELECT memory_private.work(%s, 'index', clock_timestamp(), true) = 'worked'"
    while db.execute(step, [namespace]).fetchall()[0][0]:
        pass
    return db.execute(
        """
        SELECT p.ordinal, p.memory_id, coalesce(x.content, i.content)
        FROM memory_private.task AS t, memory_private.passage_at(t.namespace, t.ref::integer) AS p,
            memory_private.excerpt(t.namespace, p.ordinal) AS x,
            memory_private.item_at(t.namespace, p.memory_id) AS i
        WHERE t.namespace = %s AND t.step IN ('embed', 'embed_bulk') ORDER BY p.ordinal
        """,
        [namespace],
    ).fetchall()


def write_vectors(
    db: Database, namespace: str, ordinals: list[int], vectors: NDArray[np.float32]
) -> None:
    """Store vectors in the model's place."""
    with db.transaction():
        db.execute("CREATE TEMP TABLE derived (ordinal integer, embedding halfvec) ON COMMIT DROP")
        with db.cursor().copy("COPY derived FROM STDIN (FORMAT binary)") as copy:
            copy.set_types(["int4", "bytea"])
            for ordinal, vector in zip(ordinals, vectors, strict=True):
                copy.write_row((ordinal, HalfVector(vector).to_binary()))
        db.execute("ANALYZE derived")
        db.execute(
            """
            WITH done AS (
                DELETE FROM memory_private.task
                WHERE namespace = %(namespace)s AND step IN ('embed', 'embed_bulk')
            )
            UPDATE memory_private.passage AS p SET
                embedding = d.embedding, bits = binary_quantize(d.embedding),
                model = (SELECT memory_private.setting('embedder')::jsonb -> 'id')::bigint,
                graph = (SELECT id FROM memory_private.graph WHERE namespace = %(namespace)s)
            FROM derived AS d WHERE p.ctid = (
                SELECT ctid FROM memory_private.passage
                WHERE namespace = %(namespace)s AND ordinal = d.ordinal)
            """,
            {"namespace": namespace},
            prepare=False,
        )


def _index(db: Database, namespace: str, vectors: NDArray[np.float32]) -> None:
    """Index the last batch. Each passage of its nth memory gets the nth vector."""
    ordinals, memories, _ = zip(*index_words(db, namespace), strict=True)
    nth = np.unique(memories, return_inverse=True)[1]
    write_vectors(db, namespace, list(ordinals), vectors[nth])


def _batches(count: int) -> Iterator[list[int]]:
    numbers = iter(range(count))
    while batch := list(islice(numbers, BATCH)):
        yield batch


def _halves(text: str) -> tuple[str, str]:
    words = text.split()
    return " ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])
