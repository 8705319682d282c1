"""Make an episode's summary, statements and mentions with the chosen consolidator."""

from typing import Any

import orjson

from pg_memory_engine.errors import BadSetting, EngineError, Unavailable
from pg_memory_engine.extraction.summary import summarise
from pg_memory_engine.keys import statement_keys
from pg_memory_engine.llm.secrets import redact
from pg_memory_engine.text import storable

MAX_SUMMARY_CHARACTERS = 4000
MAX_ERROR_CHARACTERS = 500

Json = dict[str, Any]


def consolidate(spec: str, episode: str, vocabulary: str) -> str:
    """All JSON. A consolidator's failure is not raised: the result then has `error`, the built-in
    summary and no statements, and `outage` says that the episode was not at fault."""
    loaded = orjson.loads(episode)
    result: Json = {"summary": "", "error": None, "outage": False, "statements": [], "mentions": []}
    try:
        result |= _run(orjson.loads(spec), loaded, vocabulary)
    except (Exception, SystemExit) as error:
        result["error"] = _describe(error)
        result["outage"] = isinstance(error, Unavailable | BadSetting)
    result["summary"] = result["summary"] or summarise(loaded["turns"])
    for statement in result["statements"]:
        triple = statement["subject"], statement["predicate"], statement["object"]
        statement |= statement_keys(*triple, statement["content"])
    return orjson.dumps(result).decode()


# Imports are late: the built-in consolidator needs no SDK, and the others need no parser.
def _run(spec: Json, episode: Json, vocabulary: str) -> Json:
    turns = episode["turns"]
    if not turns:
        return {}
    if spec["kind"] == "builtin":
        from pg_memory_engine.extraction.api import extract

        return extract(turns)._asdict()

    from pg_memory_engine.consolidation import plugins
    from pg_memory_engine.consolidation.statements import mentions_of, statements_of

    if spec["kind"] == "llm":
        output = plugins.ask_llm(spec, episode, orjson.loads(vocabulary))
    elif spec["kind"] == "python":
        output = plugins.call_function(spec["function"], episode)
    else:
        raise BadSetting(f"unknown consolidator {spec['kind']!r}")
    statements = statements_of(output.facts, turns)
    return {
        "summary": (output.summary or "")[:MAX_SUMMARY_CHARACTERS],
        "statements": statements,
        "mentions": mentions_of(statements, turns),
    }


def _describe(error: BaseException) -> str:
    message = str(error) if isinstance(error, EngineError) else f"{type(error).__name__}: {error}"
    return str(storable(redact(message)))[:MAX_ERROR_CHARACTERS]
