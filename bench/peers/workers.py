"""Start the contenders' processes, and let them take turns."""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from psycopg import sql
from psycopg.conninfo import make_conninfo

from bench.peers import environments
from tests import cluster

Calls = Sequence[Sequence[object]]


class Entry(NamedTuple):
    """`contender` is a class under contenders/. No environment means the project's own."""

    name: str
    contender: str
    environment: str | None = None


class Timed(NamedTuple):
    seconds: float
    result: Any


@dataclass
class Worker:
    name: str
    dsn: str
    process: subprocess.Popen[str]

    @cached_property
    def methods(self) -> list[str]:
        """What the contender can do. It says so once, when it is ready."""
        return self._answer()

    def run(self, method: str, calls: Calls) -> list[Timed]:
        print(json.dumps([method, calls]), file=self.process.stdin, flush=True)
        return [Timed(*timed) for timed in self._answer()]

    def vacuum(self) -> None:
        with cluster.connect(self.dsn) as db:
            db.execute("VACUUM ANALYZE")

    def _answer(self) -> list[Any]:
        assert self.process.stdout
        if not (line := self.process.stdout.readline()):
            raise SystemExit(f"{self.name} stopped. Its error is above.")
        answer: list[Any] = json.loads(line)
        return answer


@contextmanager
def started(entries: Sequence[Entry], dsn: str) -> Iterator[list[Worker]]:
    """Yield a ready worker for each entry, on a new database of the server."""
    with ExitStack() as stack:
        workers = []
        for number, entry in enumerate(entries):
            python = environments.python(entry.environment) if entry.environment else sys.executable
            own_dsn = _new_database(dsn, f"contender_{number}")
            process = subprocess.Popen(
                [python, "-m", "bench.peers.serve", entry.contender, own_dsn],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env=environments.VARIABLES,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            workers.append(Worker(entry.name, own_dsn, process))
        yield [worker for worker in workers if worker.methods]


def in_turns(
    workers: Sequence[Worker], method: str, calls: Calls, block: int = 10
) -> dict[str, list[Timed]]:
    """Have each worker that has the method make the calls, a block at a time, the others idle."""
    able = [worker for worker in workers if method in worker.methods]
    timed: dict[str, list[Timed]] = {worker.name: [] for worker in able}
    for first in range(0, len(calls), block):
        for worker in able:
            timed[worker.name] += worker.run(method, calls[first : first + block])
    return timed


def _new_database(dsn: str, name: str) -> str:
    with cluster.connect(dsn) as db:
        db.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
    return make_conninfo(dsn, dbname=name)
