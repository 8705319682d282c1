-- Archiving old events under summaries.

-- Archives events of one agent under a summary that lists them and keeps their sources.
CREATE OR REPLACE FUNCTION memory_private.summarise_events(tenant text, ids bigint []) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    summary CONSTANT bigint := nextval('memory_private.ids');
    zone CONSTANT text := memory_private.zone_of(
        NULL, (SELECT t.timezone FROM memory_private.tenant AS t WHERE t.namespace = tenant));
BEGIN
    INSERT INTO memory_private.item (
        namespace, id, kind, agent, occurred_at, valid_from, recorded_at, importance, content
    )
    SELECT tenant, summary, 'summary', min(i.agent), min(i.occurred_at), max(i.valid_from),
        clock_timestamp(), memory_private.default_importance('summary'),
        string_agg(to_char(i.occurred_at AT TIME ZONE zone, 'YYYY-MM-DD: ') || i.content, E'\n'
            ORDER BY i.occurred_at, i.id)
    FROM memory_private.item AS i WHERE i.namespace = tenant AND i.id = ANY(ids);
    INSERT INTO memory_private.source (namespace, memory_id, turn_id)
    SELECT DISTINCT tenant, summary, s.turn_id FROM memory_private.source AS s
    WHERE s.namespace = tenant AND s.memory_id = ANY(ids);
    PERFORM memory_private.reindex(tenant, summary, is_new => true);

    PERFORM memory_private.withdraw(tenant, ids);
    UPDATE memory_private.item AS i SET state = 'archived'
    WHERE i.namespace = tenant AND i.id = ANY(ids);
    UPDATE memory_private.fact AS f SET summary_id = summary
    WHERE f.namespace = tenant AND f.id = ANY(ids);
END
$$;

-- Writes summaries again after their events have changed. A retracted event leaves the archive, so
-- that a read as of an earlier moment still finds it. A summary that was erased stays so.
CREATE OR REPLACE FUNCTION memory_private.rewrite_summaries(tenant text, summaries bigint [])
RETURNS void LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    released bigint[];
BEGIN
    WITH retracted AS (
        UPDATE memory_private.fact AS f SET summary_id = NULL
        WHERE f.summary_id = ANY(summaries) AND f.closer IS NOT NULL RETURNING f.id
    )
    SELECT array_agg(r.id) INTO released FROM retracted AS r;
    UPDATE memory_private.item AS i SET state = 'live'
    WHERE i.namespace = tenant AND i.id = ANY(released);
    PERFORM memory_private.reindex(tenant, unnest(released), is_new => true);

    summaries := ARRAY(
        SELECT i.id FROM memory_private.item AS i
        WHERE i.namespace = tenant AND i.id = ANY(summaries));
    PERFORM memory_private.summarise_events(tenant, array_agg(f.id))
    FROM memory_private.fact AS f WHERE f.summary_id = ANY(summaries) GROUP BY f.summary_id;
    PERFORM memory_private.discard(tenant, summaries);
END
$$;

CREATE OR REPLACE FUNCTION memory_private.cutoff(setting text) RETURNS timestamptz LANGUAGE sql
RETURN clock_timestamp() - memory_private.setting(setting)::interval;

-- Batches of 50 events that are old and have not been recalled lately.
CREATE OR REPLACE FUNCTION memory_private.idle_events()
RETURNS TABLE (tenant text, ids bigint [])
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    old CONSTANT timestamptz := memory_private.cutoff('archive_after');
    idle CONSTANT timestamptz := memory_private.cutoff('archive_idle');
BEGIN
    RETURN QUERY
    SELECT due.namespace, array_agg(due.id) FROM (
        SELECT i.namespace, i.agent, i.id, (row_number() OVER (
            PARTITION BY i.namespace, i.agent ORDER BY i.occurred_at, i.id) - 1) / 50 AS batch
        FROM memory_private.item AS i
        WHERE i.kind = 'event' AND i.state = 'live' AND i.valid_to IS NULL AND i.recorded_at < old
            AND NOT EXISTS (SELECT FROM memory_private.citing(i.id) AS l WHERE l.asked_at >= idle)
            AND NOT EXISTS (
                SELECT FROM memory_private.last_access AS a
                WHERE a.namespace = i.namespace AND a.memory_id = i.id AND a.accessed_at >= idle
                OFFSET 0)
    ) AS due
    GROUP BY due.namespace, due.agent, due.batch;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.archive_events(tenant text, ids bigint [])
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM memory_private.lock_tenant(tenant);
    ids := ARRAY(
        SELECT i.id FROM memory_private.item AS i
        WHERE i.namespace = tenant AND i.id = ANY(ids) AND i.state = 'live' AND i.valid_to IS NULL);
    PERFORM memory_private.summarise_events(tenant, ids) WHERE ids <> '{}';
END
$$;
