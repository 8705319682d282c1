"""Write this version's dump, and the answers that every later version must give from it."""

import json
from importlib import metadata
from pathlib import Path

from pg_memory_cli.embedded.programs import run
from tests import cluster

FOLDER = Path(__file__).with_name("released")
WORKLOAD = """
SELECT memory.set_timezone('ana', 'Europe/Lisbon');
SELECT memory.set_ranking('plain', '{"cosine": 1}');
SELECT memory.set_predicate('locker', true);
SELECT memory.configure('recall_log_retention', '1000 years');
SELECT memory.stage('ana', 'a', 'system', 'Be brief.', 0, '2024-01-01Z');
SELECT memory.stage('ana', 'a', 'user', 'I live in Porto. I love sushi.', 1, '2024-01-01Z');
SELECT memory.stage('ana', 'a', 'user', 'My spaniel chewed the sofa.', 2, '2024-01-01Z');
SELECT memory.stage('ana', 'a', 'tool', 'Sunny', 3, '2024-01-01Z', tool => 'sky', outcome => 'ok');
SELECT memory.stage('ana', 'b', 'user', 'I moved to Oslo.', 1, '2024-06-01Z');
SELECT memory.stage('ana', 'b', 'user', 'My word is quillfen.', event_id => 'erased');
SELECT memory.stage('ana', 'c', 'user', 'Gate 12', agent => 'travel', metadata => '{"trip": 1}');
SELECT memory.stage('bo', 'a', 'user', 'I keep bees.', speaker => 'Bo');
SELECT memory.remember('ana', 'Locker 7', predicate => 'locker', object => '7');
SELECT memory.retract('ana', memory.remember('ana', 'Owns a canoe'), 'sold');
SELECT memory.remember('ana', 'Ran a marathon', 'event');
SELECT memory.configure('archive_after', '0');
CALL memory.run_maintenance();
SELECT memory.configure('archive_after', NULL);
SELECT memory.remember('ana', 'Visited the dentist', 'event');
SELECT memory.add_document('ana', 'manual', 'Descale the kettle every month.');
SELECT memory.set_state('ana', 'b', 'step', '3', '900 years');
CALL memory.run_consolidate('0');
SELECT memory.forget_event('ana', 'erased');
CALL memory.run_consolidate('0');
CALL memory.run_realtime();
SELECT memory.stage('ana', 'b', 'assistant', 'In Oslo.', event_id => 'answer', recall_id => (
    SELECT recall_id FROM memory.recall('ana', 'Where do I live?') LIMIT 1));
SELECT memory.stage('ana', 'd', 'user', 'I work at Halvorsen.');
SELECT memory.add_document('ana', 'pending', 'Oil the hinges in spring.');
"""
FACT = "id, kind, subject, predicate, object, effective_from, effective_to, event_ids"
# Ranking may improve, so a recall is only asked for what any ranking must put first.
QUESTIONS = [
    f"SELECT {FACT} FROM memory.facts('ana')",
    f"SELECT {FACT} FROM memory.facts('ana', as_of => '2024-02-01Z')",
    f"SELECT {FACT}, content, tier, retracted, archived FROM memory.memories ORDER BY id",
    "SELECT id, kind, content, score, event_ids FROM memory.why('ana', 'answer')",
    "SELECT event_id, role, content, tool FROM memory.history('ana', 'a')",
    "SELECT memory.get_state('ana', 'b', 'step')",
    "SELECT id FROM memory.recall('ana', 'puppy', 1, kinds => '{turn}', ranking => 'plain')",
    "SELECT id, content FROM memory.recall('ana', 'descale kettle', 1)",
    "SELECT id, content FROM memory.recall('ana', 'Halvorsen', 1)",
    """SELECT id FROM memory.recall('ana', 'gate', agent => 'travel', kinds => '{turn}',
        filter => '{"trip": 1}')""",
]


def answer(dsn, question):
    with cluster.connect(dsn, options="-c default_transaction_read_only=on -c timezone=UTC") as db:
        return db.execute(f"SELECT json_agg(q) FROM ({question}) AS q").fetchone()[0]


def main():
    cluster.provision()
    version = metadata.version("pg-memory")
    dump = FOLDER / f"{version}.sql.gz"
    with cluster.Cluster() as server:
        dsn = server.install(server.create_database())
        with cluster.connect(dsn) as db:
            db.execute("SELECT memory.fetch_model()")
            for statement in WORKLOAD.split(";\n"):
                db.execute(statement)
        answers = {question: answer(dsn, question) for question in QUESTIONS}
        run(server.binary("pg_dump"), "--compress=9", "--dbname", dsn, "--file", dump)
    (FOLDER / f"{version}.json").write_text(json.dumps(answers, indent=1) + "\n")
    print(dump)


if __name__ == "__main__":
    main()
