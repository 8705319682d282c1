"""One method for each public SQL routine, with its name and its arguments in its order.

Each passes `locals()`, which is its arguments in that order. None selects the SQL's default.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from pgvector import Vector

from pymem_shim._arguments import clock
from pymem_shim._requests import Request, cell, one_row, operation, rows, scalar, void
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

JsonObject = Mapping[str, Any]


class Api:
    """The methods that `Memory` and `AsyncMemory` share."""

    # Write

    @operation
    def stage(
        self,
        namespace: str,
        session_id: str,
        role: str,
        content: str,
        seq: int | None = None,
        occurred_at: datetime | None = None,
        speaker: str | None = None,
        agent: str | None = None,
        tool: str | None = None,
        outcome: str | None = None,
        metadata: JsonObject | None = None,
        event_id: str | None = None,
        recall_id: UUID | str | None = None,
    ) -> Request[str]:
        """Store one turn and return its event id. `occurred_at` defaults to this host's clock."""
        occurred_at = occurred_at or clock.now()
        return scalar("stage", locals())

    @operation
    def stage_many(self, namespace: str, events: Iterable[Event | JsonObject]) -> Request[int]:
        """Store all of these turns or none, and return how many were new."""
        return scalar("stage_many", locals())

    @operation
    def remember(
        self,
        namespace: str,
        content: str,
        kind: str | None = None,
        subject: str | None = None,
        predicate: str | None = None,
        object: str | None = None,
        importance: float | None = None,
        occurred_at: datetime | None = None,
        agent: str | None = None,
        metadata: JsonObject | None = None,
    ) -> Request[int]:
        """Store a memory directly and return its id."""
        return scalar("remember", locals(), repeatable=False)

    @operation
    def retract(self, namespace: str, id: int, reason: str | None = None) -> Request[bool]:
        """Mark a memory as no longer true. False if it already was."""
        return scalar("retract", locals())

    @operation
    def add_document(
        self,
        namespace: str,
        document_id: str,
        content: str,
        metadata: JsonObject | None = None,
        agent: str | None = None,
    ) -> Request[bool]:
        """Store a document or a new version of it. False if nothing changed."""
        return scalar("add_document", locals())

    # Read

    @operation
    def recall(
        self,
        namespace: str,
        query: str,
        k: int | None = None,
        session_id: str | None = None,
        agent: str | None = None,
        kinds: Sequence[str] | None = None,
        filter: JsonObject | None = None,
        as_of: datetime | None = None,
        ranking: str | None = None,
        query_embedding: Vector | Iterable[float] | None = None,
    ) -> Request[list[Recalled]]:
        """The `k` memories that best answer a query, best first."""
        return rows(Recalled, "recall", locals())

    @operation
    def context(
        self,
        namespace: str,
        query: str,
        session_id: str | None = None,
        max_tokens: int | None = None,
        agent: str | None = None,
        filter: JsonObject | None = None,
    ) -> Request[Context]:
        """A prompt block of facts, recalled memories, and the session's state and last turns."""
        return one_row(Context, "context", locals())

    @operation
    def facts(
        self,
        namespace: str,
        as_of: datetime | None = None,
        known_at: datetime | None = None,
        agent: str | None = None,
    ) -> Request[list[Fact]]:
        """The facts and preferences that hold, or that held at `as_of`."""
        return rows(Fact, "facts", locals())

    @operation
    def related(
        self,
        namespace: str,
        entity: str | None = None,
        hops: int | None = None,
        k: int | None = None,
        agent: str | None = None,
    ) -> Request[list[Related]]:
        """Memories reached from an entity through the entity graph."""
        return rows(Related, "related", locals())

    @operation
    def embed(self, content: str, as_query: bool | None = None) -> Request[list[float]]:
        """The vector of a text under the configured embedder."""
        return scalar("embed", locals(), cast="::real[]")

    @operation
    def generate(self, prompt: str) -> Request[str]:
        """The configured language model's answer to a prompt."""
        return scalar("generate", locals(), repeatable=False)

    # Working memory

    @operation
    def history(
        self, namespace: str, session_id: str, last: int | None = None, agent: str | None = None
    ) -> Request[list[Turn]]:
        """The last turns of a session, oldest first."""
        return rows(Turn, "history", locals())

    @operation
    def set_state(
        self, namespace: str, session_id: str, key: str, value: Any, ttl: timedelta | None = None
    ) -> Request[datetime]:
        """Keep a JSON value for a session, and return when it expires."""
        place = {"namespace": namespace, "session_id": session_id, "key": key}
        return scalar("set_state", {**place, "json_value": value, "ttl": ttl})

    @operation
    def get_state(self, namespace: str, session_id: str, key: str) -> Request[Any]:
        """The value of a key, or None if it is absent or has expired."""
        return scalar("get_state", locals())

    @operation
    def list_state(self, namespace: str, session_id: str) -> Request[list[StateEntry]]:
        """Every key of a session that has not expired."""
        return rows(StateEntry, "list_state", locals())

    @operation
    def delete_state(self, namespace: str, session_id: str, key: str) -> Request[bool]:
        """Remove a key. False if it was not there."""
        return scalar("delete_state", locals())

    # Audit

    @operation
    def why(self, namespace: str, event_id: str) -> Request[list[Evidence]]:
        """The memories behind an answer that was staged with a `recall_id`."""
        return rows(Evidence, "why", locals())

    @operation
    def used_by(self, namespace: str, id: int) -> Request[list[Use]]:
        """The answers for which a memory was recalled."""
        return rows(Use, "used_by", locals())

    @operation
    def fact_history(self, namespace: str, id: int) -> Request[list[FactVersion]]:
        """How a fact changed over time."""
        return rows(FactVersion, "fact_history", locals())

    # Erase

    @operation
    def forget_event(self, namespace: str, event_id: str) -> Request[int]:
        """Erase a turn and all that came from it. Returns how many memories went."""
        return scalar("forget_event", locals())

    @operation
    def forget_session(self, namespace: str, session_id: str) -> Request[int]:
        """Erase a session and all that came from it. Returns how many memories went."""
        return scalar("forget_session", locals())

    @operation
    def forget_memory(self, namespace: str, id: int) -> Request[int]:
        """Erase a memory and all that came from it. Returns how many memories went."""
        return scalar("forget_memory", locals(), repeatable=False)

    @operation
    def forget_document(self, namespace: str, document_id: str) -> Request[int]:
        """Erase a document and all that came from it. Returns how many memories went."""
        return scalar("forget_document", locals())

    @operation
    def forget_namespace(self, namespace: str) -> Request[int]:
        """Erase a whole tenant. Returns how many memories went."""
        return scalar("forget_namespace", locals())

    # Export and import

    @operation
    def export_namespace(self, namespace: str) -> Request[list[str]]:
        """A whole namespace as lines of JSON. `pg-memory export` streams the same lines."""
        request = scalar("export_namespace", locals(), cast="::text")
        request.read = lambda found: [line for (line,) in found]
        return request

    @operation
    def import_namespace(self, namespace: str, records: Iterable[str | JsonObject]) -> Request[int]:
        """Import all of these lines of an export or none, and return how many were new."""
        return scalar("import_namespace", locals())

    @operation
    def progress(self, namespace: str) -> Request[Progress]:
        """How much of a namespace is embedded, and how much waits for the realtime cell."""
        return one_row(Progress, "progress", locals())

    @operation
    def set_chunkshop_view(self, enabled: bool) -> Request[None]:
        """Create or drop the view `agent_memory.memory`."""
        return void("set_chunkshop_view", locals())

    # Cells

    @operation
    def run_realtime(self) -> Request[None]:
        """Index and embed what is pending."""
        return cell("run_realtime", locals())

    @operation
    def run_consolidate(self, min_age: timedelta | None = None) -> Request[None]:
        """Consolidate the sessions in which nothing has arrived for `min_age`."""
        return cell("run_consolidate", locals())

    @operation
    def run_maintenance(self) -> Request[None]:
        """Compact, prune staging, expire state and trim the logs."""
        return cell("run_maintenance", locals())

    @operation
    def serve_realtime(self, linger: timedelta | None = None) -> Request[None]:
        """Run the realtime cell, and keep polling for work for `linger`."""
        return cell("serve_realtime", locals())

    @operation
    def schedule(
        self,
        realtime: str | None = None,
        consolidate: str | None = None,
        maintenance: str | None = None,
    ) -> Request[None]:
        """Create the cells' pg_cron jobs, or change their cadences."""
        return void("schedule", locals())

    @operation
    def unschedule(self) -> Request[None]:
        """Remove the cells' pg_cron jobs."""
        return void("unschedule", locals())

    @operation
    def prune_staging(self, older_than: timedelta) -> Request[int]:
        """Remove consolidated events from staging, and return how many."""
        return scalar("prune_staging", locals())

    @operation
    def retry_failed(self) -> Request[int]:
        """Queue the items that were given up on again, and return how many."""
        return scalar("retry_failed", locals())

    @operation
    def status(self) -> Request[list[CellStatus]]:
        """Each cell's backlog, lag, failures, last run, schedule and model."""
        return rows(CellStatus, "status", locals())

    # Access

    @operation
    def grant_namespace(self, role: str, namespace: str) -> Request[None]:
        """Let a role reach a namespace."""
        return void("grant_namespace", locals())

    @operation
    def grant_all_namespaces(self, role: str) -> Request[None]:
        """Let a role reach every namespace."""
        return void("grant_all_namespaces", locals())

    @operation
    def revoke_namespace(self, role: str, namespace: str) -> Request[None]:
        """Undo `grant_namespace`."""
        return void("revoke_namespace", locals())

    @operation
    def revoke_all_namespaces(self, role: str) -> Request[None]:
        """Take a role's namespaces away."""
        return void("revoke_all_namespaces", locals())

    # Settings

    @operation
    def set_timezone(self, namespace: str, timezone: str) -> Request[None]:
        """Set the zone in which a namespace's dates are read when a turn names none."""
        return void("set_timezone", locals())

    @operation
    def configure(self, key: str, value: str | None) -> Request[None]:
        """Change a setting."""
        return void("configure", locals())

    @operation
    def set_ranking(self, name: str, weights: JsonObject) -> Request[None]:
        """Add or replace a named set of ranking weights."""
        return void("set_ranking", locals())

    @operation
    def set_predicate(
        self,
        name: str,
        single_valued: bool,
        aliases: Sequence[str] | None = None,
        description: str | None = None,
    ) -> Request[None]:
        """Add or replace a predicate of the vocabulary."""
        return void("set_predicate", locals())

    @operation
    def set_embedder(
        self, name: str, runtime: str | None = None, options: JsonObject | None = None
    ) -> Request[None]:
        """Fetch an embedding model and switch to it. Memories are re-embedded in the background."""
        return void("set_embedder", locals())

    @operation
    def fetch_model(self) -> Request[None]:
        """Download the configured embedding model on the server."""
        return void("fetch_model", locals())

    @operation
    def set_llm(
        self, provider: str, model: str, options: JsonObject | None = None
    ) -> Request[None]:
        """Choose the language model of `generate` and of the `llm` consolidator."""
        return void("set_llm", locals())

    @operation
    def set_consolidator(self, name: str) -> Request[None]:
        """Choose the consolidator: `builtin`, `llm` or `module:function`."""
        return void("set_consolidator", locals())

    @operation
    def schema_version(self) -> Request[int]:
        """The version of the schema in the database."""
        return scalar("schema_version", locals())
