"""Where somebody lives."""

from functools import cache
from importlib.resources import files

from .. import lexicon
from ..claims import Claim, claim, claim_each, contrast, end_all, endings
from ..clauses import Clause
from ..lexicon import word_set
from ..model import base_form, is_english
from ..parsing import Words
from ..phrases import after, core, cut, first, has_any, has_capital, head, lowered, text_of, trim

_WHERE = word_set("in on at near by outside close next off above across with alone abroad from")
_DIRECTIONS = word_set("to into from back out away here over in up down house")
_SPELLS = lexicon.TIME_UNITS | word_set("summer winter semester")
_HOMES = lexicon.DWELLINGS | word_set("city town village country suburb countryside")
_INDEFINITE = word_set("a an another this that some")
_NEXT_PART = lexicon.PREPOSITIONS - {"of"} | word_set("and that where not instead")
_NOT_TOWNS = lexicon.DWELLINGS | word_set(
    """fear poverty luxury peace pain chaos silence style denial hope harmony town country
    countryside city suburb village wood mountain desert jeans sweatpants pajamas pyjamas moment
    present past world housing accommodation area campus downtown neighborhood neighbourhood middle
    north south east west centre center marketing sales finance management engineering night day
    shift bed kitchen room hall college school university street avenue road lane floor team
    department office"""
)
_NOT_DESTINATIONS = lexicon.DURABLES | lexicon.GROUPS | lexicon.DIETS | lexicon.WEEKDAYS
_NOT_DESTINATIONS |= lexicon.OCCUPATIONS | word_set(
    """decaf coffee espresso tea milk vinyl marketing sales finance management engineering product
    design hr department division shift chapter section step phase level stage plan tier premium
    pro version mode"""
)
_COUNTRIES = word_set(
    "us usa u.s. u.s.a. america uk u.k. england scotland wales britain holland korea states"
) | {"united kingdom", "south korea"}


def residence(clause: Clause, tail: Words) -> list[Claim]:
    """Read what follows "live": a town, a kind of home, and the company."""
    words, rejected = contrast(trim(tail))
    where, company = cut(words, ["with"])
    if where and not has_any(company, lexicon.RELATIONS | {"family", "people"}):
        where, company = words, []
    if not clause.affirmed and company and where:
        return claim(clause, "lives_with", company[1:])
    found = endings(["lives_in"], rejected)
    town = _town_in(where) or _town_in(company)
    if town:
        found += settle(clause, town, moved=clause.marks_change)
        where, company = _before(where, town), _before(company, town)
    if not _WHERE.isdisjoint(lowered(trim(where)[:4])):
        found += claim(clause, "home", where)
    return found + claim_each(clause, "lives_with", trim(company[1:]))


def settle(clause: Clause, town: Words, *, moved: bool) -> list[Claim]:
    """File a place. A country does not contradict a town, unless the speaker has moved."""
    if clause.adds:
        return claim(clause, "also_lives_in", town)
    predicate, other = "lives_in", "lives_in_country"
    if _is_country(town):
        predicate, other = other, predicate
    return (end_all(other) if moved else []) + claim(clause, predicate, town)


def move(clause: Clause, tail: Words) -> list[Claim]:
    """Read a change of home, but not "I moved the sofa" or "I moved to Rome for a month"."""
    stay = core(cut(tail, ["for"])[1][1:])
    if first(tail) not in _DIRECTIONS or has_any(stay, _SPELLS):
        return []
    found = endings(["lives_in", "lives_in_country"], place_after(tail, word_set("from of")))
    goal = place_after(tail, word_set("to into"))
    if _is_destination(goal) and not _may_be_product(clause, goal):
        return found + settle(clause, goal, moved=True)
    if head(goal) in _HOMES:
        town = _town_in(tail)
        found += settle(clause, town, moved=True) if town else []
        found += [*end_all("home"), Claim("home", f"in {text_of(goal)}")]
    elif lowered(tail[:2]) != ["in", "with"]:
        return found
    return found + claim_each(clause, "lives_with", after(tail, ["with"]))


def _may_be_product(clause: Clause, goal: Words) -> bool:
    """A team moves to a product as readily as a family to a town. The dictionary knows towns."""
    name = core(goal)
    is_we = first(clause.subject.words) == "we"
    return is_we and len(name) == 1 and not _is_country(name) and not is_english(name[0].lower)


def _is_destination(words: Words) -> bool:
    """One lives in little but places, and moves to anything, so this is stricter than `is_town`."""
    if not is_town(words) or _is_country(words):
        return is_town(words)
    last = core(words)[-1]
    if head(words) in _NOT_DESTINATIONS or has_any(words[:1], {"chapter", "step", "plan", "team"}):
        return False
    if last.is_capitalised or last.tag.startswith("NNP") or last.lower == "city":
        return True
    # The dictionary lists towns, as nouns that are nothing else.
    is_other = any(base_form(last.lower, word_class) for word_class in ("verb", "adj"))
    return base_form(last.lower, "noun") == last.lower and not is_other


def settled(clause: Clause, tail: Words) -> list[Claim]:
    town = _town_in(tail)
    return settle(clause, town, moved=True) if has_capital(town) else []


def is_town(words: Words) -> bool:
    """Tell a place's name from a description, also in lower case."""
    if not words or words[0].tag == "PRP$" or words[0].is_number or first(words) in _INDEFINITE:
        return False
    if _is_country(words):
        return True
    if words[-1].is_capitalised:
        return head(words) not in lexicon.SOFTWARE | {"street", "avenue", "road", "lane"}
    if first(words) == "the":
        return words[-1].tag.startswith("NNP") and head(words) not in _NOT_TOWNS
    is_name = head(words) not in _NOT_TOWNS or (len(words) > 1 and words[-1].lower == "city")
    return is_name and not words[-1].is_gerund and not has_any(words, lexicon.TALK)


def place_after(words: Words, markers: frozenset[str]) -> Words:
    """Return the phrase that a preposition introduces."""
    return after(words, markers, _NEXT_PART)


def _town_in(words: Words) -> Words:
    """Return the first name that follows an "in"."""
    while words := cut(words, ["in"])[1]:
        if is_town(place := place_after(words, frozenset(["in"]))):
            return place
        words = words[1:]
    return []


def _before(words: Words, town: Words) -> Words:
    return words[: words.index(town[0])] if town[0] in words else words


def _is_country(words: Words) -> bool:
    return text_of(words).lower().removeprefix("the ") in _countries()


@cache
def _countries() -> frozenset[str]:
    """The names of countries, from the time zone database."""
    table = files("tzdata").joinpath("zoneinfo/iso3166.tab").read_text(encoding="utf-8")
    rows = (line.split("\t") for line in table.lower().splitlines() if not line.startswith("#"))
    # These are towns too.
    return frozenset(name for _, name in rows) - {"singapore", "hong kong", "monaco"} | _COUNTRIES
