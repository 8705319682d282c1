"""`recall`, `facts`, `why`, `status` and `run`."""

import json
import re
from datetime import UTC, datetime

import pytest

from pg_memory_cli.main import main
from pymem_shim import Memory


@pytest.fixture
def memory(db):
    return Memory(db)


@pytest.fixture
def command(dsn, monkeypatch, capsys):
    """Run the command, check its exit status, and return what it printed."""

    def run(*arguments, status=0):
        monkeypatch.setattr("sys.argv", ["pg-memory", *arguments, "--dsn", dsn])
        with pytest.raises(SystemExit) as exit:
            main()
        printed = capsys.readouterr()
        assert exit.value.code == status, printed.err
        return printed.out + printed.err

    return run


def test_recall_and_why_print_tables_or_json(memory, command):
    source = memory.stage("ana", "s", "user", "I keep bees.", metadata={"topic": "bees"})
    memory.stage("ana", "s", "user", "It rains.")
    heading, _, row = command("recall", "bees", "-n", "ana", "-k", "1").splitlines()
    assert heading.split() == ["id", "score", "kind", "occurred_at", "role", "content"]
    assert "I keep bees." in row

    options = ["--filter", '{"topic": "bees"}', "--kind", "turn", "--kind", "fact", "--json"]
    [found] = json.loads(command("recall", "rain", "-n", "ana", *options))
    assert (found["event_ids"], found["metadata"]) == ([source], {"topic": "bees"})
    answer = memory.stage("ana", "s", "assistant", "Bees.", recall_id=found["recall_id"])
    assert source in command("why", answer, "-n", "ana")
    assert json.loads(command("why", answer, "-n", "ana", "--json"))[0]["id"] == found["id"]

    assert command("recall", "bees", "-n", "ben") == "No memories.\n"
    assert "between 1 and 1000" in command("recall", "bees", "-n", "ana", "-k", "0", status=1)
    assert "--filter" in command("recall", "bees", "-n", "ana", "--filter", "{", status=2)


def test_facts_can_be_asked_as_of_a_day(memory, command):
    for town, year in [("Porto", 2020), ("Graz", 2024)]:
        since = datetime(year, 1, 1, tzinfo=UTC)
        memory.remember("ana", f"In {town}.", "fact", "user", "lives_in", town, occurred_at=since)
    assert "Graz" in command("facts", "-n", "ana")
    [then] = json.loads(command("facts", "-n", "ana", "--as-of", "2022-06-01", "--json"))
    assert then["object"] == "Porto"
    assert "--as-of" in command("facts", "-n", "ana", "--as-of", "soon", status=2)


def test_stored_text_cannot_drive_the_terminal(memory, command):
    text = "bees \x1b]0;title\x07 \x9b2J \u202e [bold]loud[/bold] [/oops] :bee: \r\n99 fake row"
    memory.stage("ana", "s", "user", text, speaker="\x1b[31m")
    table = command("recall", "bees", "-n", "ana")
    as_json = command("recall", "bees", "-n", "ana", "--json")
    assert not re.search("[\x1b\x07\x9b\u202e\r]", table + as_json)
    assert "[bold]loud[/bold] [/oops] :bee: 99 fake row" in table
    assert json.loads(as_json)[0]["content"] == text


def test_check_fails_while_a_cell_is_late_and_run_mends_it(memory, db, command):
    assert "realtime" in command("status", "--check")
    memory.stage("ana", "s", "user", "I keep bees.")
    db.execute("UPDATE memory_private.task SET queued_at = now() - interval '1 day'")
    assert "late or failing: realtime" in command("status", "--check", status=1)
    assert json.loads(command("status", "--json"))[0]["lag"] >= 86400

    command("run", "consolidate", "--min-age", "0")
    command("run", "realtime")
    command("run", "maintenance")
    rows = json.loads(command("status", "--check", "--json"))
    assert [(row["backlog"], row["problem"]) for row in rows] == [(0, None)] * 3
    assert "only to consolidate" in command("run", "realtime", "--min-age", "0", status=2)
