"""export_namespace and import_namespace: a copy answers as its original does."""

import json
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from pymem_shim import AccessDenied, Error, InvalidArgument, LimitExceeded, Memory
from tests.support.model_server import Failure, ModelServer

START = datetime(2025, 3, 1, 12, tzinfo=UTC)
NOW = timedelta(0)
MANUAL = "\n\n".join(f"Step {n}. Turn valve {n} until it clicks. " * 12 for n in range(6))
LONG_TURN = "The weather was dull all week. " * 80 + "My locker code is kept under the teapot."
IDS = {"id", "recall_id", "namespace", "embedding", "signals"}


def say(memory, session, day, content, role="user", **more):
    return memory.stage("ana", session, role, content, None, START + timedelta(days=day), **more)


def settle(memory):
    memory.run_consolidate(NOW)
    memory.run_realtime()


def id_of(db, kind, text, namespace="ana"):
    query = (
        "SELECT id FROM memory.memories WHERE namespace = %s AND kind = %s AND content LIKE %s "
        "ORDER BY id"
    )
    return db.execute(query, [namespace, kind, f"%{text}%"]).fetchone().id


def without_ids(rows):
    return [
        {
            name: round(value, 3) if name == "score" else value
            for name, value in row._asdict().items()
            if name not in IDS
        }
        for row in rows
    ]


def memories(db, namespace):
    rows = db.execute("SELECT * FROM memory.memories WHERE namespace = %s", [namespace])
    return sorted(without_ids(rows), key=lambda row: (row["recorded_at"], row["content"]))


def copy(memory, source="ana", target="copy", batch=1000):
    lines = memory.export_namespace(source)
    parts = [lines[at : at + batch] for at in range(0, len(lines), batch)]
    return sum(memory.import_namespace(target, part) for part in parts)


@pytest.fixture
def memory(db):
    return Memory(db)


def live_a_life(db, memory):
    """Fill `ana` with one of everything, and return the event ids of its answers."""
    memory.set_timezone("ana", "Asia/Tokyo")
    say(memory, "s1", 0, "Be brief.", "system")
    say(memory, "s1", 0.001, "I live in Lisbon. I have a dog.", metadata={"price": 1.5, "x": None})
    say(memory, "s1", 0.002, LONG_TURN)
    say(memory, "s2", 30, "I moved to Porto last week. I speak Czech.", speaker="Ana")
    say(memory, "s3", 40, "I live in Oslo.")
    secret = say(memory, "s3", 40.001, "My PIN is 4417.")
    say(memory, "s4", 41, "I work at Halvorsen Freight.", agent="planner")
    say(memory, "s5", 42, "We talked about nothing much.")
    settle(memory)
    with ModelServer() as llm:
        fact = {"subject": "user", "predicate": "plays", "object": "oboe", "support_span": "oboe"}
        llm.script({"summary": "Music.", "facts": [fact]}, Failure(400))
        memory.set_llm("openai", "scripted", {"base_url": llm.base_url()})
        memory.set_consolidator("llm")
        for session in "s6", "s7":
            say(memory, session, 43, "The oboe came out again.")
            memory.run_consolidate(NOW)
        memory.set_consolidator("builtin")
    for colour in "red", "green", "red":
        memory.remember("ana", f"Likes {colour}.", None, None, "favourite_colour", colour, 1, START)
    for day in 1, 2:
        memory.remember("ana", f"Ran race {day}.", "event", occurred_at=START + timedelta(day))
    memory.configure("archive_after", "0")
    memory.run_maintenance()
    memory.add_document("ana", "manual", MANUAL, {"shelf": 3})
    memory.add_document("ana", "memo", "The boiler is serviced in May.")
    memory.run_realtime()

    answers = []
    for query in "locker code teapot", "When is the boiler serviced?", "What is my PIN?":
        hits = memory.recall("ana", query, 6)
        answers.append(say(memory, "s8", 50, f"On {query}", "assistant", recall_id=hits[0][0]))
    memory.add_document("ana", "memo", "The boiler is serviced in June.")
    memory.run_realtime()
    memory.retract("ana", id_of(db, "fact", "Czech"), "a mistake")
    memory.forget_memory("ana", id_of(db, "fact", "dog"))
    memory.forget_memory("ana", id_of(db, "episode", "nothing much"))
    memory.forget_memory("ana", id_of(db, "document", "valve 3"))
    memory.forget_event("ana", secret)
    memory.set_state("ana", "s8", "cart", {"items": [None]})
    return answers


def test_a_copy_answers_as_its_original_does(db, memory):
    answers = live_a_life(db, memory)
    assert copy(memory, batch=7) > 0
    memory.run_realtime()

    original = memories(db, "ana")
    assert memories(db, "copy") == original
    assert {"llm:scripted", "builtin", "remember"} <= {row["extractor"] for row in original}
    assert {"summary", "episode", "document"} <= {row["kind"] for row in original}

    def both(method, *arguments, **options):
        found = [without_ids(method(name, *arguments, **options)) for name in ("ana", "copy")]
        assert found[0] == found[1], (method.__name__, arguments, options)
        return found[0]

    for known_at in [None, *{row["recorded_at"] for row in original}]:
        for day in None, 1, 35, 45:
            both(memory.facts, day and START + timedelta(day), known_at)
    assert both(memory.facts, agent="planner") != both(memory.facts)
    reasons = [hit for answer in answers for hit in both(memory.why, answer)]
    assert {"[erased]", "The boiler is serviced in May."} <= {hit["content"] for hit in reasons}
    assert both(memory.history, "s1")
    assert both(memory.list_state, "s8")
    assert both(memory.related, "Porto")
    for query in "Where do I live?", "valve 4", "what did I do on 2 March 2025", "locker code":
        assert both(memory.recall, query, as_of=START + timedelta(3000))

    assert copy(memory) == copy(memory, "copy", "ana") == 4  # Each side's own recalls above.
    assert copy(memory) == copy(memory, "copy", "ana") == copy(memory, "ana", "ana") == 0
    assert memory.add_document("copy", "manual", MANUAL, {"shelf": 3}) is False

    # What was forgotten stays so when both sides go on.
    for name in "ana", "copy":
        memory.stage(name, "s3", "user", "My PIN is 4417.", None, START + timedelta(40.001))
        for session, day in ("s1", 0.003), ("s5", 42.001):
            memory.stage(name, session, "user", "Bye.", None, START + timedelta(day))
    settle(memory)
    assert not any("dog" in fact["content"] for fact in both(memory.facts))
    texts = [sorted(row["content"] for row in memories(db, name)) for name in ("ana", "copy")]
    assert texts[0] == texts[1]
    assert "4417" not in str(texts)


def test_a_later_export_brings_what_is_new_and_an_old_one_nothing_that_was_erased(db, memory):
    first = say(memory, "s", 0, "I live in Lisbon.")
    second = say(memory, "s", 0.001, "I work at Halvorsen Freight.")
    memory.add_document("ana", "memo", "Version one.")
    settle(memory)
    old = memory.export_namespace("ana")
    copy(memory)
    say(memory, "s", 0.002, "I speak Czech.")
    memory.add_document("ana", "memo", "Version two.")
    memory.forget_event("ana", first)
    settle(memory)
    copy(memory)
    memory.run_realtime()
    texts = [sorted(row["content"] for row in memories(db, name)) for name in ("ana", "copy")]
    assert texts[0] == texts[1]

    memory.forget_memory("copy", id_of(db, "fact", "Halvorsen", "copy"))
    assert memory.import_namespace("copy", old) == 0
    assert [fact.object for fact in memory.facts("copy")] == ["Czech"]
    assert memory.history("copy", "s")[0].event_id == second


def test_a_document_goes_in_parts_and_is_the_original_only_when_whole(db, memory):
    text = "\n\n".join(f"Clause {n} " + "is binding on all who sign it, " * 25 for n in range(260))
    memory.add_document("ana", "terms", text)
    assert copy(memory, target="unsplit") == 1
    assert memory.add_document("unsplit", "terms", text) is False
    for _ in range(2):
        db.execute("SELECT memory_private.work('ana', 'split', clock_timestamp(), true)")

    heading, first, *rest = memory.export_namespace("ana")
    with pytest.raises(InvalidArgument, match="lacks its passage 0"):
        memory.import_namespace("copy", rest)
    for name in "copy", "abandoned":
        assert memory.import_namespace(name, [heading, first]) == 1
    assert memory.add_document("abandoned", "terms", text) is True
    assert copy(memory) == len(rest) - 1
    assert memories(db, "copy") == memories(db, "ana")
    assert memory.add_document("copy", "terms", text) is False


def test_records_are_checked_and_stay_in_their_namespace(db, memory):
    event = say(memory, "s", 0, "I live in Lisbon.")
    memory.remember("ana", "Lives in Lisbon.")
    before = memories(db, "ana")
    records = {
        (record := json.loads(line))["type"]: record for line in memory.export_namespace("ana")
    }
    turn, statement = records["turn"], records["statement"]
    for bad, error, message in [
        (turn | {"role": "narrator"}, InvalidArgument, "unknown role"),
        (turn | {"namespace": "ana"}, InvalidArgument, "unknown key"),
        (turn | {"event_id": "e", "recorded_at": "infinity"}, InvalidArgument, "recorded_at"),
        (statement | {"confidence": 7}, InvalidArgument, "between 0 and 1"),
        (statement | {"head_key": "k" * 999}, LimitExceeded, "head_key"),
        (statement | {"readings": ["k" * 99_999]}, LimitExceeded, "readings"),
        (statement | {"event_id": None, "content": None}, InvalidArgument, "content"),
        (statement | {"event_id": event}, InvalidArgument, "has not been imported"),
        ({"type": "grant"}, InvalidArgument, "unknown record type"),
        ("[]", InvalidArgument, "unknown record type"),
    ]:
        with pytest.raises(error, match=rf"records\[1\]: .*{message}"):
            memory.import_namespace("copy", [{"type": "tombstone", "event_id": "t"}, bad])
    with pytest.raises(Error, match='format version "2"'):
        memory.import_namespace("copy", [records["pg_memory"] | {"version": 2}])
    assert len(memory.export_namespace("copy")) == 2

    theirs = id_of(db, "fact", "Lisbon")
    stray = {"namespace": "ana", "event_id": None, "id": theirs, "fact_id": theirs}
    assert memory.import_namespace("copy", [statement | stray]) == 1
    assert len(memory.facts("copy")) == 1
    assert memories(db, "ana") == before


def test_readers_export_and_writers_import_only_what_they_are_granted(db, memory, connect):
    say(memory, "s", 0, "I live in Lisbon.")
    clients = {}
    for group, namespace in ("reader", "ana"), ("writer", "copy"):
        role = f"transfer_{uuid.uuid4().hex}"
        db.execute(f"CREATE ROLE {role} LOGIN IN ROLE memory_{group}")
        memory.grant_namespace(role, namespace)
        clients[group] = Memory(connect(user=role))
    lines = clients["reader"].export_namespace("ana")
    assert clients["writer"].import_namespace("copy", lines) == 1
    assert clients["writer"].progress("copy") == (0, 1, 0, False)
    for refused in (
        lambda: clients["reader"].import_namespace("ana", lines),
        lambda: clients["writer"].import_namespace("ana", lines),
        lambda: clients["writer"].export_namespace("ana"),
        lambda: clients["writer"].progress("ana"),
    ):
        with pytest.raises(AccessDenied):
            refused()


def test_a_vocabulary_that_differs_is_warned_of(db, memory):
    memory.set_predicate("desk", True)
    lines = memory.export_namespace("ana")
    hints = []
    db.add_notice_handler(lambda notice: hints.append(notice.message_hint))
    memory.import_namespace("copy", lines)
    assert hints == []
    memory.set_predicate("desk", False)
    memory.import_namespace("copy", lines)
    assert "memory.set_predicate('desk', true, '{}')" in hints[0]
