"""Keep a table that is slow to make in a file, since every scheduled run is a new backend."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .. import keys
from ..folders import models_folder


class Lookup:
    """The table that `make` returns from a library's data. Its values must suit JSON.

    The first look-up anywhere makes and saves it. Where that cannot be done, each backend makes
    its own.
    """

    def __init__(self, name: str, library: str, make: Callable[[], Mapping[str, Any]]) -> None:
        self._name, self._library, self._make = name, library, make
        self._table: sqlite3.Connection | Mapping[str, Any] | None = None

    def get(self, key: str) -> Any:
        """Return a key's value, or None."""
        if self._table is None:
            self._table = self._open()
        if not isinstance(self._table, sqlite3.Connection):
            return self._table.get(key)
        row = self._table.execute("SELECT value FROM entry WHERE key = ?", [ascii(key)]).fetchone()
        return json.loads(row[0]) if row else None

    def _open(self) -> sqlite3.Connection | Mapping[str, Any]:
        path = models_folder().absolute() / f"{self._name}--{self._version()}.sqlite"
        with suppress(sqlite3.Error):
            saved = sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True)
            saved.execute("SELECT 1 FROM entry LIMIT 1")
            return saved
        table = self._make()
        with suppress(OSError, sqlite3.Error):
            self._save(table, path)
        return table

    def _version(self) -> str:
        """Differs once the library is installed anew, or the code that reads it changes."""
        library = find_spec(self._library)
        installed = Path(library.origin).stat().st_mtime_ns if library and library.origin else 0
        sources = (__file__, keys.__file__, self._make.__code__.co_filename)
        code = b"".join(Path(source).read_bytes() for source in sources)
        return hashlib.sha256(code + str(installed).encode()).hexdigest()[:16]

    def _save(self, table: Mapping[str, Any], path: Path) -> None:
        """Other backends see a whole file or none, and keep reading one that is replaced."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=path.parent) as work:
            draft = Path(work) / path.name
            with closing(sqlite3.connect(draft)) as file, file:
                file.execute("CREATE TABLE entry (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID")
                rows = sorted((ascii(key), json.dumps(value)) for key, value in table.items())
                file.executemany("INSERT INTO entry VALUES (?, ?)", rows)
            for outdated in path.parent.glob(f"{self._name}--*.sqlite"):
                outdated.unlink(missing_ok=True)
            draft.replace(path)
