-- The public ways to erase.

CREATE OR REPLACE FUNCTION memory_private.begin_erasure(namespace text) RETURNS text
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM memory_private.lock_tenant(memory_private.authorized(namespace, true));
    RETURN namespace;
END
$$;

CREATE OR REPLACE FUNCTION memory.forget_event(namespace text, event_id text) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    event CONSTANT text := memory_private.checked_name('event_id', event_id);
    tenant CONSTANT text := memory_private.begin_erasure(namespace);
BEGIN
    RETURN memory_private.erase_turns(tenant, ARRAY(
        SELECT i.id FROM memory_private.item AS i
        WHERE i.namespace = tenant AND i.event_id = event AND i.state = 'live'));
END
$$;

COMMENT ON FUNCTION memory.forget_event IS
'Erases a turn and all that came from it, and returns how many memories that was. A fact with
another source stays, and one that only this turn had retracted holds again. The consolidate cell
rebuilds the episode. Staging the event again changes nothing.';

CREATE OR REPLACE FUNCTION memory.forget_session(namespace text, session_id text) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    session CONSTANT text := memory_private.checked_name('session_id', session_id);
    tenant CONSTANT text := memory_private.begin_erasure(namespace);
    removed CONSTANT bigint := memory_private.erase_turns(
        tenant, ARRAY(SELECT i.id FROM memory_private.session_turns(tenant, session) AS i));
BEGIN
    DELETE FROM memory_private.state AS s WHERE s.namespace = tenant AND s.session_id = session;
    DELETE FROM memory_private.rework AS r WHERE r.namespace = tenant AND r.session_id = session;
    UPDATE memory_private.recall_log AS l SET query = NULL, arguments = NULL, session_id = NULL
    WHERE l.namespace = tenant AND l.session_id = session;
    RETURN removed;
END
$$;

COMMENT ON FUNCTION memory.forget_session IS
'Erases every turn of a session as forget_event does, with its state and the queries asked in it.';

CREATE OR REPLACE FUNCTION memory.forget_document(namespace text, document_id text) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    document CONSTANT text := memory_private.checked_name('document_id', document_id);
    tenant CONSTANT text := memory_private.begin_erasure(namespace);
    removed CONSTANT bigint := memory_private.purge(
        tenant, ARRAY(SELECT i.id FROM memory_private.document_items(tenant, document) AS i));
    editions bigint[];
BEGIN
    WITH gone AS (
        DELETE FROM memory_private.edition AS e
        WHERE e.namespace = tenant AND e.document_id = document RETURNING e.id
    )
    SELECT array_agg(g.id) INTO editions FROM gone AS g;
    PERFORM memory_private.drop_tasks(tenant, '{split,publish,sweep}', editions);
    RETURN removed;
END
$$;

COMMENT ON FUNCTION memory.forget_document IS
'Erases a document in all its versions, and returns how many passages that was.';

CREATE OR REPLACE FUNCTION memory.forget_memory(namespace text, id bigint) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wanted CONSTANT bigint := coalesce(id, memory_private.missing('id')::bigint);
    tenant CONSTANT text := memory_private.begin_erasure(namespace);
    target memory_private.item;
BEGIN
    SELECT * INTO target FROM memory_private.item_at(tenant, wanted) AS i WHERE i.state <> 'erased';
    IF NOT FOUND THEN
        RETURN 0;
    ELSIF target.kind = 'turn' THEN
        RETURN memory_private.erase_turns(tenant, ARRAY[wanted]);
    ELSIF target.kind = 'document' THEN
        RETURN memory_private.purge(tenant, ARRAY(
            SELECT i.id FROM memory_private.document_items(
                tenant, memory_private.metadata_of(target) ->> 'document_id') AS i
            WHERE i.content = target.content));
    ELSIF target.kind = 'episode' THEN
        RETURN memory_private.erase_episode(tenant, wanted);
    ELSIF EXISTS (SELECT FROM memory_private.fact_at(tenant, wanted)) THEN
        RETURN memory_private.erase_fact(tenant, wanted);
    END IF;
    RETURN memory_private.purge(tenant, ARRAY[wanted]);
END
$$;

COMMENT ON FUNCTION memory.forget_memory IS
'Erases one memory by its id, and returns how many memories went with it. For a turn this is
forget_event. The turns behind a fact or an episode stay, and it is not derived from them again.';

-- One statement, so that a turn staged meanwhile is either erased whole or kept whole. It reads
-- the list of tables from the catalog, so a new table cannot be overlooked.
CREATE OR REPLACE FUNCTION memory.forget_namespace(namespace text) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := memory_private.begin_erasure(namespace);
    deletes text;
    removed bigint;
BEGIN
    SELECT string_agg(format(
        '%I AS (DELETE FROM %s AS t WHERE t.namespace = $1%s)', c.relname, c.oid::regclass,
        CASE c.relname WHEN 'item' THEN ' RETURNING t.state' END), ', ' ORDER BY c.relname DESC)
    INTO deletes
    FROM pg_class AS c JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attname = 'namespace'
    WHERE c.relkind = 'r' AND c.relname <> 'access' AND (
        c.relnamespace = 'memory_private'::regnamespace OR c.oid = 'memory.staging'::regclass);
    EXECUTE format(
        $query$ WITH %s SELECT count(*) FROM item WHERE state IN ('live', 'archived') $query$,
        deletes)
    INTO removed USING tenant;
    RETURN removed;
END
$$;

COMMENT ON FUNCTION memory.forget_namespace IS
'Erases everything in a namespace, tombstones included, and returns how many memories that was.
Grants on the namespace stay.';
