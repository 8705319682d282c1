"""The commands that read: `recall`, `facts`, `why` and `status`."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from pg_memory_cli.common import Dsn, connect
from pg_memory_cli.errors import CommandError
from pg_memory_cli.output import print_json, print_table

if TYPE_CHECKING:
    from pymem_shim import Memory


def _moment(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone()


def _moment_option(meaning: str) -> Any:
    help_text = f"{meaning} ISO 8601; local time if it has no offset."
    return typer.Option(parser=_moment, metavar="TIME", help=help_text)


Namespace = Annotated[str, typer.Option("--namespace", "-n", help="The tenant.")]
Agent = Annotated[str | None, typer.Option(help="Also this agent's private memory.")]
AsOf = Annotated[datetime | None, _moment_option("Answer as of this moment.")]
Json = Annotated[bool, typer.Option("--json", help="Print every column, as JSON.")]


@contextmanager
def open_memory(dsn: str | None) -> Iterator["Memory"]:
    """A client on one connection, for a command that makes one call."""
    from pymem_shim import Memory

    with connect(dsn) as connection:
        yield Memory(connection)


def _show(rows: Sequence[NamedTuple], columns: str, empty: str, as_json: bool) -> None:
    if as_json:
        print_json(rows)
    else:
        print_table(rows, columns.split(), empty)


def recall(
    query: Annotated[str, typer.Argument(help="What to look for.")],
    namespace: Namespace,
    k: Annotated[int | None, typer.Option("--k", "-k", help="How many. Default: 10.")] = None,
    session_id: Annotated[str | None, typer.Option(help="Only this session.")] = None,
    agent: Agent = None,
    kind: Annotated[list[str] | None, typer.Option(help="Only this kind. Repeatable.")] = None,
    filter: Annotated[
        dict[str, Any] | None,
        typer.Option(parser=json.loads, metavar="JSON", help="Only where metadata contains this."),
    ] = None,
    as_of: AsOf = None,
    ranking: Annotated[str | None, typer.Option(help="A named ranking, like classic.")] = None,
    as_json: Json = False,
    dsn: Dsn = None,
) -> None:
    """Search a namespace's memory."""
    with open_memory(dsn) as memory:
        rows = memory.recall(namespace, query, k, session_id, agent, kind, filter, as_of, ranking)
    columns = "id score kind occurred_at role speaker superseded content"
    _show(rows, columns, "No memories.", as_json)


def facts(
    namespace: Namespace,
    as_of: AsOf = None,
    known_at: Annotated[datetime | None, _moment_option("Use only what was known then.")] = None,
    agent: Agent = None,
    as_json: Json = False,
    dsn: Dsn = None,
) -> None:
    """List the facts and preferences that hold."""
    with open_memory(dsn) as memory:
        rows = memory.facts(namespace, as_of, known_at, agent)
    columns = "id kind subject predicate object negated effective_from effective_to content"
    _show(rows, columns, "No facts.", as_json)


def why(
    event_id: Annotated[str, typer.Argument(help="The answer's event id.")],
    namespace: Namespace,
    as_json: Json = False,
    dsn: Dsn = None,
) -> None:
    """Show the memories behind an answer."""
    with open_memory(dsn) as memory:
        rows = memory.why(namespace, event_id)
    _show(rows, "rank id score kind content event_ids", "No recall is linked to it.", as_json)


def status(
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 if a cell is late or failing.")
    ] = False,
    as_json: Json = False,
    dsn: Dsn = None,
) -> None:
    """Show each cell's backlog, failures, schedule and model."""
    with open_memory(dsn) as memory:
        rows = memory.status()
    columns = "cell backlog lag failures last_run_at schedule model problem last_error"
    _show(rows, columns, "No cells.", as_json)
    troubled = [row.cell for row in rows if row.problem is not None]
    if check and troubled:
        raise CommandError(f"late or failing: {', '.join(troubled)}")
