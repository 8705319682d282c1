"""The server and the data that a run's sections share. Each part is loaded when first needed."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import psycopg
from psycopg import sql
from psycopg.conninfo import make_conninfo

from bench import datasets, scale
from bench.datasets import Conversation
from pg_memory_cli.schema import migrate
from pymem_shim import Memory
from tests import cluster

# Durable commits, and the memory that the embedded server takes on a machine of 24 GB.
SETTINGS = {"fsync": "on", "shared_buffers": "3GB"}
TYPICAL_TURNS = 600


@contextmanager
def own_server() -> Iterator[str]:
    """Start a throwaway server with pg_memory and its model, and yield its DSN."""
    cluster.provision()
    with cluster.Cluster(settings=SETTINGS) as server:
        dsn = server.install(server.create_database())
        server.enable_cron()
        with psycopg.connect(dsn, autocommit=True) as db:
            db.execute("SELECT memory.fetch_model()")
        yield dsn


@dataclass
class Stand:
    dsn: str
    folder: Path
    histories: int
    vectors: Path | None

    def connect(self) -> scale.Database:
        return psycopg.connect(self.dsn, autocommit=True)

    @contextmanager
    def beside(self, database: str) -> Iterator["Stand"]:
        """Yield a stand on another, empty database of the same server."""
        self.db.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(database)))
        other = replace(self, dsn=make_conninfo(self.dsn, dbname=database))
        try:
            migrate.upgrade(other.dsn)
            yield other
        finally:
            drop = sql.SQL("DROP DATABASE {} WITH (FORCE)")
            self.db.execute(drop.format(sql.Identifier(database)))

    @cached_property
    def db(self) -> scale.Database:
        return self.connect()

    @cached_property
    def memory(self) -> Memory:
        """The shim, with a pool of its own."""
        return Memory(self.dsn)

    @cached_property
    def sets(self) -> dict[str, list[Conversation]]:
        return datasets.load(self.folder)

    @cached_property
    def turns(self) -> list[dict[str, Any]]:
        """All of LoCoMo as the events of one namespace, without ids."""
        return [
            event | {"event_id": None, "session_id": f"{talk.name} {event['session_id']}"}
            for talk in self.sets["locomo"]
            for event in talk.events
        ]

    @cached_property
    def _typical(self) -> Conversation:
        return min(
            (talk for talk in self.sets["locomo"] if len(talk.events) >= TYPICAL_TURNS),
            key=lambda talk: len(talk.events),
            default=self.sets["locomo"][0],
        )

    def typical(self, namespace: str) -> str:
        """Load and embed 600 turns of one conversation, and return the namespace."""
        self.stage(namespace, self._typical.events[:TYPICAL_TURNS])
        self.embed()
        return namespace

    def query(self, number: int) -> str:
        """One of the questions about the typical conversation."""
        questions = self._typical.questions
        return questions[number % len(questions)].text

    def text(self, number: int) -> str:
        return str(self.turns[number % len(self.turns)]["content"])

    @cached_property
    def corpus(self) -> scale.Corpus:
        for talk in self.sets["locomo"]:
            self.stage(talk.name, talk.events)
        self.embed()
        return scale.Corpus.of(self.db, [talk.name for talk in self.sets["locomo"]])

    def stage(self, namespace: str, events: Sequence[dict[str, Any]]) -> None:
        self.value("SELECT memory.stage_many(%s, %s)", namespace, json.dumps(events))

    def embed(self) -> None:
        self.db.execute("CALL memory.run_realtime()")

    def consolidate(self) -> None:
        self.db.execute("CALL memory.run_consolidate('0')")

    def vacuum(self) -> None:
        """Do now what autovacuum would do within a minute, and not in the middle of a timing."""
        self.db.execute("VACUUM ANALYZE")

    def forget(self, namespace: str) -> None:
        self.value("SELECT memory.forget_namespace(%s)", namespace)

    def rows(self, query: str, *arguments: object) -> list[Any]:
        return self.db.execute(query.encode(), arguments).fetchall()

    def value(self, query: str, *arguments: object) -> Any:
        return self.rows(query, *arguments)[0][0]

    def recall(self, namespace: str, number: int) -> list[Any]:
        return self.rows("SELECT * FROM memory.recall(%s, %s)", namespace, self.query(number))

    def passages(self, namespace: str) -> int:
        query = "SELECT coalesce(sum(passages), 0) FROM memory_private.tenant WHERE namespace = %s"
        return int(self.value(query, namespace))
