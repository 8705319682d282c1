import pytest

from pg_memory_engine.keys import MAX_KEY_BYTES, entity_key, statement_keys


def keys(object, predicate="likes"):
    return statement_keys("user", predicate, object, "content")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("hiking", "to hike"),
        ("peanuts", "the Peanut"),
        ("Köln", "koln"),
        ("sci-fi", "sci - fi"),
        ("Ana@Example.org.", "ana@example.org"),
        ("a dog called Rex", "my dog named Rex"),
    ],
)
def test_restatements_share_a_key(one, other):
    assert keys(one)["object_key"] == keys(other)["object_key"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("C++", "C#"),
        ("Python 3.1", "Python 3.11"),
        ("plan A", "plan"),
        ("?", "!"),
        ("-5 degrees", "5 degrees"),
        ("grade B-", "grade B"),
        ("ana_b@example.org", "ana-b@example.org"),
    ],
)
def test_different_things_do_not(one, other):
    assert keys(one)["object_key"] != keys(other)["object_key"]


def test_the_head_is_the_noun_before_any_modifier():
    assert keys("a red bike with a basket")["head_key"] == keys("the bikes")["object_key"]


@pytest.mark.parametrize(
    ("object", "name"),
    [("a beagle called Moss", "Moss"), ("Redis for the queue", "redis"), ("Bank of Spain",) * 2],
)
def test_an_object_links_to_the_entity_that_it_names(object, name):
    assert keys(object)["entity_key"] == entity_key(name)


@pytest.mark.parametrize("spelling", ["favoriteFood", "Favourite food", "favorite-food"])
def test_a_predicate_has_one_spelling(spelling):
    assert keys("pho", spelling)["predicate_key"] == "favourite_food"


def test_free_text_is_keyed_by_its_content():
    found = statement_keys(None, None, None, "Ships  on Friday.")
    assert (found["subject_key"], found["predicate_key"]) == ("", "")
    assert found["object_key"] == found["head_key"] == "ships on friday"


def test_long_keys_are_bounded_and_stay_distinct():
    one, other = (keys("車" * 1000 + end)["object_key"] for end in "甲乙")
    assert one != other
    assert len(one.encode()) <= MAX_KEY_BYTES
