"""pg_memory with its default settings, so each recall writes its audit row and commits."""

import json
from datetime import datetime, timedelta

import psycopg
from psycopg.rows import namedtuple_row

from bench.peers.contenders.base import Event, K, Searching, Staging
from pg_memory_cli.schema import migrate
from pymem_shim import Memory


class ThroughSql(Searching, Staging):
    def __init__(self, dsn: str) -> None:
        migrate.upgrade(dsn)
        self.db = psycopg.connect(dsn, autocommit=True, row_factory=namedtuple_row)

    def load(self, namespace: str, events: list[Event]) -> None:
        self.db.execute("SELECT memory.stage_many(%s, %s)", [namespace, json.dumps(events)])
        self.embed()

    def add(self, namespace: str, event: Event) -> None:
        query = (
            "SELECT memory.stage(%(namespace)s, %(session_id)s, %(role)s, %(content)s,"
            " seq => %(seq)s, speaker => %(speaker)s)"
        )
        self.db.execute(query, event | {"namespace": namespace}).fetchone()

    def search(self, namespace: str, query: str, asked_at: str) -> list[str]:
        call = "SELECT * FROM memory.recall(%s, %s, %s, kinds => '{turn}', as_of => %s)"
        rows = self.db.execute(call, [namespace, query, K, asked_at])
        return [row.event_ids[0] for row in rows.fetchall()]

    def embed(self) -> None:
        self.db.execute("CALL memory.run_realtime()")

    def consolidate(self) -> None:
        self.db.execute("CALL memory.run_consolidate('0')")
        self.embed()


class ThroughShim(Searching, Staging):
    def __init__(self, dsn: str) -> None:
        migrate.upgrade(dsn)
        self.memory = Memory(dsn)

    def load(self, namespace: str, events: list[Event]) -> None:
        self.memory.stage_many(namespace, events)
        self.embed()

    def add(self, namespace: str, event: Event) -> None:
        turn = event["session_id"], event["role"], event["content"]
        self.memory.stage(namespace, *turn, seq=event["seq"], speaker=event["speaker"])

    def search(self, namespace: str, query: str, asked_at: str) -> list[str]:
        as_of = datetime.fromisoformat(asked_at)
        rows = self.memory.recall(namespace, query, K, kinds=["turn"], as_of=as_of)
        return [row.event_ids[0] for row in rows]

    def embed(self) -> None:
        self.memory.run_realtime()

    def consolidate(self) -> None:
        self.memory.run_consolidate(timedelta(0))
        self.embed()
