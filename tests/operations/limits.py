"""A server whose backends are capped, and inputs at the sizes that docs/limits.md states."""

from contextlib import contextmanager
from itertools import islice, product

from psycopg.types.json import Jsonb

from tests import cluster
from tests.support.model_server import ModelServer
from tests.support.tenant import Tenant, one, run_cells

MB = 1 << 20


@contextmanager
def own_server():
    """A backend that passes its cap is killed, and would take other tests' connections along."""
    with cluster.Cluster() as server:
        with cluster.connect(server.install(server.create_database("blank"))) as db:
            db.execute("SELECT memory.fetch_model()")
        yield server


@contextmanager
def capped(server, name, cpu_seconds, megabytes):
    """A connection to a new database. Processor time is capped, so a busy machine passes too."""
    with cluster.connect(server.create_database(name, template="blank")) as db:
        for resource, cap in ("CPU", cpu_seconds), ("DATA", megabytes * MB):
            code = f"import resource as r; r.setrlimit(r.RLIMIT_{resource}, ({cap}, {cap}))"
            db.execute(f"DO '{code}' LANGUAGE plpython3u")
        yield db


@contextmanager
def cheap_embedder(db):
    """The real model reads a passage at a time, so it would add minutes and no new size."""
    with ModelServer() as endpoint:
        endpoint.embed_for(db, dimensions=8)
        yield


def distinct_terms(count):
    """Words with no vowel or `s`, which the stemmer leaves alone."""
    return " ".join(map("".join, islice(product("bcdfghjklmnpqrtvwxz", repeat=5), count)))


def live_through(db, *turns):
    """Take turns from staging to erasure, and return the most terms that the index held."""
    ana = Tenant(db, "ana")
    ids = ana.say(*(f"I live in Porto. {turn}" for turn in turns))
    assert "Porto" in ana.found("Porto", k=1)[0]
    run_cells(db)
    assert "Porto" in ana.found("Porto", k=1)[0]
    assert "Porto" in ana.prompt("Where do I live?", "s1")
    assert [fact.object for fact in ana.facts()] == ["Porto"]
    assert db.execute("SELECT * FROM memory.failures").fetchall() == []
    terms = one(db, "SELECT count(DISTINCT term) FROM memory_private.posting")
    for event_id in ids:
        ana.forget_event(event_id)
    assert ana.memories() == []
    assert one(db, "SELECT count(*) FROM memory_private.posting") == 0
    return terms


def events(count):
    return Jsonb(
        [{"session_id": "s", "role": "user", "content": "x", "seq": n} for n in range(count)]
    )
