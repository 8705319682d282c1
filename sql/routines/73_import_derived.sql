-- Importing what was derived: episodes, mentions, statements, facts and summaries.

CREATE OR REPLACE FUNCTION memory_private.import_episode(tenant text, entry jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    draft memory_private.episode;
    threads integer;
    covered bigint[];
BEGIN
    SELECT tenant, array_agg(t.id ORDER BY t.occurred_at, coalesce(t.seq, 0), t.id),
        min(t.occurred_at), max(t.occurred_at), min(t.session_id), min(t.agent),
        count(DISTINCT (t.session_id, t.agent))
    INTO draft.namespace, draft.turn_ids, draft.started_at, draft.ended_at, draft.session_id,
        draft.agent, threads
    FROM memory_private.named_turns(tenant, entry) AS t WHERE t.state = 'live';
    IF threads > 1 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'an episode''s turns must be of one session and one agent';
    END IF;
    covered := ARRAY(SELECT unnest(e.turn_ids) FROM memory_private.overlapping(draft) AS e);
    IF threads = 0 OR covered @> draft.turn_ids THEN
        RETURN false;
    END IF;
    -- The session has another history here, so the consolidate cell has the last word.
    IF NOT covered <@ draft.turn_ids
        OR cardinality(draft.turn_ids) < jsonb_array_length(entry -> 'event_ids') THEN
        PERFORM memory_private.queue_rework(
            tenant, draft.session_id, draft.agent, draft.started_at);
        RETURN false;
    END IF;

    PERFORM memory_private.store_episode(draft, jsonb_build_object(
        'summary', memory_private.bounded('summary', entry ->> 'summary', 4194304),
        'extractor', memory_private.checked_name('extractor', entry ->> 'extractor'),
        'error', memory_private.bounded('error', entry ->> 'error', 65536)));
    UPDATE memory_private.episode AS e SET attempts = memory_private.checked_count(
        'attempts', (entry ->> 'attempts')::integer, 0, 0, 1000)
    WHERE (e.namespace, e.session_id, e.agent) = (tenant, draft.session_id, draft.agent)
        AND e.ended_at = draft.ended_at AND e.turn_ids = draft.turn_ids
    RETURNING e.id INTO draft.id;
    UPDATE memory_private.item AS i SET recorded_at = memory_private.time_in(entry, 'recorded_at')
    WHERE i.namespace = tenant AND i.id = draft.id;
    RETURN true;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.import_mentions(tenant text, entry jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO memory_private.mention (namespace, memory_id, agent, occurred_at, entity_key, name)
    SELECT tenant, turn.id, turn.agent, turn.occurred_at,
        memory_private.bounded('an entity''s key', named.key, 256), named.value
    FROM memory_private.named_turn(tenant, entry ->> 'event_id') AS turn,
        jsonb_each_text(
            memory_private.checked_object('entities', entry -> 'entities', 4194304)) AS named
    WHERE turn.state = 'live'
    ON CONFLICT DO NOTHING;
    RETURN FOUND;
END
$$;

-- Returns the statement if it is new. The caller reconciles.
CREATE OR REPLACE FUNCTION memory_private.import_statement(tenant text, entry jsonb)
RETURNS memory_private.statement LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    said memory_private.statement := memory_private.read_statement(tenant, entry);
BEGIN
    IF EXISTS (SELECT FROM memory_private.twin_of(said)) OR memory_private.is_frozen(said)
        OR EXISTS (
            SELECT FROM unnest(said.turn_id || said.borrowed_from) AS origin (id),
                memory_private.item_at(tenant, origin.id) AS t
            WHERE t.state = 'erased') THEN
        RETURN NULL;
    END IF;
    said.id := nextval('memory_private.ids');
    INSERT INTO memory_private.statement SELECT (said).*;
    RETURN said;
END
$$;

-- Slot by slot in the file's order, so that the new facts' ids are in the order of the old ones.
CREATE OR REPLACE FUNCTION memory_private.reconcile_in_order(
    tenant text, added memory_private.statement[]
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    touched memory_private.statement[];
BEGIN
    FOR touched IN
        SELECT array_agg(s) FROM unnest(added) AS s GROUP BY s.slot ORDER BY max(s.id)
    LOOP
        PERFORM memory_private.reconcile(tenant, NULL, touched);
    END LOOP;
END
$$;

-- The reconciler has made the fact. This gives it the times at which it was first made and closed.
CREATE OR REPLACE FUNCTION memory_private.import_fact(tenant text, entry jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fact_id CONSTANT bigint :=
        memory_private.referent(tenant, jsonb_build_object('statement', entry -> 'statement'));
    recorded CONSTANT timestamptz := memory_private.time_in(entry, 'recorded_at');
    retracted CONSTANT timestamptz :=
        memory_private.checked_time('retracted_at', (entry ->> 'retracted_at')::timestamptz);
BEGIN
    UPDATE memory_private.fact AS f SET retracted_at = retracted
    WHERE f.namespace = tenant AND f.id = fact_id AND f.retracted_at > retracted;
    UPDATE memory_private.item AS i SET recorded_at = recorded
    WHERE i.namespace = tenant AND i.id = fact_id AND i.recorded_at > recorded;
    RETURN FOUND;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.import_summary(tenant text, entry jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    reference CONSTANT jsonb := nullif(entry -> 'memory', 'null');
    archives CONSTANT jsonb := memory_private.array_in(entry, 'archives');
    events CONSTANT bigint[] := ARRAY(
        SELECT i.id FROM jsonb_array_elements(archives) AS archived,
            memory_private.referent(tenant, archived) AS found (id),
            memory_private.item_at(tenant, found.id) AS i
        WHERE i.kind = 'event' AND i.state = 'live');
    summary bigint;
BEGIN
    IF archives = '[]' AND memory_private.referent(tenant, reference) IS NULL THEN
        summary := memory_private.restore_item(tenant, reference || '{"kind": "summary"}', 'live');
        PERFORM memory_private.reindex(tenant, summary, is_new => true) WHERE summary IS NOT NULL;
        RETURN FOUND;
    ELSIF events = '{}' THEN
        RETURN false;
    END IF;
    PERFORM memory_private.summarise_events(tenant, events);
    SELECT f.summary_id INTO summary FROM memory_private.fact AS f
    WHERE f.namespace = tenant AND f.id = events[1];
    IF reference IS NULL THEN
        PERFORM memory_private.purge(tenant, ARRAY[summary]);
    ELSIF cardinality(events) = jsonb_array_length(archives) THEN
        UPDATE memory_private.item AS i SET
            content = memory_private.checked_text('content', reference ->> 'content'),
            recorded_at = memory_private.time_in(reference, 'recorded_at')
        WHERE i.namespace = tenant AND i.id = summary;
    END IF;
    RETURN true;
END
$$;
