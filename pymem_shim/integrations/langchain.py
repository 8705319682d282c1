"""A LangChain retriever, and middleware that gives a LangGraph agent memory."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from hashlib import sha1
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain_core.callbacks import (
    AsyncCallbackManagerForRetrieverRun,
    CallbackManagerForRetrieverRun,
)
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.retrievers import BaseRetriever
from langgraph.config import get_config
from langgraph.runtime import Runtime
from pydantic import field_validator

from pymem_shim import Context, Event, Memory, Recalled
from pymem_shim.integrations._client import require_client
from pymem_shim.integrations._prompts import without_turns

_ROLES = {"human": "user", "ai": "assistant", "tool": "tool"}
_RECALL_ID = "pg_memory_recall_id"


class MemoryRetriever(BaseRetriever):
    """`recall` as a retriever. `invoke` takes any argument of `recall` to override a field."""

    memory: Memory
    namespace: str
    k: int | None = None
    session_id: str | None = None
    agent: str | None = None
    kinds: list[str] | None = None
    filter: dict[str, Any] | None = None
    ranking: str | None = None

    @field_validator("memory", mode="before")
    @classmethod
    def _blocking(cls, memory: object) -> object:
        require_client(cls.__name__, memory, Memory)
        return memory

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **overrides: Any
    ) -> list[Document]:
        return self._recall(query, overrides)

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **overrides: Any
    ) -> list[Document]:
        return await asyncio.to_thread(self._recall, query, overrides)

    def _recall(self, query: str, overrides: dict[str, Any]) -> list[Document]:
        fields = ("k", "session_id", "agent", "kinds", "filter", "ranking")
        arguments = {name: getattr(self, name) for name in fields} | overrides
        arguments.pop("verbose", None)  # LangChain's own, which it passes on.
        rows = self.memory.recall(self.namespace, query, **arguments)
        recall_id = str(rows[0].recall_id) if rows and rows[0].recall_id else None
        return [_document(row, recall_id) for row in rows]


def _document(row: Recalled, recall_id: str | None) -> Document:
    columns = row._asdict()
    columns["recall_id"] = recall_id
    columns["occurred_at"] = row.occurred_at.isoformat()
    return Document(columns.pop("content"), id=str(columns.pop("id")), metadata=columns)


class MemoryMiddleware(AgentMiddleware[AgentState[Any], Any]):
    """Stages each turn of an agent once, and adds `context()` to its system message.

    `namespace` is a name, or a function from the run's `Runtime` to one. The session is the run's
    `thread_id`, or else `session_id`.
    """

    def __init__(
        self,
        memory: Memory,
        namespace: str | Callable[[Runtime[Any]], str],
        *,
        session_id: str = "default",
        agent: str | None = None,
        max_tokens: int | None = None,
        filter: dict[str, Any] | None = None,
    ) -> None:
        require_client(type(self).__name__, memory, Memory)
        self.memory = memory
        self.namespace = namespace
        self.session_id = session_id
        self.agent = agent
        self.max_tokens = max_tokens
        self.filter = filter

    def wrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], ModelResponse[Any]],
    ) -> ModelResponse[Any]:
        context = self._stage_and_recall(request)
        return _linked(handler(_injected(request, context)), context)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        context = await asyncio.to_thread(self._stage_and_recall, request)
        return _linked(await handler(_injected(request, context)), context)

    # The answer is staged here rather than when the model returns it, so that what is stored is
    # what other middleware let through: redacted, retried or replaced.
    def after_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        self._stage(*self._place(runtime), _from_last_answer(state["messages"]))

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[Any]) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)

    def _stage_and_recall(self, request: ModelRequest[Any]) -> Context:
        messages = request.state["messages"]
        new = _from_last_answer(messages)
        if new and isinstance(new[0], AIMessage) and not new[0].tool_calls:
            new = new[1:]  # It ended the previous run, which staged it.
        namespace, session_id = self._place(request.runtime)
        self._stage(namespace, session_id, new)
        question = next((m.text for m in reversed(messages) if isinstance(m, HumanMessage)), "")
        if not question.strip():
            return Context(None, "", 0)
        return self.memory.context(
            namespace, question, session_id, self.max_tokens, self.agent, self.filter
        )

    def _stage(self, namespace: str, session_id: str, messages: Sequence[AnyMessage]) -> None:
        events = [self._event(session_id, m) for m in messages if m.type in _ROLES]
        if said := [event for event in events if event["content"]]:
            self.memory.stage_many(namespace, said)

    def _place(self, runtime: Runtime[Any]) -> tuple[str, str]:
        namespace = self.namespace(runtime) if callable(self.namespace) else self.namespace
        thread_id = get_config().get("configurable", {}).get("thread_id")
        return namespace, self.session_id if thread_id is None else str(thread_id)

    def _event(self, session_id: str, message: AnyMessage) -> Event:
        text = str(message.text)
        # LangGraph gives every message an id, so a retried or resumed step stages nothing twice.
        identity = ascii((session_id, self.agent, message.type, message.id, text))
        event = Event(
            session_id=session_id,
            role=_ROLES[message.type],
            content=text,
            agent=self.agent,
            event_id=sha1(identity.encode(), usedforsecurity=False).hexdigest(),
        )
        if isinstance(message, HumanMessage):
            event["speaker"] = message.name
        elif isinstance(message, ToolMessage):
            event["tool"], event["outcome"] = message.name, message.status
        else:
            event["recall_id"] = message.response_metadata.get(_RECALL_ID)
        return event


def _from_last_answer(messages: Sequence[AnyMessage]) -> Sequence[AnyMessage]:
    """The model's last message and all after it. Earlier ones were staged by earlier steps."""
    answers = (i for i in reversed(range(len(messages))) if isinstance(messages[i], AIMessage))
    return messages[next(answers, 0) :]


def _injected(request: ModelRequest[Any], context: Context) -> ModelRequest[Any]:
    if not (prompt := without_turns(context.prompt, (m.text for m in request.messages))):
        return request
    if (system := request.system_message) is None:
        return request.override(system_message=SystemMessage(prompt))
    # Blocks are kept as they are, since they may carry a provider's cache marks.
    content = (
        "\n\n".join(filter(None, (system.content, prompt)))
        if isinstance(system.content, str)
        else [*system.content, {"type": "text", "text": prompt}]
    )
    return request.override(system_message=system.model_copy(update={"content": content}))


def _linked(response: ModelResponse[Any], context: Context) -> ModelResponse[Any]:
    for message in response.result:
        if context.recall_id and isinstance(message, AIMessage):
            message.response_metadata[_RECALL_ID] = str(context.recall_id)
    return response
