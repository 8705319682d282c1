"""A tour in plain SQL: stage, recall, consolidate, retract and audit."""

import os
import time
from typing import TYPE_CHECKING, Any

from pg_memory_cli.common import Dsn, connect
from pg_memory_cli.embedded.commands import bring_up

if TYPE_CHECKING:
    from psycopg import Connection

NAMESPACE = "pg-memory-demo"
# Session, days ago, and its turns, which alternate from the user's.
EARLIER_SESSIONS = [
    (
        "kickoff",
        30,
        [
            "Hi, I'm Dana. I work at Northwind Freight and I live in Lisbon.",
            "Good to meet you, Dana. What are you building?",
            "A parcel tracking service. We use Redis for the job queue.",
            "Noted. How is it holding up?",
            "Mostly fine, but jobs vanish whenever the node restarts.",
        ],
    ),
    (
        "offsite",
        16,
        [
            "Can you find a restaurant for the team dinner? I'm allergic to peanuts.",
            "Of course. Any cuisine that you like?",
            "I love Georgian food. There will be nine of us.",
        ],
    ),
    (
        "incident",
        9,
        [
            "The label printer keeps failing with ERR_SPOOL_4012.",
            "That code means a full spool folder. Clear it and restart the print daemon.",
        ],
    ),
]
LATEST_SESSION = (
    "migration",
    0,
    [
        "We migrated off Redis last week. We use Postgres for the job queue now.",
        "That should end the lost jobs, since the queue now commits with your data.",
    ],
)
QUESTIONS = ["Where am I based?", "What was the printer error?"]
AUDITED_QUESTION = "What do we use for the job queue?"

STAGE = """
SELECT memory.stage(%(namespace)s, %(session)s, %(role)s, %(content)s, seq => %(seq)s,
                    occurred_at => now() - make_interval(days => %(days)s))
"""
UNEMBEDDED = """
SELECT count(*) FROM memory.memories
WHERE namespace = %(namespace)s AND kind = 'turn' AND embedding IS NULL
"""
RECALL = """
SELECT round(score::numeric, 2) AS score, kind, session_id, content
FROM memory.recall(%(namespace)s, %(question)s, k => 3)
"""
FACTS = "SELECT subject, predicate, object FROM memory.facts(%(namespace)s)"
RETRACTED = """
SELECT content, retracted, effective_from::date, effective_to::date
FROM memory.memories WHERE namespace = %(namespace)s AND retracted
"""
RECALL_TO_ANSWER = """
SELECT recall_id, content FROM memory.recall(%(namespace)s, %(question)s, k => 4)
"""
ANSWER = """
SELECT memory.stage(%(namespace)s, 'today', 'assistant', %(answer)s, recall_id => %(recall_id)s)
"""
WHY = """
SELECT kind, content, round(score::numeric, 2) AS score, left(event_ids[1], 10) AS source_event
FROM memory.why(%(namespace)s, %(event_id)s)
"""


class Tour:
    def __init__(self, db: "Connection[Any]") -> None:
        from rich.console import Console

        self.db = db
        self.console = Console(markup=False, highlight=False)

    def run(self) -> None:
        self.query("SELECT memory.forget_namespace(%(namespace)s)")
        self.heading("1. Stage three sessions with memory.stage(). No model runs.")
        for session in EARLIER_SESSIONS:
            self.stage(*session)

        self.heading("2. The database embeds them by itself.")
        self.await_embeddings()

        self.heading("3. Ask by meaning or by words.")
        for question in QUESTIONS:
            self.show(RECALL, question=question)

        self.heading("4. Consolidate: turns become facts, with no LLM.")
        self.consolidate()
        self.show(FACTS)

        self.heading("5. Things change. The old fact is retracted, and kept.")
        self.stage(*LATEST_SESSION)
        self.await_embeddings()
        self.consolidate()
        self.show(RETRACTED)
        self.show(FACTS)

        self.heading(f"6. Answer from memory, then ask why: {AUDITED_QUESTION}")
        best = self.query(RECALL_TO_ANSWER, question=AUDITED_QUESTION)[0]
        answer = f"From my notes: {best.content}"
        self.console.print(f"   assistant: {answer}")
        ((event_id,),) = self.query(ANSWER, answer=answer, recall_id=best.recall_id)
        self.show(WHY, event_id=event_id)
        self.console.print(f"\nIt is all in the namespace '{NAMESPACE}'. Explore: pg-memory psql")

    def query(self, statement: str, **values: object) -> list[Any]:
        return self.db.execute(statement, {"namespace": NAMESPACE, **values}).fetchall()

    def heading(self, text: str) -> None:
        self.console.print(f"\n{text}", style="bold")

    def stage(self, session: str, days: int, turns: list[str]) -> None:
        for seq, content in enumerate(turns):
            role = "assistant" if seq % 2 else "user"
            self.query(STAGE, session=session, role=role, content=content, seq=seq, days=days)
            self.console.print(f"   {session:<10}{role:>9}: {content}", soft_wrap=True)

    def await_embeddings(self) -> None:
        started = time.monotonic()
        scheduled = self.query("SELECT schedule FROM memory.status() WHERE cell = 'realtime'")[0][0]
        while scheduled and time.monotonic() < started + 60:
            if self.query(UNEMBEDDED)[0].count == 0:
                self.console.print(f"   Embedded by pg_cron in {time.monotonic() - started:.1f} s.")
                return
            time.sleep(0.1)
        self.console.print("   pg_cron has not done it, so: CALL memory.run_realtime();")
        self.db.execute("CALL memory.run_realtime()")

    def consolidate(self) -> None:
        """Run now what pg_cron would run once the sessions have been quiet for five minutes."""
        statement = "CALL memory.run_consolidate(min_age => '0')"
        self.console.print(f"\n{statement};", style="cyan")
        self.db.execute(statement)

    def show(self, statement: str, **values: object) -> None:
        """Print a statement as it could be typed into psql, and then its rows."""
        from psycopg import ClientCursor
        from rich import box
        from rich.table import Table

        text = ClientCursor(self.db).mogrify(statement, {"namespace": NAMESPACE, **values})
        self.console.print(f"\n{text.strip()};", style="cyan", soft_wrap=True)
        cursor = self.db.execute(text)
        columns = [column.name for column in cursor.description or []]
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False)
        for row in cursor:
            table.add_row(*map(str, row))
        self.console.print(table)


def demo(dsn: Dsn = None) -> None:
    """Take a tour, in a namespace of its own. Without a DSN it starts the embedded server."""
    with connect(dsn or os.environ.get("PG_MEMORY_DSN") or bring_up()) as db:
        Tour(db).run()
