"""Turn keys and session names that come out the same whenever a conversation is imported."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor, Future

from pg_memory_cli.importing.stored import Stored, StoredTurn, Turn, fit_in, hashed, paired

_NAMES_TRIED = 8

Chat = tuple[str | None, list[Turn]]


def digest(*parts: object) -> str:
    return hashed("\0".join(map(str, parts)))


class TurnKeys:
    """Tells a session's turns apart by what they say, and by how often that was said before.

    A turn's place plays no part, so mending or dropping one message leaves the others' keys alone.
    """

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}

    def key(self, identity: str) -> str:
        said = hashed(identity)
        count = self._counts[said] = self._counts.get(said, 0) + 1
        return f"{said}.{count}"


class Sessions:
    """Finds the session of each conversation of one file, and fits its turns to those stored.

    One with no id is named by a digest of its opening, so it survives a renamed file and a
    conversation that grew. If another opened the same way and has the name, one more turn goes
    into it. If its opening was skipped last time, its session is found by its other turns.
    """

    def __init__(self, stored: Stored, sender: Executor) -> None:
        self._stored = stored
        self._sender = sender
        self._has_named: Future[bool] | None = None
        self._taken: set[str] = set()

    def look_ahead(self) -> Future[bool]:
        """Ask, in the background, if an earlier file named any. A first import looks up no more."""
        self._has_named = self._has_named or self._sender.submit(self._stored.has_named)
        return self._has_named

    def place(self, chats: Sequence[Chat]) -> list[str]:
        """Return each conversation's session."""
        candidates = [self._candidates(*chat) for chat in chats]
        stored = self._stored.sessions({name for names in candidates for name in names})
        return [
            self._choose(session_id, turns, names, stored)
            for (session_id, turns), names in zip(chats, candidates, strict=True)
        ]

    def _candidates(self, session_id: str | None, turns: list[Turn]) -> list[str]:
        """The sessions that may hold some of these turns under other ids, or under another name."""
        if session_id is not None:
            return [session_id] if any(turn.is_loose for turn in turns) else []
        if not self.look_ahead().result():
            return []
        return [*_names_for(turns), _last_name(turns), *sorted(self._stored.perhaps_within(turns))]

    def _choose(
        self,
        session_id: str | None,
        turns: list[Turn],
        candidates: list[str],
        stored: Mapping[str, list[StoredTurn]],
    ) -> str:
        alike = []
        for name in dict.fromkeys(candidates):
            if name in stored and name not in self._taken:
                pairs = paired(turns, stored[name])
                if session_id is not None or len(pairs) in (len(turns), len(stored[name])):
                    alike.append((len(turns) + len(stored[name]) - 2 * len(pairs), name, pairs))
        if alike:
            _, session_id, pairs = min(alike)
            fit_in(turns, pairs)
        elif session_id is None:
            free = (n for n in _names_for(turns) if n not in stored and n not in self._taken)
            session_id = next(free, None) or _last_name(turns)
        self._taken.add(session_id)
        return session_id


def _names_for(turns: Sequence[Turn]) -> Iterable[str]:
    """The names that a conversation may have. The first reaches to the user's first turn."""
    opening = 1 + next((n for n, turn in enumerate(turns) if turn.event["role"] == "user"), 0)
    for length in range(opening, min(opening + _NAMES_TRIED, len(turns) + 1)):
        yield _name(*(turn.key for turn in turns[:length]))


def _last_name(turns: Sequence[Turn]) -> str:
    """The name that only a conversation with the very same turns has."""
    return _name(*(turn.key for turn in turns), "whole")


def _name(*keys: str) -> str:
    return "chat-" + hashed("\0".join(keys))[:16]
