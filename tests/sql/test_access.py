import pytest
from psycopg import errors, sql
from psycopg.types.json import Jsonb

from tests import cluster
from tests.support.tenant import Tenant, call, new_role, one, run_cells

ROUTINES = """
SELECT proname AS name, prokind = 'p' AS is_procedure,
    coalesce(proargnames[:pronargs - pronargdefaults], '{}') AS required,
    has_function_privilege('memory_reader', oid, 'EXECUTE') AS for_readers,
    has_function_privilege('memory_writer', oid, 'EXECUTE') AS for_writers
FROM pg_proc WHERE pronamespace = 'memory'::regnamespace ORDER BY proname
"""
RELATIONS = """
SELECT oid::regclass::text FROM pg_class
WHERE relnamespace IN ('memory'::regnamespace, 'memory_private'::regnamespace)
    AND relkind IN ('r', 'v')
"""
READS = {
    *("context", "embed", "fact_history", "facts", "get_state", "history", "list_state"),
    *("recall", "related", "schema_version", "used_by", "why", "export_namespace", "progress"),
}
WRITES = {
    *("add_document", "delete_state", "forget_document", "forget_event", "forget_memory"),
    *("forget_namespace", "forget_session", "remember", "retract", "set_state", "set_timezone"),
    *("stage", "stage_many", "import_namespace"),
}


def fill(tenant, town):
    """Give a namespace one of everything, and return an argument for each required name."""
    tenant.say(f"I live in {town}.")
    fact = tenant.remember(f"Born in {town}", predicate="born_in", object=town)
    tenant.add_document("guide", town)
    tenant.set_state("s1", "town", Jsonb(town))
    tenant.say(town, role="assistant", event_id="e1", recall_id=tenant.recall(town)[0].recall_id)
    stored = {
        "session_id": "s1",
        "event_id": "e1",
        "id": fact,
        "document_id": "guide",
        "key": "town",
    }
    texts = {"query": "town", "role": "user", "content": "hello", "timezone": "UTC"}
    json = {"value": {}, "events": Jsonb([]), "records": Jsonb([])}
    return {"namespace": tenant.namespace} | stored | texts | json


def invoke(db, routine, arguments):
    return call(db, routine.name, *(arguments[name] for name in routine.required))


def tenant_routines(db):
    return [routine for routine in db.execute(ROUTINES) if routine.required[:1] == ["namespace"]]


@pytest.fixture(params=["logged in", "SET ROLE", "SET ROLE from an admin"])
def become(request, server, shared_db):
    """Open a connection that acts as a role, in one of the ways that an application can."""
    opened = []

    def open_as(role):
        login = {"logged in": role, "SET ROLE": shared_db.info.user}.get(request.param)
        login = login or new_role(shared_db, f"memory_admin, {role}")
        opened.append(cluster.connect(server.dsn("shared", login)))
        if login != role:
            opened[-1].execute(f"SET ROLE {role}")
        return opened[-1]

    yield open_as
    for db in opened:
        db.close()


def test_who_may_call_what_is_deliberate(shared_db):
    routines = shared_db.execute(ROUTINES).fetchall()
    assert {routine.name for routine in routines if routine.for_readers} == READS
    assert {routine.name for routine in routines if routine.for_writers} == READS | WRITES


@pytest.mark.parametrize("kind", ["memory_reader", "memory_writer"])
def test_nothing_comes_from_a_namespace_that_was_not_granted(new_tenant, shared_db, become, kind):
    own, other, role = new_tenant(), new_tenant(), new_role(shared_db, kind)
    fill(own, "Lisbon")
    arguments = fill(other, "Quito")
    run_cells(shared_db)
    call(shared_db, "grant_namespace", role, own.namespace)
    db, shown = become(role), ""
    for routine in tenant_routines(shared_db):
        with pytest.raises(errors.InsufficientPrivilege):
            invoke(db, routine, arguments)
    for (relation,) in shared_db.execute(RELATIONS).fetchall():
        try:
            shown += str(db.execute(f"SELECT * FROM {relation}").fetchall())
        except errors.InsufficientPrivilege:
            assert relation not in ("memory.memories", "memory.recalls")
    assert "Lisbon" in shown
    assert "Quito" not in shown and other.namespace not in shown


def test_a_granted_role_can_call_all_that_is_listed_for_it(new_tenant, shared_db, server):
    own, other = new_tenant(), new_tenant()
    arguments, foreign = fill(own, "Lisbon"), fill(other, "Quito")
    reader, writer = new_role(shared_db, "memory_reader"), new_role(shared_db, "memory_writer")
    call(shared_db, "grant_namespace", reader, own.namespace)
    call(shared_db, "grant_namespace", writer, own.namespace)
    with cluster.connect(server.dsn("shared", reader)) as db:
        assert "Lisbon" in own.on(db).prompt("town")
        assert own.on(db).used_by(foreign["id"]) == []
        for routine in tenant_routines(shared_db):
            if routine.for_readers:
                assert "Quito" not in str(invoke(db, routine, arguments))
                continue
            with pytest.raises(errors.InsufficientPrivilege):
                invoke(db, routine, arguments)
    with cluster.connect(server.dsn("shared", writer)) as db:
        for routine in tenant_routines(shared_db):
            with db.transaction(force_rollback=True):
                invoke(db, routine, arguments)


def test_a_condition_on_a_view_is_not_shown_other_tenants_rows(db, connect):
    Tenant(db, "ben").say("Quito")
    reader = connect(user=new_role(db, "memory_reader"))
    assert reader.execute("SELECT FROM memory.memories WHERE content::integer = 1").rowcount == 0


def test_grants_are_exact_inherited_and_revocable(db, connect):
    group = new_role(db, "memory_reader")
    reader = connect(user=new_role(db, group))
    for namespace in ("li", "li_na", "li-na", "%"):
        Tenant(db, namespace).say("hello")

    def reach():
        return {row[0] for row in reader.execute("SELECT namespace FROM memory.memories")}

    assert reach() == set()
    for namespace in ("li_na", "%", "%"):
        call(db, "grant_namespace", group, namespace)
    assert reach() == {"li_na", "%"}
    assert Tenant(reader, "li_na").history("s1")
    call(db, "revoke_namespace", group, "li_na")
    assert db.execute("SELECT role::text, namespace FROM memory.grants").fetchall() == [
        (group, "%")
    ]
    with pytest.raises(errors.InsufficientPrivilege, match='may not read namespace "li_na"'):
        Tenant(reader, "li_na").history("s1")
    call(db, "grant_all_namespaces", group)
    assert len(reach()) == 4 and Tenant(reader, "li").history("s1")
    call(db, "revoke_all_namespaces", group)
    assert reach() == set()


def test_a_grant_follows_a_rename_and_not_a_reused_name(db, connect):
    role = new_role(db, "memory_reader")
    call(db, "grant_namespace", role, "ana")
    db.execute(f'ALTER ROLE {role} RENAME TO "{role} Old"')
    db.execute(f"CREATE ROLE {role} LOGIN IN ROLE memory_reader")
    assert Tenant(connect(user=f"{role} Old"), "ana").history("s1") == []
    with pytest.raises(errors.InsufficientPrivilege):
        Tenant(connect(user=role), "ana").history("s1")
    call(db, "revoke_namespace", f"{role} Old", "ana")
    assert one(db, "SELECT count(*) FROM memory.grants") == 0


def test_a_grant_to_readers_lets_no_writer_among_them_write(db, connect):
    readers = new_role(db, "memory_reader")
    call(db, "grant_all_namespaces", readers)
    ana = Tenant(connect(user=new_role(db, f"memory_writer, {readers}")), "ana")
    assert ana.history("s1") == []
    with pytest.raises(errors.InsufficientPrivilege, match="may not write"):
        ana.say("hello")


@pytest.mark.parametrize(
    ("arguments", "code"),
    [(["nobody", "ana"], "42704"), ([None, "ana"], "22004"), (["memory_reader", None], "22004")],
)
def test_a_grant_needs_a_role_and_a_namespace(shared_db, arguments, code):
    for function in ("grant_namespace", "revoke_namespace"):
        with pytest.raises(errors.lookup(code)):
            call(shared_db, function, *arguments)


def test_a_writer_cannot_administer(db, connect):
    role = new_role(db, "memory_writer")
    call(db, "grant_all_namespaces", role)
    writer = connect(user=role)
    statements = [
        sql.SQL("CALL memory.{}({})" if r.is_procedure else "SELECT memory.{}({})").format(
            sql.Identifier(r.name), sql.SQL(", ").join([None] * len(r.required))
        )
        for r in db.execute(ROUTINES)
        if r.name not in READS | WRITES
    ]
    views = ["staging", "settings", "grants", "failures"]
    for statement in [*statements, *(f"TABLE memory.{view}" for view in views)]:
        with pytest.raises(errors.InsufficientPrivilege):
            writer.execute(statement)


def test_an_admin_who_is_no_superuser_runs_everything_but_names_no_python(db, connect):
    admin = connect(user=new_role(db, "memory_admin"))
    ana = Tenant(admin, "ana")
    fill(ana, "Lisbon")
    ana.remember("Sold the kayak", "event")
    for function, *arguments in [
        ("configure", "archive_after", "0"),
        ("set_ranking", "plain", {"cosine": 1}),
        ("set_predicate", "shoe_size", True),
        ("set_consolidator", "builtin"),
        ("set_embedder", "Xenova/all-MiniLM-L6-v2"),
        ("grant_namespace", "memory_reader", "ana"),
        ("revoke_namespace", "memory_reader", "ana"),
        ("grant_all_namespaces", "memory_reader"),
        ("revoke_all_namespaces", "memory_reader"),
        ("fetch_model",),
        ("retry_failed",),
    ]:
        call(admin, function, *arguments)
    run_cells(admin)
    admin.execute("CALL memory.run_maintenance()")
    admin.execute("CALL memory.serve_realtime('0')")
    assert call(admin, "prune_staging", "0") == 2
    assert "lives_in" in [fact.predicate for fact in ana.facts()]
    assert [summary.embedding is not None for summary in ana.memories("summary")] == [True]
    assert all(cell.last_run_at and not cell.problem for cell in call(admin, "status"))
    for view in ("staging", "failures", "grants"):
        assert one(admin, f"SELECT count(*) FROM memory.{view}") == 0
    with pytest.raises(errors.ObjectNotInPrerequisiteState):
        call(admin, "generate", "hello")

    with pytest.raises(errors.InsufficientPrivilege, match="superuser"):
        call(admin, "set_consolidator", "json:loads")
    with pytest.raises(errors.InvalidParameterValue, match="consolidator"):
        call(admin, "configure", "consolidator", '{"kind": "python", "function": "json:loads"}')
    db.execute("SET ROLE memory_admin")
    with pytest.raises(errors.InsufficientPrivilege, match="superuser"):
        call(db, "set_consolidator", "json:loads")


@cluster.needs_cron
def test_an_admin_who_is_no_superuser_can_schedule(db, connect):
    admin = connect(user=new_role(db, "memory_admin"))
    call(admin, "schedule", "0 0 1 1 *")
    assert all(cell.schedule for cell in call(admin, "status"))
    call(admin, "unschedule")
    assert not any(cell.schedule for cell in call(admin, "status"))


def test_the_cells_do_not_use_what_is_on_their_callers_path(db):
    db.execute("""
        CREATE SCHEMA app;
        CREATE DOMAIN app.text AS integer;
        CREATE FUNCTION app.other(pg_catalog.text, pg_catalog.text) RETURNS boolean
        LANGUAGE plpgsql AS 'BEGIN RAISE ''the wrong operator''; END';
        CREATE OPERATOR app.= (
            FUNCTION = app.other, LEFTARG = pg_catalog.text, RIGHTARG = pg_catalog.text);
        SET search_path = app, pg_catalog""")
    ana = Tenant(db, "ana")
    ana.say("Be brief.", role="system")
    ana.add_document("notes", "hello")
    run_cells(db)
    db.execute("CALL memory.serve_realtime('0')")
    db.execute("CALL memory.run_maintenance()")
    assert ana.found("hello") == ["hello"]
    assert one(db, "SHOW search_path") == "app, pg_catalog"


@pytest.mark.parametrize(
    ("key", "value", "code"),
    [
        ("log_recall", "true", "22023"),
        ("log_recalls", "perhaps", "22P02"),
        ("staging_retention", "-1 day", "22023"),
        ("graph_threshold", "0", "22023"),
    ],
)
def test_a_bad_setting_is_refused(shared_db, key, value, code):
    with pytest.raises(errors.lookup(code)):
        call(shared_db, "configure", key, value)
