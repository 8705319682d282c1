"""Alembic's entry point. ``pg-memory install`` runs it and supplies the connection."""

from alembic import context

from pg_memory_cli.schema.migrate import run_environment

run_environment(context, context.config.attributes["connection"])
