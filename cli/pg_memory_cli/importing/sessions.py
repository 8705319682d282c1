"""Event ids and session names that come out the same whenever a conversation is imported."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import Any

import psycopg

_NAMES_TRIED = 8
_STORED = """
SELECT name, ARRAY(SELECT event_id FROM memory.history(%s, name, 1000000))
FROM unnest(%s::text[]) AS name
"""


def digest(*parts: object) -> str:
    text = "\0".join(map(str, parts))
    return hashlib.sha1(text.encode(errors="surrogatepass"), usedforsecurity=False).hexdigest()


class TurnKeys:
    """Tells a session's turns apart by what they say, and by how often that was said before.

    A turn's place plays no part, so mending or dropping one message leaves the others' keys alone.
    """

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def key(self, *identity: object) -> str:
        said = digest(*identity)
        self._counts[said] += 1
        return f"{said}.{self._counts[said]}"


class SessionNames:
    """Names the conversations of one file that have no id.

    A name is a digest of the opening, so it survives a renamed file and a conversation that grew.
    If another conversation opened the same way and has the name, one more turn goes into it.
    """

    def __init__(self, connection: psycopg.Connection[Any], namespace: str) -> None:
        self._connection = connection
        self._namespace = namespace
        self._taken: set[str] = set()

    def name(self, keys: Sequence[str], opening: int) -> str:
        """`keys` are those of the conversation's turns, and the first `opening` always count."""
        lengths = range(opening, min(opening + _NAMES_TRIED, len(keys) + 1))
        names = [_name(*keys[:length]) for length in lengths]
        names = [name for name in names if name not in self._taken] + [_name(*keys, "whole")]
        stored = self._connection.execute(_STORED, [self._namespace, names], prepare=False)
        free, alike = [], []
        for name, event_ids in stored:
            if not event_ids:
                free.append(name)
                continue
            ours, theirs = {digest(name, key) for key in keys}, set(event_ids)
            if ours <= theirs or ours >= theirs:
                alike.append((len(ours ^ theirs), name))
        chosen: str = min(alike)[1] if alike else (free or names[-1:])[0]
        self._taken.add(chosen)
        return chosen


def _name(*keys: str) -> str:
    return f"chat-{digest(*keys)[:16]}"
