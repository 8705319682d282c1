"""A Python consolidator that tests script through the turns themselves. It runs in the server.

Each clause of a turn (they are separated by ";") may be one of

    predicate = value     predicate != value     predicate ends value     did value

with an optional "subject: " before it and " @2024-01-31" after it. In a value, "^" stands for the
last word of the episode's first turn, as a model might carry a word across. "WAIT" holds the call
while the test holds advisory lock 1, and "FAIL" raises. "SKIP word" leaves out the episode's facts
with that value, as a model might on a second reading.
"""

import re
import sys

CLAUSE = re.compile(r"(?:(\w+): )?(?:(\w+) (=|!=|ends)|did) ?([^@]*?)(?: @(\S+))?")


def consolidate(episode):
    turns = [line.split("] ", 1)[1] for line in episode["text"].splitlines() if line[0] == "["]
    sys.modules["plpy"].notice(f"read {len(turns)}")
    if "WAIT" in episode["text"]:
        sys.modules["plpy"].execute("SELECT pg_advisory_xact_lock_shared(1)")
    if "FAIL" in episode["text"]:
        raise ValueError(f"cannot read {turns}")
    clauses = [CLAUSE.fullmatch(clause.strip()) for turn in turns for clause in turn.split(";")]
    facts = [_fact(clause, turns[0].split()[-1]) for clause in clauses if clause]
    return {"facts": [fact for fact in facts if f"SKIP {fact['object']}" not in episode["text"]]}


def _fact(clause, carried):
    subject, predicate, verb, value, date = clause.groups()
    return {
        "subject": subject or "I",
        "predicate": (predicate or "visited").replace("CARRIED", carried),
        "object": value.replace("^", carried),
        "support_span": clause[0],
        "kind": "fact" if predicate else "event",
        "negated": verb == "!=",
        "ended": verb == "ends",
        "date": date,
    }
