"""ChatGPT's export: each conversation is a tree, with a branch for every edit and regeneration."""

import re
from typing import Any

from pg_memory_cli.importing.messages import (
    BadRecord,
    Conversation,
    JsonObject,
    Message,
    Saying,
    an_object,
    branch_to,
    first_of,
    identifier,
    text_of,
    tool_call,
)

# Citations and widgets, between private-use characters that only ChatGPT's own page renders.
_WIDGET = re.compile("\ue200([^\ue200\ue201]*)\ue201|[\ue203\ue204\ue206]")
_ENTITY = re.compile('entity\ue202\\["[^"]*", ?"([^"]*)"')


def read_conversation(record: JsonObject) -> Conversation:
    nodes = {
        key: an_object(node, "a node")
        for key, node in an_object(record["mapping"], "mapping").items()
    }
    leaf = identifier(record.get("current_node"))
    parents = {key: node.get("parent") for key, node in nodes.items()}
    if leaf is None or leaf not in nodes:
        leaf = _newest_leaf(nodes)
    return Conversation(
        [nodes[key]["message"] for key in branch_to(leaf, parents) if nodes[key].get("message")],
        identifier(first_of(record, "conversation_id", "id")),
        record.get("create_time"),
        {"source": "chatgpt", "title": record.get("title")},
    )


def _newest_leaf(nodes: dict[str, JsonObject]) -> str:
    def said_at(key: str) -> float:
        match nodes[key]:
            case {"message": {"create_time": int(time) | float(time)}}:
                return time
        return 0

    inner = {str(node.get("parent")) for node in nodes.values()}
    leaves = [key for key in reversed(nodes) if key not in inner]
    return max(leaves or nodes, key=said_at, default="")


def read_message(record: JsonObject, tools: dict[str, str | None]) -> Message:
    match record:
        case {"metadata": {"is_visually_hidden_from_conversation": True}}:
            return Message([])
        case {"author": {"role": str(role)} as author}:
            saying = _saying(role, author.get("name"), record)
            return Message([saying], identifier(record.get("id")), record.get("create_time"))
    raise BadRecord("the message has no author.role")


def _saying(role: str, name: object, record: JsonObject) -> Saying:
    content: Any = record.get("content")
    if isinstance(content, dict):
        content = first_of(content, "parts", "text", "result")
    text = _WIDGET.sub(_shown_for, text_of(content))
    if role == "assistant" and text and record.get("recipient") not in (None, "", "all"):
        return tool_call(record["recipient"], text)
    return Saying(role, text, identifier(name) if role == "tool" else None)


def _shown_for(widget: re.Match[str]) -> str:
    entity = _ENTITY.match(widget[1] or "")
    return entity[1] if entity else ""
