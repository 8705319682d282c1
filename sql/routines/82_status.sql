CREATE OR REPLACE VIEW memory.failures AS
SELECT
    'realtime' AS cell,
    t.namespace,
    t.step::text AS step,
    CASE
        WHEN t.step = 'index' THEN t.ref
        WHEN t.step IN ('embed', 'embed_bulk') THEN (
            SELECT p.memory_id FROM memory_private.passage AS p
            WHERE p.namespace = t.namespace AND p.ordinal = t.ref
        )
    END AS memory_id,
    t.attempts,
    t.failed_at,
    t.error
FROM memory_private.task AS t
WHERE t.error IS NOT NULL
UNION ALL
SELECT
    'consolidate' AS cell,
    e.namespace,
    'consolidate' AS step,
    e.id AS memory_id,
    e.attempts,
    e.failed_at,
    e.error
FROM memory_private.episode AS e
WHERE e.error IS NOT NULL
UNION ALL
SELECT
    b.cell,
    nullif(b.namespace, '') AS namespace,
    b.step,
    NULL AS memory_id,
    b.attempts,
    b.failed_at,
    b.error
FROM memory_private.setback AS b;

COMMENT ON VIEW memory.failures IS
'Work that failed and has not yet succeeded. An item is tried five times, and then waits for
retry_failed. A model that is unavailable does not use up tries.';

CREATE OR REPLACE FUNCTION memory.retry_failed() RETURNS bigint
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    WITH tasks AS (
        UPDATE memory_private.task SET attempts = 0 WHERE attempts > 0 RETURNING 1
    ),

    episodes AS (
        UPDATE memory_private.episode SET attempts = 0
        WHERE error IS NOT NULL AND attempts > 0 RETURNING 1
    ),

    setbacks AS (
        UPDATE memory_private.setback SET attempts = 0 WHERE attempts > 0 RETURNING 1
    )

    SELECT
        (SELECT count(*) FROM tasks) + (SELECT count(*) FROM episodes)
        + (SELECT count(*) FROM setbacks);
END;

COMMENT ON FUNCTION memory.retry_failed IS
'Gives everything in memory.failures its tries back, and returns how many items that was.';

CREATE OR REPLACE FUNCTION memory_private.embedder_progress() RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    spec CONSTANT jsonb := memory_private.setting('embedder');
    total CONSTANT bigint := (SELECT sum(t.passages) FROM memory_private.tenant AS t);
    waiting CONSTANT bigint :=
        (SELECT count(*) FROM memory_private.task AS t WHERE t.step IN ('embed', 'embed_bulk'));
BEGIN
    RETURN (spec ->> 'name') || CASE
        WHEN waiting > 0 THEN format(' (%s of %s passages embedded)', total - waiting, total)
        ELSE ''
    END;
END
$$;

-- A cell is late when work has waited longer than its patience and it has not run in that time.
-- A cron schedule that names an hour runs daily at best.
CREATE OR REPLACE FUNCTION memory.status() RETURNS SETOF memory.cell_status
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    moment CONSTANT timestamptz := clock_timestamp();
BEGIN
    RETURN QUERY
    WITH waiting (place, cell, backlog, oldest, patience, model) AS (
        SELECT 1, 'realtime', count(*), min(t.queued_at), interval '3 minutes',
            memory_private.embedder_progress()
        FROM memory_private.task AS t WHERE t.attempts < memory_private.max_attempts()
        UNION ALL
        SELECT 2, 'consolidate', count(*), min(u.arrived_at),
            memory_private.default_min_age() + interval '65 minutes',
            memory_private.extractor_name()
        FROM memory_private.unsettled(moment) AS u
        UNION ALL
        SELECT 3, 'maintenance', count(*), min(s.expires_at), interval '25 hours', NULL
        FROM memory_private.state AS s WHERE s.expires_at <= moment
    )
    SELECT w.cell, w.backlog, coalesce(moment - w.oldest, '0'), failed.items, failed.error,
        r.ran_at, job.schedule, w.model,
        CASE
            WHEN failed.items > 0 THEN format('%s failing; see memory.failures', failed.items)
            WHEN moment - greatest(r.ran_at, w.oldest) > w.patience + CASE
                    WHEN job.schedule ~ '^\S+ +[0-9]' THEN interval '24 hours' ELSE '0' END
                AND (w.oldest IS NOT NULL OR job.schedule IS NOT NULL OR w.cell = 'maintenance')
                THEN 'late: ' || CASE WHEN job.schedule IS NULL
                    THEN 'it is not scheduled and nothing has run it' ELSE 'its job has not run' END
        END
    FROM waiting AS w
    LEFT JOIN memory_private.cell_run AS r ON r.cell = w.cell
    LEFT JOIN memory_private.cron_jobs() AS job ON job.cell = w.cell
    CROSS JOIN LATERAL (
        SELECT count(*) AS items, (array_agg(f.error ORDER BY f.failed_at DESC))[1] AS error
        FROM memory.failures AS f WHERE f.cell = w.cell
    ) AS failed
    ORDER BY w.place;
END
$$;

COMMENT ON FUNCTION memory.status IS
'A row for each cell: its backlog, how long the oldest of that has waited, failures, last run,
schedule and model. problem is NULL while the cell is healthy.';

CREATE OR REPLACE FUNCTION memory.progress(
    namespace text, OUT embedded bigint, OUT waiting bigint, OUT failed bigint,
    OUT cell_is_running boolean
) LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := memory_private.authorized(namespace, false);
BEGIN
    SELECT
        coalesce((SELECT x.passages FROM memory_private.tenant AS x WHERE x.namespace = tenant), 0)
            - count(*) FILTER (WHERE t.step IN ('embed', 'embed_bulk')),
        count(*) FILTER (WHERE t.error IS NULL), count(t.error)
    INTO embedded, waiting, failed
    FROM memory_private.task AS t WHERE t.namespace = tenant AND t.step <= 'publish';
    cell_is_running := EXISTS (
        SELECT FROM memory_private.cell_run AS r
        WHERE r.cell = 'realtime' AND r.ran_at > clock_timestamp() - interval '90 seconds');
END
$$;

COMMENT ON FUNCTION memory.progress IS
'How far the realtime cell is with one namespace: passages embedded, items waiting, items that
failed on their last try, and whether the cell has run in the last 90 seconds.';
