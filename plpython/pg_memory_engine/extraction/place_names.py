"""Find the names of places in a phrase, also in lower case."""

from . import lexicon
from .gazetteer import QUALIFIERS, Fame, Place, locate, places_named
from .lexicon import word_set
from .model import is_english
from .parsing import Words
from .phrases import first, has_any, head, text_of

_INDEFINITE = word_set("a an another this that some")
_AREAS = word_set(
    """area region coast valley county midwest northwest northeast southwest southeast midland
    highland england alp rocky mountain island peninsula"""
)
_QUARTERS = word_set("arrondissement district quarter ward borough")
_ABBREVIATION = 3
# Some town is called each of these, or they end the name of what is no town.
_NOT_TOWNS = lexicon.DWELLINGS | lexicon.SOFTWARE | lexicon.SCHOOLS | QUALIFIERS - {"area", "city"}
_NOT_TOWNS |= lexicon.LARGE_FIRMS | word_set(
    """hope harmony peace paradise town country village wood desert campus street avenue road lane
    hall marketing sale"""
)


def place_name(words: Words) -> Words:
    """Return a place's name without "downtown" or "area"."""
    known = None if has_any(words, {","}) else _named(words)
    return known[1] if known else words


def is_vague_area(words: Words) -> bool:
    """Spot "the east coast", which no list has."""
    return head(words) in _AREAS and not is_famous_place(words)


def is_part_of_town(words: Words) -> bool:
    """ "Capitol Hill" is more likely a part of some town than a town that the gazetteer lacks."""
    is_plain = len(words) > 1 and all(is_english(word.lower.rstrip(".")) for word in words)
    is_plain |= head(words) in _QUARTERS or len(text_of(words)) <= _ABBREVIATION
    return is_plain and not (_named(words) or _is_address(words))


def is_famous_place(words: Words) -> bool:
    """Tell a city or a country from a small town, whose name a firm or a product may share."""
    known = _named(words)
    return known[0].fame is Fame.WIDE if known else _is_address(words)


def is_surely_place(words: Words) -> bool:
    """Tell whether nothing but a place is likely to have a name. Kobo and Bell are towns too."""
    known = _named(words)
    if known and known[0].fame is not Fame.WIDE:
        return known[0].fame is Fame.LOCAL and not all(is_english(word.lower) for word in words)
    return is_known_place(words)


def is_known_place(words: Words) -> bool:
    """Tell whether a phrase is a listed place. "Tea" is a town, but a small one."""
    if not _is_definite(words):
        return False
    if known := _named(words):
        place, name = known
        return place.fame is Fame.WIDE or _may_be_name(name)
    return _is_address(words) or (head(words) in _AREAS and first(words) == "the")


def may_be_place(words: Words) -> bool:
    """Tell a name from a description, where a place is expected."""
    if not _is_definite(words):
        return False
    is_name = _may_be_name(words) and head(words) not in _NOT_TOWNS and not words[-1].is_gerund
    return is_name or _named(words) is not None or is_known_place(words)


def _is_address(words: Words) -> bool:
    """Spot a name with what it lies in: "Quillfen, Vermont", "portland or"."""
    if len(words) < 2 or not (_may_be_name(words[:1]) or _named(words[:1]) or _named(words[:2])):
        return False
    return bool(locate(text_of(words)))


def _is_definite(words: Words) -> bool:
    return bool(words) and words[0].tag not in ("PRP$", "CD") and first(words) not in _INDEFINITE


def _may_be_name(words: Words) -> bool:
    last = words[-1]
    return last.is_capitalised or not (is_english(last.lower) or last.lower.endswith("ies"))


def _named(words: Words) -> tuple[Place, Words] | None:
    """Look a phrase up, then what is left of it without "downtown" or "area"."""
    name = words
    while name and not (len(name) == 1 and name[0].noun in _NOT_TOWNS | _AREAS - {"england"}):
        places = places_named(text_of(name))
        if places and (name is words or places[0].fame is Fame.WIDE):
            return places[0], name
        if name[-1].lower == "area":
            name = name[:-1]
        else:
            name = name[1:] if first(name) in QUALIFIERS else []
    return None
