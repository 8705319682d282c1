"""The Alembic route: bring a database's schema to this version, in one transaction."""

from pathlib import Path
from typing import Any

import psycopg
import sqlalchemy
from alembic import command, op
from alembic.config import Config
from alembic.runtime.environment import EnvironmentContext

from pg_memory_cli.schema.sources import Sources, script


def upgrade(dsn: str, sources: Sources | None = None) -> None:
    sources = sources or Sources()
    engine = sqlalchemy.create_engine(
        "postgresql+psycopg://", creator=lambda: psycopg.connect(dsn), poolclass=sqlalchemy.NullPool
    )
    config = Config()
    config.set_main_option("script_location", str(sources.root / "migrations").replace("%", "%%"))
    try:
        with engine.begin() as connection:
            config.attributes.update(connection=connection, sources=sources)
            command.upgrade(config, "head")
    except sqlalchemy.exc.DBAPIError as error:
        raise error.orig or error from None


def run_environment(context: EnvironmentContext, connection: sqlalchemy.Connection) -> None:
    """Run the pending revisions, then load the routines."""
    driver = _driver(connection)
    driver.execute("SELECT pg_advisory_xact_lock(hashtext('pg_memory install'))")
    driver.execute("CREATE EXTENSION IF NOT EXISTS plpython3u")
    driver.execute("CREATE EXTENSION IF NOT EXISTS vector")
    driver.execute("CREATE SCHEMA IF NOT EXISTS memory")
    # What CREATE EXTENSION sets for its script, so that the files mean the same on both routes.
    driver.execute(f"SET LOCAL search_path = memory, {_vector_schema(driver)}, pg_temp")
    driver.execute("SET LOCAL check_function_bodies = off")
    context.configure(connection=connection, version_table_schema="memory")
    context.run_migrations()
    _load(driver, context.config.attributes["sources"].routines())


def load_steps(version: str) -> None:
    """Load the run-once files of a version. This is all that a revision does."""
    config = op.get_context().config
    assert config is not None
    _load(_driver(op.get_bind()), config.attributes["sources"].steps(version))


def _driver(connection: sqlalchemy.Connection) -> psycopg.Connection[Any]:
    driver = connection.connection.driver_connection
    assert isinstance(driver, psycopg.Connection)
    return driver


def _vector_schema(driver: psycopg.Connection[Any]) -> str:
    query = "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'"
    return str(driver.execute(query).fetchall()[0][0])


def _load(driver: psycopg.Connection[Any], files: list[Path]) -> None:
    vector_schema = _vector_schema(driver)
    for file in files:
        try:
            driver.execute(script([file]).replace("@extschema:vector@", vector_schema))
        except psycopg.Error as error:
            error.add_note(f"while loading {file}")
            raise
