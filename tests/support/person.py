"""A tenant whose story a test tells day by day."""

from datetime import UTC, datetime, timedelta

from tests.cluster import eventually
from tests.support.tenant import Tenant

START = datetime(2024, 1, 1, tzinfo=UTC)


def day(number, minutes=0):
    return START + timedelta(days=number, minutes=minutes)


def wait_until_blocked(db, worker):
    query = "SELECT FROM pg_locks WHERE pid = %s AND NOT granted"
    eventually(lambda: db.execute(query, [worker.info.backend_pid]).rowcount)


def refuse(db, table, condition, sqlstate="XX000"):
    """Have inserts into a private table fail, until the function `refuse` is dropped."""
    db.execute(f"""
        CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN RAISE 'refused' USING ERRCODE = '{sqlstate}'; END $$;
        CREATE TRIGGER refuse BEFORE INSERT ON memory_private.{table}
        FOR EACH ROW WHEN ({condition}) EXECUTE FUNCTION refuse()""")


class Person(Tenant):
    def __init__(self, db, namespace="ana"):
        super().__init__(db, namespace)

    def speak(self, content, at=None, session="s", role="user", **fields):
        return self.stage(session, role, content, occurred_at=at, **fields)

    def speak_many(self, contents, start=START, gap=timedelta(seconds=1)):
        self.stage_all(
            {"session_id": "s", "content": content, "occurred_at": (start + n * gap).isoformat()}
            for n, content in enumerate(contents)
        )

    def state(self, predicate, value, at=None, **fields):
        content = f"User {predicate} {value}."
        return self.remember(content, predicate=predicate, object=value, occurred_at=at, **fields)

    def consolidate(self, min_age="0"):
        """Return how many turns the scripted consolidator read in each of its calls."""
        read = []

        def count(notice):
            read.append(int(notice.message_primary.removeprefix("read ")))

        self.db.add_notice_handler(count)
        try:
            self.db.execute("CALL memory.run_consolidate(%s)", [min_age])
        finally:
            self.db.remove_notice_handler(count)
        return read

    def run_realtime(self):
        self.db.execute("CALL memory.run_realtime()")

    def maintain(self):
        self.db.execute("CALL memory.run_maintenance()")

    def memories(self, kind=None):
        return sorted(super().memories(kind), key=lambda memory: memory.effective_from)

    def held(self, **options):
        """The objects of the facts that hold, with "not" before a negated one."""
        return sorted("not " * fact.negated + fact.object for fact in self.facts(**options))

    def episode_sizes(self):
        return [len(episode.event_ids) for episode in self.memories("episode")]
