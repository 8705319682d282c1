"""Embed with sentence-transformers, on one CPU thread."""

import os

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from transformers.utils import logging

from pg_memory_engine.embedding.spec import EmbedderSpec, Vectors
from pg_memory_engine.embedding.store import loading, publish

_BATCH = 16


class Embedder:
    def __init__(self, spec: EmbedderSpec) -> None:
        with loading(spec) as folder:
            # Without this file the library would guess at the pooling, or look the path up online.
            (folder / "modules.json").stat()
            self._model = _open(str(folder), local_files_only=True, truncate_dim=spec.dimensions)

    def encode(self, texts: list[str], prefix: str | None, as_query: bool) -> Vectors:
        encode = self._model.encode_query if as_query else self._model.encode_document
        vectors = encode(texts, prompt=prefix, batch_size=_BATCH, show_progress_bar=False)
        return np.asarray(vectors, np.float32)


def download(spec: EmbedderSpec) -> None:
    with publish(spec) as (folder, scratch):
        _open(spec.name, cache_folder=str(scratch)).save(str(folder), create_model_card=False)


def _open(name: str, **options: object) -> SentenceTransformer:
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.set_num_threads(1)
    logging.disable_progress_bar()  # It would draw in the server's log.
    return SentenceTransformer(name, device="cpu", trust_remote_code=False, **options)
