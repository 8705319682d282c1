-- One batch of the realtime cell: claim tasks of one step and namespace, do them, record failure.

CREATE OR REPLACE FUNCTION memory_private.max_attempts() RETURNS integer LANGUAGE sql IMMUTABLE
RETURN 5;

-- A run by hand tries each failed task once more. The scheduled one backs off, from 4 s to 4 min.
CREATE OR REPLACE FUNCTION memory_private.is_due(
    task memory_private.task, horizon timestamptz, by_hand boolean
) RETURNS boolean LANGUAGE sql STABLE
RETURN task.queued_at <= horizon AND task.attempts < memory_private.max_attempts() AND (
    task.attempts = 0
    OR task.failed_at
    + make_interval(secs => CASE WHEN by_hand THEN 0 ELSE 4 ^ task.attempts END) < horizon
);

-- The next step and namespace with work, in that order. Without `embedding` it passes over the
-- steps that need the model.
CREATE OR REPLACE FUNCTION memory_private.next_lane(
    INOUT lane memory_private.step, INOUT tenant text, horizon timestamptz, by_hand boolean,
    embedding boolean
) LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    after text := coalesce(tenant, '');
BEGIN
    FOREACH lane IN ARRAY enum_range(lane, NULL) LOOP
        IF embedding OR lane NOT IN ('embed', 'embed_bulk', 'publish') THEN
            SELECT t.namespace INTO tenant FROM memory_private.task AS t
            WHERE t.step = lane AND t.namespace > after
                AND memory_private.is_due(t, horizon, by_hand)
            ORDER BY t.step, t.namespace LIMIT 1;
            IF FOUND THEN
                RETURN;
            END IF;
        END IF;
        after := '';
    END LOOP;
    lane := NULL;
    tenant := NULL;
END
$$;

-- Embedding is claimed passage by passage, so that workers can share a namespace. The claim is an
-- advisory lock: it ends with the transaction or the connection, and blocks no one else.
CREATE OR REPLACE FUNCTION memory_private.claim(
    tenant text, lane memory_private.step, horizon timestamptz, by_hand boolean
) RETURNS bigint [] LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    candidates bigint[];
BEGIN
    IF lane IN ('embed', 'embed_bulk') THEN
        -- Newest first, so a fresh turn does not wait behind its own namespace's import.
        RETURN ARRAY(
            SELECT due.ref FROM (
                SELECT t.ref FROM memory_private.task AS t
                WHERE t.namespace = tenant AND t.step = lane
                    AND memory_private.is_due(t, horizon, by_hand)
                ORDER BY t.ref DESC OFFSET 0
            ) AS due
            WHERE pg_try_advisory_xact_lock(memory_private.lock_key(tenant, due.ref))
            LIMIT CASE lane WHEN 'embed' THEN 48 ELSE 16 END);
    END IF;
    IF (CASE lane
        WHEN 'link' THEN pg_try_advisory_xact_lock(memory_private.lock_key(tenant, -3))
        ELSE memory_private.lock_tenant(tenant, wait => false)
    END) THEN
        candidates := ARRAY(
            SELECT t.ref FROM memory_private.task AS t
            WHERE t.namespace = tenant AND t.step = lane
                AND memory_private.is_due(t, horizon, by_hand)
            ORDER BY t.ref LIMIT CASE lane WHEN 'index' THEN 1000 ELSE 1 END);
    END IF;
    RETURN candidates;
END
$$;

-- Reads claimed tasks afresh, since another worker may just have finished them, and cuts them to
-- a batch that takes a fraction of a second. A task from a failed batch goes by itself.
CREATE OR REPLACE FUNCTION memory_private.batch_of(
    tenant text, lane memory_private.step, claimed bigint [], OUT refs bigint [],
    OUT since timestamptz
) LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    WITH sized AS (
        SELECT t.ref, t.queued_at, row_number() OVER ahead AS place,
            bool_or(t.alone) OVER ahead AS suspect,
            sum(CASE WHEN lane = 'index' THEN (
                SELECT octet_length(i.content) FROM memory_private.item_at(tenant, t.ref) AS i
            ) END) OVER ahead AS bytes
        FROM memory_private.task AS t
        WHERE t.namespace = tenant AND t.step = lane AND t.ref = ANY(claimed)
        WINDOW ahead AS (ORDER BY t.alone, t.ref ROWS UNBOUNDED PRECEDING)
    )
    SELECT array_agg(s.ref), min(s.queued_at) INTO refs, since FROM sized AS s
    WHERE s.place = 1 OR (NOT s.suspect AND coalesce(s.bytes, 0) <= 262144);
END
$$;

-- No disk or memory, a shutdown, an I/O error, a Python package not installed: such an error is
-- not the item's fault and would meet every item, so it ends the run.
CREATE OR REPLACE FUNCTION memory_private.is_server_fault(code text, message text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN (left(code, 2) IN ('08', '53', '57', '58') AND code <> '58000')
OR message ~ '^(ModuleNotFound|Import|Memory)Error';

CREATE OR REPLACE FUNCTION memory_private.record_failure(
    tenant text, lane memory_private.step, refs bigint [], code text, message text
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    at_fault CONSTANT boolean := code <> '58000';  -- the model is unavailable
BEGIN
    UPDATE memory_private.task AS t SET
        alone = t.alone OR at_fault,
        attempts = t.attempts + (at_fault AND cardinality(refs) = 1)::integer,
        failed_at = clock_timestamp(),
        error = CASE WHEN NOT at_fault OR cardinality(refs) = 1 THEN left(message, 1000) END
    WHERE t.ctid = ANY(ARRAY(
        SELECT free.ctid FROM memory_private.task AS free
        WHERE free.namespace = tenant AND free.step = lane AND free.ref = ANY(refs)
        FOR UPDATE SKIP LOCKED
    ));
END
$$;

-- A cell's sign of life. If another worker is giving one just now, that will do.
CREATE OR REPLACE FUNCTION memory_private.note_run(name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO memory_private.cell_run (cell, ran_at)
    SELECT name, clock_timestamp()
    WHERE pg_try_advisory_xact_lock(memory_private.lock_key(name, -4))
    ON CONFLICT (cell) DO UPDATE SET ran_at = excluded.ran_at;
END
$$;

-- Returns worked, busy (someone else has it, or it must wait), or outage.
CREATE OR REPLACE FUNCTION memory_private.work(
    tenant text, lane memory_private.step, horizon timestamptz, by_hand boolean
) RETURNS text LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    refs bigint[] := memory_private.claim(tenant, lane, horizon, by_hand);
    since timestamptz;
BEGIN
    SELECT * INTO refs, since FROM memory_private.batch_of(tenant, lane, refs);
    IF refs IS NULL THEN
        RETURN 'busy';
    END IF;
    -- If a crash undoes this commit, the tasks come back with it.
    SET LOCAL synchronous_commit = off;
    BEGIN
        IF lane = 'index' THEN
            PERFORM memory_private.index_items(tenant, refs, since);
            PERFORM memory_private.drop_tasks(tenant, '{index}', refs);
            RETURN 'worked';
        END IF;
        RETURN CASE WHEN CASE lane
            WHEN 'split' THEN memory_private.split_edition(tenant, refs[1])
            WHEN 'publish' THEN memory_private.publish_edition(tenant, refs[1])
            WHEN 'sweep' THEN memory_private.sweep_edition(tenant, refs[1])
            WHEN 'link' THEN memory_private.link_passages(tenant)
            ELSE memory_private.embed_passages(tenant, lane, refs, since)
        END THEN 'worked' ELSE 'busy' END;
    EXCEPTION
        WHEN lock_not_available OR transaction_rollback THEN
            RETURN 'busy';
        WHEN OTHERS THEN
            IF memory_private.is_server_fault(SQLSTATE, SQLERRM) THEN
                RAISE;
            END IF;
            PERFORM memory_private.record_failure(tenant, lane, refs, SQLSTATE, SQLERRM);
            RETURN CASE SQLSTATE WHEN '58000' THEN 'outage' ELSE 'worked' END;
    END;
END
$$;
