"""The reconciler: what holds when, by hand and from turns, and how recall shows it."""

import psycopg
import pytest

from tests.support.person import Person, day


def tell(tenant, *contents, **named):
    """Say each on a day of its own, in a session of its own, and consolidate."""
    ids = [tenant.speak(text, day(10 * n), str(n), **named) for n, text in enumerate(contents)]
    tenant.consolidate()
    return ids


def spans(tenant):
    return [(f.object, f.effective_from, f.effective_to) for f in tenant.memories("fact")]


def test_migrating_off_redis_retracts_it_with_default_settings(db):
    ana = Person(db)
    _, ending = tell(ana, "We use Redis", "We migrated off Redis last week")
    (fact,) = ana.memories("fact")
    assert (fact.object, fact.retracted, ana.held()) == ("Redis", True, [])
    assert fact.retracted_at >= fact.recorded_at
    assert day(0) <= fact.effective_to < day(10)
    rows = ana.recall("Do we use Redis?")
    stale = next(row for row in rows if row.content == "We use Redis")
    assert stale.superseded
    assert any(row.event_ids == [ending] for row in rows[: rows.index(stale)])


def test_only_a_real_contradiction_retracts(ana, db):
    cases = {
        ("speaks = Greek", "speaks = Dutch"): ["Dutch", "Greek"],
        ("lives_in = Porto", "based_in = Graz"): ["Graz"],
        ("lives_in = Porto", "Ben: lives_in = Graz"): ["Graz", "Porto"],
        ("lives_in = Porto", "lives_in != Graz"): ["Porto", "not Graz"],
        ("has = a red bike", "has ends the bike"): [],
        ("has = a red bike", "has ends the blue bike"): ["a red bike"],
        ("uses = Postgres 14", "uses ends Postgres"): [],
        ("uses = Python 2.7; uses = Python 3", "uses ends Python 2.7"): ["Python 3"],
        ("works_at = Acme", "works_at = Acme, Inc."): ["Acme"],
        ("has = a dog", "has != a dog"): ["not a dog"],
        ("has != a dog", "has = a small dog"): ["a small dog"],
        ("works_as = nurse; works_as = tutor", "works_as ends"): [],
        ("works_at = Acme; works_at = Birch", "works_at = Acme"): ["Acme", "Birch"],
        ("works_at = Acme; works_at = Birch", "works_at = Cedar"): ["Cedar"],
        ("favourite_tea = mint; favourite_city = Rome", "favorite_tea = green"): ["Rome", "green"],
        ("uses ends Redis", "uses = Redis"): ["Redis"],
    }
    for number, (contents, expected) in enumerate(cases.items()):
        tenant = Person(db, str(number))
        tell(tenant, *contents)
        assert tenant.held() == expected, contents


def test_restatement_adds_a_source_and_a_return_is_a_new_fact(ana):
    ids = tell(ana, "lives_in = Porto", "lives_in = porto", "lives_in = Graz", "lives_in = Porto")
    assert spans(ana) == [
        ("Porto", day(0), day(20)),
        ("Graz", day(20), day(30)),
        ("Porto", day(30), None),
    ]
    assert [fact.event_ids for fact in ana.memories("fact")] == [ids[:2], ids[2:3], ids[3:]]
    moments = [day(0, -1), day(0), day(20, -1), day(20)]
    assert [ana.held(as_of=moment) for moment in moments] == [[], ["Porto"], ["Porto"], ["Graz"]]


@pytest.mark.parametrize(("date", "moved"), [("2024-01-16", 15), ("2020-01-01", 10), ("2030", 20)])
def test_date_in_the_words_moves_back_but_not_past_what_it_replaces(ana, date, moved):
    tell(ana, "lives_in = Porto @2023-12-31", "lives_in = Porto", f"lives_in = Graz @{date}")
    assert spans(ana) == [("Porto", day(-1), day(moved)), ("Graz", day(moved), None)]


def test_known_at_is_what_had_been_told(ana, db):
    moments = []
    for town, said in ("Porto", 0), ("Oslo", 20), ("Graz", 10):
        moments += db.execute("SELECT clock_timestamp()").fetchone()
        ana.state("lives_in", town, day(said))
    assert [ana.held(known_at=moment) for moment in moments] == [[], ["Porto"], ["Oslo"]]
    assert ana.held(as_of=day(15), known_at=moments[2]) == ["Porto"]
    assert ana.held(as_of=day(15)) == ["Graz"]
    assert ana.facts(known_at="infinity") == ana.facts()


def test_remember_is_reconciled_with_what_turns_said(ana):
    tell(ana, "lives_in = Porto")
    (fact,) = ana.facts()
    assert ana.state("Lives In", "porto", subject="I", metadata={"from": "form"}) == fact.id
    assert ana.memories("fact")[0].metadata == {"from": "form"}
    ana.state("lives_in", "Graz")
    assert ana.held() == ["Graz"]

    note = ana.remember("Answer in French.", kind="preference")
    assert ana.remember("answer in French", kind="preference") == note
    assert [(m.id, m.importance) for m in ana.memories("preference")] == [(note, 0.9)]
    assert ana.recall("French")[0].id == note


def test_remembered_events_are_told_apart_by_their_times(ana):
    ids = [ana.remember("Took a pill.", "event", occurred_at=day(0, at)) for at in (60, 600, 60)]
    assert ids[0] == ids[2] != ids[1]
    ana.retract(ids[0])
    assert [event.retracted for event in ana.memories("event")] == [True, False]


def test_remembered_summary_neither_hides_nor_retracts_a_fact(ana):
    ana.state("lives_in", "Porto", day(0), kind="summary")
    ana.state("lives_in", "Porto", day(1))
    ana.state("lives_in", "Graz", day(2), kind="summary")
    assert ana.held() == ["Porto"]


def test_bad_arguments_are_refused(ana, db):
    for named in (
        {"predicate": "likes"},
        {"predicate": "?!", "object": "tea"},
        {"kind": "turn"},
        {"importance": 1.5},
        {"importance": float("nan")},
        {"occurred_at": "infinity"},
    ):
        with pytest.raises(psycopg.errors.InvalidParameterValue):
            ana.remember("Tea.", **named)
    for arguments in "'*', true", "'?', true", "'best_*', true, '{top}'":
        with pytest.raises(psycopg.errors.InvalidParameterValue):
            db.execute(f"SELECT memory.set_predicate({arguments})")
    ana.speak("hello")
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="cannot be retracted"):
        ana.retract(ana.memories()[0].id)
    with pytest.raises(psycopg.errors.NoDataFound):
        Person(db, "ben").retract(ana.state("likes", "tea"))


def test_retraction_outlasts_consolidation_until_it_is_said_again(ana):
    tell(ana, "uses = ^ Redis")
    (fact,) = ana.facts()
    assert [ana.retract(fact.id, "a mistake") for _ in range(2)] == [True, False]
    ana.speak("The model now words it anew", day(0, -1), "0")
    assert ana.consolidate() == [2]
    assert ana.held() == []
    assert [(v.id, v.reason) for v in ana.fact_history(fact.id)] == [(fact.id, "a mistake")]
    assert ana.state("uses", fact.object) != fact.id
    assert ana.held() == [fact.object]


def test_set_predicate_reconciles_what_is_stored(ana, db):
    tell(ana, "rides = Fuji", "cycles_on = Trek", "best_tea = mint", "top_tea = green")
    everything = ["Fuji", "Trek", "green", "mint"]
    assert ana.held() == everything
    ids = [fact.id for fact in ana.memories("fact")]

    db.execute("SELECT memory.set_predicate('rides', true, '{cyclesOn}')")
    db.execute("SELECT memory.set_predicate('best_*', true, '{top_*}')")
    current = [(fact.predicate, fact.object) for fact in ana.facts()]
    assert current == [("best_tea", "green"), ("rides", "Trek")]
    db.execute("SELECT memory.set_predicate('rides', false)")
    db.execute("SELECT memory.set_predicate('best_*', true, '{}')")
    assert ana.held() == everything
    assert [fact.id for fact in ana.memories("fact")] == ids
    assert ana.memories("fact")[1].predicate == "rides"


def test_admins_vocabulary_overrides_the_built_in_one(ana, db):
    db.execute("SELECT memory.set_predicate('lives_in', false, '{born_in}')")
    tell(ana, "lives_in = Porto", "born_in = Graz")
    assert [fact.predicate for fact in ana.facts()] == ["lives_in"] * 2


def test_current_fact_ranks_above_the_superseded_turn_in_one_row(ana):
    _, _, moved = tell(ana, "lives_in = Porto", "lives_in = Oslo", "lives_in = Graz")
    ana.run_realtime()
    rows = ana.recall("Porto", kinds=["turn", "fact"])
    assert [(row.kind, row.superseded) for row in rows] == [("fact", False)] + [("turn", True)] * 2
    assert rows[0].event_ids == [moved]
    assert sum(rows[0].signals.values()) == pytest.approx(rows[0].score, abs=1e-3)
    assert ana.recall("Porto", k=1, kinds=["turn"])[0].event_ids == [moved]
    (then,) = ana.recall("Porto", kinds=["turn", "fact"], as_of=day(5))
    assert ("Porto" in then.content, then.superseded) == (True, False)


def test_turn_that_says_more_than_its_fact_keeps_its_row(ana):
    tell(ana, "lives_in = Porto; the gate code is 4417")
    ana.run_realtime()
    assert "4417" in ana.recall("gate code", kinds=["turn", "fact"])[0].content


def test_private_statement_hides_a_shared_one_only_from_its_agent(ana):
    (shared,) = tell(ana, "lives_in = Porto; uses = Redis; likes = tea")
    ana.run_realtime()
    before = ana.memories("fact")
    ana.speak("lives_in = Graz; uses ends Redis; likes = tea", day(5), agent="planner")
    ana.consolidate()
    ana.run_realtime()
    assert [fact for fact in ana.memories("fact") if fact.agent == "shared"] == before
    assert ana.held() == ana.held(agent="coder") == ["Porto", "Redis", "tea"]
    assert ana.held(agent="planner") == ["Graz", "tea"]
    assert ana.held(agent="planner", as_of=day(1)) == ["Porto", "Redis", "tea"]
    rows = ana.recall("Graz", agent="coder")
    assert {(*row.event_ids, row.superseded) for row in rows} == {(shared, False)}
    own = ana.recall("Porto", agent="planner", kinds=["fact"])
    assert sorted(row.content for row in own) == ["User likes tea.", "User lives in Graz."]


@pytest.mark.parametrize(
    ("private", "leader"),
    [
        ("lives_in = Graz", "User lives in Graz."),
        ("lives_in ends Porto", "lives_in ends Porto"),
        ("lives_in = Porto", None),
    ],
)
def test_shared_turn_is_superseded_for_the_agent_that_overrules_it(ana, private, leader):
    (shared,) = tell(ana, "lives_in = Porto")
    ana.speak(private, day(5), agent="planner")
    ana.consolidate()
    ana.run_realtime()
    rows = ana.recall("Porto", agent="planner", kinds=["turn", "fact"])
    assert [row.event_ids for row in rows if row.superseded] == ([[shared]] if leader else [])
    assert leader in (None, rows[0].content)
    assert ("(outdated)" in ana.prompt("Porto", "0", agent="planner")) == bool(leader)
    for options in {"agent": "coder"}, {"agent": "planner", "as_of": day(1)}:
        assert not any(row.superseded for row in ana.recall("Porto", **options))


def test_private_ending_hides_a_shared_fact_until_it_is_shared_again(ana):
    ana.speak("uses = Redis", day(0))
    ana.speak("uses ends Redis", day(5), agent="planner")
    ana.speak("uses = Redis", day(10))
    ana.consolidate()
    for known_at in None, "3000-01-01":
        held = [ana.held(agent="planner", as_of=day(n), known_at=known_at) for n in (1, 6, 11)]
        assert held == [["Redis"], [], ["Redis"]]


def test_current_fact_and_its_turn_take_one_row_whichever_is_asked_about(ana):
    _, moved = tell(ana, "lives_in = Porto", "lives_in = Graz; the gate code in Porto was 4417")
    ana.run_realtime()
    for query, kind in ("Porto gate code 4417", "turn"), ("Where does the user live?", "fact"):
        rows = ana.recall(query, kinds=["turn", "fact"])
        assert [(row.kind, row.superseded) for row in rows] == [(kind, False), ("turn", True)]
        assert rows[0].event_ids == [moved]


def test_a_larger_k_only_adds_rows(ana):
    tell(ana, "lives_in = Porto", "likes = tea; uses = Redis", "lives_in = Graz", "likes = figs")
    ana.run_realtime()
    answers = [[row.id for row in ana.recall("Where is home?", k=k)] for k in range(1, 13)]
    assert len(answers[-1]) == 4
    assert answers == [answers[-1][:k] for k in range(1, 13)]


@pytest.mark.parametrize(
    ("old", "new", "question"),
    [
        (
            "I work at Acme as a backend engineer, mostly on the billing system.",
            "I just started working at Globex.",
            "Where do I work?",
        ),
        (
            "I'm vegetarian, so please keep that in mind when you suggest recipes for the week.",
            "I'm vegan now.",
            "What should I cook?",
        ),
        (
            "My email is ana@old.org, send the invoices there at the end of each month.",
            "My email is ana@new.org.",
            "Where should invoices be sent?",
        ),
    ],
)
def test_current_fact_leads_whatever_words_found_the_old_turn(db, old, new, question):
    ana = Person(db)
    _, change = tell(ana, old, new)
    ana.run_realtime()
    rows = ana.recall(question)
    stale = next(row for row in rows if row.content == old)
    above = [(row.kind, row.event_ids) for row in rows[: rows.index(stale)]]
    assert stale.superseded and ("fact", [change]) in above


def test_an_identifier_finds_an_outdated_turn_first_and_a_change_takes_one_row(db):
    ana = Person(db)
    old, new = tell(
        ana,
        "We use Redis for the job queue. Workers keep dying with ERR_CONN_4012.",
        "We switched from Redis to Postgres last week.",
    )
    ana.run_realtime()
    assert ana.recall("ERR_CONN_4012")[0].event_ids == [old]
    for query in "Redis", "What runs our job queue?", "What changed last week?":
        assert [row.event_ids for row in ana.recall(query)] == [[new], [old]]


def test_turn_that_ended_a_fact_ranks_below_what_ended_its_own(ana):
    said = tell(ana, "uses = Redis", "uses ends Redis; uses = Kea", "uses ends Kea; uses = Moa")
    ana.run_realtime()
    rows = ana.recall("uses Redis", k=3, kinds=["turn", "fact"])
    assert [row.event_ids[0] for row in rows] == said[::-1]
    assert [row.superseded for row in rows] == [False, True, True]


def test_the_half_of_an_outdated_turn_that_the_query_is_about_leads(db):
    ana = Person(db)
    tell(ana, "I live in Oslo and I'm allergic to peanuts.", "I moved to Rome.")
    ana.run_realtime()
    rows = ana.recall("What am I allergic to?", k=3)
    assert "peanuts" in rows[0].content and not rows[0].superseded
    assert sum("peanuts" in row.content for row in rows) == 1
    for query in ("Where do I live?", "Oslo", "What city is home?"):
        assert "Rome" in ana.recall(query, k=1)[0].content


def test_episode_that_repeats_a_retracted_fact_is_superseded(ana):
    old, _ = tell(ana, "lives_in = Porto", "lives_in = Graz")
    rows = ana.recall("Porto", kinds=["episode", "fact"])
    assert rows[0].content == "User lives in Graz."
    assert [row.event_ids for row in rows if row.superseded] == [[old]]


@pytest.mark.parametrize(
    ("predicate", "values", "held"),
    [
        ("lives_in", ["NYC", "New York City"], ["NYC"]),
        ("based_in", ["Colorado", "Denver", "Boulder, CO"], ["Boulder, CO", "Colorado"]),
        ("lives_in", ["Denver", "Colorado", "Germany"], ["Germany"]),
        ("lives_in", ["Paris", "Texas"], ["Paris", "Texas"]),
        ("moved_to", ["Paris", "Texas"], ["Texas"]),
        ("lives_in", ["Quillfen", "Marrowby"], ["Marrowby"]),
        ("employer", ["Acme", "Acme Labs", "Acme Freight"], ["Acme", "Acme Freight"]),
        ("current_status", ["approved", "not approved"], ["not approved"]),
    ],
)
def test_values_that_can_both_be_true_stand_together(ana, predicate, values, held):
    for number, value in enumerate(values):
        ana.state(predicate, value, day(number))
    assert ana.held() == held


def test_retracting_a_place_retracts_it_under_all_its_names(ana):
    fact = ana.state("lives_in", "Lisboa", day(0))
    assert ana.state("lives_in", "Lisbon, Portugal", day(1)) == fact
    ana.retract(fact)
    assert ana.held() == []
