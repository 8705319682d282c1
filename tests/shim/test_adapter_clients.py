"""Each adapter refuses a client that it cannot call."""

import pytest

from pymem_shim import AsyncMemory, Memory
from pymem_shim.integrations.langchain import MemoryMiddleware, MemoryRetriever
from pymem_shim.integrations.mcp import mcp_server
from pymem_shim.integrations.openai_agents import MemorySession


@pytest.mark.parametrize(
    ("adapter", "needed", "more"),
    [
        (MemorySession, AsyncMemory, {"session_id": "s"}),
        (mcp_server, AsyncMemory, {}),
        (MemoryMiddleware, Memory, {}),
        (MemoryRetriever, Memory, {}),
    ],
)
def test_the_wrong_client_is_refused_at_construction(dsn, memory, adapter, needed, more):
    clients = {Memory: memory, AsyncMemory: AsyncMemory(dsn)}
    adapter(memory=clients.pop(needed), namespace="ana", **more)
    for wrong in (*clients.values(), dsn, needed):
        with pytest.raises(TypeError, match=rf"{adapter.__name__} needs .*\.{needed.__name__}:"):
            adapter(memory=wrong, namespace="ana", **more)
