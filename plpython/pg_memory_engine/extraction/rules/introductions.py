"""Read what a clause takes for granted: "my dog Rex", "as a nurse, I"."""

from collections.abc import Iterator
from dataclasses import replace

from .. import lexicon
from ..claims import Claim
from ..clauses import Clause
from ..parsing import Words
from ..phrases import first, head, text_of, trim
from ..subjects import OWNERS, Who, named_relation, split_name
from ..timing import is_long_ago
from ..verbs import Tense
from .being import read_being

_ROLES = lexicon.OCCUPATIONS | lexicon.DIETS | lexicon.STUDENTS | lexicon.RELATIONS


def read_introductions(clause: Clause) -> list[Claim]:
    """A clause about the past may name a dog that has died since, so it is left alone."""
    if clause.tense is Tense.PAST or not clause.affirmed:
        return []
    return [*_named_relations(clause.words), *_role(clause)]


def _named_relations(words: Words) -> Iterator[Claim]:
    for at, word in enumerate(words):
        if word.lower in OWNERS:
            role, name = split_name([w for w in words[at + 1 : at + 4] if w.text != ","][:2])
            if name and name[0].is_capitalised and first(words[at + 3 :]) != "'s":
                yield Claim("has", named_relation(text_of(role), text_of(name)), of_speaker=True)


def _role(clause: Clause) -> list[Claim]:
    lead = trim(clause.sentence[clause.start : clause.subject.words[0].at])
    is_role = first(lead) == "as" and first(lead[1:]) in ("a", "an") and head(lead[1:]) in _ROLES
    if not is_role or clause.subject.who is not Who.SPEAKER or is_long_ago(clause):
        return []
    return read_being(replace(clause, tail=lead[1:]))
