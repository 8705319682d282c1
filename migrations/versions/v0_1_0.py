"""The run-once steps of version 0.1.0."""

from pg_memory_cli.schema.migrate import load_steps

revision = "0.1.0"
down_revision = None


def upgrade() -> None:
    load_steps(revision)
