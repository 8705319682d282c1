"""Read LoCoMo and LongMemEval, in their published formats, as events and questions."""

import gzip
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

LOCOMO_ADVERSARIAL = 5
LOCOMO_TURN_ID = re.compile(r"D\d+:\d+")


@dataclass(frozen=True)
class Question:
    """A query, when it is asked, and the event ids of the turns that answer it."""

    text: str
    asked_at: datetime
    evidence: frozenset[str]
    category: str

    def recall(self, event_ids: Sequence[str]) -> float:
        """Return the share of the evidence that is among `event_ids`."""
        return len(self.evidence.intersection(event_ids)) / len(self.evidence)


@dataclass(frozen=True)
class Conversation:
    """One namespace. Each event has the keys that `memory.stage_many` takes."""

    name: str
    events: list[dict[str, Any]]
    questions: list[Question]


def load(folder: Path) -> dict[str, list[Conversation]]:
    """Return the sets under `folder`: JSON files, gzipped or not, with the set in their path."""
    readers: dict[str, Callable[[dict[str, Any]], Conversation]] = {
        "locomo": _locomo,
        "longmemeval": _longmemeval,
    }
    sets = {
        name: [read(record) for record in _records(folder, name)] for name, read in readers.items()
    }
    if not any(sets.values()):
        raise FileNotFoundError(f"no locomo*.json or longmemeval*.json (or .json.gz) in {folder}")
    return {name: conversations for name, conversations in sets.items() if conversations}


def _records(folder: Path, name: str) -> Iterator[dict[str, Any]]:
    for path in sorted([*folder.rglob("*.json"), *folder.rglob("*.json.gz")]):
        if name in str(path.relative_to(folder)).lower():
            with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
                yield from json.load(file)


def _event(session: int, seq: int, started_at: datetime, **fields: str) -> dict[str, Any]:
    """Both sets date only the session, so its turns are put one second apart."""
    return {
        "event_id": f"D{session}:{seq}",
        "session_id": f"session-{session}",
        "seq": seq,
        "occurred_at": (started_at + timedelta(seconds=seq - 1)).replace(tzinfo=UTC).isoformat(),
        **fields,
    }


def last_moment(events: list[dict[str, Any]]) -> datetime:
    return max(datetime.fromisoformat(event["occurred_at"]) for event in events)


def _locomo(record: dict[str, Any]) -> Conversation:
    sessions, events = record["conversation"], []
    for key in filter(re.compile(r"session_\d+").fullmatch, sessions):
        started_at = datetime.strptime(sessions[f"{key}_date_time"], "%I:%M %p on %d %B, %Y")
        for seq, turn in enumerate(sessions[key], 1):
            content = " ".join(filter(None, [turn["text"], turn.get("blip_caption")]))
            fields = {"role": "user", "speaker": turn["speaker"], "content": content}
            event = _event(int(key.removeprefix("session_")), seq, started_at, **fields)
            events.append(event | {"event_id": turn["dia_id"]})
    asked_at = last_moment(events) + timedelta(days=1)
    questions = [
        Question(item["question"], asked_at, frozenset(evidence), str(item["category"]))
        for item in record["qa"]
        if item["category"] != LOCOMO_ADVERSARIAL
        and (evidence := LOCOMO_TURN_ID.findall(" ".join(item["evidence"])))
    ]
    return Conversation(record["sample_id"], events, questions)


def _longmemeval(record: dict[str, Any]) -> Conversation:
    """Sessions are numbered afresh: the published ids repeat and give the answer away."""
    events, evidence = [], set()
    sessions = zip(record["haystack_dates"], record["haystack_sessions"], strict=True)
    for session, (date, turns) in enumerate(sessions, 1):
        started_at = _longmemeval_time(date)
        for seq, turn in enumerate(turns, 1):
            event = _event(session, seq, started_at, role=turn["role"], content=turn["content"])
            events.append(event)
            if turn.get("has_answer"):
                evidence.add(event["event_id"])
    question_date = _longmemeval_time(record["question_date"]).replace(tzinfo=UTC)
    asked_at = max(question_date, last_moment(events))
    question = Question(record["question"], asked_at, frozenset(evidence), record["question_type"])
    return Conversation(record["question_id"], events, [question] if evidence else [])


def _longmemeval_time(text: str) -> datetime:
    return datetime.strptime(text, "%Y/%m/%d (%a) %H:%M")
