"""Where the engine keeps files."""

import os
from pathlib import Path


def models_folder() -> Path:
    """Return the folder of fetched models, and of what else can be made again."""
    return Path(os.environ.get("PG_MEMORY_MODELS") or Path.home() / ".cache" / "pg_memory")
