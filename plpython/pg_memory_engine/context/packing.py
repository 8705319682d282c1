"""Share a prompt's budget among its sections."""

from collections import deque
from typing import NamedTuple

import orjson

from pg_memory_engine.context.draft import HEADINGS, Draft
from pg_memory_engine.context.lines import Entry, Line, render

# Each of these may take its share before recalled memories take the rest.
SHARES = {"recent": 0.25, "standing": 0.12, "state": 0.1}
# Until everything has had its turn, an entry is cut to this share, or to the floor if that is more.
ENTRY_SHARE = 0.15
# In quarter tokens, as all costs are.
ENTRY_FLOOR = 240
# An entry is not cut to fewer characters than this just to use up the budget.
SHORTEST_CUT = 24
# The chance that a recalled memory is needed falls about as fast as this power of its rank.
RANK_DECAY = 1.5


class Packed(NamedTuple):
    """A prompt, its estimated tokens, and the ids of the memories in it."""

    prompt: str
    tokens: int
    shown: list[int]


def pack(entries: str, question: str, max_tokens: int) -> Packed:
    """Build the prompt from a JSON object of sections, each with its most wanted entry first."""
    given = orjson.loads(entries)
    budget, timezone = 4 * max_tokens, given["timezone"]
    limit = max(int(budget * ENTRY_SHARE), min(ENTRY_FLOOR, budget // 2))
    waiting = {
        name: deque(render(entry, timezone, limit) for entry in section)
        for name, section in _sections(given, question).items()
    }
    waiting["recalled"] = _by_worth(waiting["recalled"])
    draft = Draft(budget)
    _fill(draft, "recalled", waiting["recalled"], 0)
    for name, share in SHARES.items():
        _fill(draft, name, waiting[name], budget * share)
    for name in ("recalled", *SHARES):
        _fill(draft, name, waiting[name], budget)
    _restore_cuts(draft, timezone)
    for name in ("recalled", *SHARES):
        if waiting[name] and not draft.repeats(name, waiting[name][0].entry):
            line = render(waiting[name][0].entry, timezone, draft.room_in(name))
            if len(line.text) >= SHORTEST_CUT or not line.is_cut:
                draft.add(name, line)
    return Packed(draft.text(), max_tokens - draft.room // 4, draft.memory_ids())


def _sections(given: dict[str, list[Entry]], question: str) -> dict[str, list[Entry]]:
    """Leave out the question itself, and note which passage of a long recent turn was recalled."""
    sections = {name: given.get(name, []) for name in HEADINGS}
    asked = question.casefold().split()
    sections["recalled"] = [
        entry
        for entry in sections["recalled"]
        if entry["kind"] != "turn" or entry["text"].casefold().split(None, len(asked)) != asked
    ]
    passages = {entry["id"]: entry["text"] for entry in sections["recalled"]}
    for age, entry in enumerate(sections["recent"]):
        entry["place"] = -age
        entry["focus"] = passages.get(entry["id"], "")
    return sections


def _by_worth(ranked: deque[Line]) -> deque[Line]:
    """After the best memory, put first those that bring the most for their cost."""
    prices = [rank**RANK_DECAY * line.cost for rank, line in enumerate(ranked, 1)]
    order = sorted(range(len(ranked)), key=lambda index: index and prices[index])
    lines = list(ranked)
    return deque(lines[index] for index in order)


def _fill(draft: Draft, section: str, waiting: deque[Line], share: float) -> None:
    """Add lines in order until the share is spent. The first line may be larger than the share.

    A line that does not fit is passed over and stays waiting, except that the window has no gaps.
    """
    passed_over = []
    spent = 0
    while waiting and (not spent or spent + waiting[0].cost <= share):
        line = waiting.popleft()
        if draft.repeats(section, line.entry):
            continue
        if draft.add(section, line):
            spent += line.cost
            continue
        passed_over.append(line)
        if section == "recent":
            break
    waiting.extendleft(reversed(passed_over))


def _restore_cuts(draft: Draft, timezone: str) -> None:
    """Give what is left of the budget to the entries that were cut."""
    for name in ("recalled", *SHARES):
        for line in list(draft.sections[name].values()):
            if line.is_cut and line.entry["id"] in draft.sections[name]:
                draft.add(name, render(line.entry, timezone, line.cost + draft.room))
