"""The files behind a command's arguments, through folders and archives."""

import gzip
import re
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any

STDIN = PurePath("stdin")
_CONVERSATIONS = re.compile(r"conversations(-\d+)?\.json", re.IGNORECASE)
_MOST_NESTED_ARCHIVES = 2


class Kind(Enum):
    JSON = auto()
    DOCUMENT = auto()
    ARCHIVE = auto()
    OTHER = auto()


_KINDS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), Kind.JSON),
    **dict.fromkeys((".txt", ".text", ".md", ".markdown", ".mdx", ".rst"), Kind.DOCUMENT),
    ".zip": Kind.ARCHIVE,
}


@dataclass(frozen=True)
class File:
    path: PurePath  # As the user would write it. An archive counts as a folder.
    size: int | None
    open: Callable[[], Any]  # Returns a binary stream, as a context manager.
    named: bool = False  # On the command line, as against found in a folder.
    archives: int = 0

    @property
    def kind(self) -> Kind:
        suffix = PurePath(self.path.name.lower().removesuffix(".gz")).suffix
        return _KINDS.get(suffix, Kind.JSON if self.named and not suffix else Kind.OTHER)

    def unpacked(self, stream: IO[bytes]) -> Any:
        return gzip.open(stream) if self.path.suffix.lower() == ".gz" else stream


def files_at(path: Path) -> list[File]:
    if str(path) == "-":
        return [File(STDIN, None, partial(nullcontext, sys.stdin.buffer), named=True)]
    if not path.is_dir():
        return [File(path, path.stat().st_size or None, partial(path.open, "rb"), named=True)]
    return _wanted(
        [
            File(found, found.stat().st_size, partial(found.open, "rb"))
            for found in path.rglob("*")
            if not _is_hidden(found.relative_to(path)) and found.is_file()
        ]
    )


def files_in(archive: File) -> Iterator[File]:
    if archive.archives == _MOST_NESTED_ARCHIVES:
        raise zipfile.BadZipFile("too many archives within each other")
    with archive.open() as stream, zipfile.ZipFile(stream) as opened:
        members = [member for member in opened.infolist() if not member.is_dir()]
        if any(member.flag_bits & 1 for member in members):
            raise zipfile.BadZipFile("it has a password: unpack it first")
        yield from _wanted(
            [
                File(
                    archive.path / member.filename.lstrip("/"),
                    member.file_size,
                    partial(opened.open, member),
                    archives=archive.archives + 1,
                )
                for member in members
                if not _is_hidden(PurePath(member.filename))
            ]
        )


def _is_hidden(path: PurePath) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in path.parts)


def _wanted(files: list[File]) -> list[File]:
    """All of them, except what lies beside or below an account export's conversations."""
    exports = {file.path.parent for file in files if _CONVERSATIONS.fullmatch(file.path.name)}
    return [
        File(file.path, file.size, file.open, is_conversations, file.archives)
        for file in sorted(files, key=lambda file: file.path)
        if (is_conversations := bool(_CONVERSATIONS.fullmatch(file.path.name)))
        or exports.isdisjoint(file.path.parents)
    ]
