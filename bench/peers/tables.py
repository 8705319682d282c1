"""The figures side by side, and our ratios beside their targets."""

from bench.peers.entries import CHUNKSHOP, LANGGRAPH_INT8, LANGGRAPH_TORCH, SHIM, SQL
from bench.peers.race import ByName, Figures
from bench.peers.workers import Entry
from bench.report import Table


def side_by_side(figures: Figures) -> Table:
    columns = {
        "evidence recall@10": figures.recall,
        "search, p50 ms": figures.search,
        "one add, p50 ms": figures.add,
        "one add until searchable by meaning, p50 ms": figures.add_and_embed,
        "made searchable, turns/s": figures.load,
        "consolidated, turns/s": figures.consolidate,
    }
    rows = [[name, *(column.get(name) for column in columns.values())] for name in figures.load]
    return Table("peers", ["", *columns], rows)


def targets(figures: Figures) -> Table:
    def row(label: str, speeds: ByName, peer: Entry, target: int) -> list[object]:
        ratios = [speeds[ours.name] / speeds[peer.name] for ours in (SQL, SHIM)]
        return [label, *(f"{ratio:.2f}x" for ratio in ratios), f"{target}x"]

    searches, adds = _per_millisecond(figures.search), _per_millisecond(figures.add)
    rows = [
        row("`recall` against LangGraph with sentence-transformers", searches, LANGGRAPH_TORCH, 3),
        row("`recall` against LangGraph with our embedder", searches, LANGGRAPH_INT8, 1),
        row("`stage` against chunkshop's `stage_event`", adds, CHUNKSHOP, 8),
        row("the realtime cell against chunkshop's", figures.load, CHUNKSHOP, 2),
        row("the consolidate cell against chunkshop's", figures.consolidate, CHUNKSHOP, 2),
    ]
    return Table("peer-targets", ["times as fast", "SQL", "shim", "target"], rows)


def _per_millisecond(times: ByName) -> ByName:
    return {name: 1 / took for name, took in times.items()}
