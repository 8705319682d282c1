"""Who may wait for whom. `make load` prints the timings."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cluster import eventually
from tests.operations import load
from tests.operations.soak import FAULTS
from tests.support.model_server import ModelServer

IMPATIENT = "-c lock_timeout=1ms"
STAGE = "SELECT memory.stage(%s, 's', 'user', %s, seq => %s)"
IMPORT = """
SELECT memory.stage_many(%s, jsonb_agg(jsonb_build_object(
    'session_id', 's' || n / 20, 'role', 'user', 'content', 'Order ' || n, 'seq', n)))
FROM generate_series(1, %s) AS n
"""


class Gate(ModelServer):
    """An endpoint that, once closed, holds every request until it is released."""

    def close(self, reply="ok"):
        self.requests.clear()
        self.reached = threading.Event()
        self.respond = lambda request: self.reached.set() or self.hang(reply)

    @property
    def options(self):
        return {"base_url": self.base_url()}


@pytest.fixture
def gate():
    with Gate() as endpoint:
        yield endpoint


def test_32_connections_doing_everything_never_deadlock(dsn, db):
    assert load.deadlocks(dsn, steps=12) == 0
    db.execute("CALL memory.run_consolidate('0')")
    db.execute("CALL memory.run_maintenance()")
    db.execute("CALL memory.run_realtime()")
    assert [fault for fault, query in FAULTS.items() if db.execute(query).fetchone()[0]] == []


def test_nothing_waits_for_a_consolidators_model_call(db, connect, gate):
    db.execute("SELECT memory.set_llm('openai', 'slow', %s)", [json.dumps(gate.options)])
    db.execute("SELECT memory.set_consolidator('llm')")
    db.execute(STAGE, ["ana", "Hello", 1])
    gate.close({"summary": "A greeting.", "facts": []})
    app = connect(options=IMPATIENT)
    with ThreadPoolExecutor() as pool:
        cell = pool.submit(db.execute, "CALL memory.run_consolidate('0')")
        assert gate.reached.wait(60)
        app.execute(STAGE, ["ana", "Hello", 1])
        app.execute(STAGE, ["ana", "Hello again", 2])
        app.execute("SELECT memory.remember('ana', 'Says hello')")
        app.execute("CALL memory.run_realtime()")
        assert app.execute("SELECT FROM memory.recall('ana', 'hello')").rowcount == 3
        assert not cell.done()
        gate.released.set()
        cell.result()


def test_staging_does_not_wait_for_a_consolidation_that_has_yet_to_commit(db, connect):
    db.execute(STAGE, ["ana", "I live in Porto.", 1])
    blocker, app = connect(autocommit=False), connect(options=IMPATIENT)
    # The cell notes its run after it has written the session, so this stops it with all its locks.
    blocker.execute("LOCK memory_private.cell_run")
    stopped = "SELECT FROM pg_locks WHERE pid = %s AND NOT granted"
    written = "SELECT FROM pg_stat_activity WHERE pid = %s AND backend_xid IS NOT NULL"
    pid = [db.info.backend_pid]
    with ThreadPoolExecutor() as pool, blocker:
        cell = pool.submit(db.execute, "CALL memory.run_consolidate('0')")
        eventually(lambda: app.execute(stopped, pid).rowcount)
        assert app.execute(written, pid).rowcount
        app.execute(STAGE, ["ana", "I live in Porto.", 1])
        app.execute(STAGE, ["ana", "I moved to Oslo.", 2])
    cell.result()
    db.execute("CALL memory.run_consolidate('0')")
    assert db.execute("SELECT object FROM memory.facts('ana')").fetchall() == [("Oslo",)]


def test_a_bulk_import_does_not_starve_fresh_turns(db, connect, gate):
    options = json.dumps({**gate.options, "dimensions": 8})
    db.execute("SELECT memory.set_embedder('small', 'openai', %s)", [options])
    db.execute(IMPORT, ["bulk", 1500])
    gate.close()
    app = connect(options=IMPATIENT)
    with ThreadPoolExecutor() as pool:
        cell = pool.submit(db.execute, "CALL memory.serve_realtime('5 minutes')")
        assert gate.reached.wait(60)
        for namespace in "ana", "zoe":
            app.execute(STAGE, [namespace, "Fresh", 1])
        gate.released.set()
        eventually(lambda: sum(len(r.body["input"]) for r in gate.requests) == 1502)
        db.cancel()
        cell.exception()
    embedded = [text for request in gate.requests for text in request.body["input"]]
    assert embedded[:200].count("Fresh") == 2
