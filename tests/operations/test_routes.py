"""Alembic and CREATE EXTENSION install the same thing, and neither drops data unasked."""

import subprocess
import sys

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from pg_memory_cli.errors import CommandError
from pg_memory_cli.schema import migrate
from pg_memory_cli.schema.removal import remove
from pg_memory_cli.schema.sources import Sources
from tests import catalog
from tests.cluster import ROUTES, connect, extension_files, needs_cron

STAGE = "SELECT memory.stage('ana', 's', 'user', 'I keep bees')"
EVERYTHING = "SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'memory%'"


@pytest.fixture(params=ROUTES)
def installed(request, server, new_database):
    with connect(server.install(new_database(), request.param)) as db:
        yield db


def test_make_install_and_alembic_give_the_same_catalog(server, new_database, tmp_path):
    by_alembic, by_extension = server.install(new_database()), new_database()
    with extension_files(), connect(by_extension) as db:
        make = ["make", f"PG_CONFIG={server.binary('pg_config')}", f"BUILD={tmp_path}/build"]
        subprocess.run([*make, "uninstall"], cwd=Sources().root, check=True)
        assert not db.execute(
            "SELECT FROM pg_available_extensions WHERE name = 'pg_memory'"
        ).rowcount
        subprocess.run([*make, "install"], cwd=Sources().root, check=True)
        db.execute("CREATE EXTENSION pg_memory CASCADE")

    assert "table memory.staging" in catalog.objects(by_alembic)
    assert catalog.objects(by_extension) == catalog.objects(by_alembic)


def test_alembic_finds_the_extensions_in_a_schema_off_the_path(server, new_database):
    dsn = new_database()
    with connect(dsn) as db:
        db.execute('CREATE SCHEMA "Third party"')
        db.execute('CREATE EXTENSION vector SCHEMA "Third party"')
        db.execute('CREATE EXTENSION pgcrypto SCHEMA "Third party"')
        server.install(dsn)
        db.execute("SELECT memory.fetch_model()")
        db.execute(STAGE)
        db.execute("CALL memory.run_realtime()")

        assert (
            db.execute("SELECT * FROM memory.recall('ana', 'hives')").fetchone().content
            == "I keep bees"
        )


def test_installs_at_once_and_again_change_nothing(server, new_database):
    once, repeatedly = server.install(new_database()), new_database()
    command = [
        sys.executable,
        "-c",
        f"from {migrate.__name__} import upgrade; upgrade({repeatedly!r})",
    ]
    assert [run.wait() for run in [subprocess.Popen(command) for _ in range(2)]] == [0, 0]

    with connect(repeatedly, autocommit=False) as writer:
        writer.execute(STAGE)
        # Times out if it replaces anything that the open transaction uses.
        migrate.upgrade(make_conninfo(repeatedly, options="-c lock_timeout=5s"))

    assert catalog.objects(repeatedly) == catalog.objects(once)


def test_install_leaves_someone_elses_schema_alone(new_database):
    dsn = new_database()
    with connect(dsn) as db:
        db.execute("CREATE SCHEMA memory CREATE TABLE notes (text text)")

    with pytest.raises(CommandError, match="not pg_memory's"):
        migrate.upgrade(dsn)


@pytest.mark.parametrize("route", ROUTES)
def test_install_refuses_a_schema_that_an_ordinary_role_owns(server, new_database, route):
    dsn = new_database()
    with connect(dsn) as db:
        db.execute("CREATE SCHEMA memory AUTHORIZATION pg_monitor")

    with pytest.raises(psycopg.errors.InsufficientPrivilege, match="not a superuser"):
        server.install(dsn, route)


@needs_cron
def test_uninstall_drops_data_only_when_asked(installed):
    installed.execute(STAGE)
    installed.execute("SELECT memory.schedule('0 0 1 1 *')")

    with pytest.raises(CommandError, match="--drop-data"):
        remove(installed, drop_data=False)
    assert installed.execute("SELECT * FROM memory.history('ana', 's')").rowcount == 1
    assert installed.execute("SELECT * FROM memory_private.cron_jobs()").rowcount == 3

    assert remove(installed, drop_data=True)
    assert installed.execute(EVERYTHING).fetchone().count == 0
    assert not remove(installed, drop_data=True)


def test_uninstall_keeps_what_users_built_on_it(installed):
    installed.execute("CREATE VIEW public.report AS SELECT kind FROM memory.memories")
    with pytest.raises(CommandError, match="view report"):
        remove(installed, drop_data=True)

    installed.execute("DROP VIEW public.report")
    assert remove(installed, drop_data=False)


@needs_cron
def test_drop_extension_needs_cascade_to_delete_data(server, new_database):
    with connect(server.install(new_database(), "extension")) as db, connect(server.dsn()) as cron:
        db.execute(STAGE)
        db.execute("SELECT memory.schedule('0 0 1 1 *')")
        db.execute("CREATE EXTENSION citext")
        db.execute("DROP EXTENSION citext")

        with pytest.raises(psycopg.errors.DependentObjectsStillExist, match="holds data"):
            db.execute('drop extension if exists "pg_memory"')
        db.execute("DROP EXTENSION pg_memory CASCADE")

        assert not cron.execute(
            "SELECT FROM cron.job WHERE database = %s", [db.info.dbname]
        ).rowcount
