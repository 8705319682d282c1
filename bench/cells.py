"""Throughput of the write path and the cells, and freshness under pg_cron."""

import json
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from bench import scale
from bench.report import Table
from bench.stand import Stand
from bench.timing import cpu_seconds, percentiles, seconds

EMBEDDED_TURNS = 1500
DOCUMENT_BYTES = 20_000_000
IDLE_SECONDS = 20


def throughput(stand: Stand) -> Iterator[Table]:
    stand.consolidate()
    stand.embed()
    tenth = stand.turns[: len(stand.turns) // 10]
    rows = [
        ["`stage_many`, batches of 1,000, events/s", _stage_many(stand), "20,000"],
        ["realtime cell, one worker, turns/s", _realtime(stand, 1), ""],
        ["realtime cell, two workers, turns/s", _realtime(stand, 2), "near double"],
    ]
    _consolidate(stand, tenth[:20])  # loads the parser
    for events in (tenth, stand.turns):
        alone, embedded = _consolidate(stand, events)
        rows += [
            [f"consolidate cell, {len(events):,} turns, turns/s", alone, "190"],
            ["the same with its facts and episodes embedded", embedded, ""],
        ]
    yield Table("throughput", ["", "measured", "target"], rows)


def _stage_many(stand: Stand) -> float:
    events = [
        turn | {"session_id": f"{copy} {turn['session_id']}"}
        for copy in range(10)
        for turn in stand.turns
    ]
    batches = [json.dumps(events[at : at + 1000]) for at in range(0, len(events), 1000)]
    query = "SELECT memory.stage_many('bulk', %s)"
    took = seconds(lambda: [stand.value(query, batch) for batch in batches])
    stand.forget("bulk")
    stand.vacuum()
    return len(events) / took


def _realtime(stand: Stand, workers: int) -> float:
    connections = [stand.connect() for _ in range(workers)]
    for db in connections:
        db.execute("SELECT memory.embed('load the model')")
    events = stand.turns[:EMBEDDED_TURNS]
    stand.stage("embedding", events)

    def work(db: scale.Database) -> None:
        with db:
            db.execute("CALL memory.run_realtime()")

    with ThreadPoolExecutor(workers) as threads:
        took = seconds(lambda: list(threads.map(work, connections)))
    stand.forget("embedding")
    return len(events) / took


def _consolidate(stand: Stand, events: list[dict[str, Any]]) -> tuple[float, float]:
    stand.stage("consolidating", events)
    scale.index_words(stand.db, "consolidating")
    stand.db.execute("DELETE FROM memory_private.task WHERE namespace = 'consolidating'")
    alone = seconds(stand.consolidate)
    embedding = seconds(stand.embed)
    stand.forget("consolidating")
    return len(events) / alone, len(events) / (alone + embedding)


def freshness(stand: Stand) -> Iterator[Table]:
    stand.embed()
    stand.db.execute("SELECT memory.schedule(consolidate => '0 0 1 1 *')")
    try:
        _until_embedded(stand, 0)
        pid = stand.value(
            "SELECT pid FROM pg_stat_activity"
            " WHERE query LIKE 'CALL memory.serve_realtime%%' AND datname = current_database()"
        )
        quiet = percentiles([_until_embedded(stand, n) for n in range(60)])
        before = cpu_seconds(pid)
        time.sleep(IDLE_SECONDS)
        idle = 100 * (cpu_seconds(pid) - before) / IDLE_SECONDS

        draw = random.Random(0)
        paragraphs = (draw.choice(stand.turns)["content"] for _ in range(DOCUMENT_BYTES // 100))
        document = "\n\n".join(paragraphs)[:DOCUMENT_BYTES]
        adding = seconds(lambda: stand.memory.add_document("filings", "big", document))
        busy = percentiles([_until_embedded(stand, n) for n in range(40)])
    finally:
        stand.db.execute("SELECT memory.unschedule()")
        stand.forget("filings")
        stand.forget("fresh")
    rows = [
        ["staged to embedded under pg_cron, p50 ms", quiet.p50, ""],
        ["the same, p95", quiet.p95, "under 1,000"],
        ["the same, p95, while another tenant's 20 MB document loads", busy.p95, "under 1,000"],
        ["`add_document` of those 20 MB, ms", 1000 * adding, ""],
        ["idle cell, % of a core", idle, "under 1"],
    ]
    yield Table("freshness", ["", "measured", "target"], rows)


def _until_embedded(stand: Stand, number: int) -> float:
    time.sleep(random.uniform(0, 0.2))  # out of step with the cell's polling
    start = time.perf_counter()
    stand.memory.stage("fresh", "s", "user", stand.text(number))
    waiting = "SELECT EXISTS (SELECT FROM memory_private.task WHERE namespace = 'fresh')"
    while stand.value(waiting):
        time.sleep(0.005)
    return 1000 * (time.perf_counter() - start)
