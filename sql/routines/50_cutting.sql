-- Cutting a session into episodes.

CREATE OR REPLACE FUNCTION memory_private.episode_gap() RETURNS interval LANGUAGE sql IMMUTABLE
RETURN interval '30 minutes';

CREATE OR REPLACE FUNCTION memory_private.episode_turns() RETURNS integer LANGUAGE sql IMMUTABLE
RETURN 40;

CREATE OR REPLACE FUNCTION memory_private.session_turns(tenant text, session text)
RETURNS SETOF memory_private.item LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT i.* FROM memory_private.item AS i
    WHERE i.namespace = tenant AND i.session_id = session AND i.kind = 'turn';
END;

-- The second measure bounds text that is written without spaces.
CREATE OR REPLACE FUNCTION memory_private.word_count(content text) RETURNS integer
LANGUAGE sql IMMUTABLE
RETURN greatest(regexp_count(left(content, 20000) COLLATE "C", '\S+'), octet_length(content) / 16);

CREATE OR REPLACE FUNCTION memory_private.awaits_retry(
    episode memory_private.episode, horizon timestamptz
) RETURNS boolean LANGUAGE sql STABLE
RETURN episode.error IS NOT NULL AND episode.attempts < memory_private.max_attempts()
AND episode.failed_at < horizon;

CREATE OR REPLACE FUNCTION memory_private.episodes_of(tenant text, session text, reader text)
RETURNS SETOF memory_private.episode LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT e.* FROM memory_private.episode AS e
    WHERE e.namespace = tenant AND e.session_id = session AND e.agent = reader;
END;

CREATE OR REPLACE FUNCTION memory_private.is_stored(
    draft memory_private.episode, horizon timestamptz
) RETURNS boolean LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM memory_private.episodes_of(draft.namespace, draft.session_id, draft.agent) AS e
        WHERE e.ended_at = draft.ended_at AND e.turn_ids = draft.turn_ids
            AND NOT memory_private.awaits_retry(e, horizon));
END
$$;

-- The first `most` episodes that are not stored as they are, given that nothing changed before
-- `since`. Cuts are greedy from the start of the session, so they depend on its turns and not on
-- their arrival.
CREATE OR REPLACE FUNCTION memory_private.cut_episodes(
    due memory_private.due_session, since timestamptz, most integer
) RETURNS TABLE (draft memory_private.episode, is_last boolean)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    opener memory_private.item;
    turn record;
    words integer;
BEGIN
    SELECT * INTO opener FROM memory_private.item_at(due.namespace, (
        SELECT e.turn_ids[1]
        FROM memory_private.episodes_of(due.namespace, due.session_id, due.agent) AS e
        WHERE e.ended_at < since ORDER BY e.ended_at DESC, e.id DESC LIMIT 1));
    draft.namespace := due.namespace;
    draft.session_id := due.session_id;
    draft.agent := due.agent;
    is_last := false;
    FOR turn IN
        SELECT i.id, i.occurred_at, memory_private.word_count(i.content) AS words
        FROM memory_private.session_turns(due.namespace, due.session_id) AS i
        WHERE (i.occurred_at, coalesce(i.seq, 0), i.id) >= (
                coalesce(opener.occurred_at, '-infinity'), coalesce(opener.seq, 0),
                coalesce(opener.id, 0))
            AND i.agent = due.agent AND memory_private.is_conversation(i.role, i.content)
        ORDER BY i.occurred_at, coalesce(i.seq, 0), i.id
    LOOP
        IF turn.occurred_at - draft.ended_at > memory_private.episode_gap()
            OR cardinality(draft.turn_ids) = memory_private.episode_turns()
            OR words + turn.words > 1200 THEN
            IF NOT memory_private.is_stored(draft, due.horizon) THEN
                RETURN NEXT;
                most := most - 1;
            END IF;
            draft.turn_ids := NULL;
            EXIT WHEN most = 0;
        END IF;
        IF draft.turn_ids IS NULL THEN
            draft.started_at := turn.occurred_at;
            words := 0;
        END IF;
        draft.turn_ids := draft.turn_ids || turn.id;
        draft.ended_at := turn.occurred_at;
        words := words + turn.words;
    END LOOP;
    is_last := true;
    IF draft.turn_ids IS NOT NULL AND NOT memory_private.is_stored(draft, due.horizon) THEN
        RETURN NEXT;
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
