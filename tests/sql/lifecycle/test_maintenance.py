"""The maintenance cell: archiving, retention and sweeping."""

from tests.support.person import Person, day, refuse

TIMES = {
    "memory.staging": "staged_at",
    "memory_private.item": "recorded_at",
    "memory_private.recall_log": "asked_at",
    "memory_private.last_access": "accessed_at",
    "memory_private.state": "expires_at",
}


def let_pass(db, days):
    for table, column in TIMES.items():
        db.execute(f"UPDATE {table} SET {column} = {column} - make_interval(days => %s)", [days])


def count(db, table):
    return db.execute(f"SELECT count(*) FROM {table}").fetchone().count


def archived(tenant):
    return [event.archived for event in tenant.memories("event")]


def test_old_events_are_summarised_in_fifties_with_their_sources(ana, db):
    ana.speak_many(f"did place{number}x" for number in range(110))
    ana.speak("did Rome", day(1), agent="planner")
    ana.consolidate()
    let_pass(db, 29)
    ana.maintain()
    assert not any(archived(ana))

    let_pass(db, 2)
    ana.maintain()
    ana.maintain()
    summaries = ana.memories("summary")
    sizes = [(summary.agent, len(summary.event_ids)) for summary in summaries]
    assert sizes == [("shared", 50), ("shared", 50), ("shared", 10), ("planner", 1)]
    assert all(event.archived and event.event_ids for event in ana.memories("event"))
    found = ana.recall("place7x", kinds=["event", "summary"])
    assert [row.kind for row in found] == ["summary"] * 3
    assert "2024-01-01: User visited place7x." in found[0].content


def test_summary_follows_what_happens_to_its_events(ana, db):
    rome, oslo = ana.speak("did Rome", day(0)), ana.speak("did Oslo", day(1))
    ana.consolidate()
    let_pass(db, 31)
    ana.maintain()
    cited = ana.recall("Rome", kinds=["summary"])
    answer = ana.speak("Rome.", day(2), role="assistant", recall_id=cited[0].recall_id)

    ana.retract(ana.memories("event")[0].id)
    again = ana.speak("did Oslo", day(1, 5), session="other")
    ana.consolidate()
    (summary,) = ana.recall("Rome", kinds=["event", "summary"])
    assert (summary.content, summary.event_ids) == ("2024-01-02: User visited Oslo.", [oslo, again])
    assert [row.event_ids for row in ana.recall("Rome", kinds=["event"], as_of=day(1))] == [[rome]]
    assert [row.content for row in ana.why(answer)] == [cited[0].content]

    ana.retract(ana.memories("event")[1].id)
    assert (ana.memories("summary"), archived(ana)) == ([], [False, False])


def test_a_filter_finds_the_summary_of_a_remembered_event(ana, db):
    ana.remember("Saw Rome.", kind="event", metadata='{"trip": 1}')
    let_pass(db, 31)
    ana.maintain()
    assert [row.kind for row in ana.recall("Rome", filter='{"trip": 1}')] == ["summary"]
    assert ana.recall("Rome", filter='{"trip": 2}') == []


def test_erased_summary_is_not_written_again(ana, db):
    rome, _ = (ana.remember(f"Saw {town}.", kind="event") for town in ("Rome", "Oslo"))
    let_pass(db, 31)
    ana.maintain()
    ana.forget_memory(ana.memories("summary")[0].id)
    ana.retract(rome)
    assert (ana.memories("summary"), archived(ana)) == ([], [False, True])


def test_recalled_event_is_spared_even_after_its_recall_is_trimmed(ana, db):
    ana.remember("Saw Rome.", kind="event", occurred_at=day(0))
    ana.remember("Sold the kayak.", kind="event", occurred_at=day(1))
    db.execute("SELECT memory.configure('recall_log_retention', '1 day')")
    let_pass(db, 40)
    ana.recall("kayak", k=1)
    let_pass(db, 13)
    ana.maintain()
    assert (archived(ana), count(db, "memory.recalls")) == ([True, False], 0)
    let_pass(db, 2)
    ana.maintain()
    assert archived(ana) == [True, True]


def test_defaults_trim_logs_staging_and_state_but_no_turn_or_fact(ana, db):
    ana.speak_many(["lives_in = Porto", "lives_in = Graz"])
    ana.consolidate()
    ana.recall("unlinked")
    cited = ana.recall("Graz")
    answer = ana.speak("In Graz.", day(0, 1), role="assistant", recall_id=cited[0].recall_id)
    ana.consolidate()
    ana.speak("Not consolidated.", session="other")
    ana.set_state("s", "old", {})
    kept = [memory.id for memory in ana.memories()]
    let_pass(db, 3650)
    ana.set_state("s", "new", {})

    ana.maintain()
    assert [memory.id for memory in ana.memories()] == kept
    assert db.execute("SELECT query FROM memory.recalls").fetchall() == [("Graz",)]
    assert [row.content for row in ana.why(answer)] == [row.content for row in cited]
    assert db.execute("SELECT content FROM memory.staging").fetchall() == [("Not consolidated.",)]
    assert db.execute("SELECT key FROM memory_private.state").fetchall() == [("new",)]


def test_prune_staging_takes_only_old_consolidated_events(ana, db):
    ana.speak("old", day(0))
    ana.consolidate()
    ana.speak("old and waiting", day(1))
    assert db.execute("SELECT memory.prune_staging('1 day')").fetchone() == (0,)
    let_pass(db, 2)
    assert db.execute("SELECT memory.prune_staging('1 day')").fetchone() == (1,)
    ana.speak("old", day(0))
    assert (len(ana.memories("turn")), count(db, "memory.staging")) == (2, 1)


def test_replaced_episode_that_no_recall_names_is_deleted(ana, db):
    for minutes in range(3):
        ana.speak("hello", day(0, minutes))
        ana.consolidate()
    ana.maintain()
    assert count(db, "memory_private.item") == len(ana.memories()) == 4


def test_bad_or_busy_namespace_does_not_block_the_rest(db, connect):
    tenants = [Person(db, name) for name in ("bad", "busy", "good")]
    for tenant in tenants:
        tenant.remember("Saw Rome.", kind="event")
    let_pass(db, 31)
    refuse(db, "item", "new.namespace = 'bad'")
    writer = Person(connect(autocommit=False), "busy")
    writer.state("likes", "tea")
    tenants[0].maintain()
    assert list(map(archived, tenants)) == [[False], [False], [True]]
    failed = db.execute("SELECT cell, namespace FROM memory.failures ORDER BY 2").fetchall()
    assert failed == [("maintenance", "bad"), ("maintenance", "busy")]

    writer.db.commit()
    db.execute("DROP FUNCTION refuse CASCADE")
    tenants[0].maintain()
    assert (list(map(archived, tenants)), count(db, "memory.failures")) == ([[True]] * 3, 0)
