-- The consolidate cell: which sessions are due, and one transaction for each stretch of each.

-- Why sessions need consolidating, and from which moment of each: new events, an erasure, or a
-- failed episode that has tries left and did not fail in this very run.
CREATE OR REPLACE FUNCTION memory_private.unsettled(horizon timestamptz)
RETURNS TABLE (
    namespace text, session_id text, agent text, since timestamptz, arrived_at timestamptz,
    is_retry boolean
) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT s.namespace, s.session_id, s.agent, s.occurred_at, s.staged_at, FALSE AS is_retry
    FROM memory.staging AS s WHERE s.consolidated_at IS NULL
    UNION ALL
    SELECT r.namespace, r.session_id, r.agent, r.since, NULL AS arrived_at, FALSE AS is_retry
    FROM memory_private.rework AS r
    UNION ALL
    SELECT e.namespace, e.session_id, e.agent, e.started_at, NULL AS arrived_at, TRUE AS is_retry
    FROM memory_private.episode AS e WHERE memory_private.awaits_retry(e, horizon);
END;

-- The earliest such moment of one session, and when its rework mark was set. NULL if it is settled.
CREATE OR REPLACE FUNCTION memory_private.backlog_of(
    due memory_private.due_session, OUT since timestamptz, OUT queued_at timestamptz
) LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    SELECT r.since, r.queued_at INTO since, queued_at FROM memory_private.rework AS r
    WHERE (r.namespace, r.session_id, r.agent) = (due.namespace, due.session_id, due.agent);
    since := least(since, (
        SELECT s.occurred_at FROM memory.staging AS s
        WHERE (s.namespace, s.session_id, s.agent) = (due.namespace, due.session_id, due.agent)
            AND s.consolidated_at IS NULL
        ORDER BY s.occurred_at LIMIT 1
    ), (
        SELECT e.started_at
        FROM memory_private.episodes_of(due.namespace, due.session_id, due.agent) AS e
        WHERE memory_private.awaits_retry(e, due.horizon) ORDER BY e.started_at LIMIT 1));
END
$$;

CREATE OR REPLACE FUNCTION memory_private.default_min_age() RETURNS interval LANGUAGE sql STABLE
RETURN CASE memory_private.extractor_name()
    WHEN 'builtin' THEN interval '5 minutes' ELSE interval '1 hour'
END;

-- Namespaces take turns, so one tenant's import does not hold up the others. Each one's sessions
-- come in the order in which they were said, which is the reconciler's cheap case. Retries come
-- last, longest untried first, or a few that always look like an outage would keep out the rest.
CREATE OR REPLACE FUNCTION memory_private.due_sessions(min_age interval)
RETURNS SETOF memory_private.due_session
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    horizon CONSTANT timestamptz := clock_timestamp();
    age CONSTANT interval := memory_private.checked_interval(
        'min_age', coalesce(min_age, memory_private.default_min_age()));
BEGIN
    RETURN QUERY
    SELECT u.namespace, u.session_id, u.agent, horizon,
        coalesce(max(u.arrived_at) <= horizon - age OR age = '0', true), bool_and(u.is_retry),
        NULL::text
    FROM memory_private.unsettled(horizon) AS u
    GROUP BY u.namespace, u.session_id, u.agent
    ORDER BY bool_and(u.is_retry),
        CASE WHEN bool_and(u.is_retry) THEN (
            SELECT min(e.failed_at)
            FROM memory_private.episodes_of(u.namespace, u.session_id, u.agent) AS e
            WHERE memory_private.awaits_retry(e, horizon)) END,
        row_number() OVER (PARTITION BY u.namespace ORDER BY min(u.since), u.session_id),
        min(u.arrived_at);
END
$$;

-- Looks without keeping the lock, so that no model is paid for a result that cannot be stored.
CREATE OR REPLACE FUNCTION memory_private.is_locked(tenant text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF pg_try_advisory_xact_lock_shared(memory_private.lock_key(tenant, -1)) THEN
        RAISE transaction_rollback;  -- the only way to give the lock back
    END IF;
    RETURN true;
EXCEPTION WHEN transaction_rollback THEN
    RETURN false;
END
$$;

-- Consolidates a session, or the next 25 episodes or 2 seconds of a long one. Returns done, more,
-- busy or outage.
CREATE OR REPLACE FUNCTION memory_private.consolidate_stretch(due memory_private.due_session)
RETURNS text LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    most CONSTANT integer := 25;
    deadline CONSTANT timestamptz := clock_timestamp() + interval '2 seconds';
    backlog record := memory_private.backlog_of(due);
    cut record;
    drafts memory_private.episode[] := '{}';
    results jsonb[] := '{}';
    resume_at timestamptz;
    outcome text := 'done';
BEGIN
    IF backlog.since IS NULL THEN
        RETURN 'done';
    ELSIF memory_private.is_locked(due.namespace) THEN
        RETURN 'busy';
    END IF;
    FOR cut IN SELECT * FROM memory_private.cut_episodes(due, backlog.since, most + 1) LOOP
        resume_at := (cut.draft).started_at;
        EXIT WHEN cut.is_last AND NOT due.is_quiet;
        IF cardinality(drafts) = most OR (drafts <> '{}' AND clock_timestamp() > deadline) THEN
            outcome := 'more';
            EXIT;
        END IF;
        resume_at := NULL;
        drafts := drafts || cut.draft;
        results := results || memory_private.distil(cut.draft);
    END LOOP;
    IF drafts = '{}' AND resume_at <= backlog.since THEN
        RETURN 'done';
    END IF;
    SET LOCAL synchronous_commit = off;  -- if a crash undoes this commit, the work is due again
    PERFORM memory_private.commit_episodes(due, drafts, results, backlog.queued_at, resume_at);
    RETURN CASE
        WHEN outcome = 'done' AND results[cardinality(results)] -> 'outage' = 'true' THEN 'outage'
        ELSE outcome
    END;
END
$$;

-- Claims a session for one stretch, and returns it with the outcome. It is busy when another worker
-- or an open transaction is in the way. An unexpected error is recorded for the next run to retry.
CREATE OR REPLACE FUNCTION memory_private.consolidate_session(INOUT due memory_private.due_session)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    setback memory_private.setback;
BEGIN
    IF NOT pg_try_advisory_xact_lock(
        memory_private.lock_key(ROW(due.namespace, due.session_id, due.agent)::text, -2)) THEN
        due.outcome := 'busy';
        RETURN;
    END IF;
    due.outcome := 'done';
    SELECT * INTO setback FROM memory_private.setback AS b
    WHERE (b.namespace, b.session_id, b.agent) = (due.namespace, due.session_id, due.agent);
    IF setback.attempts >= memory_private.max_attempts() OR setback.failed_at >= due.horizon THEN
        RETURN;
    END IF;
    BEGIN
        due.outcome := memory_private.consolidate_stretch(due);
        DELETE FROM memory_private.setback AS b
        WHERE (b.namespace, b.session_id, b.agent) = (due.namespace, due.session_id, due.agent)
            AND due.outcome <> 'busy';
        PERFORM memory_private.note_run('consolidate') WHERE due.outcome <> 'busy';
    EXCEPTION
        WHEN lock_not_available OR transaction_rollback THEN
            due.outcome := 'busy';
        WHEN OTHERS THEN
            IF memory_private.is_server_fault(SQLSTATE, SQLERRM) THEN
                RAISE;
            END IF;
            PERFORM memory_private.record_setback(
                'consolidate', 'consolidate', SQLERRM, due.namespace, due.session_id, due.agent);
    END;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.record_setback(
    cell text, step text, error text, tenant text, session text DEFAULT '', reader text DEFAULT ''
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO memory_private.setback AS b (
        namespace, session_id, agent, cell, step, attempts, failed_at, error
    ) VALUES (tenant, session, reader, cell, step, 1, clock_timestamp(), left(error, 1000))
    ON CONFLICT ON CONSTRAINT setback_pkey DO UPDATE SET
        attempts = least(b.attempts + 1, memory_private.max_attempts()),
        failed_at = excluded.failed_at, error = excluded.error;
END
$$;

-- Gives each session one stretch, and leaves in `sessions` those that need another.
CREATE OR REPLACE PROCEDURE memory_private.consolidate_round(
    INOUT sessions memory_private.due_session []
) LANGUAGE plpgsql AS $$
DECLARE
    unfinished memory_private.due_session[] := '{}';
    due memory_private.due_session;
    outages integer := 0;
    all_busy boolean := true;
BEGIN
    FOREACH due IN ARRAY sessions LOOP
        -- While the model is down, what has already failed can wait for the next run.
        CONTINUE WHEN due.is_retry AND outages >= 3;
        due := memory_private.consolidate_session(due);
        CALL memory_private.next_transaction();
        outages := CASE due.outcome WHEN 'outage' THEN outages + 1 ELSE 0 END;
        all_busy := all_busy AND due.outcome = 'busy';
        IF due.outcome IN ('more', 'busy') THEN
            unfinished := unfinished || due;
        END IF;
    END LOOP;
    sessions := unfinished;
    PERFORM pg_catalog.pg_sleep(0.05) WHERE all_busy AND sessions <> '{}';
END
$$;

CREATE OR REPLACE PROCEDURE memory.run_consolidate(min_age interval DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
    owed memory_private.due_session[];
    latecomers memory_private.due_session[];
    listed_at pg_catalog.timestamptz := pg_catalog.clock_timestamp();
BEGIN
    IF pg_catalog.pg_is_in_recovery() THEN
        RETURN;
    END IF;
    CALL memory_private.next_transaction();
    owed := ARRAY(SELECT memory_private.due_sessions(min_age));
    LOOP
        CALL memory_private.consolidate_round(owed);
        EXIT WHEN owed = '{}';
        -- pg_cron starts no other run meanwhile, so a long or blocked session must not keep those
        -- that have become due since from their turn.
        IF pg_catalog.clock_timestamp() > listed_at + interval '1 minute' THEN
            latecomers := ARRAY(
                SELECT due FROM memory_private.due_sessions(min_age) AS due WHERE NOT due.is_retry);
            CALL memory_private.consolidate_round(latecomers);
            listed_at := pg_catalog.clock_timestamp();
        END IF;
    END LOOP;
    PERFORM memory_private.note_run('consolidate');
END
$$;

COMMENT ON PROCEDURE memory.run_consolidate IS
'Cuts sessions with no arrival for min_age into episodes and extracts their facts. A session that is
still active has only its finished episodes taken. min_age defaults to 5 minutes with the built-in
consolidator and to 1 hour with any other. Commits per session, so it needs autocommit.';
