"""Reads each file as what it is: chats, an export of ours, a document, or an archive of them."""

import io
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile

import psycopg

from pg_memory_cli.importing.batches import REFUSALS, Batches, reason
from pg_memory_cli.importing.chats import Chats, is_chat
from pg_memory_cli.importing.files import STDIN, File, Kind, files_in
from pg_memory_cli.importing.json_stream import JsonStream, Malformed, Value
from pg_memory_cli.importing.messages import BadRecord
from pg_memory_cli.importing.report import Report
from pg_memory_cli.importing.sessions import digest
from pg_memory_cli.importing.stored import Stored
from pymem_shim import Memory

_UNREADABLE = (OSError, EOFError, UnicodeError, BadZipFile, zlib.error, NotImplementedError)
_LONGEST_DOCUMENT = 128 * 2**20
_LONGEST_ID = 256
# A byte that does not decode is read as one of these, so that it spoils only its own record.
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
_ZIPPED = "it is a zip, which is read only from a file named .zip"
_GZIPPED = "it is gzipped, which is read only from a file named .gz: pipe it through gunzip"


@dataclass
class Importer:
    connection: psycopg.Connection[Any]
    memory: Memory
    namespace: str
    encoding: str
    zone: tzinfo | None
    report: Report

    @cached_property
    def _stored(self) -> Stored:
        return Stored(self.connection, self.namespace)

    def read(self, file: File) -> None:
        try:
            match file.kind:
                case Kind.ARCHIVE:
                    for member in files_in(file):
                        self.read(member)
                case Kind.BESIDE_EXPORT:
                    self.report.leave_out(file.path.name)
                case Kind.OTHER:
                    self._pass_over(file, "not a .json, .jsonl, .zip, .txt or .md file")
                case _:
                    self._read_text(file)
        except (BadRecord, *_UNREADABLE) as error:
            self.report.skip(str(file.path), getattr(error, "strerror", None) or str(error))
        except REFUSALS as error:
            self.report.skip(str(file.path), reason(error))

    def _pass_over(self, file: File, problem: str) -> None:
        """A folder may hold anything, but a file that was asked for should have been read."""
        if file.named:
            raise BadRecord(problem)
        self.report.ignored += 1

    def _read_text(self, file: File) -> None:
        with file.open() as stream:
            text = io.TextIOWrapper(file.unpacked(stream), self.encoding, "surrogateescape")
            if file.kind is Kind.DOCUMENT:
                self._add_document(file, text.read(_LONGEST_DOCUMENT + 1))
            else:
                self._add_json(file, self._values(file, stream, text))

    def _decoding_problem(self, text: str) -> str | None:
        if (text.isascii() and "\0" not in text) or not (found := _NOT_TEXT.search(text)):
            return None
        if text.startswith("PK\3\4"):
            return _ZIPPED
        if text.removeprefix("\x1f").startswith("\udc8b\b"):  # JsonStream takes 0x1f for a space.
            return _GZIPPED
        if found[0] == "\0":
            return "it has a NUL byte, so it is damaged, is not text, or needs --encoding utf-16-le"
        return (
            f"the byte {ord(found[0]) & 0xFF:#04x} is not {self.encoding.removesuffix('-sig')} "
            "text: name the file's encoding, as in --encoding cp1252 or --encoding utf-16"
        )

    def _add_document(self, file: File, text: str) -> None:
        self.report.progress(f"Reading {file.path.name}", 0, None)
        if problem := self._decoding_problem(text):
            raise BadRecord(problem)
        if text.strip():
            new = self.memory.add_document(self.namespace, _document_id(file), text)
            self.report.count("document", new, not new)
        elif self.memory.forget_document(self.namespace, _document_id(file)):
            self.report.count("document", 1, 0)
        else:
            self._pass_over(file, "it is empty")

    def _values(self, file: File, stream: IO[bytes], text: IO[str]) -> Iterator[Value | Malformed]:
        activity = f"Staging {file.path.name}"
        for value in JsonStream(text):
            if problem := self._decoding_problem(value.text):
                value = Malformed(value.line, problem, value.text)
            yield value
            if problem in (_ZIPPED, _GZIPPED):
                return
            self.report.progress(activity, stream.tell() if file.size else 0, file.size)

    def _add_json(self, file: File, values: Iterator[Value | Malformed]) -> None:
        head = list(islice(values, 2))
        if not head:
            self._pass_over(file, "it holds no records")
            return
        records = self._well_formed(file, chain(head, values))
        match head:
            case [Value(data={"type": "pg_memory"}), *_]:
                self._restore(file, records)
            case [Value(), *_] if not file.named and not any(
                isinstance(value, Value) and is_chat(value.data) for value in head
            ):
                self.report.ignored += 1
            case _:
                self._stage(records, piped_alone=file.path is STDIN and len(head) == 1)

    def _well_formed(
        self, file: File, values: Iterable[Value | Malformed]
    ) -> Iterator[tuple[str, Value]]:
        for value in values:
            place = f"{file.path}, line {value.line}"
            if isinstance(value, Malformed):
                self.report.skip(place, value.problem)
            else:
                yield place + (f", record {value.number}" if value.array else ""), value

    def _stage(self, records: Iterable[tuple[str, Value]], piped_alone: bool) -> None:
        with _sender(self.connection) as sender:
            chats = Chats(
                self.connection,
                self.memory,
                self.namespace,
                self._stored,
                self.zone,
                self.report,
                sender,
            )
            try:
                for place, value in records:
                    chats.add(place, value.data, value.array, piped_alone)
            except _UNREADABLE:
                chats.finish()
                raise
            chats.finish()

    def _restore(self, file: File, records: Iterable[tuple[str, Value]]) -> None:
        # Each record goes as the text that it came as, so no number is rounded on the way.
        send = partial(self.memory.import_namespace, self.namespace)
        batches: Batches[str] = Batches(send, "record", self.report)
        is_whole = False
        for place, value in records:
            match value.data:
                case {"type": "pg_memory"}:
                    batches.flush()
                    send([value.text])
                case {"type": "end"}:
                    pass
                case _:
                    batches.add(place, value.text, len(value.text))
            is_whole = value.data == {"type": "end"}
        batches.flush()
        if not is_whole:
            self.report.skip(f"the end of {file.path}", "the export is cut short")


@contextmanager
def _sender(connection: psycopg.Connection[Any]) -> Iterator[Executor]:
    """A thread that sends batches. Ctrl-C does not reach it, so its statement is cancelled."""
    # The database idles while that thread waits for the GIL: by default 5 ms, many times a batch.
    usual = sys.getswitchinterval()
    sys.setswitchinterval(0.0005)
    with ThreadPoolExecutor(1) as sender:
        try:
            yield sender
        except KeyboardInterrupt:
            connection.cancel_safe()
            raise
        finally:
            sys.setswitchinterval(usual)


def _document_id(file: File) -> str:
    """The absolute path, which no other file has, and which is the same from any folder."""
    path = Path(file.path).resolve().as_posix().encode(errors="backslashreplace")
    if len(path) <= _LONGEST_ID:
        return path.decode()
    return digest(path) + path[-200:].decode(errors="ignore")
