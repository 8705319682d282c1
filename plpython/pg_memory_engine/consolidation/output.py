"""What an LLM or a Python consolidator must return, and reading it."""

import datetime
import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    WithJsonSchema,
    model_validator,
)

from pg_memory_engine.errors import BadOutput
from pg_memory_engine.llm.secrets import redact
from pg_memory_engine.text import storable
from pg_memory_engine.validation import validated

MAX_FACTS = 500
MAX_REPLY_CHARACTERS = 1_000_000
_MAX_FALSE_STARTS = 100


def _clean(value: object) -> object:
    if isinstance(value, datetime.date):
        return value.isoformat()
    return storable(redact(value)) if isinstance(value, str) else value


Text = Annotated[str, BeforeValidator(_clean), AfterValidator(str.strip)]


def _strict_schema(schema: dict[str, Any]) -> None:
    """Structured output wants every property required, and no others."""
    schema.update(required=list(schema["properties"]), additionalProperties=False)
    for field in schema["properties"].values():
        field.pop("default", None)


class _Output(BaseModel):
    model_config = ConfigDict(json_schema_extra=_strict_schema, coerce_numbers_to_str=True)


class Fact(_Output):
    # The quotation comes first, so that a model reads the fact off it.
    support_span: Text
    subject: Text
    predicate: Text
    object: Text = ""
    kind: Literal["fact", "preference", "event"] = "fact"
    negated: bool = False
    ended: bool = False
    date: Text | None = None
    confidence: Annotated[float, Field(ge=0, le=1), WithJsonSchema({"type": "number"})] = 1.0

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        # A required part that is null is blank, which costs that one fact and not the episode.
        blanks = dict.fromkeys(data.keys() & {"support_span", "subject", "predicate"}, "")
        return blanks | {key: value for key, value in data.items() if value is not None}


class Consolidation(_Output):
    summary: Text | None = None
    facts: list[Fact] = []

    @model_validator(mode="after")
    def _is_plausible(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("it has neither summary nor facts")
        if len(self.facts) > MAX_FACTS:
            raise ValueError(f"it has more than {MAX_FACTS} facts")
        return self


def read_output(output: object) -> Consolidation:
    """Validate a mapping, or the JSON in a model's reply."""
    data = _last_answer(output) if isinstance(output, str) else output
    return validated(Consolidation, data, BadOutput, "consolidator output")


def _last_answer(reply: str) -> object:
    """Endpoints without structured output put prose, fences or drafts around the answer."""
    if len(reply) > MAX_REPLY_CHARACTERS:
        raise BadOutput(f"the consolidator's output is over {MAX_REPLY_CHARACTERS:,} characters")
    answers = [found for found in _objects(reply) if found.keys() & {"summary", "facts"}]
    if not answers:
        raise BadOutput("the consolidator's output holds no complete JSON object with facts")
    return answers[-1]


def _objects(reply: str) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder(strict=False)
    position = false_starts = 0
    while (position := reply.find("{", position)) >= 0 and false_starts < _MAX_FALSE_STARTS:
        try:
            found, position = decoder.raw_decode(reply, position)
        except (ValueError, RecursionError):
            position, false_starts = position + 1, false_starts + 1
        else:
            yield found
