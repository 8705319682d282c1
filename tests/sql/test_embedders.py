import json
import shutil

import numpy as np
import psycopg
import pytest

from tests.support.model_server import Failure, ModelServer

TURNS = [
    "My puppy chews every shoe in the house.",
    "The invoice for the roof repair is overdue.",
    "We are flying to Lisbon for a wedding.",
    "The staging cluster runs out of memory at night.",
    "I bake sourdough on weekends.",
]


@pytest.fixture
def endpoint():
    with ModelServer() as server:
        yield server


def stage(db, turns=TURNS):
    for content in turns:
        db.execute("SELECT memory.stage('ana', %s, 'user', %s)", [content[:12], content])


def set_embedder(db, name, runtime=None, **options):
    db.execute("SELECT memory.set_embedder(%s, %s, %s)", [name, runtime, json.dumps(options)])


def use_endpoint(db, endpoint, name="text-embedding-3-small", **options):
    set_embedder(db, name, "openai", base_url=endpoint.base_url(), **options)


def embed(db, text, as_query=True):
    row = db.execute("SELECT memory.embed(%s, %s)::text AS vector", [text, as_query]).fetchone()
    return np.array(json.loads(row.vector))


def recall(db, query, ranking=None):
    statement = "SELECT * FROM memory.recall('ana', %s, ranking => %s)"
    return db.execute(statement, [query, ranking]).fetchall()


def cosines(db, query):
    return [row.signals.get("cosine", 0) for row in recall(db, query, "classic")]


def realtime(db):
    return db.execute("SELECT * FROM memory.status() WHERE cell = 'realtime'").fetchone()


def stored(db):
    """Each memory's content and vector, in the order staged."""
    rows = db.execute("SELECT content, embedding::text FROM memory.memories ORDER BY id")
    return [(row.content, row.embedding and np.array(json.loads(row.embedding))) for row in rows]


def assert_embedded_by_current_model(db, size):
    assert [content for content, _ in stored(db)] == TURNS
    for content, vector in stored(db):
        assert len(vector) == size
        assert vector @ embed(db, content, as_query=False) > 0.999
    assert (realtime(db).backlog, realtime(db).problem) == (0, None)


def change_model(db, change, size):
    """Change the model, and check what holds before and after the cell has caught up."""
    change()
    assert "0 of 5" in realtime(db).model
    assert recall(db, "sourdough")[0].content == TURNS[4]
    assert cosines(db, "sourdough") == [0] * 5, "vectors of two models were compared"
    db.execute("CALL memory.run_realtime()")
    assert_embedded_by_current_model(db, size)


def test_embed_gives_unit_vectors_that_are_near_by_meaning(db):
    dog, puppy, tax = (embed(db, text) for text in ("a young dog", "my puppy", "income tax"))
    assert (len(dog), dog @ dog) == (384, pytest.approx(1))
    assert dog @ puppy > dog @ tax + 0.3


def test_embed_refuses_null(db):
    with pytest.raises(psycopg.errors.NullValueNotAllowed):
        embed(db, None)


# One test, because each new backend would import torch again.
def test_sentence_transformers_agrees_with_the_default_and_other_models_can_replace_it(db):
    stage(db)
    db.execute("CALL memory.run_realtime()")
    texts = [*TURNS, "Wo wohnt Jörg?", "ERR_CONN_4012 in v2.14.1", " ".join(TURNS * 20)]
    ours = [embed(db, text) for text in texts]
    set_embedder(db, "sentence-transformers/all-MiniLM-L6-v2")
    agreement = [vector @ embed(db, text) for vector, text in zip(ours, texts, strict=True)]
    assert min(agreement) > 0.975
    assert np.mean(agreement) > 0.985

    set_embedder(db, "sentence-transformers/all-MiniLM-L6-v2", query_prefix="find: ")
    assert embed(db, "cats") @ embed(db, "find: cats", as_query=False) > 0.9999

    for name, size, query in [
        ("paraphrase-multilingual-MiniLM-L12-v2", 384, "ein junger Hund"),
        ("all-mpnet-base-v2", 768, "a young dog"),
    ]:
        change_model(db, lambda name=name: set_embedder(db, f"sentence-transformers/{name}"), size)
        assert recall(db, query)[0].content == TURNS[0]


def test_endpoints_of_1536_and_3072_dimensions_replace_the_model(db, endpoint):
    stage(db)
    db.execute("CALL memory.run_realtime()")
    change_model(db, lambda: use_endpoint(db, endpoint, "text-embedding-3-small"), 1536)
    change_model(db, lambda: use_endpoint(db, endpoint, "text-embedding-3-large"), 3072)
    assert recall(db, "roof invoice", "classic")[0].content == TURNS[1]
    change_model(db, lambda: set_embedder(db, "Xenova/all-MiniLM-L6-v2"), 384)


def test_same_model_with_another_timeout_is_not_embedded_again(db, endpoint):
    use_endpoint(db, endpoint)
    stage(db)
    db.execute("CALL memory.run_realtime()")
    use_endpoint(db, endpoint, timeout=5)
    assert realtime(db).backlog == 0


def test_model_that_does_not_work_is_not_switched_to(db, endpoint):
    endpoint.script(Failure(404, "no such model"))
    with pytest.raises(psycopg.errors.SystemError, match="no such model"):
        use_endpoint(db, endpoint)
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="api_key"):
        use_endpoint(db, endpoint, api_key="secret")
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="mean or cls"):
        set_embedder(db, "Xenova/all-MiniLM-L6-v2", pooling="max")
    assert realtime(db).model == "Xenova/all-MiniLM-L6-v2"


def test_text_that_the_embedder_fails_on_holds_up_no_other(db, endpoint):
    use_endpoint(db, endpoint)
    stage(db)
    endpoint.respond = lambda request: Failure(400) if TURNS[2] in request.body["input"] else "ok"
    db.execute("CALL memory.run_realtime()")
    assert [content for content, vector in stored(db) if vector is None] == [TURNS[2]]
    assert realtime(db).failures == 1
    assert "HTTP 400" in realtime(db).last_error
    assert recall(db, "Lisbon")[0].content == TURNS[2]

    endpoint.script("ok")
    db.execute("CALL memory.run_realtime()")
    assert_embedded_by_current_model(db, 1536)


def test_outage_uses_up_no_tries_and_recall_goes_by_words(db, endpoint):
    use_endpoint(db, endpoint)
    stage(db)
    endpoint.script(Failure(503))
    for _ in range(7):
        db.execute("CALL memory.run_realtime()")
    assert "HTTP 503" in realtime(db).last_error
    assert recall(db, "Lisbon")[0].content == TURNS[2]

    endpoint.script("ok")
    db.execute("CALL memory.run_realtime()")
    assert_embedded_by_current_model(db, 1536)


def test_vectors_of_a_model_that_was_replaced_mid_call_are_not_stored(db, connect, endpoint):
    use_endpoint(db, endpoint, dimensions=384)
    stage(db)
    admin = connect()
    admin.execute("SET lock_timeout = '5s'")

    def replace_model(request):
        set_embedder(admin, "Xenova/all-MiniLM-L6-v2")
        return "ok"

    endpoint.respond = replace_model
    db.execute("CALL memory.run_realtime()")
    db.execute("CALL memory.run_realtime()")
    assert realtime(db).model == "Xenova/all-MiniLM-L6-v2"
    assert_embedded_by_current_model(db, 384)


def test_missing_model_file_is_named_and_work_resumes_after_a_fetch(server, connect):
    folder = server.data / "other_models"
    installer, db = connect(), connect()
    for backend in installer, db:
        program = f"import os; os.environ['PG_MEMORY_MODELS'] = '{folder}'"
        backend.execute(f"DO $${program}$$ LANGUAGE plpython3u")
    installer.execute("SELECT memory.fetch_model()")
    next(folder.glob("*/model.onnx")).unlink()

    stage(db)
    with pytest.raises(psycopg.errors.SystemError, match=r"memory\.fetch_model"):
        embed(db, "hello")
    db.execute("CALL memory.run_realtime()")
    assert "memory.fetch_model" in realtime(db).last_error
    assert recall(db, "Lisbon")[0].content == TURNS[2]

    installer.execute("SELECT memory.fetch_model()")
    db.execute("CALL memory.run_realtime()")
    assert_embedded_by_current_model(db, 384)
    shutil.rmtree(folder)
