"""The session, in the OpenAI Agents SDK's own loop with a scripted model."""

import asyncio
import json

import pytest
import pytest_asyncio
from agents import Agent, RunConfig, Runner, SessionSettings, SQLiteSession, function_tool
from agents.memory import Session
from agents.testing import ScriptedModel, assistant_message, function_call

from pymem_shim import AsyncMemory
from pymem_shim.integrations.openai_agents import MemorySession

pytestmark = pytest.mark.asyncio

ITEMS = [
    {"role": "user", "content": "user"},
    {"role": "user", "content": 'NUL \0, half a pair \ud83d, "quotes", \\u0000 and 🐝'},
    {"role": "developer", "content": ""},
    {"type": "reasoning", "id": "r", "summary": [], "encrypted_content": "opaque"},
    {"type": "function_call", "call_id": "c", "name": "weigh", "arguments": '{"hive": 1e400}'},
    {"type": "function_call_output", "call_id": "c", "output": "heavy " * 100_000},
    {"role": "user", "content": [{"type": "input_text", "text": t} for t in ("one", "two")]},
    {"role": "user", "content": [{"type": "input_image", "image_url": "data:," + "A" * 500_000}]},
    {"role": "assistant", "content": [{"type": "output_text", "text": "ok", "logprobs": [1e-30]}]},
    {"role": "user", "content": "user"},
]


@function_tool
def weigh(hive: int) -> str:
    """Weigh a hive."""
    return f"Hive {hive} weighs 41 kg."


@pytest_asyncio.fixture
async def session(dsn):
    async with AsyncMemory(dsn) as memory:
        yield MemorySession(memory, "ana", "monday")


async def test_the_model_sees_what_it_would_with_the_sdks_own_session(session):
    async def converse(session):
        call = function_call("weigh", {"hive": 3}, call_id="c1")
        model = ScriptedModel([[call], [assistant_message("41 kg.")], [assistant_message("Yes.")]])
        agent = Agent("keeper", model=model, tools=[weigh])
        for question in ("How heavy is hive 3?", "Is that enough?"):
            config = RunConfig(tracing_disabled=True)
            await Runner.run(agent, question, session=session, run_config=config)
        return [call.input for call in model.calls], await session.get_items()

    assert isinstance(session, Session)
    reference = SQLiteSession("monday")
    assert await converse(session) == await converse(reference)
    reference.close()
    [best] = await session.memory.recall("ana", "What weighs 41 kg?", 1, kinds=["turn"])
    assert "41 kg" in best.content


async def test_items_come_back_exactly(session):
    await session.add_items(ITEMS[:4])
    await session.add_items([])
    await session.add_items(ITEMS[4:])
    assert json.dumps(await session.get_items()) == json.dumps(ITEMS)
    assert await session.get_items(2) == ITEMS[-2:]
    assert await session.get_items(0) == []
    session.session_settings = SessionSettings(limit=1)
    assert await session.get_items() == ITEMS[-1:]


async def test_pop_and_clear_touch_only_their_session(session):
    other = MemorySession(session.memory, "ana", "tuesday")
    await other.add_items(ITEMS[:1])
    await session.add_items(ITEMS)
    assert [await session.pop_item() for _ in ITEMS] == ITEMS[::-1]
    assert await session.pop_item() is None

    await session.add_items(ITEMS[:4])
    popped = await asyncio.gather(*(session.pop_item() for _ in range(3)))
    assert sorted(map(json.dumps, popped)) == sorted(map(json.dumps, ITEMS[1:4]))
    await session.clear_session()
    assert await session.get_items() == []
    assert await other.get_items() == ITEMS[:1]


async def test_injected_context_brings_other_sessions_and_explains_the_answer(session):
    memory = session.memory
    source = await memory.stage("ana", "sunday", "user", "My queen bee is called Matilda.")
    await memory.stage("ana", "monday", "user", "Good morning.")
    model = ScriptedModel([[assistant_message("Matilda.")]])
    config = RunConfig(tracing_disabled=True, call_model_input_filter=session.inject_context)
    agent = Agent("keeper", instructions="Be brief.", model=model)
    await Runner.run(agent, "What is my queen bee called?", session=session, run_config=config)

    assert model.last_call.system_instructions.startswith("Be brief.")
    assert "Matilda" in model.last_call.system_instructions
    assert model.last_call.input[0] == {"role": "user", "content": "Good morning."}
    [answer] = await memory.history("ana", "monday", 1)
    assert [source] in [row.event_ids for row in await memory.why("ana", answer.event_id)]


@pytest.mark.parametrize("limit", [None, 1])
async def test_the_model_gets_each_recent_turn_once(session, limit):
    session.session_settings = SessionSettings(limit=limit)
    model = ScriptedModel([[assistant_message("Smoke it first.")], [assistant_message("Yes.")]])
    config = RunConfig(tracing_disabled=True, call_model_input_filter=session.inject_context)
    for question in ("Is the red hive cross?", "Quite sure?"):
        await Runner.run(Agent("keeper", model=model), question, session=session, run_config=config)
    seen = f"{model.last_call.system_instructions} {model.last_call.input}"
    for words in ("Is the red hive cross?", "Smoke it first.", "Quite sure?"):
        assert seen.count(words) == 1, words
