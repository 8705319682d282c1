import json
import random
from datetime import UTC, datetime, timedelta
from itertools import islice

import numpy as np
import pytest
from psycopg import errors
from psycopg.types.json import Jsonb

from tests.support.tenant import Tenant, call, one, run_cells, run_realtime

MARCH = datetime(2024, 3, 1, 12, tzinfo=UTC)
DAY = timedelta(days=1)
TOPICS = [
    "My puppy chewed the sofa.",
    "The invoice is overdue.",
    "We hiked up a volcano.",
    "The soup needs more salt.",
]


def stage_apart(tenant, contents):
    """A session and a day for each, so that none ranks for being another's neighbour."""
    tenant.stage_all(
        {"session_id": f"s{n}", "content": content, "occurred_at": (MARCH + n * DAY).isoformat()}
        for n, content in enumerate(contents)
    )


def each_stage(tenant):
    """Take what was staged through the realtime cell, pausing before, between and after."""
    yield "pending"
    tenant.index()
    yield "indexed"
    run_realtime(tenant.db)
    yield "embedded"


def vector(text):
    return np.array(json.loads(text))


def test_a_row_says_all_about_its_turn(tenant):
    [event_id] = tenant.say(TOPICS[0], speaker="Ana", occurred_at=MARCH, metadata={"app": "web"})
    [row] = tenant.recall("puppy")
    assert row.recall_id
    assert (row.id, row.kind, row.content) == (tenant.memories()[0].id, "turn", TOPICS[0])
    assert (row.role, row.speaker, row.session_id, row.occurred_at) == ("user", "Ana", "s1", MARCH)
    assert (row.event_ids, row.superseded, row.metadata) == ([event_id], False, {"app": "web"})


def test_a_turn_is_found_by_its_words_at_once_and_then_by_meaning(tenant):
    stage_apart(tenant, TOPICS)
    for stage in each_stage(tenant):
        assert tenant.found("overdue invoices", k=1) == [TOPICS[1]], stage
    assert tenant.found("dog", k=1) == [TOPICS[0]]


def test_an_empty_namespace_gives_no_rows(tenant):
    assert tenant.recall("anything") == []


def test_k_rows_come_back_embedded_or_not(tenant):
    tenant.stage_all({"content": f"note {n}"} for n in range(15))
    run_realtime(tenant.db)
    tenant.stage_all({"content": f"memo {n}"} for n in range(15))
    for stage in each_stage(tenant):
        counts = [len({row.id for row in tenant.recall("zebra", k)}) for k in (None, 1, 29, 1000)]
        assert counts == [10, 1, 29, 30], stage


def test_session_filter_and_kinds_apply_before_ranking(tenant):
    tenant.stage_all({"content": f"bicycle {n}", "metadata": {"app": "web"}} for n in range(20))
    tenant.say("soup", session="s2", metadata={"app": "ios", "tags": ["a", "b"]})
    tenant.remember("Likes jazz", "preference", metadata={"app": "crm"})
    for stage in each_stage(tenant):
        for options, expected in [
            ({"session_id": "s2"}, ["soup"]),
            ({"filter": {"tags": ["b"]}}, ["soup"]),
            ({"filter": {"app": "crm"}}, ["Likes jazz"]),
            ({"kinds": ["preference", "document"]}, ["Likes jazz"]),
            ({"session_id": "s2", "filter": {"app": "web"}}, []),
            ({"session_id": "s2", "kinds": ["fact"]}, []),
            ({"session_id": "none"}, []),
            ({"kinds": []}, []),
        ]:
            assert tenant.found("bicycle", k=1, **options) == expected, (stage, options)
        assert len(tenant.recall("bicycle", 30, filter={})) == 22


def test_a_derived_memory_passes_a_filter_when_its_source_does(tenant):
    tenant.say("I live in Lisbon.", metadata={"app": "web"})
    tenant.say("I work at Halvorsen.", session="s2")
    run_cells(tenant.db)
    for options in [{"filter": {"app": "web"}}, {"session_id": "s1"}]:
        [fact] = tenant.found("work", kinds=["fact"], **options)
        assert "Lisbon" in fact


def test_as_of_is_inclusive_and_null_hides_no_fast_clock(tenant):
    stage_apart(tenant, TOPICS)
    tenant.say("from tomorrow", occurred_at=datetime.now(UTC) + DAY)
    for stage in each_stage(tenant):
        assert sorted(tenant.found("volcano", as_of=MARCH + DAY)) == TOPICS[:2], stage
        assert tenant.found("volcano", as_of=MARCH - timedelta(microseconds=1)) == []
        [row] = tenant.recall("tomorrow", 1, ranking="classic")
        assert (row.content, row.signals["recency"]) == ("from tomorrow", 0.25)


def test_a_date_in_the_query_counts_back_from_as_of(tenant):
    for days, dish in [(0, "pasta"), (10, "curry"), (20, "tacos")]:
        tenant.say(f"I cooked {dish}.", session=dish, occurred_at=MARCH + days * DAY)
    run_realtime(tenant.db)
    for query, dish in [("yesterday", "tacos"), ("11 days ago", "curry"), ("on 1 March", "pasta")]:
        rows = tenant.recall(f"What did I cook {query}?", as_of=MARCH + 21 * DAY)
        assert dish in max(rows, key=lambda row: row.signals.get("said_then", 0)).content


def test_classic_is_exactly_its_formula(tenant):
    stage_apart(tenant, TOPICS)
    tenant.remember("Ana likes dogs", "preference", occurred_at=MARCH)
    run_realtime(tenant.db)
    query, now = "Which pet does Ana have?", MARCH + 5.5 * DAY
    asked = vector(call(tenant.db, "embed", query))
    expected = {
        m.id: 0.6 * asked @ vector(m.embedding)
        + 0.25 / (1 + (now - m.effective_from) / DAY)
        + 0.15 * m.importance
        for m in tenant.memories()
    }
    rows = tenant.recall(query, as_of=now, ranking="classic")
    assert {row.id: row.score for row in rows} == pytest.approx(expected, abs=2e-4)
    assert [row.id for row in rows] == sorted(expected, key=expected.get, reverse=True)


@pytest.mark.parametrize("ranking", ["default", "classic"])
def test_signals_sum_to_the_score_and_the_best_comes_first(tenant, ranking):
    tenant.say("I live in Lisbon.", *TOPICS, occurred_at=MARCH)
    tenant.say("I moved to Porto.", session="s2")
    run_cells(tenant.db)
    tenant.say("Lisbon has trams.")
    rows = tenant.recall("Do I live in Lisbon?", 20, ranking=ranking)
    assert len(rows) >= 7
    assert [sum(row.signals.values()) for row in rows] == pytest.approx([r.score for r in rows])
    assert rows == sorted(rows, key=lambda row: -row.score)


def test_a_given_embedding_is_used_in_place_of_the_querys(tenant):
    stage_apart(tenant, TOPICS)
    run_realtime(tenant.db)
    scaled = json.dumps((7 * vector(call(tenant.db, "embed", TOPICS[3]))).tolist())
    [row] = tenant.recall("dog", 1, ranking="classic", query_embedding=scaled)
    assert (row.content, row.signals["cosine"]) == (TOPICS[3], pytest.approx(0.6, abs=0.002))


def test_an_admin_can_add_change_and_remove_a_ranking(tenant):
    stage_apart(tenant, TOPICS)
    for weight, expected in [(1, TOPICS[::-1]), (-1, TOPICS)]:
        call(tenant.db, "set_ranking", "by age", {"recency": weight})
        assert tenant.found("volcano", ranking="by age") == expected
    call(tenant.db, "set_ranking", "by age", None)
    with pytest.raises(errors.InvalidParameterValue, match="by age"):
        tenant.recall("volcano", ranking="by age")


@pytest.mark.parametrize(
    ("name", "weights", "message"),
    [
        ("classic", {"cosine": 1}, "built in"),
        ("mine", {"cosign": 1}, "cosign"),
        ("mine", {"cosine": "high"}, "high"),
        ("mine", {"cosine": [1]}, "cosine"),
        ("mine", {"cosine": 1e300}, "cosine"),
        ("mine", {}, "at least one"),
    ],
)
def test_a_bad_ranking_is_refused(shared_db, name, weights, message):
    with pytest.raises(errors.InvalidParameterValue, match=message):
        call(shared_db, "set_ranking", name, weights)


@pytest.mark.parametrize(
    ("change", "code", "message"),
    [
        ({"namespace": None}, "22004", "namespace"),
        ({"namespace": ""}, "22023", "namespace"),
        ({"query": None}, "22004", "query"),
        ({"query": " "}, "22023", "query"),
        ({"query": "x" * (4 * 2**20 + 1)}, "54000", "query"),
        ({"k": 0}, "22023", "k .*got 0"),
        ({"k": 1001}, "22023", "k .*got 1001"),
        ({"session_id": ""}, "22023", "session_id"),
        ({"agent": ""}, "22023", "agent"),
        ({"kinds": ["rumour"]}, "22023", "rumour"),
        ({"kinds": ["turn", None]}, "22004", "kind"),
        ({"filter": Jsonb([1])}, "22023", r"filter.*\[1\]"),
        ({"ranking": "best"}, "22023", 'ranking "best"'),
        ({"query_embedding": "[1,2,3]"}, "22023", "3 dimensions"),
        ({"query_embedding": str([0] * 384)}, "22023", "zero"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_argument_is_named(shared_db, change, code, message):
    with pytest.raises(errors.lookup(code), match=message):
        call(shared_db, "recall", **{"namespace": "ana", "query": "hello", **change})


def test_a_read_only_transaction_answers_without_a_recall_id(tenant):
    stage_apart(tenant, TOPICS)
    with tenant.db.transaction():
        tenant.db.execute("SET TRANSACTION READ ONLY")
        [row], [context] = tenant.recall("volcano", 1), tenant.context("volcano")
    assert (row.content, row.recall_id, context.recall_id) == (TOPICS[2], None, None)
    assert TOPICS[2] in context.prompt


def test_the_view_follows_a_turn_from_provisional_to_consolidated(tenant):
    [event_id] = tenant.say("I live in Lisbon.", occurred_at=MARCH)
    [pending] = tenant.memories()
    assert (pending.tier, pending.embedding, pending.event_ids) == ("provisional", None, [event_id])
    run_realtime(tenant.db)
    [provisional] = tenant.memories()
    assert len(vector(provisional.embedding)) == 384
    run_cells(tenant.db)
    assert tenant.memories("turn") == [provisional._replace(tier="consolidated")]
    [fact], [episode] = tenant.memories("fact"), tenant.memories("episode")
    assert (fact.subject, fact.predicate, fact.object) == ("user", "lives_in", "Lisbon")
    assert (fact.importance, fact.effective_from, fact.retracted) == (0.7, MARCH, False)
    assert fact.event_ids == episode.event_ids == [event_id]
    assert fact.extractor == episode.extractor == "builtin"
    tenant.recall("Lisbon", kinds=["fact"])
    assert [m.kind for m in tenant.memories() if m.last_accessed_at] == ["fact"]


def test_words_are_found_in_other_scripts(tenant):
    chinese, german, russian = "我的自行车是绿色的", "Ich wohne in Köln", "Мой велосипед зелёный"
    stage_apart(tenant, [chinese, german, russian, "今天天气很好", "Ich mag Kuchen", *TOPICS])
    queries = {"自行车": chinese, "köln": german, "koln": german, "ВЕЛОСИПЕД": russian}
    for stage in each_stage(tenant):
        assert {query: tenant.found(query, k=1)[0] for query in queries} == queries, stage


def test_an_exact_token_comes_first_among_five_thousand_turns(tenant):
    near_misses = {
        "ERR_CONN_4012": ["ERR_CONN_4013", "ERR_AUTH_4012", "err conn"],
        "v2.14.1": ["v2.14.2", "v2.1.14", "v2.14"],
        "ana@example.org": ["ben@example.org", "ana@example.com", "Ana"],
        "C++": ["C", "C#", "vitamin C"],
    }
    chance = random.Random(1)
    fillers = [*(miss for misses in near_misses.values() for miss in misses), *TOPICS * 9]
    contents = [chance.choice(fillers) for _ in range(5000)]
    for token in near_misses:
        contents[chance.randrange(5000)] = (
            f"Yesterday we talked for a while about {token}, I think."
        )
    tenant.stage_all({"session_id": f"s{n // 20}", "content": c} for n, c in enumerate(contents))
    for stage in islice(each_stage(tenant), 2):  # embedding so many would take too long
        for token in near_misses:
            assert f"about {token}," in tenant.found(token)[0], (stage, token)


@pytest.mark.parametrize(
    "query", ["a & !b | (c", "it's 100% \\", "the of and", "?!", "'; --", "🌍"]
)
def test_query_syntax_is_text(tenant, query):
    stage_apart(tenant, [*TOPICS, query])
    for stage in each_stage(tenant):
        assert len(tenant.recall(query)) == 5, stage
    assert tenant.found(query)[0] == query


def test_the_end_of_a_long_turn_is_found_with_its_passage(tenant):
    filler = " ".join(f"Item {n} of the agenda was read and then approved." for n in range(500))
    answer = "The spare key is under the blue flowerpot."
    stage_apart(tenant, [f"{filler} {answer}", *TOPICS])
    for stage in each_stage(tenant):
        rows = tenant.found("Where is the spare key?")
        assert len(rows) == 5, stage
        assert rows[0].endswith(answer) and len(rows[0]) < 1500, stage


def test_similar_tenants_stay_apart(new_tenant, shared_db):
    towns = {"li_na": "Lisbon", "li-na": "Oslo", "li": "Quito", "%": "Hanoi", "LI": "Accra"}
    tenants = {new_tenant(name): town for name, town in towns.items()}
    for tenant, town in tenants.items():
        tenant.say(f"I live in {town}.", event_id="e1")
    run_cells(shared_db)
    for tenant, town in tenants.items():
        rows = tenant.recall("Where do I live?")
        tenant.say("There.", role="assistant", event_id="e2", recall_id=rows[0].recall_id)
        assert all(town in row.content for row in rows)
        assert [row.id for row in tenant.why("e2")] == [row.id for row in rows]

    mover, retractor, _, eraser, _ = tenants
    mover.say("I moved to Porto.")
    retractor.retract(retractor.facts()[0].id)
    eraser.forget_session("s1")
    run_cells(shared_db)
    held = [[fact.object for fact in tenant.facts()] for tenant in tenants]
    assert held == [["Porto"], [], ["Quito"], [], ["Accra"]]


def test_another_tenants_words_do_not_move_a_score(new_tenant, shared_db):
    ana, ben = new_tenant(), new_tenant()
    stage_apart(ana, TOPICS)
    run_realtime(shared_db)
    before = [row.signals for row in ana.recall("volcano soup", as_of=MARCH + 9 * DAY)]
    ben.stage_all({"content": "volcano", "speaker": "Soup"} for _ in range(30))
    run_realtime(shared_db)
    assert [row.signals for row in ana.recall("volcano soup", as_of=MARCH + 9 * DAY)] == before


def test_logging_can_be_turned_off(db):
    ana = Tenant(db, "ana")
    ana.say("hello")
    call(db, "configure", "log_recalls", "off")
    assert ana.recall("hello")[0].recall_id is None
    call(db, "configure", "log_recalls", None)
    assert ana.recall("hello")[0].recall_id == one(db, "SELECT recall_id FROM memory.recalls")
