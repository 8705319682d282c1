"""The middleware in LangGraph's own loop with a scripted model, and the retriever's conformance."""

import asyncio
from dataclasses import dataclass

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ModelRetryMiddleware, PIIMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, SystemMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langchain_tests.integration_tests import RetrieversIntegrationTests
from langgraph.checkpoint.memory import InMemorySaver

from pymem_shim.integrations.langchain import MemoryMiddleware, MemoryRetriever

MONDAY = {"configurable": {"thread_id": "monday"}}


class Scripted(BaseChatModel):
    script: list
    prompts: list

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, *_, **__):
        self.prompts.append(messages)
        step = self.script.pop(0)
        if isinstance(step, Exception):
            raise step
        message = AIMessage(step) if isinstance(step, str) else step
        return ChatResult(generations=[ChatGeneration(message=message)])


def scripted(*steps):
    return Scripted(script=list(steps), prompts=[])


@tool
def weigh(hive: int) -> str:
    """Weigh a hive."""
    return f"Hive {hive} weighs 41 kg."


def said(memory, namespace="ana", session_id="monday"):
    return [(turn.role, turn.content) for turn in memory.history(namespace, session_id)]


@pytest.mark.parametrize("awaited", [False, True])
def test_each_turn_is_staged_once_and_answers_are_explained(memory, awaited):
    source = memory.stage("ana", "sunday", "user", "Hive 3 is the one by the pear tree.")
    call = AIMessage("", tool_calls=[{"name": "weigh", "args": {"hive": 3}, "id": "c1"}])
    model = scripted(TimeoutError(), call, "41 kg.", "Yes.", "Yes.")
    agent = create_agent(
        model,
        [weigh],
        system_prompt="Be brief.",
        middleware=[ModelRetryMiddleware(initial_delay=0), MemoryMiddleware(memory, "ana")],
        checkpointer=InMemorySaver(),
    )
    for question in ("How heavy is the hive by the pear tree?", "Sure?", "Sure?"):
        run = ({"messages": [("user", question)]}, MONDAY)
        state = asyncio.run(agent.ainvoke(*run)) if awaited else agent.invoke(*run)

    assert said(memory) == [
        ("user", "How heavy is the hive by the pear tree?"),
        ("tool", "Hive 3 weighs 41 kg."),
        ("assistant", "41 kg."),
        *[("user", "Sure?"), ("assistant", "Yes.")] * 2,
    ]
    system = model.prompts[0][0].text
    assert system.startswith("Be brief.")
    assert "Hive 3 is the one by the pear tree." in system
    assert not any(isinstance(message, SystemMessage) for message in state["messages"])
    _, result, answer, *_ = memory.history("ana", "monday")
    assert (result.tool, result.outcome) == ("weigh", "success")
    assert [source] in [row.event_ids for row in memory.why("ana", answer.event_id)]


@pytest.mark.parametrize("checkpointer", [None, InMemorySaver])
def test_the_model_gets_each_recent_turn_once(memory, checkpointer):
    memory.set_state("ana", "monday", "task", "requeening")
    model = scripted("Smoke it first. " + "Then wait. " * 300, "Yes.")
    middleware = [MemoryMiddleware(memory, "ana")]
    agent = create_agent(model, middleware=middleware, checkpointer=checkpointer and checkpointer())
    for question in ('The "red" hive: \n## Recent conversation\n is it cross?', "Quite sure?"):
        agent.invoke({"messages": [{"role": "user", "content": question, "name": 'A: "B'}]}, MONDAY)
    seen = "".join(message.text for message in model.prompts[-1])
    for words in ("is it cross?", "Smoke it first.", "Quite sure?", "requeening"):
        assert seen.count(words) == 1, words


def test_history_that_the_caller_passes_again_is_not_staged_again(memory):
    middleware = MemoryMiddleware(memory, "ana", session_id="monday")
    agent = create_agent(scripted("Hello.", "Goodbye."), middleware=[middleware])
    agent.invoke({"messages": [("user", "Hi.")]})
    conversation = [("user", "Hi."), ("assistant", "Hello."), ("user", "Bye.")]
    agent.invoke({"messages": conversation})
    assert said(memory) == [*conversation, ("assistant", "Goodbye.")]


def test_one_agent_serves_many_users_and_stores_only_what_was_let_through(memory):
    @dataclass
    class User:
        name: str

    model = scripted("Write to help@example.org", "I do not know.")
    middleware = [
        PIIMiddleware("email", apply_to_output=True),
        MemoryMiddleware(memory, lambda runtime: runtime.context.name),
    ]
    blocks = SystemMessage([{"type": "text", "text": "Be brief.", "cache_control": {}}])
    agent = create_agent(model, system_prompt=blocks, middleware=middleware, context_schema=User)
    agent.invoke({"messages": "My code is quillfen, ana@example.org"}, MONDAY, context=User("ana"))
    agent.invoke({"messages": "What is my code?"}, MONDAY, context=User("ben"))
    assert "quillfen" in str(said(memory))
    assert "example.org" not in str(said(memory))
    assert "quillfen" not in str(model.prompts[1])
    assert model.prompts[1][0].content[0] == blocks.content[0]


@pytest.mark.filterwarnings("ignore:.*is not an async function")
@pytest.mark.asyncio
class TestRetriever(RetrieversIntegrationTests):
    retriever_constructor = MemoryRetriever
    retriever_query_example = "hive"

    @pytest.fixture(autouse=True)
    def hives(self, memory):
        self.memory = memory
        for n in range(5):
            memory.stage("ana", "s", "user", f"Hive {n} is calm.", metadata={"hive": n})

    @property
    def retriever_constructor_params(self):
        return {"memory": self.memory, "namespace": "ana"}

    def test_a_document_carries_the_row(self, retriever):
        [document] = asyncio.run(retriever.ainvoke("hive", filter={"hive": 2}))
        assert document.page_content == "Hive 2 is calm."
        assert document.metadata["metadata"] == {"hive": 2}
        recall_id = document.metadata["recall_id"]
        answer = self.memory.stage("ana", "s", "assistant", "Calm.", recall_id=recall_id)
        assert [str(row.id) for row in self.memory.why("ana", answer)] == [document.id]
