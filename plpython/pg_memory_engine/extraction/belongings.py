"""Read clauses about something of a person's: "my name is", "our backend runs on"."""

from dataclasses import replace

from . import lexicon, places, work
from .being import naming, read_being
from .claims import Claim, claim, claim_each, contrast, literal
from .clauses import Clause
from .doing import read_state
from .lexicon import words as word_set
from .parsing import Words
from .phrases import core, cut, first, has_any, head, items, lowered, text_of, trim
from .subjects import OWNERS
from .worth import is_informative

# A noun after "my", as the predicate that it means.
_ATTRIBUTES = {
    noun: predicate
    for predicate, nouns in {
        "likes": "hobby passion interest pastime obsession",
        "works_as": "job profession occupation career title role trade",
        "works_at": "employer workplace",
        "studies": "major",
        "comes_from": "hometown",
        "nickname": "nickname",
        "speaks": "language tongue",
        "has_surname": "surname",
        "uses": "editor database stack framework ide os browser provider",
    }.items()
    for noun in nouns.split()
}
# Values that are kept as said, though they would be vague as objects of a verb.
_DETAILS = {
    "birthday": "birthday",
    "age": "age",
    "height": "height",
    "weight": "weight",
    "pronouns": "pronouns",
    "email": "email",
    "email address": "email",
    "e - mail": "email",
    "address": "address",
    "home address": "address",
    "phone number": "phone_number",
    "mobile number": "phone_number",
    "number": "phone_number",
    "timezone": "timezone",
    "time zone": "timezone",
}
_FILLER = word_set("new current absolute all time - very personal most own main real full first")
_FORMER = word_set("old former previous last ex childhood")
_LOOKS = word_set("hair eye skin beard") | lexicon.VEHICLES | lexicon.DWELLINGS
_GROUPS = word_set("team company family household startup band")


def read_belonging(clause: Clause) -> list[Claim]:
    """Return the claims of a present-tense clause whose subject is "my ..."."""
    owned = _owned(clause.subject.words)
    if not owned or has_any(owned, _FORMER):
        return []
    value = trim(clause.tail)
    if clause.verb in ("be", "include"):
        return _equated(clause, owned, value)
    if clause.verb == "run" and first(value) == "on":
        return claim_each(clause, "uses", value[1:])
    if clause.verb in ("use", "rely", "depend") or head(owned) == "family":
        return read_state(clause)
    return []


def read_inverted(clause: Clause) -> list[Claim]:
    """Read "pizza is my favourite food" and "hiking is one of my hobbies"."""
    before, mine = cut(trim(clause.tail), OWNERS)
    if clause.verb != "be" or not mine or not set(lowered(before)) <= {"one", "of", "among", "a"}:
        return []
    owned, value = mine[1:], clause.subject.words
    if before and (has_any(owned, lexicon.FAVOURITES) or _ATTRIBUTES.get(head(owned)) == "likes"):
        return claim_each(clause, "likes", value)
    if has_any(owned, lexicon.FAVOURITES) or head(owned) in _ATTRIBUTES or head(owned) == "name":
        return _equated(clause, owned, value)
    return claim_each(clause, "likes", value) if lowered(owned) in (["jam"], ["thing"]) else []


def _owned(words: Words) -> Words:
    """Return "name" for "my name" and for "my dog's name"."""
    marks = [at for at, word in enumerate(words) if word.tag == "POS" or word.lower == "s"]
    return words[max(marks, default=0) + 1 :]


def _equated(clause: Clause, owned: Words, value: Words) -> list[Claim]:
    if has_any(owned, lexicon.FAVOURITES):
        return _favourite(clause, owned, value)
    noun = head(owned)
    label = " ".join(word.lower for word in owned if word.lower not in _FILLER)
    if noun == "name" and (clause.subject.relation or label == "name"):
        return naming(clause, value)
    if label in _DETAILS:
        return _detail(clause, _DETAILS[label], value)
    if noun in ("job", "role", "office") and first(value) in ("at", "with", "as"):
        name = work.employer_in(value, work.AT | {"with"}) if noun != "office" else []
        return work.employer(clause, name) + work.employment(clause, value)
    if noun in _ATTRIBUTES and not _is_verdict(value):
        return claim_each(clause, _ATTRIBUTES[noun], value)
    if noun in lexicon.DWELLINGS | {"base"} and first(value) in lexicon.PREPOSITIONS:
        return places.residence(clause, value)
    if has_any(value, lexicon.SOFTWARE):
        used = cut(value, {"on", "in", "with", "by"})[1][1:] or value
        return claim_each(clause, "uses", used)
    if noun == "family" and first(value) == "from":
        return read_being(clause)
    return _described(clause, owned, value)


def _favourite(clause: Clause, owned: Words, value: Words) -> list[Claim]:
    before, rest = cut(owned, lexicon.FAVOURITES)
    kind = [word for word in trim(rest[1:]) if word.lower not in _FILLER]
    if has_any(before, {"least"}):
        return claim_each(replace(clause, negated=True), "likes", value)
    if has_any(kind, {"part", "bit", "aspect", "moment", "memory"}):
        return []
    if head(kind) in ("kind", "type", "sort", "style", "genre", "form") and len(kind) > 2:
        kind = kind[2:]
    several = not kind or has_any(before, {"second", "other"}) or core(kind)[-1].tag == "NNS"
    if several or head(kind) in ("thing", "one") or len(kind) > 5:
        return claim_each(clause, "likes", value)
    name = "_".join(word.lower for word in kind if not word.is_mark).replace("colour", "color")
    chosen = contrast(value)[0]
    is_time = len(chosen) == 1 and chosen[0].tag.startswith("NN") and chosen[0].lower != "one"
    found = claim(clause, f"favourite_{name}", chosen)
    return found or (literal(clause, f"favourite_{name}", text_of(chosen)) if is_time else [])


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
    return last.tag in ("JJ", "JJR", "RB", "VBN") and not last.is_capitalised


def _described(clause: Clause, owned: Words, value: Words) -> list[Claim]:
    """Read "my hair is red" as red hair, and "my laptop is a ThinkPad" as that."""
    noun = head(owned)
    if not value or not is_informative(owned) or has_any(value, lexicon.MOODS):
        return []
    if first(value) in ("a", "an") and noun in lexicon.DURABLES:
        return claim(clause, "drives_car" if noun == "car" else "has", value)
    is_adjectives = all(len(item) <= 3 and not item[0].is_gerund for item in items(value))
    if noun in _LOOKS and is_adjectives and first(value) not in lexicon.PREPOSITIONS:
        return literal(clause, "has", f"{text_of(value)} {text_of(owned)}")
    is_named = all(word.is_capitalised or word.is_number for word in value)
    if is_named or first(value) in ("called", "named"):
        name = value if is_named else value[1:]
        label = "_".join(word.lower for word in core(owned) if not word.is_mark)
        return claim(clause, f"{label}_is", name)
    return []
