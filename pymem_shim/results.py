"""What goes into and comes out of the SQL functions. Each field is the column of that name."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple, Required, TypedDict
from uuid import UUID


class Event(TypedDict, total=False):
    """One element of `stage_many`: the arguments of `stage`, by name."""

    session_id: Required[str]
    role: Required[str]
    content: Required[str]
    seq: int | None
    occurred_at: datetime | str | None
    speaker: str | None
    agent: str | None
    tool: str | None
    outcome: str | None
    metadata: Mapping[str, Any] | None
    event_id: str | None
    recall_id: UUID | str | None


class Recalled(NamedTuple):
    """A row of `recall`."""

    recall_id: UUID | None
    id: int
    kind: str
    content: str
    score: float
    role: str | None
    speaker: str | None
    session_id: str | None
    occurred_at: datetime
    event_ids: list[str]
    superseded: bool
    metadata: dict[str, Any]
    signals: dict[str, float]


class Context(NamedTuple):
    """The result of `context`."""

    recall_id: UUID | None
    prompt: str
    tokens: int


class Fact(NamedTuple):
    """A row of `facts`."""

    id: int
    kind: str
    subject: str | None
    predicate: str | None
    object: str | None
    negated: bool
    content: str
    support_span: str | None
    confidence: float
    effective_from: datetime
    effective_to: datetime | None
    event_ids: list[str]


class Related(NamedTuple):
    """A row of `related`."""

    id: int
    kind: str
    content: str
    entity: str
    hops: int
    occurred_at: datetime
    event_ids: list[str]


class Turn(NamedTuple):
    """A row of `history`."""

    id: int
    event_id: str
    role: str
    speaker: str | None
    content: str
    occurred_at: datetime
    seq: int | None
    agent: str
    tool: str | None
    outcome: str | None
    metadata: dict[str, Any]


class StateEntry(NamedTuple):
    """A row of `list_state`."""

    key: str
    value: Any
    expires_at: datetime


class Evidence(NamedTuple):
    """A row of `why`: a memory that was recalled for an answer."""

    id: int
    kind: str
    content: str
    score: float
    event_ids: list[str]
    rank: int
    signals: dict[str, float] | None
    recall_id: UUID
    query: str | None


class Use(NamedTuple):
    """A row of `used_by`: an answer for which a memory was recalled."""

    event_id: str
    session_id: str
    content: str
    occurred_at: datetime
    recall_id: UUID
    query: str | None
    rank: int
    score: float


class FactVersion(NamedTuple):
    """A row of `fact_history`."""

    id: int
    subject: str | None
    predicate: str | None
    object: str | None
    negated: bool
    content: str
    effective_from: datetime
    effective_to: datetime | None
    retracted: bool
    retracted_at: datetime | None
    reason: str | None
    event_ids: list[str]
    retracted_by: str | None


class Progress(NamedTuple):
    """The row of `progress`."""

    embedded: int
    waiting: int
    failed: int
    cell_is_running: bool


class CellStatus(NamedTuple):
    """A row of `status`. `problem` is None for a healthy cell."""

    cell: str
    backlog: int
    lag: timedelta | None
    failures: int
    last_error: str | None
    last_run_at: datetime | None
    schedule: str | None
    model: str | None
    problem: str | None
