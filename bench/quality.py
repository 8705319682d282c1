"""How much of each question's evidence comes back, through SQL."""

from collections.abc import Callable, Iterator
from statistics import mean

from bench import scale
from bench.datasets import Conversation, Question
from bench.fit.vectors import VectorCache
from bench.report import Table
from bench.stand import Stand
from pg_memory_engine.context.tokens import quarters

# An episode or a summary names dozens of turns, and would flatter the figures.
SPECIFIC = "kind NOT IN ('episode', 'summary')"


def locomo(stand: Stand) -> Iterator[Table]:
    yield _measure(stand, "locomo", stand.sets["locomo"])


def longmemeval(stand: Stand) -> Iterator[Table]:
    if talks := stand.sets.get("longmemeval"):
        yield _measure(stand, "longmemeval", talks[:: max(len(talks) // stand.histories, 1)])


def _measure(stand: Stand, name: str, talks: list[Conversation]) -> Table:
    def share(found: Callable[[str, Question], list[str]]) -> float:
        return mean(q.recall(found(talk.name, q)) for talk in talks for q in talk.questions)

    def recalled(kinds: list[str] | None, ranking: str = "default") -> float:
        query = (
            "SELECT unnest(event_ids) FROM memory.recall("
            f"%s, %s, kinds => %s, as_of => %s, ranking => %s) WHERE {SPECIFIC}"
        )
        return share(
            lambda namespace, q: [
                row[0] for row in stand.rows(query, namespace, q.text, kinds, q.asked_at, ranking)
            ]
        )

    def in_context(namespace: str, question: Question) -> list[str]:
        query = "SELECT recall_id FROM memory.context(%s, %s)"
        shown = stand.value(
            "SELECT memory_ids FROM memory.recalls WHERE namespace = %s AND recall_id = %s",
            *(namespace, stand.value(query, namespace, question.text)),
        )
        query = (
            "SELECT unnest(event_ids) FROM memory.memories"
            f" WHERE namespace = %s AND id = ANY(%s) AND {SPECIFIC}"
        )
        return [row[0] for row in stand.rows(query, namespace, shown)]

    _load(stand, talks)
    rows: list[tuple[str, object]] = [
        ("questions", sum(len(talk.questions) for talk in talks)),
        ("evidence recall@10, turns", recalled(["turn"])),
        ("the same with the `classic` ranking", recalled(["turn"], "classic")),
    ]
    stand.consolidate()
    stand.embed()
    history = mean(sum(quarters(e["content"]) for e in talk.events) / 4 for talk in talks)
    rows += [
        ("after consolidation: turns", recalled(["turn"])),
        ("after consolidation: all kinds mixed", recalled(None)),
        ("evidence kept by `context` in 2,000 tokens", share(in_context)),
        ("tokens in a whole history", history),
    ]
    return Table(name, ["", name], rows)


def _load(stand: Stand, talks: list[Conversation]) -> None:
    for talk in talks:
        stand.stage(talk.name, talk.events)
        if stand.vectors and (waiting := scale.index_words(stand.db, talk.name)):
            ordinals, _, texts = zip(*waiting, strict=True)
            vectors = VectorCache(stand.vectors).vectors(texts)
            scale.write_vectors(stand.db, talk.name, list(ordinals), vectors)
    stand.embed()
    stand.vacuum()
