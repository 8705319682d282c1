"""The files behind a command's arguments, through folders and archives."""

import gzip
import re
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any

STDIN = PurePath("stdin")
_CONVERSATIONS = re.compile(r"conversations(-\d+)?\.json", re.IGNORECASE)
_MOST_NESTED_ARCHIVES = 2
# Notepad and browsers add .txt to a name that they do not know.
_OUTER_SUFFIX = re.compile(r"\.gz$|(?:(?<=\.json)|(?<=\.jsonl))\.txt$")


class Kind(Enum):
    JSON = auto()
    DOCUMENT = auto()
    ARCHIVE = auto()
    BESIDE_EXPORT = auto()  # It could be read, but came with an account's conversations.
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
    kind: Kind
    named: bool = False  # On the command line, as against found in a folder.
    archives: int = 0

    def unpacked(self, stream: IO[bytes]) -> Any:
        return gzip.open(stream) if self.path.suffix.lower() == ".gz" else stream


def files_at(path: Path) -> list[File]:
    if str(path) == "-":
        return [File(STDIN, None, partial(nullcontext, sys.stdin.buffer), Kind.JSON, named=True)]
    if not path.is_dir():
        kind = _kind(path) if path.suffix else Kind.JSON
        # A download may lose its extension. Office files are zips too, and are not looked into.
        if path.suffix in ("", ".dms") and path.is_file() and zipfile.is_zipfile(path):
            kind = Kind.ARCHIVE
        return [File(path, path.stat().st_size or None, partial(path.open, "rb"), kind, named=True)]
    return _wanted(
        [
            File(found, found.stat().st_size, partial(found.open, "rb"), _kind(found))
            for found in path.rglob("*")
            if not _is_hidden(found.relative_to(path)) and found.is_file()
        ]
    )


def files_in(archive: File) -> Iterator[File]:
    if archive.archives == _MOST_NESTED_ARCHIVES:
        raise zipfile.BadZipFile("too many archives within each other")
    with archive.open() as stream, _opened(stream) as opened:
        # Windows PowerShell writes backslashes.
        names = {member.filename.replace("\\", "/"): member for member in opened.infolist()}
        if any(member.flag_bits & 1 for member in names.values()):
            raise zipfile.BadZipFile("it has a password: unpack it first")
        yield from _wanted(
            [
                File(
                    archive.path / name.lstrip("/"),
                    member.file_size,
                    partial(opened.open, member),
                    _kind(PurePath(name)),
                    archives=archive.archives + 1,
                )
                for name, member in names.items()
                if not name.endswith("/") and not _is_hidden(PurePath(name))
            ]
        )


def _opened(stream: IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(stream)
    except zipfile.BadZipFile:
        raise zipfile.BadZipFile("it is cut short, or is not a zip file") from None


def _kind(path: PurePath) -> Kind:
    return _KINDS.get(PurePath(_OUTER_SUFFIX.sub("", path.name.lower())).suffix, Kind.OTHER)


def _is_hidden(path: PurePath) -> bool:
    return any(part.startswith(".") or part in ("__MACOSX", "node_modules") for part in path.parts)


def _wanted(files: list[File]) -> list[File]:
    """What lies beside or below an account export's conversations is not to be read."""
    exports = {file.path.parent for file in files if _CONVERSATIONS.fullmatch(file.path.name)}
    wanted = []
    for file in sorted(files, key=lambda file: file.path):
        if _CONVERSATIONS.fullmatch(file.path.name):
            wanted.append(replace(file, named=True))
        elif exports.isdisjoint(file.path.parents):
            wanted.append(file)
        elif file.kind is not Kind.OTHER:
            wanted.append(replace(file, kind=Kind.BESIDE_EXPORT))
    return wanted
