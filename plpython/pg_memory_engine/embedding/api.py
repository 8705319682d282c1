"""Turn text into unit vectors with the configured model."""

from functools import lru_cache
from importlib import import_module
from types import ModuleType
from typing import Protocol

import numpy as np
import orjson

from pg_memory_engine.embedding.spec import RUNTIME_MODULES, EmbedderSpec, Vectors, parse_spec
from pg_memory_engine.errors import BadOutput, Unavailable, optional_packages

# No model reads further than this, and a tokenizer would work through the whole text first.
MAX_CHARACTERS = 32_000


class Embedder(Protocol):
    """What each runtime module's `Embedder(spec)` is. The module also has `download(spec)`."""

    def encode(self, texts: list[str], prefix: str | None, as_query: bool) -> Vectors: ...


def embed(spec: str, texts: list[str], as_query: bool) -> Vectors:
    """One unit vector for each text. A text's vector does not depend on the others."""
    if not texts:
        return np.empty((0, 0), np.float32)
    settings, embedder = _load(spec)
    heads = [text[:MAX_CHARACTERS] for text in texts]
    vectors = embedder.encode(heads, settings.prefix(as_query), as_query)
    if settings.dimensions not in (None, vectors.shape[1]):
        raise Unavailable(
            f"embedding model {settings.name} gave {vectors.shape[1]} dimensions, "
            f"not {settings.dimensions}"
        )
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    if not 0 < norms.min() <= norms.max() < np.inf:
        raise BadOutput(f"embedding model {settings.name} gave a zero or non-finite vector")
    unit: Vectors = vectors / norms[:, None]
    return unit


def vector_text(vector: Vectors) -> str:
    """The text form that pgvector reads."""
    return orjson.dumps(np.ascontiguousarray(vector), option=orjson.OPT_SERIALIZE_NUMPY).decode()


def fetch(spec: str) -> int:
    """Download and prepare the model unless a working copy is there. Returns its dimensions."""
    _load.cache_clear()
    try:
        _load(spec)
    except Unavailable:
        settings = parse_spec(spec)
        _runtime(settings).download(settings)
    return int(embed(spec, ["How many dimensions?"], as_query=False).shape[1])


@lru_cache(maxsize=1)
def _load(spec: str) -> tuple[EmbedderSpec, Embedder]:
    settings = parse_spec(spec)
    return settings, _runtime(settings).Embedder(settings)


def _runtime(settings: EmbedderSpec) -> ModuleType:
    with optional_packages():
        return import_module(RUNTIME_MODULES[settings.runtime])
