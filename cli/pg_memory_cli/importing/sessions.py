"""Event ids and session names that come out the same whenever a conversation is imported."""

from collections.abc import Mapping, Sequence
from hashlib import sha1
from typing import Any

import psycopg

_NAMES_TRIED = 8
STORED_EVENTS = """
SELECT name, ARRAY(SELECT event_id FROM memory.history(%s, name, 1000000))
FROM unnest(%s::text[]) AS name
"""


def _hashed(text: str) -> str:
    return sha1(text.encode("utf-8", "surrogatepass"), usedforsecurity=False).hexdigest()


def digest(*parts: object) -> str:
    return _hashed("\0".join(map(str, parts)))


def event_id_of(session_id: str, key: str) -> str:
    return _hashed(f"{session_id}\0{key}")


class TurnKeys:
    """Tells a session's turns apart by what they say, and by how often that was said before.

    A turn's place plays no part, so mending or dropping one message leaves the others' keys alone.
    """

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}

    def key(self, identity: str) -> str:
        said = _hashed(identity)
        count = self._counts[said] = self._counts.get(said, 0) + 1
        return f"{said}.{count}"


class SessionNames:
    """Names the conversations of one file that have no id.

    A name is a digest of the opening, so it survives a renamed file and a conversation that grew.
    If another conversation opened the same way and has the name, one more turn goes into it.
    """

    def __init__(self, connection: psycopg.Connection[Any], namespace: str) -> None:
        self._connection = connection
        self._namespace = namespace
        self._taken: set[str] = set()

    def names(self, conversations: Sequence[tuple[Sequence[str], int]]) -> list[str]:
        """Each is the keys of its turns, and how many of the first always count."""
        candidates = [names_for(keys, opening) for keys, opening in conversations]
        asked = list({name for names in candidates for name in names})
        if not asked:
            return []
        found = self._connection.execute(STORED_EVENTS, [self._namespace, asked], prepare=False)
        stored = dict(found.fetchall())
        return [
            self._choose(keys, names, stored)
            for (keys, _), names in zip(conversations, candidates, strict=True)
        ]

    def _choose(
        self, keys: Sequence[str], names: list[str], stored: Mapping[str, list[str]]
    ) -> str:
        names = [name for name in names[:-1] if name not in self._taken] + names[-1:]
        free, alike = [], []
        for name in names:
            event_ids = stored[name]
            if not event_ids:
                free.append(name)
                continue
            ours, theirs = {event_id_of(name, key) for key in keys}, set(event_ids)
            if ours <= theirs or ours >= theirs:
                alike.append((len(ours ^ theirs), name))
        chosen: str = min(alike)[1] if alike else (free or names[-1:])[0]
        self._taken.add(chosen)
        return chosen


def names_for(keys: Sequence[str], opening: int) -> list[str]:
    """The names that a conversation may have, the shortest opening first."""
    lengths = range(opening, min(opening + _NAMES_TRIED, len(keys) + 1))
    return [*(_name(*keys[:length]) for length in lengths), _name(*keys, "whole")]


def _name(*keys: str) -> str:
    return "chat-" + _hashed("\0".join(keys))[:16]
