"""Work out whom or what a clause is about."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from . import lexicon
from .lexicon import word_set
from .parsing import Word, Words
from .phrases import core, first, has_any, head, text_of

OWNERS = word_set("my our")

_INTERESTS = word_set("hobby passion interest pastime") | lexicon.FAVOURITES
_ONE_SPELLING = {
    **dict.fromkeys(["mom", "mum", "mommy", "mummy", "mama"], "mother"),
    **dict.fromkeys(["dad", "daddy", "papa"], "father"),
    **dict.fromkeys(["grandma", "granny", "nana"], "grandmother"),
    **dict.fromkeys(["grandpa", "granddad", "grandad"], "grandfather"),
    "hubby": "husband",
}


class Who(Enum):
    SPEAKER = auto()
    RELATION = auto()  # "my sister", "our cat"
    BELONGING = auto()  # "my hair", "our backend", "her name"
    NAMED = auto()  # "Ana"
    OTHER = auto()  # "pizza", as in "pizza is my favourite food"


@dataclass(frozen=True)
class Subject:
    """`name` is what statements are filed under. `words` are what the sentence calls it."""

    who: Who
    name: str
    words: Words
    # For a relation or a part of one, as the speaker would say that they have it: "dog".
    relation: str = ""


def subject_of(words: Words, speaker: str, antecedent: Words) -> Subject:
    """Resolve a subject. `antecedent` is the relation that "he", "she" or "her" would mean."""
    opening = first(words)
    if words[-1].lower in ("i", "we") or opening == "me":
        return Subject(Who.SPEAKER, speaker, words)
    if opening in ("he", "she", "his", "her") and antecedent:
        known = _relation(antecedent, speaker)
        who = Who.RELATION if len(words) == 1 else Who.BELONGING
        return Subject(who, known.name, words, known.relation)
    if opening in ("both", "all") or (opening == "one" and has_any(words, _INTERESTS)):
        words = words[2:] if first(words[1:]) == "of" else words[1:]
    if first(words) in OWNERS and len(words) > 1:
        return _owned(words, speaker)
    if words and len(words) <= 3 and all(word.is_capitalised for word in words):
        return Subject(Who.NAMED, text_of(words), words)
    return Subject(Who.OTHER, "", words)


def split_name(words: Words) -> tuple[Words, Words]:
    """Split "dog Rex" or "sister, Ana," into the relation and the name."""
    for at, word in enumerate(words):
        if word.noun in lexicon.RELATIONS and not word.is_capitalised:
            rest = [other for other in words[at + 1 :] if other.text != ","]
            if rest and len(rest) < 3 and all(map(_is_given_name, rest)):
                return words[: at + 1], rest
    return words, []


def named_relation(relation: str, name: str) -> str:
    """Return "a dog named Rex"."""
    return f"{with_article(relation)} named {name}"


def with_article(noun: str) -> str:
    if noun.endswith(("s", "children")):
        return noun
    return f"an {noun}" if noun[0] in "aeiou" else f"a {noun}"


def _is_given_name(word: Word) -> bool:
    return word.is_capitalised or (word.tag == "NNP" and word.noun not in lexicon.RELATIONS)


def _owned(words: Words, speaker: str) -> Subject:
    owned = words[1:]
    if not has_any(owned, lexicon.FAVOURITES):
        owner = _owner_within(owned)
        if owner and head(owner) in lexicon.RELATIONS:
            known = _relation(owner, speaker)
            return Subject(Who.BELONGING, known.name, words, known.relation)
        if head(split_name(owned)[0]) in lexicon.RELATIONS:
            known = _relation(owned, speaker)
            return Subject(Who.RELATION, known.name, words, known.relation)
    return Subject(Who.BELONGING, speaker, words)


def _owner_within(words: Words) -> Words:
    """Return "dog" of "dog's name", which chat also writes "dogs name"."""
    for at, word in enumerate(words[1:], 1):
        if word.lower == "name" and (owner := words[at - 1]).lower == owner.noun + "s":
            return [*words[: at - 1], replace(owner, text=owner.noun)]
        if word.tag == "POS" or word.lower == "s" or word.noun == "name":
            return words[:at]
    return []


def _relation(words: Words, speaker: str) -> Subject:
    role, name = split_name(words)
    relation = " ".join(
        _ONE_SPELLING.get(word.lower, word.lower)
        for word in core(role)
        if word.lower not in ("new", "current")
    )
    relation = relation.replace(" - ", "-")
    if name and head(role) not in lexicon.SOLE_RELATIONS:
        return Subject(Who.RELATION, text_of(name), words, f"{relation} named {text_of(name)}")
    return Subject(Who.RELATION, f"{speaker}'s {relation}", words, relation)


def only_relation(words: Words) -> Words:
    """Return the one relative or pet that a sentence brings up as the speaker's, if just one."""
    found = [word for word in words if word.lower in lexicon.RELATIONS]
    if len(found) != 1:
        return []
    at = found[0].at
    before = words[max(at - 4, 0) : at]
    if not has_any(before, OWNERS | {"have", "got", "adopted"}) or has_any(before, {"'s", "n't"}):
        return []
    role, name = split_name(words[at : at + 2])
    return role + name if name else found
