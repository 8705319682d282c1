"""`Memory` and `AsyncMemory`: the two ways to send a request. The methods are in `_api`."""

import asyncio
import json
import os
from typing import Any, Self, TypeVar

from psycopg import AsyncConnection, AsyncRawCursor, Connection, RawCursor
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.pq import Format
from psycopg.rows import tuple_row
from psycopg_pool import AsyncConnectionPool, ConnectionPool

from pymem_shim._api import Api
from pymem_shim._connecting import (
    VERSION_REQUEST,
    Attempt,
    OwnPool,
    explaining_missing_schema,
    require_autocommit,
    require_known_schema,
)
from pymem_shim._requests import Request

R = TypeVar("R")

# A prepared statement would be lost behind a transaction pooler. Binary results do not depend on
# DateStyle, or on the text loaders that frameworks replace on their connections.
_EXECUTION: dict[str, Any] = {"prepare": False, "binary": True}
_decode = json.JSONDecoder().raw_decode


class _JsonbLoader(Loader):
    """psycopg's own detects each value's encoding, which costs more than the rest of its row."""

    format = Format.BINARY

    def load(self, data: Buffer) -> Any:
        return _decode(str(data, "utf-8"), 1)[0]  # The first byte is the format's version.


class Memory(Api):
    """A blocking, thread-safe client.

    `source` is a DSN, a psycopg pool or a psycopg connection. Left out, it is `PG_MEMORY_DSN`, and
    then the embedded server. Calls on a connection join its transaction, which is the caller's to
    commit. `max_connections` bounds the pool that the client keeps for a DSN.
    """

    def __init__(
        self,
        source: str | ConnectionPool[Any] | Connection[Any] | None = None,
        *,
        max_connections: int = 8,
    ) -> None:
        self._schema_checked = False
        self._source: OwnPool[ConnectionPool[Any]] | ConnectionPool[Any] | Connection[Any]
        if isinstance(source, Connection | ConnectionPool):
            self._source = source
        else:
            self._source = OwnPool(ConnectionPool, source, max_connections)
            _reach(self._source)

    def close(self) -> None:
        """Close the client's own connections. A caller's pool or connection stays open."""
        if isinstance(self._source, OwnPool) and (pool := self._source.release(os.getpid())):
            pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run(self, request: Request[R]) -> R:
        if request.commits and isinstance(self._source, Connection):
            require_autocommit(self._source)
        if not self._schema_checked:
            with explaining_missing_schema():
                require_known_schema(self._send(VERSION_REQUEST))
            self._schema_checked = True
        return self._send(request)

    def _send(self, request: Request[R], *, last_try: bool = False) -> R:
        if isinstance(self._source, Connection):
            return _execute(self._source, request)
        pool = _open(self._source) if isinstance(self._source, OwnPool) else self._source
        with Attempt(self._source, last_try) as attempt, pool.connection() as connection:
            attempt.connection = connection
            if not request.repeatable:
                pool.check_connection(connection)
                attempt.last = True
            return _execute_borrowed(connection, request)
        pool.check()  # After a restart its idle connections are dead too.
        return self._send(request, last_try=True)


def _reach(own: OwnPool[ConnectionPool[Any]]) -> None:
    if not own.reachable:
        Connection.connect(own.dsn).close()
        own.reachable = True


def _open(own: OwnPool[ConnectionPool[Any]]) -> ConnectionPool[Any]:
    pool = own.get(os.getpid())
    _reach(own)
    if pool.closed:
        pool.open()
    return pool


def _execute(connection: Connection[Any], request: Request[R]) -> R:
    cursor = RawCursor(connection, row_factory=tuple_row)
    cursor.adapters.register_loader("jsonb", _JsonbLoader)
    cursor.execute(request.sql, request.parameters, **_EXECUTION)
    return request.read([] if request.commits else cursor.fetchall())


def _execute_borrowed(connection: Connection[Any], request: Request[R]) -> R:
    if connection.autocommit or not request.commits:
        return _execute(connection, request)
    connection.set_autocommit(True)
    try:
        return _execute(connection, request)
    finally:
        if not connection.closed:
            connection.set_autocommit(False)


class AsyncMemory(Api):
    """`Memory` for asyncio. It connects on `async with`, or else at its first call."""

    def __init__(
        self,
        source: str | AsyncConnectionPool[Any] | AsyncConnection[Any] | None = None,
        *,
        max_connections: int = 8,
    ) -> None:
        self._schema_checked = False
        self._source: (
            OwnPool[AsyncConnectionPool[Any]] | AsyncConnectionPool[Any] | AsyncConnection[Any]
        )
        if isinstance(source, AsyncConnection | AsyncConnectionPool):
            self._source = source
        else:
            self._source = OwnPool(AsyncConnectionPool, source, max_connections)

    async def close(self) -> None:
        """Close the client's own connections. A caller's pool or connection stays open."""
        loop = asyncio.get_running_loop()
        if isinstance(self._source, OwnPool) and (pool := self._source.release(loop)):
            await pool.close()

    async def __aenter__(self) -> Self:
        if isinstance(self._source, OwnPool):
            await _aopen(self._source)
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def _await(self, request: Request[R]) -> R:
        if request.commits and isinstance(self._source, AsyncConnection):
            require_autocommit(self._source)
        if not self._schema_checked:
            with explaining_missing_schema():
                require_known_schema(await self._send(VERSION_REQUEST))
            self._schema_checked = True
        return await self._send(request)

    async def _send(self, request: Request[R], *, last_try: bool = False) -> R:
        if isinstance(self._source, AsyncConnection):
            return await _aexecute(self._source, request)
        pool = await _aopen(self._source) if isinstance(self._source, OwnPool) else self._source
        with Attempt(self._source, last_try) as attempt:
            async with pool.connection() as connection:
                attempt.connection = connection
                if not request.repeatable:
                    await pool.check_connection(connection)
                    attempt.last = True
                return await _aexecute_borrowed(connection, request)
        await pool.check()
        return await self._send(request, last_try=True)


async def _aopen(own: OwnPool[AsyncConnectionPool[Any]]) -> AsyncConnectionPool[Any]:
    pool = own.get(asyncio.get_running_loop())
    if not own.reachable:
        await (await AsyncConnection.connect(own.dsn)).close()
        own.reachable = True
    if pool.closed:
        await pool.open()
    return pool


async def _aexecute(connection: AsyncConnection[Any], request: Request[R]) -> R:
    cursor = AsyncRawCursor(connection, row_factory=tuple_row)
    cursor.adapters.register_loader("jsonb", _JsonbLoader)
    await cursor.execute(request.sql, request.parameters, **_EXECUTION)
    return request.read([] if request.commits else await cursor.fetchall())


async def _aexecute_borrowed(connection: AsyncConnection[Any], request: Request[R]) -> R:
    if connection.autocommit or not request.commits:
        return await _aexecute(connection, request)
    await connection.set_autocommit(True)
    try:
        return await _aexecute(connection, request)
    finally:
        if not connection.closed:
            await connection.set_autocommit(False)
