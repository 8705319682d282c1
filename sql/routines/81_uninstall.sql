-- The tables whose rows would be a loss: all but settings and the cells' own bookkeeping.
CREATE OR REPLACE FUNCTION memory_private.tables_with_data() RETURNS SETOF regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    candidate regclass;
    has_rows boolean;
BEGIN
    FOR candidate IN
        SELECT c.oid FROM pg_class AS c
        WHERE c.relkind = 'r'
            AND c.relnamespace IN ('memory'::regnamespace, 'memory_private'::regnamespace)
            AND c.relname NOT IN ('alembic_version', 'cell_run', 'setting')
        ORDER BY c.oid
    LOOP
        -- Held until the drop, so that no write lands between this look and it.
        EXECUTE format('LOCK TABLE %s IN SHARE MODE', candidate);
        EXECUTE format('SELECT EXISTS (SELECT FROM %s)', candidate) INTO has_rows;
        IF has_rows THEN
            RETURN NEXT candidate;
        END IF;
    END LOOP;
END
$$;
