-- pg_dump leaves out the rows of an extension's tables, and the positions of its sequences,
-- unless each is registered. No table starts with rows, so all of every one is the user's.
DO $$
BEGIN
    PERFORM pg_catalog.pg_extension_config_dump(c.oid, '')
    FROM pg_catalog.pg_class AS c
    WHERE c.relkind IN ('r', 'S')
        AND c.relnamespace IN ('memory'::regnamespace, 'memory_private'::regnamespace)
        AND c.oid IN (
            SELECT d.objid
            FROM pg_catalog.pg_depend AS d
            JOIN pg_catalog.pg_extension AS e ON e.oid = d.refobjid
            WHERE d.classid = 'pg_catalog.pg_class'::regclass
                AND d.deptype = 'e'
                AND e.extname = 'pg_memory'
        );
END
$$;
