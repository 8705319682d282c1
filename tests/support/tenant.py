"""Calls the SQL API for one namespace: `ana.stage("s1", "user", "Hello", seq=1)`."""

import uuid
from pathlib import Path

from psycopg import sql
from psycopg.types.json import Jsonb


class Tenant:
    """Any attribute is the function of that name. A scalar comes back bare, and rows as a list."""

    def __init__(self, db, namespace):
        self.db = db
        self.namespace = namespace

    def __getattr__(self, function):
        if function.startswith("_"):
            raise AttributeError(function)
        return lambda *args, **named: call(self.db, function, self.namespace, *args, **named)

    def on(self, db):
        """The same namespace through another connection."""
        return Tenant(db, self.namespace)

    def say(self, *contents, session="s1", role="user", **fields):
        return [self.stage(session, role, content, **fields) for content in contents]

    def stage_all(self, events):
        """Stage events, which are a user's turns in session s1 unless they say otherwise."""
        return self.stage_many(Jsonb([{"session_id": "s1", "role": "user"} | e for e in events]))

    def found(self, query, **options):
        return [row.content for row in self.recall(query, **options)]

    def prompt(self, query, *args, **options):
        return self.context(query, *args, **options)[0].prompt

    def memories(self, kind=None):
        query = """SELECT * FROM memory.memories
            WHERE namespace = %s AND kind = coalesce(%s, kind) ORDER BY id"""
        return self.db.execute(query, [self.namespace, kind]).fetchall()

    def work(self, step):
        """Do one batch of one step of the realtime cell, and say whether there was any."""
        query = "SELECT memory_private.work(%s, %s, clock_timestamp(), true)"
        return one(self.db, query, self.namespace, step) == "worked"

    def index(self):
        """Index the words of what is pending, and embed nothing."""
        while self.work("index"):
            pass


def call(db, function, *args, **named):
    arguments = [sql.Placeholder() for _ in args]
    arguments += [sql.SQL("{} => %s").format(sql.Identifier(name)) for name in named]
    query = sql.SQL("SELECT * FROM memory.{}({})").format(
        sql.Identifier(function), sql.SQL(", ").join(arguments)
    )
    values = [Jsonb(v) if isinstance(v, dict) else v for v in (*args, *named.values())]
    cursor = db.execute(query, values)
    return cursor.fetchone()[0] if len(cursor.description) == 1 else cursor.fetchall()


def one(db, query, *values):
    return db.execute(query, values or None).fetchone()[0]


def run_realtime(db):
    db.execute("CALL memory.run_realtime()")


def run_cells(db):
    db.execute("CALL memory.run_consolidate('0')")
    run_realtime(db)


def new_role(db, member_of):
    """Roles belong to the cluster, so each gets a name of its own."""
    name = f"role_{uuid.uuid4().hex}"
    db.execute(f"CREATE ROLE {name} LOGIN IN ROLE {member_of}")
    return name


def has_started_python(db):
    return "plpython3" in Path(f"/proc/{db.info.backend_pid}/maps").read_text()
