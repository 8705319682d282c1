"""What the commands share: the ``--dsn`` option, connecting, and progress messages."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    import psycopg

Dsn = Annotated[
    str | None,
    typer.Option(
        "--dsn", help="The database. Default: PG_MEMORY_DSN, then the running embedded server."
    ),
]


def resolve_dsn(dsn: str | None) -> str:
    from pymem_shim.dsn import default_dsn

    return dsn or default_dsn()


def connect(dsn: str | None) -> "psycopg.Connection[Any]":
    """Open an autocommit connection whose rows are named tuples."""
    import psycopg
    from psycopg.rows import namedtuple_row

    return psycopg.connect(resolve_dsn(dsn), autocommit=True, row_factory=namedtuple_row)


def note(message: str) -> None:
    """Report progress on stderr, which leaves stdout to the result."""
    print(message, file=sys.stderr, flush=True)
