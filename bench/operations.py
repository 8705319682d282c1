"""Measure what an operator sizes a server by: memory, disk, waits under load, and bloat."""

import argparse
import json
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from bench import datasets
from tests import cluster
from tests.operations import load
from tests.operations.soak import stage_many
from tests.support.model_server import ModelServer
from tests.support.tenant import Tenant, one, run_cells

SIZES = """
SELECT relname, pg_table_size(relid), pg_indexes_size(relid) FROM pg_stat_user_tables
WHERE schemaname IN ('memory', 'memory_private')
"""
CHURN_ROUNDS = 36
MOST_GROWTH = 1.25


def memory(dsn, conversations):
    """Print each kind of connection's private memory, which leaves out shared buffers and files."""
    first = conversations[0]

    def report(name, db):
        status = Path(f"/proc/{db.info.backend_pid}/status").read_text()
        kilobytes = int(status.partition("RssAnon:")[2].split()[0])
        print(f"  {name}: {kilobytes / 1024:.0f} MB")

    with cluster.connect(dsn) as db:
        report("idle", db)
        for event in first.events:
            Tenant(db, first.name).stage(**event)
        report("staging only", db)
        for conversation in conversations[1:]:
            stage_many(db, conversation.name, conversation.events)
    for cell in "run_consolidate('0')", "run_realtime()":
        with cluster.connect(dsn) as db:
            db.execute(f"CALL memory.{cell}")
            report(cell, db)
    with cluster.connect(dsn, options="-c default_transaction_read_only=on") as db:
        backend = psutil.Process(db.info.backend_pid)
        Tenant(db, first.name).recall("Hello")
        print(f"  processor time of a first recall: {sum(backend.cpu_times()[:2]):.2f} s")
        for question in first.questions:
            Tenant(db, first.name).context(question.text)
        report("after recall and context", db)


def disk(dsn, conversations):
    with cluster.connect(dsn) as db:
        turns = [event["content"] for c in conversations for event in c.events]
        print(f"  {len(turns)} turns of {len(''.join(turns).encode()) // len(turns)} bytes")
        db.execute("VACUUM")
        rows = [
            (name, (table + indexes) // len(turns)) for name, table, indexes in db.execute(SIZES)
        ]
        for name, size in sorted(rows, key=lambda row: -row[1])[:9]:
            print(f"  {name}: {size} bytes a turn")
        print(f"  all tables: {sum(size for _, size in rows)} bytes a turn")
        questions = [(c.name, q.text) for c in conversations for q in c.questions][:300]
        for namespace, question in questions:
            Tenant(db, namespace).recall(question)
        logged = one(db, "SELECT pg_total_relation_size('memory_private.recall_log')")
        print(f"  recall_log: {logged // len(questions)} bytes a recall")


def time_staging(name, dsn, busy):
    seconds = []
    with cluster.connect(dsn) as db:
        while busy():
            start = time.perf_counter()
            Tenant(db, "ana").say("Noted.")
            seconds.append(time.perf_counter() - start)
            time.sleep(0.02)
    cuts = statistics.quantiles(seconds, n=100)
    print(f"  {name}: p50 {cuts[49] * 1000:.1f} ms, p99 {cuts[98] * 1000:.1f} ms")


def staging(dsn, conversations):
    """Stage into the namespace and the session that are being consolidated."""
    end = time.monotonic() + 5
    time_staging("alone", dsn, lambda: time.monotonic() < end)
    with cluster.connect(dsn) as db, ThreadPoolExecutor() as pool, ModelServer() as endpoint:
        for conversation in conversations[:2]:
            Tenant(db, "ana").stage_all([e | {"event_id": None} for e in conversation.events])
        cell = pool.submit(db.execute, "CALL memory.run_consolidate('0')")
        time_staging("during consolidation", dsn, lambda: not cell.done())
        cell.result()

        Tenant(db, "ana").forget_namespace()
        Tenant(db, "ana").say("Hello")
        endpoint.respond = lambda _: time.sleep(20) or {"summary": "Hello", "facts": []}
        options = json.dumps({"base_url": endpoint.base_url()})
        db.execute("SELECT memory.set_llm('openai', 'slow', %s)", [options])
        db.execute("SELECT memory.set_consolidator('llm')")
        cell = pool.submit(db.execute, "CALL memory.run_consolidate('0')")
        cluster.eventually(lambda: endpoint.requests)
        time_staging("during a 20 s model call", dsn, lambda: not cell.done())
        cell.result()


def fairness(dsn, conversations):
    embedded = "SELECT FROM memory.memories WHERE namespace = %s AND embedding IS NOT NULL"
    with cluster.connect(dsn) as db:
        for n, conversation in enumerate(conversations * 4):
            renamed = [e | {"event_id": f"{n} {e['event_id']}"} for e in conversation.events]
            stage_many(db, "bulk", renamed)
        db.execute("SELECT memory.schedule()")
        cluster.eventually(lambda: db.execute(embedded, ["bulk"]).rowcount, 300)
        seconds = []
        for namespace in map(str, range(10)):
            start = time.monotonic()
            Tenant(db, namespace).say("A fresh turn")
            cluster.eventually(lambda n=namespace: db.execute(embedded, [n]).rowcount)
            seconds.append(time.monotonic() - start)
        backlog = one(db, "SELECT backlog FROM memory.status() WHERE cell = 'realtime'")
        print(
            f"  a fresh turn is embedded in at most {max(seconds):.1f} s, {backlog} others waiting"
        )
        db.execute("SELECT memory.unschedule()")


def deadlocks(dsn, _):
    steps = 100
    found = load.deadlocks(dsn, steps)
    print(f"  {found} in {steps * len(load.REPERTOIRES)} calls on {load.CONNECTIONS} connections")
    assert found == 0


def bloat(dsn, conversations):
    """Replace a third of the data in each round, with only autovacuum to clear up."""
    sizes = []
    with cluster.connect(dsn) as db:
        db.execute("SELECT memory.configure(unnest(%s::text[]), '0')", [load.RETENTIONS])
        ana = Tenant(db, "ana")
        for n in range(CHURN_ROUNDS):
            turns = conversations[0].events[:200]
            ana.stage_all([e | {"session_id": f"s{n}", "event_id": None} for e in turns])
            ana.add_document("notes", " ".join(f"{n} {e['content']}" for e in turns[:50]))
            run_cells(db)
            for question in conversations[0].questions[:20]:
                ana.recall(question.text)
                ana.set_state(f"s{n}", "question", {"text": question.text})
            ana.forget_session(f"s{n - 3}")
            db.execute("CALL memory.run_maintenance()")
            db.execute("SELECT pg_stat_force_next_flush()")
            time.sleep(1.5)
            kilobytes = {name: (table + index) >> 10 for name, table, index in db.execute(SIZES)}
            items = kilobytes.pop("item")  # It keeps a tombstone for each erased turn.
            sizes.append(sum(kilobytes.values()))
            if n % 4 == 3:
                print(f"  {n + 1}: item {items} kB, all other tables and indexes {sizes[-1]} kB")
    assert sizes[-1] <= MOST_GROWTH * sizes[CHURN_ROUNDS // 2 - 1]


def footprint(dsn, conversations):
    memory(dsn, conversations)
    disk(dsn, conversations)


def main():
    parts = {part.__name__: part for part in (footprint, staging, fairness, deadlocks, bloat)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds LoCoMo")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    conversations = datasets.load(options.data)["locomo"][:5]
    cluster.provision()
    with cluster.Cluster({"fsync": "on", "autovacuum_naptime": "1s"}) as server:
        with cluster.connect(server.install(server.create_database("blank"))) as db:
            db.execute("SELECT memory.fetch_model()")
        server.create_database()
        for name in options.only:
            print(name, flush=True)
            parts[name](server.create_database(name, template="blank"), conversations)


if __name__ == "__main__":
    main()
