"""What each adapter adds to the SQL beneath it, on small and large inputs."""

import asyncio
import contextlib
import io
import json
import tempfile
from collections.abc import Callable, Iterator
from itertools import count, cycle
from pathlib import Path
from statistics import median
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from bench.report import Table
from bench.stand import Stand
from bench.timing import latencies, seconds
from pg_memory_cli import transfer
from pg_memory_cli.importing import openai
from pg_memory_cli.importing.sessions import STORED_EVENTS, names_for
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
            _middleware(stand),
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
        events = [item | {"session_id": "beneath"} for item in items]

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


def _middleware(stand: Stand) -> Row:
    """One turn of a LangGraph agent, less the same turn without the middleware.

    Each side has its own copy of the namespace: `context` slows as staged turns pile up, so in a
    shared one whichever went second would have more to do.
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

    calls = {
        "beneath": beneath,
        "bare": agent(),
        "adapted": agent(MemoryMiddleware(stand.memory, twin)),
    }
    took = latencies(calls, SAMPLES)
    stand.forget(namespace)
    stand.forget(twin)
    adapted = took["adapted"].p50 - took["bare"].p50
    return _row("LangGraph middleware, one turn", took["beneath"].p50, adapted)


def _files(stand: Stand, size: int) -> Iterator[Row]:
    """The commands, in this process, each on a new connection.

    Beneath the import are reading the file into messages, and two statements for each thousand:
    the look-up that names conversations with no unique id, as these are, and `stage_many`.
    """
    messages = [{"role": "user", "content": stand.text(n)} for n in range(size)]
    chats = [{"id": str(at), "messages": messages[at : at + 20]} for at in range(0, size, 20)]
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "chats.jsonl"), Path(folder, "export.jsonl")
        source.write_text("".join(json.dumps(chat) + "\n" for chat in chats))

        # As many names as the import asks about. They are made here, outside the timing.
        asked = [names_for([f"{chat['id']} {n}" for n in range(20)], 1) for chat in chats]

        def stage() -> None:
            events = [
                {"session_id": chat["id"], "seq": seq, "role": role, "content": content}
                for chat in map(json.loads, source.read_text().splitlines())
                for seq, message in enumerate(openai.read_conversation(chat).messages)
                for role, content, _ in openai.read_message(message, {}).sayings
            ]
            with stand.connect() as db:
                for at in range(0, size, 1000):
                    names = [name for some in asked[at // 20 : at // 20 + 50] for name in some]
                    db.execute(STORED_EVENTS, ["file", names]).fetchall()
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

        def export() -> None:
            transfer.export("file", target, stand.dsn)

        def medians(*calls: Callable[[], object], anew: bool) -> list[float]:
            """The calls take turns, so that a drift of the machine hits both alike."""
            times: list[list[float]] = [[] for _ in calls]
            for _ in range(3 if size > 1000 else 15):
                for call, taken in zip(calls, times, strict=True):
                    if anew:
                        stand.forget("file")
                    taken.append(1000 * seconds(call))
            return [median(taken) for taken in times]

        yield _row(f"import, {size:,} messages", *medians(stage, import_files, anew=True))
        yield _row(f"export, {size:,} turns", *medians(read_all, export, anew=False))
    stand.forget("file")
