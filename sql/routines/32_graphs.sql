-- HNSW for large namespaces. One index for all would starve the small ones, so each large one gets
-- a partial index of its own. It is created empty, which takes no build, and the realtime cell
-- then links vectors into it a few at a time. Recall scans the rest by their sign bits. The graph
-- is denser than pgvector's default, whose widest search misses neighbours among a million vectors.

CREATE OR REPLACE FUNCTION memory_private.graph_index(graph_id bigint) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN 'passage_graph_' || graph_id::text;

CREATE OR REPLACE FUNCTION memory_private.queue_link(tenant text, since timestamptz) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO memory_private.task (namespace, step, ref, queued_at)
    SELECT tenant, 'link', 0, since FROM memory_private.tenant AS t
    WHERE t.namespace = tenant
        AND t.passages >= memory_private.setting('graph_threshold')::integer
        -- ON CONFLICT alone would wait for an erasure that is deleting the row.
        AND NOT EXISTS (
            SELECT FROM memory_private.task AS q WHERE q.namespace = tenant AND q.step = 'link')
    ON CONFLICT DO NOTHING;
END
$$;

-- Creating the index locks out the other writers of passage, so it gives way rather than queue.
CREATE OR REPLACE FUNCTION memory_private.link_passages(tenant text) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '200ms' AS $$
DECLARE
    spec CONSTANT jsonb := memory_private.setting('embedder');
    current_model CONSTANT bigint := spec ->> 'id';
    graph_id bigint;
BEGIN
    SELECT g.id INTO graph_id FROM memory_private.graph AS g
    WHERE g.namespace = tenant AND g.model = current_model;
    IF NOT FOUND THEN
        INSERT INTO memory_private.graph (namespace, model, id)
        VALUES (tenant, current_model, nextval('memory_private.ids')) RETURNING id INTO graph_id;
    END IF;
    -- Also after a restore of the extension, whose dump leaves these indexes out.
    IF to_regclass('memory_private.' || memory_private.graph_index(graph_id)) IS NULL THEN
        EXECUTE format(
            $ddl$ CREATE INDEX %I ON memory_private.passage
            USING hnsw (
                (embedding::@extschema:vector@.halfvec(%s)) @extschema:vector@.halfvec_ip_ops)
            WITH (m = 24, ef_construction = 128)
            WHERE graph = %s $ddl$,
            memory_private.graph_index(graph_id), (spec ->> 'width')::integer, graph_id);
        RETURN true;
    END IF;
    UPDATE memory_private.passage AS p SET graph = graph_id
    WHERE p.ctid = ANY(ARRAY(
        SELECT loose.ctid FROM memory_private.passage AS loose
        WHERE loose.namespace = tenant AND loose.model = current_model AND loose.graph IS NULL
            AND loose.bits IS NOT NULL
        LIMIT 100 FOR UPDATE SKIP LOCKED
    ));
    IF NOT FOUND THEN
        PERFORM memory_private.drop_tasks(tenant, '{link}', '{0}');
    END IF;
    RETURN true;
END
$$;

-- Drops the indexes of earlier models and of forgotten namespaces, and queues missing ones.
CREATE OR REPLACE FUNCTION memory_private.tend_graphs() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET lock_timeout = '200ms' AS $$
DECLARE
    orphan regclass;
BEGIN
    PERFORM memory_private.queue_link(t.namespace, now()) FROM memory_private.tenant AS t
    WHERE t.passages >= (SELECT memory_private.setting('graph_threshold')::integer);
    DELETE FROM memory_private.graph AS g
    WHERE g.model <> (SELECT memory_private.setting('embedder')::jsonb ->> 'id')::bigint;
    FOR orphan IN
        SELECT c.oid FROM pg_index AS x JOIN pg_class AS c ON c.oid = x.indexrelid
        WHERE x.indrelid = 'memory_private.passage'::regclass AND c.relname ~ '^passage_graph_\d+$'
            AND c.relname NOT IN (
                SELECT memory_private.graph_index(g.id) FROM memory_private.graph AS g)
    LOOP
        EXECUTE format('DROP INDEX IF EXISTS %s', orphan);
    END LOOP;
EXCEPTION WHEN lock_not_available THEN
    NULL;  -- the next run tries again
END
$$;
