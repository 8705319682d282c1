"""The extension route: write the control file and scripts that ``CREATE EXTENSION`` reads."""

import sys
from pathlib import Path

from pg_memory_cli.schema.sources import Sources, script

GUARD = '\\echo Use "CREATE EXTENSION pg_memory CASCADE" to load this file. \\quit\n'


def write(folder: Path, sources: Sources) -> None:
    """Write a script for a fresh install, and one from each earlier release straight to this."""
    *earlier, version = sources.releases()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "pg_memory.control").write_text(sources.control())

    def write_script(name: str, steps: list[Path]) -> None:
        files = [sources.prelude, *steps, *sources.routines(), *sources.extension_parts()]
        (folder / f"pg_memory--{name}.sql").write_text(GUARD + script(files), encoding="utf-8")

    steps = sources.steps_up_to(version)
    write_script(version, steps)
    for release in earlier:
        write_script(f"{release}--{version}", steps[len(sources.steps_up_to(release)) :])


if __name__ == "__main__":
    write(Path(sys.argv[1]), Sources())
