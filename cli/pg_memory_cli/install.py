"""Installing on a server, and taking it off again."""

from enum import StrEnum
from typing import Annotated

import typer

from pg_memory_cli.common import connect, note


class ModelRuntime(StrEnum):
    ONNX = "onnx"
    SENTENCE_TRANSFORMERS = "sentence-transformers"


Model = Annotated[str | None, typer.Option(help="The embedding model: a hub name or a folder.")]
RuntimeOption = Annotated[ModelRuntime | None, typer.Option(help="What runs the model.")]


def choose_runtime(model: str | None, runtime: ModelRuntime | None) -> ModelRuntime | None:
    return runtime or (ModelRuntime.SENTENCE_TRANSFORMERS if model else None)


def set_up(dsn: str, model: str | None, runtime: ModelRuntime | None) -> None:
    from pg_memory_cli.schema import migrate

    migrate.upgrade(dsn)
    with connect(dsn) as db:
        db.execute("CREATE EXTENSION IF NOT EXISTS pg_cron")
        note("Fetching the model ...")
        db.execute("SELECT memory.fetch_model()")
        db.execute("SELECT memory.schedule()")
