"""Run pgspot, which looks for search-path attacks, over the extension's install script."""

import copy
import subprocess
import sys

import pglast
from pglast import ast
from pglast.stream import RawStream
from pgspot.formatters import format_function

from pg_memory_cli.schema.sources import EXTENSION_SCHEMA, Sources, script

OPTIONS = [
    # These object to CREATE OR REPLACE in a schema that the script did not create. sql/prelude.sql
    # makes sure that a superuser owns it.
    *(f"--ignore={code}" for code in ["PS002", "PS007", "PS015"]),
    # Without a catalog pgspot cannot parse a body that has variables of our types. It would look
    # there for unqualified names, which are safe under the pinned path that it does insist on.
    "--no-plpgsql",
    # The wrappers hold no SQL.
    "--ignore-lang=plpython3u",
]


def needs_no_path(routine: ast.CreateFunctionStmt) -> bool:
    """Say whether a routine may lack `SET search_path`. A definer never may, whatever this says.

    An SQL-standard body is bound when it is created. A procedure that commits cannot have the
    clause, and pins its path in each transaction, as tests/sql/test_catalog.py checks.
    """
    return routine.sql_body is not None or routine.is_procedure


def readable(statement: str, node: ast.Node) -> str:
    """Give a routine with an SQL-standard body an empty one, since pgspot expects a string."""
    if not isinstance(node, ast.CreateFunctionStmt) or node.sql_body is None:
        return statement
    header = copy.copy(node)
    header.sql_body = None
    return f"{RawStream()(header)} AS ''"


sources = Sources()
files = [sources.prelude, *sources.steps_up_to(sources.version), *sources.routines()]
text = EXTENSION_SCHEMA.sub(r"\1", script([*files, *sources.extension_parts()]))
statements = pglast.split(text)
nodes = [raw.stmt for raw in pglast.parse_sql(text)]
exempt = [
    f"--proc-without-search-path={format_function(node)}"
    for node in nodes
    if isinstance(node, ast.CreateFunctionStmt) and needs_no_path(node)
]
checked = ";\n".join(map(readable, statements, nodes))
command = [sys.executable, "-m", "pgspot", *OPTIONS, *exempt]
sys.exit(subprocess.run(command, input=checked, text=True).returncode)
