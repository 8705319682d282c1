"""The ``pg-memory`` command. Command modules import heavy libraries only when they run."""

import sys

import typer

from pg_memory_cli import cells, demo, install, mcp_server, reading, transfer
from pg_memory_cli.common import note
from pg_memory_cli.embedded import commands as embedded
from pg_memory_cli.errors import CommandError

app = typer.Typer(
    help="Agent memory that lives in Postgres.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
PASS_ARGUMENTS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}

app.command()(embedded.up)
app.command()(embedded.down)
app.command()(embedded.dsn)
app.command(context_settings=PASS_ARGUMENTS_ON)(embedded.psql)
app.command()(demo.demo)
app.command()(install.install)
app.command()(install.uninstall)
app.command()(install.doctor)
app.command()(reading.recall)
app.command()(reading.facts)
app.command()(reading.why)
app.command()(reading.status)
app.command("import")(transfer.import_files)
app.command()(transfer.export)
app.command()(cells.run)
app.command()(cells.worker)
app.command()(mcp_server.mcp)


def describe(error: Exception) -> str | None:
    """Return the message for a failure that is not a bug in this program."""
    import psycopg

    from pymem_shim.dsn import NoDatabase

    if isinstance(error, psycopg.Error) and (diag := error.diag).message_primary:
        primary = diag.message_primary.removeprefix("plpy.Error: ")
        lines = [primary, diag.message_detail, diag.message_hint]
        return "\n".join(filter(None, lines))
    if isinstance(error, CommandError | NoDatabase | OSError | psycopg.Error):
        return str(error).strip()
    return None


def main() -> None:
    try:
        app(prog_name="pg-memory")
    except Exception as error:
        message = describe(error)
        if message is None:
            raise
        note(f"error: {message}")
        sys.exit(1)
