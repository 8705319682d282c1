"""What the object of a single-valued predicate may stand for, whoever stated it.

The reconciler lets two values stand together if a reading of one fits a reading of the other.
Readings are stored like keys, so a change here needs a migration that recomputes them.
"""

from typing import Any

from .extraction.gazetteer import locate
from .extraction.lexicon import word_set
from .keys import bounded, entity_key

_NAMING = word_set("name partner works_at workplace studies_at drives_car current_manager")
_LINKS = word_set("of and & at for in")
_MIN_INITIALS = 3


def readings_of(predicate: str, object: str, object_key: str) -> dict[str, Any]:
    """Return `readings` where a predicate has them, and one `object_key` for a place's names."""
    if predicate == "lives_in":
        return _of_place(object)
    return {"readings": _of_name(object_key)} if predicate in _NAMING else {}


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
    """A reading is the name's words, or its initials as one word."""
    words = [word for word in key.split() if word not in _LINKS] or [key]
    initials = "".join(word[0] for word in words if word)
    return [words, [initials]] if len(initials) >= _MIN_INITIALS else [words]
