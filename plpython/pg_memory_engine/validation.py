"""Validate outside data, with errors that never quote it."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from pg_memory_engine.errors import EngineError

Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], data: object, error: type[EngineError], what: str) -> Model:
    """Errors are stored and logged, so they name the field and not its value."""
    try:
        return model.model_validate(data)
    except ValidationError as invalid:
        first = invalid.errors()[0]
    place = ".".join(map(str, first["loc"]))
    reason = first["msg"].removeprefix("Value error, ")
    raise error(": ".join(filter(None, [f"invalid {what}", place, reason])))
