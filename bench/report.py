"""Print result tables, keep them, and write them into the benchmarks page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "build" / "bench"
PAGE = ROOT / "docs" / "benchmarks.md"


@dataclass(frozen=True)
class Table:
    """`name` is that of its markers on the page."""

    name: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        return "".join(f"| {' | '.join(map(_cell, line))} |\n" for line in lines)


def show(table: Table) -> None:
    """Print a table, and keep it for `publish`."""
    print(f"\n{table.name}\n\n{table.markdown()}", flush=True)
    RESULTS.mkdir(parents=True, exist_ok=True)
    (RESULTS / f"{table.name}.md").write_text(table.markdown())


def publish() -> None:
    """Put the latest run of each table between its markers on the page."""
    page = PAGE.read_text()
    for result in RESULTS.glob("*.md"):
        place = re.search(rf"<!-- {result.stem} -->\n(.*?)<!-- end -->", page, re.DOTALL)
        if place:
            page = page[: place.start(1)] + result.read_text() + page[place.end(1) :]
    PAGE.write_text(page)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"
    return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)
