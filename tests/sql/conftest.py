"""A namespace of its own is all that most tests need, and a warm backend has its models loaded."""

import uuid

import pytest

from tests import cluster
from tests.support.tenant import Tenant


@pytest.fixture(scope="session")
def shared_db(server, template):
    with cluster.connect(server.create_database("shared", template)) as db:
        yield db


@pytest.fixture
def new_tenant(shared_db):
    """Make namespaces in a database that tests share. For settings or queues, use `db`."""
    made = []

    def make(namespace=None):
        made.append(Tenant(shared_db, namespace or uuid.uuid4().hex))
        return made[-1]

    yield make
    for tenant in made:
        tenant.forget_namespace()


@pytest.fixture
def tenant(new_tenant):
    return new_tenant()
