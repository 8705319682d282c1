"""Embed through an OpenAI-compatible endpoint."""

from functools import partial
from typing import Any

import numpy as np

from pg_memory_engine.embedding.spec import EmbedderSpec, Vectors
from pg_memory_engine.errors import BadOutput, BadSetting, Unavailable
from pg_memory_engine.llm.endpoint import Endpoint, TimedOut
from pg_memory_engine.validation import validated

_TEXTS_PER_REQUEST = 32
# A token is a byte or more, so this fits the 8,192 tokens that OpenAI's models take.
_MAX_BYTES = 8000
_QUERY_SECONDS = 5  # Someone is waiting, and recall can do without the vector.


class Embedder:
    def __init__(self, spec: EmbedderSpec) -> None:
        settings = {
            "provider": "openai",
            "model": spec.name,
            "base_url": spec.base_url,
            "key_env": spec.key_env,
            **({"timeout": spec.timeout} if spec.timeout else {}),
        }
        self._endpoint = validated(Endpoint, settings, BadSetting, "embedder setting")
        query_timeout = spec.timeout or _QUERY_SECONDS
        self._query_endpoint = self._endpoint.model_copy(update={"timeout": query_timeout})
        self._options = {"dimensions": spec.dimensions} if spec.dimensions else {}

    def encode(self, texts: list[str], prefix: str | None, as_query: bool) -> Vectors:
        inputs = [_fitted((prefix or "") + text) for text in texts]
        batches = [
            inputs[start : start + _TEXTS_PER_REQUEST]
            for start in range(0, len(inputs), _TEXTS_PER_REQUEST)
        ]
        endpoint = self._query_endpoint if as_query else self._endpoint
        try:
            return np.concatenate([endpoint.call(partial(self._ask, b)) for b in batches])
        except TimedOut as error:  # Inputs are short, so it is the endpoint that is slow.
            raise Unavailable(str(error)) from None

    def _ask(self, inputs: list[str], client: Any) -> Vectors:
        model = self._endpoint.model
        data = client.embeddings.create(model=model, input=inputs, **self._options).data
        by_index = {item.index: item.embedding for item in data}
        vectors = np.array([by_index[index] for index in range(len(inputs))], np.float32)
        if vectors.ndim != 2:
            raise BadOutput(f"embedding model {model} did not give one vector for each text")
        return vectors


def download(spec: EmbedderSpec) -> None:
    """An endpoint has no files."""


def _fitted(text: str) -> str:
    return text.encode()[:_MAX_BYTES].decode(errors="ignore") or " "
