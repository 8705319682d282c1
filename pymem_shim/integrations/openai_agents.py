"""A `Session` for the OpenAI Agents SDK whose items are turns of pg_memory."""

import json
from typing import Any, cast
from uuid import UUID

from agents import SessionSettings, TResponseInputItem
from agents.run_config import CallModelData, ModelInputData

from pymem_shim import AsyncMemory, Event, Turn
from pymem_shim._arguments import storable
from pymem_shim.integrations._client import require_client
from pymem_shim.integrations._prompts import without_turns

_ITEM = "openai_item"
_MESSAGE_ROLES = ("user", "assistant", "system", "developer")
_PLAIN = ("role", "content")
_ALL = 1_000_000  # The most that `history` gives.
# Metadata holds 256 kB, and the JSON of an item can double when it is quoted again.
_LARGEST_FRAME = 120_000


class MemorySession:
    """Keeps a conversation for `Runner.run(..., session=...)`, and makes it recallable."""

    def __init__(
        self,
        memory: AsyncMemory,
        namespace: str,
        session_id: str,
        *,
        agent: str | None = None,
        max_tokens: int | None = None,
        session_settings: SessionSettings | None = None,
    ) -> None:
        require_client(type(self).__name__, memory, AsyncMemory)
        self.memory = memory
        self.namespace = namespace
        self.session_id = session_id
        self.agent = agent
        self.max_tokens = max_tokens
        self.session_settings = session_settings
        self._recall_id: UUID | None = None

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """The last `limit` items, or all, oldest first and exactly as they were added."""
        if limit is None and self.session_settings is not None:
            limit = self.session_settings.limit
        if limit is not None and limit <= 0:
            return []
        return [_item(turn) for turn in await self._last(min(limit or _ALL, _ALL))]

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """Stage all of the items or none."""
        events = [self._event(item) for item in cast(list[dict[str, Any]], items)]
        if events:
            await self.memory.stage_many(self.namespace, events)
        if any(event["role"] == "assistant" for event in events):
            self._recall_id = None  # A recall explains only the answer that followed it.

    async def pop_item(self) -> TResponseInputItem | None:
        """Erase the last item, with whatever was derived from it, and return it."""
        while turns := await self._last(1):
            # Nothing is removed when another caller popped this one first.
            if await self.memory.forget_event(self.namespace, turns[0].event_id):
                return _item(turns[0])
        return None

    async def clear_session(self) -> None:
        """Erase the session, with whatever was derived from it."""
        await self.memory.forget_session(self.namespace, self.session_id)

    async def inject_context(self, call: CallModelData[Any]) -> ModelInputData:
        """A `call_model_input_filter` that adds `context()` to the model's instructions.

        The answer is then staged with that recall's id, so `why` explains it.
        """
        data = call.model_data
        items = cast(list[dict[str, Any]], data.input)
        question = next((_text(item) for item in reversed(items) if item.get("role") == "user"), "")
        if not question.strip():
            return data
        context = await self.memory.context(
            self.namespace, question, self.session_id, self.max_tokens, self.agent
        )
        self._recall_id = context.recall_id
        prompt = without_turns(context.prompt, map(_text, items))
        instructions = "\n\n".join(filter(None, (data.instructions, prompt)))
        return ModelInputData(data.input, instructions)

    async def _last(self, count: int) -> list[Turn]:
        return await self.memory.history(self.namespace, self.session_id, count, self.agent)

    def _event(self, item: dict[str, Any]) -> Event:
        """The item's text becomes the turn, and the JSON around that text goes in its metadata."""
        role, content = item.get("role") or "tool", storable(_text(item))
        event: Event = {"session_id": self.session_id, "role": role, "content": content}
        if self.agent is not None:
            event["agent"] = self.agent
        if role == "assistant" and self._recall_id:
            event["recall_id"] = self._recall_id
        if role in _MESSAGE_ROLES and tuple(item) == _PLAIN and item["content"] == content:
            return event  # The turn is the whole item.
        exact = json.dumps(item)
        frame = exact.split(json.dumps(content)) if content else [exact]
        if sum(map(len, frame)) > _LARGEST_FRAME:
            # An inline image or file. A system turn holds 4 MB, and stays out of recall.
            event.update({"role": "system", "content": exact, "recall_id": None})
            frame = []
        elif role == "tool":
            event["tool"] = item.get("name")
        event["metadata"] = {_ITEM: frame}
        return event


def _text(item: dict[str, Any]) -> str:
    """The words of a message or of a tool's result. Calls and reasoning have none to recall."""
    body = item.get("content") if "role" in item else item.get("output")
    if isinstance(body, str):
        return body
    if isinstance(body, list):
        texts = (part.get("text") for part in body if isinstance(part, dict))
        return "\n".join(text for text in texts if isinstance(text, str))
    return ""


def _item(turn: Turn) -> TResponseInputItem:
    item: Any
    if (frame := turn.metadata.get(_ITEM)) is not None:
        item = json.loads(json.dumps(turn.content).join(frame) if frame else turn.content)
    elif turn.role == "tool":
        # Staged by other means. The SDK has no tool message without the call that it answers.
        item = {"role": "user", "content": f"[From {turn.tool or 'a tool'}]\n{turn.content}"}
    else:
        item = {"role": turn.role, "content": turn.content}
    return cast(TResponseInputItem, item)
