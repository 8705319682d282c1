"""Whose connection it is, and what happens when it breaks. Each test runs on both clients."""

import asyncio
import inspect
import multiprocessing
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from threading import Thread
from types import SimpleNamespace

import psycopg
import pytest
from psycopg.conninfo import make_conninfo
from psycopg.pq import TransactionStatus
from psycopg.rows import dict_row, scalar_row
from psycopg.types.string import TextLoader
from psycopg_pool import AsyncConnectionPool, ConnectionPool

from pymem_shim import AsyncMemory, AutocommitRequired, Memory, NoDatabase, SchemaMismatch


@pytest.fixture(params=["blocking", "asyncio"])
def flavour(request):
    """One family of classes. `run` gives a call's result, and `own` closes a thing afterwards."""
    blocking = request.param == "blocking"
    owned = []
    with asyncio.Runner() as runner:

        def run(result):
            return runner.run(result) if inspect.iscoroutine(result) else result

        def own(thing):
            owned.append(run(thing))
            return owned[-1]

        def pool(dsn, **options):
            pool = own(
                (ConnectionPool if blocking else AsyncConnectionPool)(dsn, open=False, **options)
            )
            run(pool.open(wait=True))
            return pool

        connection = psycopg.Connection if blocking else psycopg.AsyncConnection
        yield SimpleNamespace(
            run=run,
            pool=pool,
            memory=lambda *source: own((Memory if blocking else AsyncMemory)(*source)),
            connect=lambda dsn, **options: own(connection.connect(dsn, **options)),
        )
        for thing in reversed(owned):
            run(thing.close())


class Relay:
    """Stands between one client and the server. It counts round trips, and can lose a reply."""

    def __init__(self, listener, server_socket):
        self.trips = 0
        self.lose_reply_to = None
        self._server_socket = server_socket
        Thread(target=self._accept, args=[listener], daemon=True).start()

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                Thread(target=self._carry, args=[listener.accept()[0]], daemon=True).start()

    def _carry(self, client):
        with client, socket.socket(socket.AF_UNIX) as server, suppress(OSError):
            server.connect(self._server_socket)
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                self.trips += source is client
                (server if source is client else client).sendall(data)
                if self.lose_reply_to and self.lose_reply_to in data:
                    self.lose_reply_to = None
                    server.recv(65536)
                    return


@pytest.fixture
def relay(server, dsn, tmp_path_factory):
    folder = tmp_path_factory.mktemp("r")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / ".s.PGSQL.5432"))
        listener.listen()
        relay = Relay(listener, str(server.socket_folder / ".s.PGSQL.5432"))
        relay.dsn = make_conninfo(dsn, host=str(folder))
        yield relay
        listener.shutdown(socket.SHUT_RDWR)


def turns(db):
    return [row.content for row in db.execute("SELECT content FROM memory.staging ORDER BY 1")]


def test_a_call_is_one_round_trip_and_a_lost_reply_doubles_nothing(flavour, relay, db):
    memory = flavour.memory(relay.dsn)
    flavour.run(memory.history("ana", "s"))
    before = relay.trips
    for _ in range(10):
        flavour.run(memory.history("ana", "s"))
    assert relay.trips - before == 10

    relay.lose_reply_to = b"memory.stage("
    event_id = flavour.run(memory.stage("ana", "s", "user", "one"))
    assert relay.lose_reply_to is None
    relay.lose_reply_to = b"memory.stage_many("
    flavour.run(memory.stage_many("ana", [{"session_id": "s", "role": "user", "content": "two"}]))
    assert turns(db) == ["one", "two"]
    assert flavour.run(memory.history("ana", "s"))[0].event_id == event_id

    relay.lose_reply_to = b"memory.remember("
    with pytest.raises(psycopg.OperationalError):
        flavour.run(memory.remember("ana", "Ana keeps bees."))
    assert len(flavour.run(memory.facts("ana"))) == 1


def test_staging_joins_the_callers_transaction(flavour, dsn, db):
    connection = flavour.connect(dsn, row_factory=dict_row)
    memory = flavour.memory(connection)
    with pytest.raises(AutocommitRequired):
        flavour.run(memory.run_realtime())
    assert connection.info.transaction_status == TransactionStatus.IDLE

    flavour.run(memory.stage("ana", "s", "user", "undone"))
    flavour.run(connection.rollback())
    flavour.run(memory.stage("ana", "s", "user", "kept"))
    flavour.run(memory.close())
    assert turns(db) == []
    flavour.run(connection.commit())
    assert turns(db) == ["kept"]
    assert (connection.autocommit, connection.row_factory) == (False, dict_row)


def test_a_connection_set_up_by_a_framework_gives_the_same_rows(connect):
    connection = connect(row_factory=scalar_row, cursor_factory=psycopg.ClientCursor)
    connection.adapters.register_loader("jsonb", TextLoader)
    memory = Memory(connection)
    memory.stage("ana", "s", "user", "100% $1", metadata={"a": 1})
    assert [(t.content, t.metadata) for t in memory.history("ana", "s")] == [("100% $1", {"a": 1})]
    with connection.transaction(), pytest.raises(AutocommitRequired):
        memory.run_maintenance()


def test_callers_pool_stays_open_and_nothing_leaks(flavour, dsn, db, drop_connections):
    pool = flavour.pool(dsn, min_size=2, max_size=2, kwargs={"row_factory": dict_row})
    for n in range(200):
        if n == 100:
            drop_connections()
        memory = flavour.memory(pool)
        flavour.run(memory.stage("ana", "s", "system", f"{n:03}"))
        flavour.run(memory.close())
    flavour.run(flavour.memory(pool).run_maintenance())
    assert turns(db) == [f"{n:03}" for n in range(200)]
    both = [flavour.run(pool.getconn(timeout=10)) for _ in range(2)]
    for connection in both:
        assert (connection.autocommit, connection.row_factory) == (False, dict_row)
        flavour.run(pool.putconn(connection))


def test_a_stale_connection_is_replaced_whatever_the_call(flavour, dsn, db, drop_connections):
    memory = flavour.memory(dsn)
    flavour.run(memory.stage("ana", "s", "system", "one"))
    drop_connections()
    flavour.run(memory.stage("ana", "s", "system", "two"))
    drop_connections()
    flavour.run(memory.run_consolidate(timedelta(0)))
    assert turns(db) == ["one", "two"]
    flavour.run(memory.close())
    with pytest.raises(psycopg.InterfaceError, match="closed"):
        flavour.run(memory.status())


def test_an_outage_gives_its_cause_and_the_client_outlives_it(
    flavour, server, dsn, db, drop_connections
):
    memory = flavour.memory(dsn)
    flavour.run(memory.stage("ana", "s", "user", "before"))
    allow = f'ALTER DATABASE "{db.info.dbname}" ALLOW_CONNECTIONS '
    with psycopg.connect(server.dsn(), autocommit=True) as admin:
        admin.execute(allow + "false")
        drop_connections()
        for _ in range(2):
            with pytest.raises(psycopg.OperationalError, match="not currently accepting"):
                flavour.run(memory.history("ana", "s"))
        admin.execute(allow + "true")
    assert len(flavour.run(memory.history("ana", "s"))) == 1


def test_a_bad_dsn_gives_its_cause(flavour, server):
    with pytest.raises(psycopg.OperationalError, match='"absent" does not exist'):
        flavour.run(flavour.memory(server.dsn("absent")).status())


def test_the_dsn_defaults_to_the_environment(flavour, dsn, monkeypatch):
    with pytest.raises(NoDatabase):
        flavour.memory()
    monkeypatch.setenv("PG_MEMORY_DSN", dsn)
    assert flavour.run(flavour.memory().schema_version()) == 1


def test_a_connection_of_the_other_kind_is_refused(db):
    with pytest.raises(TypeError, match="AsyncMemory"):
        AsyncMemory(db)


def test_a_missing_newer_or_older_schema_is_named(flavour, server, dsn, db):
    with pytest.raises(SchemaMismatch, match="not installed"):
        flavour.run(flavour.memory(server.dsn("postgres")).facts("ana"))
    for version, word in [(2, "newer"), (0, "older")]:
        db.execute(
            "CREATE OR REPLACE FUNCTION memory.schema_version() RETURNS integer "
            f"LANGUAGE sql RETURN {version}"
        )
        with pytest.raises(SchemaMismatch, match=word):
            flavour.run(flavour.memory(dsn).stage("ana", "s", "user", "hi"))
    assert turns(db) == []


def test_threads_and_tasks_can_share_a_client(memory, dsn, db):
    async def gather():
        async with AsyncMemory(dsn, max_connections=3) as shared:
            return await asyncio.gather(*(shared.stage("a", "s", "user", "x") for _ in range(100)))

    with ThreadPoolExecutor(12) as threads:
        ids = list(threads.map(lambda _: memory.stage("a", "s", "user", "x"), range(100)))
    assert len({*ids, *asyncio.run(gather())}) == len(turns(db)) == 200


def test_a_forked_child_does_not_use_its_parents_connection(memory, db):
    memory.stage("ana", "s", "user", "parent")
    child = multiprocessing.get_context("fork").Process(target=memory.facts, args=["ana"])
    child.start()
    child.join()
    assert child.exitcode == 0
    last = db.execute("SELECT query FROM pg_stat_activity WHERE datname = current_database()")
    assert any("memory.stage(" in row.query for row in last)
