-- Importing documents, of which only the passages were kept.

-- add_document opens the edition, with the digest standing in for a text that was not kept. The
-- edition takes the real digest with its last passage, so half of one never passes for the whole.
CREATE OR REPLACE FUNCTION memory_private.import_document(tenant text, entry jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    document CONSTANT text := entry ->> 'document_id';
    reader CONSTANT text := memory_private.checked_agent(entry ->> 'agent');
    added CONSTANT timestamptz := least(memory_private.time_in(entry, 'added_at'), now());
    fingerprint CONSTANT bytea :=
        decode(memory_private.checked_name('digest', entry ->> 'digest'), 'hex');
    first CONSTANT integer := entry ->> 'first';
    draft record;
    texts text[];
    is_last boolean;
BEGIN
    PERFORM FROM memory_private.edition AS e
    WHERE (e.namespace, e.document_id, e.agent) = (tenant, document, reader)
        AND e.state IN ('live', 'loading') AND (e.digest = fingerprint OR e.added_at > added);
    IF FOUND THEN
        RETURN false;
    END IF;
    PERFORM memory.add_document(
        tenant, document, coalesce(entry ->> 'content', entry ->> 'digest'), entry -> 'metadata',
        reader);
    SELECT e.id, e.passages INTO STRICT draft FROM memory_private.edition AS e
    WHERE (e.namespace, e.document_id, e.agent) = (tenant, document, reader)
        AND e.state IN ('live', 'loading')
    ORDER BY e.id DESC LIMIT 1;
    UPDATE memory_private.edition AS e SET added_at = added
    WHERE e.namespace = tenant AND e.id = draft.id;
    IF entry ->> 'content' IS NOT NULL OR first < draft.passages THEN
        RETURN first IS NULL;
    ELSIF first IS DISTINCT FROM draft.passages THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'document %s lacks its passage %s', memory_private.shown(document), draft.passages);
    END IF;

    texts := ARRAY(
        SELECT memory_private.bounded('a passage', passage, 65536)
        FROM jsonb_array_elements_text(memory_private.array_in(entry, 'passages')) AS passage);
    is_last := first + cardinality(texts) >= (entry ->> 'total')::integer;
    PERFORM memory_private.drop_tasks(tenant, '{split}', ARRAY[draft.id]);
    PERFORM memory_private.append_passages(tenant, draft.id, texts, is_last, clock_timestamp());
    UPDATE memory_private.edition AS e
    SET body = '', digest = CASE WHEN is_last THEN fingerprint ELSE e.digest END
    WHERE e.namespace = tenant AND e.id = draft.id;
    RETURN true;
END
$$;
