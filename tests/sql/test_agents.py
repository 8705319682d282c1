"""A read sees the named agent's rows and the shared ones, and nothing private to another agent."""

import pytest

from tests.support.tenant import run_cells

TOWNS = {"shared": "Lisbon", "coder": "Oslo", "planner": "Quito"}
READS = {
    "recall": lambda t, agent: t.recall("Oslo Quito Lisbon", 100, agent=agent),
    "classic": lambda t, agent: t.recall("Oslo Quito", 100, agent=agent, ranking="classic"),
    "session": lambda t, agent: t.recall("Oslo Quito", 100, "s1", agent),
    "filter": lambda t, agent: t.recall("Oslo Quito", 100, agent=agent, filter={"app": "web"}),
    "context": lambda t, agent: t.context("Oslo Quito", "s1", agent=agent),
    "history": lambda t, agent: t.history("s1", agent=agent),
}
DERIVED_READS = {
    "episodes": lambda t, agent: t.recall("Oslo Quito", agent=agent, kinds=["episode"]),
    "documents": lambda t, agent: t.recall("Oslo Quito", agent=agent, kinds=["document"]),
    "facts": lambda t, agent: t.facts(agent=agent),
    "known": lambda t, agent: t.facts(known_at="infinity", agent=agent),
    "graph": lambda t, agent: t.related("user", 3, 100, agent),
    "lately": lambda t, agent: t.related(k=100, agent=agent),
    "by name": lambda t, agent: [t.related(town, agent=agent) for town in TOWNS.values()],
}


def towns_in(rows):
    return {town for town in TOWNS.values() if town in str(rows)}


def check(tenant, reads):
    for name, read in reads.items():
        for agent in [*TOWNS, "stranger", None]:
            assert towns_in(read(tenant, agent)) == {"Lisbon", TOWNS.get(agent, "Lisbon")}, name


def test_every_read_keeps_to_its_agent(tenant):
    for agent, town in TOWNS.items():
        tenant.say(f"I love {town}.", agent=agent, metadata={"app": "web"})
        tenant.add_document("guide", f"A guide to {town}.", agent=agent)
    check(tenant, READS)
    run_cells(tenant.db)
    check(tenant, READS | DERIVED_READS)
    assert towns_in(tenant.memories()) == set(TOWNS.values())


def test_a_private_turn_does_not_lift_its_shared_neighbour(new_tenant):
    alone, beside = new_tenant(), new_tenant()
    beside.say("What colour is your bicycle?", agent="coder", occurred_at="2024-03-01 12:00Z")
    for tenant in (alone, beside):
        tenant.say("Green.", occurred_at="2024-03-01 12:01Z")
        tenant.say("Soup.", session="s2", occurred_at="2024-03-01 12:01Z")
    run_cells(alone.db)
    first, second = (
        {row.content: row.score for row in t.recall("bicycle", kinds=["turn"], as_of="2024-04-01")}
        for t in (alone, beside)
    )
    assert first == pytest.approx(second, abs=0.02)


def test_a_private_value_hides_a_shared_one_from_its_agent_only(tenant):
    tenant.say("I live in Lisbon.")
    tenant.say("I moved to Oslo.", agent="coder")
    run_cells(tenant.db)
    for agent, town in [("coder", "Oslo"), ("planner", "Lisbon"), ("shared", "Lisbon")]:
        assert [fact.object for fact in tenant.facts(agent=agent)] == [town]
        assert towns_in(tenant.recall("home", agent=agent, kinds=["fact"])) == {town}
        standing = tenant.prompt("home", agent=agent, filter={"no": "match"})
        assert towns_in(standing) == {town}
    assert not any(row.superseded for row in tenant.recall("Lisbon"))
    assert "outdated" not in tenant.prompt("Lisbon", "s1")
    assert not any(memory.retracted for memory in tenant.memories())
