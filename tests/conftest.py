"""Each run has a cluster of its own, and each test a fresh copy of an installed database."""

import os
import signal
import uuid
import warnings
from contextlib import ExitStack

import psycopg
import pytest
from pytest_postgresql import factories

from pg_memory_cli.embedded.server import PORT, SUPERUSER
from tests import cluster


def pytest_configure():
    # Servers outlive the process that started them, so a terminated run must still tear down.
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption(
        "--route",
        choices=cluster.ROUTES,
        default="alembic",
        help="how to install; `extension` also puts pgvector in a schema off the search path",
    )


@pytest.fixture(scope="session")
def runtime():
    cluster.provision()
    return cluster.RUNTIME


@pytest.fixture(scope="session")
def server(runtime, pytestconfig):
    """The run's cluster. pg_cron lives in its database `memory`, apart from the tests' own."""
    with cluster.Cluster() as server:
        server.create_database()
        server.enable_cron()
        pytestconfig.option.postgresql_host = str(server.socket_folder)
        yield server


@pytest.fixture
def new_server(runtime):
    """Start further clusters: `new_server(settings={...}, environment={...})`."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(cluster.Cluster(**options))


postgresql_noproc = factories.postgresql_noproc(port=PORT, user=SUPERUSER, dbname="test")
postgresql = factories.postgresql("postgresql_noproc")


@pytest.fixture(scope="session")
def template(server, request):
    """The name of the installed database that tests get copies of."""
    name = request.getfixturevalue("postgresql_noproc").template_dbname
    dsn = server.install(server.dsn(name), request.config.getoption("route"))
    with server.runtime.lock(), cluster.connect(dsn) as db:
        try:
            db.execute("SELECT memory.fetch_model()")
        except psycopg.Error as error:
            warnings.warn(f"tests that need the model will fail: {error}", stacklevel=1)
    return name


@pytest.fixture
def dsn(server, template, request):
    """A fresh installed database with no cell scheduled."""
    connection = request.getfixturevalue("postgresql")
    name = connection.info.dbname
    connection.close()
    yield server.dsn(name)
    server.remove_jobs(name)


@pytest.fixture
def new_database(server):
    """Create empty databases in the run's cluster. Each call returns a DSN."""
    names = []

    def create():
        names.append(f"empty_{uuid.uuid4().hex}")
        return server.create_database(names[-1])

    yield create
    with cluster.connect(server.dsn()) as db:
        for name in names:
            server.remove_jobs(name)
            db.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def connect(dsn):
    """Open more connections: `connect()`, `connect(autocommit=False)`, `connect(user="app")`."""
    with ExitStack() as stack:

        def open_connection(**options):
            connection = cluster.connect(dsn, **options)
            stack.callback(connection.close)
            return connection

        yield open_connection


@pytest.fixture
def db(connect):
    """An autocommit superuser connection whose rows are named tuples."""
    return connect()


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    """Keep every test away from the developer's own database."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PG_MEMORY_DSN", raising=False)
        patch.setenv("PG_MEMORY_HOME", os.fspath(tmp_path_factory.mktemp("home")))
        yield
