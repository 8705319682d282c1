-- chunkshop's readers count on an embedding in every row, so a derived memory that is not embedded
-- yet borrows that of its first turn, and a row with neither is left out.
CREATE OR REPLACE VIEW memory.chunks AS
WITH shown AS (
    SELECT
        m.*,
        coalesce(m.session_id, 'remembered') AS doc_id,
        m.kind IN ('turn', 'episode') AS is_episode,
        coalesce(m.embedding, (
            SELECT turn.embedding FROM memory.memories AS turn
            WHERE turn.namespace = m.namespace AND turn.id = origin.turn_id
        )) AS vector,
        (
            SELECT min(i.id) FROM memory_private.source AS s
            INNER JOIN memory_private.item AS i ON s.namespace = i.namespace AND s.memory_id = i.id
            WHERE s.turn_id = origin.turn_id AND i.kind = 'episode' AND i.state = 'live'
        ) AS episode_id
    FROM memory.memories AS m
    CROSS JOIN
        LATERAL (
            SELECT min(s.turn_id) AS turn_id FROM memory_private.source AS s
            WHERE s.namespace = m.namespace AND s.memory_id = m.id
        ) AS origin
    WHERE m.kind <> 'document' AND NOT m.archived AND (m.kind <> 'turn' OR m.tier = 'provisional')
),

numbered AS (
    SELECT
        shown.*,
        (row_number() OVER (PARTITION BY namespace, doc_id ORDER BY id) - 1)::integer AS seq_num
    FROM shown
    WHERE vector IS NOT NULL
)

SELECT
    n.namespace || '::' || n.id AS id,
    n.doc_id,
    n.seq_num,
    coalesce((
        SELECT
            string_agg(
                '[' || coalesce(turn.speaker, turn.role) || '] ' || turn.content, E'\n'
                ORDER BY turn.occurred_at, turn.seq, turn.id
            )
        FROM memory_private.source AS s
        INNER JOIN
            memory_private.item AS turn
            ON s.namespace = turn.namespace AND s.turn_id = turn.id
        WHERE n.kind = 'episode' AND s.namespace = n.namespace AND s.memory_id = n.id
    ), n.support_span, n.content) AS original_content,
    n.content AS embedded_content,
    '{}'::text[] AS tags,
    n.metadata || jsonb_build_object(
        'memory_id', n.id, 'memory_kind', n.kind, 'agent', n.agent, 'event_ids', n.event_ids
    ) AS metadata,
    n.vector AS embedding,
    -- Before its copy: a condition passes below a window only on the first column of its value.
    n.namespace,
    n.namespace AS source,
    n.recorded_at AS created_at,
    n.doc_id AS session_id,
    n.tier,
    CASE WHEN n.is_episode THEN 'episode' ELSE 'fact' END AS kind,
    n.subject,
    CASE WHEN n.negated THEN 'not_' ELSE '' END || n.predicate AS predicate,
    n.object,
    n.support_span,
    n.confidence::text AS confidence,
    CASE
        WHEN NOT n.is_episode
            THEN
                min(n.seq_num) FILTER (WHERE n.kind = 'episode')
                    OVER (PARTITION BY n.namespace, n.doc_id, n.episode_id)
    END AS source_chunk_seq,
    n.effective_from,
    n.effective_to,
    n.retracted,
    n.retracted_at,
    n.extractor,
    n.recorded_at
FROM numbered AS n;

COMMENT ON VIEW memory.chunks IS
'Episodes, facts and provisional turns in the columns of chunkshop''s memory table, for the
namespaces that the caller may read. See set_chunkshop_view.';

CREATE OR REPLACE FUNCTION memory.set_chunkshop_view(enabled boolean) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    taken CONSTANT regclass := to_regclass('agent_memory.memory');
BEGIN
    IF taken IS NOT NULL AND NOT EXISTS (
        SELECT FROM pg_rewrite AS r
        JOIN pg_depend AS d ON (d.classid, d.objid) = (r.tableoid, r.oid)
        WHERE r.ev_class = taken AND d.refobjid = 'memory.chunks'::regclass
    ) THEN
        RAISE duplicate_table USING
            MESSAGE = 'agent_memory.memory exists, and is not pg_memory''s view',
            HINT = 'Rename it first: ALTER TABLE agent_memory.memory RENAME TO chunkshop_memory.';
    ELSIF NOT coalesce(enabled, memory_private.missing('enabled')::boolean) THEN
        DROP VIEW IF EXISTS agent_memory.memory;
    ELSIF taken IS NULL THEN
        CREATE SCHEMA IF NOT EXISTS agent_memory;
        CREATE VIEW agent_memory.memory WITH (security_invoker) AS SELECT * FROM memory.chunks;
        GRANT USAGE ON SCHEMA agent_memory TO memory_reader;
        GRANT SELECT ON agent_memory.memory TO memory_reader;
    END IF;
END
$$;

COMMENT ON FUNCTION memory.set_chunkshop_view IS
'Creates or drops the view agent_memory.memory, which shows memory.chunks where programs written for
chunkshop look for it. It never replaces a table of that name.';
