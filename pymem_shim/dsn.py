"""Which database to use when the caller names none."""

import os
from pathlib import Path


class NoDatabase(LookupError):
    """No DSN was given and no embedded server is running."""


def embedded_home() -> Path:
    """Return the folder of the embedded server: ``PG_MEMORY_HOME``, or the user's default."""
    if home := os.environ.get("PG_MEMORY_HOME"):
        return Path(home).expanduser().resolve()
    if os.name == "posix" and os.geteuid() == 0:
        # Postgres refuses to run as root, and no other user may enter root's own home.
        return Path("/var/lib/pg_memory")
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "pg_memory"


def default_dsn() -> str:
    """Return ``PG_MEMORY_DSN``, or else the DSN of the running embedded server."""
    if dsn := os.environ.get("PG_MEMORY_DSN"):
        return dsn
    home = embedded_home()
    try:
        postmaster = int((home / "data/postmaster.pid").read_text().partition("\n")[0])
        os.kill(postmaster, 0)
        return (home / "dsn").read_text()
    except (OSError, ValueError):
        raise NoDatabase(
            f"no DSN was given, PG_MEMORY_DSN is not set, and no embedded server runs in {home}: "
            "start one with `pg-memory up`"
        ) from None
