"""What a database has installed, and by which route."""

from typing import Any, Literal, NamedTuple

import psycopg


class Installed(NamedTuple):
    route: Literal["alembic", "extension"]
    version: str


def scalar(db: psycopg.Connection[Any], query: str, *parameters: object) -> Any:
    """Return the first value of a query's first row, or None if there is no row."""
    row = db.execute(query, parameters or None).fetchone()
    return row[0] if row else None


def installed(db: psycopg.Connection[Any]) -> Installed | None:
    if version := scalar(db, "SELECT extversion FROM pg_extension WHERE extname = 'pg_memory'"):
        return Installed("extension", version)
    if scalar(db, "SELECT to_regclass('memory.alembic_version')"):
        return Installed("alembic", scalar(db, "SELECT version_num FROM memory.alembic_version"))
    return None
