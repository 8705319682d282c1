"""Seeded properties: memory follows from the set of turns, however they arrived or were erased."""

import random

import pytest

from tests.support.person import Person, day

DAYS = 12
SENTENCES = [
    "I live in Porto.",
    "I moved to Graz last week.",
    "I moved to Oslo yesterday.",
    "I live in Austria.",
    "We use Redis.",
    "We migrated off Redis two days ago.",
    "I have a dog.",
    "I don't have a dog.",
    "I work at Acme.",
    "I quit my job.",
    "I speak Greek and Dutch.",
    "Thanks!",
]


def clause(rng):
    predicate, values = rng.choice(
        [
            ("lives_in", ["Porto", "Oporto", "Portugal", "Graz", "Austria"]),
            ("has", ["a bike", "a red bike", "a blue bike", "a dog"]),
        ]
    )
    verb = rng.choice(["=", "=", "=", "=", "!=", "ends"])
    value = "" if verb == "ends" and rng.random() < 0.3 else rng.choice(values)
    date = f" @2024-01-{rng.randint(1, DAYS):02}" if rng.random() < 0.3 else ""
    return f"did Rome{date}" if rng.random() < 0.1 else f"{predicate} {verb} {value}{date}"


def scripted(rng):
    return "; ".join(clause(rng) for _ in range(rng.randint(1, 2)))


def natural(rng):
    return rng.choice(SENTENCES)


def turns(rng, words, count=16):
    """Some share an episode, and some share a moment."""
    drawn = [
        {
            "content": words(rng),
            "at": day(rng.randrange(0, DAYS, 3), rng.choice([0, 25, 50, 75])),
            "session": rng.choice("ab"),
            "agent": rng.choice(["shared"] * 5 + ["planner"]),
            "seq": seq,
        }
        for seq in range(count)
    ]
    return sorted(drawn, key=lambda turn: turn["at"])


def deliver(tenant, events, rng=None, consolidating=0.0):
    for event in events:
        tenant.speak(**event)
        if rng and rng.random() < consolidating:
            tenant.consolidate(rng.choice(["0", "0", "1 hour"]))
        if rng and rng.random() < 0.2:
            tenant.db.execute("SELECT memory.prune_staging('0')")
    tenant.consolidate()


def outcome(tenant):
    """All that was derived, less ids and the times at which the database did things."""
    fields = "kind agent session_id content predicate object effective_from effective_to event_ids"
    memories = [[getattr(m, name) for name in fields.split()] for m in tenant.memories()]
    facts = [
        [fact[1:] for fact in tenant.facts(as_of=day(number, 30), agent=agent)]
        for number in range(-1, DAYS, 2)
        for agent in ("shared", "planner")
    ]
    assert tenant.facts() == tenant.facts(known_at="infinity")
    return sorted(memories, key=repr), facts


@pytest.fixture(params=[(scripted, 8), (natural, 2)], ids=["scripted", "builtin"])
def trials(request, db):
    words, seeds = request.param
    if words is scripted:
        request.getfixturevalue("ana")
    return [(seed, rng := random.Random(seed), turns(rng, words)) for seed in range(seeds)]


def test_any_order_of_arrival_gives_the_same_memory(db, trials):
    for seed, rng, events in trials:
        at_once, in_order, shuffled = (Person(db, f"{name}{seed}") for name in "abc")
        deliver(at_once, events)
        deliver(in_order, events, rng, consolidating=0.9)
        repeated = events + rng.sample(events, 5)
        deliver(shuffled, rng.sample(repeated, len(repeated)), rng, consolidating=0.5)
        expected = outcome(at_once)
        assert any(expected[1]), seed
        assert outcome(in_order) == expected, seed
        assert outcome(shuffled) == expected, seed


def test_erasing_a_turn_is_like_never_having_staged_it(db, trials):
    for seed, rng, events in trials:
        never, erasing = Person(db, f"a{seed}"), Person(db, f"b{seed}")
        unwanted = rng.sample(events, 4)
        deliver(never, [event for event in events if event not in unwanted])
        deliver(erasing, events)
        for event in unwanted:
            erasing.forget_event(erasing.speak(**event))
            if rng.random() < 0.5:
                erasing.consolidate()
        deliver(erasing, unwanted)
        assert outcome(erasing) == outcome(never), seed


def test_remembered_values_of_one_moment_do_not_depend_on_their_order(db):
    one, other = Person(db, "one"), Person(db, "other")
    for tenant, towns in (one, ["Porto", "Graz"]), (other, ["Graz", "Porto"]):
        for town in towns:
            tenant.state("lives_in", town, day(0))
    assert one.held() == other.held() != []


def test_stored_memory_stays_what_its_statements_give(ana, db):
    """Whatever is done to it, by hand or by a cell."""
    db.execute("SELECT memory.configure('archive_after', '0')")
    db.execute("SELECT memory.configure('archive_idle', '0')")
    for seed in range(3):
        rng, tenant = random.Random(seed), Person(db, str(seed))
        events = turns(rng, scripted, 24)
        for event in rng.sample(events, len(events)):
            tenant.speak(**event)
            tenant.remember(f"Saw {event['seq']}.", "event", occurred_at=event["at"])
            tenant.consolidate()
            disturb(tenant, rng)
            for agent in "shared", "planner":
                read = {"agent": agent, "as_of": rng.choice([None, day(rng.randrange(DAYS))])}
                assert tenant.facts(**read) == tenant.facts(**read, known_at="3000-01-01"), seed
            lines = [line for s in tenant.memories("summary") for line in s.content.splitlines()]
            archived = [e.content for e in tenant.memories("event") if e.archived]
            assert sorted(line.split(": ")[1] for line in lines) == sorted(archived), seed


def disturb(tenant, rng):
    target = rng.choice([memory for memory in tenant.memories() if memory.kind != "summary"])
    match rng.choice(["retract", "retract", "forget", "archive", "vocabulary"]):
        case "retract" if target.kind in ("fact", "event"):
            tenant.retract(target.id)
        case "forget":
            tenant.forget_memory(target.id)
        case "archive":
            tenant.maintain()
        case "vocabulary":
            change = [rng.choice(["has", "lives_in"]), rng.random() < 0.5]
            tenant.db.execute("SELECT memory.set_predicate(%s, %s)", change)
