"""Run the consolidator that an admin chose: an LLM, or a Python function."""

import pkgutil
from collections.abc import Callable
from typing import Any

from pg_memory_engine.consolidation.output import Consolidation, read_output
from pg_memory_engine.consolidation.transcript import tagged_text
from pg_memory_engine.errors import BadSetting, optional_packages


def ask_llm(
    spec: dict[str, Any], episode: dict[str, Any], vocabulary: list[dict[str, Any]]
) -> Consolidation:
    with optional_packages():
        from pg_memory_engine.consolidation.prompt import request_for
        from pg_memory_engine.llm.api import complete
    return read_output(complete(spec, request_for(episode["turns"], vocabulary)))


def call_function(name: str, episode: dict[str, Any]) -> Consolidation:
    times = [turn["occurred_at"] for turn in episode["turns"]]
    argument = {
        "text": tagged_text(episode["turns"]),
        "session_id": episode["session_id"],
        "episode_start_ts": float(min(times)),
        "episode_end_ts": float(max(times)),
    }
    return read_output(load_function(name)(argument))


def load_function(name: str) -> Callable[[dict[str, Any]], object]:
    module, _, attribute = name.partition(":")
    if not module or not attribute.isidentifier():
        raise BadSetting(f"a Python consolidator is named module:function, not {name!r}")
    try:
        function = pkgutil.resolve_name(name)
    except Exception as error:
        raise BadSetting(f"cannot load consolidator {name}: {error!r}") from None
    if not callable(function):
        raise BadSetting(f"consolidator {name} is not a function")
    return function  # type: ignore[no-any-return]
