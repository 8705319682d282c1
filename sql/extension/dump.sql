-- pg_dump leaves out the rows of an extension's tables, and the positions of its sequences,
-- unless each is registered. No table starts with rows, so all of every one is the user's.
DO $$
DECLARE
    member pg_catalog.regclass;
BEGIN
    -- One statement each: a single statement cannot update the extension's row twice.
    FOR member IN
        SELECT c.oid
        FROM pg_catalog.pg_extension AS e
        INNER JOIN pg_catalog.pg_depend AS d ON e.oid = d.refobjid AND d.deptype = 'e'
        INNER JOIN pg_catalog.pg_class AS c ON (d.classid, d.objid) = (c.tableoid, c.oid)
        WHERE e.extname = 'pg_memory' AND c.relkind IN ('r', 'S')
    LOOP
        PERFORM pg_catalog.pg_extension_config_dump(member, '');
    END LOOP;
END
$$;
