"""`pg-memory worker`, as a process, and the loop beneath it."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import timedelta
from threading import Event, Thread

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from pymem_shim import AccessDenied, Memory, SchemaMismatch, run_worker
from tests.support.model_server import ModelServer

EMBEDDED = "SELECT FROM memory.memories WHERE content = %s AND embedding IS NOT NULL"


def wait_for(db, query, *parameters):
    deadline = time.monotonic() + 60
    while not db.execute(query, parameters).rowcount:
        assert time.monotonic() < deadline, query
        time.sleep(0.05)


def test_the_worker_outlives_a_restart_and_stops_on_sigterm(new_server, template):
    server = new_server()
    dsn = server.install(server.create_database())
    command = [sys.executable, "-m", "pg_memory_cli", "worker", "--realtime", "0.05", "--dsn", dsn]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as worker:
        try:
            for content in ("before", "after"):
                if content == "after":
                    server.restart()
                with psycopg.connect(dsn, autocommit=True) as db:
                    Memory(db).stage("ana", "s", "user", content)
                    wait_for(db, EMBEDDED, content)
            worker.send_signal(signal.SIGTERM)
            log = worker.communicate(timeout=30)[1]
        finally:
            worker.kill()
    assert worker.returncode == 0
    assert "will be retried" in log
    assert "Traceback" not in log


@contextmanager
def working(dsn):
    stop, pause = Event(), timedelta(seconds=0.05)
    options = {"stop": stop, "realtime": pause, "consolidate": pause, "min_age": timedelta(0)}
    worker = Thread(target=run_worker, args=[dsn], kwargs=options)
    worker.start()
    try:
        yield
    finally:
        stop.set()
        worker.join()


def test_a_slow_consolidation_does_not_stall_embedding(dsn, db):
    def hang(request):
        asked.set()
        llm.released.wait()
        return "too late"

    memory, asked = Memory(db), Event()
    with ModelServer() as llm:
        llm.respond = hang
        memory.set_llm("openai", "slow", {"base_url": llm.base_url(), "timeout": 120})
        memory.set_consolidator("llm")
        memory.stage("ana", "s", "user", "first")
        with working(dsn):
            assert asked.wait(60)
            memory.stage("ana", "s", "user", "second")
            wait_for(db, EMBEDDED, "second")
            llm.released.set()


def test_stopping_cancels_a_running_cell(dsn, db, connect):
    blocked = "SELECT FROM pg_locks WHERE relation = 'memory.staging'::regclass AND NOT granted"
    connect(autocommit=False).execute("LOCK memory.staging")
    with working(dsn):
        wait_for(db, blocked)
    assert db.execute(blocked).rowcount == 0


def test_what_waiting_cannot_mend_is_raised(server, dsn):
    with pytest.raises(psycopg.OperationalError, match="does not exist"):
        run_worker(server.dsn("absent"))
    with pytest.raises(SchemaMismatch):
        run_worker(server.dsn("postgres"))
    with pytest.raises(AccessDenied):
        run_worker(make_conninfo(dsn, options="-c role=memory_writer"))
