"""`pg-memory mcp`: one namespace as Model Context Protocol tools, over stdio."""

from typing import Annotated

import typer

from pg_memory_cli.common import Dsn
from pg_memory_cli.reading import Namespace


def mcp(
    namespace: Namespace,
    agent: Annotated[str | None, typer.Option(help="Write this agent's private memory.")] = None,
    dsn: Dsn = None,
) -> None:
    """Serve one namespace to an MCP client, over stdio."""
    import asyncio

    asyncio.run(_serve(dsn, namespace, agent))


async def _serve(dsn: str | None, namespace: str, agent: str | None) -> None:
    from pymem_shim import AsyncMemory
    from pymem_shim.integrations.mcp import mcp_server

    async with AsyncMemory(dsn) as memory:
        # A missing schema or grant should stop the launch, not each call that the model makes.
        await memory.list_state(namespace, "mcp")
        await mcp_server(memory, namespace, agent).run_stdio_async()
