import hashlib
import json
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import psycopg
import pytest
from psycopg import errors
from psycopg.types.json import Jsonb

from tests.support.tenant import Tenant, call, has_started_python, new_role, one, run_cells

CASES = Path(__file__).with_name("event-ids.jsonl").read_text("utf-8").splitlines()
NOON = datetime(2024, 3, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize("case", [*map(json.loads, CASES)], ids=lambda case: case["session_id"])
def test_the_event_id_is_the_published_hash(new_tenant, case):
    expected, single, batch = case.pop("event_id"), new_tenant(), new_tenant()
    assert single.stage(role="user", **case) == expected
    batch.stage_all([case])
    assert [turn.event_id for turn in batch.history(case["session_id"])] == [expected]


def test_without_seq_the_id_has_the_time_in_utc_whatever_the_session_shows(db):
    db.execute("SET timezone = 'Asia/Tokyo'; SET datestyle = 'German'")
    event_id = call(db, "stage", "ana", "s1", "user", "yes", occurred_at="2024-03-01 13:00+01")
    assert event_id == hashlib.sha1(b"s1\x002024-03-01T12:00:00.000000Z\x00yes").hexdigest()


def test_yes_said_twice_is_two_turns(tenant):
    with tenant.db.transaction():
        tenant.say("yes", "yes")
        assert tenant.stage_all([{"content": "yes"}] * 50) == 50
    assert len(tenant.history("s1", 100)) == 52


def test_a_batch_without_times_keeps_its_order(tenant):
    tenant.stage_all([{"content": str(n)} for n in range(300)])
    assert [int(turn.content) for turn in tenant.history("s1", 300)] == list(range(300))


def test_every_field_is_kept(tenant):
    fields = {"seq": 7, "speaker": "Ana", "agent": "coder", "tool": "grep", "outcome": "ok"}
    fields |= {"metadata": {"a": [1]}, "event_id": "mine"}
    assert tenant.stage("s1", "TOOL", "3 matches", occurred_at=NOON, **fields) == "mine"
    [turn] = tenant.history("s1", agent="coder")
    expected = {"role": "tool", "content": "3 matches", "occurred_at": NOON, **fields}
    assert turn._asdict() == {"id": turn.id, **expected}


def test_a_writer_can_insert_and_copy(db, connect):
    role = new_role(db, "memory_writer")
    call(db, "grant_namespace", role, "ana")
    writer = connect(user=role)
    target = "memory.staging (namespace, session_id, role, content, seq)"
    writer.execute(f"INSERT INTO {target} VALUES ('ana', 's1', 'User', 'hello', 1)")
    with writer.cursor().copy(f"COPY {target} FROM STDIN") as copy:
        for row in [("hello", 1), ("a green bicycle", 2), ("a green bicycle", 2)]:
            copy.write_row(("ana", "s1", "user", *row))
    turns = Tenant(writer, "ana").history("s1")
    assert [turn.content for turn in turns] == ["hello", "a green bicycle"]
    assert turns[0].event_id == json.loads(CASES[0])["event_id"]
    assert one(db, "SELECT count(*) FROM memory.staging") == 2

    with pytest.raises(errors.InsufficientPrivilege, match="ben"):
        writer.execute(f"INSERT INTO {target} VALUES ('ben', 's1', 'user', 'hello', 1)")
    with (
        pytest.raises(errors.InsufficientPrivilege, match="ben"),
        writer.cursor().copy(f"COPY {target} FROM STDIN") as copy,
    ):
        copy.write_row(("ben", "s1", "user", "hello", 1))
    with pytest.raises(errors.InsufficientPrivilege):
        writer.execute("INSERT INTO memory.staging (namespace, memory_id) VALUES ('ben', 1)")


@pytest.mark.parametrize("key", [{"seq": 1}, {"occurred_at": NOON}, {"event_id": "e1"}], ids=str)
def test_a_repeat_changes_nothing_also_after_pruning(tenant, key):
    first = tenant.say("hello", **key)
    assert tenant.say("hello", **key) == first
    run_cells(tenant.db)
    before = tenant.memories()
    assert call(tenant.db, "prune_staging", "0") == 1
    assert tenant.say("hello", **key) == first
    assert tenant.memories() == before
    assert one(tenant.db, "SELECT count(*) FROM memory.staging") == 0


def test_pruning_spares_what_is_not_consolidated_or_not_old(tenant):
    tenant.say("one")
    run_cells(tenant.db)
    tenant.say("two")
    assert call(tenant.db, "prune_staging", "1 day") == 0
    assert call(tenant.db, "prune_staging", "0") == 1
    assert one(tenant.db, "SELECT array_agg(content) FROM memory.staging") == ["two"]


@pytest.mark.parametrize("field", ["session_id", "role", "speaker", "agent", "content"])
def test_the_same_id_with_other_data_is_an_error_that_names_the_cause(tenant, field):
    event = {"session_id": "s1", "role": "user", "content": "hello", "event_id": "e1"}
    other = event | {field: "tool"}
    with pytest.raises(errors.UniqueViolation, match=rf"events\[1\].*another {field}"):
        tenant.stage_all([event, other])
    tenant.stage(**event)
    with pytest.raises(errors.UniqueViolation, match=f"another {field}"):
        tenant.stage(**other)


BAD_EVENTS = [
    ({"session_id": None}, "22004", "session_id"),
    ({"session_id": ""}, "22023", "session_id"),
    ({"session_id": " \t"}, "22023", "session_id"),
    ({"session_id": "s" * 257}, "54000", "session_id is 257 bytes"),
    ({"role": None}, "22004", "role"),
    ({"role": "robot"}, "22023", 'role "robot"'),
    ({"content": None}, "22004", "content"),
    ({"content": "x" * (4 * 2**20 + 1)}, "54000", "content.*4194304"),
    ({"agent": ""}, "22023", "agent"),
    ({"event_id": ""}, "22023", "event_id"),
    ({"metadata": [1, 2]}, "22023", r"metadata.*\[1, 2\]"),
    ({"metadata": "text"}, "22023", "metadata.*text"),
    ({"metadata": {"a": "x" * 2**18}}, "54000", "metadata"),
    ({"metadata": json.loads('{"a":' * 70 + "1" + "}" * 70)}, "54000", "metadata is nested"),
    ({"occurred_at": "infinity"}, "22023", "occurred_at.*infinity"),
]


@pytest.mark.parametrize(("change", "code", "message"), BAD_EVENTS, ids=lambda v: str(v)[:30])
def test_a_bad_event_is_refused_alone_and_in_a_batch(tenant, change, code, message):
    good = {"session_id": "s1", "role": "user", "content": "hello"}
    arguments = {key: Jsonb(v) if key == "metadata" else v for key, v in (good | change).items()}
    with pytest.raises(errors.lookup(code), match=message):
        tenant.stage(**arguments)
    with pytest.raises(errors.lookup(code), match=rf"events\[1\]: .*{message}"):
        tenant.stage_all([good, good | change, good])
    assert tenant.memories() == []


@pytest.mark.parametrize(
    ("events", "code", "message"),
    [
        (None, "22004", "events"),
        ({"content": "hello"}, "22023", "must be a JSON array"),
        (["hello"], "22023", r"events\[0\].*object"),
        ([None], "22023", r"events\[0\].*object"),
        ([{"contnet": "hello"}], "22023", r"events\[0\].*contnet"),
        ([{"namespace": "ben"}], "22023", r"events\[0\].*namespace"),
        ([{"content": {"text": "hello"}}], "22023", r"events\[0\].*string"),
        ([{"seq": "first"}], "22P02", r"events\[0\].*first"),
        ([{"occurred_at": "soon"}], "22007", r"events\[0\].*soon"),
    ],
)
def test_a_malformed_batch_is_refused(tenant, events, code, message):
    with pytest.raises(errors.lookup(code), match=message):
        tenant.stage_many(events and Jsonb(events))


@pytest.mark.parametrize(("namespace", "code"), [(None, "22004"), ("", "22023"), (" ", "22023")])
def test_the_namespace_must_be_given(shared_db, namespace, code):
    with pytest.raises(errors.lookup(code), match="namespace"):
        Tenant(shared_db, namespace).say("hello")
    with pytest.raises(errors.lookup(code), match="namespace"):
        Tenant(shared_db, namespace).stage_all([])


def test_a_batch_counts_what_was_new(tenant):
    events = [{"content": "hello", "seq": seq} for seq in (1, 2, 2, 3)]
    assert [tenant.stage_all(batch) for batch in ([], events[:1], events, events)] == [0, 1, 2, 0]


def test_staging_joins_the_callers_transaction(tenant):
    with tenant.db.transaction(force_rollback=True):
        tenant.say("one")
        tenant.stage_all([{"content": "two"}])
        assert len(tenant.history("s1")) == 2
    assert tenant.memories() == []


def test_an_open_transaction_blocks_no_other_event(db, connect):
    ana = Tenant(db, "ana")
    ana.say("zero", seq=0)
    slow, cell = connect(autocommit=False), connect(autocommit=False)
    ana.on(cell).index()
    ana.on(slow).say("one", seq=1)
    db.execute("SET lock_timeout = '1ms'")
    ana.say("two", seq=2)
    ana.say("zero", seq=0)
    ana.stage_all([{"content": "three", "seq": 3}])
    slow.commit()
    assert [turn.content for turn in ana.history("s1")] == ["zero", "one", "two", "three"]


def test_writing_and_working_memory_start_no_python(db):
    ana = Tenant(db, "ana")
    ana.say("hello")
    ana.stage_all([{"content": "again"}])
    ana.add_document("notes", "A green bicycle.")
    ana.set_state("s1", "step", {"n": 1})
    assert (len(ana.history("s1")), ana.get_state("s1", "step")) == (2, {"n": 1})
    assert not has_started_python(db)
    ana.recall("hello")
    assert has_started_python(db)


def test_nothing_is_lost_or_doubled(tenant, server):
    """Writers repeat, overlap and roll back while the cells run and staging is pruned."""
    events = [{"session_id": f"s{n % 5}", "seq": n, "content": f"note {n}"} for n in range(200)]

    def write(seed):
        chance, acknowledged, new = random.Random(seed), set(), 0
        with psycopg.connect(server.dsn("shared"), autocommit=True) as db:
            for _ in range(25):
                batch, undo = chance.choices(events, k=chance.randint(1, 8)), chance.random() < 0.3
                with db.transaction(force_rollback=undo):
                    count = tenant.on(db).stage_all(batch)
                if not undo:
                    acknowledged |= {event["content"] for event in batch}
                    new += count
                    tenant.on(db).stage(role="user", **batch[0])
        return acknowledged, new

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, seed) for seed in range(4)]
        while not all(writer.done() for writer in writers):
            run_cells(tenant.db)
            call(tenant.db, "prune_staging", "0")
    run_cells(tenant.db)
    acknowledged = sorted(set().union(*(writer.result()[0] for writer in writers)))
    turns = tenant.memories("turn")
    assert sorted(turn.content for turn in turns) == acknowledged
    assert sum(writer.result()[1] for writer in writers) == len(acknowledged)
    assert all(turn.tier == "consolidated" and turn.embedding for turn in turns)
    assert sorted(tenant.found("note", k=1000, kinds=["turn"])) == acknowledged
