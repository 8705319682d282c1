CREATE OR REPLACE FUNCTION memory.why(namespace text, event_id text) RETURNS SETOF memory.cited
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := memory_private.authorized(namespace, false);
    event CONSTANT text := memory_private.checked_name('event_id', event_id);
    logged memory_private.recall_log;
BEGIN
    SELECT * INTO logged FROM memory_private.recall_log AS l
    WHERE l.namespace = tenant AND l.id = (
        SELECT i.recall_id FROM memory_private.item AS i
        WHERE i.namespace = tenant AND i.event_id = event);
    RETURN QUERY
    SELECT h.id, coalesce(r.kind, 'erased'), coalesce(r.content, '[erased]'), h.score,
        coalesce(r.event_ids, '{}'), h.rank::integer, h.signals, logged.id, logged.query
    FROM unnest(logged.memory_ids, logged.ordinals, logged.scores, logged.signals)
        WITH ORDINALITY AS h (id, ordinal, score, signals, rank)
    LEFT JOIN memory_private.present(
        tenant, ARRAY[ROW(h.id, h.ordinal, NULL, NULL, NULL)::memory_private.hit], NULL, NULL, now()
    ) AS r ON true
    ORDER BY h.rank;
END
$$;

COMMENT ON FUNCTION memory.why IS
'Why did the agent say that? The memories that were recalled for an answer staged with a recall_id,
each with the events that it came from. One that has since been erased shows as [erased].';

CREATE OR REPLACE FUNCTION memory_private.citing(memory_id bigint)
RETURNS SETOF memory_private.recall_log LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT l.* FROM memory_private.recall_log AS l WHERE l.memory_ids @> ARRAY[memory_id] OFFSET 0;
END;

CREATE OR REPLACE FUNCTION memory_private.answers_to(logged memory_private.recall_log)
RETURNS SETOF memory_private.item LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT linked.* FROM (
        SELECT i.* FROM memory_private.item AS i WHERE i.recall_id = (logged).id OFFSET 0
    ) AS linked
    WHERE linked.namespace = (logged).namespace;
END;

CREATE OR REPLACE FUNCTION memory.used_by(namespace text, id bigint) RETURNS SETOF memory.answer
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := memory_private.authorized(namespace, false);
    wanted CONSTANT bigint := coalesce(id, memory_private.missing('id')::bigint);
BEGIN
    RETURN QUERY
    SELECT a.event_id, a.session_id, a.content, a.occurred_at, l.id, l.query,
        array_position(l.memory_ids, wanted), l.scores[array_position(l.memory_ids, wanted)]
    FROM memory_private.citing(wanted) AS l, memory_private.answers_to(l) AS a
    WHERE l.namespace = tenant
    ORDER BY a.occurred_at, a.id;
END
$$;

COMMENT ON FUNCTION memory.used_by IS
'Which answers used this memory? The turns staged with the id of a recall that returned it.';

CREATE OR REPLACE FUNCTION memory.fact_history(namespace text, id bigint)
RETURNS SETOF memory.fact_version
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := memory_private.authorized(namespace, false);
    target CONSTANT memory_private.item := memory_private.existing_item(tenant, id);
BEGIN
    RETURN QUERY
    SELECT f.id, said.subject, said.predicate, said.object, said.negated, said.content,
        i.valid_from, i.valid_to, f.closer IS NOT NULL, f.retracted_at,
        nullif(coalesce(ending.support_span, ending.content), ''),
        memory_private.origin_of(tenant, f.id, NULL), ending.event_id
    FROM memory_private.fact AS f
    CROSS JOIN memory_private.item_at(tenant, f.id) AS i
    CROSS JOIN memory_private.statement_at(tenant, f.founder) AS said
    LEFT JOIN memory_private.statement_at(tenant, f.closer) AS ending ON true
    WHERE f.slot = (SELECT first.slot FROM memory_private.founder_of(tenant, target.id) AS first)
    ORDER BY i.valid_from, said.said_at, f.id;
END
$$;

COMMENT ON FUNCTION memory.fact_history IS
'How did this fact change over time? Every value that its subject and predicate have had (for a
many-valued predicate, every spell of this value), with the words and the event that ended each.';

CREATE OR REPLACE VIEW memory.recalls WITH (security_barrier) AS
SELECT
    l.namespace,
    l.id AS recall_id,
    l.asked_at,
    l.caller,
    l.session_id,
    l.agent,
    l.query,
    l.arguments,
    l.memory_ids,
    l.scores
FROM memory_private.recall_log AS l
WHERE memory_private.is_readable(l.namespace, (SELECT memory_private.readable()));

COMMENT ON VIEW memory.recalls IS
'The log of recall and context calls, for the namespaces that the caller may read. query and
arguments are NULL once something that the call returned, or a word of the query, has been erased.';

-- A view runs functions with its reader's rights, so this one spells out what private ones do.
CREATE OR REPLACE VIEW memory.memories WITH (security_barrier) AS
SELECT
    i.namespace,
    i.id,
    CASE
        WHEN i.kind = 'turn' AND s.consolidated_at IS NULL AND s.event_id IS NOT NULL
            THEN 'provisional'
        ELSE 'consolidated'
    END AS tier,
    i.kind,
    i.session_id,
    i.agent,
    i.content,
    (
        SELECT p.embedding::@extschema:vector@.vector FROM memory_private.passage AS p
        WHERE
            p.owner = coalesce(i.edition, i.id) AND p.memory_id = i.id
            AND p.model = (
                SELECT (x.value::jsonb -> 'id')::bigint FROM memory.settings AS x
                WHERE x.key = 'embedder'
            )
        ORDER BY p.ordinal LIMIT 1
    ) AS embedding,
    i.importance,
    said.subject,
    said.predicate,
    said.object,
    said.support_span,
    f.confidence,
    coalesce(said.extractor, (
        SELECT x.extractor FROM memory_private.episode AS x
        WHERE
            i.kind = 'episode' AND x.namespace = i.namespace AND x.session_id = i.session_id
            AND x.agent = i.agent AND x.ended_at = i.valid_from AND x.id = i.id
    )) AS extractor,
    i.occurred_at AS effective_from,
    i.valid_to AS effective_to,
    f.closer IS NOT NULL AS retracted,
    f.retracted_at,
    i.state = 'archived' AS archived,
    i.recorded_at,
    greatest(a.accessed_at, (
        SELECT max(l.asked_at) FROM memory_private.recall_log AS l WHERE l.memory_ids @> ARRAY[i.id]
    )) AS last_accessed_at,
    CASE WHEN i.kind = 'turn' THEN ARRAY[i.event_id] ELSE array(
        SELECT turn.event_id FROM memory_private.source AS x
        INNER JOIN memory_private.item AS turn
            ON x.namespace = turn.namespace AND x.turn_id = turn.id
        WHERE x.namespace = i.namespace AND x.memory_id = i.id
        ORDER BY turn.occurred_at, turn.seq, turn.event_id  -- noqa: RF01
    ) END AS event_ids,
    coalesce(e.metadata || jsonb_build_object('position', i.seq), i.metadata) AS metadata,
    i.role,
    i.speaker,
    said.negated
FROM memory_private.item AS i
LEFT JOIN memory.staging AS s ON i.namespace = s.namespace AND i.event_id = s.event_id
LEFT JOIN memory_private.fact AS f ON i.namespace = f.namespace AND i.id = f.id
LEFT JOIN memory_private.statement AS said ON f.namespace = said.namespace AND f.founder = said.id
LEFT JOIN memory_private.edition AS e ON i.namespace = e.namespace AND i.edition = e.id
LEFT JOIN memory_private.last_access AS a ON i.namespace = a.namespace AND i.id = a.memory_id
WHERE
    i.state IN ('live', 'archived') AND coalesce(e.state, 'live') = 'live'
    AND memory_private.is_readable(i.namespace, (SELECT memory_private.readable()));

COMMENT ON VIEW memory.memories IS
'Every memory of the namespaces that the caller may read, of all agents: a row for each turn,
episode, fact and document passage, retracted and archived ones included. A long memory shows the
embedding of its first passage.';
