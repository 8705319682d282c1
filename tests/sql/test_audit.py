from datetime import UTC, datetime

import pytest
from psycopg import errors

from tests.support.tenant import Tenant, call, one, run_cells, run_realtime


def day(month):
    return datetime(2024, month, 1, tzinfo=UTC)


def answer(tenant, recall_id, text="An answer."):
    return tenant.stage("answers", "assistant", text, recall_id=recall_id)


def log(tenant):
    query = "SELECT * FROM memory.recalls WHERE namespace = %s ORDER BY asked_at"
    return tenant.db.execute(query, [tenant.namespace]).fetchall()


def test_why_gives_what_was_recalled_as_it_was_ranked(tenant):
    tenant.say("My bicycle is green.", "The soup needs salt.", "I live in Lisbon.")
    run_cells(tenant.db)
    rows = tenant.recall("bicycle", 3)
    cited = tenant.why(answer(tenant, rows[0].recall_id))
    for field in ["id", "kind", "content", "score", "event_ids", "signals", "recall_id"]:
        assert [getattr(c, field) for c in cited] == [getattr(row, field) for row in rows]
    assert [(c.rank, c.query) for c in cited] == [(1, "bicycle"), (2, "bicycle"), (3, "bicycle")]


def test_why_shows_the_passage_that_was_recalled(tenant):
    tenant.say("The agenda was read and approved. " * 300 + "The key is under the flowerpot.")
    run_realtime(tenant.db)
    [row] = tenant.recall("flowerpot")
    assert [c.content for c in tenant.why(answer(tenant, row.recall_id))] == [row.content]


def test_why_is_empty_without_a_recall_of_this_namespace(new_tenant):
    ana, ben = new_tenant(), new_tenant()
    [plain] = ana.say("My bicycle is green.")
    [row] = ana.recall("bicycle")
    assert ana.why(plain) == ana.why("no such event") == []
    assert ben.why(answer(ben, row.recall_id)) == []
    assert ana.used_by(row.id) == ben.used_by(row.id) == []


def test_why_shows_an_erased_memory_as_a_placeholder(tenant):
    secret, _ = tenant.say("My locker word is quillfen.", "The soup needs salt.")
    reply = answer(tenant, tenant.recall("quillfen")[0].recall_id)
    tenant.forget_event(secret)
    erased, kept = tenant.why(reply)
    assert (erased.kind, erased.content, erased.event_ids) == ("erased", "[erased]", [])
    assert (erased.query, kept.content) == (None, "The soup needs salt.")


def test_why_still_shows_a_passage_of_a_replaced_document(tenant):
    tenant.add_document("price", "The price is ten euros.")
    run_realtime(tenant.db)
    reply = answer(tenant, tenant.recall("price")[0].recall_id)
    tenant.add_document("price", "The price is twelve euros.")
    run_realtime(tenant.db)
    tenant.db.execute("CALL memory.run_maintenance()")
    assert [c.content for c in tenant.why(reply)] == ["The price is ten euros."]


def test_used_by_lists_the_answers_that_a_memory_went_into(tenant):
    tenant.say("My bicycle is green.", "The soup needs salt.")
    [first], [second], [other] = (tenant.recall(q, 1) for q in ["bicycle", "green", "soup"])
    tenant.recall("bicycle", 1)
    replies = [answer(tenant, row.recall_id) for row in (first, second, other)]
    assert [(a.event_id, a.query, a.rank, a.score) for a in tenant.used_by(first.id)] == [
        (replies[0], "bicycle", 1, first.score),
        (replies[1], "green", 1, second.score),
    ]


def test_fact_history_gives_each_value_and_what_ended_it(tenant):
    [lisbon] = tenant.say("I live in Lisbon.", occurred_at=day(1))
    [porto] = tenant.say("I moved to Porto.", "I speak Danish.", occurred_at=day(6))[:1]
    run_cells(tenant.db)
    [home] = [fact.id for fact in tenant.facts() if fact.object == "Porto"]
    old, new = tenant.fact_history(home)
    assert (old.object, old.effective_from, old.effective_to) == ("Lisbon", day(1), day(6))
    assert (old.retracted, old.event_ids, old.retracted_by) == (True, [lisbon], porto)
    assert "moved to Porto" in old.reason
    assert (new.retracted, new.effective_to, new.event_ids) == (False, None, [porto])
    tenant.retract(home, "the user corrected it")
    assert tenant.fact_history(old.id)[-1].reason == "the user corrected it"


def test_fact_history_refuses_another_tenants_id(new_tenant):
    fact = new_tenant().remember("Likes jazz")
    with pytest.raises(errors.NoDataFound, match=str(fact)):
        new_tenant().fact_history(fact)


def test_the_log_has_each_call_with_its_arguments(tenant):
    tenant.say("My bicycle is green.", metadata={"app": "web"})
    [row] = tenant.recall("bicycle", 3, "s1", "coder", filter={"app": "web"})
    [context] = tenant.context("colour", max_tokens=500)
    assert tenant.recall("nothing", kinds=["fact"]) == []
    first, second, third = log(tenant)
    assert (first.recall_id, first.query, first.session_id) == (row.recall_id, "bicycle", "s1")
    assert (first.agent, first.caller) == ("coder", tenant.db.info.user)
    assert first.arguments == {"k": 3, "filter": {"app": "web"}, "ranking": "default"}
    assert (first.memory_ids, first.scores) == ([row.id], [row.score])
    assert (second.recall_id, second.arguments) == (context.recall_id, {"max_tokens": 500})
    assert third.memory_ids == []


def test_only_recalls_that_no_answer_names_are_trimmed(db):
    ana = Tenant(db, "ana")
    ana.say("My bicycle is green.")
    [linked], _ = ana.recall("bicycle"), ana.recall("green")
    reply = answer(ana, linked.recall_id)
    accessed = ana.memories()[0].last_accessed_at
    call(db, "configure", "recall_log_retention", "0")
    db.execute("CALL memory.run_maintenance()")
    assert one(db, "SELECT array_agg(query) FROM memory.recalls") == ["bicycle"]
    assert [c.id for c in ana.why(reply)] == [linked.id]
    assert ana.memories()[0].last_accessed_at == accessed
