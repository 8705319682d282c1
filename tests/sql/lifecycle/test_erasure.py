"""Each forget_* leaves no trace in a real dump, and leaves the rest as it should be."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.support.person import Person, day, wait_until_blocked

WORD = "Quillfens"
STEM = "quillfen"


@pytest.fixture
def traces(server, dsn):
    """The tables whose dump holds the stem, as text or as bytes."""

    def search():
        tables = server.run("pg_dump", "--data-only", dsn).lower().split("\ncopy ")
        forms = STEM, STEM[1:].encode().hex()
        return {table.split()[0].split(".")[-1] for table in tables if any(map(table.count, forms))}

    return search


def archive_events(tenant):
    tenant.db.execute("SELECT memory.configure('archive_after', '0')")
    tenant.db.execute("SELECT memory.configure('archive_idle', '0')")
    tenant.maintain()


def test_erasure_with_default_settings(db, traces):
    ana = Person(db)
    event = ana.speak("My locker word is quillfen")
    ana.consolidate()
    ana.run_realtime()
    assert ana.recall("quillfen")
    before = len(ana.memories())
    assert [ana.forget_event(event) for _ in range(2)] == [before, 0]
    ana.consolidate()
    assert (traces(), ana.memories()) == (set(), [])


@pytest.mark.parametrize("scope", ["event", "memory", "session", "namespace"])
def test_no_table_keeps_a_word_of_an_erased_turn(ana, db, traces, scope):
    event = ana.speak(
        f"uses = {WORD}; has = {WORD} hall; did {WORD}",
        day(0),
        **dict.fromkeys(["speaker", "tool", "outcome"], WORD),
        metadata={"tag": WORD},
    )
    ana.consolidate()
    ana.speak("did Rome", day(0, 1))
    ana.speak("did Oslo", day(1), session="other")
    ana.consolidate()
    ana.run_realtime()
    ana.retract(ana.facts()[0].id, f"no {WORD}")
    recalled = ana.recall(WORD)
    ana.context(f"Where is {WORD}?", session_id="s")
    answer = ana.speak("Noted.", day(2), "other", "assistant", recall_id=recalled[0].recall_id)
    archive_events(ana)
    if scope in ("session", "namespace"):
        ana.set_state("s", WORD, {"cached": WORD})
    assert traces() >= {"staging", "item", "posting", "statement", "fact", "mention", "tenant"}

    arguments = {"event": [event], "memory": [ana.memories("turn")[0].id], "session": ["s"]}
    assert getattr(ana, f"forget_{scope}")(*arguments.get(scope, [])) > 0
    assert traces() == set()
    ana.consolidate()
    ana.run_realtime()
    assert traces() == set()
    left = {"session": ["Oslo"], "namespace": []}.get(scope, ["Rome", "Oslo"])
    summarised = " ".join(summary.content for summary in ana.memories("summary"))
    assert [town for town in ("Rome", "Oslo") if town in summarised] == left
    assert ("[erased]" in [row.content for row in ana.why(answer)]) == bool(left)


def test_words_that_a_model_carried_into_another_turns_fact_go_too(ana, traces):
    event = ana.speak(f"The word is {WORD}", day(0))
    ana.speak("uses = ^; near_CARRIED = home; likes = tea", day(0, 1))
    ana.consolidate()
    assert ana.held() == [WORD, "home", "tea"]
    ana.forget_event(event)
    assert (traces(), ana.held()) == (set(), ["tea"])


def test_carried_words_go_from_a_fact_that_was_replaced_since(ana, traces):
    event = ana.speak(f"The word is {WORD}", day(0))
    ana.speak("uses = ^", day(0, 1))
    ana.consolidate()
    ana.speak("An earlier turn", day(0, -1))
    ana.consolidate()
    assert ana.held() == ["turn"]
    ana.forget_event(event)
    assert traces() == set()


def test_errors_that_quote_the_turn_go_too(ana, db, traces):
    event = ana.speak(f"FAIL {WORD}")
    ana.consolidate()
    assert "episode" in traces()
    ana.forget_event(event)
    assert traces() == set()


def test_fact_with_another_source_survives_and_a_retracted_one_holds_again(ana):
    contents = ["lives_in = Porto", "based_in = porto", "lives_in = Graz"]
    first, second, moved = (ana.speak(text, day(0, n)) for n, text in enumerate(contents))
    ana.consolidate()
    ana.run_realtime()
    original = ana.memories("fact")[0].id
    ana.forget_event(first)
    ana.forget_event(moved)
    (fact,) = ana.memories("fact")
    assert (fact.id, fact.object, fact.event_ids) == (original, "porto", [second])
    assert (fact.retracted, fact.retracted_at, fact.effective_to) == (False, None, None)
    assert [row.id for row in ana.recall("Porto", kinds=["fact"])] == [original]


def test_erased_event_stays_erased_and_its_episode_is_rebuilt(ana, db, traces):
    ana.speak_many(["likes = tea", f"uses = {WORD}", "has = a dog"])
    ana.consolidate()
    db.execute("SELECT memory.prune_staging('0')")
    ana.forget_event(ana.memories("turn")[1].event_ids[0])
    ana.speak_many(["likes = tea", f"uses = {WORD}", "has = a dog"])
    ana.consolidate()
    assert (traces(), ana.held(), ana.episode_sizes()) == (set(), ["a dog", "tea"], [2])


@pytest.mark.parametrize("scope", ["event", "session", "namespace"])
def test_erasure_in_flight(ana, db, connect, traces, scope):
    event = ana.speak(f"uses = {WORD}", day(0))
    ana.speak("likes = tea; WAIT", day(0, 1))
    db.execute("SELECT pg_advisory_lock(1)")
    worker = Person(connect())
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(worker.consolidate)
        try:
            wait_until_blocked(db, worker.db)
            getattr(ana, f"forget_{scope}")(*{"event": [event], "session": ["s"]}.get(scope, []))
        finally:
            db.execute("SELECT pg_advisory_unlock(1)")
        running.result()
    assert (traces(), ana.held()) == (set(), ["tea"] if scope == "event" else [])


def test_recall_that_commits_after_the_erasure_is_redacted_by_maintenance(ana, connect, traces):
    event = ana.speak(f"The word is {WORD}")
    reader = Person(connect(autocommit=False))
    assert reader.recall(WORD)
    ana.forget_event(event)
    reader.db.commit()
    assert traces() == {"recall_log"}
    ana.maintain()
    assert traces() == set()


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize("source", ["event", "memory", "document"])
def test_query_with_an_erased_word_goes_although_it_found_nothing(ana, db, traces, source, indexed):
    ana.speak("The word of the day")
    ana.run_realtime()
    if source == "document":
        ana.add_document(handle := "notes", f"The word is {WORD}")
        ana.work("split")
    else:
        handle = (ana.speak if source == "event" else ana.remember)(f"The word is {WORD}")
    if indexed:
        ana.run_realtime()
    for query in f"Is it {STEM}?", "Which word?":
        assert ana.recall(query, session_id="none") == []
    getattr(ana, f"forget_{source}")(handle)
    logged = db.execute("SELECT query FROM memory.recalls ORDER BY asked_at").fetchall()
    assert (traces(), logged) == (set(), [(None,), ("Which word?",)])


def test_retraction_goes_with_its_fact_although_the_value_holds_again(ana, traces):
    first = ana.state("uses", "Redis", metadata={"tag": WORD})
    ana.retract(first, f"no {WORD}")
    ana.state("uses", "Redis")
    ana.forget_memory(first)
    assert (traces(), ana.held()) == (set(), ["Redis"])


def test_event_goes_from_earlier_versions_of_its_summary(ana, traces):
    event, other, _ = (ana.remember(f"Saw {x}.", kind="event") for x in (WORD, "Rome", "Oslo"))
    archive_events(ana)
    ana.recall("Saw")
    ana.retract(other)
    ana.retract(event)
    assert (ana.forget_memory(event), traces()) == (1, set())


def test_forgotten_fact_and_episode_are_not_derived_again(ana):
    ana.speak("uses = Redis; likes = Redis; likes = tea", day(0))
    ana.consolidate()
    (used,) = [fact for fact in ana.facts() if fact.predicate == "uses"]
    assert ana.forget_memory(used.id) == 1
    assert ana.forget_memory(ana.memories("episode")[0].id) == 1
    ana.speak("has = a dog", day(0, 1))
    assert ana.consolidate() == [2]
    assert (ana.held(), ana.episode_sizes()) == (["Redis", "a dog", "tea"], [])


def test_forgotten_fact_does_not_come_back_from_a_turn_that_was_still_waiting(ana):
    fact = ana.state("lives_in", "Porto", day(0))
    ana.speak("based_in = porto; Ben: lives_in = Porto", day(1))
    ana.forget_memory(fact)
    ana.consolidate()
    assert [fact.subject for fact in ana.facts()] == ["Ben"]
    ana.speak("lives_in = Porto", day(2))
    ana.consolidate()
    assert [fact.subject for fact in ana.facts()] == ["Ben", "user"]


def test_remembered_fact_and_archived_event_leave_no_trace(ana, traces):
    fact = ana.state("uses", WORD, metadata={"tag": WORD})
    event = ana.remember(f"Saw {WORD}.", kind="event")
    ana.remember("Saw Rome.", kind="event")
    archive_events(ana)
    ana.run_realtime()
    ana.recall(WORD)
    ana.retract(fact, f"no {WORD}")
    assert [ana.forget_memory(id) for id in (fact, event, event)] == [1, 2, 0]
    assert traces() == set()
    (summary,) = ana.memories("summary")
    assert summary.content.endswith(": Saw Rome.")


def test_document_is_erased_in_all_its_versions(ana, traces):
    ana.add_document("other", "Kept as it is.")
    for version in "old", "current", "loading":
        ana.run_realtime()
        ana.recall("version")
        ana.add_document(WORD, f"The {version} version of {WORD}.", {"tag": WORD})
    ana.recall(WORD)
    assert ana.forget_document(WORD) == 1
    ana.run_realtime()
    assert traces() == set()
    assert [memory.content for memory in ana.memories()] == ["Kept as it is."]


def test_erasure_keeps_to_its_namespace(ana, db):
    ben = Person(db, "%")
    event = ana.speak("likes = tea", seq=1)
    ben.speak("likes = tea", seq=1)
    ana.consolidate()
    before = ana.memories()
    assert [ben.forget_memory(memory.id) for memory in before] == [0] * 3
    ben.forget_event(event)
    ben.forget_session("s")
    ben.forget_namespace()
    assert ana.memories() == before
    ben.speak("likes = tea", seq=1)
    assert len(ben.memories()) == 1


def test_null_arguments_are_errors(db):
    calls = ["namespace(NULL)", "memory('ana', NULL)", "memory(NULL, 1)"]
    for name in "event", "session", "document":
        calls += [f"{name}('ana', NULL)", f"{name}(NULL, 'x')"]
    for call in calls:
        with pytest.raises(psycopg.errors.NullValueNotAllowed):
            db.execute(f"SELECT memory.forget_{call}")
