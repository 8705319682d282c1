"""Embed with ONNX Runtime, on the calling thread."""

import os
from pathlib import Path

# ONNX Runtime's own builds report to their maker unless this is set before they are loaded.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
import orjson
from tokenizers import Tokenizer

from pg_memory_engine.embedding.spec import DEFAULT_MODEL, EmbedderSpec, Vectors
from pg_memory_engine.embedding.store import loading, publish

_MAX_CHARACTERS_PER_TOKEN = 16
_ERRORS_ONLY = 3


class Embedder:
    def __init__(self, spec: EmbedderSpec) -> None:
        with loading(spec) as folder:
            settings = orjson.loads((folder / "settings.json").read_bytes())
            self._session = _session(folder / "model.onnx", is_prepared=spec.name == DEFAULT_MODEL)
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(settings["max_tokens"])
        self._max_characters = settings["max_tokens"] * _MAX_CHARACTERS_PER_TOKEN
        self._pooled_tokens = 1 if (spec.pooling or settings["pooling"]) == "cls" else None
        self._inputs = {node.name for node in self._session.get_inputs()}
        self._outputs = [self._session.get_outputs()[0].name]

    def encode(self, texts: list[str], prefix: str | None, as_query: bool) -> Vectors:
        # One at a time. An int8 model scales by the range of its whole input, so in a batch a
        # vector would depend on its neighbours. On one thread a batch is hardly faster.
        return np.array([self._encode_one((prefix or "") + text) for text in texts])

    def _encode_one(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text[: self._max_characters]).ids], np.int64)
        feed = {"input_ids": ids}
        if "attention_mask" in self._inputs:
            feed["attention_mask"] = np.ones_like(ids)
        if "token_type_ids" in self._inputs:
            feed["token_type_ids"] = np.zeros_like(ids)
        (tokens,) = self._session.run(self._outputs, feed)
        pooled: Vectors = tokens[0, : self._pooled_tokens].sum(axis=0)
        return pooled


def _session(path: Path, is_prepared: bool) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for every length of text.
    options.log_severity_level = _ERRORS_ONLY
    if is_prepared:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def download(spec: EmbedderSpec) -> None:
    with publish(spec) as (folder, scratch):
        from pg_memory_engine.embedding import onnx_export

        onnx_export.build(spec, folder, scratch)
