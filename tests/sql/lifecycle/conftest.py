"""These tests share one database, emptied before each, so that its backend stays warm."""

import shutil
from pathlib import Path

import pytest

from tests import catalog, cluster
from tests.support.person import Person


@pytest.fixture(scope="session")
def dsn(server, template):
    shutil.copy(Path(__file__).with_name("scripted.py"), server.downloads / "engine")
    return server.create_database("lifecycle", template)


@pytest.fixture(scope="session")
def warm_db(dsn):
    with cluster.connect(dsn) as db:
        yield db


@pytest.fixture
def db(warm_db):
    tables = warm_db.execute(catalog.TABLES)
    warm_db.execute(";".join(f"DELETE FROM {schema}.{table}" for schema, table in tables))
    yield warm_db
    warm_db.execute("RESET ROLE; SELECT pg_advisory_unlock_all()")
    warm_db.execute("DROP FUNCTION IF EXISTS refuse CASCADE")


@pytest.fixture
def ana(db):
    """A tenant in a database whose consolidator is scripted.py."""
    db.execute("SELECT memory.set_consolidator('scripted:consolidate')")
    return Person(db)
