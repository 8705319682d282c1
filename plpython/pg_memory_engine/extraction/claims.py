"""What the rules make of a clause, before it is worded and dated."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from .clauses import Clause
from .parsing import Words
from .phrases import cut, first, items, shortened, text_of, trim
from .worth import is_informative

_CONTRASTS = frozenset(["instead", "rather", "not"])


@dataclass(frozen=True)
class Claim:
    """A statement about the clause's subject, or else `of_speaker`: "my dog is called Rex"."""

    predicate: str
    object: str
    negated: bool = False
    ended: bool = False
    is_event: bool = False
    of_speaker: bool = False
    # Whether its place is said to be a new one.
    is_move: bool = False
    # The object's place in the sentence, where it is one run of words.
    words: Words = field(default_factory=list, compare=False)


Rule = Callable[[Clause, Words], list[Claim]]
"""Reads a clause, given the trimmed words after its verb."""


def rules_by_verb(table: dict[str, Rule]) -> dict[str, Rule]:
    """Spread a table whose keys list several verbs."""
    return {verb: rule for verbs, rule in table.items() for verb in verbs.split()}


def claim(clause: Clause, predicate: str, words: Words) -> list[Claim]:
    """Return one claim, as affirmed, denied or ended as its clause, if the object is worth it."""
    words = shortened(trim(words[:1] + cut(words[1:], ["lately"])[0]))
    if not is_informative(words):
        return []
    return [Claim(predicate, text_of(words), clause.negated, clause.ended, words=words)]


def claim_each(clause: Clause, predicate: str, words: Words) -> list[Claim]:
    """Return a claim for each member of a list, after ending what it is said to replace."""
    chosen, rejected = contrast(words)
    listed = items(chosen)
    members = listed[:1] + [
        each for each in listed[1:] if not _is_next_verb(clause, listed[0], each)
    ]
    return endings([predicate], rejected) + [
        found for item in members for found in claim(clause, predicate, item)
    ]


def _is_next_verb(clause: Clause, leader: Words, item: Words) -> bool:
    """In "taking lessons and trying new sounds", the second verb is not an object."""
    if len(item) < 2 or item[0].is_capitalised:
        return False
    if item[0].verb and item[1].tag == "RB" and not item[0].is_gerund:
        return first(leader) != "to"
    if item[0].is_gerund:
        is_verb = item[0].tag == "VBG" or not item[1].tag.startswith("NN")
        return is_verb and clause.group[-1].is_gerund and not leader[0].is_gerund
    return item[0].tag in ("VB", "VBP", "VBZ") and first(leader) != "to"


def literal(clause: Clause, predicate: str, value: str) -> list[Claim]:
    """Return a claim whose object the caller has already judged."""
    return [Claim(predicate, value, clause.negated, clause.ended)] if value else []


def endings(predicates: Iterable[str], words: Words) -> list[Claim]:
    """End each listed thing under every predicate that may hold it."""
    if first(words) in ("for", "to"):  # One who "left for Acme" has not left Acme.
        return []
    things = [text_of(item) for item in items(words) if is_informative(item)]
    return [Claim(predicate, thing, ended=True) for predicate in predicates for thing in things]


def end_all(*predicates: str) -> list[Claim]:
    """End whatever value the predicates have."""
    return [Claim(predicate, "", ended=True) for predicate in predicates]


def contrast(words: Words) -> tuple[Words, Words]:
    """Split "Helix instead of Vim" or "Ghent, not Turin" into what holds and what does not."""
    chosen, rejected = cut(words, _CONTRASTS)
    if not trim(chosen) or first(rejected[1:]) in ("just", "only"):
        return trim(chosen) or words, []
    rejected = rejected[1:]
    return trim(chosen), rejected[1:] if first(rejected) in ("of", "than", "in", "at") else rejected
