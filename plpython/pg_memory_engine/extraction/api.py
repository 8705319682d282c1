"""The built-in consolidator: what the speakers of some turns assert, and whom they mention.

A turn's sentences are screened, parsed, and cut into clauses. Rules read claims from each clause,
which are then worded and dated.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from ..dates import Period, said_at
from ..keys import entity_key
from .claims import Claim
from .clauses import Clause, find_clauses
from .gazetteer import locate
from .mentions import find_names
from .parsing import Words, parse
from .reading import read_clause
from .screening import assertive_sentences, is_volunteered
from .verbs import Tense
from .wording import with_date, word_claim

MAX_STATEMENTS_PER_TURN = 200

_TASTES = ("likes", "prefers", "favourite_")
_REPLACED_BY_A_MOVE = ("lives_in", "moved_to", "works_at")

Row = dict[str, Any]


class Extraction(NamedTuple):
    statements: list[Row]
    mentions: list[Row]


def extract(turns: list[Row]) -> Extraction:
    """Return the statements and mentions of each turn, which depend on that turn alone."""
    screened = [assertive_sentences(t["content"]) if t["role"] == "user" else [] for t in turns]
    trees = iter(parse([respelled for sentences in screened for _, respelled in sentences]))
    found = Extraction([], [])
    for turn, sentences in zip(turns, screened, strict=True):
        parsed = list(islice(trees, len(sentences)))
        statements = _statements(turn, [written for written, _ in sentences], parsed)
        found.statements.extend(
            {"turn_id": turn["id"], "position": position, **statement}
            for position, statement in enumerate(_settled(list(statements)))
        )
        found.mentions.extend(_mentions(turn, parsed))
    return found


def _statements(turn: Row, spans: list[str], parsed: list[Words]) -> Iterator[tuple[Clause, Row]]:
    speaker = turn.get("speaker") or "user"
    now, volunteered = said_at(turn), is_volunteered(turn["content"])
    for span, sentence, previous in zip(spans, parsed, [[], *parsed], strict=False):
        for clause in find_clauses(sentence, speaker, previous):
            clause = replace(clause, is_cased=not span.islower(), is_volunteered=volunteered)
            claims, period = read_clause(clause, now)
            for claim in claims:
                content = word_claim(claim, claims, clause, speaker)
                yield (
                    clause,
                    {
                        "kind": _kind(claim),
                        "subject": speaker if claim.of_speaker else clause.subject.name,
                        "predicate": _predicate(claim),
                        "object": claim.object,
                        "content": with_date(content, period)
                        if period and claim.is_event
                        else content,
                        "support_span": span,
                        "confidence": _confidence(clause),
                        "negated": claim.negated,
                        "ended": claim.ended,
                        "dated_at": _dated_at(claim, clause, period, now),
                    },
                )


def _predicate(claim: Claim) -> str:
    return "moved_to" if claim.is_move and claim.predicate == "lives_in" else claim.predicate


def _kind(claim: Claim) -> str:
    if claim.is_event:
        return "event"
    return "preference" if claim.predicate.startswith(_TASTES) else "fact"


def _confidence(clause: Clause) -> float:
    """A rank and not a probability: said outright, inferred from an event, or hedged."""
    if clause.hedged:
        return 0.6
    return 0.9 if clause.tense is Tense.PRESENT else 0.8


def _dated_at(claim: Claim, clause: Clause, period: Period | None, now: datetime) -> float | None:
    """A date in a state, as in "I love June", is not when it began."""
    if period is None:
        return None
    is_change = clause.tense in (Tense.PAST, Tense.PERFECT) or clause.has("since")
    is_dated = claim.is_event or (is_change and period.start <= now)
    return period.start.timestamp() if is_dated else None


def _settled(statements: list[tuple[Clause, Row]]) -> list[Row]:
    """Leave out repeats, and order the rest so that a turn does not undo itself.

    In "I started at Pinecrest and quit my job", the job that ends is not the new one.
    """
    last = {_slot(statement): clause for clause, statement in statements}
    distinct = {
        (*_slot(statement), statement["object"].lower()): statement
        for clause, statement in statements
        if not _is_move(statement) or last[_slot(statement)] is clause
    }
    ordered = sorted(distinct.values(), key=lambda statement: statement["object"] != "")
    return ordered[:MAX_STATEMENTS_PER_TURN]


def _slot(statement: Row) -> tuple[object, ...]:
    """A town and its country are both kept, whichever comes last."""
    topic = statement["predicate"]
    if topic in ("lives_in", "moved_to"):
        places = locate(statement["object"])
        topic = ("lives_in", not places or "town" in places[0].parts)
    return topic, *(statement[name] for name in ("subject", "negated", "ended"))


def _is_move(statement: Row) -> bool:
    is_affirmed = not (statement["negated"] or statement["ended"])
    return is_affirmed and statement["predicate"] in _REPLACED_BY_A_MOVE


def _mentions(turn: Row, parsed: list[Words]) -> list[Row]:
    names = [turn["speaker"]] if turn.get("speaker") else []
    if turn["role"] != "tool":
        names += find_names(turn["content"], parsed)
    by_key = {entity_key(name): name for name in reversed(names)}
    return [{"turn_id": turn["id"], "name": name, "key": key} for key, name in by_key.items()]
