"""Taking pg_memory out of a database without taking anything else."""

from typing import Any

import psycopg

from pg_memory_cli.errors import CommandError
from pg_memory_cli.schema.state import installed

# An object's first name is its schema or, for a rule, trigger or default, its table's schema.
OUTSIDE_DEPENDENTS = """
SELECT DISTINCT pg_describe_object(d.classid, d.objid, d.objsubid)
FROM pg_depend AS d,
    pg_identify_object(d.refclassid, d.refobjid, 0) AS used,
    pg_identify_object_as_address(d.classid, d.objid, 0) AS dependent
WHERE d.deptype = 'n' AND d.objid >= 16384
    AND used.schema IN ('memory', 'memory_private')
    AND split_part(dependent.object_names[1], '.', 1) NOT IN ('memory', 'memory_private')
    AND dependent.object_names <> '{pg_memory_guard_drop}'
ORDER BY 1
"""


def remove(db: psycopg.Connection[Any], drop_data: bool) -> bool:
    """Drop both schemas, and tell whether they were there.

    The roles stay, since they are the cluster's, and so do the extensions that others may use.
    """
    current = installed(db)
    if current is None:
        return False
    if dependents := _column(db, OUTSIDE_DEPENDENTS):
        raise CommandError("\n  ".join(["drop what depends on pg_memory first:", *dependents]))
    if not drop_data:
        _refuse_if_data(db)
    # Committed first, or pg_cron would restart its jobs and they would contend for the tables.
    db.execute("SELECT memory.unschedule()")
    with db.transaction():
        if not drop_data:
            _refuse_if_data(db)
        if current.route == "extension":
            db.execute("DROP EXTENSION pg_memory CASCADE")
        db.execute("DROP SCHEMA IF EXISTS memory, memory_private CASCADE")
    return True


def _refuse_if_data(db: psycopg.Connection[Any]) -> None:
    if tables := _column(db, "SELECT memory_private.tables_with_data()::text"):
        raise CommandError(
            f"pg_memory holds data, for instance in {tables[0]}.\n"
            "Pass --drop-data to delete it. To stop the cells and keep the data, "
            "run: SELECT memory.unschedule()"
        )


def _column(db: psycopg.Connection[Any], query: str) -> list[str]:
    return [row[0] for row in db.execute(query)]
