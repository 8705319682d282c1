"""The latency of each call, through SQL and through the shim, on a namespace of 600 turns."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psutil
import redis

from bench.report import Table
from bench.stand import Stand
from bench.timing import latencies, percentiles, seconds
from pg_memory_cli.embedded import conda
from pg_memory_cli.embedded.server import cache_folder

SAMPLES = 300
STATE = {"step": 3, "plan": ["search", "read", "answer"], "notes": "x" * 200}
Arguments = Callable[[int], tuple[object, ...]]


def calls(stand: Stand) -> Iterator[Table]:
    fresh = count()
    namespace = stand.typical("typical")
    session = stand.value("SELECT min(session_id) FROM memory.staging WHERE namespace = 'typical'")
    stand.vacuum()

    def row(label: str, function: str, arguments: Arguments, target: str = "") -> list[object]:
        marks = ", ".join(["%s"] * len(arguments(0)))
        query = f"SELECT * FROM memory.{function}({marks})"
        method = getattr(stand.memory, function)
        took = latencies(
            {
                "sql": lambda n: stand.rows(query, *map(_as_sql, arguments(n))),
                "shim": lambda n: method(*arguments(n)),
            },
            SAMPLES,
        )
        return [label, took["sql"].p50, took["sql"].p95, took["shim"].p50, target]

    def asking(n: int) -> tuple[object, ...]:
        return namespace, stand.query(n)

    rows = [
        row("`stage`", "stage", lambda n: ("new", "s", "user", stand.text(n)), "under 1"),
        row("`recall`", "recall", asking, "under 10"),
        row("`embed`, the model's share of a recall", "embed", lambda n: (stand.query(n),)),
        row("`history`, 20 turns", "history", lambda _: (namespace, session), "under 0.5"),
        row("`set_state`", "set_state", lambda n: (namespace, session, "k", STATE), "under 1"),
        row("`get_state`", "get_state", lambda _: (namespace, session, "k"), "under 0.5"),
    ]
    stand.forget("new")
    stand.consolidate()
    stand.embed()
    stand.vacuum()
    recall_id = stand.recall(namespace, 0)[0][0]
    answer = stand.memory.stage(namespace, "s", "assistant", "Yes.", recall_id=recall_id)
    stand.embed()
    rows += [
        row("`recall`, consolidated", "recall", asking),
        row("`context`, consolidated", "context", lambda n: (*asking(n), session), "1.5x `recall`"),
        row("`facts`", "facts", lambda _: (namespace,)),
        row("`related`", "related", lambda _: (namespace,)),
        row("`why`", "why", lambda _: (namespace, answer)),
        row(
            "`remember`",
            "remember",
            lambda _: ("notes", "A note.", "fact", "user", "likes", f"thing{next(fresh)}"),
        ),
    ]
    events = stand.rows("SELECT event_id FROM memory.staging WHERE namespace = %s", namespace)
    erase = "SELECT memory.forget_event(%s, %s)"
    took = latencies(
        {
            "sql": lambda n: stand.value(erase, namespace, events[2 * n][0]),
            "shim": lambda n: stand.memory.forget_event(namespace, events[2 * n + 1][0]),
        },
        min(100, len(events) // 2 - 20),
    )
    rows.append(["`forget_event`", took["sql"].p50, took["sql"].p95, took["shim"].p50, ""])
    stand.forget(namespace)
    stand.forget("notes")
    yield Table("calls", ["milliseconds", "SQL p50", "SQL p95", "shim p50", "target"], rows)


def _as_sql(argument: object) -> object:
    return json.dumps(argument) if isinstance(argument, dict) else argument


def beside_redis(stand: Stand) -> Iterator[Table]:
    window = stand.turns[:20]
    stand.stage("window", [turn | {"session_id": "s"} for turn in window])
    state = json.dumps(STATE)
    with _redis("no") as volatile, _redis("yes") as durable:
        for server in (volatile, durable):
            server.rpush("window", *map(json.dumps, window))

        def beside(
            ours: Callable[[], object], theirs: Callable[[redis.Redis], object]
        ) -> list[float]:
            contenders = {
                "ours": lambda _: ours(),
                "volatile": lambda _: theirs(volatile),
                "durable": lambda _: theirs(durable),
            }
            return [took.p50 for took in latencies(contenders, SAMPLES).values()]

        rows = [
            ["set state", *beside(
                lambda: stand.rows("SELECT memory.set_state('window', 's', 'k', %s)", state),
                lambda server: server.set("k", state, ex=3600),
            )],
            ["get state", *beside(
                lambda: stand.rows("SELECT memory.get_state('window', 's', 'k')"),
                lambda server: json.loads(server.get("k")),
            )],
            ["last 20 turns", *beside(
                lambda: stand.rows("SELECT * FROM memory.history('window', 's')"),
                lambda server: list(map(json.loads, server.lrange("window", -20, -1))),
            )],
        ]  # fmt: skip
    stand.forget("window")
    yield Table("redis", ["p50, ms", "pg_memory", "Redis in memory", "Redis, fsync always"], rows)


@contextmanager
def _redis(append_only: str) -> Iterator[redis.Redis]:
    program = cache_folder() / "redis" / "bin" / "redis-server"
    if not program.exists():
        conda.install(program.parent.parent, ["redis-server"])
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "socket")
        options = ["--port", "0", "--unixsocket", socket, "--dir", folder, "--save", ""]
        options += ["--appendonly", append_only, "--appendfsync", "always"]
        with subprocess.Popen([program, *options], stdout=subprocess.DEVNULL) as server:
            try:
                while not socket.exists() and server.poll() is None:
                    time.sleep(0.05)
                yield redis.Redis(unix_socket_path=str(socket))
            finally:
                server.terminate()


def start_up(stand: Stand) -> Iterator[Table]:
    namespace = stand.typical("cold")
    firsts, sizes = [], []
    for number in range(5):
        with stand.connect() as db:
            query = "SELECT * FROM memory.recall(%s, %s)"
            start = time.perf_counter()
            db.execute(query, [namespace, stand.query(number)])
            firsts.append(1000 * (time.perf_counter() - start))
            for again in range(50):
                db.execute(query, [namespace, stand.query(again)])
            sizes.append(psutil.Process(db.info.backend_pid).memory_full_info().uss / 1e6)

    def command(*arguments: str) -> float:
        line = [sys.executable, "-m", "pg_memory_cli", *arguments, "--dsn", stand.dsn]
        runs = [
            seconds(lambda: subprocess.run(line, check=True, capture_output=True)) for _ in "123"
        ]
        return 1000 * sorted(runs)[1]

    rows = [
        ["a backend's first `recall`, ms", percentiles(firsts).p50, "under 500"],
        ["its own memory after 50 recalls, MB", max(sizes), "under 150"],
        ["`pg-memory status`, ms", command("status"), ""],
        ["`pg-memory recall`, ms", command("recall", stand.query(0), "--namespace", namespace), ""],
    ]
    stand.forget(namespace)
    yield Table("start-up", ["", "measured", "target"], rows)
