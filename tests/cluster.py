"""Throwaway clusters on one cached runtime, for tests and benchmarks."""

import os
import shutil
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
from psycopg import sql
from psycopg.rows import namedtuple_row

from pg_memory_cli.embedded import programs
from pg_memory_cli.embedded.runtime import Runtime
from pg_memory_cli.embedded.server import DATABASE, Server, cache_folder
from pg_memory_cli.schema import extension, migrate
from pg_memory_cli.schema.sources import Sources

POSTGRES = os.environ.get("PG_MEMORY_TEST_POSTGRES", "17")
RUNTIME = Runtime(cache_folder() / f"test-runtime-{POSTGRES}", POSTGRES)
MODELS = cache_folder() / "test-models"
needs_cron = pytest.mark.skipif(not RUNTIME.has_cron, reason="this runtime has no pg_cron")
ROUTES = ["alembic", "extension"]


def connect(dsn, **options):
    return psycopg.connect(dsn, **{"autocommit": True, "row_factory": namedtuple_row, **options})


def provision():
    RUNTIME.provision(["sentence-transformers"])
    programs.make_private_folder(MODELS)


@contextmanager
def extension_files(sources=None):
    """Lend the runtime, which other runs share, the extension as these sources build it."""
    folder = RUNTIME.prefix / "share/extension"
    with RUNTIME.lock():
        extension.write(folder, sources or Sources())
        try:
            yield
        finally:
            for file in folder.glob("pg_memory*"):
                file.unlink()
            extension.write(folder, Sources())


def eventually(condition, seconds=60):
    """Wait until a function returns something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came to hold"
        time.sleep(0.05)
    return result


class Cluster(Server):
    """A server in a temporary folder. As a context manager it is started, then removed."""

    def __init__(self, settings=None, environment=None):
        settings = {"fsync": "off", "shared_buffers": "128MB", **(settings or {})}
        in_memory = settings["fsync"] == "off" and shutil.disk_usage("/dev/shm").free > 8 << 30
        folder = tempfile.mkdtemp(prefix="pgm-", dir="/dev/shm" if in_memory else "/tmp")
        super().__init__(Path(folder), RUNTIME)
        self.home.chmod(0o755)
        self.settings = settings
        self.environment = {"PG_MEMORY_MODELS": str(MODELS), **(environment or {})}

    def __enter__(self):
        self.copy_engine()
        self.create()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(immediate=True)
        shutil.rmtree(self.home)

    def binary(self, name):
        return self.runtime.binary(name)

    def run(self, program, *arguments, **options):
        """Run one of PostgreSQL's programs as the server's user, and return its output."""
        return programs.run(self.binary(program), *arguments, **programs.as_server(), **options)

    def create_database(self, name=DATABASE, template="template1"):
        """Create a database and return its DSN. The default name is where pg_cron lives."""
        statement = sql.SQL("CREATE DATABASE {} TEMPLATE {}")
        with connect(self.dsn("postgres")) as db:
            db.execute(statement.format(sql.Identifier(name), sql.Identifier(template)))
        return self.dsn(name)

    def enable_cron(self):
        """Create pg_cron in its database, which must exist."""
        self._tell_cron("CREATE EXTENSION IF NOT EXISTS pg_cron")

    def remove_jobs(self, database):
        self._tell_cron("DELETE FROM cron.job WHERE database = %s", [database])

    def _tell_cron(self, *statement):
        if self.runtime.has_cron:
            with connect(self.dsn()) as db:
                db.execute(*statement)

    def install(self, dsn, route="alembic", sources=None):
        """Install the schema. No model is fetched and no cell is scheduled."""
        if route == "alembic":
            migrate.upgrade(dsn, sources)
            return dsn
        with extension_files(sources), connect(dsn) as db:
            db.execute("CREATE SCHEMA IF NOT EXISTS extensions")
            db.execute("CREATE EXTENSION IF NOT EXISTS vector SCHEMA extensions")
            db.execute("CREATE EXTENSION IF NOT EXISTS pgcrypto SCHEMA extensions")
            db.execute("CREATE EXTENSION pg_memory CASCADE")
        return dsn


if __name__ == "__main__":
    provision()
