"""Where somebody lives."""

from dataclasses import replace

from .. import lexicon
from ..claims import Claim, claim, claim_each, contrast, end_all, endings
from ..clauses import Clause
from ..lexicon import word_set
from ..parsing import Words
from ..phrases import after, core, cut, first, has_any, head, lowered, text_of, trim
from ..place_names import (
    is_famous_place,
    is_known_place,
    is_part_of_town,
    is_surely_place,
    is_vague_area,
    may_be_place,
    place_name,
)

RESIDENCE = ("lives_in", "lives_in_area")

_WHERE = word_set("in on at near by outside close next off above across with alone abroad from")
_DIRECTIONS = word_set(
    "to into from back out away here over in up down house across with north south east west home"
)
_SPELLS = lexicon.TIME_UNITS | word_set("summer winter semester")
_SETTLEMENTS = word_set("city town village country suburb countryside state neighborhood")
_HOMES = lexicon.DWELLINGS | _SETTLEMENTS
_OF_HOMES = (_HOMES - {"studio", "place"}) | word_set("rent neighbor neighbour live")
_NEXT_PART = lexicon.PREPOSITIONS - {"of"} | word_set("and that where not instead")
_IN_A_MANNER = word_set("practically basically virtually literally")


def residence(clause: Clause, tail: Words) -> list[Claim]:
    """Read what follows "live": a town, a kind of home, and the company."""
    words, rejected = contrast(trim(tail))
    where, company = cut(words, ["with"])
    if where and not has_any(company, lexicon.RELATIONS | {"family", "people"}):
        where, company = words, []
    if not clause.affirmed and company and where:
        return claim(clause, "lives_with", company[1:])
    found = endings(RESIDENCE, rejected)
    town = _town_in(where) or _town_in(company)
    if town and not clause.says(_IN_A_MANNER):
        found += settle(clause, town, moved=clause.marks_change)
        where, company = _before(where, town), _before(company, town)
    if not _WHERE.isdisjoint(lowered(trim(where)[:4])):
        found += claim(clause, "home", where)
    if clause.marks_change and (company or first(where) == "alone") and not has_any(words, {"and"}):
        found += end_all("lives_with")
    return found + claim_each(clause, "lives_with", trim(company[1:]))


def settle(clause: Clause, words: Words, *, moved: bool) -> list[Claim]:
    """File a place. The reconciler compares those that can be located, and a move ends the rest."""
    if clause.adds and clause.verb not in ("move", "relocate"):
        return claim(clause, "also_lives_in", words)
    is_area = is_vague_area(words)
    predicate = "lives_in_area" if is_area or is_part_of_town(words) else "lives_in"
    stated = claim(clause, predicate, place_name(words))
    if not (moved and clause.affirmed and stated):
        return stated
    outdated = RESIDENCE if is_area else ["lives_in_area"]
    return end_all(*outdated) + [replace(each, is_move=True) for each in stated]


def move(clause: Clause, tail: Words) -> list[Claim]:
    """Read a change of home, but not "I moved the sofa" or "I moved to Rome for a month"."""
    stay = core(cut(tail, ["for"])[1][1:])
    is_own_move = first(tail) in _DIRECTIONS or lowered(tail[:2]) == ["my", "family"]
    if not is_own_move or has_any(stay, _SPELLS):
        return []
    origin, goal = place_after(tail, word_set("from of")), place_after(tail, word_set("to into"))
    if head(goal) in _SETTLEMENTS:
        goal = after(goal, {"called", "named"}) or goal
    found = endings(RESIDENCE, origin)
    found += endings(["lives_with"], [word for word in origin if word.noun in lexicon.RELATIONS])
    is_known = is_famous_place(goal) if may_be_place(origin) else is_surely_place(goal)
    if is_known or (may_be_place(goal) and _is_house_move(clause)):
        return found + settle(clause, goal, moved=True)
    if head(goal) in _HOMES:
        town = _town_in(tail)
        found += settle(clause, town, moved=True) if town else []
        found += [*end_all("home"), Claim("home", f"in {text_of(goal)}")]
    elif lowered(tail[:2]) == ["in", "with"]:
        found.append(Claim("home", "alone", ended=True))
    else:
        return found
    return found + claim_each(clause, "lives_with", after(tail, ["with"]))


def _is_house_move(clause: Clause) -> bool:
    """One moves to a product or a firm as readily as to a village, so a new name needs more."""
    beside = place_after(clause.tail, word_set("from near outside in"))
    is_said = clause.verb != "move" or has_any(clause.sentence, _OF_HOMES)
    return is_said or is_known_place(beside)


def leave_for(clause: Clause, tail: Words) -> list[Claim]:
    """Read "left Porto for Lisbon". With a time of day or a near date, it is a journey."""
    origin, goal = core(tail), place_after(tail, word_set("for"))
    is_journey = clause.says(lexicon.WEEKDAYS | word_set("today yesterday morning night at"))
    is_move = not is_journey and is_known_place(goal) and is_famous_place(origin)
    return endings(RESIDENCE, origin) + settle(clause, goal, moved=True) if is_move else []


def settled(clause: Clause, tail: Words) -> list[Claim]:
    town = _town_in(tail)
    return settle(clause, town, moved=True) if is_known_place(town) else []


def call_home(clause: Clause, tail: Words) -> list[Claim]:
    """Read "I call Lisbon home"."""
    town = trim(cut(tail, ["home"])[0])
    is_home = has_any(tail, {"home"}) and is_known_place(town)
    return settle(clause, town, moved=clause.marks_change) if is_home else []


def place_after(words: Words, markers: frozenset[str]) -> Words:
    """Return the phrase that a preposition introduces."""
    return after(words, markers, _NEXT_PART)


def _town_in(words: Words) -> Words:
    """Return the first name that follows an "in"."""
    while words := cut(words, ["in"])[1]:
        if may_be_place(place := place_after(words, frozenset(["in"]))):
            return place
        words = words[1:]
    return []


def _before(words: Words, town: Words) -> Words:
    return words[: words.index(town[0])] if town[0] in words else words
