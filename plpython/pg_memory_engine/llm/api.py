"""Ask a language model, through Anthropic's API or an OpenAI-compatible one."""

from functools import partial
from typing import Any, NamedTuple

import orjson
from pydantic import Field

from pg_memory_engine.errors import BadOutput, BadSetting
from pg_memory_engine.llm.endpoint import Endpoint
from pg_memory_engine.llm.secrets import redact
from pg_memory_engine.text import storable
from pg_memory_engine.validation import validated

_ANTHROPIC_MAX_TOKENS = 8192  # That API wants a limit with every request.


class Llm(Endpoint):
    max_tokens: int | None = Field(default=None, gt=0)


class Request(NamedTuple):
    prompt: str
    instructions: str | None = None
    schema: dict[str, Any] | None = None


def generate(spec: str, prompt: str) -> str:
    return complete(orjson.loads(spec), Request(prompt))


def complete(spec: dict[str, Any], request: Request) -> str:
    """The model's whole answer, fit to store. One that was cut off or refused is an error."""
    llm = read_spec(spec)
    ask = _ask_anthropic if llm.provider == "anthropic" else _ask_openai
    return llm.call(partial(ask, llm, request))


def read_spec(spec: dict[str, Any]) -> Llm:
    given = {key: value for key, value in spec.items() if value is not None}
    return validated(Llm, given, BadSetting, "LLM setting")


def _ask_anthropic(llm: Llm, request: Request, client: Any) -> str:
    options: dict[str, Any] = {}
    if request.instructions:
        options["system"] = request.instructions
    if request.schema:
        options["output_config"] = {"format": {"type": "json_schema", "schema": request.schema}}
    message = client.messages.create(
        model=llm.model,
        max_tokens=llm.max_tokens or _ANTHROPIC_MAX_TOKENS,
        messages=[{"role": "user", "content": request.prompt}],
        timeout=llm.timeout,
        **options,
    )
    text = "".join(block.text for block in message.content if block.type == "text")
    return _finished(llm, text, message.stop_reason)


def _ask_openai(llm: Llm, request: Request, client: Any) -> str:
    options: dict[str, Any] = {}
    messages = [{"role": "user", "content": request.prompt}]
    if request.instructions:
        messages.insert(0, {"role": "system", "content": request.instructions})
    if request.schema:
        schema = {"name": "answer", "strict": True, "schema": request.schema}
        options["response_format"] = {"type": "json_schema", "json_schema": schema}
    if llm.max_tokens:
        options["max_completion_tokens"] = llm.max_tokens
    choice = client.chat.completions.create(model=llm.model, messages=messages, **options).choices[
        0
    ]
    reason = "refusal" if choice.message.refusal else choice.finish_reason
    return _finished(llm, choice.message.content or "", reason)


def _finished(llm: Llm, text: str, reason: str | None) -> str:
    if reason in ("max_tokens", "length", "model_context_window_exceeded"):
        raise BadOutput(f"the answer of {llm.model} was cut off at its token limit")
    if reason in ("refusal", "content_filter"):
        raise BadOutput(f"{llm.model} refused to answer")
    return str(storable(redact(text)))
