"""A call to the database as data, so that it is described once and then run or awaited."""

from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass
from functools import cache, wraps
from typing import Any, Concatenate, Generic, NamedTuple, ParamSpec, Protocol, TypeVar, overload

from pymem_shim._arguments import encode

P = ParamSpec("P")
R = TypeVar("R")
Row = TypeVar("Row", bound=NamedTuple)
Rows = list[tuple[Any, ...]]


@dataclass(slots=True)
class Request(Generic[R]):
    sql: str
    parameters: list[object]
    read: Callable[[Rows], R]
    # Whether it may be sent again when the connection drops and nobody knows if it committed.
    repeatable: bool = True
    # Whether it commits as it goes, and so cannot run inside a transaction.
    commits: bool = False


@cache
def _sql(template: str, routine: str, arity: int, columns: tuple[str, ...] = ()) -> str:
    placeholders = ", ".join(f"${n + 1}" for n in range(arity))
    names = ", ".join(f'"{column}"' for column in columns)
    return template.format(call=f"memory.{routine}({placeholders})", columns=names)


def _parameters(arguments: Mapping[str, object]) -> list[object]:
    return [encode(name, value) for name, value in arguments.items() if name != "self"]


def scalar(
    routine: str, arguments: Mapping[str, object], *, repeatable: bool = True, cast: str = ""
) -> Request[Any]:
    """A function that returns one value. `arguments` are in the order of its signature."""
    parameters = _parameters(arguments)
    sql = _sql("SELECT {call}" + cast, routine, len(parameters))
    return Request(sql, parameters, lambda found: found[0][0], repeatable)


def void(routine: str, arguments: Mapping[str, object]) -> Request[None]:
    """A function that returns nothing."""
    request = scalar(routine, arguments)
    request.read = lambda _: None
    return request


def rows(row: type[Row], routine: str, arguments: Mapping[str, object]) -> Request[list[Row]]:
    """A function that returns a set."""
    parameters = _parameters(arguments)
    sql = _sql("SELECT {columns} FROM {call}", routine, len(parameters), row._fields)
    return Request(sql, parameters, lambda found: list(map(row._make, found)))


def one_row(row: type[Row], routine: str, arguments: Mapping[str, object]) -> Request[Row]:
    """A function that returns one row."""
    request = rows(row, routine, arguments)
    return Request(request.sql, request.parameters, lambda found: row._make(found[0]))


def cell(routine: str, arguments: Mapping[str, object]) -> Request[None]:
    """A procedure that commits as it goes."""
    parameters = _parameters(arguments)
    sql = _sql("CALL {call}", routine, len(parameters))
    return Request(sql, parameters, lambda _: None, repeatable=False, commits=True)


class Blocking(Protocol):
    def _run(self, request: Request[R]) -> R: ...


class Awaiting(Protocol):
    async def _await(self, request: Request[R]) -> R: ...


class operation(Generic[P, R]):
    """Makes a method that returns a `Request[R]` return `R`, or a coroutine of it.

    Which of the two depends on the client that it is reached through, for type checkers as well.
    """

    def __init__(self, describe: Callable[Concatenate[Any, P], Request[R]]) -> None:
        @wraps(describe)
        def blocking(client: Blocking, /, *args: P.args, **kwargs: P.kwargs) -> R:
            return client._run(describe(client, *args, **kwargs))

        @wraps(describe)
        async def awaiting(client: Awaiting, /, *args: P.args, **kwargs: P.kwargs) -> R:
            return await client._await(describe(client, *args, **kwargs))

        self._blocking = blocking
        self._awaiting = awaiting

    @overload
    def __get__(self, client: None, owner: type) -> Callable[..., Any]: ...
    @overload
    def __get__(self, client: Blocking, owner: type) -> Callable[P, R]: ...
    @overload
    def __get__(self, client: Awaiting, owner: type) -> Callable[P, Coroutine[Any, Any, R]]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        method = self._awaiting if hasattr(owner, "_await") else self._blocking
        return method.__get__(client, owner)
