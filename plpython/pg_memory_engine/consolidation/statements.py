"""Turn a pluggable consolidator's facts into statements, each tied to the turn that supports it."""

import re
from collections import Counter
from typing import Any

from dateutil.parser import isoparse

from pg_memory_engine.consolidation.output import Fact
from pg_memory_engine.consolidation.transcript import Quotation, Transcript, Turn
from pg_memory_engine.dates import find_periods, said_at
from pg_memory_engine.keys import entity_key

MAX_NAME_CHARACTERS = 200
MAX_OBJECT_CHARACTERS = 1000
MAX_SPAN_CHARACTERS = 2000

# What the database takes in any zone. Models write 0001-01-01 and 9999-12-31 for "unknown".
_YEARS = range(1001, 8999)
_FIRST_PERSON = {"i", "we", "me", "us", "myself", "speaker", "the speaker"}
_THE_USER = {"user", "the user"}
_OWNED = re.compile(r"(?:my|our|(?:the )?user['’]s) ", re.IGNORECASE)
_NAME = re.compile(r"\b[^\W\d_a-z][\w+#]*(?:[ .-][^\W\d_a-z][\w+#]*)*")


def statements_of(facts: list[Fact], turns: list[Turn]) -> list[dict[str, Any]]:
    """Facts that are incomplete, oversized or not quoted from the episode are dropped."""
    transcript = Transcript(turns)
    repeats: Counter[str] = Counter()
    statements = []
    for position, fact in enumerate(filter(_is_usable, facts)):
        quotations = transcript.locate(fact.support_span)
        by_subject = [q for q in quotations if q.turn["speaker"] == fact.subject] or quotations
        # The same fact listed twice is the same words said twice.
        identity = fact.model_dump_json(exclude={"confidence"})
        if repeats[identity] < len(by_subject):
            statements.append(_statement(fact, by_subject[repeats[identity]], position))
        repeats[identity] += 1
    return statements


def mentions_of(statements: list[dict[str, Any]], turns: list[Turn]) -> list[dict[str, Any]]:
    """The speakers, the subjects, and the proper names in the objects."""
    named = [(turn["id"], turn["speaker"]) for turn in turns if turn["speaker"]]
    for statement in statements:
        names = [name for name in _NAME.findall(statement["object"]) if name[0].isupper()]
        named += [(statement["turn_id"], name) for name in (statement["subject"], *names)]
    unique = {(turn_id, entity_key(name)): name for turn_id, name in reversed(named)}
    return [
        {"turn_id": turn_id, "name": name, "key": key}
        for (turn_id, key), name in unique.items()
        if key not in ("user", "assistant", "tool", "i", "a")
    ]


def _is_usable(fact: Fact) -> bool:
    return (
        0 < len(fact.subject) <= MAX_NAME_CHARACTERS
        and 0 < len(fact.predicate) <= MAX_NAME_CHARACTERS
        and any(map(str.isalnum, fact.predicate))
        and len(fact.object) <= MAX_OBJECT_CHARACTERS
        and bool(fact.object or fact.ended or fact.kind == "event")
    )


def _statement(fact: Fact, quotation: Quotation, position: int) -> dict[str, Any]:
    subject = _subject(fact.subject, quotation.turn)
    span = quotation.text[:MAX_SPAN_CHARACTERS]
    return {
        "turn_id": quotation.turn["id"],
        "position": position,
        "kind": fact.kind,
        "subject": subject,
        "predicate": fact.predicate,
        "object": fact.object,
        "content": _sentence(subject, fact),
        "support_span": span,
        "confidence": fact.confidence,
        "negated": fact.negated,
        "ended": fact.ended,
        "dated_at": _date(fact.date or (span if fact.kind == "event" else ""), quotation.turn),
    }


def _subject(subject: str, turn: Turn) -> str:
    speaker = str(turn["speaker"] or turn["role"])
    user = speaker if turn["role"] == "user" else "user"
    word = subject.lower()
    if word in _FIRST_PERSON:
        return speaker
    if word in _THE_USER or (word == "you" and turn["role"] != "user"):
        return user
    if owned := _OWNED.match(subject):
        return f"{user if 'user' in owned[0].lower() else speaker}'s {subject[owned.end() :]}"
    return subject


def _sentence(subject: str, fact: Fact) -> str:
    """One line, such as "User lives in Porto." or "Ana does not speak Greek."."""
    verb, *rest = re.sub("(?<=[a-z])(?=[A-Z])|_", " ", fact.predicate).lower().split()
    if verb in ("favourite", "favorite") or not (
        rest or verb.endswith("s") or fact.kind == "event"
    ):
        subject, verb, rest = f"{subject}'s {verb} {' '.join(rest)}", "is", []
    elif rest and verb.endswith(("ic", "ed", "orn")) and fact.kind != "event":
        verb, rest = "was" if verb == "born" else "is", [verb, *rest]
    if fact.ended:
        verb = "is no longer" if verb == "is" else f"no longer {verb}"
    elif fact.negated:
        verb = _negated(verb)
    words = " ".join([subject, verb, *rest, fact.object]).split()
    line = " ".join(words).rstrip(".") + "."
    return line[0].upper() + line[1:]


def _negated(verb: str) -> str:
    if verb in ("is", "was", "can", "will"):
        return f"{verb} not"
    if not verb.endswith("s"):
        return f"never {verb}"
    base = re.sub("(?<=[^aeiou])ies$", "y", verb)
    base = re.sub("(?:(?<=ch|sh|ss)|(?<=[xo]))es$|s$", "", base)
    return f"does not {'have' if verb == 'has' else base}"


def _date(words: str, turn: Turn) -> float | None:
    """An ISO date or a phrase, read in the turn's zone."""
    now = said_at(turn)
    try:
        moment = isoparse(words)
    except (ValueError, OverflowError):
        periods = find_periods(words, now) or find_periods(f"in {words}", now)
        if not periods:
            return None
        moment = periods[0].start
    if moment.year not in _YEARS:
        return None
    return moment.replace(tzinfo=moment.tzinfo or now.tzinfo).timestamp()
