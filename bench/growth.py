"""Recall as a namespace grows, and as its neighbours multiply."""

import json
from collections.abc import Iterator
from functools import partial
from statistics import mean

from bench import scale
from bench.report import Table
from bench.stand import Stand
from bench.timing import latencies

SAMPLES = 200
NEIGHBOURS = 2000
NEIGHBOUR_TURNS = 30
HUGE = 1_200_000
CHURN = 30_000
CHECKED_QUERIES = 100


def sizes(stand: Stand) -> Iterator[Table]:
    namespaces = {"600": stand.typical("small")}
    for size in (10_000, 100_000):
        namespaces[f"{size:,}"] = _loaded(stand, f"turns {size}", size)
    took = latencies({size: partial(stand.recall, n) for size, n in namespaces.items()}, SAMPLES)
    rows = [
        [size, *took[size], took[size].p50 / took["600"].p50, target, _nearest_found(stand, name)]
        for (size, name), target in zip(namespaces.items(), ["", "2", "4"], strict=True)
    ]
    header = ["turns", "p50 ms", "p95 ms", "times 600", "target", "exact neighbours found"]
    yield Table("sizes", header, rows)


def crowd(stand: Stand) -> Iterator[Table]:
    """The same 600 turns in two databases, one of which has 2,000 other namespaces."""
    corpus = stand.corpus
    with stand.beside("bench_alone") as alone:
        for place in (alone, stand):
            place.typical("among")
        stand.db.execute("SET synchronous_commit = off")
        for number in range(NEIGHBOURS):
            if not stand.passages(f"neighbour {number}"):
                scale.load_turns(stand.db, corpus, f"neighbour {number}", NEIGHBOUR_TURNS, number)
        stand.db.execute("RESET synchronous_commit")
        for place in (alone, stand):
            place.vacuum()
        took = latencies(
            {"alone": partial(alone.recall, "among"), "among": partial(stand.recall, "among")},
            SAMPLES,
        )
    row = [took["alone"].p50, took["among"].p50, took["among"].p50 / took["alone"].p50, "1.2"]
    yield Table("crowd", ["alone, p50 ms", "among 2,000 others", "ratio", "target"], [row])


def huge(stand: Stand) -> Iterator[Table]:
    if not stand.passages("huge"):
        scale.expect_graph(stand.db, "huge")
        scale.load_documents(stand.db, stand.corpus, "huge", HUGE)
        scale.finish(stand.db)
    rows = []
    for share, labels in {1.0: {}, **scale.FILTERS}.items():
        query = "SELECT * FROM memory.recall('huge', %s, filter => %s)"
        wanted = json.dumps(labels)
        took = latencies({"": lambda n, q=query, f=wanted: stand.rows(q, stand.query(n), f)}, 150)
        rows.append([f"{share:.1%}", *took[""], _nearest_found(stand, "huge", wanted)])
    yield Table("huge", ["filter selects", "p50 ms", "p95 ms", "exact neighbours found"], rows)


def churn(stand: Stand) -> Iterator[Table]:
    """Replace half of a namespace that has an HNSW index, a tenth at a time, as the cell links."""
    namespace = _loaded(stand, "churn", CHURN)
    rows = [["0%", _nearest_found(stand, namespace)]]
    sessions = CHURN // scale.SESSION_TURNS // 10
    for step in range(1, 6):
        for session in range((step - 1) * sessions, step * sessions):
            stand.memory.forget_session(namespace, f"0-{session}")
        scale.load_turns(stand.db, stand.corpus, namespace, CHURN // 10, seed=step)
        scale.finish(stand.db)
        rows.append([f"{step}0%", _nearest_found(stand, namespace)])
    stand.forget(namespace)
    yield Table("churn", ["turns replaced", "exact neighbours found"], rows)


def _loaded(stand: Stand, namespace: str, turns: int) -> str:
    if not stand.passages(namespace):
        threshold = "SELECT value::integer FROM memory.settings WHERE key = 'graph_threshold'"
        if turns >= stand.value(threshold):
            scale.expect_graph(stand.db, namespace)
        scale.load_turns(stand.db, stand.corpus, namespace, turns)
        scale.finish(stand.db)
    return namespace


def _nearest_found(stand: Stand, namespace: str, labels: str = "{}") -> float:
    """The share of the ten exact nearest neighbours that a ranking by cosine alone returns."""
    stand.memory.set_ranking("cosine", {"cosine": 1})
    exact = """
        SELECT p.memory_id FROM memory_private.passage AS p
        WHERE p.namespace = %s AND (%s::jsonb = '{}' OR p.owner IN (
            SELECT id FROM memory_private.edition WHERE metadata @> %s::jsonb))
        ORDER BY -inner_product(p.embedding, (SELECT memory.embed(%s)::halfvec)) LIMIT 10"""
    found = "SELECT id FROM memory.recall(%s, %s, filter => %s, ranking => 'cosine')"
    return mean(
        len(
            {*stand.rows(exact, namespace, labels, labels, query)}
            & {*stand.rows(found, namespace, query, labels)}
        )
        / 10
        for query in map(stand.query, range(CHECKED_QUERIES))
    )
