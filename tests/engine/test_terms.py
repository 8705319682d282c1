import random

import pytest

from pg_memory_engine.search.query import MAX_TERMS, parse_query, read_query
from pg_memory_engine.search.terms import MAX_TERM_BYTES, terms_of, tokens_of
from pg_memory_engine.search.traits import name_hash

SPEAKERS = ["Katherine Osei", "Bill", "Will", "Jonathan", "dev_raj"]


def terms(text):
    return terms_of(tokens_of(text))


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("koln", "Ich wohne in Köln"),
        ("KÖLN", "Ich wohne in Ko\u0308ln"),
        ("strasse", "Die Straße"),
        ("lodz", "Łódź"),
        ("abc123", "ＡＢＣ１２３"),
        ("自行车", "我的自行车是绿色的"),
        ("车", "我的自行车是绿色的"),
        ("iphone", "我的iPhone坏了"),
        ("ラーメン", "昨日ﾗｰﾒﾝを食べた"),
        ("서울", "나는 서울에서 산다"),
        ("จักรยาน", "ฉันมีจักรยานสีเขียว"),
        ("москва", "МОСКВА большая"),
        ("كتاب", "هذا كِتَاب"),
        ("किताब", "मेरी किताब"),
        ("🎂", "for you 🎂🎉"),
        ("painting", "She paints"),
        ("PDF", "two PDFs"),
        ("buy", "We bought it"),
        ("Ana", "Ana’s bike"),
        ("conn", "ERR_CONN_4012"),
        ("v2.14.1", "download app-v2.14.1."),
        ("ana@example.org", "<mailto:ana@example.org>"),
        ("C++", "mostly C/C++, sadly"),
    ],
)
def test_a_query_finds_all_its_terms_in_the_text(query, text):
    assert terms(query)
    assert set(terms(query)) <= set(terms(text))


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("C++", "C and C#"),
        ("v2.14.1", "v2.1.14"),
        ("काम", "कम"),
        ("ガス", "カス"),
        ("Don", "don't"),
    ],
)
def test_near_spellings_stay_apart(query, text):
    assert terms(query)[0] not in terms(text)


def test_long_tokens_that_differ_only_at_the_end_stay_apart():
    assert terms("x" * 100 + "1") != terms("x" * 100 + "2")


@pytest.mark.parametrize("seed", range(5))
def test_terms_are_short_and_storable(seed):
    pick = random.Random(seed)
    starts = [0, 0x40, *pick.sample(range(0xD000), 200), *pick.sample(range(0xE000, 0x20000), 50)]
    text = "".join(chr(start + pick.randrange(64)) for start in starts for _ in range(40))
    assert terms(text)
    for term in terms(text):
        assert 0 < len(term.encode()) <= MAX_TERM_BYTES
        assert "\0" not in term


def test_a_query_of_stop_words_has_no_terms():
    assert read_query("the of and", [], '{"words": 1}') == ([], "the of and")


def test_a_long_query_keeps_its_ends_and_its_identifiers():
    filler = " ".join(f"w{chr(97 + n % 26)}{chr(97 + n // 26)}x" for n in range(100))
    found, _ = read_query(f"kayak {filler} ERR_42 {filler * 2000} harbour", [], '{"words": 1}')
    assert len(found) == MAX_TERMS
    assert {"kayak", "err_42", "harbour"} <= set(found)


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("Where does Katherine work?", ["Katherine Osei"]),
        ("Where does Ms Osei work?", ["Katherine Osei"]),
        ("What is Kate's job?", ["Katherine Osei"]),
        ("When did Jon move?", ["Jonathan"]),
        ("When did Jonathon move?", ["Jonathan"]),
        ("what did bill order", ["Bill"]),
        ("What did raj deploy?", ["dev_raj"]),
        ("Did Will meet Bill in Rome?", ["Will", "Bill"]),
        ("When is the bill due?", []),
        ("Will it rain in Kathmandu?", []),
    ],
)
def test_speakers_are_known_by_name_nickname_and_misspelling(query, named):
    assert parse_query(query, SPEAKERS).speakers == sorted(map(name_hash, named))


def test_names_are_left_out_of_the_embedding_unless_the_ranking_is_plain():
    query = "Where does Bill work?"
    assert read_query(query, SPEAKERS, '{"meaning": 1}')[1] == "Where does work?"
    assert read_query(query, SPEAKERS, '{"cosine": 1}')[1] == query


def test_a_query_of_only_a_name_searches_for_it():
    assert read_query("Who is Bill?", SPEAKERS, '{"meaning": 1}') == (["bill"], "Who is Bill?")
