"""Event ids and session names that come out the same whenever a conversation is imported."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor, Future
from hashlib import sha1
from typing import Any, LiteralString

import psycopg

_NAMES_TRIED = 8
ANY_NAMED = """
SELECT FROM memory.memories WHERE namespace = %s AND kind = 'turn' AND session_id ^@ 'chat-' LIMIT 1
"""
# One scan for all names. A call of `history` for each took as long as staging the turns.
_STORED_EVENTS = """
SELECT session_id, array_agg(event_ids[1]) FROM memory.memories
WHERE namespace = %s AND kind = 'turn' AND session_id = ANY(string_to_array(%s, ' '))
GROUP BY session_id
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

    def __init__(
        self, connection: psycopg.Connection[Any], namespace: str, sender: Executor
    ) -> None:
        self._connection = connection
        self._namespace = namespace
        self._sender = sender
        self._any_named: Future[list[Any]] | None = None
        self._taken: set[str] = set()

    def look_ahead(self) -> Future[list[Any]]:
        """Ask, in the background, if an earlier file named any. A first import looks up no more."""
        self._any_named = self._any_named or self._sender.submit(self._ask, ANY_NAMED)
        return self._any_named

    def names(self, conversations: Sequence[tuple[Sequence[str], int]]) -> list[str]:
        """Each is the keys of its turns, and how many of the first always count."""
        candidates = [_names_for(keys, opening) for keys, opening in conversations]
        stored = {}
        if candidates and self.look_ahead().result():
            asked = " ".join({name for names in candidates for name in names})
            stored = dict(self._ask(_STORED_EVENTS, asked))
        return [
            self._choose(keys, names, stored)
            for (keys, _), names in zip(conversations, candidates, strict=True)
        ]

    def _ask(self, query: LiteralString, *arguments: str) -> list[Any]:
        found = self._connection.execute(query, [self._namespace, *arguments], prepare=False)
        return found.fetchall()

    def _choose(
        self, keys: Sequence[str], names: list[str], stored: Mapping[str, list[str]]
    ) -> str:
        names = [name for name in names[:-1] if name not in self._taken] + names[-1:]
        free, alike = [], []
        for name in names:
            if name not in stored:
                free.append(name)
                continue
            ours, theirs = {event_id_of(name, key) for key in keys}, set(stored[name])
            if ours <= theirs or ours >= theirs:
                alike.append((len(ours ^ theirs), name))
        chosen: str = min(alike)[1] if alike else (free or names[-1:])[0]
        self._taken.add(chosen)
        return chosen


def _names_for(keys: Sequence[str], opening: int) -> list[str]:
    """The names that a conversation may have, the shortest opening first."""
    lengths = range(opening, min(opening + _NAMES_TRIED, len(keys) + 1))
    return [*(_name(*keys[:length]) for length in lengths), _name(*keys, "whole")]


def _name(*keys: str) -> str:
    return "chat-" + _hashed("\0".join(keys))[:16]
