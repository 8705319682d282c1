"""Get an ONNX export from the hub or from a folder, and prepare it for the runtime."""

import shutil
from pathlib import Path
from typing import Any

import orjson
from huggingface_hub import hf_hub_download, list_repo_files
from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError

from pg_memory_engine.embedding import bert_graph
from pg_memory_engine.embedding.spec import DEFAULT_MODEL, EmbedderSpec
from pg_memory_engine.errors import BadSetting

DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DEFAULT_MAX_TOKENS = 256  # What sentence-transformers reads of a text with this model.

_MAX_TOKENS = 512
_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_POOLING = "1_Pooling/config.json"
_LENGTH = "sentence_bert_config.json"


def build(spec: EmbedderSpec, folder: Path, scratch: Path) -> None:
    """Write model.onnx, tokenizer.json and settings.json."""
    source = Path(spec.name) if Path(spec.name).is_absolute() else _download(spec.name, scratch)
    graph = next((source / name for name in _GRAPHS if (source / name).exists()), None)
    if graph is None:
        raise BadSetting(
            f"{spec.name} has no ONNX export: use the sentence-transformers runtime for it"
        )
    max_tokens = _read(source / _LENGTH).get("max_seq_length", _MAX_TOKENS)
    if spec.name == DEFAULT_MODEL:
        bert_graph.rewrite(graph, _read(source / "config.json"), folder / "model.onnx")
        max_tokens = DEFAULT_MAX_TOKENS
    else:
        shutil.copyfile(graph, folder / "model.onnx")
    shutil.copyfile(source / "tokenizer.json", folder / "tokenizer.json")
    pooling = "cls" if _read(source / _POOLING).get("pooling_mode_cls_token") else "mean"
    settings = {"max_tokens": max_tokens, "pooling": pooling}
    (folder / "settings.json").write_bytes(orjson.dumps(settings))


def _download(name: str, scratch: Path) -> Path:
    revision = DEFAULT_REVISION if name == DEFAULT_MODEL else None
    files = [_GRAPHS[0], "tokenizer.json", "config.json"] if revision else _files_of(name)
    for file in files:
        hf_hub_download(name, file, revision=revision, local_dir=scratch)
    return scratch


def _files_of(name: str) -> list[str]:
    try:
        present = set(list_repo_files(name))
    except (HFValidationError, RepositoryNotFoundError):
        raise BadSetting(f"there is no model {name!r} on the hub") from None
    graph = [file for file in _GRAPHS if file in present][:1]
    return graph + [file for file in ("tokenizer.json", _POOLING, _LENGTH) if file in present]


def _read(path: Path) -> dict[str, Any]:
    return orjson.loads(path.read_bytes()) if path.exists() else {}
