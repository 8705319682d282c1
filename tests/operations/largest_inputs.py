"""The limits that take minutes to reach. `make limits` runs these, and `make test` does not."""

import psycopg
import pytest

from tests.operations import limits
from tests.operations.limits import MB
from tests.support.tenant import Tenant, one


@pytest.fixture(scope="module")
def own_server(runtime):
    with limits.own_server() as server:
        yield server


@pytest.fixture
def db(own_server, request):
    name = f"d{abs(hash(request.node.name))}"
    with limits.capped(own_server, name, cpu_seconds=300, megabytes=2048) as connection:
        yield connection


def test_a_million_distinct_terms_go_from_staging_to_erasure(db):
    text = limits.distinct_terms(1_000_000)
    with limits.cheap_embedder(db):
        assert limits.live_through(db, text[:3_000_000], text[3_000_000:]) >= 1_000_000


@pytest.mark.parametrize("unit", ["x", "語", "a-", "I. "])
def test_the_largest_turn_goes_from_staging_to_erasure(db, unit):
    with limits.cheap_embedder(db):
        assert limits.live_through(db, unit * ((4 * MB - 20) // len(unit.encode())))


def test_the_largest_batch_is_staged_and_a_larger_one_is_not(db):
    ana = Tenant(db, "ana")
    for count in 100_001, 1_000_000:
        with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="100000"):
            ana.stage_many(limits.events(count))
    assert ana.stage_many(limits.events(100_000)) == 100_000
    assert ana.found("x", k=1) == ["x"]
    assert ana.forget_session("s") == 100_000


def test_the_largest_document_is_stored_and_a_larger_one_is_not(db):
    add = "SELECT memory.add_document('ana', 'd', repeat('word ', %s) || 'end')"
    for words in 128 * MB // 5 + 1, 500 * MB // 5:
        with pytest.raises(psycopg.errors.ProgramLimitExceeded):
            db.execute(add, [words])
    assert one(db, add, 128 * MB // 5)
    ana = Tenant(db, "ana")
    assert ana.work("split")
    assert ana.found("word", k=1)
    assert ana.forget_document("d") > 0
