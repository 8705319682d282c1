"""The commands that move memory in and out: `import` and `export`."""

import io
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated
from zoneinfo import ZoneInfo

import typer

from pg_memory_cli.common import Dsn, connect
from pg_memory_cli.errors import CommandError
from pg_memory_cli.reading import Namespace

PARTLY_IMPORTED = 3
_RECORDS_PER_FETCH = 32  # Few, since one record can be megabytes.


def _encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        raise typer.BadParameter(f"unknown encoding {name!r}") from None
    return name


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise typer.BadParameter(f"unknown time zone {name!r}") from None


def import_files(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", exists=True, allow_dash=True, help="Files, zips, folders, or -."
        ),
    ],
    namespace: Namespace,
    timezone: Annotated[
        ZoneInfo | None,
        typer.Option(parser=_zone, metavar="ZONE", help="The zone of times that have no offset."),
    ] = None,
    encoding: Annotated[
        str, typer.Option(parser=_encoding, metavar="NAME", help="The files' encoding.")
    ] = "utf-8-sig",
    wait: Annotated[bool, typer.Option(help="Stay until everything is embedded.")] = True,
    dsn: Dsn = None,
) -> None:
    """Import chat histories, documents, or a pg-memory export. Repeating it adds nothing."""
    from pg_memory_cli.importing.embedding import see_embedded
    from pg_memory_cli.importing.files import files_at
    from pg_memory_cli.importing.importer import Importer
    from pg_memory_cli.importing.report import Report
    from pymem_shim import Memory

    report = Report()
    with connect(dsn) as connection:
        memory = Memory(connection)
        memory.stage_many(namespace, [])  # A bad name or no access is not any record's fault.
        connection.add_notice_handler(
            lambda notice: report.note(f"{notice.message_primary}. {notice.message_hint or ''}")
        )
        importer = Importer(connection, memory, namespace, encoding, timezone, report)
        with report:
            for path in paths:
                if not (files := files_at(path)):
                    report.skip(str(path), "the folder has no files, or only hidden ones")
                for file in files:
                    importer.read(file)
        print(report.summary(), flush=True)
        if not report.new:
            raise typer.Exit(1)
        if wait:
            with report:
                see_embedded(memory, dsn, namespace, report)
    if report.new["turn"]:
        report.note(
            "Facts follow when the consolidate cell runs. "
            "For them now: pg-memory run consolidate --min-age 0"
        )
    if report.skipped:
        raise typer.Exit(PARTLY_IMPORTED)


def export(
    namespace: Namespace,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", dir_okay=False, help="Default: standard output."),
    ] = None,
    dsn: Dsn = None,
) -> None:
    """Write one namespace whole, as JSON Lines that `import` reads."""
    from psycopg import capabilities
    from psycopg.rows import scalar_row

    from pymem_shim import Memory

    with connect(dsn) as connection, _writing(output) as target:
        Memory(connection).schema_version()
        # The client's method would hold all the records in memory.
        query = "SELECT convert_to(r::text, 'UTF8') FROM memory.export_namespace(%s) AS r"
        size = _RECORDS_PER_FETCH if capabilities.has_stream_chunked() else 1
        cursor = connection.cursor(binary=True, row_factory=scalar_row)
        written = 0
        for line in cursor.stream(query, [namespace], size=size):
            target.write(line + b"\n")
            written += 1
        if written == 2:  # Its first record and its last.
            raise CommandError(f"namespace {namespace!r} holds nothing")


@contextmanager
def _writing(path: Path | None) -> Iterator[IO[bytes]]:
    """A file appears whole or not at all, and only its owner can read it."""
    if path is None or str(path) == "-":
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():
        with path.open("wb") as device:
            yield device
    elif not path.parent.is_dir():
        raise CommandError(f"there is no folder {path.parent}")
    else:
        path = path.resolve()
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as folder:
            draft = Path(folder, path.name)
            draft.touch(0o600)
            with draft.open("wb", buffering=2**18) as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
