"""Conversations that a model invented, with model-labelled evidence, of kinds that the public sets
lack: messaging in bursts, and long technical chats.

A file is one conversation, and its name up to the hyphen is its kind. In it, "@ time" opens a
session and "who: text" is a turn, which goes on over indented lines. "[a]" before the text labels
the turn, and "? query [a b]" is a question with its evidence.
"""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import Any

from bench.datasets import Conversation, Question, last_moment

_TURN = re.compile(r"^(\w+): (?:\[(\w+)\] )?(.*(?:\n+  .*)*)", re.MULTILINE)
_QUESTION = re.compile(r"^\? (.*) \[(.*)\]$", re.MULTILINE)


def load(folder: str) -> dict[str, list[Conversation]]:
    """Return the conversations in one of this package's folders, by kind."""
    paths = sorted(Path(__file__).with_name(folder).glob("*.txt"))
    kinds = groupby(paths, lambda path: path.stem.partition("-")[0])
    return {kind: list(map(_conversation, files)) for kind, files in kinds}


def _conversation(path: Path) -> Conversation:
    text = path.read_text()
    events = list(_events(text))
    asked_at = last_moment(events) + timedelta(days=1)
    questions = [
        Question(query, asked_at, frozenset(labels.split()), "")
        for query, labels in _QUESTION.findall(text)
    ]
    return Conversation(path.stem, events, questions)


def _events(text: str) -> Iterator[dict[str, Any]]:
    for session in f"\n{text}".split("\n@ ")[1:]:
        start = session.partition("\n")[0]
        for seq, (who, label, content) in enumerate(_TURN.findall(session)):
            said_at = datetime.fromisoformat(f"{start}Z") + timedelta(minutes=seq)
            yield {
                "session_id": start,
                "event_id": label or f"{start} {seq}",
                "seq": seq,
                "content": content.replace("\n  ", "\n"),
                "occurred_at": said_at.isoformat(),
                **({"role": who} if who.islower() else {"role": "user", "speaker": who}),
            }
