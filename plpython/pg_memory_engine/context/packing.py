"""Choose what goes into a prompt of bounded size, so that nothing is said twice."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import orjson

from pg_memory_engine.context.lines import Entry, render
from pg_memory_engine.context.tokens import quarters

# In the order of the prompt.
HEADINGS = {
    "standing": "## Standing facts and preferences\n",
    "recalled": "## Recalled memories\n",
    "state": "## Session state\n",
    "recent": "## Recent conversation\n",
}
# Each section in turn may fill the prompt up to this share. What is left goes round again.
FILL_UP_TO = {"recent": 0.25, "state": 0.35, "recalled": 0.82, "standing": 1.0}
# No entry takes more than this share, unless that is less than the floor (in quarter tokens).
ENTRY_SHARE = 0.15
ENTRY_FLOOR = 240


class Packed(NamedTuple):
    """A prompt, its estimated tokens, and the ids of the memories in it."""

    prompt: str
    tokens: int
    shown: list[int]


@dataclass
class _Prompt:
    timezone: str
    entry_limit: int
    question: str
    used: int = 0
    lines: dict[str, list[str]] = field(default_factory=lambda: {name: [] for name in HEADINGS})
    shown: dict[int, str] = field(default_factory=dict)
    said: set[tuple[str | None, str]] = field(default_factory=set)

    def fill(self, section: str, entries: deque[Entry], limit: float) -> None:
        """Add entries in order, until one does not fit."""
        while entries:
            entry = entries[0]
            if not self._repeats(section, entry):
                line, text = render(entry, self.timezone, self.entry_limit)
                cost = quarters(line if self.lines[section] else HEADINGS[section] + line)
                if self.used + cost > limit:
                    return
                self.used += cost
                self.lines[section].append(line)
                if "id" in entry:
                    self.shown.setdefault(entry["id"], text)
                    self.said.add((entry.get("who"), text))
            entries.popleft()

    def _repeats(self, section: str, entry: Entry) -> bool:
        if "id" not in entry:
            return False
        # A long turn that is shown cut short may still be recalled by a later passage.
        if entry["id"] in self.shown and entry["text"][:80] in self.shown[entry["id"]]:
            return True
        if section == "recent":
            return False
        text = entry["text"]
        return (
            (entry["kind"] == "turn" and text.strip() == self.question)
            or (entry.get("who"), text) in self.said
            or any(turn in self.shown for turn in entry.get("turns") or ())
        )


def pack(entries: str, question: str, max_tokens: int) -> Packed:
    """Build the prompt from a JSON object of sections, each best first (`recent`: oldest first)."""
    given = orjson.loads(entries)
    queues: dict[str, deque[Entry]] = {name: deque(given[name] or ()) for name in HEADINGS}
    queues["recent"].reverse()
    budget = 4 * max_tokens
    entry_limit = max(int(budget * ENTRY_SHARE), min(ENTRY_FLOOR, budget // 2))
    prompt = _Prompt(given["timezone"], entry_limit, question.strip())
    for section, share in FILL_UP_TO.items():
        prompt.fill(section, queues[section], budget * share)
    for section in ("recalled", "state", "recent"):
        prompt.fill(section, queues[section], budget)
    prompt.lines["recent"].reverse()
    text = "".join(HEADINGS[name] + "".join(lines) for name, lines in prompt.lines.items() if lines)
    return Packed(text, -(-prompt.used // 4), list(prompt.shown))
