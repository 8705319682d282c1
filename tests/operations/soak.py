"""Write, read, erase and run every cell while the server is killed at random, then check it.

The ledger lives in this process. An event that was acknowledged is never sent again unless it was
erased, so a lost one cannot be put back by accident.
"""

import argparse
import json
import queue
import random
import signal
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import groupby

import psutil
import psycopg

from tests import catalog, cluster
from tests.support.model_server import ModelServer

SESSION_TURNS = 20
BATCH_TURNS = 10
NAMESPACE_SESSIONS = 25
SECRET = "quillfen"  # Every turn that will be erased holds this word, and no other does.
CITIES = ["Porto", "Oslo", "Lima", "Kyoto", "Dublin", "Quebec"]
FOODS = ["sushi", "olives", "curry", "mango", "ramen"]
STATEMENTS = [
    *(f"I live in {city}." for city in CITIES),
    *(f"I moved to {city}." for city in CITIES),
    *(f"I love {food}." for food in FOODS),
    *(f"I don't like {food} anymore." for food in FOODS),
]
CELLS = ["run_realtime()", "run_consolidate('0')", "run_maintenance()"]
STAGE = """SELECT memory.stage(%(namespace)s, %(session_id)s, %(role)s, %(content)s, %(seq)s,
    %(occurred_at)s, event_id => %(event_id)s)"""
FACTS = """
SELECT namespace, kind, subject, predicate, object, content, effective_from, effective_to,
    retracted, array_to_string(event_ids, ' ')
FROM memory.memories WHERE kind IN ('fact', 'preference')
"""
# Each counts rows that must not exist once the cells are done.
FAULTS = {
    "failed items": "SELECT count(*) FROM memory.failures",
    "items left pending": "SELECT sum(backlog) FROM memory.status()",
    "turns not embedded or not consolidated": """
        SELECT count(*) FROM memory.memories
        WHERE kind = 'turn' AND (embedding IS NULL OR tier <> 'consolidated')""",
    "word index entries lost or doubled": """
        SELECT (SELECT sum(length(entries)) / 8 FROM memory_private.posting)
            - (SELECT sum(cardinality(terms)) FROM memory_private.passage_text)""",
    "passages miscounted": """
        SELECT (SELECT sum(passages) FROM memory_private.tenant)
            - (SELECT count(*) FROM memory_private.passage)""",
}


@dataclass
class Batch:
    """Turns that are sent together, and those of them that are erased afterwards."""

    namespace: str
    events: list
    doomed: list


@dataclass
class Ledger:
    acknowledged: dict = field(default_factory=dict)  # event id: content
    erased: set = field(default_factory=set)
    counts: Counter = field(default_factory=Counter)
    problems: list = field(default_factory=list)


def make_event(session, seq, doomed, dice):
    role = "assistant" if seq % 2 else "user"
    states_fact = role == "user" and dice.random() < 0.1
    content = dice.choice(STATEMENTS) if states_fact else f"Order {dice.randrange(999)} noted."
    said_at = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=session, seconds=seq)
    return {
        "session_id": f"s{session}",
        "seq": seq,
        "event_id": f"{session}.{seq}",
        "role": role,
        "content": f"{content} Code {SECRET}." if doomed else content,
        "occurred_at": said_at.isoformat(),
    }


def make_batches(events, erased_share, dice):
    """Return the workload, a little out of order, with a few sessions to erase whole."""
    batches = []
    for session in range(-(-events // SESSION_TURNS)):
        namespace = f"tenant{session // NAMESPACE_SESSIONS}"
        for first in range(0, SESSION_TURNS, BATCH_TURNS):
            fates = {n: dice.random() < erased_share for n in range(first, first + BATCH_TURNS)}
            turns = {n: make_event(session, n, fates[n], dice) for n in fates}
            doomed = [turns[n] for n in fates if fates[n]]
            batches.append(Batch(namespace, list(turns.values()), doomed))
        if session % 100 == 3:
            turns = [make_event(-session, n, True, dice) for n in range(BATCH_TURNS)]
            batches.append(Batch(namespace, turns, turns))
    places = {id(batch): n + dice.uniform(0, 200) for n, batch in enumerate(batches)}
    return sorted(batches, key=lambda batch: places[id(batch)])


def stage_many(db, namespace, events):
    db.execute("SELECT memory.stage_many(%s, %s)", [namespace, json.dumps(events)])


def copy(db, namespace, events):
    columns = ", ".join(events[0])
    with db.cursor().copy(f"COPY memory.staging (namespace, {columns}) FROM STDIN") as rows:
        for event in events:
            rows.write_row([namespace, *event.values()])


def stage_each(db, namespace, events):
    with db.transaction():
        for event in events:
            db.execute(STAGE, {"namespace": namespace, **event})


class Client:
    """Repeats a call for as long as the reason that it fails is a kill."""

    def __init__(self, dsn, ledger):
        self.dsn, self.ledger, self.db = dsn, ledger, None

    def call(self, action, *arguments):
        while True:
            connected = False
            try:
                if self.db is None or self.db.closed:
                    self.db = cluster.connect(self.dsn)
                connected = True
                return action(self.db, *arguments)
            except psycopg.Error:
                if connected and not self.db.closed:
                    raise
                self.ledger.counts["calls cut off"] += connected
                time.sleep(0.2)

    def ask(self, *query):
        return self.call(lambda db: db.execute(*query).fetchall())

    def close(self):
        if self.db:
            self.db.close()


class Soak:
    def __init__(self, server, dsn, dice):
        self.server, self.dsn, self.dice = server, dsn, dice
        self.ledger = Ledger()
        self.to_write, self.to_erase = queue.Queue(), queue.Queue()
        self.latest = None
        self.over = threading.Event()

    # What the clients do, each over and over

    def write(self, client):
        batch = self.to_write.get(timeout=0.2)
        [send] = self.dice.choices([stage_many, copy, stage_each], [6, 1, 1])
        client.call(send, batch.namespace, batch.events)
        self.ledger.acknowledged.update({e["event_id"]: e["content"] for e in batch.events})
        self.latest = batch
        if batch.doomed:
            self.to_erase.put(batch)
        self.to_write.task_done()

    def erase(self, client):
        batch = self.to_erase.get(timeout=0.2)
        if batch.doomed is batch.events:
            target = [batch.namespace, batch.events[0]["session_id"]]
            client.ask("SELECT memory.forget_session(%s, %s)", target)
        else:
            for event in batch.doomed:
                target = [batch.namespace, event["event_id"]]
                client.ask("SELECT memory.forget_event(%s, %s)", target)
        self.ledger.erased.update(event["event_id"] for event in batch.doomed)
        client.call(stage_many, batch.namespace, batch.doomed)
        self.to_erase.task_done()

    def read(self, client):
        if self.over.wait(0.5) or self.latest is None:
            return
        namespace, session = self.latest.namespace, self.latest.events[0]["session_id"]
        erased = self.ledger.erased.copy()
        rows = client.ask("SELECT * FROM memory.recall(%s, %s)", [namespace, SECRET[:-1] + " code"])
        rows += client.ask("SELECT * FROM memory.facts(%s)", [namespace])
        client.ask("SELECT memory.context(%s, 'Where do I live?', %s, 300)", [namespace, session])
        self.ledger.counts["reads"] += 3
        if back := erased.intersection(source for row in rows for source in row.event_ids):
            self.ledger.problems.append(f"a read returned erased events: {sorted(back)}")

    def cell(self, procedure, pause):
        def run(client):
            client.call(psycopg.Connection.execute, f"CALL memory.{procedure}")
            self.over.wait(pause)

        return run

    def repeat(self, step):
        client = Client(self.dsn, self.ledger)
        try:
            while not self.over.is_set():
                with suppress(queue.Empty):
                    step(client)
        except Exception as error:
            self.ledger.problems.append(f"{type(error).__name__}: {error}")
        finally:
            client.close()

    # The kills, which reach only this cluster's postmaster and its children

    def kill_backend(self, admin, how):
        busy = admin.ask("""
            SELECT pid FROM pg_stat_activity
            WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()
            ORDER BY state = 'active' DESC, random() LIMIT 1""")
        for child in self.server.postmaster().children():
            if (child.pid,) in busy:
                with suppress(psutil.NoSuchProcess):
                    child.send_signal(how)
                    child.wait(120)
                    return True
        return False

    def kill_server(self):
        postmaster = self.server.postmaster()
        postmaster.suspend()
        family = [postmaster, *postmaster.children()]
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(family, 120)
        self.server.start()

    def kill(self, admin, number):
        if number % 3 == 0:
            self.kill_server()
            self.ledger.counts["SIGKILL of the whole server"] += 1
        else:
            how = signal.SIGKILL if number % 3 == 1 else signal.SIGTERM
            self.wait(lambda: self.kill_backend(admin, how))
            self.ledger.counts[f"{how.name} of a backend"] += 1

    def wait(self, condition, pause=0.02):
        deadline = time.monotonic() + 600
        while not (self.ledger.problems or condition()):
            if time.monotonic() > deadline:
                self.ledger.problems.append("no progress for ten minutes")
            time.sleep(pause)

    def play_round(self, admin, number, batches):
        """Kill while a share of the work is under way, then let the cells come within reach."""
        for batch in batches:
            self.to_write.put(batch)
        left = self.dice.randrange(len(batches))
        self.wait(lambda: self.to_write.unfinished_tasks <= left)
        time.sleep(self.dice.choice([0, self.dice.uniform(0, 2)]))
        self.kill(admin, number)
        backlog = "SELECT max(backlog) AS most FROM memory.status()"
        self.wait(lambda: admin.ask(backlog)[0].most <= len(batches) * BATCH_TURNS, pause=0.5)

    def play(self, batches, kills, progress):
        cells = map(self.cell, CELLS, [1, 0.5, 10])
        steps = [self.write, self.write, self.write, self.erase, self.read, *cells]
        threads = [threading.Thread(target=self.repeat, args=[s], daemon=True) for s in steps]
        admin = Client(self.dsn, self.ledger)
        for thread in threads:
            thread.start()
        for number in range(kills):
            share = batches[len(batches) * number // kills : len(batches) * (number + 1) // kills]
            self.play_round(admin, number, share)
            progress(f"{number + 1} kills, {len(self.ledger.acknowledged)} events")
            if self.ledger.problems:
                break
        self.wait(lambda: not (self.to_write.unfinished_tasks or self.to_erase.unfinished_tasks))
        self.over.set()
        for thread in threads:
            thread.join(600)
        for procedure in ["run_consolidate('0')", "run_maintenance()", "run_realtime()"]:
            admin.call(psycopg.Connection.execute, f"CALL memory.{procedure}")
        admin.close()


def differences(name, found, wanted):
    found, wanted = Counter(found), Counter(wanted)
    for label, rows in ("missing", wanted - found), ("unexpected", found - wanted):
        if rows:
            yield f"{rows.total()} {label} {name}, such as {next(iter(rows))}"


def audit(dsn, ledger, reference_facts):
    """Yield what is wrong with a database, given the ledger."""
    kept = {id: text for id, text in ledger.acknowledged.items() if id not in ledger.erased}
    with cluster.connect(dsn, row_factory=psycopg.rows.tuple_row) as db:
        turns = db.execute("SELECT event_ids[1], content FROM memory.memories WHERE kind = 'turn'")
        yield from differences("turns", turns, kept.items())
        members = db.execute("SELECT unnest(event_ids) FROM memory.memories WHERE kind = 'episode'")
        yield from differences("turns of episodes", (id for (id,) in members), kept.keys())
        yield from differences("facts", map(tuple, db.execute(FACTS)), reference_facts)
        for fault, query in FAULTS.items():
            if count := db.execute(query).fetchone()[0]:
                yield f"{count} {fault}"
        for schema, table in db.execute(catalog.TABLES).fetchall():
            if db.execute(f"SELECT FROM {schema}.{table} AS t WHERE t::text ~ '{SECRET}'").rowcount:
                yield f"erased text remains in {table}"


def undisturbed_facts(server, batches):
    """The facts of a database that is told, in order, only what was not erased."""
    with cluster.connect(server.install(server.create_database("undisturbed"))) as db:
        ordered = sorted(batches, key=lambda b: (b.namespace, b.events[0]["occurred_at"]))
        for namespace, group in groupby(ordered, lambda batch: batch.namespace):
            stage_many(db, namespace, [e for b in group for e in b.events if e not in b.doomed])
        db.execute("CALL memory.run_consolidate('0')")
        return [tuple(row) for row in db.execute(FACTS)]


def prepare(server, endpoint):
    dsn = server.install(server.create_database())
    with cluster.connect(dsn) as db:
        if endpoint:
            endpoint.embed_for(db, dimensions=384)
        db.execute("SELECT memory.fetch_model()")
        db.execute("SELECT memory.configure('staging_retention', '0')")
        if server.runtime.has_cron:
            db.execute("SELECT memory.schedule()")
    return dsn


def soak(events, kills, seed, erased_share=0.005, mock_embedder=False, progress=lambda line: None):
    """Return the ledger, with its counts and with every problem that was found."""
    dice = random.Random(seed)
    batches = make_batches(events, erased_share, dice)
    with ExitStack() as stack:
        endpoint = stack.enter_context(ModelServer()) if mock_embedder else None
        server = stack.enter_context(cluster.Cluster({"fsync": "on"}))
        run = Soak(server, prepare(server, endpoint), dice)
        facts = undisturbed_facts(server, batches)
        progress(f"{len(facts)} facts in the undisturbed run")
        run.play(batches, kills, progress)
        ledger = run.ledger
        if not ledger.problems:
            ledger.problems += audit(run.dsn, ledger, facts)
    totals = {"acknowledged": ledger.acknowledged, "erased": ledger.erased, "facts": facts}
    ledger.counts.update({name: len(rows) for name, rows in totals.items()})
    return ledger


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000)
    parser.add_argument("--kills", type=int, default=51)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument(
        "--mock-embedder", action="store_true", help="embed through a local endpoint, to spare CPU"
    )
    options = vars(parser.parse_args())
    print(options)
    cluster.provision()
    ledger = soak(**options, progress=lambda line: print(time.strftime("%T"), line, flush=True))
    for name, count in sorted(ledger.counts.items()):
        print(f"{count:>9,}  {name}")
    print(*ledger.problems or ["No problem found."], sep="\n")
    sys.exit(bool(ledger.problems))


if __name__ == "__main__":
    main()
