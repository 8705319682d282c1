"""The Python client of pg_memory: one method for each function of the SQL schema `memory`."""

from pymem_shim.client import AsyncMemory, Memory
from pymem_shim.dsn import NoDatabase
from pymem_shim.errors import (
    AccessDenied,
    AutocommitRequired,
    Error,
    EventConflict,
    InvalidArgument,
    LimitExceeded,
    ModelFailed,
    ModelUnavailable,
    NotConfigured,
    NotFound,
    SchemaMismatch,
)
from pymem_shim.results import (
    CellStatus,
    Context,
    Event,
    Evidence,
    Fact,
    FactVersion,
    Progress,
    Recalled,
    Related,
    StateEntry,
    Turn,
    Use,
)
from pymem_shim.worker import run_worker

__all__ = [
    "AccessDenied",
    "AsyncMemory",
    "AutocommitRequired",
    "CellStatus",
    "Context",
    "Error",
    "Event",
    "EventConflict",
    "Evidence",
    "Fact",
    "FactVersion",
    "InvalidArgument",
    "LimitExceeded",
    "Memory",
    "ModelFailed",
    "ModelUnavailable",
    "NoDatabase",
    "NotConfigured",
    "NotFound",
    "Progress",
    "Recalled",
    "Related",
    "SchemaMismatch",
    "StateEntry",
    "Turn",
    "Use",
    "run_worker",
]
