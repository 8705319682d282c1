-- Why sessions need consolidating, and from which moment of each: new events, an erasure, or a
-- failed episode that has tries left and did not fail in this very run.
CREATE OR REPLACE FUNCTION memory_private.unsettled(horizon timestamptz)
RETURNS TABLE (
    namespace text, session_id text, agent text, since timestamptz, arrived_at timestamptz,
    is_retry boolean
) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT s.namespace, s.session_id, s.agent, s.occurred_at, s.staged_at, FALSE
    FROM memory.staging AS s WHERE s.consolidated_at IS NULL
    UNION ALL
    SELECT r.namespace, r.session_id, r.agent, r.since, NULL, FALSE FROM memory_private.rework AS r
    UNION ALL
    SELECT e.namespace, e.session_id, e.agent, e.started_at, NULL, TRUE
    FROM memory_private.episode AS e
    WHERE
        e.error IS NOT NULL AND e.attempts < memory_private.max_attempts()
        AND e.failed_at < horizon;
END;

CREATE OR REPLACE FUNCTION memory_private.default_min_age() RETURNS interval LANGUAGE sql STABLE
RETURN CASE memory_private.extractor_name()
    WHEN 'builtin' THEN interval '5 minutes' ELSE interval '1 hour'
END;

-- Namespaces take turns, so one tenant's import does not hold up the others.
CREATE OR REPLACE FUNCTION memory_private.due_sessions(horizon timestamptz, min_age interval)
RETURNS SETOF memory_private.due_session
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    age CONSTANT interval := memory_private.checked_interval(
        'min_age', coalesce(min_age, memory_private.default_min_age()));
BEGIN
    RETURN QUERY
    SELECT u.namespace COLLATE "default", u.session_id COLLATE "default", u.agent COLLATE "default",
        age, bool_and(u.is_retry), NULL::text
    FROM memory_private.unsettled(horizon) AS u
    GROUP BY u.namespace, u.session_id, u.agent
    ORDER BY bool_and(u.is_retry),
        row_number() OVER (PARTITION BY u.namespace ORDER BY min(u.arrived_at) DESC),
        min(u.arrived_at);
END
$$;

-- Writes one transaction's episodes, unless an erasure came in between. `resume_at` is when the
-- first episode that is left for later begins.
CREATE OR REPLACE FUNCTION memory_private.commit_episodes(
    due memory_private.due_session, drafts memory_private.episode [], results jsonb [],
    planned_at timestamptz, resume_at timestamptz
) RETURNS boolean LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
SET lock_timeout = '10s' AS $$
BEGIN
    PERFORM memory_private.lock_statements(due.namespace);
    PERFORM FROM unnest(drafts) AS draft, unnest(draft.turn_ids) AS member (id)
    WHERE NOT EXISTS (
        SELECT FROM memory_private.item_at(due.namespace, member.id) AS i WHERE i.state = 'live');
    IF FOUND THEN
        RETURN false;
    END IF;
    FOR n IN 1..cardinality(drafts) LOOP
        PERFORM memory_private.store_episode(drafts[n], results[n]);
    END LOOP;
    UPDATE memory.staging AS s SET consolidated_at = clock_timestamp()
    WHERE (s.namespace, s.session_id, s.agent) = (due.namespace, due.session_id, due.agent)
        AND resume_at IS NULL AND s.consolidated_at IS NULL
        AND NOT memory_private.is_conversation(s.role, s.content);
    DELETE FROM memory_private.rework AS r
    WHERE (r.namespace, r.session_id, r.agent) = (due.namespace, due.session_id, due.agent)
        AND r.queued_at IS NOT DISTINCT FROM planned_at;
    IF resume_at IS NOT NULL THEN
        PERFORM memory_private.queue_rework(due.namespace, due.session_id, due.agent, resume_at);
    END IF;
    RETURN true;
END
$$;

-- Consolidates a session, or the next stretch of a long one. It returns `due` with its outcome:
-- done, more, outage, or busy when another worker or an open transaction is in the way.
CREATE OR REPLACE FUNCTION memory_private.consolidate_session(
    INOUT due memory_private.due_session, horizon timestamptz
) LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    deadline CONSTANT timestamptz := clock_timestamp() + interval '2 seconds';
    need record;
    cut record;
    draft memory_private.episode;
    drafts memory_private.episode[] := '{}';
    results jsonb[] := '{}';
    opener bigint;
    resume_at timestamptz;
BEGIN
    IF NOT pg_try_advisory_xact_lock(
        memory_private.lock_key(ROW(due.namespace, due.session_id, due.agent)::text, -2)) THEN
        due.outcome := 'busy';
        RETURN;
    END IF;
    due.outcome := 'done';
    SELECT min(u.since) AS since,
        -- What arrives during the run cannot keep a session that was quiet from being finished.
        coalesce(max(u.arrived_at) <= horizon - due.min_age OR due.min_age = interval '0', true)
            AS quiet,
        (SELECT r.queued_at FROM memory_private.rework AS r WHERE (r.namespace, r.session_id, r.agent)
            = (due.namespace, due.session_id, due.agent)) AS queued_at
    INTO need FROM memory_private.unsettled(horizon) AS u
    WHERE (u.namespace, u.session_id, u.agent) = (due.namespace, due.session_id, due.agent);
    IF need.since IS NULL THEN
        RETURN;
    END IF;
    SELECT e.turn_ids[1] INTO opener FROM memory_private.episode AS e
    WHERE (e.namespace, e.session_id, e.agent) = (due.namespace, due.session_id, due.agent)
        AND e.ended_at < need.since
    ORDER BY e.ended_at DESC, e.id DESC LIMIT 1;

    draft.namespace := due.namespace;
    draft.session_id := due.session_id;
    draft.agent := due.agent;
    <<stretch>>
    LOOP
        FOR cut IN SELECT * FROM memory_private.cut_episodes(
            due.namespace, due.session_id, due.agent, opener, 25)
        LOOP
            opener := cut.next_id;
            PERFORM FROM memory_private.episode AS e
            WHERE (e.namespace, e.session_id, e.agent) = (due.namespace, due.session_id, due.agent)
                AND e.ended_at = cut.ended_at AND e.turn_ids = cut.turn_ids
                AND (e.error IS NULL OR e.attempts >= memory_private.max_attempts()
                    OR e.failed_at >= horizon);
            CONTINUE WHEN FOUND;
            IF cut.next_id IS NULL AND NOT need.quiet THEN
                resume_at := cut.started_at;
                EXIT stretch;
            ELSIF drafts <> '{}' AND (cardinality(drafts) = 25 OR clock_timestamp() > deadline) THEN
                resume_at := cut.started_at;
                due.outcome := 'more';
                EXIT stretch;
            END IF;
            draft.turn_ids := cut.turn_ids;
            draft.started_at := cut.started_at;
            draft.ended_at := cut.ended_at;
            drafts := drafts || draft;
            results := results || memory_private.distil(due.namespace, due.session_id, cut.turn_ids);
        END LOOP;
        EXIT WHEN NOT FOUND OR opener IS NULL;
    END LOOP;

    IF drafts = '{}' AND resume_at IS NOT NULL THEN
        RETURN;
    END IF;
    SET LOCAL synchronous_commit = off;  -- if a crash undoes this commit, the work is due again
    IF NOT memory_private.commit_episodes(due, drafts, results, need.queued_at, resume_at) THEN
        due.outcome := 'more';
    ELSIF due.outcome = 'done' AND results[cardinality(results)] -> 'outage' = 'true' THEN
        due.outcome := 'outage';
    END IF;
    PERFORM memory_private.note_run('consolidate');
EXCEPTION WHEN lock_not_available OR transaction_rollback THEN
    due.outcome := 'busy';
END
$$;

CREATE OR REPLACE PROCEDURE memory.run_consolidate(min_age interval DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
    horizon CONSTANT pg_catalog.timestamptz := pg_catalog.clock_timestamp();
    waiting memory_private.due_session[];
    sessions memory_private.due_session[];
    due memory_private.due_session;
    outages pg_catalog.int4 := 0;
BEGIN
    IF pg_catalog.pg_is_in_recovery() THEN
        RETURN;
    END IF;
    CALL memory_private.next_transaction();
    waiting := ARRAY(SELECT memory_private.due_sessions(horizon, min_age));
    WHILE waiting <> '{}' LOOP
        sessions := waiting;
        waiting := '{}';
        FOREACH due IN ARRAY sessions LOOP
            -- While the model is down, what has already failed can wait for the next run.
            CONTINUE WHEN due.is_retry AND outages >= 3;
            due := memory_private.consolidate_session(due, horizon);
            CALL memory_private.next_transaction();
            outages := CASE due.outcome WHEN 'outage' THEN outages + 1 ELSE 0 END;
            IF due.outcome IN ('more', 'busy') THEN
                waiting := waiting || due;
            END IF;
        END LOOP;
        PERFORM pg_catalog.pg_sleep(0.05) WHERE due.outcome = 'busy';
    END LOOP;
    PERFORM memory_private.note_run('consolidate');
END
$$;

COMMENT ON PROCEDURE memory.run_consolidate IS
'Cuts sessions with no arrival for min_age into episodes and extracts their facts. A session that is
still active has only its finished episodes taken. min_age defaults to 5 minutes with the built-in
consolidator and to 1 hour with any other. Commits per session, so it needs autocommit.';
