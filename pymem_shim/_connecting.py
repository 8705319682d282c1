"""What the blocking and the asyncio client decide alike: where to connect, and when to retry."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any, Generic, Self, TypeVar

from psycopg import BaseConnection, errors
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.pq import TransactionStatus
from psycopg_pool import AsyncConnectionPool, ConnectionPool, PoolTimeout

from pymem_shim._requests import scalar
from pymem_shim.dsn import default_dsn
from pymem_shim.errors import AutocommitRequired, SchemaMismatch

SCHEMA_VERSION = 1
VERSION_REQUEST = scalar("schema_version", {})

Pool = TypeVar("Pool", ConnectionPool[Any], AsyncConnectionPool[Any])


def conninfo(dsn: str | None) -> str:
    """The DSN to use, with defaults for what it leaves out."""
    if not isinstance(dsn, str | None):
        raise TypeError(
            f"expected a DSN, or a psycopg connection or pool, got {type(dsn).__name__}: "
            "Memory takes the blocking kind, and AsyncMemory the asyncio kind"
        )
    defaults = {
        "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT", 10),
        "client_encoding": "UTF8",
        "fallback_application_name": "pg_memory",
    }
    return make_conninfo("", **defaults | conninfo_to_dict(dsn or default_dsn()))


class OwnPool(Generic[Pool]):
    """The pool of a client that was given a DSN. It is made on first use.

    A pool connects in the background, and reports any failure as a timeout half a minute later.
    So until the server is known to be `reachable`, the client first connects to it directly.
    """

    def __init__(self, make: Callable[..., Pool], dsn: str | None, max_size: int) -> None:
        self.dsn = conninfo(dsn)
        self.reachable = False
        self._make: Callable[..., Pool] = make
        self._max_size = max_size
        self._lock = Lock()
        self._closed = False
        self._pool: Pool | None = None
        self._owner: object = None

    def get(self, owner: object) -> Pool:
        """The pool of `owner`, a process or an event loop: connections cannot cross either."""
        with self._lock:
            if self._closed:
                raise errors.InterfaceError("the client is closed")
            if self._pool is None or self._owner != owner:
                self._owner = owner
                self._pool = self._make(
                    self.dsn,
                    kwargs={"autocommit": True},
                    # With a minimum, the first call would find the pool still filling and grow
                    # it. Every backend that recalls loads the model, so a spare one is costly.
                    min_size=0,
                    max_idle=3600,
                    max_size=self._max_size,
                    # The pool's back-off would otherwise outlast an outage by minutes.
                    reconnect_timeout=2,
                    open=False,
                )
            return self._pool

    def release(self, owner: object) -> Pool | None:
        """Refuse further use, and hand over the pool that `owner` has to close, if any."""
        with self._lock:
            self._closed = True
            return self._pool if self._owner == owner else None


class Attempt:
    """One try on a pool. It swallows the error of a dropped connection unless it is the `last`.

    A request that is not repeatable pings first, and is the last try from then on.
    """

    def __init__(self, source: object, last: bool) -> None:
        self.connection: BaseConnection[Any] | None = None
        self.last = last
        self._source = source

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, errors.OperationalError):
            return False
        dropped = self.connection is not None and self.connection.closed
        if isinstance(self._source, OwnPool) and (dropped or isinstance(error, PoolTimeout)):
            self._source.reachable = False
        return dropped and not self.last


def require_autocommit(connection: BaseConnection[Any]) -> None:
    in_transaction = (TransactionStatus.INTRANS, TransactionStatus.INERROR)
    if not connection.autocommit or connection.info.transaction_status in in_transaction:
        raise AutocommitRequired(
            "a cell commits as it goes: call it on a connection with autocommit=True and outside "
            "any transaction, or on a client built from a DSN or a pool"
        )


@contextmanager
def explaining_missing_schema() -> Iterator[None]:
    try:
        yield
    except (errors.InvalidSchemaName, errors.UndefinedFunction):
        raise SchemaMismatch(
            "pg_memory is not installed in this database: run `pg-memory install`"
        ) from None


def require_known_schema(version: int) -> None:
    if version > SCHEMA_VERSION:
        raise SchemaMismatch(
            f"the database has pg_memory schema {version}, newer than this client's "
            f"{SCHEMA_VERSION}: upgrade the pg-memory package"
        )
    if version < SCHEMA_VERSION:
        raise SchemaMismatch(
            f"the database has pg_memory schema {version}, older than this client's "
            f"{SCHEMA_VERSION}: run `pg-memory install`, or `ALTER EXTENSION pg_memory UPDATE`"
        )
