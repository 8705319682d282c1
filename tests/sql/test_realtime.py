from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import psycopg
import pytest

from tests import cluster
from tests.support.tenant import Tenant, call, has_started_python, one, run_realtime

# A real fault in one row, met by whichever step writes that row.
REJECT_POISON = """
CREATE FUNCTION reject_poison() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM memory_private.item WHERE id = new.memory_id AND content = 'poison') THEN
        RAISE 'cannot store that';
    END IF;
    RETURN new;
END $$;
CREATE TRIGGER reject_poison BEFORE {} ON memory_private.passage
FOR EACH ROW EXECUTE FUNCTION reject_poison()
"""


@pytest.fixture
def ana(db):
    return Tenant(db, "ana")


def embedded(tenant):
    return [memory.content for memory in tenant.memories() if memory.embedding]


def status(db):
    return {row.cell: row for row in call(db, "status")}


def wait_for(db, worker, event):
    query = "SELECT wait_event FROM pg_stat_activity WHERE pid = %s"
    pid = worker.info.backend_pid
    cluster.eventually(lambda: one(db, query, pid) == event)


@cluster.needs_cron
def test_pg_cron_makes_a_turn_findable_by_meaning(db, ana):
    call(db, "schedule")
    ana.say("My puppy chewed the sofa.", "The invoice is overdue.")
    cluster.eventually(lambda: len(embedded(ana)) == 2)
    assert ana.found("dog", k=1) == ["My puppy chewed the sofa."]
    realtime = status(db)["realtime"]
    assert (realtime.backlog, realtime.schedule, realtime.problem) == (0, "1 seconds", None)
    call(db, "unschedule")


def test_a_late_commit_is_taken_by_the_next_run(ana, connect):
    late = connect(autocommit=False)
    ana.on(late).say("first")
    ana.say("second")
    run_realtime(ana.db)
    assert embedded(ana) == ["second"]
    late.commit()
    run_realtime(ana.db)
    assert embedded(ana) == ["first", "second"]


def test_two_workers_do_each_item_once_and_both_return_to_finished_work(db, connect):
    tenants = [Tenant(db, name) for name in ("ana", "ben")]
    for tenant in tenants:
        tenant.stage_all([{"content": f"note {n}"} for n in range(120)])

    def run(worker):
        run_realtime(worker)
        return [len(embedded(tenant.on(worker))) for tenant in tenants]

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(run, [connect(), connect()])) == [[120, 120], [120, 120]]
    assert one(db, "SELECT count(*) FROM memory_private.passage") == 240
    assert one(db, "SELECT count(*) FROM memory.failures") == 0


def test_a_call_by_hand_waits_for_the_part_that_another_worker_took(db, ana, connect):
    ana.say("hello")
    other, by_hand = connect(), connect()
    ana.on(other).index()
    with ThreadPoolExecutor() as pool:
        with other.transaction():
            assert ana.on(other).work("embed")
            finished = pool.submit(run_realtime, by_hand)
            wait_for(db, by_hand, "PgSleep")
            assert not finished.done()
        finished.result()
    assert embedded(ana) == ["hello"]


def test_a_killed_worker_is_not_the_items_fault(db, ana, connect):
    ana.say("hello")
    ana.index()
    worker, blocker = connect(), connect()
    with ThreadPoolExecutor() as pool, blocker.transaction():
        blocker.execute("LOCK TABLE memory_private.passage IN SHARE MODE")
        run = pool.submit(run_realtime, worker)
        wait_for(db, worker, "relation")
        db.execute("SELECT pg_terminate_backend(%s)", [worker.info.backend_pid])
        assert isinstance(run.exception(), psycopg.OperationalError)
    assert one(db, "SELECT array_agg(attempts) FROM memory_private.task") == [0]
    run_realtime(db)
    assert (embedded(ana), status(db)["realtime"].failures) == (["hello"], 0)


def test_idle_cells_start_no_python(db):
    for cell in ["serve_realtime('0.3 s')", "run_realtime()", "run_consolidate()"]:
        db.execute(f"CALL memory.{cell}")
    db.execute("CALL memory.run_maintenance()")
    assert all(cell.last_run_at and not cell.problem for cell in status(db).values())
    assert not has_started_python(db)


@pytest.mark.parametrize(("write", "step"), [("INSERT", "index"), ("UPDATE", "embed")])
def test_one_bad_item_is_tried_five_times_and_blocks_nothing(db, ana, write, step):
    db.execute(REJECT_POISON.format(write))
    ana.say("one", "two", "poison", "four", "five")
    run_realtime(db)
    assert embedded(ana) == ["one", "two", "four", "five"]
    assert ana.found("poison", k=1) == ["poison"]
    for _ in range(7):
        run_realtime(db)
    [failure] = db.execute("SELECT * FROM memory.failures").fetchall()
    assert (failure.step, failure.attempts, failure.memory_id) == (step, 5, ana.memories()[2].id)
    realtime = status(db)["realtime"]
    assert (realtime.backlog, realtime.failures) == (0, 1)
    assert realtime.last_error == "cannot store that"
    assert "memory.failures" in realtime.problem

    db.execute("DROP FUNCTION reject_poison CASCADE")
    assert call(db, "retry_failed") == 1
    run_realtime(db)
    assert (len(embedded(ana)), status(db)["realtime"].problem) == (5, None)


def test_status_shows_backlog_lag_progress_and_a_cell_that_nothing_runs(db, ana):
    ana.say("one", "two")
    cells = status(db)
    assert [(name, cell.backlog, cell.problem) for name, cell in cells.items()] == [
        ("realtime", 2, None),
        ("consolidate", 2, None),
        ("maintenance", 0, None),
    ]
    assert cells["consolidate"].model == "builtin"
    ana.index()
    db.execute("UPDATE memory_private.task SET queued_at = queued_at - interval '1 hour'")
    realtime = status(db)["realtime"]
    assert realtime.lag >= timedelta(hours=1)
    assert "not scheduled" in realtime.problem
    assert realtime.model == "Xenova/all-MiniLM-L6-v2 (0 of 2 passages embedded)"
    run_realtime(db)
    realtime = status(db)["realtime"]
    assert (realtime.backlog, realtime.lag, realtime.problem) == (0, timedelta(0), None)


def test_prompts_and_blank_turns_are_kept_but_not_recalled(tenant):
    tenant.say("Talk about bicycles.", role="system")
    tenant.say("Be brief about bicycles.", role="developer")
    tenant.say("", " \n\u00a0", "My bicycle is green.")
    assert tenant.found("bicycle") == ["My bicycle is green."]
    run_realtime(tenant.db)
    assert tenant.found("bicycle") == embedded(tenant) == ["My bicycle is green."]
    assert len(tenant.history("s1")) == 5


def test_a_cell_refuses_to_run_inside_a_transaction(db):
    with pytest.raises(psycopg.errors.InvalidTransactionTermination), db.transaction():
        run_realtime(db)
