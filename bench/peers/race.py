"""Put every contender through the same work."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from statistics import mean

from bench.datasets import Conversation
from bench.peers.contenders.base import Event
from bench.peers.workers import Timed, Worker, in_turns
from bench.stand import TYPICAL_TURNS
from bench.timing import WARM_UP, percentiles
from pg_memory_cli.common import note

SESSIONS_IN_A_BLOCK = 5
ADDS = 100
EMBEDDED_ADDS = 30
ByName = dict[str, float]


@dataclass(frozen=True)
class Figures:
    """Times are medians in milliseconds, and rates are turns a second."""

    recall: ByName
    search: ByName
    add: ByName
    add_and_embed: ByName
    load: ByName
    consolidate: ByName


def race(workers: Sequence[Worker], talks: Sequence[Conversation]) -> Figures:
    """Searches are timed in the first conversation loaded: no one has other tenants to skip yet."""
    typical, *others = sorted(talks, key=lambda talk: abs(len(talk.events) - TYPICAL_TURNS))
    _warm_up(workers, typical)
    loads: dict[str, list[Timed]] = defaultdict(list)
    answers: dict[str, list[Timed]] = defaultdict(list)
    for talk in typical, *others:
        note(f"{talk.name}: {len(talk.events)} turns, {len(talk.questions)} questions ...")
        for name, timed in _load(workers, talk).items():
            loads[name] += timed
        for name, timed in _ask(workers, talk).items():
            answers[name] += timed
    questions = [question for talk in (typical, *others) for question in talk.questions]
    turns = sum(len(talk.events) for talk in talks)

    note("Consolidating, then adding single turns ...")
    consolidations = in_turns(workers, "consolidate", [()])
    adds = _add(workers, "add", typical, ADDS)
    in_turns(workers, "embed", [()])
    embedded_adds = _add(workers, "add_and_embed", typical, EMBEDDED_ADDS)
    return Figures(
        recall={
            name: mean(q.recall(found.result) for q, found in zip(questions, timed, strict=True))
            for name, timed in answers.items()
        },
        search=_medians({name: timed[: len(typical.questions)] for name, timed in answers.items()}),
        add=adds,
        add_and_embed=adds | embedded_adds,
        load=_rates(loads, turns),
        consolidate=_rates(consolidations, turns),
    )


def _warm_up(workers: Sequence[Worker], talk: Conversation) -> None:
    """Load every model."""
    in_turns(workers, "load", [("warm-up", talk.events[:WARM_UP])])
    in_turns(workers, "consolidate", [()])


def _load(workers: Sequence[Worker], talk: Conversation) -> dict[str, list[Timed]]:
    sessions = [list(turns) for _, turns in groupby(talk.events, itemgetter("session_id"))]
    blocks = [
        [event for session in sessions[first : first + SESSIONS_IN_A_BLOCK] for event in session]
        for first in range(0, len(sessions), SESSIONS_IN_A_BLOCK)
    ]
    timed = in_turns(workers, "load", [(talk.name, events) for events in blocks], block=1)
    for worker in workers:
        worker.vacuum()
    return timed


def _ask(workers: Sequence[Worker], talk: Conversation) -> dict[str, list[Timed]]:
    calls = [(talk.name, q.text, q.asked_at.isoformat()) for q in talk.questions]
    in_turns(workers, "search", calls[:WARM_UP])
    return in_turns(workers, "search", calls)


def _add(workers: Sequence[Worker], method: str, talk: Conversation, samples: int) -> ByName:
    events: list[Event] = talk.events[: WARM_UP + samples]
    timed = in_turns(workers, method, [(method, event) for event in events])
    return _medians({name: calls[WARM_UP:] for name, calls in timed.items()})


def _medians(timed: dict[str, list[Timed]]) -> ByName:
    return {
        name: percentiles([1000 * call.seconds for call in calls]).p50
        for name, calls in timed.items()
    }


def _rates(timed: dict[str, list[Timed]], turns: int) -> ByName:
    return {name: turns / sum(call.seconds for call in calls) for name, calls in timed.items()}
