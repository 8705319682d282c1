-- Reads what export_namespace writes. Every look-up is within the namespace, and nothing that is
-- there already is added again. What was erased here stays erased, with all that came from it.
-- Each import_* function takes one record, and returns whether it changed anything.

CREATE OR REPLACE FUNCTION memory_private.import_heading(tenant text, entry jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    theirs memory_private.predicate;
BEGIN
    IF entry -> 'version' IS DISTINCT FROM to_jsonb(memory_private.export_version()) THEN
        RAISE feature_not_supported USING
            MESSAGE = format('the export has format version %s, and this database reads version %s',
                memory_private.shown(entry ->> 'version'), memory_private.export_version()),
            HINT = 'Upgrade pg_memory here.';
    END IF;
    -- The vocabulary is every tenant's, so it is not an import's to change.
    FOR theirs IN
        SELECT * FROM jsonb_populate_recordset(theirs, entry -> 'predicates') AS given
        WHERE NOT EXISTS (
            SELECT FROM memory.predicates AS p
            WHERE (p.name, p.single_valued) = (given.name, given.single_valued)
                AND p.aliases @> given.aliases)
    LOOP
        RAISE WARNING USING
            MESSAGE = format('predicate %s is defined otherwise here, so its facts may differ',
                memory_private.shown(theirs.name)),
            HINT = format(
                'An admin can mend that, now or later: SELECT memory.set_predicate(%L, %s, %L)',
                theirs.name, theirs.single_valued::text, theirs.aliases);
    END LOOP;
    PERFORM memory.set_timezone(tenant, entry ->> 'timezone') FROM memory_private.tenant AS t
    WHERE t.namespace = tenant AND t.timezone IS NULL AND entry ->> 'timezone' IS NOT NULL;
    RETURN FOUND;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.import_record(tenant text, entry jsonb) RETURNS boolean
LANGUAGE sql
RETURN CASE entry ->> 'type'
    WHEN 'pg_memory' THEN memory_private.import_heading(tenant, entry)
    WHEN 'turn' THEN memory_private.import_turn(tenant, entry)
    WHEN 'tombstone' THEN memory_private.import_tombstone(tenant, entry)
    WHEN 'suppression' THEN memory_private.import_suppression(tenant, entry)
    WHEN 'episode' THEN memory_private.import_episode(tenant, entry)
    WHEN 'mentions' THEN memory_private.import_mentions(tenant, entry)
    WHEN 'fact' THEN memory_private.import_fact(tenant, entry)
    WHEN 'summary' THEN memory_private.import_summary(tenant, entry)
    WHEN 'rework' THEN memory_private.import_rework(tenant, entry)
    WHEN 'document' THEN memory_private.import_document(tenant, entry)
    WHEN 'state' THEN memory_private.import_state(tenant, entry)
    WHEN 'recall' THEN memory_private.import_recall(tenant, entry)
    WHEN 'access' THEN memory_private.import_access(tenant, entry)
    WHEN 'end' THEN FALSE
    ELSE memory_private.refuse(
        FALSE, '22023', format('unknown record type %s', memory_private.shown(entry ->> 'type'))
    )
END;

CREATE OR REPLACE FUNCTION memory.import_namespace(namespace text, records jsonb) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $$
DECLARE
    tenant CONSTANT text := memory_private.authorized(namespace, true);
    entries CONSTANT jsonb :=
        memory_private.array_in(jsonb_build_object('records', records), 'records');
    entry jsonb;
    said memory_private.statement;
    unreconciled memory_private.statement[] := '{}';
    n integer := 0;
    changed bigint := 0;
BEGIN
    PERFORM memory_private.lock_statements(tenant);
    FOR entry IN SELECT jsonb_array_elements(entries) LOOP
        IF entry ->> 'type' = 'statement' THEN
            said := memory_private.import_statement(tenant, entry);
            IF said.id IS NOT NULL THEN
                unreconciled := array_append(unreconciled, said);
                changed := changed + 1;
            END IF;
        ELSE
            IF unreconciled <> '{}' THEN
                PERFORM memory_private.reconcile_in_order(tenant, unreconciled);
                unreconciled := '{}';
            END IF;
            changed := changed + memory_private.import_record(tenant, entry)::integer;
        END IF;
        n := n + 1;
    END LOOP;
    PERFORM memory_private.reconcile_in_order(tenant, unreconciled);
    RETURN changed;
EXCEPTION WHEN data_exception OR integrity_constraint_violation OR program_limit_exceeded THEN
    RAISE USING
        ERRCODE = CASE SQLSTATE WHEN '23502' THEN '22004' ELSE SQLSTATE END,
        MESSAGE = format('records[%s]: %s', n, SQLERRM), DETAIL = 'No record was imported.';
END
$$;

COMMENT ON FUNCTION memory.import_namespace IS
'Imports a JSON array of export_namespace''s records, under any name, and returns how many were new.
Send a large export in batches, in its order. A call is all or nothing, an error names the record at
fault as records[i], counting from 0, and sending a record again changes nothing.';
