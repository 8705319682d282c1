-- Importing documents, of which only the passages were kept.

-- Adds and indexes an edition's next passages. A NULL leaves its position empty.
CREATE OR REPLACE FUNCTION memory_private.append_passages(
    tenant text, edition_id bigint, texts text[], is_last boolean, since timestamptz
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    draft record;
    ids bigint[];
BEGIN
    SELECT e.document_id, e.agent, e.state, e.added_at, e.passages, t.next_ordinal INTO STRICT draft
    FROM memory_private.edition AS e, memory_private.tenant AS t
    WHERE e.namespace = tenant AND e.id = edition_id AND t.namespace = tenant;
    WITH added AS (
        INSERT INTO memory_private.item (
            namespace, id, kind, agent, edition, seq, occurred_at, valid_from, recorded_at,
            importance, content
        )
        SELECT tenant, nextval('memory_private.ids'), 'document', draft.agent, edition_id,
            draft.passages + piece.n - 1, draft.added_at, draft.added_at, draft.added_at,
            memory_private.default_importance('document'), piece.content
        FROM unnest(texts) WITH ORDINALITY AS piece (content, n) WHERE piece.content IS NOT NULL
        RETURNING id
    )
    SELECT array_agg(a.id) INTO ids FROM added AS a;
    PERFORM memory_private.index_items(tenant, ids, since, (
        SELECT e.id
        FROM memory_private.editions_of(tenant, draft.document_id, draft.agent, 'live') AS e
        WHERE e.id <> edition_id));
    UPDATE memory_private.edition AS e SET
        passages = e.passages + cardinality(texts),
        first_ordinal = coalesce(e.first_ordinal, draft.next_ordinal),
        last_ordinal = draft.next_ordinal + coalesce(cardinality(ids), 0) - 1
    WHERE e.namespace = tenant AND e.id = edition_id;
    INSERT INTO memory_private.task (namespace, step, ref, queued_at)
    SELECT tenant, 'publish', edition_id, since WHERE is_last AND draft.state = 'loading';
END
$$;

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
