"""The statement, the view and the reader for users of chunkshop and pg-raggraph."""

import json
import re
import subprocess
import uuid
from datetime import timedelta
from pathlib import Path

import psycopg
import pytest

from pymem_shim import AccessDenied, Memory
from pymem_shim.integrations.pg_raggraph import read_pre_chunked

ROOT = Path(__file__).parents[2]
PEERS = ROOT / "build/chunkshop/bin/python"
PAGE = (ROOT / "docs/import.md").read_text()
(MOVE,) = re.findall(r"```sql\n(INSERT INTO[^`]*)```", PAGE)
(PREPARE_GRAPH,) = re.findall(r"```sql\n(CREATE EXTENSION[^`]*)```", PAGE)
ROWS = "SELECT * FROM agent_memory.memory ORDER BY namespace, doc_id, seq_num"


@pytest.fixture
def memory(db):
    return Memory(db)


def test_the_documented_statement_keeps_ids_and_can_be_repeated(db, memory):
    db.execute("""
        CREATE TABLE chunkshop_staging (event_id, session_id, seq, role, content) AS
        VALUES ('a', 's', 1, 'AI', 'Hello'), ('b', 's', 2, 'Ana', 'Hi'),
            ('c', 's', 3, NULL, '');
        ALTER TABLE chunkshop_staging ADD tool text, ADD outcome text, ADD event_ts timestamptz,
            ADD staged_at timestamptz DEFAULT '2025-03-01Z', ADD metadata jsonb DEFAULT '{}'
    """)
    assert [db.execute(MOVE).rowcount for _ in range(2)] == [3, 0]
    turns = memory.history("ana", "s")
    assert [(turn.event_id, turn.role, turn.speaker, turn.occurred_at.year) for turn in turns] == [
        ("a", "assistant", None, 2025),
        ("b", "user", "Ana", 2025),
        ("c", "user", None, 2025),
    ]


def test_the_view_and_the_reader_follow_a_session_through_its_tiers(db, dsn, memory, connect):
    memory.set_chunkshop_view(True)
    memory.stage("ana", "s", "user", "I live in Lisbon.")
    memory.stage("ana", "s", "user", "I moved to Porto. I don't have a dog.")
    memory.stage("bo", "s", "user", "Hello.")
    memory.run_realtime()
    assert {(row.tier, row.kind) for row in db.execute(ROWS)} == {("provisional", "episode")}
    assert list(read_pre_chunked(dsn, namespace="ana")) == []
    memory.run_consolidate(timedelta(0))

    role = f"chunks_{uuid.uuid4().hex}"
    db.execute(f"CREATE ROLE {role} LOGIN IN ROLE memory_reader")
    memory.grant_namespace(role, "ana")
    reader = connect(user=role)
    rows = reader.execute(ROWS).fetchall()
    assert {(row.namespace, row.tier) for row in rows} == {("ana", "consolidated")}
    assert all(row.embedding for row in rows)
    (episode,) = [row for row in rows if row.kind == "episode"]
    assert episode.original_content.startswith("[user] I live in Lisbon.\n[user] I moved")
    homes = {(r.object, r.retracted, r.source_chunk_seq) for r in rows if r.predicate == "lives_in"}
    assert homes == {("Lisbon", True, episode.seq_num), ("Porto", False, episode.seq_num)}
    assert all(row.predicate.startswith("not_") for row in rows if "dog" in (row.object or ""))
    with pytest.raises(AccessDenied):
        Memory(reader).set_chunkshop_view(False)

    for retracted, places in (False, {"Porto"}), (True, {"Porto", "Lisbon"}):
        (record,) = read_pre_chunked(dsn, namespace="ana", include_retracted=retracted)
        edges = record["relationships"]
        assert {edge["dst"] for edge in edges if edge["rel_type"] == "lives_in"} == places
    assert {len(chunk["embedding"]) for chunk in record["pre_chunked"]} == {384}
    assert list(read_pre_chunked(dsn, namespace="ana", session_ids=["other"])) == []


def test_reading_one_namespace_does_not_read_the_others(db):
    plan = db.execute("EXPLAIN SELECT * FROM memory.chunks WHERE namespace = 'ana'").fetchall()
    steps = "\n".join(line for (line,) in plan).split("->")
    assert any(" on item i " in step and "'ana'" in step for step in steps)


def test_the_view_is_opt_in_and_never_replaces_a_table(db, memory):
    for enabled in True, True, False, False:
        memory.set_chunkshop_view(enabled)
    db.execute("CREATE TABLE agent_memory.memory ()")
    for enabled in True, False:
        with pytest.raises(psycopg.errors.DuplicateTable):
            memory.set_chunkshop_view(enabled)


@pytest.mark.skipif(not PEERS.exists(), reason="`make test-chunkshop` installs the real packages")
def test_the_real_packages_write_and_read_it(dsn, new_database):
    script = ROOT / "tests/support/chunkshop_user.py"
    arguments = [dsn, new_database(), MOVE, PREPARE_GRAPH]
    ran = subprocess.run([PEERS, script, *arguments], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    seen = json.loads(ran.stdout)
    assert seen["moved_ids"] == seen["staged_ids"] == seen["our_ids"]
    assert seen["missing_columns"] == []
    for reader in "chunkshop", "bridge", "graph":
        assert ["user", "lives_in", "lisbon"] in seen[reader], reader
    assert "Lisbon" in seen["best_chunk"]
