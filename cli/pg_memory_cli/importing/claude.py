"""Claude's export: a list of messages, which newer exports link into a tree."""

from pg_memory_cli.importing.messages import (
    BadRecord,
    Conversation,
    JsonObject,
    Message,
    Saying,
    a_list,
    an_object,
    branch_to,
    identifier,
    sayings_in,
    text_of,
)


def read_conversation(record: JsonObject) -> Conversation:
    messages = a_list(record["chat_messages"], "chat_messages")
    return Conversation(
        _active_branch(messages, identifier(record.get("current_leaf_message_uuid"))),
        identifier(record.get("uuid")),
        record.get("created_at"),
        {"source": "claude", "title": record.get("name")},
    )


def _active_branch(messages: list[object], leaf: str | None) -> list[object]:
    linked = {
        str(message.get("uuid")): message
        for message in messages
        if isinstance(message, dict) and message.get("parent_message_uuid")
    }
    parents = {key: str(message["parent_message_uuid"]) for key, message in linked.items()}
    if len(linked) < len(messages) or linked.keys().isdisjoint(parents.values()):
        return messages
    if leaf is None or leaf not in linked:
        leaf = max(reversed(linked), key=lambda key: str(linked[key].get("created_at") or ""))
    return [linked[key] for key in branch_to(leaf, parents)]


def read_message(record: JsonObject, tools: dict[str, str | None]) -> Message:
    if not isinstance(sender := record.get("sender"), str):
        raise BadRecord("the message has no sender")
    role = "user" if sender.lower() == "human" else sender
    match content := record.get("content"):
        case None | "" | [] | [{"type": "text", "text": ""}]:
            content = record.get("text")
    sayings = list(sayings_in(role, content, tools))
    # A pasted file is not the user's own words, so no fact about them should come of it.
    for attachment in a_list(record.get("attachments"), "attachments"):
        text = text_of(an_object(attachment, "an attachment").get("extracted_content"))
        sayings.append(Saying("tool", text, "attachment"))
    return Message(sayings, identifier(record.get("uuid")), record.get("created_at"))
