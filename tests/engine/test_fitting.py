"""The benchmark's readers, on invented records in the published formats, and the weight fit."""

import gzip
import json
from datetime import UTC, datetime

import numpy as np
import pytest

from bench import datasets
from bench.fit.examples import Candidates, Example
from bench.fit.model import GREATEST, LEAST, START, fit, recall
from pg_memory_engine.search.weights import CONVERSATIONAL


def test_locomo_gives_speakers_captions_and_answerable_questions(tmp_path):
    turns = [
        {"speaker": "Ana", "dia_id": "D1:1", "text": "Look!", "blip_caption": "a red kayak"},
        {"speaker": "Rui", "dia_id": "D1:2", "text": "Nice."},
    ]
    record = {
        "sample_id": "one",
        "conversation": {"session_1": turns, "session_1_date_time": "4:05 pm on 2 March, 2024"},
        "qa": [
            {"question": "What did Ana show?", "evidence": ["D1:1; D1:2"], "category": 1},
            {"question": "What did Rui show?", "evidence": ["D1:1"], "category": 5},
            {"question": "Why?", "evidence": [], "category": 3},
        ],
    }
    (tmp_path / "locomo10.json").write_text(json.dumps([record]))
    (conversation,) = datasets.load(tmp_path)["locomo"]
    (question,) = conversation.questions
    assert conversation.events[0]["content"] == "Look! a red kayak"
    assert question.asked_at == datetime(2024, 3, 3, 16, 5, 1, tzinfo=UTC)
    assert question.recall(["D1:2", "D9:9"]) == 0.5


def test_longmemeval_events_do_not_give_the_answer_away(tmp_path):
    record = {
        "question_id": "one",
        "question_type": "single-session-user",
        "question": "What do I paddle?",
        "question_date": "2024/03/01 (Fri) 09:00",
        "haystack_dates": ["2024/03/02 (Sat) 10:00", "2024/02/01 (Thu) 10:00"],
        "haystack_session_ids": ["other", "answer_1"],
        "haystack_sessions": [
            [{"role": "user", "content": "Hello."}],
            [{"role": "user", "content": "I have a kayak.", "has_answer": True}],
        ],
    }
    (tmp_path / "longmemeval_s.json.gz").write_bytes(gzip.compress(json.dumps([record]).encode()))
    (conversation,) = datasets.load(tmp_path)["longmemeval"]
    (question,) = conversation.questions
    assert "answer" not in json.dumps(conversation.events)
    assert question.evidence == {conversation.events[1]["event_id"]}
    assert question.asked_at == datetime(2024, 3, 2, 10, tzinfo=UTC)


def test_a_folder_without_data_is_an_error(tmp_path):
    with pytest.raises(FileNotFoundError, match="locomo"):
        datasets.load(tmp_path)


def test_the_fit_finds_the_signal_that_marks_the_evidence():
    random, telling = np.random.default_rng(0), CONVERSATIONAL.index("about_then")
    examples = []
    for _ in range(40):
        signals = random.random((80, len(CONVERSATIONAL)), np.float32)
        signals[:, [telling, CONVERSATIONAL.index("exact")]] = 0
        signals[0, telling] = 1
        pool = Candidates(signals, np.arange(80) == 0)
        examples.append(Example(1, pool, pool))
    weights = fit([examples])
    before, after = (np.mean([recall(e.whole, 1, w) for e in examples]) for w in (START, weights))
    assert before < 0.5 < 0.8 < after
    assert np.array_equal(weights.clip(LEAST, GREATEST), weights)
