"""The scorer with the default weights, given what SQL would fetch. Tests set the cosines."""

import json
import math
import random
from pathlib import Path

import numpy as np
import pytest

from pg_memory_engine.search.indexing import index_batch
from pg_memory_engine.search.postings import BLOCK_BYTES, best_by_words, pack_entry, without
from pg_memory_engine.search.query import read_query
from pg_memory_engine.search.ranking import SIGNALS, rank

ROUTINE = Path(__file__).parents[2] / "sql/routines/05_default_weights.sql"
DEFAULT = ROUTINE.read_text().split("'")[1]
CLASSIC = '{"cosine": 0.6, "recency": 0.25, "importance": 0.15}'
NOW = 1_710_000_000.0  # 9 March 2024
DAY = 86_400
WORDS = ["error", "server", "version", "mail", "lunch", "rain", "train", "garden", "music", "code"]


def memory(id, content, **fields):
    """A user's turn, unless `fields` say otherwise. `cosine` is its cosine to any query."""
    turn = {"kind": "turn", "role": "user", "thread": "chat", "seq": id, "importance": 0.5}
    return {"id": id, "content": content, "occurred_at": NOW - DAY + id, **turn, **fields}


def fact(id, content, **fields):
    return memory(id, content, kind="fact", role=None, thread=None, importance=0.7, **fields)


def chatter(count, seed=0):
    pick = random.Random(seed)
    return [
        memory(
            id,
            "I had " + " ".join(pick.choices(WORDS, k=6)) + pick.choice(".?"),
            thread=f"chat-{id // 20}",
            cosine=pick.uniform(0, 0.3),
        )
        for id in range(100, 100 + count)
    ]


class Namespace:
    def __init__(self, memories):
        self.memories = {one["id"]: one for one in memories}
        self.passages, self.blocks = index_batch(json.dumps(memories), 1)
        self.words = sum(passage.length for passage in self.passages)

    def entries(self, term):
        return b"".join(block.entries for block in self.blocks if block.term == term)

    def search(self, query, k=10, weights=DEFAULT, pending=None, pool=None):
        pool = self.passages if pool is None else pool
        speakers = sorted({one["speaker"] for one in self.memories.values() if "speaker" in one})
        postings = [self.entries(term) for term in read_query(query, speakers, weights)[0]]
        cosines = [self.memories[passage.memory_id].get("cosine", math.nan) for passage in pool]
        return rank(
            *(query, speakers, weights, NOW, "UTC", postings, len(self.passages), self.words),
            b"".join(passage.traits for passage in pool),
            np.array(cosines, ">f8").tobytes(),
            pending and json.dumps(pending),
            k,
        )


def ids(memories, query, **options):
    return [row.memory_id for row in Namespace(memories).search(query, **options)]


def mixture(seed):
    pick = random.Random(seed)
    turns = chatter(pick.randint(1, 40), seed)
    others = [
        memory(
            id,
            " ".join(pick.choices(WORDS, k=pick.choice([1, 5, 400]))),
            kind=pick.choice(["fact", "event", "episode"]),
            thread=pick.choice([None, "chat-5"]),
            anchor=pick.choice([None, 100, 101, 999]),
            occurred_at=NOW + pick.uniform(-3, 1) * DAY,
            ended_at=NOW + DAY,
            importance=pick.random(),
            **pick.choice([{}, {"cosine": pick.uniform(-1, 1)}]),
        )
        for id in range(1, pick.randint(1, 12))
    ]
    return Namespace(turns + others), " ".join(pick.choices([*WORDS, "I", "yesterday"], k=3))


def test_the_default_weights_name_every_signal_but_the_raw_cosine():
    assert set(json.loads(DEFAULT)) == set(SIGNALS) - {"cosine"}


@pytest.mark.parametrize("seed", range(25))
def test_k_distinct_rows_come_back_in_order_and_signals_sum_to_scores(seed):
    namespace, query = mixture(seed)
    memories = namespace.memories

    def statement(id):
        return memories[id]["anchor"] if memories[id].get("anchor") in memories else id

    every = namespace.search(query, len(memories))
    unseen = set(map(statement, memories)) - {statement(row.memory_id) for row in every}
    assert {memories[id]["kind"] for id in unseen} <= {"episode"}
    for k in {1, len(every) // 2 + 1, len(every)}:
        rows = namespace.search(query, k)
        assert len({statement(row.memory_id) for row in rows}) == len(rows) == k
        assert [row.score for row in rows] == sorted((row.score for row in rows), reverse=True)
        for row in rows:
            assert sum(json.loads(row.signals).values()) == pytest.approx(row.score)


@pytest.mark.parametrize("seed", range(10))
def test_the_order_of_the_pool_does_not_matter(seed):
    namespace, query = mixture(seed)
    shuffled = random.Random(seed).sample(namespace.passages, len(namespace.passages))
    expected = [pytest.approx(row.score) for row in namespace.search(query)]
    assert [row.score for row in namespace.search(query, pool=shuffled)] == expected


@pytest.mark.parametrize("seed", range(10))
def test_classic_scores_each_row_by_its_own_formula(seed):
    namespace, query = mixture(seed)
    for row in namespace.search(query, len(namespace.memories), CLASSIC):
        one = namespace.memories[row.memory_id]
        age = max(NOW - one["occurred_at"], 0) / DAY
        expected = 0.6 * one.get("cosine", 0) + 0.25 / (1 + age) + 0.15 * one["importance"]
        assert row.score == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("token", ["ERR_CONN_4012", "v2.14.1", "ana@example.org", "C++"])
@pytest.mark.parametrize("state", [{}, {"cosine": -0.1}])
def test_the_sole_holder_of_an_exact_token_is_first(token, state):
    decoy = "Yesterday I saw err conn 4012, v2 14 1, Ana at example org and C on my server."
    memories = [
        *chatter(300),
        *(memory(id, decoy, cosine=0.9) for id in range(2, 9)),
        memory(1, f"{token}?", role="assistant", thread="old", occurred_at=0, **state),
    ]
    assert ids(memories, token)[0] == 1
    assert ids(memories, f"When did I see {token} on my server yesterday?")[0] == 1


def test_a_pending_turn_that_matches_beats_embedded_ones():
    pending = [memory(1, "My kayak is orange.", thread="new")]
    rows = Namespace(chatter(200)).search("What colour is my kayak?", pending=pending)
    assert rows[0][:4] == (1, None, 0, "My kayak is orange.")


def test_an_old_match_is_found_in_a_large_backlog():
    pending = [memory(1, "My kayak is orange.", thread="old"), *chatter(3000)]
    found = ids([], "What colour is my kayak?", pending=pending, k=1000)
    assert found[0] == 1
    assert len(found) == 1000


def test_a_long_turn_takes_one_row_with_its_best_passage():
    text = "The weather held and we walked on. " * 500 + "The key is under the heron."
    (row,) = Namespace([]).search("Where is the key?", pending=[memory(1, text)])
    assert row.content.endswith("under the heron.")


@pytest.mark.parametrize("size", [1, 2, 3, 9])
@pytest.mark.parametrize("role", ["user", "assistant", "tool"])
@pytest.mark.parametrize("text", ["Port 8443.", "Is the port 8443?"])
def test_the_plain_match_wins_in_a_tiny_namespace(size, role, text):
    news = "Last week I finally took my sister to Lisbon, and we had 3 days with Rui."
    memories = [memory(id, news, cosine=0.05 + id / 100) for id in range(1, size + 1)]
    memories[size // 2] |= {"content": text, "role": role, "cosine": 0.5}
    assert ids(memories, "Which port did I choose?")[0] == size // 2 + 1


def test_recency_breaks_a_tie_and_no_more():
    old, new = ({"thread": str(age), "occurred_at": NOW - age * DAY} for age in (900, 0))
    same = [
        memory(1, "I like tea.", cosine=0.5, **old),
        memory(2, "I like tea.", cosine=0.5, **new),
    ]
    assert ids(same, "What do I drink?") == [2, 1]
    same[0]["cosine"] = 0.52
    assert ids(same, "What do I drink?") == [1, 2]


@pytest.mark.parametrize("asked", ["which ferry are you taking?", "so whats ur ferry"])
def test_an_answer_is_found_by_its_question_also_late_in_a_burst(asked):
    talk = [
        memory(1, asked, speaker="Ana", cosine=0.7),
        memory(2, "hmm", speaker="Rui", cosine=0.1),
        memory(3, "the 7:40 from Belém", speaker="Rui", cosine=0.2),
    ]
    rows = Namespace(chatter(200) + talk).search("Which ferry is Rui taking?", k=3)
    assert any(row.memory_id == 3 and "answers" in json.loads(row.signals) for row in rows)


def test_the_speaker_named_goes_first():
    memories = [
        memory(id, "I play the oboe.", speaker=name, thread=name, cosine=0.6)
        for id, name in enumerate(["Rui", "Ana", "Imogen"], 1)
    ]
    assert ids(memories, "What does Ana play?")[0] == 2


def test_a_date_in_the_query_finds_what_was_said_then_or_about_then():
    memories = [
        memory(id, text, thread=str(id), occurred_at=NOW - age * DAY, cosine=0.5)
        for id, text, age in [
            (1, "I baked rye bread.", 85),
            (2, "I baked a tart in December.", 30),
            (3, "I baked scones.", 1),
        ]
    ]
    assert ids(memories, "What did I bake in December 2023?")[2] == 3


def test_a_date_outweighs_small_differences_among_a_few_like_turns():
    memories = [
        memory(id, f"I cooked {dish}.", thread=dish, occurred_at=NOW - age * DAY, cosine=cosine)
        for id, dish, age, cosine in [
            (1, "rice", 21, 0.55),
            (2, "dal", 11, 0.61),
            (3, "eel", 1, 0.5),
        ]
    ]
    assert ids(memories, "What did I cook yesterday?")[0] == 3


@pytest.mark.parametrize("kind", ["fact", "document"])
def test_a_memory_outside_any_conversation_competes_with_turns(kind):
    close = memory(2, "I was out on the water last week with Rui.", thread="chat-5", cosine=0.45)
    note = fact(1, "The kayak is orange.", cosine=0.6) | {"kind": kind}
    assert ids([*chatter(200), close, note], "What colour is my kayak?")[0] == 1


@pytest.mark.parametrize(("cosine", "shown"), [(0.8, 2), (0.2, 1)])
def test_a_fact_and_its_turn_take_one_row_and_the_better_match_shows(cosine, shown):
    turn = memory(1, "Long story, but I live in Porto now.", cosine=0.6)
    derived = fact(2, "The user lives in Porto.", anchor=1, cosine=cosine)
    found = ids([*chatter(30), turn, derived], "Where do I live?")
    assert found[0] == shown
    assert 3 - shown not in found


@pytest.mark.parametrize(("kind", "lifted"), [("fact", True), ("event", False)])
def test_a_fact_lifts_its_turn_and_an_event_does_not(kind, lifted):
    turns = [*chatter(200), memory(1, "Porto it is, then!", cosine=0.05)]
    derived = fact(2, "The user lives in Porto.", anchor=1, cosine=0.8) | {"kind": kind}
    found = ids([*turns, derived], "Where do I live?")
    assert found[0] == 2 if lifted else found == ids(turns, "Where do I live?")


def test_an_episode_gives_way_to_a_turn_of_its_own():
    turn = memory(1, "I live in Porto.", cosine=0.6)
    span = {"kind": "episode", "ended_at": turn["occurred_at"], "occurred_at": NOW - 2 * DAY}
    own = memory(2, "Living in Porto.", cosine=0.6, **span)
    other = memory(3, "Living in Porto.", cosine=0.6, thread="elsewhere", **span)
    found = ids([*chatter(30), turn, own, other], "Where do I live?")
    assert found[:2] == [1, 3]
    assert 2 not in found


def test_an_empty_pool_gives_no_rows():
    assert ids([], "anything") == []


def test_times_outside_the_calendar_are_ranked_like_any_other():
    memories = [memory(1, "I swam yesterday.", occurred_at=9e12), memory(2, "Hello there.")]
    assert ids(memories, "Did I swim yesterday?") == [1, 2]


def test_postings_come_in_bounded_blocks_and_lose_erased_passages():
    namespace = Namespace([memory(id, "kayak") for id in range(1, 501)])
    assert [block.first_ordinal for block in namespace.blocks] == [1, 241, 481]
    assert max(len(block.entries) for block in namespace.blocks) == BLOCK_BYTES
    left = without(namespace.entries("kayak"), list(range(2, 500)))
    assert best_by_words([left], 2, 2, 10, None) == [500, 1]


def test_bm25_prefers_rare_terms_and_keeps_to_the_passages_allowed():
    texts = ["red boat", "red kayak", "blue kayak on a very long trailer", "red car", "red hat"]
    namespace = Namespace([memory(id, text) for id, text in enumerate(texts, 1)])
    search = [namespace.entries(term) for term in ("red", "kayak", "absent")], 5, namespace.words
    assert best_by_words(*search, 2, None) == [2, 3]
    assert best_by_words(*search, 5, np.array([4, 3, 77], ">i4").tobytes()) == [3, 4]
    assert best_by_words(*search, 5, b"") == []


def test_a_small_pool_finds_its_entries_in_long_postings():
    namespace = Namespace(chatter(600))
    pool = namespace.passages[::100]
    rows = namespace.search("garden music", pool=pool)
    holders = {one.memory_id for one in pool if {"garden", "music"} & set(one.terms)}
    assert {row.memory_id for row in rows if "words" in json.loads(row.signals)} == holders


def test_a_common_term_adds_to_the_passages_that_rare_ones_choose():
    def entries(ordinals):
        return b"".join(pack_entry(5, 1, ordinal) for ordinal in ordinals)

    common, rare = entries(range(0, 60_000, 2)), entries([7, 8, 9, 70_001])
    assert best_by_words([common, rare], 80_000, 400_000, 1, None) == [8]
    assert len(best_by_words([common, rare], 80_000, 400_000, 10, None)) == 10
