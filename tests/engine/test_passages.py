import random

import pytest

from pg_memory_engine.search.passages import split_document, split_text

WORDS = ["harbour", "a", "the", "lantern", "Zoë", "walked", "under", "4012", "自行车", "quietly"]


def prose(seed, sentences):
    pick = random.Random(seed)
    return "".join(
        " ".join(pick.choices(WORDS, k=pick.randint(4, 18))) + pick.choice([". "] * 5 + [".\n\n"])
        for _ in range(sentences)
    )


def in_slices(text, size):
    data, passages = text.encode(), []
    while True:
        last = len(data) <= size
        found, used = split_document(data[:size], last)
        passages += found
        if last:
            return passages
        assert used > 0
        data = data[used:]


def squeezed(text):
    return "".join(text.split())


def test_a_short_turn_is_its_own_passage():
    text = "  Two lines,\nkept as they are. " * 8
    assert split_text(text) == [text]


@pytest.mark.parametrize("seed", range(20))
def test_no_text_is_lost(seed):
    pick = random.Random(seed)
    units = ("".join(pick.choices("ab7. \n。车🎂한", k=pick.randrange(5))) for _ in range(seed))
    text = "".join(unit * pick.randrange(900) for unit in units)
    passages = split_text(text)
    assert passages
    assert squeezed("".join(passages)) == squeezed(text)


@pytest.mark.parametrize(("unit", "longest"), [("a", 900), ("车", 254), ("한", 84), ("7,", 254)])
def test_text_without_spaces_is_cut_to_fit_the_model(unit, longest):
    text = unit * 200_000
    passages = split_text(text)
    assert "".join(passages) == text
    assert max(map(len, passages)) <= longest


def test_prose_is_cut_between_sentences():
    passages = split_text(prose(1, 300))
    assert len(passages) > 10
    assert all(passage.endswith(".") for passage in passages)


@pytest.mark.parametrize("size", [20_001, 33_333, 65_536])
def test_slices_do_not_affect_a_documents_passages(size):
    text = prose(2, 2000)
    assert in_slices(text, size) == split_text(text)


def test_a_blank_document_has_no_passages():
    assert in_slices(" \n" * 50_000, 40_000) == in_slices("", 10) == []


@pytest.mark.parametrize("seed", range(5))
def test_an_edit_changes_only_nearby_passages(seed):
    head, tail = prose(seed, 200), prose(seed + 100, 2000)
    before = split_text(head + tail)
    after = split_text(head + "One more sentence goes in here, to move all the rest along. " + tail)
    assert len(before) > 200
    assert len(set(after) - set(before)) <= 8
