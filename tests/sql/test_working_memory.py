from datetime import UTC, datetime, timedelta

import pytest
from psycopg import errors
from psycopg.types.json import Jsonb

from tests import cluster
from tests.support.tenant import Tenant, call, one, run_cells


def window(tenant, *args):
    return [turn.content for turn in tenant.history("s1", *args)]


def test_history_is_the_last_twenty_turns_of_one_session_oldest_first(tenant):
    turns = [f"turn {n}" for n in range(50)]
    tenant.say(*turns)
    tenant.say("elsewhere", session="s2")
    assert window(tenant) == window(tenant, None) == turns[-20:]
    assert (window(tenant, 1), window(tenant, 99)) == (turns[-1:], turns)
    assert tenant.history("none") == []


def test_turns_that_overtook_each_other_come_out_in_order(new_tenant):
    by_seq, by_time = new_tenant(), new_tenant()
    for n in (3, 1, 4, 2):
        by_seq.say(str(n), seq=n)
        by_time.say(str(n), occurred_at=datetime(2024, 3, n, tzinfo=UTC))
    assert window(by_seq, 3) == window(by_time, 3) == ["2", "3", "4"]


def test_history_outlives_pruning_and_leaves_out_what_was_erased(tenant):
    first, _, _ = tenant.say("one", "two", "three")
    before = tenant.history("s1")
    run_cells(tenant.db)
    assert call(tenant.db, "prune_staging", "0") == 3
    assert tenant.history("s1") == before
    tenant.forget_event(first)
    assert tenant.history("s1") == before[1:]


@pytest.mark.parametrize("value", [{"a": [1, None]}, [], "text", 1.5, False, None], ids=repr)
def test_any_json_value_can_be_stored(tenant, value):
    tenant.set_state("s1", "key", Jsonb(value))
    assert tenant.get_state("s1", "key") == value
    assert [(row.key, row.value) for row in tenant.list_state("s1")] == [("key", value)]


def test_state_is_replaced_listed_and_deleted_within_its_session(new_tenant):
    ana, ben = new_tenant(), new_tenant()
    for tenant, session, key, n in [
        (ana, "s1", "b", 1),
        (ana, "s1", "b", 2),
        (ana, "s1", "a", 3),
        (ana, "s2", "b", 4),
        (ben, "s1", "b", 5),
    ]:
        tenant.set_state(session, key, Jsonb(n))
    assert [(row.key, row.value) for row in ana.list_state("s1")] == [("a", 3), ("b", 2)]
    assert (ana.delete_state("s1", "b"), ana.delete_state("s1", "b")) == (True, False)
    assert ana.get_state("s1", "b") is None
    assert (ana.get_state("s2", "b"), ben.get_state("s1", "b")) == (4, 5)


@pytest.mark.parametrize("ttl", [{}, {"ttl": None}], ids=str)
def test_state_lasts_an_hour_by_default(tenant, ttl):
    before = datetime.now(UTC)
    expiry = tenant.set_state("s1", "key", {}, **ttl)
    assert before <= expiry - timedelta(hours=1) <= datetime.now(UTC)


def test_state_is_invisible_once_it_expires_even_within_a_transaction(tenant):
    with tenant.db.transaction():
        tenant.set_state("s1", "step", Jsonb("quillfen"), "1 day")
        expiry = tenant.set_state("s1", "step", Jsonb("quillfen"), "10 ms")
        tenant.db.execute("SELECT pg_sleep_until(%s)", [expiry])
        assert (tenant.get_state("s1", "step"), tenant.list_state("s1")) == (None, [])
        assert tenant.prompt("step", "s1") == ""
        assert tenant.delete_state("s1", "step") is False


def test_maintenance_sweeps_only_expired_state(tenant):
    tenant.set_state("s1", "old", {}, "1 us")
    tenant.set_state("s1", "new", {})
    tenant.db.execute("CALL memory.run_maintenance()")
    assert one(tenant.db, "SELECT array_agg(key) FROM memory_private.state") == ["new"]


@pytest.mark.parametrize(
    ("function", "arguments", "code", "message"),
    [
        ("history", [None], "22004", "session_id"),
        ("history", ["s1", 0], "22023", "last .*got 0"),
        ("set_state", ["s1", "", {}], "22023", "key"),
        ("set_state", ["s1", "key", None], "22004", "value"),
        ("set_state", ["s1", "key", {"a": "x" * 2**22}], "54000", "value"),
        ("set_state", ["s1", "key", {}, "0"], "22023", "ttl"),
        ("set_state", ["s1", "key", {}, "-1 hour"], "22023", "ttl"),
        ("set_state", ["s1", "key", {}, "infinity"], "22023", "ttl"),
        ("get_state", ["s1", None], "22004", "key"),
        ("list_state", [""], "22023", "session_id"),
        ("delete_state", ["s1", None], "22004", "key"),
    ],
)
def test_a_bad_argument_is_named(tenant, function, arguments, code, message):
    with pytest.raises(errors.lookup(code), match=message):
        getattr(tenant, function)(*arguments)


def test_state_and_turns_survive_a_server_crash(new_server):
    server = new_server(settings={"wal_writer_delay": "10s"})
    dsn = server.install(server.create_database())
    with cluster.connect(dsn) as db:
        Tenant(db, "ana").say("hello")
        Tenant(db, "ana").set_state("s1", "step", {"n": 3})
        server.stop(immediate=True)
    server.start()
    assert "automatic recovery" in server.log.read_text()
    with cluster.connect(dsn) as db:
        ana = Tenant(db, "ana")
        assert (ana.get_state("s1", "step"), window(ana)) == ({"n": 3}, ["hello"])


def test_a_seq_that_starts_again_does_not_hide_the_newest_turn(tenant):
    for day, seq in enumerate([5, 6, 1], 1):
        tenant.say(str(seq), seq=seq, occurred_at=f"2025-01-0{day} 12:00+00")
    assert window(tenant, 2) == ["6", "1"]
