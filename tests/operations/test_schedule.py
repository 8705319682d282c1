"""The pg_cron jobs. In the run's cluster pg_cron lives in another database than the test's."""

import psycopg
import pytest

from tests import cluster
from tests.cluster import eventually

pytestmark = cluster.needs_cron

NEVER = "0 0 29 2 *"
JOBS = "SELECT cell, schedule FROM memory_private.cron_jobs()"
EMBEDDED = "SELECT FROM memory.memories WHERE embedding IS NOT NULL"
WORKERS = """
SELECT FROM pg_stat_activity
WHERE datname = current_database() AND starts_with(query, 'CALL memory.serve_realtime')
"""


def jobs(db):
    return dict(db.execute(JOBS).fetchall())


@pytest.fixture(params=["elsewhere", "here", "in background workers"])
def with_cron(request):
    """A database beside pg_cron's, and pg_cron's own before the extension is created in it."""
    if request.param == "elsewhere":
        yield request.getfixturevalue("db")
        return
    request.getfixturevalue("template")
    settings = {
        "client_connection_check_interval": "0",
        "cron.use_background_workers": "off" if request.param == "here" else "on",
    }
    server = request.getfixturevalue("new_server")(settings=settings)
    with cluster.connect(server.install(server.create_database())) as db:
        yield db


def test_an_admin_schedules_the_cells_and_stops_them(with_cron):
    db = with_cron
    db.execute("SET ROLE memory_admin")
    db.execute("SELECT memory.schedule()")
    db.execute("SELECT memory.schedule()")
    db.execute("SELECT memory.stage('ana', 's', 'user', 'I keep bees')")
    db.execute("RESET ROLE")

    assert jobs(db) == {
        "realtime": "1 seconds",
        "consolidate": "*/5 * * * *",
        "maintenance": "17 * * * *",
    }
    eventually(lambda: db.execute(EMBEDDED).rowcount)
    assert db.execute(WORKERS).rowcount == 1

    db.execute("SET ROLE memory_admin")
    db.execute("SELECT memory.unschedule()")
    db.execute("SELECT memory.unschedule()")
    db.execute("RESET ROLE")
    assert jobs(db) == {}
    eventually(lambda: not db.execute(WORKERS).rowcount)


def test_a_writer_may_not_schedule(db):
    db.execute("SET ROLE memory_writer")
    for function in ("schedule", "unschedule"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            db.execute(f"SELECT memory.{function}()")


@pytest.mark.parametrize("cadence", ["nightly", "", "1'); DELETE FROM cron.job; --", "%s \\"])
def test_a_bad_cadence_changes_no_job(db, cadence):
    db.execute("SELECT memory.schedule(%s, %s, %s)", [NEVER] * 3)

    with pytest.raises(psycopg.errors.InvalidParameterValue, match="invalid schedule"):
        db.execute("SELECT memory.schedule(maintenance => %s)", [cadence])

    assert list(jobs(db).values()) == [NEVER] * 3


def test_each_database_has_jobs_of_its_own(server, template, db):
    name = "it's 100% \\ another"
    with cluster.connect(server.create_database(name, template)) as other:
        db.execute("SELECT memory.schedule(%s)", [NEVER])
        other.execute("SELECT memory.schedule(%s, '0 3 * * *')", [NEVER])
        assert jobs(other)["consolidate"] == "0 3 * * *"

        other.execute("SELECT memory.unschedule()")
        assert jobs(other) == {}
    assert jobs(db)["consolidate"] == "*/5 * * * *"


def test_only_our_old_runs_are_trimmed(server, db):
    with cluster.connect(server.dsn()) as cron:
        cron.execute(
            """
            INSERT INTO cron.job_run_details (database, command, end_time) VALUES
                (%(ours)s, 'CALL memory.long_ago()', now() - interval '9 days'),
                (%(ours)s, 'CALL memory.run_maintenance()', now()),
                (%(ours)s, 'VACUUM', now() - interval '9 days')
            """,
            {"ours": db.info.dbname},
        )
        db.execute("SELECT memory_private.trim_cron_runs('7 days')")

        query = "SELECT command FROM cron.job_run_details WHERE database = %s"
        left = {row.command for row in cron.execute(query, [db.info.dbname])}
    assert {"CALL memory.run_maintenance()", "VACUUM"} <= left
    assert "CALL memory.long_ago()" not in left
