"""A user of the real chunkshop and pg-raggraph, in their own Python. Prints what it saw as JSON."""

import asyncio
import json
import os
import sys
from datetime import timedelta

import psycopg
import tiktoken
from psycopg.rows import dict_row

from pymem_shim import Memory
from pymem_shim.integrations.pg_raggraph import read_pre_chunked

# On import pg-raggraph would download a vocabulary to count tokens with. Bytes will do.
BYTES = {bytes([n]): n for n in range(256)}
tiktoken.registry.ENCODINGS["cl100k_base"] = tiktoken.Encoding(
    "bytes", pat_str=r"\s*\S+|\s+", mergeable_ranks=BYTES, special_tokens={}
)
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import chunkshop.memory as chunkshop  # noqa: E402
from pg_raggraph import GraphRAG, memory_bridge  # noqa: E402

EDGES = """
SELECT lower(a.name), lower(r.rel_type), lower(b.name) FROM relationships AS r
JOIN entities AS a ON a.id = r.src_id JOIN entities AS b ON b.id = r.dst_id
"""
dsn, graph_dsn, move, prepare_graph = sys.argv[1:]
db = psycopg.connect(dsn, autocommit=True, row_factory=dict_row)
memory = Memory(db)


class SameModel:
    dimension = 384

    async def embed(self, texts):
        return [memory.embed(text) for text in texts]


def edges(records, key):
    ends = ("src", "rel_type", "dst")
    return [[edge[end].lower() for end in ends] for record in records for edge in record[key]]


async def ingest_and_ask():
    async with GraphRAG(graph_dsn, llm_base_url="") as rag:
        rag._embedder = SameModel()
        await rag.ingest_records(read_pre_chunked(dsn, namespace="ana"), namespace="ana")
        found = await rag.query("Which city is home?", namespace="ana", mode="naive", profile="raw")
        return found.chunks[0].content


chunkshop.ensure_staging_table(dsn, table="chunkshop_staging")
events = [
    {"session_id": "home", "seq": 1, "role": "user", "content": "I live in Lisbon."},
    {"session_id": "pets", "seq": 1, "role": "user", "content": "I have a beagle called Moss."},
]
staged_ids = [chunkshop.stage_event(dsn, table="chunkshop_staging", **event) for event in events]
db.execute(move)
moved_ids = [memory.history("ana", event["session_id"])[0].event_id for event in events]
memory.run_consolidate(timedelta(0))
memory.run_realtime()
memory.set_chunkshop_view(True)
rows = db.execute("SELECT * FROM agent_memory.memory").fetchall()
graph = psycopg.connect(graph_dsn, autocommit=True)
graph.execute(prepare_graph)
best_chunk = asyncio.run(ingest_and_ask())
seen = {
    "staged_ids": staged_ids,
    "moved_ids": moved_ids,
    "our_ids": [memory.stage("bo", **event) for event in events],
    "missing_columns": sorted(memory_bridge.SP_A_MEMORY_COLUMNS - rows[0].keys()),
    "chunkshop": edges(chunkshop.read_pre_chunked(dsn, namespace="ana"), "known_relationships"),
    "bridge": edges(memory_bridge.rows_to_records(rows), "relationships"),
    "graph": graph.execute(EDGES).fetchall(),
    "best_chunk": best_chunk,
}
print(json.dumps(seen))
