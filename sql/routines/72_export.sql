-- A namespace as JSON records. They hold no id, which would mean nothing in another database: a
-- turn is named by its event id, a fact by its first statement, and the rest by their text.

CREATE OR REPLACE FUNCTION memory_private.export_version() RETURNS integer LANGUAGE sql IMMUTABLE
RETURN 1;

CREATE OR REPLACE FUNCTION memory_private.statement_record(said memory_private.statement)
RETURNS jsonb LANGUAGE sql STABLE
RETURN (
    to_jsonb(said)
    - '{id,turn_id,fact_id,namespace,seq,family,slot,single_valued,predicate}'::text[]
) || jsonb_build_object(
    'borrowed_from', memory_private.event_ids((said).namespace, (said).borrowed_from)
);

-- NULL for a memory that is gone.
CREATE OR REPLACE FUNCTION memory_private.reference_to(tenant text, memory_id bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        SELECT CASE
            WHEN i.kind = 'turn' THEN jsonb_build_object('event_id', i.event_id)
            WHEN said.id IS NOT NULL
                THEN jsonb_build_object('statement', memory_private.statement_record(said))
            ELSE jsonb_build_object(
                'kind', i.kind, 'agent', i.agent, 'content', i.content,
                'occurred_at', i.occurred_at, 'recorded_at', i.recorded_at,
                'event_ids', memory_private.origin_of(tenant, i.id, NULL),
                'document_id', e.document_id, 'position', i.seq,
                'replaced', i.state = 'replaced' OR coalesce(e.state <> 'live', false))
        END
        FROM memory_private.item_at(tenant, memory_id) AS i
        LEFT JOIN memory_private.founder_of(tenant, i.id) AS said ON true
        LEFT JOIN memory_private.edition AS e ON e.namespace = tenant AND e.id = i.edition);
END
$$;

CREATE OR REPLACE FUNCTION memory_private.export_turns(tenant text, consolidated boolean)
RETURNS SETOF jsonb LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT
        CASE i.state
            WHEN 'erased' THEN jsonb_build_object('type', 'tombstone', 'event_id', i.event_id)
            ELSE jsonb_build_object(
                'type', 'turn', 'event_id', i.event_id, 'session_id', i.session_id, 'seq', i.seq,
                'role', i.role, 'speaker', i.speaker, 'agent', i.agent, 'content', i.content,
                'tool', i.tool, 'outcome', i.outcome, 'metadata', i.metadata,
                'recall_id', i.recall_id, 'occurred_at', i.occurred_at,
                'recorded_at', i.recorded_at, 'consolidated', consolidated
            )
        END
    FROM memory_private.item AS i
    WHERE
        i.namespace = tenant AND i.kind = 'turn' AND consolidated <> EXISTS (
            SELECT 1 FROM memory.staging AS s
            WHERE s.namespace = tenant AND s.event_id = i.event_id AND s.consolidated_at IS NULL
            OFFSET 0
        )
    ORDER BY i.id;
END;

CREATE OR REPLACE FUNCTION memory_private.export_suppressions(tenant text, of_episodes boolean)
RETURNS SETOF jsonb LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT jsonb_build_object('type', 'suppression', 'event_id', turn.event_id, 'digest', x.digest)
    FROM memory_private.suppression AS x, memory_private.item_at(tenant, x.turn_id) AS turn
    WHERE x.namespace = tenant AND of_episodes = (x.digest = memory_private.suppression_key(NULL))
    ORDER BY x.turn_id, x.digest;
END;

-- What consolidation, remember(), retract() and archiving made.
CREATE OR REPLACE FUNCTION memory_private.export_derived(tenant text) RETURNS SETOF jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT jsonb_build_object(
        'type', 'episode', 'summary', i.content, 'recorded_at', i.recorded_at,
        'extractor', e.extractor, 'error', e.error, 'attempts', e.attempts,
        'event_ids', memory_private.event_ids(tenant, e.turn_ids))
    FROM memory_private.episode AS e LEFT JOIN memory_private.item_at(tenant, e.id) AS i ON true
    WHERE e.namespace = tenant ORDER BY e.id;

    RETURN QUERY
    SELECT jsonb_build_object('type', 'mentions', 'event_id', turn.event_id, 'entities', m.entities)
    FROM (
        SELECT x.memory_id, jsonb_object_agg(x.entity_key, x.name) AS entities
        FROM memory_private.mention AS x WHERE x.namespace = tenant AND NOT x.is_fact
        GROUP BY x.memory_id
    ) AS m, memory_private.item_at(tenant, m.memory_id) AS turn
    ORDER BY m.memory_id;

    -- In the order of their facts, whose ids break ties in recall and context.
    RETURN QUERY
    SELECT memory_private.statement_record(s) || '{"type": "statement"}'
    FROM memory_private.statement AS s
    WHERE s.namespace = tenant ORDER BY coalesce(s.fact_id, s.id), s.id;

    RETURN QUERY
    SELECT memory_private.reference_to(tenant, f.id) || jsonb_build_object(
        'type', 'fact', 'recorded_at', i.recorded_at, 'retracted_at', f.retracted_at)
    FROM memory_private.fact AS f, memory_private.item_at(tenant, f.id) AS i
    WHERE f.namespace = tenant ORDER BY f.id;

    -- A summary may have been erased while its events stay archived, or may have outlived them.
    RETURN QUERY
    SELECT jsonb_build_object(
        'type', 'summary', 'memory', memory_private.reference_to(tenant, summary.id),
        'archives', ARRAY(
            SELECT memory_private.reference_to(tenant, f.id) FROM memory_private.fact AS f
            WHERE f.summary_id = summary.id ORDER BY f.id))
    FROM (
        SELECT f.summary_id FROM memory_private.fact AS f
        WHERE f.namespace = tenant AND f.summary_id IS NOT NULL
        UNION
        SELECT i.id FROM memory_private.item AS i
        WHERE i.namespace = tenant AND i.kind = 'summary' AND i.state = 'live'
            AND NOT EXISTS (SELECT FROM memory_private.founder_of(tenant, i.id))
    ) AS summary (id)
    ORDER BY summary.id;
END
$$;

-- A record holds the text of a document that is not split yet, or else 200 passages, with null
-- for one that was erased.
CREATE OR REPLACE FUNCTION memory_private.export_documents(tenant text) RETURNS SETOF jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    e memory_private.edition;
    heading jsonb;
BEGIN
    FOR e IN
        SELECT * FROM memory_private.edition AS x
        WHERE x.namespace = tenant AND x.state IN ('live', 'loading') ORDER BY x.id
    LOOP
        heading := jsonb_build_object(
            'type', 'document', 'document_id', e.document_id, 'agent', e.agent,
            'metadata', e.metadata - 'document_id', 'added_at', e.added_at,
            'digest', encode(e.digest, 'hex'));
        IF length(e.body) > 0 THEN
            RETURN NEXT heading || jsonb_build_object('content', convert_from(e.body, 'UTF8'));
            CONTINUE;
        END IF;
        RETURN QUERY
        SELECT heading || jsonb_build_object(
            'first', min(place.n), 'total', e.passages,
            'passages', jsonb_agg(piece.content ORDER BY place.n))
        FROM generate_series(0, e.passages - 1::bigint) AS place (n)
        LEFT JOIN (
            SELECT i.seq, i.content FROM memory_private.item AS i WHERE i.edition = e.id OFFSET 0
        ) AS piece ON piece.seq = place.n
        GROUP BY place.n / 200 ORDER BY place.n / 200;
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.export_audit(tenant text) RETURNS SETOF jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT jsonb_build_object(
        'type', 'recall', 'recall_id', l.id, 'asked_at', l.asked_at, 'session_id', l.session_id,
        'agent', l.agent, 'caller', l.caller, 'query', l.query, 'arguments', l.arguments,
        'hits', ARRAY(
            SELECT jsonb_build_object(
                'memory', memory_private.reference_to(tenant, h.id), 'score', h.score,
                'signals', h.signals, 'passage', (
                    SELECT t.position FROM memory_private.passage_text AS t
                    WHERE t.namespace = tenant AND t.ordinal = h.ordinal AND t.content IS NOT NULL))
            FROM unnest(l.memory_ids, l.ordinals, l.scores, l.signals)
                AS h (id, ordinal, score, signals)))
    FROM memory_private.recall_log AS l WHERE l.namespace = tenant ORDER BY l.asked_at, l.id;

    RETURN QUERY
    SELECT jsonb_build_object(
        'type', 'access', 'memory', memory_private.reference_to(tenant, a.memory_id),
        'accessed_at', a.accessed_at)
    FROM memory_private.last_access AS a WHERE a.namespace = tenant ORDER BY a.memory_id;
END
$$;

-- STABLE, so that every step reads one snapshot. A record comes after those that it names.
CREATE OR REPLACE FUNCTION memory.export_namespace(namespace text) RETURNS SETOF jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET timezone = 'UTC' SET extra_float_digits = 1 AS $$
DECLARE
    tenant CONSTANT text := memory_private.authorized(namespace, false);
BEGIN
    RETURN NEXT jsonb_build_object(
        'type', 'pg_memory', 'version', memory_private.export_version(), 'namespace', tenant,
        'timezone', (SELECT t.timezone FROM memory_private.tenant AS t WHERE t.namespace = tenant),
        'predicates', ARRAY(
            SELECT to_jsonb(p) - 'description' FROM memory_private.predicate AS p ORDER BY p.name));
    RETURN QUERY SELECT memory_private.export_turns(tenant, consolidated => true);
    RETURN QUERY SELECT memory_private.export_suppressions(tenant, of_episodes => true);
    RETURN QUERY SELECT memory_private.export_derived(tenant);
    -- After the statements: a suppression also matches others that its erasure left standing.
    RETURN QUERY SELECT memory_private.export_suppressions(tenant, of_episodes => false);

    -- After the episodes, or the importing database's cell would make those afresh.
    RETURN QUERY SELECT memory_private.export_turns(tenant, consolidated => false);
    RETURN QUERY
    SELECT jsonb_build_object(
        'type', 'rework', 'session_id', r.session_id, 'agent', r.agent, 'since', r.since)
    FROM memory_private.rework AS r WHERE r.namespace = tenant ORDER BY r.session_id, r.agent;

    RETURN QUERY SELECT memory_private.export_documents(tenant);
    RETURN QUERY
    SELECT (to_jsonb(s) - 'namespace') || '{"type": "state"}' FROM memory_private.state AS s
    WHERE s.namespace = tenant AND s.expires_at > clock_timestamp() ORDER BY s.session_id, s.key;
    RETURN QUERY SELECT memory_private.export_audit(tenant);
    RETURN NEXT '{"type": "end"}';
END
$$;

COMMENT ON FUNCTION memory.export_namespace IS
'Everything in a namespace, of all agents and from one snapshot, as JSON records for
import_namespace. Embeddings are left out: the database that imports them makes its own.';
