"""The folder of fetched models."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from pg_memory_engine.embedding.spec import EmbedderSpec
from pg_memory_engine.errors import EngineError, Unavailable
from pg_memory_engine.folders import models_folder


def model_folder(spec: EmbedderSpec) -> Path:
    return models_folder() / f"{spec.runtime}--{quote(spec.name, safe='')}"


@contextmanager
def loading(spec: EmbedderSpec) -> Iterator[Path]:
    """Give the model's folder, and explain any failure to read it."""
    try:
        yield model_folder(spec)
    except Exception as error:  # The runtimes raise plain exceptions for a missing or bad file.
        raise Unavailable(
            f"cannot load embedding model {spec.name}: run SELECT memory.fetch_model() ({error})"
        ) from None


@contextmanager
def publish(spec: EmbedderSpec) -> Iterator[tuple[Path, Path]]:
    """Give an empty folder to fill and a scratch one, then move the first into place.

    A backend sees a whole model or none. The server may run as another user than the one who
    fetches, so everything is made readable whatever the umask.
    """
    target = model_folder(spec)
    try:
        with _workplace(target.parent) as work:
            built, scratch = work / "built", work / "scratch"
            built.mkdir()
            scratch.mkdir()
            yield built, scratch
            for path in (built, *built.rglob("*")):
                path.chmod(0o755 if path.is_dir() else 0o644)
            if target.exists():
                target.rename(scratch / "replaced")
            built.rename(target)
    except EngineError:
        raise
    except Exception as error:
        raise Unavailable(
            f"cannot fetch embedding model {spec.name} into {target.parent}: {error}"
        ) from None


@contextmanager
def _workplace(root: Path) -> Iterator[Path]:
    """An empty folder, for one fetch at a time. The next fetch clears up after a killed one."""
    import fcntl
    import shutil

    for folder in reversed([root, *root.parents]):
        if not folder.exists():
            folder.mkdir(exist_ok=True)
            folder.chmod(0o755)
    work = root / ".fetching"
    lock = os.open(root, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()
        yield work
    finally:
        shutil.rmtree(work, ignore_errors=True)
        os.close(lock)
