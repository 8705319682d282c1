"""A connection plans its queries once, perhaps while the tables are all but empty."""

import pytest

from bench import scale
from tests.support.plans import plan_nodes, rows_read

FILL = """
    SELECT memory.stage_many('ana', jsonb_agg(jsonb_build_object(
        'session_id', %(prefix)s || n / 5, 'seq', n, 'role', 'user', 'content', 'parcel ' || n,
        'event_id', %(prefix)s || n)))
    FROM generate_series(1, %(turns)s) AS n"""
CALLS = [
    "memory.stage('ana', 'a0', 'user', 'parcel 1', 1, event_id => 'a1')",
    "memory.history('ana', 'a0')",
]


def fill(db, prefix, turns):
    db.execute(FILL, {"prefix": prefix, "turns": turns})
    scale.index_words(db, "ana")


def overread(db, call):
    nodes = plan_nodes(db, lambda: db.execute(f"SELECT * FROM {call}"))
    return {
        node.get("Index Name", node["Relation Name"])
        for node in nodes
        if "Relation Name" in node and rows_read(node) > 100
    }


@pytest.mark.parametrize("erased", [0, 200])
def test_plans_made_on_tiny_statistics_do_not_read_a_whole_namespace(db, erased):
    fill(db, "a", erased or 1)
    if erased:
        db.execute("SELECT memory.forget_namespace('ana')")
    db.execute("ANALYZE" if erased else "VACUUM ANALYZE")
    fill(db, "a", 1)
    for call in CALLS:
        overread(db, call)
    fill(db, "b", 600)
    assert {call: found for call in CALLS if (found := overread(db, call))} == {}
