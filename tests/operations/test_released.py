"""Each release's dump must open in this version. `make dump` writes the open version's."""

import gzip
import json

import pytest

from pg_memory_cli.embedded.programs import run
from pg_memory_cli.schema import migrate
from tests.cluster import connect
from tests.operations.dumps import FOLDER, answer
from tests.support.tenant import Tenant, run_cells

KINDS = {"turn", "episode", "fact", "preference", "event", "summary", "document"}


@pytest.mark.parametrize("version", sorted(path.stem for path in FOLDER.glob("*.json")))
@pytest.mark.usefixtures("template")  # for the roles and the model
def test_a_released_dump_upgrades_and_answers_as_it_did(server, new_database, tmp_path, version):
    dsn = new_database()
    dump = tmp_path / "dump.sql"
    dump.write_bytes(gzip.decompress((FOLDER / f"{version}.sql.gz").read_bytes()))
    run(server.binary("psql"), "-X", "--set=ON_ERROR_STOP=1", "--file", dump, dsn)
    migrate.upgrade(dsn)
    for question, expected in json.loads((FOLDER / f"{version}.json").read_text()).items():
        assert expected
        assert answer(dsn, question) == expected

    with connect(dsn) as db:
        ana = Tenant(db, "ana")
        assert {memory.kind for memory in ana.memories()} == KINDS
        turns = len(ana.memories("turn"))
        ana.say("My word is quillfen.", session="b", event_id="erased")
        moved = ana.stage("b", "user", "I moved to Oslo.", seq=1)
        assert len(ana.memories("turn")) == turns

        ana.forget_event(moved)
        run_cells(db)
        objects = {fact.object for fact in ana.facts()}
        assert objects & {"Porto", "Oslo", "Halvorsen"} == {"Porto", "Halvorsen"}
        assert ana.found("hinges", k=1) == ["Oil the hinges in spring."]
        assert db.execute("SELECT * FROM memory.failures").fetchall() == []
