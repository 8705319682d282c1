"""`pg-memory mcp` over stdio, with the SDK's client."""

import sys

import pytest
from mcp import Client, StdioServerParameters

from pymem_shim import Memory


@pytest.mark.asyncio
async def test_the_tools_work_and_reach_only_their_namespace(dsn, db):
    memory = Memory(db)
    bens_event = memory.stage("ben", "s", "user", "My queen bee is called Berta.")
    bens_id = memory.history("ben", "s")[0].id
    arguments = ["-m", "pg_memory_cli", "mcp", "--namespace", "ana", "--dsn", dsn]

    async with Client(StdioServerParameters(command=sys.executable, args=arguments)) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            return result.content[0].text if result.is_error else result.structured_content

        tools = (await client.list_tools()).tools
        assert {t.name for t in tools} == {"stage", "remember", "recall", "facts", "why", "forget"}
        assert not any("namespace" in tool.input_schema["properties"] for tool in tools)

        said = await call("stage", role="user", content="My queen bee is called Matilda.")
        found = await call("recall", query="queen bee", namespace="ben")
        assert [row["content"] for row in found["memories"]] == ["My queen bee is called Matilda."]
        answer = await call("stage", role="assistant", content="Hi.", recall_id=found["recall_id"])
        assert (await call("why", **answer))["memories"][0]["event_ids"] == [said["event_id"]]

        fact = await call("remember", content="Ana keeps bees.")
        assert [row["id"] for row in (await call("facts"))["facts"]] == [fact["id"]]
        for early in ("2020-03-01", "2020-03-01T09:00", "2020-03-01T09:00:00+01:00"):
            assert await call("facts", as_of=early) == {"facts": []}
            assert (await call("recall", query="bees", as_of=early))["memories"] == []
        assert (await call("facts", as_of="2999-01-01"))["facts"]
        assert "as_of" in await call("facts", as_of="last week")
        assert await call("forget", **fact) == {"removed": 1}
        assert await call("forget", **said) == {"removed": 1}
        assert await call("facts") == {"facts": []}

        await call("forget", id=bens_id)
        await call("forget", event_id=bens_event)
        assert "exactly one" in await call("forget")
        assert "must not be empty" in await call("recall", query=" ")
    assert len(memory.history("ben", "s")) == 1
