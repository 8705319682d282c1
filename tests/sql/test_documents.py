from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg import errors
from psycopg.types.json import Jsonb

from tests import cluster
from tests.support.tenant import Tenant, one, run_realtime


def report(sections, word="revenue"):
    return "\n\n".join(
        f"Section {n}. " + f"In week {n} the {word} was counted and filed. " * 12
        for n in range(sections)
    )


def waiting(tenant, step):
    query = "SELECT count(*) FROM memory_private.task WHERE namespace = %s AND step = %s"
    return one(tenant.db, query, tenant.namespace, step)


def test_passages_hold_all_the_text_and_name_their_document_and_position(tenant):
    text = report(6) + " Grüße aus Köln, 我的自行车。"
    assert tenant.add_document("10-K", text, {"ticker": "NVDA"}) is True
    run_realtime(tenant.db)
    passages = tenant.memories("document")
    assert len(passages) > 3 and all(passage.embedding for passage in passages)
    assert " ".join(passage.content for passage in passages).split() == text.split()
    assert [passage.metadata for passage in passages] == [
        {"ticker": "NVDA", "document_id": "10-K", "position": n} for n in range(len(passages))
    ]
    [row] = tenant.recall("自行车", 1)
    assert (row.kind, row.id, row.metadata) == ("document", passages[-1].id, passages[-1].metadata)


def test_adding_it_again_changes_nothing(tenant):
    assert [tenant.add_document("notes", report(2)) for _ in range(2)] == [True, False]
    run_realtime(tenant.db)
    before = tenant.memories()
    assert tenant.add_document("notes", report(2)) is False
    assert (waiting(tenant, "split"), tenant.memories()) == (0, before)


def test_the_last_version_added_wins(tenant):
    for versions in (["one", "two", "three"], ["four", "three"], ["five", "three", "five"]):
        assert all(tenant.add_document("notes", version) for version in versions)
        run_realtime(tenant.db)
        assert tenant.found("notes") == versions[-1:]


def test_a_new_version_embeds_only_what_changed(tenant):
    old = report(10)
    tenant.add_document("10-K", old, {"year": 2023})
    run_realtime(tenant.db)
    tenant.add_document("10-K", old.replace("Section 7.", "A zeppelin was bought."), {"year": 2024})
    assert tenant.work("split")
    assert 1 <= waiting(tenant, "embed_bulk") <= 3
    run_realtime(tenant.db)
    passages = tenant.memories()
    assert len(passages) >= 10 and all(p.embedding and p.metadata["year"] == 2024 for p in passages)
    assert "zeppelin" in tenant.found("airship zeppelin")[0]


def test_a_reader_sees_all_of_one_version_and_nothing_of_the_other(db, connect):
    ana = Tenant(db, "ana")

    def seen(reader):
        return sorted(reader.found("counted", k=100)), sorted(m.content for m in reader.memories())

    ana.add_document("10-K", report(4, "revenue"))
    run_realtime(db)
    old, views, worker = seen(ana), [], ana.on(connect())
    ana.add_document("10-K", report(18, "turnover"))
    for step in ["split", "embed_bulk", "publish", "sweep"]:
        while waiting(ana, step):
            with worker.db.transaction():
                assert worker.work(step)
                views.append(seen(ana))
            views.append(seen(ana))
    new = seen(ana)
    assert len(new[0]) >= 18 and all("turnover" in passage for passage in new[0])
    assert views == [old] * (len(views) - 3) + [new] * 3

    ana.add_document("10-K", report(4, "revenue"))
    with ThreadPoolExecutor() as pool:
        run = pool.submit(run_realtime, worker.db)
        while not run.done():
            assert sorted(ana.found("counted", k=100)) in (old[0], new[0])
        run.result()
    assert seen(ana) == old


def test_a_filter_applies_before_ranking(tenant):
    tenant.add_document("amd", report(12), {"ticker": "AMD"})
    tenant.add_document("nvda", report(4, "rainfall"), {"ticker": "NVDA"})
    tenant.say("revenue")
    run_realtime(tenant.db)

    def places(k, **wanted):
        rows = tenant.recall("revenue", k, filter=wanted)
        return sorted((row.metadata["document_id"], row.metadata["position"]) for row in rows)

    assert [document for document, _ in places(3, ticker="NVDA")] == ["nvda"] * 3
    assert places(4, document_id="nvda") == places(4, ticker="NVDA")
    assert places(10, document_id="amd", position=2) == [("amd", 2)]
    assert places(10, position=1) == [("amd", 1), ("nvda", 1)]
    assert places(10, position=10) == [("amd", 10)]
    assert places(10, position="1") == places(10, ticker="AMD", document_id="nvda") == []
    assert tenant.found("revenue", session_id="s1") == ["revenue"]


def test_a_big_document_does_not_hold_up_other_work(db):
    """Each round of the cell takes all waiting turns, and then one batch of one document."""
    ana, ben = Tenant(db, "ana"), Tenant(db, "ben")
    ana.add_document("big", report(1200))
    ben.add_document("small", "A green bicycle.")
    place = (None, None)
    for n in range(4):
        ben.say(f"turn {n}")
        place = db.execute(
            "CALL memory_private.run_round(clock_timestamp(), false, true, %s, %s, NULL)", place
        ).fetchone()[1:3]
        assert all(turn.embedding for turn in ben.memories("turn"))
    assert ben.memories("document")[0].embedding
    assert waiting(ana, "split") and waiting(ana, "embed_bulk")


def test_an_open_transaction_that_adds_a_document_holds_up_no_one(db, connect):
    ana, loader = Tenant(db, "ana"), connect(autocommit=False)
    ana.on(loader).add_document("one", "first")
    db.execute("SET statement_timeout = '30s'")
    ana.add_document("two", "second")
    run_realtime(db)
    assert [m.content for m in ana.memories()] == ["second"]


def test_two_who_add_one_document_at_once_leave_one_version(db, connect):
    ana, first, second = Tenant(db, "ana"), connect(), connect()
    with ThreadPoolExecutor() as pool, first.transaction():
        ana.on(first).add_document("notes", "first")
        added = pool.submit(ana.on(second).add_document, "notes", "second")
        blocked = "SELECT pg_blocking_pids(%s)"
        cluster.eventually(lambda: one(db, blocked, second.info.backend_pid))
    assert added.result() is True
    run_realtime(db)
    assert [m.content for m in ana.memories()] == ["second"]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ([None, "text"], "22004", "document_id"),
        (["", "text"], "22023", "document_id"),
        (["notes", None], "22004", "content"),
        (["notes", " \n"], "22023", "content"),
        (["notes", "text", Jsonb([1])], "22023", "metadata"),
        (["notes", "text", {"a": "x" * 2**14}], "54000", "metadata"),
    ],
)
def test_a_bad_argument_is_named(tenant, arguments, code, message):
    with pytest.raises(errors.lookup(code), match=message):
        tenant.add_document(*arguments)
