"""The programs and libraries of the embedded server, installed in steps that resume."""

import os
import re
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from filelock import FileLock

from pg_memory_cli.common import note
from pg_memory_cli.embedded.programs import make_shared_folder, run
from pg_memory_cli.errors import CommandError

PYTHON = "3.12"
PINS = Path(__file__).with_name("pins.txt")
CPU_TORCH = "pytorch 2.13.* cpu_generic*"


def requirements(extras: Iterable[str]) -> list[str]:
    """Return what these extras of this distribution require."""
    wanted = set(extras)
    matches = (
        re.fullmatch(r"(.+); extra == ['\"](.+)['\"]", line)
        for line in metadata.requires("pg-memory") or []
    )
    return sorted(match[1] for match in matches if match and match[2] in wanted)


@dataclass(frozen=True)
class Runtime:
    """A folder with PostgreSQL, its extensions and its Python. It holds no data."""

    prefix: Path
    postgres: str = "17"

    @property
    def has_cron(self) -> bool:
        """The pinned pg_cron does not build for PostgreSQL 18, which only the tests ask for."""
        return self.postgres == "17"

    def binary(self, name: str) -> Path:
        return self.prefix / "bin" / name

    def lock(self) -> FileLock:
        return FileLock(make_shared_folder(self.prefix) / ".lock")

    def provision(self, extras: Iterable[str] = ()) -> bool:
        """Install what is missing, and tell whether anything was. An extra stays once chosen."""
        umask = os.umask(0o022)
        try:
            with self.lock():
                self._discard_if_moved()
                return self._provision({"server", "llm", *extras, *self._done("extras").split()})
        finally:
            os.umask(umask)

    def _discard_if_moved(self) -> None:
        """conda's packages have their folder's path written into them."""
        if self._done("prefix") not in ("", str(self.prefix)):
            extras = self._done("extras")
            for folder in filter(Path.is_dir, self.prefix.iterdir()):
                shutil.rmtree(folder)
            self._record("extras", extras)
        self._record("prefix", str(self.prefix))

    def _provision(self, extras: set[str]) -> bool:
        from pg_memory_cli.embedded import conda, pg_cron

        server = [f"postgresql={self.postgres}", "postgresql-plpython", "pgvector=0.8.1"]
        packages = [*server, f"python={PYTHON}"]
        if "sentence-transformers" in extras:
            packages.append(CPU_TORCH)
        libraries = requirements(extras)
        site_packages = self.prefix / f"lib/python{PYTHON}/site-packages"
        changed = [
            self._step(
                "packages",
                "Installing PostgreSQL and Python",
                packages,
                lambda: conda.install(self.prefix, packages),
            ),
            self.has_cron
            and self._step(
                "pg_cron",
                "Building pg_cron",
                (server, pg_cron.SHA256),
                lambda: pg_cron.build(self.prefix),
            ),
            self._step(
                "libraries",
                "Installing the server's Python libraries",
                (packages, libraries, PINS.read_text()),
                lambda: self._install_libraries(libraries),
            ),
            self._step(
                "bytecode",
                "Compiling Python's own modules",
                packages,
                lambda: self._compile(site_packages.parent),
            ),
            self._step(
                "spacy",
                "Installing the English parser",
                (PYTHON, conda.SPACY_MODEL),
                lambda: conda.install_spacy_model(site_packages),
            ),
        ]
        self._record("extras", " ".join(sorted(extras)))
        return any(changed)

    def _compile(self, library: Path) -> None:
        """The server's user may not write here, and would compile them in every new backend."""
        skipped = "site-packages|/tests?/|idlelib|lib2to3"
        run(self.binary("python"), "-Im", "compileall", "-qqj0", "-x", skipped, library)

    def _step(self, name: str, title: str, inputs: object, action: Callable[[], None]) -> bool:
        if self._done(name) == repr(inputs):
            return False
        note(f"{title} ...")
        try:
            action()
        except Exception as error:  # rattler's errors share no base class
            raise CommandError(
                f"{title} failed. Run the command again to resume.\n{error}"
            ) from error
        self._record(name, repr(inputs))
        return True

    def _done(self, name: str) -> str:
        record = self.prefix / ".steps" / name
        return record.read_text() if record.exists() else ""

    def _record(self, name: str, inputs: str) -> None:
        if self._done(name) != inputs:
            (make_shared_folder(self.prefix / ".steps") / name).write_text(inputs)

    def _install_libraries(self, libraries: list[str]) -> None:
        from uv import find_uv_bin

        run(
            *(find_uv_bin(), "pip", "install", "--python", self.binary("python")),
            # Copies, because links would carry the permissions of the caller's cache.
            "--link-mode=copy",
            # The server's user may not write here, and would compile in every backend.
            "--compile-bytecode",
            *("--constraints", PINS.name, "--excludes", "excludes.txt", *libraries),
            cwd=PINS.parent,
        )
