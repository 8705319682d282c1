"""What earlier imports stored, and which turns of a file those are."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from hashlib import sha1, sha256
from typing import Any, NamedTuple

import psycopg
from psycopg.rows import args_row

from pg_memory_cli.importing.messages import JsonObject
from pymem_shim._arguments import storable

ANY_NAMED = """
SELECT FROM memory.memories WHERE namespace = %s AND kind = 'turn' AND session_id ^@ 'chat-' LIMIT 1
"""
# One scan for all names. A call of `history` for each took as long as staging the turns.
_TURNS = """
SELECT session_id, event_ids[1], effective_from, role, speaker, sha256(convert_to(content, 'UTF8'))
FROM memory.memories WHERE namespace = %s AND kind = 'turn' AND session_id = ANY(%s)
ORDER BY effective_from, id
"""
# Not a prompt, which many sessions share.
_LONGEST_TURNS = """
SELECT sha256(convert_to(content, 'UTF8')), array_agg(session_id) FROM (
    SELECT DISTINCT ON (session_id) session_id, content FROM memory.memories
    WHERE namespace = %s AND kind = 'turn' AND session_id ^@ 'chat-'
    ORDER BY session_id, role IN ('system', 'developer'), octet_length(content) DESC
) AS longest GROUP BY 1
"""
_TICK = timedelta(microseconds=1)


def hashed(text: str) -> str:
    return sha1(text.encode("utf-8", "surrogatepass"), usedforsecurity=False).hexdigest()


def event_id_of(session_id: str, key: str) -> str:
    return hashed(f"{session_id}\0{key}")


@dataclass(slots=True)
class Turn:
    """A turn of a file. A loose one's key leans on an earlier message, which mending may change."""

    place: str
    key: str
    event: JsonObject
    is_loose: bool

    def words(self) -> bytes:
        return sha256(storable(self.event["content"]).encode()).digest()


class StoredTurn(NamedTuple):
    session_id: str
    event_id: str
    time: datetime
    role: str
    speaker: str | None
    words: bytes


Pairs = dict[int, StoredTurn]  # By the place of the file's turn in its conversation.


class Stored:
    def __init__(self, connection: psycopg.Connection[Any], namespace: str) -> None:
        self._connection = connection
        self._namespace = namespace

    def has_named(self) -> bool:
        """Whether any conversation without an id was imported."""
        return bool(self._connection.execute(ANY_NAMED, [self._namespace], prepare=False).rowcount)

    def sessions(self, names: Collection[str]) -> dict[str, list[StoredTurn]]:
        found: dict[str, list[StoredTurn]] = {}
        # The database refuses the others when they are staged, and they are reported then.
        if asked := [name for name in names if name == storable(name)]:
            cursor = self._connection.cursor(binary=True, row_factory=args_row(StoredTurn))
            for turn in cursor.execute(_TURNS, [self._namespace, asked], prepare=False):
                found.setdefault(turn.session_id, []).append(turn)
        return found

    def perhaps_within(self, turns: Iterable[Turn]) -> set[str]:
        """The sessions that an import named, and whose longest turn is among these."""
        return {name for turn in turns for name in self._by_longest.get(turn.words(), ())}

    @cached_property
    def _by_longest(self) -> dict[bytes, list[str]]:
        found = self._connection.execute(_LONGEST_TURNS, [self._namespace], prepare=False)
        return dict(found.fetchall())


def paired(turns: Sequence[Turn], stored: Sequence[StoredTurn]) -> Pairs:
    """The turns that a session has under their own ids.

    If all its other turns are loose ones of the file too, it holds what an import took before the
    file was mended, and they are paired by their words.
    """
    others = {turn.event_id: turn for turn in stored}
    by_id: Pairs = {}
    for at, turn in enumerate(turns):
        event_id = turn.event.get("event_id") or event_id_of(stored[0].session_id, turn.key)
        if twin := others.pop(str(event_id), None):
            by_id[at] = twin
    if not others or len(others) > len(turns) - len(by_id):
        return by_id
    by_words: defaultdict[object, deque[StoredTurn]] = defaultdict(deque)
    for twin in others.values():
        by_words[twin.role, twin.speaker, twin.words].append(twin)
    pairs = dict(by_id)
    for at, turn in enumerate(turns):
        if turn.is_loose and at not in by_id:
            speaker = str(turn.event.get("speaker", "")) or None
            if twins := by_words.get((turn.event["role"], speaker, turn.words())):
                pairs[at] = twins.popleft()
    return pairs if len(pairs) == len(stored) else by_id


def fit_in(turns: Sequence[Turn], pairs: Pairs) -> None:
    """Give stored turns their ids, and a new one with no time its place before the next of them."""
    following = None
    for at in reversed(range(len(turns))):
        if at in pairs:
            following = pairs[at]
            turns[at].event["event_id"] = following.event_id
        elif following:
            turns[at].event.setdefault("occurred_at", (following.time - _TICK).isoformat())
