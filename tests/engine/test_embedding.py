import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from huggingface_hub import hf_hub_download

from pg_memory_engine.embedding.api import embed, fetch, vector_text
from pg_memory_engine.embedding.onnx_export import DEFAULT_REVISION
from pg_memory_engine.embedding.spec import DEFAULT_MODEL
from pg_memory_engine.errors import BadOutput, BadSetting, Unavailable
from tests.support.model_server import Failure, ModelServer, Raw

DEFAULT = "{}"
TEXTS = [
    "My puppy chews shoes.",
    "The invoice is overdue.",
    "我的自行车是绿色的",
    "word " * 600,
    "",
]


@pytest.fixture(scope="module", autouse=True)
def models(tmp_path_factory):
    """The default model, fetched under a umask that would hide it from other users."""
    folder = tmp_path_factory.mktemp("models") / "new"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PG_MEMORY_MODELS", str(folder))
        umask = os.umask(0o077)
        try:
            assert fetch(DEFAULT) == 384
        finally:
            os.umask(umask)
        yield folder


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    """A spec for the default model's files as published, in a folder."""
    folder = tmp_path_factory.mktemp("export")
    for name in "onnx/model_quantized.onnx", "tokenizer.json":
        hf_hub_download(DEFAULT_MODEL, name, revision=DEFAULT_REVISION, local_dir=folder)
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 256}')
    fetch(json.dumps({"name": str(folder)}))
    return {"name": str(folder)}


@pytest.fixture
def endpoint():
    with ModelServer() as server:
        yield server


def remote(endpoint, name="text-embedding-3-small", **options):
    spec = {"runtime": "openai", "name": name, "base_url": endpoint.base_url()}
    return json.dumps(spec | options)


def test_vectors_are_unit_and_near_by_meaning():
    vectors = embed(DEFAULT, TEXTS, as_query=False)
    assert vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert (vectors @ embed(DEFAULT, ["a young dog"], as_query=True)[0]).argmax() == 0


def test_vector_does_not_depend_on_its_batch():
    alone = np.concatenate([embed(DEFAULT, [text], as_query=False) for text in TEXTS])
    assert np.array_equal(alone, embed(DEFAULT, TEXTS, as_query=False))


def test_rewritten_graph_agrees_with_the_published_one(export):
    published = embed(json.dumps(export), TEXTS, as_query=False)
    assert (published * embed(DEFAULT, TEXTS, as_query=False)).sum(axis=1).mean() > 0.99


def test_pooling_and_prefixes_are_honoured(export):
    spec = json.dumps(export | {"query_prefix": "ask: ", "passage_prefix": "tell: "})
    plain = embed(json.dumps(export), ["ask: cats", "tell: cats"], as_query=True)
    assert np.array_equal(plain[:1], embed(spec, ["cats"], as_query=True))
    assert np.array_equal(plain[1:], embed(spec, ["cats"], as_query=False))
    assert embed(json.dumps(export | {"pooling": "cls"}), ["ask: cats"], True)[0] @ plain[0] < 0.9


@pytest.mark.parametrize("piece", ["word ", "x", "語"])
def test_huge_text_is_read_from_its_start(piece):
    huge, start = embed(DEFAULT, [piece * (4 << 20), piece * 5000], as_query=False)
    assert np.array_equal(huge, start)


def test_vector_text_loses_nothing():
    (vector,) = embed(DEFAULT, ["hello"], as_query=True)
    assert np.array_equal(np.array(json.loads(vector_text(vector)), np.float32), vector)


def test_fetched_files_are_readable_by_all_and_nothing_else_is_left(models):
    assert all(path.stat().st_mode & 0o004 for path in (models, *models.rglob("*")))
    assert not list(models.glob(".*"))


def test_embedding_starts_no_thread_and_loads_no_hub_client(tmp_path):
    program = """
import os, sys
from pg_memory_engine.embedding.api import embed
embed("{}", ["hello", "there"], False)
print(len(os.listdir("/proc/self/task")), *{"huggingface_hub", "onnx", "pydantic"} & {*sys.modules})
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "HOME": str(tmp_path)}
    environment.pop("ORT_DISABLE_TELEMETRY", None)
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert output.split() == ["1"]
    assert not list(tmp_path.iterdir()), "ONNX Runtime's telemetry keeps a device id there"


def test_damaged_model_is_reported_and_mended_by_a_fetch(export, tmp_path, models):
    source = shutil.copytree(export["name"], tmp_path / "damaged")
    spec = json.dumps({"name": str(source)})
    with pytest.raises(Unavailable, match="fetch_model"):
        embed(spec, ["hello"], as_query=True)
    fetch(spec)
    next(models.glob("*damaged/model.onnx")).write_bytes(b"cut off")
    assert fetch(spec) == 384


@pytest.mark.parametrize(
    "spec", [{"runtime": "gpu"}, {"name": " "}, {"dimensions": "many"}, {"pooling": "max"}]
)
def test_bad_spec_names_its_fault(spec):
    with pytest.raises(BadSetting, match=next(iter(spec))):
        fetch(json.dumps(spec))


def test_folder_without_an_export_is_refused(tmp_path):
    with pytest.raises(BadSetting, match="no ONNX export"):
        fetch(json.dumps({"name": str(tmp_path)}))


@pytest.mark.parametrize(
    ("name", "options", "size"),
    [
        ("text-embedding-3-small", {}, 1536),
        ("text-embedding-3-large", {}, 3072),
        ("text-embedding-3-large", {"dimensions": 256}, 256),
    ],
)
def test_endpoint_vectors_come_back_in_order(endpoint, name, options, size):
    spec = remote(endpoint, name, **options)
    assert fetch(spec) == size
    vectors = embed(spec, [f"note{n} text{n}" for n in range(70)], as_query=False)
    assert (vectors @ embed(spec, ["note41 text41"], as_query=True)[0]).argmax() == 41


def test_endpoint_gets_e5_prefixes_and_bounded_input(endpoint):
    spec = remote(endpoint, "intfloat/multilingual-e5-large", dimensions=8)
    embed(spec, ["語" * 100_000], as_query=False)
    (sent,) = endpoint.requests[0].body["input"]
    assert sent.startswith("passage: 語")
    assert len(sent.encode()) <= 8000


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (Failure(503), Unavailable),
        (Raw(b"", trickle=True), Unavailable),
        (Failure(400), BadOutput),
        (Raw(b'{"data": []}'), BadOutput),
        (Raw(b'{"data": [{"index": 0, "embedding": [0, 0]}]}'), BadOutput),
        (Raw(b'{"data": [{"index": 0, "embedding": [1, NaN]}]}'), BadOutput),
    ],
)
def test_endpoint_failure_is_an_outage_or_the_texts_fault(endpoint, reply, error):
    endpoint.script(reply)
    with pytest.raises(error):
        embed(remote(endpoint, timeout=1), ["hello"], as_query=False)
