"""What each adapter adds to the SQL beneath it, on small and large inputs."""

import asyncio
import contextlib
import io
import json
import tempfile
from collections.abc import Callable, Iterator
from itertools import count, cycle
from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from bench.report import Table
from bench.stand import Stand
from bench.timing import latencies, seconds
from pg_memory_cli import transfer
from pymem_shim import AsyncMemory
from pymem_shim.integrations.langchain import MemoryMiddleware, MemoryRetriever
from pymem_shim.integrations.mcp import mcp_server
from pymem_shim.integrations.openai_agents import MemorySession

SAMPLES = 100
Row = list[object]
Call = Callable[[int], object]


def adapters(stand: Stand) -> Iterator[Table]:
    namespace = stand.typical("adapted")
    stand.vacuum()
    with asyncio.Runner() as runner:
        rows = [
            *_recalls(stand, namespace, runner),
            *_session(stand, runner),
            _middleware(stand, namespace),
            *_files(stand, 300),
            *_files(stand, 30_000),
        ]
    stand.forget(namespace)
    yield Table("adapters", ["p50, ms", "SQL beneath", "adapter", "added", "added, %"], rows)


def _row(label: str, beneath: float, adapted: float) -> Row:
    return [label, beneath, adapted, adapted - beneath, f"{adapted / beneath - 1:.0%}"]


def _compare(label: str, beneath: Call, adapted: Call) -> Row:
    took = latencies({"beneath": beneath, "adapted": adapted}, SAMPLES)
    return _row(label, took["beneath"].p50, took["adapted"].p50)


def _recalls(stand: Stand, namespace: str, runner: asyncio.Runner) -> Iterator[Row]:
    retriever = MemoryRetriever(memory=stand.memory, namespace=namespace)
    tools = mcp_server(stand.memory, namespace)
    for k in (10, 100):

        def beneath(n: int, k: int = k) -> object:
            query = "SELECT * FROM memory.recall(%s, %s, %s)"
            return stand.rows(query, namespace, stand.query(n), k)

        def retrieve(n: int, k: int = k) -> object:
            return retriever.invoke(stand.query(n), k=k)

        def call_tool(n: int, k: int = k) -> object:
            return runner.run(
                _dropped(tools.call_tool("recall", {"query": stand.query(n), "k": k}))
            )

        yield _compare(f"LangChain retriever, {k} rows", beneath, retrieve)
        yield _compare(f"MCP `recall`, {k} rows", beneath, call_tool)


async def _dropped(call: Any) -> None:
    """Runner.run spends milliseconds on the repr of a large result."""
    await call


def _session(stand: Stand, runner: asyncio.Runner) -> Iterator[Row]:
    memory = AsyncMemory(stand.dsn)
    session = MemorySession(memory, "session", "s")
    for size in (2, 200):
        items: list[Any] = [{"role": "user", "content": stand.text(n)} for n in range(size)]
        # The Session keeps each item's exact form in metadata, so the SQL beneath it does too.
        frame = {"openai_item": ['{"role": "user", "content": ', "}"]}
        events = [item | {"session_id": "beneath", "metadata": frame} for item in items]

        def stage(_: int, events: list[Any] = events) -> None:
            stand.stage("session", events)

        def add(_: int, items: list[Any] = items) -> None:
            runner.run(session.add_items(items))

        def read(_: int, size: int = size) -> object:
            return stand.rows("SELECT * FROM memory.history('session', 's', %s)", size)

        def get(_: int, size: int = size) -> None:
            runner.run(_dropped(session.get_items(size)))

        yield _compare(f"Agents SDK `add_items`, {size}", stage, add)
        yield _compare(f"Agents SDK `get_items`, {size}", read, get)
    runner.run(memory.close())
    stand.forget("session")


def _middleware(stand: Stand, namespace: str) -> Row:
    """One turn of a LangGraph agent, less the same turn without the middleware."""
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
        stand.rows(query, namespace, turn["content"], turn["session_id"])
        stand.stage(namespace, [turn | {"role": "assistant", "content": "Yes."}])

    calls = {
        "beneath": beneath,
        "bare": agent(),
        "adapted": agent(MemoryMiddleware(stand.memory, namespace)),
    }
    took = latencies(calls, SAMPLES)
    adapted = took["adapted"].p50 - took["bare"].p50
    return _row("LangGraph middleware, one turn", took["beneath"].p50, adapted)


def _files(stand: Stand, size: int) -> Iterator[Row]:
    """The commands, in this process. Beneath the import are JSON parsing and `stage_many`."""
    messages = [{"role": "user", "content": stand.text(n)} for n in range(size)]
    chats = [{"id": str(at), "messages": messages[at : at + 20]} for at in range(0, size, 20)]
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "chats.jsonl"), Path(folder, "export.jsonl")
        source.write_text("".join(json.dumps(chat) + "\n" for chat in chats))

        def stage() -> None:
            events = [
                message | {"session_id": chat["id"], "seq": seq}
                for chat in map(json.loads, source.read_text().splitlines())
                for seq, message in enumerate(chat["messages"])
            ]
            with stand.connect() as db:
                for at in range(0, size, 1000):
                    batch = json.dumps(events[at : at + 1000])
                    db.execute("SELECT memory.stage_many('file', %s)", [batch])

        def import_files() -> None:
            with (
                contextlib.redirect_stdout(io.StringIO()),
                contextlib.redirect_stderr(io.StringIO()),
            ):
                transfer.import_files([source], "file", wait=False, dsn=stand.dsn)

        def read_all() -> None:
            with stand.connect() as db:
                db.execute("SELECT r::text FROM memory.export_namespace('file') AS r").fetchall()

        def median(call: Callable[[], object], anew: bool) -> float:
            times = []
            for _ in range(3):
                if anew:
                    stand.forget("file")
                times.append(1000 * seconds(call))
            return sorted(times)[1]

        yield _row(f"import, {size:,} messages", median(stage, True), median(import_files, True))
        yield _row(
            f"export, {size:,} turns",
            median(read_all, False),
            median(lambda: transfer.export("file", target, stand.dsn), False),
        )
    stand.forget("file")
