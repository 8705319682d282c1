"""pg_cron, which conda-forge lacks, built from checksummed source."""

import hashlib
import os
import shutil
import subprocess
import tempfile
import urllib.request
from pathlib import Path

from pg_memory_cli.embedded import conda
from pg_memory_cli.embedded.programs import run
from pg_memory_cli.errors import CommandError

VERSION = "1.6.5"
SHA256 = "0118080f995fec67e25e58d44c66953e7b2bf5a47bb0602fd2ad147ea646d808"
IN_DEBIAN_POOL = f"pool/main/p/pg-cron/pg-cron_{VERSION}.orig.tar.gz"
UPSTREAM = f"https://github.com/citusdata/pg_cron/archive/refs/tags/v{VERSION}.tar.gz"
# The server's own flags suit the gcc that built it, which may be newer than this machine's.
CFLAGS = "CFLAGS=-O2 -fPIC -fwrapv -fno-strict-aliasing -fexcess-precision=standard -w"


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


def download(addresses: list[str]) -> bytes:
    """Return the source from the first address that has it with the right checksum."""
    failures = []
    for address in addresses:
        try:
            with urllib.request.urlopen(address, timeout=60) as response:
                archive: bytes = response.read()
        except OSError as error:
            failures.append(f"{address}: {error}")
            continue
        if hashlib.sha256(archive).hexdigest() == SHA256:
            return archive
        failures.append(f"{address}: wrong checksum")
    raise CommandError("\n".join(failures))


def toolchain(scratch: Path) -> dict[str, str]:
    """Return an environment with gcc and make: the machine's, or else conda-forge's."""
    # An outer make passes its variables down, and they would override those of PGXS.
    environment = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS")}
    if not (shutil.which("gcc") and shutil.which("make") and Path("/usr/include/stdio.h").exists()):
        conda.install(scratch / "tools", ["gcc", "binutils", "make"])
        environment["PATH"] = f"{scratch}/tools/bin:{os.environ['PATH']}"
    return environment


def build(prefix: Path) -> None:
    archive = download([*(mirror + IN_DEBIAN_POOL for mirror in debian_mirrors()), UPSTREAM])
    with tempfile.TemporaryDirectory(dir=prefix) as folder:
        scratch = Path(folder)
        (scratch / "source.tar.gz").write_bytes(archive)
        run("tar", "--extract", "--strip-components=1", "--file=source.tar.gz", cwd=scratch)
        options = [f"--jobs={os.cpu_count()}", f"PG_CONFIG={prefix}/bin/pg_config", "CC=gcc"]
        run("make", "--silent", *options, CFLAGS, "install", cwd=scratch, env=toolchain(scratch))
