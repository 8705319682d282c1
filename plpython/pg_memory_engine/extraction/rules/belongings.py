"""Read clauses about something of a person's: "my name is", "our backend runs on"."""

from .. import lexicon
from ..claims import Claim, claim, claim_each, literal
from ..clauses import Clause
from ..lexicon import word_set
from ..model import base_form
from ..parsing import Words
from ..phrases import core, cut, first, has_any, head, items, lowered, text_of, trim
from ..subjects import OWNERS
from ..worth import is_informative
from . import places, tastes, work
from .being import naming, read_being
from .possessions import TOOLS
from .states import read_state

# A noun after "my", as the predicate that it means.
_ATTRIBUTES = lexicon.by_phrase(
    likes="hobby, passion, interest, pastime, obsession, pleasure, weakness, idol",
    fears="fear, phobia",
    works_as="job, profession, occupation, career, title, role, trade",
    works_at="employer, workplace",
    studies="major",
    comes_from="hometown",
    nickname="nickname",
    speaks="language, tongue",
    uses="stack",
)
# Values that are kept as said, though they would be vague as objects of a verb.
_DETAILS = lexicon.by_phrase(
    birthday="birthday, date of birth",
    age="age",
    height="height",
    weight="weight",
    pronouns="pronouns",
    email="email, email address",
    address="address, home address",
    phone_number="phone number, mobile number, number",
    timezone="timezone, time zone",
)
_FILLER = word_set("new current personal own main real full first")
_LOVES = (["jam"], ["thing"], ["life"], ["weakness"])
_LOOKS = lexicon.LOOKS | lexicon.VEHICLES | lexicon.DWELLINGS
_MAIN_HOMES = word_set("home house flat apartment condo place base")
_BUILT = word_set("written hosted deployed powered")


def read_belonging(clause: Clause) -> list[Claim]:
    """Return the claims of a clause whose subject is "my ..."."""
    owned = _owned(clause.subject.words)
    is_former = first(owned) == "last" and head(owned) != "name"
    if (
        not owned
        or is_former
        or has_any(cut(owned[:-1], lexicon.FAVOURITES)[0], lexicon.NOT_CURRENT)
    ):
        return []
    value = trim(clause.tail)
    if clause.verb in ("be", "include"):
        return _equated(clause, owned, value)
    if clause.verb == "change" and first(value) == "to":
        return _equated(clause, owned, value[1:])
    if clause.verb == "involve" and head(owned) == "job":
        return claim(clause, "job_involves", value)
    if clause.verb == "run" and first(value) == "on":
        return claim_each(clause, "uses", value[1:])
    if clause.verb in ("use", "rely", "depend") or _is_household(clause, owned):
        return read_state(clause)
    return []


def _is_household(clause: Clause, owned: Words) -> bool:
    """A family's home and property are the speaker's too, its tastes need not be."""
    return head(owned) == "family" and clause.verb in ("live", "own", "have", "run", "come")


def read_inverted(clause: Clause) -> list[Claim]:
    """Read "pizza is my favourite food" and "hiking is one of my hobbies"."""
    if lowered(trim(clause.tail)[-2:]) == ["of", "mine"] and clause.verb == "be":
        is_liked = _ATTRIBUTES.get(head(trim(clause.tail))) == "likes" or clause.says(
            lexicon.FAVOURITES
        )
        return claim_each(clause, "likes", clause.subject.words) if is_liked else []
    before, mine = cut(trim(clause.tail), OWNERS)
    if clause.verb != "be" or not mine or not set(lowered(before)) <= {"one", "of", "among", "a"}:
        return []
    owned, value = mine[1:], clause.subject.words
    if before and (has_any(owned, lexicon.FAVOURITES) or _ATTRIBUTES.get(head(owned)) == "likes"):
        return claim_each(clause, "likes", value)
    if has_any(owned, lexicon.FAVOURITES) or head(owned) in _ATTRIBUTES or head(owned) == "name":
        return _equated(clause, owned, value)
    return claim_each(clause, "likes", value) if lowered(owned) in _LOVES else []


def _owned(words: Words) -> Words:
    """Return "name" for "my name" and for "my dog's name"."""
    marks = [at for at, word in enumerate(words) if word.tag == "POS" or word.lower == "s"]
    return words[max(marks, default=0) + 1 :]


def _label(owned: Words) -> str:
    return " ".join(word.lower for word in owned if word.lower not in _FILLER)


def _equated(clause: Clause, owned: Words, value: Words) -> list[Claim]:
    if has_any(owned, lexicon.FAVOURITES):
        return tastes.favourite(clause, owned, value)
    noun = head(owned)
    label = _label(owned)
    if noun == "name" and (clause.subject.relation or label == "name"):
        return naming(clause, value)
    if label == "address" and first(value) == "in":
        return places.residence(clause, value)
    if label in _DETAILS:
        return _detail(clause, _DETAILS[label], value)
    if noun in ("job", "work", "career") and first(value) == "in":
        return claim(clause, "works_in", value[1:])
    if noun in ("job", "role", "office") and first(value) in ("at", "with", "as"):
        name = work.employer_in(value, work.AT | {"with"}) if noun != "office" else []
        return work.employer(clause, name) + work.employment(clause, value)
    if label in ("last name", "surname"):
        return claim(clause, "current_surname", value)
    if _ATTRIBUTES.get(noun) == "works_at" and not _is_verdict(value):
        return work.employer(clause, value) if first(value) not in lexicon.PREPOSITIONS else []
    if noun in _ATTRIBUTES and (_ATTRIBUTES[noun] == "speaks" or not _is_verdict(value)):
        return claim_each(clause, _ATTRIBUTES[noun], value)
    if noun in lexicon.DWELLINGS | {"base"} and first(value) in lexicon.PREPOSITIONS:
        if label in _MAIN_HOMES:
            return places.residence(clause, value)
        return claim(clause, "has", owned + value)
    if label in TOOLS and not _is_verdict(value) and len(value) <= 3:
        return claim(clause, f"current_{label}", value)
    if (has_any(value, lexicon.SOFTWARE) and first(value) != "to") or first(value) in _BUILT:
        used = cut(value, {"on", "in", "with", "by", "running", "using"})[1][1:] or value
        return claim_each(clause, "uses", used)
    if noun == "family" and first(value) == "from":
        return read_being(clause)
    return _described(clause, owned, value)


def _detail(clause: Clause, predicate: str, value: Words) -> list[Claim]:
    if predicate == "birthday":
        is_value = has_any(value, lexicon.MONTHS) or any("/" in word.text for word in value)
    elif predicate == "email":
        is_value = "@" in text_of(value)
    else:
        is_value = any(word.is_number or word.is_capitalised or "/" in word.text for word in value)
    value = value[1:] if first(value) in ("on", "in") else value
    return literal(clause, predicate, text_of(value[:12])) if is_value else []


def _is_verdict(value: Words) -> bool:
    """Tell "my job is stressful" from "my job is teaching"."""
    last = core(value)[-1] if value else None
    if last is None or last.lower in lexicon.MOODS or first(value) in ("going", "getting"):
        return True
    is_noun = last.is_capitalised or last.lower in lexicon.OCCUPATIONS | lexicon.SOFTWARE
    is_noun |= last.lower.endswith("ing") and not base_form(last.lower, "adj")
    return last.tag in ("JJ", "JJR", "RB", "VBN") and not is_noun


def _described(clause: Clause, owned: Words, value: Words) -> list[Claim]:
    """Read "my hair is red" as red hair, and "my laptop is a ThinkPad" as that."""
    owned = owned[:-1] if len(owned) > 1 and head(owned) in ("color", "colour") else owned
    noun = head(owned)
    is_passing = (
        clause.has("been") or noun in ("answer", "guess", "vote") or has_any(value, lexicon.MOODS)
    )
    if not value or not is_informative(owned) or is_passing:
        return []
    if first(value) in ("a", "an") and noun in lexicon.DURABLES:
        return claim(clause, "drives_car" if _label(owned) == "car" else "has", value)
    is_adjectives = all(len(item) <= 3 and not item[0].is_gerund for item in items(value))
    if noun in _LOOKS and is_adjectives and first(value) not in lexicon.PREPOSITIONS:
        return literal(clause, "has", f"{text_of(value)} {text_of(owned)}")
    is_named = all(word.is_capitalised or word.is_number for word in value)
    if owned[-1].tag != "NNS" and (is_named or first(value) in ("called", "named")):
        name = value if is_named else value[1:]
        label = "_".join(word.lower for word in core(owned) if word.lower not in _FILLER)
        return claim(clause, f"current_{label}", name)
    return []
