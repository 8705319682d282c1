"""Read what a clause takes for granted: "my dog Rex", "as a nurse, I"."""

from collections.abc import Iterator
from dataclasses import replace

from .. import lexicon
from ..claims import Claim
from ..clauses import Clause
from ..parsing import Words
from ..phrases import cut, first, head, text_of, trim
from ..subjects import OWNERS, Who, named_relation, split_name
from ..timing import is_long_ago
from ..verbs import Tense
from .being import read_being
from .changes import read_change

_ROLES = lexicon.OCCUPATIONS | lexicon.DIETS | lexicon.STUDENTS | lexicon.RELATIONS
_PRIOR_CHANGES = lexicon.word_set("move relocate switch migrate join quit")


def read_introductions(clause: Clause) -> list[Claim]:
    """A clause about the past may name a dog that has died since, so it is left alone."""
    if clause.tense is Tense.PAST or not clause.affirmed:
        return []
    return [*_named_relations(clause.words), *_role(clause)]


def read_prior_change(clause: Clause) -> list[Claim]:
    """Read the opening of "since moving to Lisbon, I surf"."""
    lead = trim(clause.sentence[: clause.subject.words[0].at])
    has_happened = first(lead) == "since" or (first(lead) == "after" and clause.tense is Tense.PAST)
    if not has_happened or len(lead) < 3 or not lead[1].is_gerund or is_long_ago(clause):
        return []
    if clause.subject.who is not Who.SPEAKER or lead[1].verb not in _PRIOR_CHANGES:
        return []
    prior = clause.inner(cut(lead[1:], [","])[0], tense=Tense.PAST)
    return read_change(replace(prior, negated=False))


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
