"""Evidence recall on the project's own sample. It is small, so only the first three rows count."""

from statistics import fmean

import pytest

from bench import invented
from tests.support.tenant import run_cells, run_realtime


def evidence_recall(tenant, questions, **options):
    return fmean(
        question.recall(
            [id for row in tenant.recall(question.text, k=3, **options) for id in row.event_ids]
        )
        for question in questions
    )


@pytest.mark.parametrize(("kind", "floor"), [("messaging", 0.8), ("technical", 0.85)])
def test_the_default_ranking_finds_the_evidence(tenant, kind, floor):
    (sample,) = invented.load("quick")[kind]
    tenant.stage_all(sample.events)
    run_realtime(tenant.db)
    from_turns = evidence_recall(tenant, sample.questions)
    assert from_turns >= floor
    assert from_turns > evidence_recall(tenant, sample.questions, ranking="classic")

    run_cells(tenant.db)
    turns_only = evidence_recall(tenant, sample.questions, kinds=["turn"])
    assert evidence_recall(tenant, sample.questions) >= turns_only >= floor
