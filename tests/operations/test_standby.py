"""A streaming standby, before and after it is promoted."""

import shutil

import psycopg
import pytest

from tests.cluster import connect, eventually, needs_cron

CELLS = ["run_realtime()", "serve_realtime()", "run_consolidate('0')", "run_maintenance()"]
RECALL = "SELECT * FROM memory.recall('ana', %s, as_of => '2100-01-01Z')"
BACKLOG = "SELECT cell, backlog FROM memory.status()"


def follow(primary, standby):
    standby.stop(immediate=True)
    shutil.rmtree(standby.data)
    standby.data.mkdir(mode=0o700)
    shutil.chown(standby.data, primary.data.owner(), primary.data.group())
    options = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync"]
    primary.run("pg_basebackup", "--dbname", primary.dsn(), "--pgdata", standby.data, *options)
    standby.start()


def take_over_socket(primary, standby):
    """The jobs name a socket folder, which on two machines would have the same path."""
    shutil.rmtree(primary.socket_folder, ignore_errors=True)
    primary.socket_folder.symlink_to(standby.socket_folder)


def catch_up(writer, reader):
    [position] = writer.execute("SELECT pg_current_wal_lsn()").fetchone()
    replayed = "SELECT WHERE pg_last_wal_replay_lsn() >= %s"
    eventually(lambda: reader.execute(replayed, [position]).rowcount)


def stage(db, content):
    db.execute("SELECT memory.stage('ana', 's', 'user', %s)", [content])


def places(db):
    return [fact.object for fact in db.execute("SELECT * FROM memory.facts('ana')")]


@needs_cron
def test_a_standby_answers_and_runs_the_cells_once_promoted(new_server):
    primary, standby = new_server(settings={"cron.launch_active_jobs": "off"}), new_server()
    with connect(primary.install(primary.create_database())) as writer:
        writer.execute("SELECT memory.fetch_model()")
        writer.execute("SELECT memory.schedule()")
        follow(primary, standby)
        stage(writer, "I live in Porto.")
        stage(writer, "My spaniel chewed the sofa.")
        writer.execute("CALL memory.run_consolidate('0')")
        writer.execute("CALL memory.run_realtime()")
        stage(writer, "I moved to Oslo.")
        ranked = [(row.id, row.score) for row in writer.execute(RECALL, ["puppy"])]
        backlog = dict(writer.execute(BACKLOG).fetchall())
        db = connect(standby.dsn())
        catch_up(writer, db)

    with db:
        rows = db.execute(RECALL, ["puppy"]).fetchall()
        assert [(row.id, row.score) for row in rows] == ranked
        assert "spaniel" in rows[0].content
        assert {row.recall_id for row in rows} == {None}
        assert db.execute(RECALL, ["Oslo"]).fetchone().content == "I moved to Oslo."
        context = db.execute("SELECT * FROM memory.context('ana', 'Where?', 's')").fetchone()
        assert context.recall_id is None
        assert "Oslo" in context.prompt
        assert "Porto" in places(db)
        with pytest.raises(psycopg.errors.ReadOnlySqlTransaction):
            stage(db, "Hello")
        for cell in CELLS:
            db.execute(f"CALL memory.{cell}")
        assert dict(db.execute(BACKLOG).fetchall()) == backlog
        assert backlog["realtime"] == 1

        primary.stop(immediate=True)
        take_over_socket(primary, standby)
        db.execute("SELECT pg_promote()")
        eventually(lambda: dict(db.execute(BACKLOG).fetchall())["realtime"] == 0)
        db.execute("CALL memory.run_consolidate('0')")
        assert "Oslo" in places(db)
        assert "Porto" not in places(db)
        assert db.execute(RECALL, ["puppy"]).fetchone().recall_id is not None
