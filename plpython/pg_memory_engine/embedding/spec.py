"""Which embedding model to use, and how."""

import re
from typing import NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from pg_memory_engine.errors import BadSetting

Vectors = NDArray[np.float32]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
RUNTIME_MODULES = {
    "onnx": "pg_memory_engine.embedding.onnx_runtime",
    "sentence-transformers": "pg_memory_engine.embedding.torch_runtime",
    "openai": "pg_memory_engine.embedding.endpoint_runtime",
}
_NUMBERS: dict[str, list[type]] = {"dimensions": [int], "timeout": [int, float]}
_E5_FAMILY = re.compile(r"(?:^|/)(?:multilingual-)?e5-(?:small|base|large)(?:-v2)?$", re.I)


# Not a pydantic model: its import would show in a backend's first recall.
class EmbedderSpec(NamedTuple):
    runtime: str = "onnx"
    name: str = DEFAULT_MODEL
    base_url: str | None = None
    key_env: str | None = None
    query_prefix: str | None = None
    passage_prefix: str | None = None
    pooling: str | None = None
    dimensions: int | None = None
    timeout: float | None = None

    def prefix(self, as_query: bool) -> str | None:
        """The text to put before an input, or None to leave that to the model's own files."""
        chosen = self.query_prefix if as_query else self.passage_prefix
        if chosen is None and _E5_FAMILY.search(self.name):
            # These were trained with prefixes, but their files do not say so.
            return "query: " if as_query else "passage: "
        return chosen


def parse_spec(spec: str) -> EmbedderSpec:
    """Read a spec from JSON. Unknown keys and nulls are ignored."""
    given = orjson.loads(spec)
    fields = {key: given[key] for key in EmbedderSpec._fields if given.get(key) is not None}
    for key, value in fields.items():
        if key in _NUMBERS:
            if type(value) not in _NUMBERS[key] or value <= 0:
                raise BadSetting(f"{key} must be a positive number, not {value!r}")
        elif not isinstance(value, str):
            raise BadSetting(f"{key} must be a string, not {value!r}")
    parsed = EmbedderSpec(**fields)
    if parsed.runtime not in RUNTIME_MODULES:
        raise BadSetting(f"unknown runtime {parsed.runtime!r}: use {', '.join(RUNTIME_MODULES)}")
    if parsed.pooling not in (None, "mean", "cls"):
        raise BadSetting(f"pooling must be mean or cls, not {parsed.pooling!r}")
    if not parsed.name.strip():
        raise BadSetting("the embedding model's name is empty")
    return parsed
