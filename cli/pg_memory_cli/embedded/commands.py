"""The commands that run the embedded server."""

import os
from typing import TYPE_CHECKING, Any

import typer

from pg_memory_cli.common import Dsn, connect, note, resolve_dsn
from pg_memory_cli.errors import CommandError
from pg_memory_cli.install import Model, ModelRuntime, RuntimeOption, choose_embedder, set_up

if TYPE_CHECKING:
    from psycopg import Connection

    from pg_memory_cli.embedded.server import Server


def embedded_server() -> "Server":
    from pg_memory_cli.embedded.server import Server
    from pymem_shim.dsn import embedded_home

    return Server(embedded_home())


def bring_up(model: str | None = None, runtime: ModelRuntime | None = None) -> str:
    """Do whatever is left to do before the embedded server is ready, and return its DSN."""
    server = embedded_server()
    embedder = choose_embedder(model, runtime)
    needs_torch = embedder and embedder.runtime is ModelRuntime.SENTENCE_TRANSFORMERS
    with server.lock():
        installed = server.runtime.provision(["sentence-transformers"] if needs_torch else [])
        if (server.copy_engine() or installed) and server.stop():
            note("Restarting the server, whose backends hold the old code ...")
        server.create()
        server.start()
        server.ensure_database()
        with connect(server.dsn()) as db:
            set_up(db, server.dsn(), embedder)
            _keep_scheduled(db, server)
    return server.dsn()


def _keep_scheduled(db: "Connection[Any]", server: "Server") -> None:
    """Schedule the cells once. From then on the jobs are the user's to change or remove."""
    if not server.scheduled.exists():
        db.execute("SELECT memory.schedule()")
    elif server.scheduled.read_text() != str(server.socket_folder):
        db.execute("UPDATE cron.job SET nodename = current_setting('cron.host')")
    server.scheduled.write_text(str(server.socket_folder))


def up(model: Model = None, runtime: RuntimeOption = None) -> None:
    """Start the embedded server, installing or upgrading it first, and print its DSN."""
    print(bring_up(model, runtime))


def down() -> None:
    """Stop the embedded server. Its data stays."""
    server = embedded_server()
    stopped = False
    if server.data.exists():
        with server.lock():
            stopped = server.stop()
    note("Stopped." if stopped else f"No server runs in {server.home}.")


def dsn() -> None:
    """Print the superuser DSN of the running embedded server."""
    server = embedded_server()
    if not server.postmaster():
        raise CommandError(f"no server runs in {server.home}: start one with `pg-memory up`")
    print(server.dsn())


def psql(context: typer.Context, dsn: Dsn = None) -> None:
    """Open psql on the database. Other arguments go to psql."""
    import shutil
    from importlib.util import find_spec

    from psycopg.conninfo import conninfo_to_dict

    target = resolve_dsn(dsn)
    has_embedded = find_spec("rattler") and embedded_server().data.exists()
    program = embedded_server().runtime.binary("psql") if has_embedded else shutil.which("psql")
    if program is None:
        raise CommandError("psql is not on the PATH")
    # With these, a `-d NAME` of the user's means another database of the same server.
    server = conninfo_to_dict(target)
    os.environ.update(
        {f"PG{k.upper()}": str(server[k]) for k in {"host", "port", "user"} & {*server}}
    )
    os.execv(program, [str(program), f"--dbname={target}", *context.args])
