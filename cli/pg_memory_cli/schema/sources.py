"""The SQL files, in the order in which both install routes load them.

Standard library only: ``make install`` uses this on machines where nothing else is installed.
"""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path

EXTENSION_SCHEMA = re.compile(r"@extschema:(\w+)@")
_PACKAGE = Path(__file__).resolve().parents[1]
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]


def digest(*files: Path) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def script(files: list[Path]) -> str:
    return "\n".join(file.read_text(encoding="utf-8") for file in files)


@dataclass(frozen=True)
class Sources:
    """A checkout, or the copy of its SQL and migrations that a wheel carries."""

    root: Path = _ROOT

    @property
    def manifest(self) -> Path:
        return self.root / "migrations/releases.json"

    @property
    def prelude(self) -> Path:
        return self.root / "sql/prelude.sql"

    def control(self) -> str:
        template = (self.root / "sql/extension/pg_memory.control.in").read_text()
        return template.replace("@version@", self.version)

    def required_extensions(self) -> list[str]:
        (names,) = re.findall(r"^requires = '(.*)'$", self.control(), re.MULTILINE)
        return str(names).split(", ")

    def releases(self) -> dict[str, dict[str, str] | None]:
        """Map each version, oldest first, to its steps' checksums, or to None if it is open."""
        releases: dict[str, dict[str, str] | None] = json.loads(self.manifest.read_text())
        return releases

    @property
    def version(self) -> str:
        return list(self.releases())[-1]

    def steps(self, version: str) -> list[Path]:
        """Return a version's run-once files. The open version has all that no release froze."""
        releases = self.releases()
        folder = self.root / "sql/tables"
        if (frozen := releases[version]) is not None:
            return [folder / name for name in frozen]
        taken = {name for steps in releases.values() for name in steps or ()}
        return sorted(file for file in folder.glob("*.sql") if file.name not in taken)

    def steps_up_to(self, last: str) -> list[Path]:
        versions = list(self.releases())
        return [step for v in versions[: versions.index(last) + 1] for step in self.steps(v)]

    def routines(self) -> list[Path]:
        """Return the replaceable files, which are loaded again after every upgrade."""
        patterns = ["plpython/wrappers/*.sql", "sql/routines/*.sql", "sql/grants.sql"]
        return [file for pattern in patterns for file in sorted(self.root.glob(pattern))]

    def extension_parts(self) -> list[Path]:
        """Return the files that only the extension route loads, after the routines."""
        return sorted(self.root.glob("sql/extension/*.sql"))
