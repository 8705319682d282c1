"""Run pgspot, which looks for search-path attacks, over the extension's install script."""

import subprocess
import sys

import pglast

from pg_memory_cli.schema.sources import EXTENSION_SCHEMA, Sources, script

# These object to CREATE OR REPLACE in a schema that the script did not create. sql/prelude.sql
# makes sure that a superuser owns it.
IGNORED = ["PS002", "PS007", "PS015"]


def is_checked(statement: str) -> bool:
    """Leave out two kinds of routine, for which a `SET search_path` clause is not the answer.

    An SQL-standard body is bound when it is created, and pgspot cannot read one. A procedure
    that commits may not have the clause, and sets its path as it starts.
    """
    node = pglast.parse_sql(statement)[0].stmt
    if not isinstance(node, pglast.ast.CreateFunctionStmt):
        return True
    return node.sql_body is None and not node.is_procedure


sources = Sources()
files = [sources.prelude, *sources.steps_up_to(sources.version), *sources.routines()]
text = EXTENSION_SCHEMA.sub(r"\1", script([*files, *sources.extension_parts()]))
checked = ";\n".join(filter(is_checked, pglast.split(text)))
# Bodies are not read: each has a pinned path, or its function is reported.
options = ["--no-plpgsql", "--ignore-lang=plpython3u", *(f"--ignore={code}" for code in IGNORED)]
command = [sys.executable, "-m", "pgspot", *options]
sys.exit(subprocess.run(command, input=checked, text=True).returncode)
