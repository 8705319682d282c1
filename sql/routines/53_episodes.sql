-- Storing episodes and promoting their turns. Callers hold the namespace's lock.

CREATE OR REPLACE FUNCTION memory_private.promote(tenant text, turn_ids bigint []) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE memory.staging AS s SET consolidated_at = clock_timestamp()
    WHERE s.ctid = ANY(ARRAY(
        SELECT event.ctid
        FROM unnest(turn_ids) AS member (id), memory_private.item_at(tenant, member.id) AS turn,
            LATERAL (
                SELECT x.ctid, x.consolidated_at FROM memory.staging AS x
                WHERE x.namespace = tenant AND x.event_id = turn.event_id OFFSET 0
            ) AS event
        WHERE event.consolidated_at IS NULL));
END
$$;

CREATE OR REPLACE FUNCTION memory_private.episode_labels(episode memory_private.episode)
RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_strip_nulls(jsonb_build_object('consolidation_error', episode.error));

-- Makes the episode a memory, unless forget_memory removed a summary of one of its turns.
CREATE OR REPLACE FUNCTION memory_private.publish_episode(
    episode memory_private.episode, summary text
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := episode.namespace;
BEGIN
    INSERT INTO memory_private.item (
        namespace, id, kind, agent, session_id, occurred_at, valid_from, recorded_at, importance,
        metadata, content
    )
    SELECT tenant, episode.id, 'episode', episode.agent, episode.session_id, episode.started_at,
        episode.ended_at, clock_timestamp(), memory_private.default_importance('episode'),
        memory_private.episode_labels(episode), summary
    WHERE NOT EXISTS (
        SELECT FROM memory_private.suppression AS x
        WHERE x.namespace = tenant AND x.turn_id = ANY(episode.turn_ids)
            AND x.digest = memory_private.suppression_key(NULL));
    IF FOUND THEN
        INSERT INTO memory_private.source (namespace, memory_id, turn_id)
        SELECT tenant, episode.id, unnest(episode.turn_ids);
        PERFORM memory_private.reindex(tenant, episode.id, is_new => true);
    END IF;
END
$$;

-- The stored episodes that share a turn with a draft. Episodes follow each other, so none can after
-- the first that ends later than the draft.
CREATE OR REPLACE FUNCTION memory_private.overlapping(draft memory_private.episode)
RETURNS TABLE (place tid, turn_ids bigint []) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT e.ctid, e.turn_ids FROM memory_private.episode AS e
    WHERE
        (e.namespace, e.session_id, e.agent)
        = ((draft).namespace, (draft).session_id, (draft).agent)
        AND e.turn_ids && (draft).turn_ids AND e.ended_at BETWEEN (draft).started_at AND coalesce((
            SELECT min(later.ended_at)
            FROM
                memory_private.episodes_of(
                    (draft).namespace, (draft).session_id, (draft).agent
                ) AS later
            WHERE later.ended_at > (draft).ended_at
        ), (draft).ended_at);
END;

-- Stores an episode in place of those that share a turn with it. After a failure, facts from an
-- earlier cut of the same turns stay as they are.
CREATE OR REPLACE FUNCTION memory_private.store_episode(
    draft memory_private.episode, result jsonb
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := draft.namespace;
    replaced bigint[];
    same memory_private.episode;
BEGIN
    WITH taken AS (
        DELETE FROM memory_private.episode AS e
        WHERE e.ctid = ANY(ARRAY(SELECT o.place FROM memory_private.overlapping(draft) AS o))
        RETURNING e.id, e.turn_ids, e.attempts
    )
    SELECT array_agg(e.id), min(e.id) FILTER (WHERE e.turn_ids = draft.turn_ids),
        min(e.attempts) FILTER (WHERE e.turn_ids = draft.turn_ids)
    INTO replaced, same.id, same.attempts FROM taken AS e;
    draft.extractor := result ->> 'extractor';
    draft.error := result ->> 'error';
    draft.attempts := coalesce(same.attempts, 0);
    IF draft.error IS NULL THEN
        PERFORM memory_private.store_statements(tenant, draft.turn_ids, result);
        PERFORM memory_private.store_mentions(tenant, draft.turn_ids, result);
    ELSE
        draft.failed_at := clock_timestamp();
        draft.attempts := draft.attempts + (result -> 'outage' IS DISTINCT FROM 'true')::integer;
    END IF;

    IF draft.error IS NOT NULL AND same.id IS NOT NULL THEN
        draft.id := same.id;  -- a retry that failed again has no new summary to embed
        UPDATE memory_private.item AS i SET metadata = memory_private.episode_labels(draft)
        WHERE i.namespace = tenant AND i.id = draft.id;
    ELSE
        draft.id := nextval('memory_private.ids');
        PERFORM memory_private.discard(tenant, replaced);
        PERFORM memory_private.publish_episode(draft, result ->> 'summary');
    END IF;
    INSERT INTO memory_private.episode VALUES (draft.*);
    PERFORM memory_private.promote(tenant, draft.turn_ids);
END
$$;

-- Output that the database refuses is that episode's failure, like output that does not validate.
CREATE OR REPLACE FUNCTION memory_private.store_result(draft memory_private.episode, result jsonb)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM memory_private.store_episode(draft, result);
EXCEPTION WHEN data_exception OR integrity_constraint_violation OR program_limit_exceeded THEN
    PERFORM memory_private.store_episode(
        draft, result || jsonb_build_object('error', left(SQLERRM, 500)));
END
$$;

-- Writes one transaction's episodes. `resume_at` is when the first one that is left for later
-- begins, and `queued_at` that of the session's rework mark when they were cut.
CREATE OR REPLACE FUNCTION memory_private.commit_episodes(
    due memory_private.due_session, drafts memory_private.episode [], results jsonb [],
    queued_at timestamptz, resume_at timestamptz
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET lock_timeout = '10s' AS $$
BEGIN
    PERFORM memory_private.lock_statements(due.namespace);
    PERFORM FROM unnest(drafts) AS draft, unnest(draft.turn_ids) AS member (id)
    WHERE NOT EXISTS (
        SELECT FROM memory_private.item_at(due.namespace, member.id) AS i WHERE i.state = 'live');
    IF FOUND THEN
        RAISE serialization_failure USING MESSAGE = 'a turn was erased during its consolidation';
    END IF;
    FOR n IN 1..cardinality(drafts) LOOP
        PERFORM memory_private.store_result(drafts[n], results[n]);
    END LOOP;
    UPDATE memory.staging AS s SET consolidated_at = clock_timestamp()
    WHERE (s.namespace, s.session_id, s.agent) = (due.namespace, due.session_id, due.agent)
        AND s.consolidated_at IS NULL AND s.occurred_at < coalesce(resume_at, 'infinity')
        AND NOT memory_private.is_conversation(s.role, s.content);
    DELETE FROM memory_private.rework AS r
    WHERE (r.namespace, r.session_id, r.agent) = (due.namespace, due.session_id, due.agent)
        AND r.queued_at IS NOT DISTINCT FROM commit_episodes.queued_at;
    IF resume_at IS NOT NULL THEN
        PERFORM memory_private.queue_rework(due.namespace, due.session_id, due.agent, resume_at);
    END IF;
END
$$;
