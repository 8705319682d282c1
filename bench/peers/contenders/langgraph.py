"""LangGraph's PostgresStore, on one open connection with prepared statements."""

from collections.abc import Callable

import psycopg
from langchain_core.embeddings import Embeddings
from langgraph.store.base import PutOp
from langgraph.store.postgres import PostgresStore
from psycopg.rows import dict_row

from bench.peers.contenders.base import DIMENSIONS, FLOAT_MODEL, Event, K, Searching, spoken
from bench.peers.contenders.int8 import Int8Embeddings

# An exact scan: at this size HNSW searches hardly faster, and it is shared by all namespaces.
INDEX = {"dims": DIMENSIONS, "fields": ["text"], "ann_index_config": {"kind": "flat"}}


class LangGraph(Searching):
    def __init__(
        self, dsn: str, embed: Embeddings | Callable[[list[str]], list[list[float]]]
    ) -> None:
        db = psycopg.connect(dsn, autocommit=True, prepare_threshold=0, row_factory=dict_row)
        self.store = PostgresStore(db, index=INDEX | {"embed": embed})
        self.store.setup()

    def load(self, namespace: str, events: list[Event]) -> None:
        self.store.batch([PutOp((namespace,), e["event_id"], {"text": spoken(e)}) for e in events])

    def add(self, namespace: str, event: Event) -> None:
        self.store.put((namespace,), event["event_id"], {"text": spoken(event)})

    def search(self, namespace: str, query: str, asked_at: str) -> list[str]:
        found = self.store.search((namespace,), query=query, limit=K, refresh_ttl=False)
        return [item.key for item in found]


class WithTorch(LangGraph):
    def __init__(self, dsn: str) -> None:
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer(FLOAT_MODEL, device="cpu")
        super().__init__(dsn, lambda texts: model.encode(texts).tolist())


class WithInt8(LangGraph):
    def __init__(self, dsn: str) -> None:
        super().__init__(dsn, Int8Embeddings())
