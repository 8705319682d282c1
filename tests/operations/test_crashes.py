"""Killed processes and a full disk. `make soak` is the long form of the first."""

import subprocess
from itertools import count

import psycopg
import pytest

from pg_memory_cli.embedded.programs import run
from tests.cluster import connect, eventually
from tests.operations.soak import soak

STAGE = "SELECT memory.stage('ana', 's', 'user', 'Order ' || %(n)s || ' noted.', seq => %(n)s)"


def test_kills_lose_nothing_double_nothing_and_bring_nothing_back(runtime):
    ledger = soak(events=400, kills=3, seed=1, erased_share=0.03)
    assert ledger.problems == []
    assert ledger.counts["acknowledged"] >= 400
    assert all(ledger.counts[name] for name in ("erased", "facts", "calls cut off"))


@pytest.fixture
def disk(new_server):
    """A server whose data and WAL are on a small file system, and a file to fill that with."""
    server = new_server()
    folder = server.home / "disk"
    folder.mkdir()
    mount = ["mount", "--types=tmpfs", "--options=size=128m,mode=755", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("this user may not mount a file system")
    try:
        server.stop()
        run("cp", "--archive", server.data, folder)
        server.data = folder / "data"
        server.start()
        yield server, folder / "ballast"
    finally:
        server.stop(immediate=True)
        run("umount", "--lazy", folder)


def fill(ballast):
    with ballast.open("ab", buffering=0) as file, pytest.raises(OSError, match="No space"):
        while True:
            file.write(bytes(1 << 20))


def test_a_full_disk_gives_clear_errors_and_everything_resumes(disk):
    server, ballast = disk
    dsn = server.install(server.create_database())
    with connect(dsn) as db:
        db.execute("SELECT memory.fetch_model()")
        db.execute("SELECT memory.stage('ana', 's', 'user', 'I live in Porto.')")
        fill(ballast)
        with pytest.raises(psycopg.errors.DiskFull, match="No space left on device"):
            for acknowledged in count():
                db.execute(STAGE, {"n": acknowledged})
        for cell in "run_realtime()", "run_consolidate('0')":
            with pytest.raises(psycopg.errors.DiskFull):
                db.execute(f"CALL memory.{cell}")
        assert db.execute("SELECT * FROM memory.failures").fetchall() == []
        with db.transaction():
            db.execute("SET TRANSACTION READ ONLY")
            best = db.execute("SELECT * FROM memory.recall('ana', 'Porto', 1)").fetchone()
        assert best.content == "I live in Porto."

        # With no room for its next WAL file, PostgreSQL stops.
        fill(ballast)
        with pytest.raises(psycopg.OperationalError):
            for _ in range(20):
                db.execute("SELECT pg_logical_emit_message(true, '', ''), pg_switch_wal()")
        assert db.closed
    eventually(lambda: "No space left on device" in server.log.read_text().partition("PANIC")[2])

    server.stop(immediate=True)
    ballast.unlink()
    server.start()
    with connect(dsn) as db:
        db.execute("CALL memory.run_consolidate('0')")
        db.execute("CALL memory.run_realtime()")
        turns = "SELECT FROM memory.memories WHERE kind = 'turn' AND embedding IS NOT NULL"
        assert db.execute(turns).rowcount == acknowledged + 1 > 1
        assert db.execute("SELECT object FROM memory.facts('ana')").fetchall() == [("Porto",)]
        assert db.execute("SELECT * FROM memory.failures").fetchall() == []
