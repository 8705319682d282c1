"""Evidence recall on the project's own sample. It is small, so only the first three rows count."""

import re
from datetime import datetime, timedelta
from pathlib import Path
from statistics import fmean

import pytest

from tests.support.tenant import run_cells, run_realtime

SAMPLE = Path(__file__).with_name("recall_sample.txt").read_text()
TURN = re.compile(r"(\w+): (?:\[(\w+)\] )?(.*)")
QUESTION = re.compile(r"^\? (.*) \[(.*)\]$", re.MULTILINE)


def events_in(text):
    for session in text.split("\n@ ")[1:]:
        start, *lines = session.splitlines()
        for seq, turn in enumerate(filter(None, map(TURN.match, lines))):
            who, label, content = turn.groups()
            said_at = datetime.fromisoformat(f"{start}Z") + timedelta(minutes=seq)
            yield {
                "session_id": start,
                "event_id": label or f"{start} {seq}",
                "content": content,
                "occurred_at": said_at.isoformat(),
                "role" if who.islower() else "speaker": who,
            }


def evidence_recall(tenant, text, **options):
    shares = []
    for query, labels in QUESTION.findall(text):
        found = {id for row in tenant.recall(query, k=3, **options) for id in row.event_ids}
        shares.append(fmean(label in found for label in labels.split()))
    return fmean(shares)


@pytest.mark.parametrize(("name", "floor"), [("friends", 0.8), ("coding", 0.85)])
def test_the_default_ranking_finds_the_evidence(tenant, name, floor):
    (text,) = (part for part in SAMPLE.split("\n= ") if part.startswith(name))
    tenant.stage_all(events_in(text))
    run_realtime(tenant.db)
    from_turns = evidence_recall(tenant, text)
    assert from_turns >= floor
    assert from_turns > evidence_recall(tenant, text, ranking="classic")

    run_cells(tenant.db)
    assert evidence_recall(tenant, text) >= evidence_recall(tenant, text, kinds=["turn"]) >= floor
