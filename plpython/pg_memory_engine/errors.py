"""The engine's errors. The SQL wrappers raise each with its `sqlstate`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class EngineError(Exception):
    """A failure whose message is fit to show to the caller and to store."""

    sqlstate = "XX000"


class Unavailable(EngineError):
    """A model cannot be used now: missing files, an endpoint that is down, a refused key.

    The item in hand is not at fault, so this does not count against its retries.
    """

    sqlstate = "58000"


class BadOutput(EngineError):
    """A model or consolidator gave no usable answer for this input."""

    sqlstate = "38000"


class BadSetting(EngineError):
    """A model's configuration is invalid."""

    sqlstate = "22023"


@contextmanager
def optional_packages() -> Iterator[None]:
    """Around the import of something that only an extra installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise Unavailable(
            f"the server's Python lacks {error.name}: "
            "install pg-memory's llm or sentence-transformers extra there"
        ) from None


@contextmanager
def reported(report: Callable[..., None]) -> Iterator[None]:
    """Hand an engine error to `report`, which raises it in SQL with its SQLSTATE."""
    try:
        yield
    except EngineError as error:
        report(str(error), sqlstate=error.sqlstate)
