"""Find the names of places in a phrase, also in lower case."""

from . import lexicon
from .gazetteer import Level, Place, find_place
from .lexicon import word_set
from .model import is_english
from .parsing import Words
from .phrases import first, has_any, head, text_of, trim

_INDEFINITE = word_set("a an another this that some")
_QUALIFIERS = word_set(
    """the downtown uptown central north south east west northern southern eastern western upstate
    rural suburban greater inner sunny beautiful suburbs outskirts heart centre center middle city
    state of area"""
)
_AREAS = word_set(
    """area region coast valley county midwest northwest northeast southwest southeast midland
    highland england alp rocky mountain island peninsula"""
)
# Some town is called each of these, or they end the name of what is no town.
_NOT_TOWNS = lexicon.DWELLINGS | lexicon.SOFTWARE | lexicon.SCHOOLS | _QUALIFIERS - {"area", "city"}
_NOT_TOWNS |= lexicon.LARGE_FIRMS | word_set(
    """hope harmony peace paradise town country village wood desert campus street avenue road lane
    hall marketing sale"""
)


def places_in(words: Words) -> list[tuple[Place, Words]]:
    """Return the places that a phrase names: two for "Austin, Texas". An unknown one is a town."""
    if not has_any(words, {","}) and (known := _named(words)):
        return [known]
    for at in range(1, len(words)):
        inner, outer = trim(words[:at]), trim(words[at:])
        wider = _named(outer)
        if (
            inner
            and wider
            and wider[0].level is not Level.TOWN
            and (_named(inner) or _may_be_name(inner))
        ):
            return [(Place(Level.TOWN), inner), wider]
    # "Capitol Hill" is more likely a part of some town than a town that the gazetteer lacks.
    is_part = len(words) > 1 and all(is_english(word.lower.rstrip(".")) for word in words)
    return [(Place(Level.AREA if is_part or head(words) in _AREAS else Level.TOWN), words)]


def is_large_place(words: Words) -> bool:
    """Tell a city or a country from a small town, whose name a firm may share."""
    known = _named(words)
    return known is not None and known[0].is_large


def is_known_place(words: Words) -> bool:
    """Tell whether a phrase is surely a place. "Tea" is a town, but a small one."""
    if not _is_definite(words):
        return False
    if known := _named(words):
        place, name = known
        return place.is_large or _may_be_name(name)
    places = places_in(words)
    if len(places) > 1 or (head(words) in _AREAS and first(words) == "the"):
        return True
    # "Portland, OR", "portland or"
    return len(words) > 1 and len(words[-1].text) == 2 and is_known_place(trim(words[:-1]))


def may_be_place(words: Words) -> bool:
    """Tell a name from a description, where a place is expected."""
    if not _is_definite(words):
        return False
    is_name = _may_be_name(words) and head(words) not in _NOT_TOWNS and not words[-1].is_gerund
    return is_name or _named(words) is not None or is_known_place(words)


def _is_definite(words: Words) -> bool:
    return bool(words) and words[0].tag not in ("PRP$", "CD") and first(words) not in _INDEFINITE


def _may_be_name(words: Words) -> bool:
    last = words[-1]
    return last.is_capitalised or not (is_english(last.lower) or last.lower.endswith("ies"))


def _named(words: Words) -> tuple[Place, Words] | None:
    """Look a phrase up, then what is left of it without "downtown" or "area"."""
    name = words
    while name and not (len(name) == 1 and name[0].noun in _NOT_TOWNS | _AREAS - {"england"}):
        place = find_place(text_of(name))
        if place and (name is words or place.is_large):
            return place, name
        if name[-1].lower == "area":
            name = name[:-1]
        else:
            name = name[1:] if first(name) in _QUALIFIERS else []
    return None
