"""Makes docs/sql.md from the comments, signatures and grants of an installed database."""

import re
import textwrap
from pathlib import Path

from tests import cluster

PAGE = Path(__file__).parent.parent / "docs/sql.md"
INTRODUCTION = """\
# SQL reference

<!-- `make docs` writes this page from the COMMENT ON statements in sql/. -->

Everything here is in the schema `memory`, and `\\df+ memory.*` shows the same text in psql. A
writer can do all that a reader can, and an admin all that a writer can. Readers and writers reach
only the namespaces that they were [granted](access.md). [Concepts](concepts.md#errors) lists the
SQLSTATEs.
"""
ROLES = {"memory_reader": "Readers", "memory_writer": "Writers", "memory_admin": "Admins"}

ROUTINES = """
SELECT proname AS name, obj_description(oid, 'pg_proc') AS comment,
    CASE prokind WHEN 'p' THEN 'CALL ' ELSE '' END || 'memory.' || proname
        || '(' || pg_get_function_arguments(oid) || ')'
        || coalesce(' RETURNS ' || pg_get_function_result(oid), '') AS signature,
    ARRAY(
        SELECT role FROM unnest(%s::text[]) AS role
        WHERE has_function_privilege(role, oid, 'EXECUTE')
    ) AS roles
FROM pg_proc WHERE pronamespace = 'memory'::regnamespace ORDER BY proname
"""
RELATIONS = """
SELECT relname AS name, relkind = 'c' AS is_type,
    coalesce(obj_description(oid, 'pg_class'), obj_description(reltype, 'pg_type')) AS comment,
    'memory.' || relname || ' (' || (
        SELECT string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
    ) || ')' AS signature,
    ARRAY(
        SELECT role FROM unnest(%s::text[]) AS role WHERE has_table_privilege(role, oid, 'SELECT')
    ) AS roles
FROM pg_class AS c
WHERE relnamespace = 'memory'::regnamespace AND relkind IN ('r', 'v', 'c')
    AND relname <> 'alembic_version'
ORDER BY relname
"""
# So that pgvector's types print the same wherever it is installed.
FIND_PGVECTOR = """
SELECT set_config('search_path', extnamespace::regnamespace::text, true)
FROM pg_extension WHERE extname = 'vector'
"""


def page(db):
    with db.transaction():
        db.execute(FIND_PGVECTOR)
        routines, relations = (db.execute(q, [[*ROLES]]).fetchall() for q in (ROUTINES, RELATIONS))
    sections = {
        f"{who} may call": [routine for routine in routines if routine.roles[:1] == [role]]
        for role, who in ROLES.items()
    }
    sections |= {
        f"{who} may select from": [table for table in relations if table.roles[:1] == [role]]
        for role, who in ROLES.items()
    }
    sections["Result types"] = [relation for relation in relations if relation.is_type]
    return "\n".join([INTRODUCTION, *(section(*pair) for pair in sections.items() if pair[1])])


def section(title, objects):
    return "\n".join([f"## {title}\n", *map(entry, objects)])


def entry(described):
    comment = textwrap.fill(
        re.sub(r"([*<])", r"\\\1", described.comment), 100, break_on_hyphens=False
    )
    return f"### {described.name}\n\n```text\n{shorten(described.signature)}\n```\n\n{comment}\n"


def shorten(signature):
    """Write types and defaults as people do, and break lines only between arguments."""
    signature = signature.replace("timestamp with time zone", "timestamptz")
    signature = re.sub(r"::\w+(?: precision|\[\])?|\bIN ", "", signature).replace(
        " DEFAULT ", " = "
    )
    unbreakable = re.sub(r"(?<!,) (?!RETURNS)", "\0", signature)
    return textwrap.fill(unbreakable, 100, subsequent_indent="    ").replace("\0", " ")


if __name__ == "__main__":
    cluster.provision()
    with (
        cluster.Cluster() as server,
        cluster.connect(server.install(server.create_database())) as db,
    ):
        PAGE.write_text(page(db), "utf-8")
