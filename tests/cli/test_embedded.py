"""The embedded server through its commands. Runtime and model come from the shared cache."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg
import pytest

from pg_memory_cli.embedded import pg_cron
from pg_memory_cli.embedded.server import Server
from pg_memory_cli.errors import CommandError
from pg_memory_cli.install import choose_embedder
from pymem_shim.dsn import NoDatabase, default_dsn
from tests import cluster
from tests.cluster import connect, eventually, needs_cron

PROGRAM = [sys.executable, "-m", "pg_memory_cli"]


def command(*arguments):
    result = subprocess.run([*PROGRAM, *arguments], capture_output=True, text=True, umask=0o077)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@pytest.fixture
def use_home(runtime, template, monkeypatch):
    """Make a path the home, and afterwards remove all that its server left."""
    servers = []

    def use(home):
        monkeypatch.setenv("PG_MEMORY_HOME", str(home))
        monkeypatch.setenv("PG_MEMORY_RUNTIME", str(runtime.prefix))
        monkeypatch.setenv("PG_MEMORY_MODELS", str(cluster.MODELS))
        servers.append(Server(home))
        return servers[-1]

    yield use
    for server in servers:
        server.stop(immediate=True)
        shutil.rmtree(server.downloads, ignore_errors=True)


@needs_cron
def test_an_awkward_home_from_first_run_to_restart(use_home, tmp_path):
    tmp_path.chmod(0o700)
    server = use_home(tmp_path / "it's a home" / ("long" * 40))
    (server.home / "data.new/left by an interrupted run").mkdir(parents=True)
    with pytest.raises(NoDatabase, match="pg-memory up"):
        default_dsn()

    racers = [subprocess.Popen([*PROGRAM, "up"], stdout=subprocess.PIPE, text=True) for _ in "ab"]
    dsn = server.dsn()
    assert [racer.communicate()[0] for racer in racers] == [f"{dsn}\n"] * 2
    assert default_dsn() == command("dsn") == dsn
    assert tmp_path.stat().st_mode & 0o777 == 0o700

    with connect(dsn) as db:
        db.execute("SELECT memory.stage('ana', 's', 'user', 'I keep bees')")
        eventually(
            lambda: db.execute("SELECT FROM memory.memories WHERE embedding NOTNULL").rowcount
        )
        db.execute("SELECT memory.unschedule()")
    command("down")
    with pytest.raises(NoDatabase):
        default_dsn()

    assert command("up") == dsn
    assert (
        command("psql", "-Atc", "SELECT content FROM memory.recall('ana', 'hives')")
        == "I keep bees"
    )
    assert command("psql", "-Atc", "SELECT count(*) FROM cron.job") == "0"


@needs_cron
def test_the_demo_runs_twice_and_survives_a_crash(use_home):
    server = use_home(Path(tempfile.mkdtemp(prefix="pgm-", dir="/tmp")) / "home")
    server.home.parent.chmod(0o755)
    for _ in range(2):
        staged, recalled, changed, audited = re.split(r"\n[356]\. ", command("demo"))
        server.stop(immediate=True)

        assert "Embedded by pg_cron" in staged
        assert re.search("Where am I based.*Lisbon.*printer error.*ERR_SPOOL", recalled, re.DOTALL)
        assert re.search(r"Redis.*True", changed)
        assert re.search(r"Postgres.* [0-9a-f]{10}", audited)
    shutil.rmtree(server.home.parent)


def test_only_the_owner_can_connect(server):
    assert server.socket_folder.stat().st_mode & 0o777 == 0o700
    with connect(server.dsn()) as db:
        assert db.execute("SHOW listen_addresses").fetchone() == ("",)


def test_the_log_holds_nothing_that_was_said(server, db):
    for statement in ["SELECT 1 / 0, %s::text", "SELECT memory.stage('ana', 's', 'nobody', %s)"]:
        with pytest.raises(psycopg.DataError):
            db.execute(statement, ["quillfen"])
    with pytest.raises(psycopg.DataError):
        db.execute("SELECT 1 / 0, 'quillfen'")

    assert "division by zero" in server.log.read_text()
    assert "quillfen" not in server.log.read_text()


def test_the_server_sees_api_keys_but_not_the_callers_python(new_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-a-key")
    monkeypatch.setenv("PYTHONPATH", "/elsewhere")
    with connect(new_server().dsn("postgres")) as db:
        db.execute("CREATE EXTENSION plpython3u")
        db.execute(
            "CREATE FUNCTION variable(name text) RETURNS text LANGUAGE plpython3u "
            "AS 'import os; return os.environ[name]'"
        )
        key, path = db.execute(
            "SELECT variable('OPENAI_API_KEY') a, variable('PYTHONPATH') b"
        ).fetchone()

    assert key == "not-a-key"
    assert "/elsewhere" not in path


def test_a_stale_pid_file_names_no_server(server, tmp_path):
    copy = Server(tmp_path)
    copy.data.mkdir()
    shutil.copy(server.data / "postmaster.pid", copy.data)

    assert not copy.stop()
    assert server.postmaster()


def test_the_engine_is_copied_again_only_when_it_changes(use_home, tmp_path):
    server = use_home(tmp_path / "home")
    engine = tmp_path / "pg_memory_engine"
    engine.mkdir()
    (engine / "old.py").touch()
    assert [server.copy_engine(engine), server.copy_engine(engine)] == [True, False]

    (engine / "old.py").rename(engine / "new.py")

    assert server.copy_engine(engine)
    assert [file.name for file in server.downloads.glob("engine/*/*.py")] == ["new.py"]


def test_source_with_the_wrong_checksum_is_refused(tmp_path):
    (tmp_path / "source.tar.gz").write_bytes(b"not pg_cron")

    with pytest.raises(CommandError, match="wrong checksum"):
        pg_cron.download([(tmp_path / name).as_uri() for name in ("absent", "source.tar.gz")])


@pytest.mark.parametrize(
    ("model", "runtime", "chosen"),
    [
        (None, None, None),
        ("intfloat/e5-small-v2", None, ("intfloat/e5-small-v2", "sentence-transformers")),
        ("Xenova/all-MiniLM-L6-v2", None, ("Xenova/all-MiniLM-L6-v2", "onnx")),
        (None, "onnx", ("Xenova/all-MiniLM-L6-v2", "onnx")),
    ],
)
def test_either_half_chooses_an_embedder(model, runtime, chosen):
    assert choose_embedder(model, runtime) == chosen
