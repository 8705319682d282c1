"""Read what a clause takes for granted: "my dog Rex", "as a nurse, I"."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from .. import lexicon
from ..claims import Claim
from ..clauses import Clause
from ..parsing import Words
from ..phrases import cut, first, has_any, head, text_of, trim
from ..subjects import OWNERS, Who, named_relation, split_name, with_article
from ..timing import is_long_ago
from ..verbs import Tense
from .being import read_being
from .changes import read_change

_ROLES = lexicon.OCCUPATIONS | lexicon.DIETS | lexicon.STUDENTS | lexicon.RELATIONS
_HOUSEHOLD = lexicon.PETS - {"lab", "chicken", "fish", "pet"}
_HOUSEHOLD |= lexicon.word_set("wife husband girlfriend boyfriend son daughter kid child grandkid")
_OFFSPRING = lexicon.word_set("son sons daughter daughters kids children")
_LOSSES = lexicon.word_set(
    "miss dead died passed gone lost losing grieving leaving ex heaven memory"
)
_PRIOR_CHANGES = lexicon.word_set("move relocate switch migrate join quit")


def read_introductions(clause: Clause, found: list[Claim]) -> list[Claim]:
    """A clause about the past may name a dog that has died since, so it is left alone."""
    if not clause.affirmed or has_any(clause.sentence, _LOSSES):
        return []
    if clause.tense is Tense.PAST:
        return [each for each in _household(clause) if each.object.split()[-1] in _OFFSPRING]
    named = list(_named_relations(clause.words))
    told = {word.lower() for each in found + named for word in each.object.split()}
    household = [each for each in _household(clause) if each.object.split()[-1] not in told]
    is_naming = any(each.predicate == "has" and each.of_speaker for each in found)
    return [*named, *([] if is_naming else household), *_role(clause)]


def _household(clause: Clause) -> Iterator[Claim]:
    """Who speaks of "my wife" or "our cats" has them."""
    for owner, member in pairwise(clause.words):
        is_member = owner.lower in OWNERS and member.noun in _HOUSEHOLD and member.dep != "compound"
        # "Our children" may be everybody's, and "my plants are my children" is a figure.
        is_anybodys = owner.lower == "our" and member.noun in ("kid", "child")
        if is_member and not is_anybodys and member.dep != "attr":
            yield Claim("has", with_article(member.lower), of_speaker=True)


def read_prior_change(clause: Clause) -> list[Claim]:
    """Read the opening of "since moving to Lisbon, I surf"."""
    lead = clause.sentence[: clause.subject.words[0].at]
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
            is_one = bool(name) and role[-1].lower == role[-1].noun
            if is_one and name[0].is_capitalised and first(words[at + 3 :]) != "'s":
                yield Claim("has", named_relation(text_of(role), text_of(name)), of_speaker=True)


def _role(clause: Clause) -> list[Claim]:
    lead = trim(clause.sentence[clause.start : clause.subject.words[0].at])
    is_role = first(lead) == "as" and first(lead[1:]) in ("a", "an") and head(lead[1:]) in _ROLES
    if not is_role or clause.subject.who is not Who.SPEAKER or is_long_ago(clause):
        return []
    return read_being(replace(clause, tail=lead[1:]))
