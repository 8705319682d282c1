import pytest

from pymem_shim import Memory


@pytest.fixture
def memory(dsn):
    with Memory(dsn) as client:
        yield client


@pytest.fixture
def drop_connections(db):
    """End every other connection to the test's database."""
    return lambda: db.execute(
        """SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
        WHERE datname = current_database() AND pid <> pg_backend_pid()"""
    )
