import json
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests import cluster
from tests.support.model_server import Failure, ModelServer

KEY = "sk-made-up-0123456789"
PLUGIN = """
def run(episode):
    words = episode["text"].removeprefix("[user] ")
    if words == "boom":
        raise ValueError("cannot read this")
    fact = {"subject": "I", "predicate": "based_in", "object": words.split()[-1]}
    return {"summary": episode["session_id"], "facts": [fact | {"support_span": words}]}
"""


@pytest.fixture
def endpoint():
    with ModelServer() as server:
        yield server


def set_llm(db, endpoint, provider="openai", **options):
    options = json.dumps({"base_url": endpoint.base_url(provider), **options})
    db.execute("SELECT memory.set_llm(%s, 'some-model', %s)", [provider, options])


def use_llm(db, endpoint, provider="openai", **options):
    set_llm(db, endpoint, provider, **options)
    db.execute("SELECT memory.set_consolidator('llm')")


def generate(db):
    return db.execute("SELECT memory.generate('Say hello') AS answer").fetchone().answer


def stage(db, session, content):
    statement = "SELECT memory.stage('ana', %s, 'user', %s) AS id"
    return db.execute(statement, [session, content]).fetchone().id


def consolidate(db):
    db.execute("CALL memory.run_consolidate('0')")


def facts(db):
    return sorted(row.object for row in db.execute("SELECT * FROM memory.facts('ana')"))


def episode_errors(db):
    rows = db.execute("SELECT * FROM memory.memories WHERE kind = 'episode'")
    return {row.session_id: row.metadata.get("consolidation_error") for row in rows}


def likes(request):
    """A model that takes the last word of each turn for something liked."""
    found = [
        {"subject": "I", "predicate": "likes", "object": text.split()[-1], "support_span": text}
        for text in (turn["text"] for turn in json.loads(request.prompt))
    ]
    return {"summary": "Tastes.", "facts": found}


def test_generate_and_the_llm_consolidator_need_a_model(db):
    for statement in "SELECT memory.generate('hi')", "SELECT memory.set_consolidator('llm')":
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="language model"):
            db.execute(statement)


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_provider_generates_and_consolidates(db, endpoint, provider):
    use_llm(db, endpoint, provider)
    endpoint.script(Failure(429), "Hello\0")
    assert generate(db) == "Hello\ufffd"
    for status, sqlstate in (503, "58000"), (400, "38000"):
        endpoint.script(Failure(status))
        with pytest.raises(psycopg.Error, match=f"HTTP {status}") as caught:
            generate(db)
        assert caught.value.sqlstate == sqlstate

    db.execute("SELECT memory.set_predicate('rides', true, description => 'The daily bicycle')")
    event = stage(db, "s", "I adore figs")
    endpoint.respond = likes
    consolidate(db)
    (fact,) = db.execute("SELECT * FROM memory.facts('ana')")
    assert (fact.subject, fact.content, fact.event_ids) == ("user", "User likes figs.", [event])
    assert "rides (single): The daily bicycle" in json.dumps(endpoint.requests[-1].body)


def test_bad_options_are_refused_and_not_stored(db, endpoint):
    with_password = endpoint.base_url().replace("//", f"//ana:{KEY}@")
    for options in {"api_key": KEY}, {"key_env": KEY}, {"base_url": with_password}, {"timeout": -1}:
        with pytest.raises(psycopg.errors.InvalidParameterValue) as caught:
            set_llm(db, endpoint, **options)
        assert KEY not in str(caught.value)
    assert db.execute("SELECT value FROM memory.settings WHERE key = 'llm'").fetchone() == (None,)


def test_bad_output_is_stamped_and_retried_while_other_sessions_finish(db, endpoint):
    use_llm(db, endpoint, timeout=2)
    fact = {"subject": "I", "predicate": "likes", "object": "x", "support_span": "I like"}
    replies = {
        "prose": 'Noted {ok}. {"facts":[]}',
        "cut": '{"summary": "Tastes", "facts": [{"subject": "I", "pre',
        "null": '{"facts":null}',
        "high": {"facts": [fact | {"confidence": "high"}]},
        "nul": {"summary": "a\0\ud800", "facts": [fact | {"object": "fi\0gs\ud800"}]},
        "invented": {"facts": [fact | {"support_span": "I own a yacht"}]},
    }

    def respond(request):
        word = json.loads(request.prompt)[0]["text"].split()[-1]
        return endpoint.hang() if word == "hang" else replies.get(word) or likes(request)

    for word in "hang", *replies, "plums":
        stage(db, word, f"I like {word}")
    endpoint.respond = respond
    consolidate(db)
    errors = episode_errors(db)
    failed = {"hang", "cut", "null", "high"}
    assert (len(errors), {session for session in errors if errors[session]}) == (8, failed)
    assert facts(db) == ["fi\ufffdgs\ufffd", "plums"]
    status = db.execute("SELECT * FROM memory.status() WHERE cell = 'consolidate'").fetchone()
    assert status.failures == 4

    endpoint.requests.clear()
    endpoint.respond = likes
    consolidate(db)
    assert len(endpoint.requests) == 4
    assert list(episode_errors(db).values()) == [None] * 8
    assert failed < set(facts(db))


def test_retries_are_bounded_except_in_an_outage(db, endpoint):
    use_llm(db, endpoint)
    stage(db, "s", "I like figs")
    for reply in [Failure(404)] * 7 + ["no JSON here"] * 7:
        endpoint.script(reply)
        consolidate(db)
    assert len(endpoint.requests) == 7 + 5

    endpoint.respond = likes
    db.execute("SELECT memory.retry_failed()")
    consolidate(db)
    assert facts(db) == ["figs"]


def test_episodes_that_the_endpoint_always_fails_do_not_starve_other_retries(db, endpoint):
    use_llm(db, endpoint)
    for session in "abc":
        stage(db, session, "I like poison")
    stage(db, "d", "I like figs")
    endpoint.script(Failure(500))
    consolidate(db)
    endpoint.respond = lambda asked: Failure(500) if "poison" in asked.prompt else likes(asked)
    for _ in range(2):
        consolidate(db)
    assert facts(db) == ["figs"]


def test_nothing_waits_for_a_model_call(db, connect, endpoint):
    use_llm(db, endpoint)
    erased = stage(db, "s", "I like quinces")
    stage(db, "s", "I like figs")
    endpoint.respond = lambda request: endpoint.hang(likes(request))
    db.execute("SET lock_timeout = '2s'")
    worker = connect()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(consolidate, worker)
        try:
            cluster.eventually(lambda: endpoint.requests)
            activity = "SELECT backend_xid FROM pg_stat_activity WHERE pid = %s"
            (transaction,) = db.execute(activity, [worker.info.backend_pid]).fetchone()
            assert transaction is None, "a transaction that has locked a row has an id"
            stage(db, "s", "I like plums")
            db.execute("CALL memory.run_realtime()")
            db.execute("SELECT memory.recall('ana', 'figs')")
            db.execute("SELECT memory.remember('ana', 'Ana keeps bees')")
            db.execute("SELECT memory.forget_event('ana', %s)", [erased])
            assert not running.done()
        finally:
            endpoint.released.set()
        running.result()
    consolidate(db)
    assert [
        row.content for row in db.execute("SELECT content FROM memory.facts('ana') ORDER BY 1")
    ] == [
        "Ana keeps bees",
        "User likes figs.",
        "User likes plums.",
    ]


def test_key_reaches_no_table_log_or_error(new_server, endpoint):
    server = new_server(
        settings={"log_min_error_statement": "error", "log_error_verbosity": "verbose"},
        environment={"GATEWAY_API_KEY": KEY},
    )
    dsn = server.install(server.create_database())
    with cluster.connect(dsn) as db:
        use_llm(db, endpoint, key_env="GATEWAY_API_KEY")
        seen = []
        for status in 400, 401, 500:
            endpoint.script(Failure(status, f"bad key {KEY}"))
            with pytest.raises(psycopg.Error) as caught:
                generate(db)
            seen.append(caught.value.pgresult.error_message.decode())
        endpoint.script({"summary": f"Your key is {KEY}", "facts": []}, Failure(400, KEY))
        stage(db, "first", "I like figs")
        stage(db, "second", "I like plums")
        consolidate(db)
    dump = server.run("pg_dump", "--data-only", dsn)
    assert {request.key for request in endpoint.requests} == {KEY}
    assert "Your key is [redacted]" in dump
    assert KEY not in "".join([dump, server.log.read_text(), *seen])


def test_python_function_feeds_the_reconciler(db, server):
    (server.downloads / "engine/homes_plugin.py").write_text(PLUGIN)
    db.execute("SELECT memory.set_consolidator('homes_plugin:run')")
    for session, content in enumerate(["Home is Porto", "boom", "Home is now Graz"]):
        stage(db, str(session), content)
    consolidate(db)
    (fact,) = db.execute("SELECT * FROM memory.facts('ana')")
    assert (fact.predicate, fact.object) == ("lives_in", "Graz")
    assert episode_errors(db) == {"0": None, "1": "ValueError: cannot read this", "2": None}


@pytest.mark.parametrize("name", ["magic", "no_such_module:run", "json:nothing", ":"])
def test_consolidator_that_does_not_exist_is_refused(db, name):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=name):
        db.execute("SELECT memory.set_consolidator(%s)", [name])


def test_only_a_superuser_may_name_python_code(db):
    db.execute("SET ROLE memory_admin")
    db.execute("SELECT memory.set_consolidator('builtin')")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        db.execute("SELECT memory.set_consolidator('json:dumps')")
