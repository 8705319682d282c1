"""chunkshop's staging and its two memory cells, set up like its presets but for the model."""

from typing import Any

from chunkshop import runner
from chunkshop.config import CellConfig
from chunkshop.memory import ensure_staging_table, stage_event, stage_events

from bench.peers.contenders.base import DIMENSIONS, Event, Staging, spoken

STAGING = "chunkshop_staging"
EMBEDDER = {
    "type": "fastembed",
    "model_name": "sentence-transformers/all-MiniLM-L6-v2-int8",  # Xenova's export, like ours
    "dim": DIMENSIONS,
    "threads": 1,
}
WINDOWS = {"type": "fixed_overlap", "window_words": 150, "step_words": 75}
EPISODES = {
    "type": "consolidation",
    "base": {"type": "sentence_aware"},
    "consolidator": {"mode": "callable", "module": "chunkshop.consolidators.extractive"},
}
COLUMNS = {
    "text": "kind session_id namespace tier subject predicate object support_span confidence"
    " extractor",
    "timestamptz": "recorded_at effective_from effective_to retracted_at",
    "boolean": "retracted",
    "int": "source_chunk_seq",
}


class Chunkshop(Staging):
    def __init__(self, dsn: str) -> None:
        self.dsn = dsn
        ensure_staging_table(dsn, table=STAGING)
        self.realtime = self._cell("realtime", "provisional", "identity", WINDOWS)
        self.nightly = self._cell("consolidate", "consolidated", "session_episode", EPISODES)
        # Each run of a cell would load the model again. Keep it warm, as the others' models are.
        embedder = runner.load_embedder(self.realtime.embedder)
        runner.load_embedder = lambda _: embedder

    def load(self, namespace: str, events: list[Event]) -> None:
        stage_events(self.dsn, [_staged(namespace, event) for event in events], table=STAGING)
        self.embed()

    def add(self, namespace: str, event: Event) -> None:
        stage_event(self.dsn, table=STAGING, **_staged(namespace, event))

    def embed(self) -> None:
        _run(self.realtime)

    def consolidate(self) -> None:
        _run(self.nightly)

    def _cell(self, mode: str, tier: str, framer: str, chunker: dict[str, Any]) -> CellConfig:
        source = {"type": "session_staging", "staging_table": STAGING, "min_age_seconds": 0}
        target = {
            "type": "postgres",
            "dsn": self.dsn,
            "database": "agent_memory",
            "table": "memory",
            "mode": "create_if_missing",
            "source_tag": "default",
            "hnsw": False,
            "memory": {"tier": tier, "supersede": tier == "consolidated"},
            "promote_metadata": [
                {"path": name, "type": kind}
                for kind, names in COLUMNS.items()
                for name in names.split()
            ],
        }
        return CellConfig(
            cell_name=mode,
            source=source | {"dsn": self.dsn, "mode": mode},
            framer={"type": framer},
            chunker=chunker,
            embedder=EMBEDDER,
            target=target,
        )


def _staged(namespace: str, event: Event) -> Event:
    return {
        "session_id": f"{namespace} {event['session_id']}",
        "seq": event["seq"],
        "ts": event["occurred_at"],
        "role": event["role"],
        "content": spoken(event),
    }


def _run(cell: CellConfig) -> None:
    """A cell returns its error, and one that did nothing would look fast."""
    result = runner.run_cell(cell)
    if result.error or not result.chunks_written:
        raise RuntimeError(f"chunkshop's {cell.cell_name} cell wrote nothing: {result.error}")
