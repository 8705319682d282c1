"""Embeddings of the default model, cached on disk by text."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pg_memory_engine.embedding.api import embed

MODEL = '{"runtime": "onnx", "name": "Xenova/all-MiniLM-L6-v2"}'


class VectorCache:
    """A SQLite file of half-precision vectors, the precision that the database keeps."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(path, timeout=60)
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB)")

    def vectors(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return a row for each text, embedding those that are new."""
        found = {text: self._stored(text) for text in texts}
        new = {text: _embed(text) for text, vector in found.items() if not vector}
        with self._db:
            self._db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", new.items())
        data = b"".join(found[text] or new[text] for text in texts)
        return np.frombuffer(data, np.float16).reshape(len(texts), -1).astype(np.float32)

    def _stored(self, text: str) -> bytes:
        row = self._db.execute("SELECT vector FROM vectors WHERE text = ?", (text,)).fetchone()
        return row[0] if row else b""


def _embed(text: str) -> bytes:
    return embed(MODEL, [text], False).astype(np.float16).tobytes()
