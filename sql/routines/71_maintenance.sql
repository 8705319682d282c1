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

CREATE OR REPLACE FUNCTION memory_private.cutoff(setting text) RETURNS timestamptz LANGUAGE sql
RETURN clock_timestamp() - memory_private.setting(setting)::interval;

-- Batches of 50 events that are old and have not been recalled lately.
CREATE OR REPLACE FUNCTION memory_private.idle_events()
RETURNS TABLE (tenant text, ids bigint []) LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp AS $$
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
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM memory_private.lock_tenant(tenant);
    ids := ARRAY(
        SELECT i.id FROM memory_private.item AS i
        WHERE i.namespace = tenant AND i.id = ANY(ids) AND i.state = 'live' AND i.valid_to IS NULL);
    PERFORM memory_private.summarise_events(tenant, ids) WHERE ids <> '{}';
END
$$;

-- Deletes old recalls that no answer is linked to, keeping when each memory was last returned.
CREATE OR REPLACE FUNCTION memory_private.trim_recall_log() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    old CONSTANT timestamptz := memory_private.cutoff('recall_log_retention');
BEGIN
    WITH trimmed AS (
        DELETE FROM memory_private.recall_log AS l
        WHERE l.ctid = ANY(ARRAY(
            SELECT x.ctid FROM memory_private.recall_log AS x
            WHERE x.asked_at < old AND NOT EXISTS (SELECT FROM memory_private.answers_to(x))
            FOR UPDATE OF x SKIP LOCKED))
        RETURNING l.namespace, l.asked_at, l.memory_ids
    )
    INSERT INTO memory_private.last_access AS a (namespace, memory_id, accessed_at)
    SELECT t.namespace, i.id, max(t.asked_at)
    FROM trimmed AS t, unnest(t.memory_ids) AS cited (id),
        memory_private.item_at(t.namespace, cited.id) AS i
    WHERE i.state <> 'erased'
    GROUP BY t.namespace, i.id ORDER BY t.namespace, i.id
    ON CONFLICT (namespace, memory_id)
    DO UPDATE SET accessed_at = greatest(a.accessed_at, excluded.accessed_at);
END
$$;

-- A recall that was under way during an erasure commits its query after that erasure looked.
CREATE OR REPLACE FUNCTION memory_private.redact_late_recalls() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    since CONSTANT timestamptz := coalesce((
        SELECT r.ran_at - interval '1 hour' FROM memory_private.cell_run AS r
        WHERE r.cell = 'maintenance'), '-infinity');
BEGIN
    PERFORM memory_private.redact_log(ARRAY(
        SELECT cited.id FROM (
            SELECT DISTINCT l.namespace, unnest(l.memory_ids) FROM memory_private.recall_log AS l
            WHERE l.asked_at >= since AND l.query IS NOT NULL
        ) AS cited (namespace, id)
        WHERE NOT EXISTS (
            SELECT FROM memory_private.item_at(cited.namespace, cited.id) AS i
            WHERE i.state <> 'erased')));
END
$$;

CREATE OR REPLACE FUNCTION memory_private.namespaces_with_leftovers() RETURNS SETOF text
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT i.namespace FROM memory_private.item AS i WHERE i.state = 'replaced'
    UNION
    SELECT e.namespace FROM memory_private.edition AS e WHERE e.state = 'replaced';
END;

-- Deletes replaced memories that the recall log no longer names.
CREATE OR REPLACE FUNCTION memory_private.clear_leftovers(tenant text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF memory_private.lock_tenant(tenant, wait => false) THEN
        PERFORM memory_private.delete_items(tenant, ARRAY(
            SELECT i.id FROM memory_private.item AS i
            WHERE i.namespace = tenant AND i.state = 'replaced'
                AND NOT EXISTS (SELECT FROM memory_private.citing(i.id))));
        DELETE FROM memory_private.edition AS e
        WHERE e.namespace = tenant AND e.state = 'replaced'
            AND NOT EXISTS (SELECT FROM memory_private.item AS i WHERE i.edition = e.id OFFSET 0);
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.expire() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM memory_private.state AS s
    WHERE s.ctid = ANY(ARRAY(
        SELECT x.ctid FROM memory_private.state AS x WHERE x.expires_at <= clock_timestamp()
        FOR UPDATE SKIP LOCKED));
    -- A dropped role would be dumped as a number, which another cluster may give to someone else.
    DELETE FROM memory_private.access AS a WHERE a.grantee NOT IN (SELECT r.oid FROM pg_roles AS r);
    PERFORM memory.prune_staging(memory_private.setting('staging_retention')::interval);
    PERFORM memory_private.trim_cron_runs(memory_private.setting('cron_log_retention')::interval);
END
$$;

CREATE OR REPLACE PROCEDURE memory.run_maintenance() LANGUAGE plpgsql AS $$
DECLARE
    batch record;
    tenant pg_catalog.text;
BEGIN
    IF pg_catalog.pg_is_in_recovery() THEN
        RETURN;
    END IF;
    CALL memory_private.next_transaction();
    PERFORM memory_private.expire();
    CALL memory_private.next_transaction();
    PERFORM memory_private.redact_late_recalls();
    CALL memory_private.next_transaction();
    PERFORM memory_private.trim_recall_log();
    CALL memory_private.next_transaction();
    FOR batch IN SELECT * FROM memory_private.idle_events() LOOP
        PERFORM memory_private.archive_events(batch.tenant, batch.ids);
        CALL memory_private.next_transaction();
    END LOOP;
    FOR tenant IN SELECT memory_private.namespaces_with_leftovers() LOOP
        PERFORM memory_private.clear_leftovers(tenant);
        CALL memory_private.next_transaction();
    END LOOP;
    PERFORM memory_private.tend_graphs();
    PERFORM memory_private.note_run('maintenance');
END
$$;

COMMENT ON PROCEDURE memory.run_maintenance IS
'Archives old, unrecalled events under summaries, sweeps expired state, and trims staging, the
recall log and pg_cron''s records as memory.settings say. It never deletes a turn or a fact.';
