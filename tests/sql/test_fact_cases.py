"""What people say, through staging and the built-in consolidator, to `memory.facts`.

Each test has many cases, since a new backend takes seconds to load the parser.
"""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from psycopg.types.json import Jsonb

from tests import fact_cases

KAYAK = {
    "session_id": "s",
    "role": "user",
    "content": "I sold the kayak yesterday",
    "occurred_at": "2024-03-01T00:30:00+09:00",
}


def stage(db, namespace, event):
    db.execute("SELECT memory.stage_many(%s, %s)", [namespace, Jsonb([event])])


def consolidate(db):
    db.execute("CALL memory.run_consolidate(interval '0')")


def facts(db, namespace, as_of=None):
    return db.execute("SELECT * FROM memory.facts(%s, as_of => %s)", [namespace, as_of]).fetchall()


def affirming(rows, word):
    return [row for row in rows if word in row.object.lower() and not row.negated]


def faults(db, namespace, scenario):
    current = facts(db, namespace)
    for word in scenario["live"]:
        if not affirming(current, word):
            yield f"{word} is missing"
    for word in scenario["not_live"]:
        if affirming(current, word):
            yield f"{word} holds"
    for word in scenario.get("about_others", []):
        if any(row.subject == "user" for row in affirming(current, word)):
            yield f"{word} is the user's"
    for word in scenario.get("once", []):
        if len(affirming(current, word)) != 1:
            yield f"{word} does not hold once"
    for day, words in scenario.get("held_at", {}).items():
        if not all(affirming(facts(db, namespace, day), word) for word in words):
            yield f"{words} did not hold on {day}"
    if scenario.get("no_facts") and current:
        yield "there are facts"


def test_updates_retract_what_they_contradict_and_nothing_else(db):
    scenarios = {f"case {at}": scenario for at, scenario in enumerate(fact_cases.scenarios())}
    for at in range(max(len(scenario["turns"]) for scenario in scenarios.values())):
        for namespace, scenario in scenarios.items():
            for turn in scenario["turns"][at : at + 1]:
                stage(db, namespace, {**turn, "session_id": f"s{at}"})
        consolidate(db)

    found = [
        f"{fault} after: {' '.join(turn['content'] for turn in scenario['turns'])}"
        for namespace, scenario in scenarios.items()
        for fault in faults(db, namespace, scenario)
    ]
    assert not found, "\n".join(found)


def test_yesterday_is_counted_in_the_turns_zone_then_the_namespaces_then_utc(db):
    db.execute("SET timezone = 'America/Los_Angeles'")
    db.execute("SELECT memory.set_timezone('of turn', 'Europe/Lisbon')")
    db.execute("SELECT memory.set_timezone('of namespace', 'Asia/Tokyo')")
    stage(db, "of turn", {**KAYAK, "metadata": {"timezone": "Asia/Tokyo"}})
    stage(db, "of namespace", KAYAK)
    stage(db, "none", KAYAK)
    consolidate(db)

    events = db.execute(
        "SELECT namespace, effective_from FROM memory.memories WHERE kind = 'event'"
    )
    leap_day = datetime(2024, 2, 29, tzinfo=ZoneInfo("Asia/Tokyo"))
    assert dict(events.fetchall()) == {
        "of turn": leap_day,
        "of namespace": leap_day,
        "none": datetime(2024, 2, 28, tzinfo=UTC),
    }
