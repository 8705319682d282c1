"""Memory as the records that pg-raggraph's `GraphRAG.ingest_records` takes."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

import psycopg
from psycopg.rows import dict_row

from pymem_shim._arguments import encode
from pymem_shim._connecting import conninfo

Row = dict[str, Any]

_CHUNKS = """
SELECT doc_id, original_content, embedded_content, embedding::real[], subject, predicate, object,
    confidence::float8, effective_from, effective_to, retracted, retracted_at,
    metadata || jsonb_build_object(
        'session_id', session_id, 'tier', tier, 'kind', kind, 'retracted', retracted,
        'effective_from', effective_from, 'effective_to', effective_to) AS metadata
FROM memory.chunks
WHERE namespace = %(namespace)s AND tier = coalesce(%(tier)s, tier)
    AND (%(retracted)s OR NOT retracted)
    AND (%(sessions)s::text[] IS NULL OR doc_id = ANY(%(sessions)s))
ORDER BY doc_id, seq_num
"""
_VALIDITY = ("effective_from", "effective_to", "retracted", "retracted_at")


def read_pre_chunked(
    dsn: str | None = None,
    *,
    namespace: str,
    tier: str | None = "consolidated",
    include_retracted: bool = False,
    session_ids: Iterable[str] | None = None,
) -> Iterator[Row]:
    """Yield a record for each session: its embedded chunks, and its facts as a graph.

    `tier` is `consolidated`, `provisional`, or None for both. One session is in memory at a time.
    """
    if tier not in ("consolidated", "provisional", None):
        raise ValueError(f"tier must be 'consolidated', 'provisional' or None: got {tier!r}")
    parameters = {
        "namespace": encode("namespace", namespace),
        "tier": tier,
        "retracted": include_retracted,
        "sessions": encode("session_ids", session_ids),
    }
    with (
        psycopg.connect(conninfo(dsn), row_factory=dict_row) as connection,
        connection.cursor("chunks", binary=True) as cursor,
    ):
        cursor.execute(_CHUNKS, parameters)
        for session_id, rows in groupby(cursor, itemgetter("doc_id")):
            yield _record(namespace, session_id, list(rows))


def _record(namespace: str, session_id: str, rows: list[Row]) -> Row:
    triples = [row for row in rows if row["subject"] and row["predicate"] and row["object"]]
    names = dict.fromkeys(row[end] for row in triples for end in ("subject", "object"))
    return {
        # pg-raggraph passes over a record whose text it knows, so a fact's end must change it.
        "text": "\n\n".join(
            ("[retracted] " if row["retracted"] else "") + row["original_content"] for row in rows
        ),
        "source_id": f"memory:{namespace}:{session_id}",
        "metadata": {"namespace": namespace, "session_id": session_id},
        "pre_chunked": [_chunk(row) for row in rows],
        "entities": [{"name": name, "entity_type": "memory_entity"} for name in names],
        "relationships": [_relationship(row) for row in triples],
        "skip_llm": True,
    }


def _chunk(row: Row) -> Row:
    kept = {name: row[name] for name in ("embedded_content", "embedding", "metadata")}
    return {"content": row["original_content"], **kept}


def _relationship(row: Row) -> Row:
    return {
        "src": row["subject"],
        "dst": row["object"],
        "rel_type": row["predicate"],
        "description": row["embedded_content"],
        "weight": row["confidence"],
        **{name: row[name] for name in _VALIDITY},
    }
