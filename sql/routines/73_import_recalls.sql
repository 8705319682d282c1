-- Importing the audit trail.

-- A logged hit on this database's memory. Its id is NULL if that is gone.
CREATE OR REPLACE FUNCTION memory_private.read_hit(tenant text, entry jsonb)
RETURNS memory_private.hit LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    hit memory_private.hit;
BEGIN
    hit.id := memory_private.referent(tenant, entry -> 'memory');
    hit.score := entry -> 'score';
    hit.signals := memory_private.checked_object('signals', entry -> 'signals');
    IF hit.id IS NULL AND entry -> 'memory' -> 'replaced' = 'true' THEN
        hit.id := memory_private.restore_item(tenant, entry -> 'memory', 'replaced');
    ELSIF entry ->> 'passage' IS NOT NULL THEN
        -- The hit is one passage of a long memory, which has to be split to have any.
        DELETE FROM memory_private.task AS t
        WHERE (t.namespace, t.step, t.ref) = (tenant, 'index', hit.id);
        PERFORM memory_private.index_items(tenant, ARRAY[hit.id], clock_timestamp()) WHERE FOUND;
        SELECT p.ordinal INTO hit.ordinal FROM memory_private.passages_of(NULL, hit.id) AS p
        ORDER BY p.ordinal OFFSET (entry ->> 'passage')::integer LIMIT 1;
    END IF;
    RETURN hit;
END
$$;

-- The record's caller is only the file's word, so the log also says who imported it.
CREATE OR REPLACE FUNCTION memory_private.import_recall(tenant text, entry jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    recall_id CONSTANT uuid := entry ->> 'recall_id';
    ids bigint[];
BEGIN
    IF EXISTS (
        SELECT FROM memory_private.recall_log AS l WHERE l.namespace = tenant AND l.id = recall_id
    ) THEN
        RETURN false;
    END IF;
    INSERT INTO memory_private.recall_log AS l (
        namespace, id, asked_at, session_id, agent, caller, query, arguments, memory_ids, ordinals,
        scores, signals
    )
    SELECT tenant, recall_id, memory_private.time_in(entry, 'asked_at'),
        memory_private.bounded('session_id', entry ->> 'session_id', 256),
        memory_private.checked_agent(entry ->> 'agent'),
        memory_private.checked_name('caller', entry ->> 'caller'),
        memory_private.bounded('query', entry ->> 'query', 4194304),
        CASE WHEN entry ->> 'query' IS NOT NULL THEN
            memory_private.checked_object('arguments', entry -> 'arguments', 4194304)
            || jsonb_build_object('imported_by', memory_private.caller())
        END,
        coalesce(array_agg(coalesce(h.id, nextval('memory_private.ids'))), '{}'),
        coalesce(array_agg(h.ordinal), '{}'), coalesce(array_agg(h.score), '{}'),
        coalesce(array_agg(h.signals), '{}')
    FROM jsonb_array_elements(memory_private.array_in(entry, 'hits')) AS given,
        memory_private.read_hit(tenant, given) AS h
    RETURNING l.memory_ids INTO ids;
    PERFORM memory_private.redact_log(ARRAY(
        SELECT cited.id FROM unnest(ids) AS cited (id)
        WHERE NOT EXISTS (
            SELECT FROM memory_private.item_at(tenant, cited.id) AS i WHERE i.state <> 'erased')));
    RETURN true;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.import_access(tenant text, entry jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO memory_private.last_access AS a (namespace, memory_id, accessed_at)
    SELECT tenant, i.id, memory_private.time_in(entry, 'accessed_at')
    FROM memory_private.referent(tenant, entry -> 'memory') AS found (id),
        memory_private.item_at(tenant, found.id) AS i
    WHERE i.state <> 'erased'
    ON CONFLICT (namespace, memory_id)
    DO UPDATE SET accessed_at = excluded.accessed_at WHERE a.accessed_at < excluded.accessed_at;
    RETURN FOUND;
END
$$;
