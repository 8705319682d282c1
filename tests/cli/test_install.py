"""`install`, `doctor` and `uninstall` on a server of the user's own."""

import subprocess
import sys

from tests.cluster import connect, needs_cron

JOBS = "SELECT cell, schedule FROM memory_private.cron_jobs()"


def command(name, dsn, *arguments):
    program = [sys.executable, "-m", "pg_memory_cli", name, "--dsn", dsn, *arguments]
    return subprocess.run(program, capture_output=True, text=True)


@needs_cron
def test_install_schedules_and_keeps_a_chosen_cadence(new_database):
    dsn = new_database()
    before = command("doctor", dsn)
    assert (before.returncode, "Run: pg-memory install" in before.stdout) == (1, True)

    assert command("install", dsn).returncode == 0
    with connect(dsn) as db:
        assert dict(db.execute(JOBS).fetchall())["realtime"] == "1 seconds"
        db.execute("SELECT memory.schedule(consolidate => '0 3 * * *')")
        assert command("install", dsn).returncode == 0
        assert dict(db.execute(JOBS).fetchall())["consolidate"] == "0 3 * * *"

    after = command("doctor", dsn)
    assert {line.split()[0] for line in after.stdout.splitlines()} == {"ok"}, after.stdout
    assert command("uninstall", dsn).stderr == "pg_memory is removed.\n"


@needs_cron
def test_each_missing_part_is_named_with_its_remedy(new_server, template):
    server = new_server(settings={"shared_preload_libraries": ""}, environment={"PYTHONPATH": ""})
    dsn = server.create_database()

    no_engine = command("install", dsn)
    assert no_engine.returncode == 1
    assert "lacks pg_memory_engine" in no_engine.stderr
    assert "-m pip install 'pg-memory[server]" in no_engine.stderr
    with connect(dsn) as db:
        assert [row.extname for row in db.execute("TABLE pg_extension")] == ["plpgsql"]

    del server.environment["PYTHONPATH"]
    server.restart()
    no_cron = command("install", dsn)
    assert no_cron.returncode == 0
    assert "pg-memory worker" in no_cron.stderr
    with connect(dsn) as db:
        db.execute("CALL memory.run_maintenance()")
        db.execute("SELECT memory.unschedule()")
        assert db.execute(JOBS).fetchall() == []

    server.settings |= {"shared_preload_libraries": "pg_cron", "cron.host": str(server.home)}
    server.environment["PG_MEMORY_MODELS"] = str(server.home / "models")
    server.restart()
    report = command("doctor", dsn)
    assert report.returncode == 1
    assert "the model does not run" in report.stdout
    assert "Set cron.host" in report.stdout


def test_install_needs_a_superuser(db, dsn):
    db.execute("CREATE ROLE ordinary_installer LOGIN")

    result = command("install", dsn.replace("postgres@", "ordinary_installer@"))

    assert result.returncode == 1
    assert "ordinary_installer is not a superuser" in result.stderr


def test_a_failure_is_one_message(server):
    result = command("install", server.dsn("absent"))

    assert result.returncode == 1
    assert result.stderr.startswith("error: ")
    assert 'database "absent" does not exist' in result.stderr
