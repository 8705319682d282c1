"""Each limit in docs/limits.md, at it and far past it. `make limits` adds the largest inputs."""

import psycopg
import pytest

from tests.operations import limits
from tests.operations.limits import MB
from tests.support.tenant import Tenant, one

# In these calls N is the number under test. The rest stand for values of that size or depth.
VALUES = {
    "TEXT": "repeat('x', N)",
    "OBJECT": "jsonb_build_object('k', repeat('x', N - 9))",
    "NESTED": """(repeat('{"k":', N) || '1' || repeat('}', N))::jsonb""",
}
SIZES = {
    "stage(TEXT, 's', 'user', 'x')": 256,
    "stage('n', TEXT, 'user', 'x')": 256,
    "stage('n', 's', 'user', 'x', speaker => TEXT)": 256,
    "stage('n', 's', 'user', 'x', agent => TEXT)": 256,
    "stage('n', 's', 'user', 'x', tool => TEXT)": 256,
    "stage('n', 's', 'user', 'x', event_id => TEXT)": 256,
    "stage('n', 's', 'user', TEXT)": 4 * MB,
    "stage('n', 's', 'tool', 'x', outcome => TEXT)": 4 * MB,
    "stage('n', 's', 'user', 'x', metadata => OBJECT)": 256 * 1024,
    "stage('n', 's', 'user', 'x', metadata => NESTED)": 64,
    "remember('n', TEXT)": 64 * 1024,
    "remember('n', 'x', subject => TEXT, predicate => 'p', object => 'o')": 256,
    "remember('n', 'x', predicate => TEXT, object => 'o')": 256,
    "remember('n', 'x', predicate => 'p', object => TEXT)": 4096,
    "retract('n', memory.remember('n', 'x'), TEXT)": 64 * 1024,
    "add_document('n', TEXT, 'x')": 256,
    "add_document('n', 'd', 'x', OBJECT)": 16 * 1024,
    "set_state('n', 's', TEXT, '1')": 256,
    "set_state('n', 's', 'k', OBJECT)": 4 * MB,
    "set_state('n', 's', 'k', NESTED)": 64,
    "recall('n', TEXT)": 4 * MB,
    "recall('n', 'x', filter => OBJECT)": 256 * 1024,
    "recall('n', 'x', filter => NESTED)": 64,
    "context('n', TEXT)": 4 * MB,
    "embed(TEXT)": 4 * MB,
    "related('n', TEXT)": 4096,
    "set_predicate('p', true, description => TEXT)": 1000,
}
RANGES = {
    "recall('n', 'x', N)": 1000,
    "related('n', 'x', k => N)": 1000,
    "related('n', 'x', hops => N)": 3,
    "history('n', 's', N)": 1_000_000,
    "context('n', 'x', max_tokens => N)": 1_000_000,
    "set_state('n', 's', 'k', '1', make_interval(years => N))": 1000,
    "stage('n', 's', 'user', 'x', occurred_at => make_timestamptz(N, 7, 1, 0, 0, 0, 'UTC'))": 8999,
}


@pytest.fixture(scope="module")
def own_server(runtime):
    with limits.own_server() as server:
        yield server


@pytest.fixture(scope="module")
def capped_db(own_server):
    with limits.capped(own_server, "bounds", cpu_seconds=60, megabytes=1024) as db:
        db.execute("SELECT memory.stage('n', 's', 'user', 'x')")
        yield db


def attempt(db, call, number):
    for name, value in VALUES.items():
        call = call.replace(name, value)
    with db.transaction(force_rollback=True):
        db.execute(f"SELECT count(*) FROM memory.{call.replace('N', str(number))}")


@pytest.mark.parametrize(("call", "limit"), [*SIZES.items(), *RANGES.items()])
def test_a_limit_admits_its_value_and_refuses_more(capped_db, call, limit):
    attempt(capped_db, call, limit)
    for number in limit + 1, limit * (4 if limit >= MB else 25):
        with pytest.raises(psycopg.Error) as refusal:
            attempt(capped_db, call, number)
        assert refusal.value.sqlstate == ("54000" if call in SIZES else "22023")
        assert str(limit) in refusal.value.diag.message_primary


def test_json_nested_past_the_stack_is_an_error(capped_db):
    with pytest.raises(psycopg.errors.StatementTooComplex):
        attempt(capped_db, "set_state('n', 's', 'k', NESTED)", 1_000_000)


@pytest.mark.parametrize(
    "query",
    [
        "x" * MB,
        "word " * (MB // 5),
        "語" * (MB // 3),
        "a-" * (MB // 2),
        limits.distinct_terms(MB // 6),
    ],
    ids=["unspaced", "repeated", "ideographs", "joined", "distinct"],
)
def test_a_query_of_a_megabyte_is_answered(capped_db, query):
    tenant = Tenant(capped_db, "n")
    assert tenant.found(query) == ["x"]
    assert tenant.context(query)[0].tokens <= 2000


def test_a_megabyte_without_spaces_and_many_terms_go_from_staging_to_erasure(own_server):
    with limits.capped(own_server, "turns", cpu_seconds=60, megabytes=1024) as db:
        with limits.cheap_embedder(db):
            terms = limits.live_through(db, "x" * MB, limits.distinct_terms(20_000))
        assert terms >= 20_000
        assert one(db, "SELECT sum(passages) FROM memory_private.tenant") == 0
