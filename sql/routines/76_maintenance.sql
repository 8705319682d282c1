-- The maintenance cell.

-- Deletes old recalls that no answer is linked to, keeping when each memory was last returned.
CREATE OR REPLACE FUNCTION memory_private.trim_recall_log() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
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
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    since CONSTANT timestamptz := coalesce((
        SELECT r.ran_at - interval '1 hour' FROM memory_private.cell_run AS r
        WHERE r.cell = 'redaction'), '-infinity');
BEGIN
    PERFORM memory_private.note_run('redaction');  -- undone if this step fails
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

-- Deletes replaced memories that the recall log no longer names.
CREATE OR REPLACE FUNCTION memory_private.clear_leftovers(tenant text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM memory_private.lock_tenant(tenant);
    PERFORM memory_private.delete_items(tenant, ARRAY(
        SELECT i.id FROM memory_private.item AS i
        WHERE i.namespace = tenant AND i.state = 'replaced'
            AND NOT EXISTS (SELECT FROM memory_private.citing(i.id))));
    DELETE FROM memory_private.edition AS e
    WHERE e.namespace = tenant AND e.state = 'replaced'
        AND NOT EXISTS (SELECT FROM memory_private.item AS i WHERE i.edition = e.id OFFSET 0);
END
$$;

CREATE OR REPLACE FUNCTION memory_private.expire() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM memory_private.state AS s
    WHERE s.ctid = ANY(ARRAY(
        SELECT x.ctid FROM memory_private.state AS x WHERE x.expires_at <= clock_timestamp()
        FOR UPDATE SKIP LOCKED));
    -- A dropped role would be dumped as a number, which another cluster may give to someone else.
    DELETE FROM memory_private.access AS a WHERE a.grantee NOT IN (SELECT r.oid FROM pg_roles AS r);
    -- Every run tries all its steps afresh.
    DELETE FROM memory_private.setback AS b
    WHERE b.ctid = ANY(ARRAY(
        SELECT x.ctid FROM memory_private.setback AS x WHERE x.cell = 'maintenance'
        FOR UPDATE SKIP LOCKED));
END
$$;

CREATE OR REPLACE FUNCTION memory_private.namespace_chores()
RETURNS TABLE (step text, tenant text, ids bigint [])
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT 'archive' AS step, batch.tenant COLLATE "C" AS tenant, batch.ids
    FROM memory_private.idle_events() AS batch
    UNION
    SELECT 'clear_leftovers' AS step, i.namespace, NULL AS ids FROM memory_private.item AS i
    WHERE i.state = 'replaced'
    UNION
    SELECT 'clear_leftovers' AS step, e.namespace, NULL AS ids FROM memory_private.edition AS e
    WHERE e.state = 'replaced'
    ORDER BY tenant, step, ids;
END;

-- One step in one transaction. If it fails, or an open transaction keeps it waiting, that is
-- recorded and it returns false.
CREATE OR REPLACE FUNCTION memory_private.do_chore(
    step text, tenant text DEFAULT '', ids bigint [] DEFAULT NULL
) RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET lock_timeout = '2s' AS $$
BEGIN
    CASE step
        WHEN 'expire' THEN PERFORM memory_private.expire();
        WHEN 'prune_staging' THEN
            PERFORM memory.prune_staging(memory_private.setting('staging_retention')::interval);
        WHEN 'trim_cron_runs' THEN
            PERFORM memory_private.trim_cron_runs(
                memory_private.setting('cron_log_retention')::interval);
        WHEN 'redact_late_recalls' THEN PERFORM memory_private.redact_late_recalls();
        WHEN 'trim_recall_log' THEN PERFORM memory_private.trim_recall_log();
        WHEN 'tend_graphs' THEN PERFORM memory_private.tend_graphs();
        WHEN 'archive' THEN PERFORM memory_private.archive_events(tenant, ids);
        WHEN 'clear_leftovers' THEN PERFORM memory_private.clear_leftovers(tenant);
    END CASE;
    RETURN true;
EXCEPTION WHEN OTHERS THEN
    IF memory_private.is_server_fault(SQLSTATE, SQLERRM) THEN
        RAISE;
    END IF;
    PERFORM memory_private.record_setback('maintenance', step, SQLERRM, tenant);
    RETURN false;
END
$$;

CREATE OR REPLACE PROCEDURE memory.run_maintenance() LANGUAGE plpgsql AS $$
DECLARE
    step pg_catalog.text;
    chore record;
    given_up pg_catalog.text;
BEGIN
    IF pg_catalog.pg_is_in_recovery() THEN
        RETURN;
    END IF;
    CALL memory_private.next_transaction();
    FOREACH step IN ARRAY ARRAY[
        'expire', 'prune_staging', 'trim_cron_runs', 'redact_late_recalls', 'trim_recall_log',
        'tend_graphs'
    ] LOOP
        PERFORM memory_private.do_chore(step);
        CALL memory_private.next_transaction();
    END LOOP;
    FOR chore IN SELECT * FROM memory_private.namespace_chores() LOOP
        CONTINUE WHEN chore.tenant = given_up;
        IF NOT memory_private.do_chore(chore.step, chore.tenant, chore.ids) THEN
            given_up := chore.tenant;
        END IF;
        CALL memory_private.next_transaction();
    END LOOP;
    PERFORM memory_private.note_run('maintenance');
END
$$;

COMMENT ON PROCEDURE memory.run_maintenance IS
'Archives old, unrecalled events under summaries, sweeps expired state, and trims staging, the
recall log and pg_cron''s records as memory.settings say. It never deletes a turn or a fact.';
