"""Embed with an int8 ONNX export."""

import shutil
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from pg_memory_engine.embedding.api import Vectors
from pg_memory_engine.embedding.spec import DEFAULT_MODEL, EmbedderSpec
from pg_memory_engine.embedding.store import model_folder, publish, unusable

DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"


class Embedder:
    def __init__(self, spec: EmbedderSpec) -> None:
        folder = model_folder(spec)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._session = onnxruntime.InferenceSession(folder / "model.onnx", options)
        except Exception as error:
            raise unusable(spec, error) from None
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(256)

    def encode(self, texts: list[str], prefix: str | None, as_query: bool) -> Vectors:
        return np.stack([self._encode_one((prefix or "") + text) for text in texts])

    def _encode_one(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
        pooled: Vectors = self._session.run(None, feed)[0][0].mean(axis=0)
        return pooled


def download(spec: EmbedderSpec) -> None:
    from huggingface_hub import hf_hub_download

    revision = DEFAULT_REVISION if spec.name == DEFAULT_MODEL else None

    def build(folder: Path, scratch: Path) -> None:
        for source, name in ("tokenizer.json",) * 2, ("onnx/model_quantized.onnx", "model.onnx"):
            path = hf_hub_download(spec.name, source, revision=revision, local_dir=scratch)
            shutil.move(path, folder / name)

    publish(spec, build)
