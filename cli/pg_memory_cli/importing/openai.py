"""OpenAI-style messages, of the Chat Completions and Responses APIs, and `stage`'s arguments."""

import json

from pg_memory_cli.importing.messages import (
    BadRecord,
    Conversation,
    JsonObject,
    Message,
    Saying,
    a_list,
    an_object,
    first_of,
    identifier,
    sayings_in,
    tool_call,
)

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "function": "tool"}
_ITEMS = ("function_call", "function_call_output", "reasoning")
_TIMES = ("occurred_at", "timestamp", "created_at", "createdAt", "create_time", "created", "time")
_STAGE_ARGUMENTS = ("speaker", "agent", "seq", "outcome", "metadata", "event_id")
# A shorter `id` is likely a row number, which another file gives to another conversation.
_SHORTEST_UNIQUE_ID = 16


def is_message(record: JsonObject) -> bool:
    return "role" in record or record.get("type") in _ITEMS


def session_of(record: JsonObject) -> str | None:
    return identifier(first_of(record, "session_id", "conversation_id", "thread_id"))


def read_conversation(record: JsonObject) -> Conversation:
    own_id = identifier(record.get("id")) or ""
    return Conversation(
        a_list(record["messages"], "messages"),
        session_of(record) or (own_id if len(own_id) >= _SHORTEST_UNIQUE_ID else None),
        first_of(record, *_TIMES),
        {"title": record.get("title")},
    )


def read_message(record: JsonObject, tools: dict[str, str | None]) -> Message:
    fields = {name: record[name] for name in _STAGE_ARGUMENTS if record.get(name) is not None}
    an_object(fields.get("metadata", {}), "metadata")
    sayings = _item(record, tools) if record.get("type") in _ITEMS else _message(record, tools)
    if record.get("name") and any(saying.role == "user" for saying in sayings):
        fields.setdefault("speaker", record["name"])
    return Message(sayings, identifier(record.get("id")), first_of(record, *_TIMES), fields)


def _item(record: JsonObject, tools: dict[str, str | None]) -> list[Saying]:
    match record["type"]:
        case "function_call":
            return [_call(record, record.get("call_id"), tools)]
        case "function_call_output":
            return _result(record.get("output"), tools.get(str(record.get("call_id"))))
    return []


def _message(record: JsonObject, tools: dict[str, str | None]) -> list[Saying]:
    if not isinstance(role := record.get("role"), str):
        raise BadRecord("the message has no role")
    role = role.strip().lower()
    role = _ROLES.get(role, role)
    calls = [*a_list(record.get("tool_calls"), "tool_calls"), record.get("function_call")]
    if not any(calls) and record.keys().isdisjoint(("content", "refusal", "text", "parts")):
        raise BadRecord("the message has no content")
    content = first_of(record, "content", "refusal", "text", "parts")
    if role == "tool":
        name = identifier(first_of(record, "name", "tool"))
        return _result(content, name or tools.get(str(record.get("tool_call_id"))))
    sayings = list(sayings_in(role, content, tools))
    for call in (an_object(call, "a tool call") for call in calls if call):
        function = first_of(call, "function", "custom") or call
        sayings.append(_call(an_object(function, "a tool call"), call.get("id"), tools))
    return sayings


def _call(function: JsonObject, call_id: object, tools: dict[str, str | None]) -> Saying:
    saying = tool_call(function.get("name"), first_of(function, "arguments", "args", "input"))
    tools[str(call_id)] = saying.tool
    return saying


def _result(content: object, tool: str | None) -> list[Saying]:
    match content:
        case None | str() | [{"type": str()}, *_]:
            return [saying._replace(tool=tool) for saying in sayings_in("tool", content, {})]
    return [Saying("tool", json.dumps(content, ensure_ascii=False), tool)]
