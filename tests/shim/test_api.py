"""The client's methods against the catalog, and what they send and return."""

import inspect
import re
import typing
from datetime import UTC, datetime, timedelta, timezone
from uuid import UUID, uuid4

import psycopg
import pytest
from pgvector import Vector

import pymem_shim
from pymem_shim import AsyncMemory, Memory, results

ROUTINES = """
SELECT p.proname AS name, coalesce(p.proargnames[:p.pronargs], '{}') AS arguments,
    p.pronargdefaults AS optional,
    coalesce(
        (SELECT array_agg(attname::text ORDER BY attnum) FROM pg_attribute
         WHERE attrelid = t.typrelid AND attnum > 0),
        p.proargnames[p.pronargs + 1:], '{}') AS columns
FROM pg_proc AS p JOIN pg_type AS t ON t.oid = p.prorettype
WHERE p.pronamespace = 'memory'::regnamespace
"""


def test_every_public_routine_has_a_method_with_its_arguments_and_columns(db):
    routines = db.execute(ROUTINES).fetchall()
    for client in (Memory, AsyncMemory):
        methods = {name for name in dir(client) if not name.startswith("_")} - {"close"}
        assert sorted(methods) == sorted(routine.name for routine in routines)
        for routine in routines:
            method = getattr(client, routine.name)
            assert inspect.iscoroutinefunction(method) == (client is AsyncMemory)
            signature = inspect.signature(method)
            _, *parameters = signature.parameters.values()
            assert [p.name for p in parameters] == routine.arguments, routine.name
            assert sum(p.default is None for p in parameters) == routine.optional, routine.name
            row = re.search(r"results\.(\w+)", str(signature.return_annotation))
            fields = getattr(results, row[1])._fields if row else ()
            assert list(fields) == routine.columns, routine.name


def assert_typed(rows):
    """There are rows, and each field has the type that its class declares."""
    assert rows
    for row in rows:
        for name, declared in typing.get_type_hints(type(row)).items():
            is_union = type(None) in typing.get_args(declared)
            options = typing.get_args(declared) if is_union else [declared]
            classes = tuple(typing.get_origin(option) or option for option in options)
            assert declared is typing.Any or isinstance(getattr(row, name), classes), (row, name)


def test_a_conversation_comes_back_as_typed_rows(memory):
    memory.set_timezone("ana", "Europe/Lisbon")
    said = memory.stage("ana", "s", "user", "I keep bees in Porto.", metadata={"app": {"v": 2}})
    old = memory.remember("ana", "Ana lives in Porto.", "fact", "user", "lives_in", "Porto")
    assert memory.add_document("ana", "notes", "Hives need shade.", {"topic": "bees"}) is True
    memory.run_realtime()

    recalled = memory.recall("ana", "bees", 3, kinds=["turn"], filter={"app": {"v": 2}})
    assert [(row.content, row.event_ids) for row in recalled] == [("I keep bees in Porto.", [said])]
    context = memory.context("ana", "What do I keep?", "s")
    answer = memory.stage("ana", "s", "assistant", "Bees.", recall_id=recalled[0].recall_id)
    assert [row.id for row in memory.why("ana", answer)] == [recalled[0].id]
    for rows in (
        recalled,
        [context],
        memory.why("ana", answer),
        memory.used_by("ana", recalled[0].id),
        memory.facts("ana"),
        memory.fact_history("ana", old),
        memory.related("ana", "Porto"),
        memory.history("ana", "s"),
        memory.status(),
    ):
        assert_typed(rows)

    assert (memory.retract("ana", old, "moved"), memory.retract("ana", old)) == (True, False)
    assert memory.forget_memory("ana", old) == 1
    assert memory.forget_event("ana", answer) == 1
    assert memory.forget_document("ana", "notes") == 1
    assert memory.forget_session("ana", "s") == 1
    assert memory.forget_namespace("ana") == 0


def test_state_keeps_any_json_value(memory):
    values = {"none": None, "text": "42", "zero": 0, "nested": {"a": [1.5, False]}}
    for key, value in values.items():
        expiry = memory.set_state("ana", "s", key, value, timedelta(days=2))
        assert memory.get_state("ana", "s", key) == value
    assert timedelta(hours=47) < expiry - datetime.now(UTC) <= timedelta(hours=48)
    assert {row.key: row.value for row in memory.list_state("ana", "s")} == values
    assert memory.delete_state("ana", "s", "text") is True
    assert memory.get_state("ana", "s", "text") is None


def test_admin_methods_reach_their_routines(memory, db):
    memory.set_ranking("meaning", {"cosine": 1})
    memory.set_predicate("shoe_size", True, ["wears size", 'a "b", c'], "A size.")
    memory.grant_namespace("memory_reader", "ana")
    memory.stage("ana", "s", "user", "I keep bees.")
    memory.serve_realtime(timedelta(0))
    memory.run_consolidate(timedelta(days=1))
    assert memory.prune_staging(timedelta(0)) == 0
    memory.run_maintenance()
    assert memory.retry_failed() == 0
    vector = memory.embed("I keep bees.")
    for form in (vector, tuple(vector), Vector(vector), Vector(vector).to_numpy()):
        [best] = memory.recall("ana", "x", kinds=["turn"], ranking="meaning", query_embedding=form)
        assert best.score == pytest.approx(1, abs=0.02)
    assert memory.schedule(consolidate="0 3 * * *") is None
    assert "0 3 * * *" in [row.schedule for row in memory.status()]
    memory.unschedule()
    assert {row.schedule for row in memory.status()} == {None}


def test_errors_are_typed_by_sqlstate(memory, connect):
    memory.stage("ana", "s", "user", "one", event_id="e")
    for error, call in [
        (pymem_shim.InvalidArgument, lambda: memory.stage("ana", "s", "robot", "hi")),
        (pymem_shim.InvalidArgument, lambda: memory.stage("ana", "s", "user", b"hi")),
        (pymem_shim.InvalidArgument, lambda: memory.forget_namespace(None)),
        (pymem_shim.InvalidArgument, lambda: memory.recall("ana", "hi", k=10**12)),
        (pymem_shim.InvalidArgument, lambda: memory.recall("ana", "hi", kinds="fact")),
        (pymem_shim.InvalidArgument, lambda: memory.set_state("ana", "s", "k", float("nan"))),
        (pymem_shim.InvalidArgument, lambda: memory.stage_many("ana", ["hi"])),
        (pymem_shim.LimitExceeded, lambda: memory.stage("a" * 300, "s", "user", "hi")),
        (pymem_shim.EventConflict, lambda: memory.stage("ana", "s", "user", "two", event_id="e")),
        (pymem_shim.NotFound, lambda: memory.retract("ana", 10**12)),
        (pymem_shim.NotConfigured, lambda: memory.generate("hi")),
    ]:
        with pytest.raises(error) as raised:
            call()
        assert isinstance(raised.value, psycopg.Error)
    reader = connect()
    reader.execute("SET ROLE memory_reader")
    with pytest.raises(pymem_shim.AccessDenied):
        Memory(reader).facts("ana")


def test_nul_and_lone_surrogates_are_replaced_and_the_batch_survives(memory):
    metadata = {"a\0": [{"b\ud800": "c\0"}], "literal": "\\u0000", "slash": "\\\0"}
    memory.stage("ana", "s", "user", "x\0y\udfff🐝", metadata=metadata)
    events = [
        {"session_id": "s", "role": "assistant", "content": "x\0y\udfff🐝", "metadata": metadata},
        {"session_id": "s", "role": "user", "content": "clean"},
    ]
    assert memory.stage_many("ana", events) == 2
    *replaced, clean = memory.history("ana", "s")
    stored = {"a\ufffd": [{"b\ufffd": "c\ufffd"}], "literal": "\\u0000", "slash": "\\\ufffd"}
    assert [(t.content, t.metadata) for t in replaced] == [("x\ufffdy\ufffd🐝", stored)] * 2
    assert clean.content == "clean"
    assert memory.recall("ana", "clean\0")[0].content == "clean"


def test_nul_and_lone_surrogates_are_refused_in_identifiers(memory):
    turn = {"session_id": "s", "role": "user", "content": "hi"}
    for bad in ("a\0", "a\ud800"):
        for name in ("namespace", "session_id", "agent", "speaker", "event_id"):
            with pytest.raises(pymem_shim.InvalidArgument, match=name):
                memory.stage(**{"namespace": "ana", **turn, name: bad})
        with pytest.raises(pymem_shim.InvalidArgument, match=r"events\[1\].*session_id"):
            memory.stage_many("ana", [turn, {**turn, "session_id": bad}])
    assert memory.history("ana", "s") == []


def test_equal_turns_without_a_time_stay_apart_and_in_order(memory):
    events = [{"session_id": "s", "role": "user", "content": str(n % 3)} for n in range(300)]
    assert memory.stage_many("ana", iter(events)) == 300
    memory.stage("ana", "s", "user", "0")
    turns = memory.history("ana", "s", 1000)
    assert [turn.content for turn in turns] == [str(n % 3) for n in range(301)]
    assert len({turn.occurred_at for turn in turns}) == 301
    assert "occurred_at" not in events[0]


def test_a_batch_that_spans_two_seconds_keeps_its_order(memory, monkeypatch):
    monkeypatch.setattr("pymem_shim._arguments.time_ns", lambda: 1_700_000_000_999_998_000)
    monkeypatch.setattr("pymem_shim._arguments.clock._last", 0)
    memory.stage_many("ana", [{"session_id": "s", "role": "user", "content": "yes"}] * 4)
    times = [turn.occurred_at for turn in memory.history("ana", "s")]
    assert times == [times[0] + timedelta(microseconds=n) for n in range(4)]
    assert times[2] == datetime.fromtimestamp(1_700_000_001, UTC)


def test_a_time_needs_a_zone_and_the_servers_plays_no_part(connect):
    memory = Memory(connect(options="-c TimeZone=Pacific/Auckland -c DateStyle=German"))
    turn = {"session_id": "s", "role": "user", "content": "hi"}
    for naive in (datetime(2024, 3, 1), "2024-03-01T00:00"):
        with pytest.raises(pymem_shim.InvalidArgument, match="time zone"):
            memory.stage("ana", **turn, occurred_at=naive)
        with pytest.raises(pymem_shim.InvalidArgument, match="time zone"):
            memory.stage_many("ana", [{**turn, "occurred_at": naive}])
        with pytest.raises(pymem_shim.InvalidArgument, match="time zone"):
            memory.facts("ana", as_of=naive)
    tokyo = datetime(2024, 3, 1, 0, 30, tzinfo=timezone(timedelta(hours=9)))
    memory.stage("ana", **turn, occurred_at=tokyo)
    assert memory.stage_many("ana", [{**turn, "occurred_at": "2024-02-29T15:30:00Z"}]) == 0
    assert [row.occurred_at for row in memory.history("ana", "s")] == [tokyo]


def test_uuids_and_numbers_serve_as_identifiers(memory):
    user = uuid4()
    memory.stage(user, 7, "user", "hi", metadata={"by": user, "on": datetime(2024, 3, 1).date()})
    [turn] = memory.history(str(user), "7")
    assert (UUID(turn.metadata["by"]), turn.metadata["on"]) == (user, "2024-03-01")
