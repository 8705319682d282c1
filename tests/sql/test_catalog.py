"""Rules that hold for every object, so that a new one cannot forget them."""

import pytest

OURS = "('memory'::regnamespace, 'memory_private'::regnamespace)"
ROUTINES = f"SELECT oid::regprocedure::text FROM pg_proc WHERE pronamespace IN {OURS}"
RELATIONS = f"""SELECT oid::regclass::text FROM pg_class AS c WHERE relnamespace IN {OURS}
    AND relkind IN ('r', 'v', 'S') AND relname <> 'alembic_version'"""
TYPES = f"""SELECT oid::regtype::text FROM pg_type WHERE typnamespace IN {OURS}
    AND (typtype IN ('d', 'e') OR (SELECT relkind FROM pg_class WHERE oid = typrelid) = 'c')"""
ANY_RIGHT = "'SELECT, INSERT, UPDATE, DELETE, TRUNCATE, REFERENCES, TRIGGER'"
PINNED = "coalesce('search_path=pg_catalog, pg_temp' = ANY(proconfig), false)"

OFFENDERS = {
    "PUBLIC has a schema": f"""SELECT nspname FROM pg_namespace WHERE oid IN {OURS}
        AND has_schema_privilege('public', oid, 'USAGE, CREATE')""",
    "PUBLIC has a routine": f"{ROUTINES} AND has_function_privilege('public', oid, 'EXECUTE')",
    "PUBLIC has a type": f"{TYPES} AND has_type_privilege('public', oid, 'USAGE')",
    "PUBLIC has a relation": f"""{RELATIONS} AND (has_table_privilege('public', oid, {ANY_RIGHT})
        OR has_any_column_privilege('public', oid, 'SELECT, INSERT, UPDATE'))""",
    "a role can create objects": f"""SELECT nspname FROM pg_namespace WHERE oid IN {OURS}
        AND has_schema_privilege('memory_admin', oid, 'CREATE')""",
    "a writer can name private objects": """SELECT 1
        WHERE has_schema_privilege('memory_writer', 'memory_private', 'USAGE')""",
    "a role has a private table": f"""{RELATIONS} AND relnamespace <> 'memory'::regnamespace
        AND has_table_privilege('memory_admin', oid, {ANY_RIGHT})""",
    "a role can change rows directly": f"""{RELATIONS}
        AND has_table_privilege('memory_admin', oid, 'INSERT, UPDATE, DELETE, TRUNCATE')""",
    "a role can call Python directly": f"""{ROUTINES} AND proname LIKE 'py\\_%'
        AND has_function_privilege('memory_admin', oid, 'EXECUTE')""",
    "a definer routine has no pinned path": f"{ROUTINES} AND prosecdef AND NOT {PINNED}",
    "a function's names depend on its caller's path": f"""{ROUTINES} AND prokind = 'f'
        AND prosqlbody IS NULL AND NOT {PINNED}
        AND prolang IN (SELECT oid FROM pg_language WHERE lanname IN ('sql', 'plpgsql'))""",
    "a procedure commits without pinning its path": f"""{ROUTINES} AND prokind = 'p'
        AND prosrc ~ '\\mCOMMIT( AND CHAIN)?;' AND prosrc !~ 'SET LOCAL search_path'""",
    "a public routine reaches no role": f"""{ROUTINES} AND pronamespace = 'memory'::regnamespace
        AND NOT has_function_privilege('memory_admin', oid, 'EXECUTE')""",
    "a public relation reaches no role": f"""{RELATIONS} AND relnamespace = 'memory'::regnamespace
        AND NOT has_table_privilege('memory_admin', oid, 'SELECT')""",
    "a public routine has no comment": f"""{ROUTINES} AND pronamespace = 'memory'::regnamespace
        AND obj_description(oid, 'pg_proc') IS NULL""",
    "a public relation has no comment": f"""{RELATIONS} AND relnamespace = 'memory'::regnamespace
        AND obj_description(oid, 'pg_class') IS NULL""",
    "a public type has no comment": f"""{TYPES} AND typnamespace = 'memory'::regnamespace
        AND obj_description(oid, 'pg_type') IS NULL""",
    "a view that checks access is no security barrier": f"""{RELATIONS}
        AND pg_get_viewdef(oid) ~ 'is_readable'
        AND NOT coalesce('security_barrier=true' = ANY(reloptions), false)""",
    "the namespace is not a required first argument": f"""{ROUTINES}
        AND has_function_privilege('memory_writer', oid, 'EXECUTE')
        AND pronamespace = 'memory'::regnamespace AND proname NOT IN ('embed', 'schema_version')
        AND (proargnames[1] IS DISTINCT FROM 'namespace' OR pronargs = pronargdefaults)""",
    "the namespace does not lead a table's primary key": f"""{RELATIONS} AND relkind = 'r'
        AND relname NOT IN ('access', 'cell_run', 'predicate', 'ranking', 'setting')
        AND NOT EXISTS (
            SELECT FROM pg_index JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[0])
            WHERE indrelid = c.oid AND indisprimary AND attname = 'namespace')""",
    "a table would be emptied by a crash": f"{RELATIONS} AND relpersistence <> 'p'",
}


@pytest.mark.parametrize("fault", OFFENDERS)
def test_it_never_happens_that(shared_db, fault):
    assert [row[0] for row in shared_db.execute(OFFENDERS[fault])] == []


@pytest.mark.parametrize(
    "objects", [ROUTINES, RELATIONS, TYPES], ids=["routines", "tables", "types"]
)
def test_the_rules_have_objects_to_hold_for(shared_db, objects):
    assert shared_db.execute(objects).rowcount >= 10
