-- Both routes run this first. An install runs as a superuser, so nothing that another role made
-- may be found by an unqualified name, and no other role may own the schema.
SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
BEGIN
    IF NOT (
        SELECT r.rolsuper FROM pg_catalog.pg_namespace AS n
        INNER JOIN pg_catalog.pg_roles AS r ON n.nspowner = r.oid
        WHERE n.nspname = 'memory'
    ) THEN
        RAISE insufficient_privilege USING
            MESSAGE = 'the schema memory belongs to a role that is not a superuser',
            HINT = 'Rename or drop the schema, and install again.';
    END IF;
END
$$;
