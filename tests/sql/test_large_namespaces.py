"""Past a few thousand passages recall works from indexes. Vectors here are made up, for speed."""

import json
from functools import partial

import numpy as np
import pytest

from bench import scale
from tests import cluster
from tests.support.plans import plan_nodes, rows_read

WIDTH = 384
AXES = np.random.default_rng(0).standard_normal((12, WIDTH)) / WIDTH**0.5
QUERY = AXES[0]
CROWD = 20_000
LINKED = 3500


def vectors(count, towards, seed):
    """Unit vectors around `towards` times the query, spread over a few dimensions."""
    made = towards * QUERY + np.random.default_rng(seed).standard_normal((count, 12)) @ AXES / 4
    return (made / np.linalg.norm(made, axis=1, keepdims=True)).astype(np.float32)


def embed(db, namespace, towards=1.0, seed=0):
    ordinals = [ordinal for ordinal, _, _ in scale.index_words(db, namespace)]
    scale.write_vectors(db, namespace, ordinals, vectors(len(ordinals), towards, seed))


def load(db, namespace, count, towards=1.0, seed=0):
    events = [
        {
            "session_id": f"{seed}-{n // 20}",
            "seq": n,
            "role": "user",
            "content": f"parcel p{seed}x{n}",
            "metadata": {"rare": n % 500 == 0, "half": n % 2},
        }
        for n in range(count)
    ]
    db.execute("SELECT memory.stage_many(%s, %s)", [namespace, json.dumps(events)])
    embed(db, namespace, towards, seed)


def recall(db, namespace, query="zzz", vector=QUERY, **arguments):
    named = "".join(f", {name} => %({name})s" for name in arguments)
    return db.execute(
        f"SELECT * FROM memory.recall(%(n)s, %(q)s, query_embedding => %(v)s{named})",
        {"n": namespace, "q": query, "v": str(vector.tolist()), **arguments},
    ).fetchall()


def graphs(db):
    query = "SELECT indexname FROM pg_indexes WHERE indexdef LIKE '%USING hnsw%'"
    return [row.indexname for row in db.execute(query)]


@pytest.fixture(scope="module")
def big(server, template):
    """`crowd` is scanned by sign bits, `linked` has an HNSW index, and `few` is far from both."""
    with cluster.connect(server.create_database("large", template)) as db:
        db.execute("SET search_path = public, extensions")
        db.execute("SELECT memory.set_ranking('cosine', '{\"cosine\": 1}')")
        load(db, "linked", LINKED)
        db.execute("SELECT memory.configure('graph_threshold', '3100')")
        scale.finish(db)
        db.execute("SELECT memory.configure('graph_threshold', NULL)")
        load(db, "crowd", CROWD)
        load(db, "few", 15, towards=-1)
        db.execute("VACUUM ANALYZE")
        yield db


def test_a_crowded_tenant_starves_no_other(big):
    assert len(recall(big, "few")) == 10
    assert len({row.id for row in recall(big, "crowd", k=300)}) == 300


def test_k_facts_come_back_when_most_are_retracted(big):
    big.execute(
        "SELECT count(memory.remember('retracted', 'note ' || n)) FROM generate_series(1, 3100) n"
    )
    embed(big, "retracted")
    big.execute(
        "SELECT count(memory.retract('retracted', id)) FROM memory.memories"
        " WHERE namespace = 'retracted' AND substr(content, 6)::integer > 310"
    )
    for k in (10, 300):
        notes = {int(row.content.split()[1]) for row in recall(big, "retracted", k=k)}
        assert len(notes) == k
        assert max(notes) <= 310


@pytest.mark.parametrize(("namespace", "size"), [("crowd", CROWD), ("linked", LINKED)])
def test_a_filter_never_shortens_the_answer(big, namespace, size):
    assert len(recall(big, namespace, k=100, filter='{"rare": true}')) == size // 500
    halves = recall(big, namespace, k=200, filter='{"half": 1}')
    assert [row.metadata["half"] for row in halves] == [1] * 200
    assert len(recall(big, namespace, k=50, session_id="0-7")) == 20
    query = "SELECT occurred_at FROM memory.staging WHERE namespace = %s AND seq = 11"
    early = big.execute(query, [namespace]).fetchone().occurred_at
    assert len(recall(big, namespace, k=50, as_of=early)) == 12


@pytest.mark.parametrize("namespace", ["crowd", "linked"])
def test_a_rare_word_is_found_however_far_its_vector(big, namespace):
    assert recall(big, namespace, "p0x1234", vector=-QUERY)[0].content == "parcel p0x1234"


def test_a_turn_is_found_by_its_date_however_far_its_vector(big):
    with big.transaction(force_rollback=True):
        big.execute(
            "SELECT memory.stage('crowd', 'old', 'user', 'I rowed out to the island with Rui.',"
            " occurred_at => '2021-06-05 18:00Z')"
        )
        embed(big, "crowd", towards=-1)
        big.execute("SELECT memory.set_ranking('dated', '{\"said_then\": 1}')")
        asked = partial(recall, big, "crowd", "What happened on 5 June 2021?", ranking="dated")
        assert "island" in asked()[0].content
        assert asked(filter='{"half": 1}')[0].metadata["half"] == 1


@pytest.mark.parametrize("namespace", ["crowd", "linked"])
def test_the_nearest_neighbours_are_found(big, namespace):
    exact = (
        "SELECT id FROM memory.memories WHERE namespace = %s"
        " ORDER BY embedding <=> %s::vector LIMIT 10"
    )
    found = 0
    for vector in vectors(3, 1.0, seed=1):
        wanted = {row.id for row in big.execute(exact, [namespace, str(vector.tolist())])}
        rows = recall(big, namespace, vector=vector, ranking="cosine")
        found += len(wanted & {row.id for row in rows})
    assert found >= 28


@pytest.mark.parametrize(
    ("namespace", "arguments", "index"),
    [
        ("few", {}, "passage_pkey"),
        ("crowd", {}, "passage_unlinked"),
        ("crowd", {"filter": '{"rare": true}'}, "item_metadata"),
        ("crowd", {"session_id": "0-7"}, "item_session"),
        ("linked", {}, "passage_graph_"),
        ("linked", {}, "passage_time"),
    ],
)
def test_recall_reads_few_rows_and_all_through_indexes(big, namespace, arguments, index):
    query = "p0x7 parcel in May 2020"
    nodes = list(plan_nodes(big, lambda: recall(big, namespace, query, **arguments)))
    assert any(node.get("Index Name", "").startswith(index) for node in nodes)
    for node in (node for node in nodes if "Relation Name" in node):
        assert node["Node Type"] != "Seq Scan", node
        assert rows_read(node) < 1000 or node.get("Index Name") == "passage_unlinked", node


@pytest.mark.parametrize(
    "call",
    [
        "memory.stage('crowd', '0-7', 'user', 'parcel p0x140', 140)",
        "memory.history('crowd', '0-7')",
        "memory.get_state('crowd', '0-7', 'k')",
        "memory.context('crowd', 'p0x7', '0-7')",
        "memory.forget_session('crowd', '0-7')",
    ],
)
def test_a_call_about_one_session_does_not_read_its_namespace(big, call):
    nodes = plan_nodes(big, lambda: big.execute(f"SELECT * FROM {call}"))
    tables = [node for node in nodes if "Relation Name" in node]
    assert tables
    for node in tables:
        assert rows_read(node) < 2000 or node.get("Index Name") == "passage_unlinked", node


@pytest.fixture
def growing(db):
    db.execute("SET search_path = public, extensions")
    db.execute("SELECT memory.configure('graph_threshold', '200')")
    load(db, "growing", 300)
    db.execute("SELECT memory.stage('growing', 's', 'user', 'One more.')")
    return db


def unlinked(db):
    query = "SELECT count(*) FROM memory_private.passage WHERE graph IS NULL"
    return db.execute(query).fetchone().count


def test_a_namespace_gets_hnsw_unasked_and_beside_an_open_staging(growing, connect):
    application = connect(autocommit=False)
    application.execute("SELECT memory.stage('growing', 's', 'user', 'Not committed yet.')")
    growing.execute("CALL memory.run_realtime()")
    assert len(graphs(growing)) == 1
    application.commit()
    growing.execute("CALL memory.run_realtime()")
    assert unlinked(growing) == 0


def test_a_lost_index_comes_back_and_a_forgotten_one_goes(growing):
    growing.execute("CALL memory.run_realtime()")
    (index,) = graphs(growing)
    growing.execute(f"DROP INDEX memory_private.{index}")
    growing.execute("CALL memory.run_maintenance()")
    growing.execute("CALL memory.run_realtime()")
    assert graphs(growing) == [index]
    growing.execute("SELECT memory.forget_namespace('growing')")
    growing.execute("CALL memory.run_maintenance()")
    assert graphs(growing) == []
