"""Stages the conversations of one file."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import partial
from typing import Any

import psycopg

from pg_memory_cli.importing import chatgpt, claude, openai
from pg_memory_cli.importing.batches import MOST_CHARACTERS, MOST_RECORDS, EventBatches
from pg_memory_cli.importing.messages import (
    BadRecord,
    Conversation,
    JsonObject,
    Message,
    an_object,
    read_time,
)
from pg_memory_cli.importing.report import Report
from pg_memory_cli.importing.sessions import Chat, Sessions, TurnKeys, digest
from pg_memory_cli.importing.stored import Stored, Turn, event_id_of
from pymem_shim import Memory

MessageReader = Callable[[JsonObject, dict[str, str | None]], Message]

_FORMATS: dict[str, tuple[Callable[[JsonObject], Conversation], MessageReader]] = {
    "mapping": (chatgpt.read_conversation, chatgpt.read_message),
    "chat_messages": (claude.read_conversation, claude.read_message),
    "messages": (openai.read_conversation, openai.read_message),
}
# PowerShell's ConvertTo-Json puts an array under "value".
_WRAPPERS = ("conversations", "data", "value")
# Messages wait in memory to be compared with their stored session, so a longer run is cut.
_LONGEST_RUN = 10_000


@dataclass(slots=True)
class _Thread:
    """What a conversation's earlier messages mean for its next."""

    metadata: JsonObject = field(default_factory=dict)
    time: datetime | None = None
    has_start_time: bool = False  # Whether `time` is still the conversation's own.
    lacks_start_time: bool = False  # It has one that cannot be read.
    opening: str | None = None
    keys: TurnKeys = field(default_factory=TurnKeys)
    tools: dict[str, str | None] = field(default_factory=dict)


def is_chat(record: object) -> bool:
    return isinstance(record, dict) and (
        not record.keys().isdisjoint(_FORMATS) or openai.is_message(record) or bool(_inner(record))
    )


def _inner(record: JsonObject) -> list[object]:
    """The conversations or messages in an object that only wraps them."""
    for key in _WRAPPERS:
        match record.get(key):
            case [first, *_] as inner if is_chat(first):
                return list(inner)
    return []


def _batches_of(turns: int, characters: int) -> int:
    return max(turns // MOST_RECORDS, characters // MOST_CHARACTERS)


class Chats:
    def __init__(
        self,
        connection: psycopg.Connection[Any],
        memory: Memory,
        namespace: str,
        stored: Stored,
        zone: tzinfo | None,
        report: Report,
        sender: Executor,
    ) -> None:
        self._history = partial(memory.history, namespace)
        self._zone = zone
        self._report = report
        self._batches = EventBatches(connection, memory, namespace, report, sender)
        self._sessions = Sessions(stored, sender)
        self._threads: defaultdict[str | None, _Thread] = defaultdict(_Thread)
        self._run: list[Turn] = []
        self._array = 0
        # Messages that name their session. Loose ones need more of it at hand, so wait longer.
        self._log: list[tuple[str, Turn]] = []
        self._log_characters = 0
        self._log_batches = 1
        # Conversations wait until they fill a batch, so that one query names them all.
        self._waiting: list[Chat] = []
        self._waiting_turns = self._waiting_characters = 0

    def add(self, place: str, record: object, array: int, piped_alone: bool = False) -> None:
        """Take a conversation, or a message that goes with the others of its array."""
        if array != self._array or len(self._run) >= _LONGEST_RUN:
            self._end_run()
            self._array = array
        try:
            if not isinstance(record, dict) or not is_chat(record):
                raise BadRecord(f"neither a conversation nor a message: {record!r:.60}")
            if key := next((key for key in _FORMATS if key in record), None):
                read_conversation, read_message = _FORMATS[key]
                self._add_conversation(place, read_conversation(record), read_message)
            elif openai.is_message(record):
                self._add_message(place, record, piped_alone)
            else:
                for number, inner in enumerate(_inner(record), 1):
                    self.add(f"{place}, element {number}", inner, array)
                self._end_run()
        except (BadRecord, RecursionError) as error:
            self._report.skip(place, str(error))

    def finish(self) -> None:
        self._end_run()
        self._stage_log()
        self._stage_waiting()
        self._batches.flush()

    def _add_conversation(self, place: str, chat: Conversation, read: MessageReader) -> None:
        thread = _Thread({key: value for key, value in chat.metadata.items() if value})
        try:
            thread.time = read_time(chat.started, self._zone) if chat.started else None
            thread.has_start_time = bool(thread.time)
        except BadRecord as error:
            thread.lacks_start_time = True
            self._report.skip(f"the start time of {place}", str(error))
        turns: list[Turn] = []
        for number, record in enumerate(chat.messages, 1):
            here = f"{place}, message {number}"
            try:
                message = read(an_object(record, "a message"), thread.tools)
                turns += self._turns(here, message, thread)
            except BadRecord as error:
                self._report.skip(here, str(error))
        self._queue(chat.session_id, turns)

    def _add_message(self, place: str, record: JsonObject, piped_alone: bool) -> None:
        session_id = openai.session_of(record)
        thread = self._threads[session_id]
        message = openai.read_message(record, thread.tools)
        if session_id is None:
            self._run += self._turns(place, message, thread)
            return
        if piped_alone:
            thread.opening = self._predecessor(session_id, message)
        self._stage_waiting()
        for turn in self._turns(place, message, thread):
            # With a seq of its own its id leans on nothing else.
            turn.is_loose &= not piped_alone and "seq" not in turn.event
            if turn.is_loose:
                self._log_batches = _LONGEST_RUN // MOST_RECORDS
            self._log.append((session_id, turn))
            self._log_characters += len(turn.event["content"])
        if _batches_of(len(self._log), self._log_characters) >= self._log_batches:
            self._stage_log()

    def _stage_log(self) -> None:
        log, self._log, self._log_characters, self._log_batches = self._log, [], 0, 1
        chats: defaultdict[str | None, list[Turn]] = defaultdict(list)
        for session_id, turn in log:
            chats[session_id].append(turn)
        self._sessions.place(list(chats.items()))
        for session_id, turn in log:
            self._stage(session_id, turn)

    def _predecessor(self, session_id: str, message: Message) -> str | None:
        """The stored turn that a message follows, which tells this "yes" from an earlier one.

        If the session already ends with the message, that is the turn which it followed then.
        """
        recent = self._history(session_id, len(message.sayings) + 1, message.fields.get("agent"))
        *earlier, last = None, *(turn.event_id for turn in recent)
        for event_id in earlier:
            turns = self._turns("", message, _Thread(opening=event_id))
            if turns and event_id_of(session_id, turns[-1].key) == last:
                return event_id
        return last

    def _end_run(self) -> None:
        run, self._run = self._run, []
        self._threads.pop(None, None)
        self._queue(None, run)

    def _turns(self, place: str, message: Message, thread: _Thread) -> list[Turn]:
        if message.time and (time := read_time(message.time, self._zone)) != thread.time:
            thread.time, thread.has_start_time = time, False
            thread.keys = TurnKeys()  # The time is part of the key, so the counts can go.
        leans = not (message.id or message.time or thread.has_start_time)
        if leans and thread.lacks_start_time and not thread.time:
            raise BadRecord("it has no time, and its conversation's start time cannot be read")
        keys = TurnKeys() if message.id else thread.keys
        # With no id or time, the opening tells a session's "yes" in one file from that in the next.
        thread.opening = thread.opening or digest(*message.sayings)
        identity = message.id or (thread.time and thread.time.timestamp()) or thread.opening
        turns: list[Turn] = []
        for role, content, tool in message.sayings:
            if not content or content.isspace():
                continue
            event = {"role": role, "content": content, **message.fields}
            if thread.time:
                event["occurred_at"] = thread.time.isoformat()
            if thread.metadata:
                event["metadata"] = thread.metadata | event.get("metadata", {})
            if tool is not None:
                event["tool"] = tool
            if turns:
                event.pop("event_id", None)
            key = keys.key(f"{identity}\0{event.get('speaker')}\0{role}\0{content}")
            turns.append(Turn(place, key, event, leans and "event_id" not in event))
        return turns

    def _queue(self, session_id: str | None, turns: list[Turn]) -> None:
        if not turns:
            return
        if self._log:
            self._stage_log()
        if session_id is None:
            self._sessions.look_ahead()
        self._waiting.append((session_id, turns))
        self._waiting_turns += len(turns)
        self._waiting_characters += sum(len(turn.event["content"]) for turn in turns)
        if _batches_of(self._waiting_turns, self._waiting_characters):
            self._stage_waiting()

    def _stage_waiting(self) -> None:
        if not self._waiting:
            return
        waiting, self._waiting = self._waiting, []
        self._waiting_turns = self._waiting_characters = 0
        for name, (_, turns) in zip(self._sessions.place(waiting), waiting, strict=True):
            for seq, turn in enumerate(turns):
                self._stage(name, turn, seq)

    def _stage(self, session_id: str, turn: Turn, seq: int | None = None) -> None:
        event = turn.event
        event["session_id"] = session_id
        # With a seq of its own it gets the id that `stage` gives it, and so meets a live copy.
        if "event_id" not in event and (seq is not None or "seq" not in event):
            event["event_id"] = event_id_of(session_id, turn.key)
        event.setdefault("seq", seq)
        self._batches.add(turn.place, event, len(event["content"]))
