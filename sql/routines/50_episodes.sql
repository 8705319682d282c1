-- Cutting a session into episodes, and storing what a consolidator made of one.

CREATE OR REPLACE FUNCTION memory_private.session_turns(tenant text, session text)
RETURNS SETOF memory_private.item LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT i.* FROM memory_private.item AS i
    WHERE i.namespace = tenant AND i.session_id = session AND i.kind = 'turn';
END;

-- The next `most` episodes, from the one that the turn `opener` begins, or from the start. Cuts are
-- greedy from the start of the session, so they depend on its turns and not on their arrival.
CREATE OR REPLACE FUNCTION memory_private.cut_episodes(
    tenant text, session text, reader text, opener bigint, most integer
) RETURNS TABLE (turn_ids bigint [], started_at timestamptz, ended_at timestamptz, next_id bigint)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    start record;
    turn record;
    words integer;
BEGIN
    SELECT coalesce(min(i.occurred_at), '-infinity') AS at, coalesce(min(i.seq), 0) AS seq,
        coalesce(opener, 0) AS id
    INTO start FROM memory_private.item_at(tenant, opener) AS i;
    FOR turn IN
        -- The second measure bounds text that is written without spaces.
        SELECT i.id, i.occurred_at, greatest(
            regexp_count(left(i.content, 20000) COLLATE "C", '\S+'), octet_length(i.content) / 16
        ) AS words
        FROM memory_private.session_turns(tenant, session) AS i
        WHERE (i.occurred_at, coalesce(i.seq, 0), i.id) >= (start.at, start.seq, start.id)
            AND i.agent = reader AND memory_private.is_conversation(i.role, i.content)
        ORDER BY i.occurred_at, coalesce(i.seq, 0), i.id
    LOOP
        IF turn.occurred_at - ended_at > interval '30 minutes' OR cardinality(turn_ids) = 40
            OR words + turn.words > 1200 THEN
            next_id := turn.id;
            RETURN NEXT;
            most := most - 1;
            IF most = 0 THEN
                RETURN;
            END IF;
            turn_ids := NULL;
        END IF;
        IF turn_ids IS NULL THEN
            started_at := turn.occurred_at;
            words := 0;
        END IF;
        turn_ids := turn_ids || turn.id;
        ended_at := turn.occurred_at;
        words := words + turn.words;
    END LOOP;
    next_id := NULL;
    IF turn_ids IS NOT NULL THEN
        RETURN NEXT;
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.extractor_name() RETURNS text LANGUAGE sql STABLE
RETURN CASE memory_private.setting('consolidator')::jsonb ->> 'kind'
    WHEN 'builtin' THEN 'builtin'
    WHEN 'llm' THEN 'llm:' || (memory_private.setting('llm')::jsonb ->> 'model')
    ELSE memory_private.setting('consolidator')::jsonb ->> 'function'
END;

-- The model call. It sees one episode and nothing else, and no row is locked while it runs.
CREATE OR REPLACE FUNCTION memory_private.distil(tenant text, session text, turn_ids bigint [])
RETURNS jsonb LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    spec jsonb := memory_private.setting('consolidator');
BEGIN
    IF spec ->> 'kind' = 'llm' THEN
        spec := spec || memory_private.setting('llm')::jsonb;
    END IF;
    RETURN jsonb_build_object('extractor', memory_private.extractor_name())
    || memory_private.py_consolidate(
        spec::text,
        (
            SELECT json_build_object('session_id', session, 'turns', coalesce(json_agg(
                memory_private.for_engine(i, (
                    SELECT t.timezone FROM memory_private.tenant AS t WHERE t.namespace = tenant
                )) ORDER BY member.n), '[]'))::text
            FROM unnest(turn_ids) WITH ORDINALITY AS member (id, n),
                memory_private.item_at(tenant, member.id) AS i
            WHERE i.state = 'live'
        ),
        (SELECT json_agg(p)::text FROM memory.predicates AS p));
END
$$;

CREATE OR REPLACE FUNCTION memory_private.suppression_key(key text) RETURNS uuid
LANGUAGE sql STABLE
RETURN coalesce(
    memory_private.digest(convert_to(key, 'UTF8')), '00000000-0000-0000-0000-000000000000'
);

-- Replaces what was extracted from an episode's turns. A model may word an erased fact anew, so
-- for any consolidator but the built-in one its head word is enough to keep it out.
CREATE OR REPLACE FUNCTION memory_private.store_extraction(
    tenant text, turn_ids bigint [], result jsonb
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    extractor CONSTANT text := result ->> 'extractor';
BEGIN
    PERFORM memory_private.revise_statements(
        tenant,
        ARRAY(SELECT s.id FROM memory_private.statement AS s WHERE s.turn_id = ANY(turn_ids)),
        ARRAY(
            SELECT memory_private.statement_from(claim, turn, extractor)
            FROM jsonb_array_elements(result -> 'statements') AS claim,
                memory_private.item_at(tenant, (claim -> 'turn_id')::bigint) AS turn
            WHERE claim -> 'ended' = 'true' OR NOT EXISTS (
                SELECT FROM memory_private.suppression AS x
                WHERE x.namespace = tenant AND x.turn_id = turn.id AND x.digest IN (
                    memory_private.suppression_key('=' || (claim ->> 'object_key')),
                    CASE WHEN extractor <> 'builtin'
                        THEN memory_private.suppression_key('~' || (claim ->> 'head_key')) END)
                OFFSET 0)));
    DELETE FROM memory_private.mention AS m WHERE m.memory_id = ANY(turn_ids);
    INSERT INTO memory_private.mention (namespace, memory_id, agent, occurred_at, entity_key, name)
    SELECT tenant, turn.id, turn.agent, turn.occurred_at, named.key, named.name
    FROM jsonb_to_recordset(result -> 'mentions') AS named (turn_id bigint, key text, name text),
        memory_private.item_at(tenant, named.turn_id) AS turn
    ON CONFLICT DO NOTHING;
END
$$;

-- Stores an episode in place of those that share a turn with it, and promotes its turns. After a
-- failure, facts from an earlier cut of the same turns stay as they are.
CREATE OR REPLACE FUNCTION memory_private.store_episode(
    draft memory_private.episode, result jsonb
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := draft.namespace;
    replaced bigint[];
BEGIN
    WITH gone AS (
        DELETE FROM memory_private.episode AS e
        WHERE (e.namespace, e.session_id, e.agent) = (tenant, draft.session_id, draft.agent)
            AND e.ended_at >= draft.started_at AND e.started_at <= draft.ended_at
            AND e.turn_ids && draft.turn_ids
        RETURNING e.id, CASE WHEN e.turn_ids = draft.turn_ids THEN e.attempts END AS attempts
    )
    SELECT array_agg(g.id), coalesce(max(g.attempts), 0) INTO replaced, draft.attempts FROM gone AS g;
    PERFORM memory_private.discard(tenant, replaced);

    draft.id := nextval('memory_private.ids');
    draft.extractor := result ->> 'extractor';
    draft.error := result ->> 'error';
    IF draft.error IS NULL THEN
        PERFORM memory_private.store_extraction(tenant, draft.turn_ids, result);
    ELSE
        draft.failed_at := clock_timestamp();
        draft.attempts := draft.attempts + (result -> 'outage' IS DISTINCT FROM 'true')::integer;
    END IF;
    INSERT INTO memory_private.episode SELECT (draft).*;
    UPDATE memory.staging AS s SET consolidated_at = clock_timestamp()
    WHERE s.ctid = ANY(ARRAY(
        SELECT event.ctid FROM unnest(memory_private.event_ids(tenant, draft.turn_ids)) AS member (id),
            LATERAL (
                SELECT x.ctid, x.consolidated_at FROM memory.staging AS x
                WHERE x.namespace = tenant AND x.event_id = member.id OFFSET 0
            ) AS event
        WHERE event.consolidated_at IS NULL));

    INSERT INTO memory_private.item (
        namespace, id, kind, agent, session_id, occurred_at, valid_from, recorded_at, importance,
        metadata, content
    )
    SELECT tenant, draft.id, 'episode', draft.agent, draft.session_id, draft.started_at,
        draft.ended_at, clock_timestamp(), memory_private.default_importance('episode'),
        jsonb_strip_nulls(jsonb_build_object('consolidation_error', draft.error)),
        result ->> 'summary'
    WHERE NOT EXISTS (
        SELECT FROM memory_private.suppression AS x
        WHERE x.namespace = tenant AND x.turn_id = ANY(draft.turn_ids)
            AND x.digest = memory_private.suppression_key(NULL));
    IF FOUND THEN
        INSERT INTO memory_private.source (namespace, memory_id, turn_id)
        SELECT tenant, draft.id, unnest(draft.turn_ids);
        PERFORM memory_private.reindex(tenant, draft.id, is_new => true);
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.queue_rework(
    tenant text, session text, reader text, moment timestamptz
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO memory_private.rework AS r (namespace, session_id, agent, since, queued_at)
    VALUES (tenant, session, reader, moment, clock_timestamp())
    ON CONFLICT (namespace, session_id, agent)
    DO UPDATE SET since = least(r.since, excluded.since), queued_at = excluded.queued_at;
END
$$;
