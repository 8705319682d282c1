"""What each adapter adds to the SQL beneath it, on small and large inputs."""

import asyncio
import contextlib
import gc
import inspect
import io
import json
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator
from functools import partial
from itertools import count, cycle
from pathlib import Path
from typing import Any

import numpy as np
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from numpy.typing import NDArray

from bench.report import Table
from bench.stand import Stand
from pg_memory_cli import transfer
from pg_memory_cli.importing import openai
from pg_memory_cli.importing.batches import MOST_RECORDS
from pg_memory_cli.importing.stored import ANY_NAMED
from pymem_shim import AsyncMemory
from pymem_shim.integrations.langchain import MemoryMiddleware, MemoryRetriever
from pymem_shim.integrations.mcp import RECALLED, mcp_server
from pymem_shim.integrations.openai_agents import MemorySession

ROUNDS = 200
CHAT_LENGTH = 20
Row = list[object]
Call = Callable[[int], object]
Times = NDArray[np.float64]


def adapters(stand: Stand) -> Iterator[Table]:
    namespace = stand.typical("adapted")
    stand.vacuum()
    # A full collection would walk the data sets, which no user's process holds.
    gc.collect()
    gc.freeze()
    rows = asyncio.run(_rows(stand, namespace))
    gc.unfreeze()
    stand.forget(namespace)
    yield Table("adapters", ["p50, ms", "SQL beneath", "adapter", "added", "added, %"], rows)


async def _rows(stand: Stand, namespace: str) -> list[Row]:
    async with AsyncMemory(stand.dsn) as memory:
        parts = [
            _recalls(stand, memory, namespace),
            _session(stand, memory),
            _batch(stand),
            _middleware(stand),
            _files(stand, 300, rounds=40),
            _files(stand, 30_000, rounds=6),
        ]
        return [row for part in parts async for row in part]


async def _in_turns(
    *calls: Call, rounds: int = ROUNDS, before: Callable[[], object] = lambda: None
) -> list[Times]:
    """Each call's milliseconds in each round, after a tenth as many rounds to warm up.

    A round makes every call once, so that a drift of the machine hits all alike, and the next
    round starts with another. `before` runs before each call, untimed.
    """
    warm_up = max(1, rounds // 10)
    taken = np.zeros((len(calls), warm_up + rounds))
    for number in range(warm_up + rounds):
        for which in np.roll(range(len(calls)), number):
            before()
            start = time.perf_counter()
            if inspect.isawaitable(result := calls[which](number)):
                await result
            taken[which, number] = 1000 * (time.perf_counter() - start)
    return list(taken[:, warm_up:])


def _row(label: str, beneath: Times, adapted: Times) -> Row:
    """What is added is the median of the rounds' differences, which is steadier than either."""
    base, added = float(np.median(beneath)), float(np.median(adapted - beneath))
    return [label, base, base + added, added, f"{added / base:.0%}"]


async def _recalls(stand: Stand, memory: AsyncMemory, namespace: str) -> AsyncIterator[Row]:
    retriever = MemoryRetriever(memory=stand.memory, namespace=namespace)
    tools = mcp_server(memory, namespace)
    for k in (10, 100):

        def beneath(n: int, k: int = k, columns: str = "*") -> object:
            query = f"SELECT {columns} FROM memory.recall(%s, %s, %s)"
            return stand.rows(query, namespace, stand.query(n), k)

        def retrieve(n: int, k: int = k) -> object:
            return retriever.invoke(stand.query(n), k=k)

        def call_tool(n: int, k: int = k) -> object:
            return tools.call_tool("recall", {"query": stand.query(n), "k": k})

        yield _row(f"LangChain retriever, {k} rows", *await _in_turns(beneath, retrieve))
        narrow = partial(beneath, columns=", ".join(RECALLED))
        yield _row(f"MCP `recall`, {k} rows", *await _in_turns(narrow, call_tool))


async def _session(stand: Stand, memory: AsyncMemory) -> AsyncIterator[Row]:
    """Each side writes a session of its own."""
    session = MemorySession(memory, "session", "s")
    for size in (2, 200):
        items: list[Any] = [{"role": "user", "content": stand.text(n)} for n in range(size)]
        events = [item | {"session_id": "beneath"} for item in items]

        def stage(_: int, events: list[Any] = events) -> None:
            stand.stage("session", events)

        def add(_: int, items: list[Any] = items) -> object:
            return session.add_items(items)

        def read(_: int, size: int = size) -> object:
            return stand.rows("SELECT * FROM memory.history('session', 's', %s)", size)

        def get(_: int, size: int = size) -> object:
            return session.get_items(size)

        yield _row(f"Agents SDK `add_items`, {size}", *await _in_turns(stage, add, rounds=150))
        yield _row(f"Agents SDK `get_items`, {size}", *await _in_turns(read, get))
    stand.forget("session")
    stand.vacuum()


async def _batch(stand: Stand) -> AsyncIterator[Row]:
    """Both sides start from the same list of dictionaries."""
    events = stand.turns[:1000]
    took = await _in_turns(
        lambda _: stand.stage("batch", events),
        lambda _: stand.memory.stage_many("batch", events),
        rounds=40,
        before=partial(stand.forget, "batch"),
    )
    stand.forget("batch")
    yield _row("the shim's `stage_many`, 1,000", *took)


async def _middleware(stand: Stand) -> AsyncIterator[Row]:
    """One turn of a LangGraph agent, less the same turn without the middleware.

    Each side has its own copy of the namespace, and the realtime cell keeps up with both:
    `context` slows as staged turns pile up, which would flatter the adapter.
    """
    namespace, twin = stand.typical("turns beneath"), stand.typical("turns adapted")
    stand.vacuum()
    fresh = count()

    def agent(*middleware: MemoryMiddleware) -> Call:
        model = GenericFakeChatModel(messages=(AIMessage("Yes.") for _ in cycle("_")))
        graph = create_agent(model, middleware=middleware)
        return lambda n: graph.invoke(
            {"messages": [{"role": "user", "content": stand.query(n)}]},
            {"configurable": {"thread_id": f"turn {next(fresh)}"}},
        )

    def beneath(n: int) -> None:
        turn = {"session_id": f"turn {next(fresh)}", "role": "user", "content": stand.query(n)}
        stand.stage(namespace, [turn])
        query = "SELECT * FROM memory.context(%s, %s, %s)"
        recall_id = stand.value(query, namespace, turn["content"], turn["session_id"])
        answer = {"role": "assistant", "content": "Yes.", "recall_id": str(recall_id)}
        stand.stage(namespace, [turn | answer])

    calls = beneath, agent(), agent(MemoryMiddleware(stand.memory, twin))
    with stand.connect() as cell:
        embed = partial(cell.execute, "CALL memory.run_realtime()")
        sql, bare, adapted = await _in_turns(*calls, rounds=150, before=embed)
    stand.forget(namespace)
    stand.forget(twin)
    yield _row("LangGraph middleware, one turn", sql, adapted - bare)


async def _files(stand: Stand, size: int, rounds: int) -> AsyncIterator[Row]:
    """The commands, in this process, each on a new connection.

    Beneath the import are reading the file into messages, one query that finds no earlier import
    of these conversations, which have no unique id, and `stage_many`.
    """
    messages = [{"role": "user", "content": stand.text(n)} for n in range(size)]
    chats = [
        {"id": str(at), "messages": messages[at : at + CHAT_LENGTH]}
        for at in range(0, size, CHAT_LENGTH)
    ]
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "chats.jsonl"), Path(folder, "export.jsonl")
        source.write_text("".join(json.dumps(chat) + "\n" for chat in chats))

        def empty() -> None:
            stand.forget("file")
            stand.vacuum()

        def stage(_: int) -> None:
            events = [
                {"session_id": chat["id"], "seq": seq, "role": role, "content": content}
                for chat in map(json.loads, source.read_text().splitlines())
                for seq, message in enumerate(openai.read_conversation(chat).messages)
                for role, content, _ in openai.read_message(message, {}).sayings
            ]
            with stand.connect() as db:
                db.execute(ANY_NAMED, ["file"])
                for at in range(0, size, MOST_RECORDS):
                    batch = json.dumps(events[at : at + MOST_RECORDS])
                    db.execute("SELECT memory.stage_many('file', %s)", [batch])

        def import_files(_: int) -> None:
            with (
                contextlib.redirect_stdout(io.StringIO()),
                contextlib.redirect_stderr(io.StringIO()),
            ):
                transfer.import_files([source], "file", wait=False, dsn=stand.dsn)

        def read_all(_: int) -> None:
            with stand.connect() as db:
                db.execute("SELECT r::text FROM memory.export_namespace('file') AS r").fetchall()

        def export(_: int) -> None:
            transfer.export("file", target, stand.dsn)

        took = await _in_turns(stage, import_files, rounds=rounds, before=empty)
        yield _row(f"import, {size:,} messages", *took)
        stand.vacuum()
        took = await _in_turns(
            read_all, export, rounds=2 * rounds, before=partial(target.unlink, missing_ok=True)
        )
        yield _row(f"export, {size:,} turns", *took)
    stand.forget("file")
