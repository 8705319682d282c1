"""Freezing a release, and upgrading from one. The next release is invented in a copy."""

import shutil
from importlib import metadata

import psycopg
import pytest

from pg_memory_cli.errors import CommandError
from pg_memory_cli.install import set_up
from pg_memory_cli.schema import migrate
from pg_memory_cli.schema.freeze import changed_steps, freeze
from pg_memory_cli.schema.sources import Sources
from pg_memory_cli.schema.state import installed
from tests import catalog
from tests.cluster import ROUTES, connect, extension_files


@pytest.fixture
def copy(tmp_path):
    for folder in ("sql", "plpython/wrappers", "migrations"):
        shutil.copytree(Sources().root / folder, tmp_path / folder)
    shutil.copy(Sources().root / "pyproject.toml", tmp_path)
    return Sources(tmp_path)


@pytest.fixture
def next_release(copy):
    freeze(copy, "99.0.0")
    (copy.root / "sql/tables/000_sorts_first.sql").write_text(
        "ALTER TABLE memory_private.tenant ADD COLUMN mood text;"
    )
    (copy.root / "sql/routines/99_new.sql").write_text(
        "CREATE OR REPLACE FUNCTION memory.moods() RETURNS bigint LANGUAGE sql\n"
        "RETURN (SELECT count(mood) FROM memory_private.tenant);"
    )
    return copy


def test_no_frozen_step_has_changed():
    assert changed_steps(Sources()) == []


def test_the_package_has_the_version_of_its_schema():
    assert metadata.version("pg-memory") == Sources().version


def test_a_change_to_a_frozen_step_is_noticed(copy):
    freeze(copy, "99.0.0")
    edited, removed, *_ = copy.steps_up_to(copy.version)
    assert changed_steps(copy) == []
    assert 'version = "99.0.0"' in (copy.root / "pyproject.toml").read_text()

    edited.write_text(edited.read_text() + "\n")
    removed.unlink()

    assert changed_steps(copy) == [edited.name, removed.name]
    with pytest.raises(CommandError, match=edited.name):
        freeze(copy, "99.1.0")


@pytest.mark.parametrize("version", ["", "next", "1.0", "0.0.1", Sources().version])
def test_freeze_needs_a_later_version(copy, version):
    with pytest.raises(CommandError, match="next version"):
        freeze(copy, version)


@pytest.mark.parametrize("route", ROUTES)
def test_an_upgrade_equals_a_fresh_install(server, new_database, next_release, route):
    fresh = server.install(new_database(), route, next_release)
    upgraded = server.install(new_database(), route)
    with connect(upgraded) as db:
        db.execute("SELECT memory.stage('ana', 's', 'user', 'I keep bees')")

        with extension_files(next_release):
            set_up(db, upgraded, sources=next_release)

        assert installed(db) == (route, "99.0.0")
        assert db.execute("SELECT * FROM memory.recall('ana', 'bees')").rowcount == 1
    assert "function memory.moods()" in catalog.objects(upgraded)
    assert catalog.objects(upgraded) == catalog.objects(fresh)


def test_a_failed_upgrade_changes_nothing(server, new_database, next_release):
    dsn = server.install(new_database())
    before = catalog.objects(dsn)
    (next_release.root / "sql/routines/99_newer.sql").write_text("SELECT 1 / 0;")

    with pytest.raises(psycopg.errors.DivisionByZero):
        migrate.upgrade(dsn, next_release)

    assert catalog.objects(dsn) == before


def test_a_newer_database_is_refused(server, new_database, next_release):
    dsn = server.install(new_database(), sources=next_release)

    with pytest.raises(CommandError, match="upgrade the pg-memory package"):
        migrate.upgrade(dsn)


def test_a_database_with_other_tables_for_the_same_version_is_refused(server, new_database, copy):
    dsn = server.install(new_database())
    (copy.root / "sql/tables/999_extra.sql").write_text("CREATE TABLE memory_private.extra ();")

    with pytest.raises(CommandError, match="unreleased"):
        migrate.upgrade(dsn, copy)
