-- DROP EXTENSION takes an extension's tables with it and asks nothing. This makes it ask for
-- CASCADE. It has to read the statement: by the time Postgres reports what was dropped, the
-- trigger is gone too. A table outside the extension would do, but a dump could not restore it.
CREATE OR REPLACE FUNCTION memory_private.guard_drop() RETURNS event_trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    request CONSTANT text := substring(
        current_query() FROM '(?i)\mdrop\s+extension\s[^;]*\mpg_memory\M[^;]*');
BEGIN
    IF request IS NULL THEN
        RETURN;
    END IF;
    IF request !~* '\mcascade\M' AND EXISTS (SELECT FROM memory_private.tables_with_data()) THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = 'pg_memory holds data, which dropping the extension would delete',
            HINT = 'Use DROP EXTENSION pg_memory CASCADE to delete it.';
    END IF;
    PERFORM memory.unschedule();
END
$$;

REVOKE ALL ON FUNCTION memory_private.guard_drop FROM public;

DO $$
BEGIN
    IF NOT EXISTS (
        SELECT FROM pg_catalog.pg_event_trigger WHERE evtname = 'pg_memory_guard_drop'
    ) THEN
        CREATE EVENT TRIGGER pg_memory_guard_drop ON ddl_command_start
        WHEN TAG IN ('DROP EXTENSION') EXECUTE FUNCTION memory_private.guard_drop();
    END IF;
END
$$;
