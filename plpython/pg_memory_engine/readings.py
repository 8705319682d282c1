"""What the object of a single-valued predicate may stand for, whoever stated it.

The reconciler lets two values stand together if a reading of one fits a reading of the other.
Readings are stored like keys, so a change here needs a migration that recomputes them.
"""

from typing import Any

from .date_phrases import MONTHS, NUMBERS
from .extraction.gazetteer import locate
from .extraction.lexicon import word_set
from .keys import bounded, entity_key

_NAMING = word_set("name partner works_at workplace studies_at drives_car current_manager")
_LINKS = word_set("of and & at for in")
_OF_AGE = word_set("year years old")
_SAME_DIET = {"veggie": "vegetarian", "pescetarian": "pescatarian"}
_MIN_INITIALS = 3


def readings_of(predicate: str, object: str, object_key: str) -> dict[str, Any]:
    """Return `readings` where a predicate has them, and one `object_key` for a place's names."""
    words = entity_key(object).split()
    match predicate:
        case "lives_in":
            return _of_place(object)
        case "age":
            return {"readings": [_in_figures(words)]}
        case "birthday" if not MONTHS.keys().isdisjoint(words):
            return {"readings": [_of_date(words)]}
        case "diet":
            return {"readings": [[" ".join(_SAME_DIET.get(word, word) for word in words)]]}
    return {"readings": _of_name(object_key)} if predicate in _NAMING else {}


def _in_figures(words: list[str]) -> list[str]:
    """Return ["29"] for "twenty nine" and for "29 years old"."""
    count = [word for word in words if word not in _OF_AGE] or words
    is_spelled = all(word in NUMBERS for word in count)
    return [str(sum(NUMBERS[word] for word in count)) if is_spelled else " ".join(count)]


def _of_date(words: list[str]) -> list[str]:
    """ "March" fits "the 3rd of March"."""
    parts = [word for word in words if word in MONTHS or word[0].isdigit()]
    return [f"month {MONTHS[part]}" if part in MONTHS else part.rstrip("stndrh") for part in parts]


def _of_place(name: str) -> dict[str, Any]:
    """A reading is where the place lies. A name that no list has is taken for a village."""
    places = locate(name)
    if not places:
        return {"readings": [{"town": entity_key(name), "doubt": "unknown"}]}
    likeliest = places[0]
    around = [likeliest.parts.get(part, "") for part in ("state", "country")]
    return {
        "object_key": bounded(f"{likeliest.name} {'/'.join(around)}"),
        "readings": [
            place.parts | ({"doubt": "namesake"} if place.is_overshadowed else {})
            for place in places
        ],
    }


def _of_name(key: str) -> list[list[str]]:
    """A reading is the name's words, or as one word all of them or their initials."""
    words = [word for word in key.split() if word not in _LINKS] or [key]
    initials = "".join(word[0] for word in words if word)
    return [words, ["".join(words)], *([[initials]] if len(initials) >= _MIN_INITIALS else [])]
