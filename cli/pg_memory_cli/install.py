"""Installing on a server of your own, checking it, and taking pg_memory off again."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from pg_memory_cli.common import Dsn, connect, note, resolve_dsn
from pg_memory_cli.errors import CommandError
from pg_memory_cli.schema.sources import Sources

if TYPE_CHECKING:
    from psycopg import Connection


class ModelRuntime(StrEnum):
    ONNX = "onnx"
    SENTENCE_TRANSFORMERS = "sentence-transformers"


class Embedder(NamedTuple):
    model: str
    runtime: ModelRuntime


DEFAULT_MODELS = {
    ModelRuntime.ONNX: "Xenova/all-MiniLM-L6-v2",
    ModelRuntime.SENTENCE_TRANSFORMERS: "sentence-transformers/all-MiniLM-L6-v2",
}

Model = Annotated[
    str | None,
    typer.Option(help="Switch to this embedding model: a hub name, or a folder on the server."),
]
RuntimeOption = Annotated[
    ModelRuntime | None,
    typer.Option(help="What runs the model. With --model, the default is sentence-transformers."),
]


def choose_embedder(model: str | None, runtime: ModelRuntime | None) -> Embedder | None:
    """Complete a choice from either half. With neither, the database keeps what it has."""
    if runtime:
        return Embedder(model or DEFAULT_MODELS[runtime], runtime)
    if model == DEFAULT_MODELS[ModelRuntime.ONNX]:
        return Embedder(model, ModelRuntime.ONNX)
    return Embedder(model, ModelRuntime.SENTENCE_TRANSFORMERS) if model else None


def set_up(
    db: "Connection[Any]",
    dsn: str,
    embedder: Embedder | None = None,
    sources: Sources | None = None,
) -> None:
    """Bring the schema to this version by the route that it came by, and fetch the model."""
    from psycopg import sql

    from pg_memory_cli.schema import migrate
    from pg_memory_cli.schema.state import installed

    version, current = (sources or Sources()).version, installed(db)
    if current is None or current.version != version:
        note(f"{'Upgrading to' if current else 'Installing'} pg_memory {version} ...")
    if current is None or current.route == "alembic":
        migrate.upgrade(dsn, sources)
    elif current.version != version:
        db.execute(sql.SQL("ALTER EXTENSION pg_memory UPDATE TO {}").format(version))

    if embedder:
        note(f"Fetching {embedder.model} ...")
        db.execute("SELECT memory.set_embedder(%s, %s)", [embedder.model, embedder.runtime.value])
    else:
        if current is None:
            note("Fetching the embedding model ...")
        db.execute("SELECT memory.fetch_model()")


def install(
    dsn: Dsn = None,
    model: Model = None,
    runtime: RuntimeOption = None,
    schedule: Annotated[bool, typer.Option(help="Schedule the cells with pg_cron.")] = True,
) -> None:
    """Install or upgrade the schema, fetch the model and schedule the cells. Safe to repeat."""
    from pg_memory_cli import checks

    with connect(dsn) as db:
        findings = checks.prerequisites(db)
        for finding in findings:
            if finding.remedy:
                note(str(finding))
        if checks.blocking(findings):
            raise CommandError("the server is not ready, and nothing was changed")
        set_up(db, resolve_dsn(dsn), choose_embedder(model, runtime))
        if schedule:
            _schedule(db)
    note("pg_memory is installed.")


def _schedule(db: "Connection[Any]") -> None:
    """Schedule the cells, keeping the cadence of those that have one."""
    from pg_memory_cli.checks import CRON_UNUSABLE

    cadences = dict(db.execute("SELECT cell, schedule FROM memory_private.cron_jobs()").fetchall())
    try:
        db.execute(
            "SELECT memory.schedule(%s, %s, %s)",
            [cadences.get(cell) for cell in ("realtime", "consolidate", "maintenance")],
        )
    except CRON_UNUSABLE as error:
        note(f"The cells are not scheduled: {error.diag.message_primary}.")
        note(str(error.diag.message_hint))


def uninstall(
    dsn: Dsn = None,
    drop_data: Annotated[
        bool, typer.Option("--drop-data", help="Delete every memory too. There is no undo.")
    ] = False,
) -> None:
    """Remove the schema and its pg_cron jobs. It refuses to drop data unless asked to."""
    from pg_memory_cli.schema.removal import remove

    with connect(dsn) as db:
        removed = remove(db, drop_data)
    note("pg_memory is removed." if removed else "pg_memory is not installed in this database.")


def doctor(dsn: Dsn = None) -> None:
    """Name whatever is missing and the command that mends it. Exits 1 if there is a problem."""
    from pg_memory_cli import checks

    with connect(dsn) as db:
        findings = checks.prerequisites(db)
        if not checks.blocking(findings):
            findings += checks.installation(db)
    advice = "\n".join(map(str, findings))
    if dsn:  # The DSN itself may hold a password.
        advice = advice.replace("Run: pg-memory install", "Run: pg-memory install --dsn DSN")
    print(advice)
    if checks.blocking(findings):
        raise typer.Exit(1)
