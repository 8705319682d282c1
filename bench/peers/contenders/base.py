"""What the benchmark asks of a contender. Each runs in a process and a database of its own."""

from abc import ABC, abstractmethod
from typing import Any

Event = dict[str, Any]
K = 10
DIMENSIONS = 384
FLOAT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


class Contender(ABC):
    @abstractmethod
    def load(self, namespace: str, events: list[Event]) -> None:
        """Make whole sessions searchable by meaning, in the fastest way that there is."""

    @abstractmethod
    def add(self, namespace: str, event: Event) -> None:
        """Write one turn durably."""


class Searching(Contender):
    @abstractmethod
    def search(self, namespace: str, query: str, asked_at: str) -> list[str]:
        """Return the event ids of the best `K` turns."""


class Staging(Contender):
    """One whose `add` only stages a turn, and leaves the rest to cells."""

    @abstractmethod
    def embed(self) -> None:
        """Run the realtime cell."""

    @abstractmethod
    def consolidate(self) -> None:
        """Consolidate every session, and embed what comes of it."""

    def add_and_embed(self, namespace: str, event: Event) -> None:
        self.add(namespace, event)
        self.embed()


def spoken(event: Event) -> str:
    """A turn for a store that ranks by text alone. Questions name the speaker, so it does too."""
    return f"{event['speaker']}: {event['content']}"
