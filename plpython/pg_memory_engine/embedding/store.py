"""The folder of fetched models."""

import os
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from pg_memory_engine.embedding.spec import EmbedderSpec
from pg_memory_engine.errors import Unavailable


def model_folder(spec: EmbedderSpec) -> Path:
    root = os.environ.get("PG_MEMORY_MODELS") or Path.home() / ".cache" / "pg_memory"
    return Path(root) / f"{spec.runtime}--{quote(spec.name, safe='')}"


def unusable(spec: EmbedderSpec, cause: object) -> Unavailable:
    return Unavailable(
        f"cannot load embedding model {spec.name} from {model_folder(spec)} ({cause}): "
        "run SELECT memory.fetch_model()"
    )


def publish(spec: EmbedderSpec, build: Callable[[Path, Path], None]) -> None:
    """Call `build(folder, scratch)`, then move the folder into place with one rename.

    A backend therefore sees a whole model or none. The server may run as another user than the one
    who fetches, so everything is made readable whatever the umask.
    """
    import tempfile

    target = model_folder(spec)
    for parent in reversed(target.parents):
        if not parent.exists():
            parent.mkdir(exist_ok=True)
            parent.chmod(0o755)
    with tempfile.TemporaryDirectory(prefix=".fetch-", dir=target.parent) as work:
        built, scratch = Path(work, "built"), Path(work, "scratch")
        built.mkdir()
        scratch.mkdir()
        build(built, scratch)
        for path in (built, *built.rglob("*")):
            path.chmod(0o755 if path.is_dir() else 0o644)
        if target.exists():
            target.rename(Path(work, "replaced"))
        built.rename(target)
