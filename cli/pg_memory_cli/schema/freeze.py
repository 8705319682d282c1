"""Freeze the open release for both install routes, and open the next: ``make freeze NEXT=...``."""

import json
import re
import sys

from pg_memory_cli.errors import CommandError
from pg_memory_cli.schema.sources import Sources, digest

REVISION = '''"""The run-once steps of version {version}."""

from pg_memory_cli.schema.migrate import load_steps

revision = "{version}"
down_revision = "{previous}"


def upgrade() -> None:
    load_steps(revision)
'''


def changed_steps(sources: Sources) -> list[str]:
    """Return the frozen steps that were edited or removed since their release."""
    return [
        step.name
        for version, checksums in sources.releases().items()
        if checksums
        for step in sources.steps(version)
        if not step.exists() or digest(step) != checksums[step.name]
    ]


def numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def freeze(sources: Sources, following: str) -> None:
    current = sources.version
    if not re.fullmatch(r"\d+\.\d+\.\d+", following) or numbers(following) <= numbers(current):
        raise CommandError(f"the next version must be X.Y.Z and after {current}, not {following!r}")
    if changed := changed_steps(sources):
        raise CommandError(f"frozen steps have changed: {', '.join(changed)}")

    checksums = {step.name: digest(step) for step in sources.steps(current)}
    releases = {**sources.releases(), current: checksums, following: None}
    sources.manifest.write_text(json.dumps(releases, indent=2) + "\n")
    revision = sources.root / f"migrations/versions/v{following.replace('.', '_')}.py"
    revision.write_text(REVISION.format(version=following, previous=current))
    project = sources.root / "pyproject.toml"
    project.write_text(
        project.read_text().replace(f'\nversion = "{current}"', f'\nversion = "{following}"', 1)
    )


if __name__ == "__main__":
    try:
        freeze(Sources(), sys.argv[1])
    except CommandError as error:
        sys.exit(f"error: {error}")
