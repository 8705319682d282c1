"""The entity graph."""

import itertools

import psycopg
import pytest

from tests.support.person import Person, day


def link(tenant, subject, predicate, value, **named):
    return tenant.state(predicate, value, subject=subject, **named)


def reached(tenant, *arguments, **named):
    return [(row.id, row.hops) for row in tenant.related(*arguments, **named)]


def test_each_hop_follows_the_facts_that_hold(ana):
    names = ["Mira", "Acme", "Köln", "Rhine", "Alps"]
    chain = [link(ana, here, "near", there) for here, there in itertools.pairwise(names)]
    assert reached(ana, "mira", hops=1) == [(chain[0], 1)]
    assert reached(ana, "Mira", hops=3) == [(chain[0], 1), (chain[1], 2), (chain[2], 3)]
    assert reached(ana, "koln", hops=1) == [(chain[2], 1), (chain[1], 1)]
    assert reached(ana, "Mira", k=1) == [(chain[0], 1)]
    assert reached(ana, "nobody") == []
    ana.retract(chain[1])
    assert reached(ana, "Mira", hops=3) == [(chain[0], 1)]
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="hops"):
        reached(ana, "Mira", hops=4)


def test_fan_out_is_bounded(ana):
    for number in range(30):
        link(ana, "Mira", "knows", f"friend{number}")
        link(ana, f"friend{number}", "has", f"pet{number}")
    assert [hops for _, hops in reached(ana, "Mira", k=1000)] == [1] * 30 + [2] * 25


def test_without_an_entity_it_starts_from_those_mentioned_lately(ana):
    assert reached(ana) == []
    facts = [link(ana, f"person{n}", "has", f"thing{n}", at=day(n)) for n in range(5)]
    assert reached(ana) == [(fact, 1) for fact in facts[:1:-1]]


def test_graph_keeps_to_its_agent_and_namespace(ana, db):
    said = ana.speak("Mira: works_at = Acme", day(0))
    ana.speak("Mira: knows = Olek", day(1), agent="planner")
    ana.consolidate()
    link(ana, "Olek", "has", "a boat", at=day(-1))
    link(Person(db, "ben"), "Mira", "has", "a secret")
    rows = ana.related("Mira", agent="coder")
    assert [(row.kind, row.event_ids) for row in rows] == [("fact", [said]), ("turn", [said])]
    assert "User has a boat." in [r.content for r in ana.related("Mira", agent="planner")]
    assert not any("Olek" in row.content for row in ana.related())
