"""A Python environment for each peer. Run this module to pin `requirements/*.in` afresh."""

import os
from pathlib import Path

from uv import find_uv_bin

from bench.report import ROOT
from pg_memory_cli.common import note
from pg_memory_cli.embedded.programs import run
from pg_memory_cli.embedded.server import cache_folder
from tests import cluster

REQUIREMENTS = Path(__file__).with_name("requirements")
FOLDER = cache_folder() / f"peers-{cluster.POSTGRES}"
BASE = cluster.RUNTIME.binary("python")
NO_TELEMETRY = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LANGCHAIN_TRACING_V2": "false",
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "MEM0_TELEMETRY": "false",
    "ORT_DISABLE_TELEMETRY": "1",
}
ONE_THREAD = {
    "MKL_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}
VARIABLES = {
    **os.environ,
    **NO_TELEMETRY,
    **ONE_THREAD,
    "FASTEMBED_CACHE_PATH": str(FOLDER / "models"),
    "HF_HUB_CACHE": str(FOLDER / "models"),
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "MEM0_DIR": str(FOLDER / "mem0-home"),
    "PG_MEMORY_MODELS": str(cluster.MODELS),
    "PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "plpython")]),
}


def python(name: str) -> Path:
    """Return an environment's interpreter, after building it if its pins have changed.

    It sees the test runtime's packages too: CPU torch, sentence-transformers, spaCy, ONNX Runtime.
    """
    folder, pins = FOLDER / name, REQUIREMENTS / f"{name}.txt"
    installed = folder / "installed.txt"
    if not installed.exists() or installed.read_text() != pins.read_text():
        note(f"Building the environment for {name} ...")
        uv = find_uv_bin()
        run(uv, "venv", "--clear", "--system-site-packages", "--python", BASE, folder)
        run(uv, "pip", "sync", "--python", folder, pins)
        installed.write_text(pins.read_text())
    return folder / "bin/python"


def pin() -> None:
    for wanted in REQUIREMENTS.glob("*.in"):
        options = ["--no-annotate", "--no-header", "--upgrade", "--python", str(BASE)]
        run(find_uv_bin(), "pip", "compile", *options, "-o", wanted.with_suffix(".txt"), wanted)


if __name__ == "__main__":
    cluster.provision()
    pin()
