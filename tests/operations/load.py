"""Every write, read, erasure and cell at once, on few enough namespaces that they collide."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psycopg

from tests.cluster import connect, eventually

CONNECTIONS = 32
NAMESPACES = 3
TURN = "'I moved to ' || (ARRAY['Porto', 'Oslo', 'Lima'])[{0} %% 3 + 1] || '.'"
SOME = """(SELECT id FROM memory.memories WHERE namespace = %(ns)s AND kind = ANY('{{{}}}')
    ORDER BY random() LIMIT 1) AS chosen"""
WRITES = [
    f"""SELECT memory.stage(%(ns)s, %(session)s, 'user', {TURN.format("%(n)s")},
        event_id => %(session)s || %(n)s)""",
    f"""SELECT memory.stage_many(%(ns)s, jsonb_agg(jsonb_build_object(
        'session_id', %(session)s::text, 'role', 'user', 'content', {TURN.format("n")},
        'event_id', %(session)s || n) ORDER BY random()))
    FROM generate_series(%(n)s, %(n)s + 4) AS n""",
    """INSERT INTO memory.staging (namespace, session_id, role, content)
    VALUES (%(ns)s, %(session)s, 'assistant', 'Noted.')""",
    "SELECT memory.remember(%(ns)s, 'Moved', predicate => 'lives_in', object => 'Town' || %(n)s)",
    "SELECT memory.remember(%(ns)s, 'Order ' || %(n)s, 'event')",
    "SELECT memory.add_document(%(ns)s, %(session)s, 'Edition ' || %(n)s)",
    "SELECT memory.set_state(%(ns)s, %(session)s, 'step', '1', '50 ms')",
    "SELECT memory.delete_state(%(ns)s, %(session)s, 'step')",
    f"SELECT memory.retract(%(ns)s, id) FROM {SOME.format('fact,event')}",
]
ERASURES = [
    "SELECT memory.forget_event(%(ns)s, %(session)s || %(n)s)",
    f"SELECT memory.forget_memory(%(ns)s, id) FROM {SOME.format('fact,event,summary')}",
    f"SELECT memory.forget_memory(%(ns)s, id) FROM {SOME.format('turn,episode,document')}",
    "SELECT memory.forget_session(%(ns)s, %(session)s)",
    "SELECT memory.forget_document(%(ns)s, %(session)s)",
    "SELECT memory.forget_namespace(%(ns)s) WHERE %(n)s %% 4 = 0",
]
READS = [
    """SELECT memory.stage(%(ns)s, %(session)s, 'assistant', 'There.', recall_id => recall_id)
    FROM memory.recall(%(ns)s, 'Where do I live?', 1)""",
    "SELECT memory.recall(%(ns)s, 'Which edition or order?')",
    "SELECT memory.context(%(ns)s, 'Where do I live?', %(session)s)",
    "SELECT memory.facts(%(ns)s)",
    "SELECT memory.related(%(ns)s, 'Oslo')",
    "SELECT memory.history(%(ns)s, %(session)s)",
    "SELECT memory.status()",
]
CELLS = ["run_realtime()"] * 2 + ["run_consolidate('0')"] * 2 + ["run_maintenance()"]
REPERTOIRES = [READS] * 4 + [ERASURES] * 5 + [WRITES] * (CONNECTIONS - 9 - len(CELLS))
RETENTIONS = ["recall_log_retention", "staging_retention", "archive_after", "archive_idle"]


def _act(db, repertoire, steps, seed):
    dice = random.Random(seed)
    for statement in dice.sample(repertoire * steps, steps):
        arguments = {
            "ns": f"tenant{dice.randrange(NAMESPACES)}",
            "session": f"s{dice.randrange(4)}-",
            "n": dice.randrange(60),
        }
        with suppress(psycopg.errors.NoDataFound):  # what it chose to retract was just erased
            db.execute(statement, arguments)


def _serve(db, cell, over):
    while not over.wait(0.1):
        db.execute(f"CALL memory.{cell}")


def deadlocks(dsn, steps):
    """Have each client make `steps` calls, and raise the first error that any of them met.

    Cells retry after a deadlock, so those are counted from the server's statistics.
    """
    over = threading.Event()
    dbs = [connect(dsn, options="-c deadlock_timeout=100ms") for _ in range(CONNECTIONS)]
    pids = [db.info.backend_pid for db in dbs]
    dbs[0].execute("SELECT memory.configure(unnest(%s::text[]), '0')", [RETENTIONS])
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        cells = [pool.submit(_serve, dbs[-n], cell, over) for n, cell in enumerate(CELLS, 1)]
        clients = [pool.submit(_act, dbs[n], r, steps, n) for n, r in enumerate(REPERTOIRES)]
        for client in clients:
            client.exception()
        over.set()
    for db in dbs:
        db.close()
    for worker in cells + clients:
        worker.result()
    with connect(dsn) as db:
        lingering = "SELECT FROM pg_stat_activity WHERE pid = ANY(%s)"
        eventually(lambda: not db.execute(lingering, [pids]).rowcount)
        counted = "SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()"
        return db.execute(counted).fetchone().deadlocks
