"""Extensions that conda-forge lacks, or has too old, built from checksummed source."""

import hashlib
import os
import shutil
import subprocess
import tempfile
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from pg_memory_cli.embedded import conda
from pg_memory_cli.embedded.programs import run
from pg_memory_cli.errors import CommandError


class SourceUnavailable(CommandError):
    """No mirror has the file with the expected checksum."""


@dataclass(frozen=True)
class Source:
    debian_package: str
    repository: str
    version: str
    sha256: str

    def addresses(self) -> list[str]:
        name = self.debian_package
        in_pool = f"pool/main/{name[0]}/{name}/{name}_{self.version}.orig.tar.gz"
        upstream = f"https://github.com/{self.repository}/archive/refs/tags/v{self.version}.tar.gz"
        return [*(mirror + in_pool for mirror in debian_mirrors()), upstream]

    def download(self) -> bytes:
        failures = []
        for address in self.addresses():
            try:
                with urllib.request.urlopen(address, timeout=30) as response:
                    archive: bytes = response.read()
            except OSError as error:
                failures.append(f"{address}: {error}")
                continue
            if hashlib.sha256(archive).hexdigest() == self.sha256:
                return archive
            failures.append(f"{address}: wrong checksum")
        raise SourceUnavailable("\n".join([f"could not download {self.repository}:", *failures]))


PG_CRON = Source(
    "pg-cron",
    "citusdata/pg_cron",
    "1.6.5",
    "0118080f995fec67e25e58d44c66953e7b2bf5a47bb0602fd2ad147ea646d808",
)
PGVECTOR = Source(
    "pgvector",
    "pgvector/pgvector",
    "0.8.7",
    "b028949dce65a39818cf2bccd64c0a2abc68262a2079f598b161de9c82c9510e",
)


def debian_mirrors() -> list[str]:
    """Return the Debian mirrors that apt is set to, whether or not it has fetched their lists."""
    if not shutil.which("apt-get"):
        return []
    listing = subprocess.run(
        ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"],
        capture_output=True,
        text=True,
    )
    return sorted({uri for uri in listing.stdout.split() if uri.endswith("/debian/")})


def toolchain(scratch: Path) -> dict[str, str]:
    """Return an environment with gcc and make: the machine's, or else conda-forge's."""
    # An outer make passes its variables down, and they would override those of PGXS.
    environment = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS")}
    if not (shutil.which("gcc") and shutil.which("make") and Path("/usr/include/stdio.h").exists()):
        conda.install(scratch / "tools", ["gcc", "binutils", "make"])
        environment["PATH"] = f"{scratch}/tools/bin:{os.environ['PATH']}"
    return environment


def build(source: Source, prefix: Path) -> None:
    archive = source.download()
    with tempfile.TemporaryDirectory(dir=prefix) as folder:
        scratch = Path(folder)
        (scratch / "source.tar.gz").write_bytes(archive)
        run("tar", "--extract", "--strip-components=1", "--file=source.tar.gz", cwd=scratch)
        run(
            "make",
            f"--jobs={os.cpu_count()}",
            f"PG_CONFIG={prefix}/bin/pg_config",
            "CC=gcc",
            "OPTFLAGS=",  # pgvector's default, -march=native, would tie the folder to this CPU
            "install",
            cwd=scratch,
            env=toolchain(scratch),
        )
