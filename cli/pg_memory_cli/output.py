"""Rows on a terminal. Stored text is anyone's, so it is shown and never interpreted."""

import json
import re
import sys
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

# Control characters, and the marks that reverse the direction of the text around them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_WIDTH_OF_A_PIPE = 10_000


def printable(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else ""
        case float():
            return f"{value:.3f}"
        case datetime():
            return f"{value.astimezone():%Y-%m-%d %H:%M}"
        case timedelta():
            return str(timedelta(seconds=round(value.total_seconds())))
        case list():
            return " ".join(map(printable, value))
    line = " ".join(str(value).split())
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), line)


def _jsonable(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    return value.total_seconds() if isinstance(value, timedelta) else str(value)


def print_json(rows: Sequence[NamedTuple]) -> None:
    print(json.dumps([row._asdict() for row in rows], indent=2, default=_jsonable))


def print_table(rows: Sequence[Any], columns: Sequence[str], empty: str) -> None:
    """Print these fields of each row, leaving out those that are blank in all of them."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    if not rows:
        print(empty)
        return
    cells = {name: [printable(getattr(row, name)) for row in rows] for name in columns}
    shown = {name: values for name, values in cells.items() if any(values)}
    headings = (Column(name, overflow="fold") for name in shown)
    table = Table(
        *headings, box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False
    )
    for values in zip(*shown.values(), strict=True):
        table.add_row(*map(Text, values))
    Console(width=None if sys.stdout.isatty() else _WIDTH_OF_A_PIPE).print(table)
