"""The Alembic route: bring a database's schema to this version, in one transaction."""

import json
from pathlib import Path
from typing import Any

import psycopg
import sqlalchemy
from alembic import command, op
from alembic.config import Config
from alembic.runtime.environment import EnvironmentContext
from psycopg import sql

from pg_memory_cli.errors import CommandError
from pg_memory_cli.schema.sources import EXTENSION_SCHEMA, Sources, digest, script
from pg_memory_cli.schema.state import installed, scalar

IN_SCHEMA_MEMORY = "refclassid = 'pg_namespace'::regclass AND refobjid = to_regnamespace('memory')"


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
    """Run the pending revisions, then load the routines unless the database has these already."""
    sources: Sources = context.config.attributes["sources"]
    driver = _driver(connection)
    driver.execute("SELECT pg_advisory_xact_lock(hashtext('pg_memory install'))")
    loaded = _check_upgradable(driver, sources)
    wanted = {
        "steps": digest(*sources.steps_up_to(sources.version)),
        "routines": digest(*sources.routines()),
    }
    for extension in sources.required_extensions():
        driver.execute(f"CREATE EXTENSION IF NOT EXISTS {extension}")
    driver.execute("CREATE SCHEMA IF NOT EXISTS memory")
    _load(driver, [sources.prelude])
    # As CREATE EXTENSION does for its script, so that the files mean the same on both routes.
    driver.execute("SET LOCAL check_function_bodies = off")
    context.configure(connection=connection, version_table_schema="memory")
    context.run_migrations()
    # Replacing a trigger or a view waits for, and then blocks, everyone who uses it.
    if loaded != wanted:
        _load(driver, sources.routines())
        comment = sql.SQL("COMMENT ON TABLE memory.alembic_version IS {}")
        driver.execute(comment.format(json.dumps(wanted)))


def _check_upgradable(driver: psycopg.Connection[Any], sources: Sources) -> dict[str, str]:
    """Return the checksums of the files that were loaded last."""
    current = installed(driver)
    if current is None:
        if scalar(driver, "SELECT 1 FROM pg_depend WHERE " + IN_SCHEMA_MEMORY):
            raise CommandError(
                "the schema `memory` holds objects that are not pg_memory's: "
                "rename it, or use another database"
            )
        return {}
    if current.version not in sources.releases():
        raise CommandError(
            f"the database has pg_memory {current.version}, which this version "
            f"({sources.version}) does not know: upgrade the pg-memory package"
        )
    comment = scalar(driver, "SELECT obj_description('memory.alembic_version'::regclass)")
    loaded: dict[str, str] = json.loads(comment or "{}")
    if loaded and loaded["steps"] != digest(*sources.steps_up_to(current.version)):
        raise CommandError(
            f"the database was made from an unreleased {current.version} with other tables, "
            "and cannot be upgraded: export its data and install into a new database"
        )
    return loaded


def load_steps(version: str) -> None:
    """Load the run-once files of a version. This is all that a revision does."""
    config = op.get_context().config
    assert config is not None
    _load(_driver(op.get_bind()), config.attributes["sources"].steps(version))


def _driver(connection: sqlalchemy.Connection) -> psycopg.Connection[Any]:
    driver = connection.connection.driver_connection
    assert isinstance(driver, psycopg.Connection)
    return driver


def _extension_schemas(driver: psycopg.Connection[Any]) -> dict[str, str]:
    query = "SELECT extname, extnamespace::regnamespace::text FROM pg_extension"
    return dict(driver.execute(query).fetchall())


def _load(driver: psycopg.Connection[Any], files: list[Path]) -> None:
    schemas = _extension_schemas(driver)
    for file in files:
        try:
            driver.execute(EXTENSION_SCHEMA.sub(lambda match: schemas[match[1]], script([file])))
        except psycopg.Error as error:
            error.add_note(f"while loading {file}")
            raise
