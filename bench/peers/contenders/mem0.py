"""Mem0 on pgvector without an LLM. With spaCy installed, its search is hybrid."""

from typing import Any

from mem0 import Memory

from bench.peers.contenders.base import DIMENSIONS, FLOAT_MODEL, Event, K, Searching, spoken
from bench.peers.contenders.int8 import Int8Embeddings

CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"


class Mem0(Searching):
    candidates = K

    def __init__(self, dsn: str, **models: Any) -> None:
        # Its HNSW index is shared by all users and would return fewer rows than it asks for.
        store = {"connection_string": dsn, "embedding_model_dims": DIMENSIONS, "hnsw": False}
        self.memory = Memory.from_config(
            {
                "vector_store": {"provider": "pgvector", "config": store},
                "llm": {"provider": "openai", "config": {"api_key": "never used"}},
                "history_db_path": ":memory:",
                **models,
            }
        )
        self.memory.entity_store.create_col()  # or the first search's threads race to create it

    def load(self, namespace: str, events: list[Event]) -> None:
        # Given a list of messages, Mem0 also embeds and commits them one by one.
        for event in events:
            self.add(namespace, event)

    def add(self, namespace: str, event: Event) -> None:
        metadata = {"event_id": event["event_id"]}
        self.memory.add(spoken(event), user_id=namespace, metadata=metadata, infer=False)

    def search(self, namespace: str, query: str, asked_at: str) -> list[str]:
        found = self.memory.search(
            query, top_k=self.candidates, filters={"user_id": namespace}, threshold=0, rerank=True
        )
        return [row["metadata"]["event_id"] for row in found["results"][:K]]


class WithTorch(Mem0):
    def __init__(self, dsn: str) -> None:
        config = {"model": FLOAT_MODEL, "model_kwargs": {"device": "cpu"}}
        super().__init__(dsn, embedder={"provider": "huggingface", "config": config})


class WithInt8(Mem0):
    def __init__(self, dsn: str, **models: Any) -> None:
        embedder = {"provider": "langchain", "config": {"model": Int8Embeddings()}}
        super().__init__(dsn, embedder=embedder, **models)


class WithReranker(WithInt8):
    candidates = 3 * K

    def __init__(self, dsn: str) -> None:
        config = {"model": CROSS_ENCODER, "device": "cpu"}
        super().__init__(dsn, reranker={"provider": "sentence_transformer", "config": config})
