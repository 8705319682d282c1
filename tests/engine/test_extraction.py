import random
import sys
from datetime import UTC, datetime

import pytest

from pg_memory_engine.errors import Unavailable
from pg_memory_engine.extraction import gazetteer, given_names, model
from pg_memory_engine.extraction.api import MAX_STATEMENTS_PER_TURN, extract
from tests import fact_cases

SAID_AT = datetime(2025, 3, 12, 12, tzinfo=UTC)


def turn(content, id=0, **fields):
    said = {"role": "user", "speaker": None, "occurred_at": SAID_AT.timestamp(), "timezone": "UTC"}
    return {"id": id, "content": content, **said, **fields}


def statements(content, **fields):
    return extract([turn(content, **fields)]).statements


def facts_of_each(contents):
    found = [[] for _ in contents]
    for each in extract([turn(content, at) for at, content in enumerate(contents)]).statements:
        if each["kind"] != "event" and not each["ended"]:
            found[each["turn_id"]].append(each)
    return found


def triples(content, **fields):
    facts = [each for each in statements(content, **fields) if each["kind"] != "event"]
    return [(f["subject"], f["predicate"], f["object"]) for f in facts if not f["ended"]]


def missed(name):
    cases = fact_cases.pairs(name)
    found = facts_of_each([said for said, _ in cases])
    return [
        said
        for (said, word), facts in zip(cases, found, strict=True)
        if not any(word in fact["object"].lower() for fact in facts)
    ]


def test_self_descriptions_yield_their_fact():
    assert missed("self_descriptions") == []


def test_nine_in_ten_held_out_self_descriptions_yield_their_fact():
    assert len(missed("held_out")) <= len(fact_cases.pairs("held_out")) / 10


def test_what_is_not_asserted_or_not_worth_keeping_yields_no_fact():
    contents = fact_cases.lines("no_facts")
    found = zip(contents, facts_of_each(contents), strict=True)
    assert [content for content, facts in found if facts] == []


@pytest.mark.parametrize("role", ["assistant", "tool"])
def test_only_people_assert(role):
    assert statements("I live in Reno.", role=role) == []


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("We live in Oslo.", [("Ana", "lives_in", "Oslo")]),
        ("My mum lives in Hull.", [("Ana's mother", "lives_in", "Hull")]),
        ("Tom works at Globex.", [("Tom", "works_at", "Globex")]),
        (
            "My sister is a vet. She lives in Quito.",
            [("Ana's sister", "works_as", "a vet"), ("Ana's sister", "lives_in", "Quito")],
        ),
        (
            "My daughter Mia is allergic to nuts.",
            [("Mia", "allergic_to", "nuts"), ("Ana", "has", "a daughter named Mia")],
        ),
        (
            "I live in Turin with my wife.",
            [("Ana", "lives_in", "Turin"), ("Ana", "lives_with", "my wife")],
        ),
    ],
)
def test_each_fact_is_filed_under_whom_it_is_about(content, expected):
    assert triples(content, speaker="Ana") == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("i teach my kids chess", ["User teaches their kids chess."]),
        ("We use Redis and Kafka.", ["User uses Redis.", "User uses Kafka."]),
        ("I don't like tea or jam.", ["User doesn't like tea.", "User doesn't like jam."]),
        ("I'm not a fan of crowds.", ["User is not a fan of crowds."]),
        ("My favourite editor is Vim.", ["User's favourite editor is Vim."]),
        ("Drawing helps me clear my head.", ["Drawing helps user clear their head."]),
        ("I've loved chess ever since I was six.", ["User has loved chess."]),
        ("I've been swimming since our last chat.", ["User has been swimming."]),
        ("We're all jazz fans.", ["User likes jazz."]),
        (
            "I love to cook and visit farms.",
            ["User loves to cook.", "User loves to visit farms."],
        ),
        ("I use a Canon Mark I Pro.", ["User uses a Canon Mark I Pro."]),
        ("I coach a choir and our first concert is soon.", ["User coaches a choir."]),
        ("my dogs name is pip", ["User has a dog named pip."]),
        ("I just read Dune.", ["User just read Dune."]),
        ("I read a book a week.", ["User reads a book a week."]),
        ("Spiders scare me.", ["User fears Spiders."]),
        ("I live in Brooklyn.", ["User lives in Brooklyn."]),
        (
            "My parents live in Salem, Oregon.",
            ["User's parents live in Salem, Oregon."],
        ),
        ("I visited Rome yesterday.", ["User visited Rome yesterday (2025-03-11)."]),
    ],
)
def test_content_reads_without_the_conversation(content, expected):
    assert [each["content"] for each in statements(content)] == expected


@pytest.mark.parametrize(
    ("place", "predicate"),
    [
        ("Köln", "lives_in"),
        ("Quillfen", "lives_in"),
        ("ontario", "lives_in"),
        ("the UK", "lives_in"),
        ("the Midwest", "lives_in"),
        ("the east coast", "lives_in_area"),
        ("Lantern Hill", "lives_in_area"),
    ],
)
def test_a_home_is_filed_as_an_area_where_it_cannot_be_located(place, predicate):
    assert triples(f"I live in {place}.") == [("user", predicate, place)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("i used to be a baker", "User used to be a baker."),
        ("i used to live in Cork", "User used to live in Cork."),
        ("i have been to nine islands", "User has been to nine islands."),
        ("my aunt died when i was six", "User's aunt died when they were six."),
        ("i was a sailor", "User was a sailor."),
        ("i was in the navy", "User was in the navy."),
        ("i worked as a porter", "User worked as a porter."),
    ],
)
def test_a_life_story_is_an_event_and_no_fact(content, expected):
    found = [each for each in statements(content) if not each["ended"]]
    assert [(each["kind"], each["content"]) for each in found] == [("event", expected)]


def test_an_adjective_is_never_a_predicate():
    assert triples("I passionate person with a calm manner.") == []


def test_a_part_time_job_is_not_filed_as_a_second_one():
    assert triples("i work part time at a bakery") == [("user", "works_part_time_at", "a bakery")]


def test_a_loose_sentence_counts_only_where_its_turn_tells_of_the_speaker():
    assert triples("my house has a porch") == [("user", "house_has", "a porch")]
    assert triples("Thanks, but my house has a porch. What would you put there?") == []


@pytest.mark.parametrize("content", ["I prefer short explanations.", "Thanks! I like brief tips."])
def test_a_taste_in_answers_is_a_preference(content):
    assert [each["kind"] for each in statements(content)] == ["preference"]


def test_no_list_of_names_is_read_for_a_turn_without_places_or_bosses(monkeypatch):
    monkeypatch.setattr(gazetteer, "_key", None)
    monkeypatch.setattr(given_names, "_NAMES", None)
    gazetteer.places_named.cache_clear()
    assert triples("I keep bees and we use Redis.")


def test_a_dislike_is_a_negated_preference():
    (found,) = statements("I hate olives.")
    assert (found["kind"], found["predicate"], found["negated"]) == ("preference", "likes", True)


def test_a_change_gives_a_dated_event_and_the_fact_that_it_leaves():
    found = [each for each in statements("I moved to Ghent yesterday.") if not each["ended"]]
    yesterday = datetime(2025, 3, 11, tzinfo=UTC).timestamp()
    assert [(each["kind"], each["dated_at"]) for each in found] == [
        ("event", yesterday),
        ("fact", yesterday),
    ]


def test_a_plan_is_an_event_in_the_future():
    (found,) = statements("I'm flying to Nairobi on Friday.")
    assert found["kind"] == "event"
    assert found["dated_at"] == datetime(2025, 3, 14, tzinfo=UTC).timestamp()


def test_a_date_inside_a_taste_does_not_date_it():
    (found,) = statements("I love Paris in June.")
    assert found["dated_at"] is None


def test_the_support_span_is_the_sentence_as_it_was_written():
    (found,) = statements("Any tips?  im  a nurse . Thanks")
    assert found["support_span"] == "im  a nurse ."


def test_a_turn_gives_the_same_alone_as_among_others():
    contents = ["My sister is a vet.", "She lives in Quito.", "I keep bees.", "We use Redis."]
    together = extract([turn(content, at) for at, content in enumerate(contents)])
    alone = [each for at, content in enumerate(contents) for each in statements(content, id=at)]
    assert together.statements == alone


def test_mentions_are_the_speaker_and_the_names():
    said = turn("Hey Ben! Yesterday I saw the Bank of Spain with Zoë. Great trip.", speaker="Ana")
    keys = {mention["key"] for mention in extract([said]).mentions}
    assert keys == {"ana", "ben", "bank of spain", "zoe"}


def test_a_huge_turn_is_read_at_both_ends():
    content = "I live in Oslo. " + "The quick fox jumps. " * 50_000 + "I keep bees."
    assert [object for *_, object in triples(content)] == ["Oslo", "bees"]


def test_a_turn_yields_a_bounded_number_of_statements():
    content = " ".join(f"We switched from Tool{n} to Tool{n + 1}." for n in range(5000))
    assert len(statements(content)) == MAX_STATEMENTS_PER_TURN


def test_new_words_do_not_stay_in_the_vocabulary():
    statements("I use Redis.")
    before = len(model.pipeline().vocab.strings)
    assert len(facts_of_each([f"I use Widget{n}." for n in range(100)])[-1]) == 1
    assert len(model.pipeline().vocab.strings) == before


def test_a_missing_model_names_the_command_that_installs_it(monkeypatch):
    monkeypatch.setattr(model, "MODEL", "en_absent")
    with pytest.raises(Unavailable, match="python -m spacy download en_absent"):
        model.pipeline.__wrapped__()


def test_garbled_sentences_give_well_formed_statements():
    chance = random.Random(1)
    sentences = [said.split() for said, _ in fact_cases.pairs("self_descriptions")]
    sentences += [said.replace(">>", "").split() for said, _ in fact_cases.pairs("updates")]
    contents = [
        " ".join(start[: chance.randint(1, 5)] + end[chance.randint(1, 9) :])
        for start, end in (chance.sample(sentences, 2) for _ in range(1000))
    ]
    found = extract([turn(content, at) for at, content in enumerate(contents)]).statements
    assert found
    for each in found:
        assert each["support_span"] in contents[each["turn_id"]]
        assert each["subject"] and each["predicate"] and (each["object"] or each["ended"])


def test_spacy_keeps_its_info_function():
    model.pipeline()
    assert "spacy_version" in sys.modules["spacy"].info()
