"""Packages from conda-forge, installed without conda."""

import asyncio
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from pathlib import Path

import rattler
from rattler.package_streaming import download_and_extract

CHANNEL = "conda-forge"
SPACY_MODEL = "spacy-model-en_core_web_sm=3.8"


def install(prefix: Path, specs: Sequence[str]) -> None:
    """Make a folder hold these packages, keeping the versions that it already has."""

    async def solve_and_install() -> None:
        installed = [rattler.PrefixRecord.from_path(p) for p in prefix.glob("conda-meta/*.json")]
        records = await rattler.solve(
            [CHANNEL],
            specs,
            locked_packages=installed,
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, show_progress=False)

    asyncio.run(solve_and_install())


def install_spacy_model(site_packages: Path) -> None:
    """Unpack spaCy's English model, which is not on PyPI, without conda's build of spaCy."""

    async def download(folder: Path) -> None:
        (records,) = await rattler.Gateway().query(
            [CHANNEL], ["noarch"], [SPACY_MODEL], recursive=False
        )
        record = max(records)
        client = rattler.Client.default_client()
        await download_and_extract(client, record.url, folder, record.sha256)

    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(download(Path(folder)))
        shutil.copytree(Path(folder, "site-packages"), site_packages, dirs_exist_ok=True)


if __name__ == "__main__":
    install_spacy_model(Path(sys.argv[1] if sys.argv[1:] else sysconfig.get_path("purelib")))
