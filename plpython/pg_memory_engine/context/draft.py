"""A prompt in the making, which keeps within its budget and says nothing twice."""

from collections import defaultdict

from pg_memory_engine.context.lines import Entry, Line
from pg_memory_engine.context.tokens import quarters

# In the order of the prompt.
HEADINGS = {
    "standing": "## Standing facts and preferences\n",
    "recalled": "## Recalled memories\n",
    "state": "## Session state\n",
    "recent": "## Recent conversation\n",
}

_Id = int | str


class Draft:
    """The chosen lines, at most one for each memory. Costs are in quarter tokens."""

    def __init__(self, budget: int) -> None:
        self.room = budget
        self.sections: dict[str, dict[_Id, Line]] = {name: {} for name in HEADINGS}
        self._section_of: dict[_Id, str] = {}
        self._by_wording: dict[tuple[str | None, str], _Id] = {}
        self._derived_from: defaultdict[_Id, list[_Id]] = defaultdict(list)

    def room_in(self, section: str) -> int:
        """Return what a new line may cost there. The first one also pays for the heading."""
        return self.room - (0 if self.sections[section] else quarters(HEADINGS[section]))

    def repeats(self, section: str, entry: Entry) -> bool:
        """Say whether the prompt has this already. The window always has all its turns."""
        if section in ("recent", "state"):
            return False
        return (
            entry["id"] in self._section_of
            or self._by_wording.get(_wording(entry)) in self._section_of
            or any(_covers(self._line(turn), entry) for turn in entry.get("turns", ()))
        )

    def add(self, section: str, line: Line) -> bool:
        """Add a line if it fits, in place of those that it makes redundant."""
        entry = line.entry
        redundant = self._made_redundant_by(line)
        if line.cost > self.room_in(section) + sum(old.cost for old in redundant):
            return False
        for old in redundant:
            self._remove(old.entry["id"])
        self.room = self.room_in(section) - line.cost
        self.sections[section][entry["id"]] = line
        self._section_of[entry["id"]] = section
        if section != "state":
            self._by_wording[_wording(entry)] = entry["id"]
        for turn in entry.get("turns", ()):
            self._derived_from[turn].append(entry["id"])
        return True

    def text(self) -> str:
        """Return the prompt. Recalled memories and the window each run from old to new."""
        lines = {name: list(chosen.values()) for name, chosen in self.sections.items()}
        lines["recalled"].sort(key=lambda line: (line.entry["at"], line.entry["id"]))
        lines["recent"].sort(key=lambda line: line.entry["place"])
        return "".join(
            HEADINGS[name] + "".join(line.printed for line in chosen)
            for name, chosen in lines.items()
            if chosen
        )

    def memory_ids(self) -> list[int]:
        return [shown for shown in self._section_of if isinstance(shown, int)]

    def _line(self, shown: _Id) -> Line | None:
        return self.sections[self._section_of[shown]][shown] if shown in self._section_of else None

    def _made_redundant_by(self, line: Line) -> list[Line]:
        entry = line.entry
        ids = {entry["id"]}
        twin = self._by_wording.get(_wording(entry), entry["id"])
        if entry["kind"] == "turn" and self._section_of.get(twin) != "recent":
            ids.add(twin)
        for derived in self._derived_from.get(entry["id"], ()):
            if (old := self._line(derived)) and _covers(line, old.entry):
                ids.add(derived)
        return [old for shown in ids if (old := self._line(shown))]

    def _remove(self, shown: _Id) -> None:
        section = self._section_of.pop(shown)
        self.room += self.sections[section].pop(shown).cost
        if not self.sections[section]:
            self.room += quarters(HEADINGS[section])


def _wording(entry: Entry) -> tuple[str | None, str]:
    """Two people who say the same words have said two things."""
    return entry.get("name") if entry["kind"] == "turn" else None, entry["text"].strip()


def _covers(turn: Line | None, derived: Entry) -> bool:
    """Say whether a turn, as it is shown, has what was derived from it.

    A turn that is marked as outdated cannot stand for a fact of it that still holds.
    """
    if turn is None or "span" not in derived:
        return turn is not None
    whole = turn.entry.get("whole", True) and not turn.is_cut
    return not turn.entry.get("outdated") and (whole or derived["span"] in turn.text)
