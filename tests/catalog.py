"""A database's pg_memory objects and rows, in a form that two databases can be compared by."""

from psycopg import sql

from tests.cluster import connect

# What only one route has: Alembic's version table, and the guard on DROP EXTENSION.
OBJECTS = """
WITH schemas AS (
    SELECT tableoid, * FROM pg_namespace WHERE nspname IN ('memory', 'memory_private')
), relations AS (
    SELECT tableoid, * FROM pg_class
    WHERE relnamespace IN (SELECT oid FROM schemas) AND relname NOT LIKE 'alembic%'
), objects (catalog, oid, part, acl, definition) AS (
    SELECT tableoid, oid, 0, nspacl, '' FROM schemas
    UNION ALL
    SELECT tableoid, oid, 0, relacl, concat_ws(' ', relkind, relpersistence, reloptions,
        relrowsecurity, pg_get_indexdef(oid), pg_get_viewdef(oid))
    FROM relations
    UNION ALL
    SELECT r.tableoid, r.oid, attnum, attacl, concat_ws(' ', attnum, attnotnull, attstorage,
        attidentity, format_type(atttypid, atttypmod), attcollation::regcollation,
        pg_get_expr(adbin, adrelid))
    FROM relations AS r
    JOIN pg_attribute ON attrelid = r.oid AND attnum > 0 AND NOT attisdropped
    LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE relkind <> 'i'
    UNION ALL
    SELECT tableoid, oid, 0, proacl, CASE WHEN prokind <> 'a' THEN pg_get_functiondef(oid) END
    FROM pg_proc WHERE pronamespace IN (SELECT oid FROM schemas) AND proname <> 'guard_drop'
    UNION ALL
    SELECT tableoid, oid, 0, typacl,
        ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder)::text
    FROM pg_type AS t WHERE typnamespace IN (SELECT oid FROM schemas) AND typname !~ 'alembic'
    UNION ALL
    SELECT tableoid, oid, 0, NULL, pg_get_constraintdef(oid)
    FROM pg_constraint WHERE conrelid IN (SELECT oid FROM relations)
    UNION ALL
    SELECT tableoid, oid, 0, NULL, concat_ws(' ', tgenabled, pg_get_triggerdef(oid))
    FROM pg_trigger WHERE tgrelid IN (SELECT oid FROM relations)
    UNION ALL
    SELECT tableoid, oid, 0, NULL, concat_ws(' ', polcmd, pg_get_expr(polqual, polrelid))
    FROM pg_policy WHERE polrelid IN (SELECT oid FROM relations)
)
SELECT pg_describe_object(catalog, oid, part), definition,
    ARRAY(SELECT unnest(acl)::text ORDER BY 1), description
FROM objects
LEFT JOIN pg_description ON (classoid, objoid, objsubid) = (catalog, oid, part)
"""
TABLES = """
SELECT schemaname, tablename FROM pg_tables
WHERE schemaname IN ('memory', 'memory_private') AND tablename <> 'alembic_version'
"""
SEQUENCES = "SELECT sequencename, last_value FROM pg_sequences WHERE schemaname LIKE 'memory%'"


def objects(dsn):
    with connect(dsn) as db:
        return {name: rest for name, *rest in db.execute(OBJECTS)}


def rows(dsn):
    query = sql.SQL("SELECT whole::text FROM {} AS whole ORDER BY 1")
    with connect(dsn) as db:
        tables = {
            table: db.execute(query.format(sql.Identifier(*table))).fetchall()
            for table in db.execute(TABLES).fetchall()
        }
        return tables | dict(db.execute(SEQUENCES).fetchall())
