"""Through a real PgBouncer in transaction mode, with no support for prepared statements."""

import asyncio
import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from pg_memory_cli.embedded import programs
from pg_memory_cli.embedded.server import SUPERUSER
from pymem_shim import AsyncMemory, Memory

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
pytestmark = pytest.mark.skipif(not PGBOUNCER, reason="pgbouncer is not installed")

# The reset after each transaction wipes whatever a client left in its session.
SETTINGS = """
[databases]
* = host={server} user={user}
[pgbouncer]
unix_socket_dir = {folder}
listen_port = 5432
auth_type = any
pool_mode = transaction
default_pool_size = 2
server_reset_query_always = 1
log_connections = 0
log_disconnections = 0
"""


@pytest.fixture
def pooled(server, dsn):
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = programs.make_private_folder(Path(name))
        settings = folder / "pgbouncer.ini"
        settings.write_text(
            SETTINGS.format(server=server.socket_folder, user=SUPERUSER, folder=folder)
        )
        settings.chmod(0o644)
        with subprocess.Popen(
            [PGBOUNCER, settings], stderr=subprocess.PIPE, text=True, **programs.as_server()
        ) as process:
            assert any("process up" in line for line in process.stderr)
            yield make_conninfo(dsn, host=name)
            process.kill()


def test_every_kind_of_client_works_in_transaction_mode(pooled):
    def converse(memory, session):
        for n in range(12):
            memory.stage("ana", session, "user", f"Hive {n} of {session} is calm.")
            memory.set_state("ana", session, "n", n)
            assert memory.get_state("ana", session, "n") == n
        return len(memory.history("ana", session))

    async def recall_often():
        async with AsyncMemory(pooled) as memory:
            return [
                await memory.recall("ana", "Hive 7 of own", 1, kinds=["turn"]) for _ in range(8)
            ]

    with Memory(pooled) as memory, ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda s: converse(memory, s), "abcd")) == [12] * 4
        with psycopg.connect(pooled, autocommit=True) as connection:
            assert converse(Memory(connection), "own") == 12
        memory.run_realtime()
        memory.run_maintenance()
        assert memory.status()[0].backlog == 0
    assert [len(rows) for rows in asyncio.run(recall_often())] == [1] * 8
