-- Removes memories that are not turns, with the logged queries that returned them.
CREATE OR REPLACE FUNCTION memory_private.purge(tenant text, ids bigint []) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM memory_private.withdraw(tenant, ids);
    PERFORM memory_private.redact_log(ids);
    PERFORM memory_private.delete_items(tenant, ids);
    RETURN coalesce(cardinality(ids), 0);
END
$$;

CREATE OR REPLACE FUNCTION memory_private.redact_log(ids bigint []) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE memory_private.recall_log AS l SET query = NULL, arguments = NULL
    WHERE l.ctid = ANY(ARRAY(
        SELECT cited.ctid FROM unnest(ids) AS gone (id), LATERAL (
            SELECT x.ctid FROM memory_private.recall_log AS x
            WHERE x.memory_ids @> ARRAY[gone.id] AND x.query IS NOT NULL OFFSET 0
        ) AS cited));
END
$$;

-- Deletes statements, then whatever of `suspects` is not a fact that still stands. A summary that
-- held a deleted statement's event is made again from its other events.
CREATE OR REPLACE FUNCTION memory_private.erase_statements(
    tenant text, statement_ids bigint [], suspects bigint []
) RETURNS bigint LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    summary bigint;
BEGIN
    suspects := suspects || ARRAY(
        SELECT unnest(ARRAY[f.id, f.summary_id]) FROM memory_private.fact AS f
        WHERE f.namespace = tenant AND f.id = ANY(ARRAY(
            SELECT s.fact_id FROM memory_private.statement AS s
            WHERE s.namespace = tenant AND s.id = ANY(statement_ids) AND s.effect = 'states')));
    PERFORM memory_private.revise_statements(tenant, statement_ids, NULL);
    PERFORM memory_private.redact_log(suspects);
    suspects := ARRAY(
        SELECT i.id FROM memory_private.item AS i
        WHERE i.namespace = tenant AND i.id = ANY(suspects)
            AND NOT EXISTS (SELECT FROM memory_private.founder_of(tenant, i.id)));
    FOR summary IN
        SELECT DISTINCT f.summary_id FROM memory_private.fact AS f WHERE f.summary_id = ANY(suspects)
    LOOP
        PERFORM memory_private.summarise_events(tenant, ARRAY(
            SELECT f.id FROM memory_private.fact AS f WHERE f.summary_id = summary));
    END LOOP;
    RETURN memory_private.purge(tenant, suspects);
END
$$;

-- Takes apart the episodes that hold erased turns, and has the consolidate cell cut them again.
-- Returns their other turns where a model read them, since it may have carried words across.
CREATE OR REPLACE FUNCTION memory_private.break_episodes(tenant text, erased bigint [])
RETURNS bigint [] LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    broken memory_private.episode;
    exposed bigint[] := '{}';
BEGIN
    FOR broken IN
        DELETE FROM memory_private.episode AS e
        WHERE e.ctid = ANY(ARRAY(
            SELECT holder.ctid FROM memory_private.item AS turn, LATERAL (
                SELECT x.ctid FROM memory_private.episode AS x
                WHERE (x.namespace, x.session_id, x.agent) = (tenant, turn.session_id, turn.agent)
                    AND x.ended_at >= turn.occurred_at AND turn.id = ANY(x.turn_ids)
                ORDER BY x.ended_at LIMIT 1
            ) AS holder
            WHERE turn.namespace = tenant AND turn.id = ANY(erased)))
        RETURNING e.*
    LOOP
        PERFORM memory_private.queue_rework(
            tenant, broken.session_id, broken.agent, broken.started_at);
        exposed := exposed || broken.turn_ids;
    END LOOP;
    -- The turns of an episode that an earlier erasure took apart are all after its rework mark.
    RETURN ARRAY(
        SELECT DISTINCT s.turn_id FROM memory_private.statement AS s
        WHERE s.turn_id = ANY(exposed || ARRAY(
                SELECT near.id FROM memory_private.item_at(tenant, erased[1]) AS turn,
                    memory_private.rework AS r,
                    memory_private.session_turns(tenant, turn.session_id) AS near
                WHERE (r.namespace, r.session_id, r.agent) = (tenant, turn.session_id, turn.agent)
                    AND exposed = '{}' AND near.agent = turn.agent AND near.occurred_at >= r.since))
            AND s.extractor <> 'builtin');
END
$$;

CREATE OR REPLACE FUNCTION memory_private.quotes(whole text, part text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN strpos(lower(whole COLLATE "default"), lower(part COLLATE "default")) > 0;

CREATE OR REPLACE FUNCTION memory_private.erase_turns(tenant text, erased bigint []) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    exposed CONSTANT bigint[] := memory_private.break_episodes(tenant, erased);
    derived bigint;
    voices text[];
BEGIN
    derived := memory_private.erase_statements(
        tenant,
        ARRAY(
            SELECT s.id FROM memory_private.statement AS s WHERE s.turn_id = ANY(erased)
            UNION
            SELECT s.id
            FROM memory_private.statement AS s, memory_private.item_at(tenant, s.turn_id) AS turn
            WHERE s.turn_id = ANY(exposed) AND NOT (
                memory_private.quotes(turn.content, s.object) AND memory_private.quotes(
                    concat_ws(' ', 'user', turn.speaker, turn.content), s.subject))),
        ARRAY(
            SELECT s.memory_id FROM memory_private.source AS s WHERE s.turn_id = ANY(erased)
            UNION
            SELECT old.id FROM unnest(exposed) AS turn (id), memory_private.derived_from(turn.id) AS old
            WHERE old.state = 'replaced'));
    DELETE FROM memory_private.mention AS m
    WHERE m.memory_id = ANY(exposed) AND NOT memory_private.quotes(
        (SELECT turn.content FROM memory_private.item_at(tenant, m.memory_id) AS turn), m.name);

    PERFORM memory_private.withdraw(tenant, erased);
    PERFORM memory_private.redact_log(erased);
    -- A question is often staged as a turn and also asked as a query.
    UPDATE memory_private.recall_log AS l SET query = NULL, arguments = NULL
    WHERE l.namespace = tenant AND l.query IN (
        SELECT i.content FROM memory_private.item AS i WHERE i.namespace = tenant AND i.id = ANY(erased));
    DELETE FROM memory.staging AS s
    WHERE s.namespace = tenant AND s.event_id = ANY(memory_private.event_ids(tenant, erased));
    DELETE FROM memory_private.suppression AS x WHERE x.namespace = tenant AND x.turn_id = ANY(erased);
    DELETE FROM memory_private.last_access AS a
    WHERE a.namespace = tenant AND a.memory_id = ANY(erased);

    voices := ARRAY(
        SELECT DISTINCT i.speaker FROM memory_private.item AS i
        WHERE i.namespace = tenant AND i.id = ANY(erased));
    -- Updated in place, so that a repeat of the event meets its id at every isolation level.
    UPDATE memory_private.item AS i SET
        state = 'erased', content = '', metadata = '{}', agent = 'shared', session_id = NULL,
        seq = NULL, role = NULL, speaker = NULL, tool = NULL, outcome = NULL, recall_id = NULL,
        occurred_at = 'epoch', valid_from = 'epoch', recorded_at = now()
    WHERE i.namespace = tenant AND i.id = ANY(erased);
    UPDATE memory_private.tenant AS t SET speakers = ARRAY(
        SELECT voice FROM unnest(t.speakers) AS voice
        WHERE array_position(voices, voice) IS NULL OR EXISTS (
            SELECT FROM memory_private.item AS i
            WHERE i.namespace = tenant AND i.speaker = voice OFFSET 0))
    WHERE t.namespace = tenant;
    RETURN derived + cardinality(erased);
END
$$;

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

-- The passages of a document, in all its editions and for all agents.
CREATE OR REPLACE FUNCTION memory_private.document_items(tenant text, document text)
RETURNS SETOF memory_private.item LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT i.* FROM memory_private.item AS i
    WHERE i.edition = any(ARRAY(
        SELECT e.id FROM memory_private.edition AS e
        WHERE e.namespace = tenant AND e.document_id = document
    ));
END;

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

CREATE OR REPLACE FUNCTION memory_private.erase_fact(target memory_private.item) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := target.namespace;
    sayings CONSTANT memory_private.statement[] := ARRAY(
        SELECT said FROM memory_private.founder_of(tenant, target.id) AS first,
            memory_private.slot_statements(first.family, first.slot, 'infinity') AS said
        WHERE said.fact_id = target.id AND said.effect = 'states');
BEGIN
    INSERT INTO memory_private.suppression (namespace, turn_id, digest)
    SELECT tenant, said.turn_id,
        memory_private.suppression_key(unnest(ARRAY['=' || said.object_key, '~' || said.head_key]))
    FROM unnest(sayings) AS said WHERE said.turn_id IS NOT NULL
    ON CONFLICT DO NOTHING;
    RETURN memory_private.erase_statements(
        tenant, ARRAY(SELECT said.id FROM unnest(sayings) AS said), target.id || ARRAY(
            SELECT i.id FROM memory_private.item AS i
            WHERE i.namespace = tenant AND i.state = 'replaced'
                AND i.content IN (SELECT said.content FROM unnest(sayings) AS said)));
END
$$;

CREATE OR REPLACE FUNCTION memory.forget_memory(namespace text, id bigint) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wanted CONSTANT bigint := coalesce(id, memory_private.missing('id')::bigint);
    tenant CONSTANT text := memory_private.begin_erasure(namespace);
    turns CONSTANT bigint[] := memory_private.sources_of(tenant, wanted);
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
        INSERT INTO memory_private.suppression (namespace, turn_id, digest)
        SELECT tenant, unnest(turns), memory_private.suppression_key(NULL) ON CONFLICT DO NOTHING;
        RETURN memory_private.purge(tenant, ARRAY(
            SELECT DISTINCT i.id FROM unnest(turns) AS turn (id), memory_private.derived_from(turn.id) i
            WHERE i.kind = 'episode'));
    ELSIF EXISTS (SELECT FROM memory_private.founder_of(tenant, wanted)) THEN
        RETURN memory_private.erase_fact(target);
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
        $query$ WITH %s SELECT count(*) FROM item WHERE state IN ('live', 'archived') $query$, deletes)
    INTO removed USING tenant;
    RETURN removed;
END
$$;

COMMENT ON FUNCTION memory.forget_namespace IS
'Erases everything in a namespace, tombstones included, and returns how many memories that was.
Grants on the namespace stay.';
