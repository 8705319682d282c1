"""pg_memory's own embedder, as the LangChain object that Mem0 and LangGraph both accept."""

import json

from langchain_core.embeddings import Embeddings

from pg_memory_engine.embedding.api import embed
from pg_memory_engine.embedding.spec import DEFAULT_MODEL

SPEC = json.dumps({"runtime": "onnx", "name": DEFAULT_MODEL})


class Int8Embeddings(Embeddings):
    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        vectors: list[list[float]] = embed(SPEC, texts, as_query=False).tolist()
        return vectors

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]
