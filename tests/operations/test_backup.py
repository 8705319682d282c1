"""pg_dump and pg_restore into a new cluster, by the steps in docs/install.md."""

import psycopg
import pytest

from pg_memory_cli.embedded.programs import run
from tests import catalog
from tests.cluster import ROUTES, connect, eventually, extension_files, needs_cron

WORKLOAD = """
CREATE ROLE app LOGIN IN ROLE memory_writer
SELECT memory.grant_namespace('app', 'ana')
SELECT memory.configure('staging_retention', '3 days')
SELECT memory.set_ranking('plain', '{"cosine": 1}')
SELECT memory.stage('ana', 'a', 'user', 'I live in Porto.', occurred_at => '2024-01-01Z')
SELECT memory.stage('ana', 'b', 'user', 'I moved to Oslo.', occurred_at => '2024-06-01Z')
SELECT memory.stage('ana', 'b', 'user', 'My locker word is quillfen.', event_id => 'erased')
SELECT memory.stage('bo', 'a', 'user', 'I keep bees.')
SELECT memory.remember('ana', 'Prefers window seats', kind => 'preference')
SELECT memory.add_document('ana', 'manual', 'Descale the kettle every month.')
SELECT memory.set_state('ana', 'b', 'step', '3')
CALL memory.run_consolidate('0')
CALL memory.run_realtime()
SELECT memory.forget_event('ana', 'erased')
SELECT memory.stage('ana', 'b', 'assistant', 'In Oslo.', event_id => 'answer', recall_id => (SELECT recall_id FROM memory.recall('ana', 'Where do I live?') LIMIT 1))
SELECT memory.stage('ana', 'c', 'user', 'I have a dog.')
"""  # noqa: E501
READS = [
    """SELECT id, content, score, superseded
       FROM memory.recall('ana', 'Where do I live?', as_of => '2100-01-01Z')""",
    "SELECT * FROM memory.facts('ana')",
    "SELECT * FROM memory.why('ana', 'answer')",
    "SELECT memory.get_state('ana', 'b', 'step')",
]
BACKLOG = "SELECT cell, backlog FROM memory.status() ORDER BY cell"


def answers(dsn):
    with connect(dsn, user="app", options="-c default_transaction_read_only=on") as db:
        return [db.execute(query).fetchall() for query in READS]


@pytest.mark.parametrize("route", ROUTES)
@needs_cron
def test_a_dump_restores_into_a_new_cluster(new_server, tmp_path, route):
    old, new = new_server(), new_server()
    with connect(old.install(old.create_database(), route)) as db:
        db.execute("SELECT memory.fetch_model()")
        for statement in WORKLOAD.strip().splitlines():
            db.execute(statement)
        db.execute("SELECT memory.schedule('0 0 1 1 *', '0 0 1 1 *', '0 0 1 1 *')")
        backlog = db.execute(BACKLOG).fetchall()

    roles, dump = tmp_path / "roles.sql", tmp_path / "memory.dump"
    run(old.binary("pg_dumpall"), "--roles-only", "--dbname", old.dsn(), "--file", roles)
    run(old.binary("pg_dump"), "--format=custom", "--dbname", old.dsn(), "--file", dump)
    run(new.binary("psql"), "--dbname", new.dsn("postgres"), "--file", roles)
    with extension_files():
        run(new.binary("pg_restore"), "--exit-on-error", "--dbname", new.create_database(), dump)

    assert catalog.rows(new.dsn()) == catalog.rows(old.dsn())
    assert catalog.objects(new.dsn()).keys() == catalog.objects(old.dsn()).keys()
    assert all(answers(old.dsn()))
    assert answers(new.dsn()) == answers(old.dsn())
    with connect(new.dsn(), user="app") as app, pytest.raises(psycopg.errors.InsufficientPrivilege):
        app.execute("SELECT * FROM memory.recall('bo', 'bees')")

    old.stop(immediate=True)
    with connect(new.dsn()) as db:
        assert db.execute(BACKLOG).fetchall() == backlog
        assert dict(backlog)["realtime"] > 0
        db.execute("SELECT memory.schedule()")
        eventually(lambda: dict(db.execute(BACKLOG).fetchall())["realtime"] == 0)
        db.execute("CALL memory.run_consolidate('0')")
        assert db.execute("SELECT FROM memory.facts('ana') WHERE object LIKE '%dog%'").rowcount
