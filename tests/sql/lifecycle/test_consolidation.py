"""The consolidate cell: episodes, promotion, quiet sessions, workers and failures."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import psycopg
import pytest

from tests import catalog
from tests.cluster import eventually
from tests.support.person import Person, day, refuse, wait_until_blocked


@pytest.fixture
def pool():
    pool = ThreadPoolExecutor(8)
    yield pool
    pool.shutdown(wait=False)


def chatter(count, start=0):
    return [f"turn {n}" for n in range(start, start + count)]


def tiers(tenant):
    return [turn.tier for turn in tenant.memories("turn")]


def failures(db):
    return db.execute("SELECT namespace, attempts, error FROM memory.failures").fetchall()


def test_episodes_are_cut_at_30_minutes_40_turns_and_1200_words(ana, db):
    gaps, turns, words, unspaced = (Person(db, name) for name in "abcd")
    for minutes in 0, 30, 61, 62:
        gaps.speak("hello", day(0, minutes))
    turns.speak_many(chatter(81))
    words.speak_many("a " * count for count in (600, 600, 1, 5000, 1))
    unspaced.speak_many(["字" * 4000] * 2)
    ana.consolidate()
    assert gaps.episode_sizes() == [2, 2]
    assert turns.episode_sizes() == [40, 40, 1]
    assert words.episode_sizes() == [2, 1, 1, 1]
    assert unspaced.episode_sizes() == [1, 1]


def test_summary_keeps_who_said_what_within_one_agent(ana):
    ana.speak("Answer briefly.", day(0), role="system")
    first = ana.speak("The boiler leaks.", day(0, 1), speaker="Mira")
    ana.speak("A private note.", day(0, 2), agent="planner")
    second = ana.speak("Call a plumber.", day(0, 3), role="assistant")
    ana.speak("  ", day(0, 4))
    ana.consolidate()
    shared, private = ana.memories("episode")
    assert shared.content == "Mira: The boiler leaks.\nassistant: Call a plumber."
    assert shared.event_ids == [first, second]
    assert (private.agent, private.content) == ("planner", "user: A private note.")
    assert tiers(ana) == ["consolidated"] * 5


def test_turns_are_promoted_as_they_are_and_a_second_run_changes_nothing(ana, dsn):
    ana.speak_many(["lives_in = Porto", "hello"])
    ana.run_realtime()
    before = ana.memories("turn")
    assert tiers(ana) == ["provisional"] * 2 and all(turn.embedding for turn in before)
    ana.consolidate()
    assert ana.memories("turn") == [turn._replace(tier="consolidated") for turn in before]

    first = catalog.rows(dsn)
    assert ana.consolidate() == []
    changed = [table for table, rows in catalog.rows(dsn).items() if rows != first[table]]
    assert changed == [("memory_private", "cell_run")]


def test_active_session_has_only_its_finished_episodes_taken(ana):
    ana.speak("Be kind.", day(-1), role="system")
    ana.speak_many(chatter(45))
    assert ana.consolidate("1 hour") == [40]
    assert tiers(ana) == ["consolidated"] * 41 + ["provisional"] * 5
    assert ana.consolidate("1 hour") == []
    ana.speak("Later.", day(1))
    assert ana.consolidate("1 hour") == [5]
    assert ana.consolidate() == [1]


@pytest.mark.parametrize(("builtin", "minutes"), [(True, 5), (False, 60)])
def test_min_age_defaults_by_consolidator(ana, db, builtin, minutes):
    if builtin:
        db.execute("SELECT memory.set_consolidator('builtin')")
    for session, age in ("quiet", minutes + 1), ("active", minutes - 1):
        ana.speak("ok", session=session, role="tool")
        db.execute(
            "UPDATE memory.staging SET staged_at = now() - %s WHERE session_id = %s",
            [timedelta(minutes=age), session],
        )
    db.execute("CALL memory.run_consolidate()")
    assert [episode.session_id for episode in ana.memories("episode")] == ["quiet"]


def test_negative_min_age_is_refused(ana):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="min_age"):
        ana.consolidate("-1 minute")


def test_resumed_session_keeps_all_and_costs_only_its_changed_episodes(ana, db):
    for number in range(3):
        ana.speak_many([f"likes = thing{number}", "hello"], start=day(number))
    assert ana.consolidate() == [2, 2, 2]
    before = ana.memories()
    assert db.execute("SELECT memory.prune_staging('0')").fetchone() == (6,)

    ana.speak("likes = tea", day(2, 5))
    assert ana.consolidate() == [3]
    ana.speak("A late event.", day(0, 5))
    assert ana.consolidate() == [3]
    assert ana.episode_sizes() == [3, 2, 3]
    gone = [memory.kind for memory in before if memory not in ana.memories()]
    assert gone == ["episode", "episode"]


def test_fact_that_a_second_reading_leaves_out_stays(ana):
    ana.speak_many(["lives_in = Porto", "lives_in = Graz", "likes = tea; likes = jam; uses = ^"])
    ana.consolidate()
    before = ana.memories("fact")
    ana.speak("SKIP Graz, SKIP tea and Kea", day(0, -1))
    assert ana.consolidate() == [4]
    assert ana.held() == ["Graz", "Kea", "jam", "tea"]
    assert [fact.object for fact in before if fact not in ana.memories("fact")] == ["Porto"]
    assert ana.held(as_of=day(0)) == ["Porto"]


def test_late_turn_joins_two_episodes(ana):
    ana.speak("one", day(0))
    ana.speak("three", day(0, 50))
    ana.consolidate()
    ana.speak("two", day(0, 25))
    ana.consolidate()
    assert ana.episode_sizes() == [3]


def test_long_session_reads_each_episode_once(ana):
    ana.speak_many(chatter(60), gap=timedelta(hours=1))
    assert ana.consolidate() == [1] * 60
    assert set(tiers(ana)) == {"consolidated"}


def test_concurrent_duplicates_give_one_event_and_one_fact(ana, connect, pool):
    others = [Person(connect()) for _ in range(8)]
    assert len(set(pool.map(lambda other: other.speak("has = a dog", seq=1), others))) == 1
    list(pool.map(Person.consolidate, others[:2]))
    assert sorted(memory.kind for memory in ana.memories()) == ["episode", "fact", "turn"]


def test_workers_share_the_sessions(ana, connect, pool):
    for number in range(20):
        ana.speak(f"lives_in = town{number}", day(number), session=str(number))
    reads = pool.map(Person.consolidate, [Person(connect()) for _ in range(2)])
    assert sum(map(len, reads)) == 20
    assert [ana.held(as_of=day(n)) for n in range(20)] == [[f"town{n}"] for n in range(20)]


def start_held_worker(ana, connect, pool):
    ana.db.execute("SELECT pg_advisory_lock(1)")
    worker = Person(connect())
    running = pool.submit(worker.consolidate)
    wait_until_blocked(ana.db, worker.db)
    return worker, running


def test_call_by_hand_waits_for_another_worker(ana, db, connect, pool):
    ana.speak("has = a dog; WAIT")
    start_held_worker(ana, connect, pool)
    ana.speak("Staging does not wait.", day(0), session="other", role="system")
    ana.state("likes", "tea")
    second = pool.submit(Person(connect()).consolidate)
    with pytest.raises(TimeoutError):
        second.result(0.3)
    db.execute("SELECT pg_advisory_unlock(1)")
    assert second.result() == []
    assert ana.held() == ["a dog", "tea"]


def test_killed_worker_loses_nothing_and_is_not_the_sessions_fault(ana, db, connect, pool):
    ana.speak("has = a dog; WAIT")
    worker, running = start_held_worker(ana, connect, pool)
    db.execute("SELECT pg_terminate_backend(%s)", [worker.db.info.backend_pid])
    assert isinstance(running.exception(), psycopg.OperationalError)
    assert (failures(db), tiers(ana)) == ([], ["provisional"])
    ana.consolidate()
    assert ana.held() == ["a dog"]


def test_open_transaction_holds_up_only_its_namespace(ana, db, connect, pool):
    ben = Person(db, "ben")
    ana.speak("has = a dog")
    ben.speak("has = a cat")
    writer = Person(connect(autocommit=False))
    writer.state("likes", "tea")
    running = pool.submit(Person(connect()).consolidate)
    eventually(ben.held)
    writer.db.commit()
    assert running.result() == [1, 1]
    assert ana.held() == ["a dog", "tea"]


def test_failing_episode_is_stored_once_and_tried_five_times(ana, db):
    ana.speak("FAIL")
    ana.consolidate()
    (episode,) = ana.memories("episode")
    assert "cannot read" in episode.metadata["consolidation_error"]
    assert [ana.consolidate() for _ in range(5)] == [[1], [1], [1], [1], []]
    assert ana.memories("episode") == [episode]
    assert db.execute("SELECT memory.retry_failed()").fetchone() == (1,)
    assert ana.consolidate() == [1]


def test_output_that_the_database_refuses_fails_only_its_episode(ana, db):
    refuse(db, "statement", "new.object = 'poison'", "22000")
    ana.speak("likes = poison", day(0))
    ana.speak("likes = tea", day(1))
    ana.consolidate()
    assert [e.metadata for e in ana.memories("episode")] == [{"consolidation_error": "refused"}, {}]
    assert (ana.held(), failures(db)) == (["tea"], [("ana", 1, "refused")])


def test_unexpected_error_is_recorded_and_stops_no_other_session(ana, db):
    refuse(db, "statement", "new.object = 'poison'", "XX000")
    ana.speak("likes = poison", day(0), session="bad")
    ana.speak("likes = tea", day(1), session="good")
    assert [len(ana.consolidate()) for _ in range(6)] == [2, 1, 1, 1, 1, 0]
    assert (ana.held(), failures(db)) == (["tea"], [("ana", 5, "refused")])
    status = db.execute("SELECT * FROM memory.status() WHERE cell = 'consolidate'").fetchone()
    assert (status.failures, status.last_error) == (1, "refused")

    db.execute("DROP FUNCTION refuse CASCADE; SELECT memory.retry_failed()")
    ana.consolidate()
    assert (ana.held(), failures(db)) == (["poison", "tea"], [])


def test_admin_who_is_no_superuser_runs_the_cells(ana, db):
    ana.speak("did Rome")
    db.execute("SET ROLE memory_admin")
    db.execute("SELECT memory.configure('archive_after', '0')")
    ana.consolidate()
    ana.maintain()
    assert [event.archived for event in ana.memories("event")] == [True]
