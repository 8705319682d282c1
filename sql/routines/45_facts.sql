-- Reading the facts that hold.

-- Whether an agent's own statements hide a shared fact from it: it holds that value or a
-- contradicting one itself, or it was told since that the fact has ended.
CREATE OR REPLACE FUNCTION memory_private.is_shadowed(
    shared memory_private.statement, reader text, moment timestamptz, known_at timestamptz
) RETURNS boolean LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    held CONSTANT memory_private.holding := memory_private.as_holding(shared, shared.id, NULL);
    own memory_private.statement := shared;
BEGIN
    IF reader = 'shared' OR shared.agent <> 'shared' THEN
        RETURN false;
    END IF;
    own.agent := reader;
    own := memory_private.slotted(own);
    RETURN EXISTS (
        SELECT FROM memory_private.spans(own.family, own.slot, known_at) AS span,
            memory_private.statement_at(own.namespace, (span.holding).founder) AS said
        WHERE memory_private.holds(span.effective_from, span.effective_to, moment)
            AND (said.object_key = held.object_key OR memory_private.contradicts(said, held))
    ) OR EXISTS (
        SELECT FROM memory_private.slot_statements(own.family, own.slot, known_at) AS said
        WHERE said.effect = 'ends' AND said.said_at BETWEEN shared.said_at AND moment
            AND memory_private.contradicts(said, held)
    );
END
$$;

CREATE OR REPLACE FUNCTION memory.facts(
    namespace text, as_of timestamptz DEFAULT NULL, known_at timestamptz DEFAULT NULL,
    agent text DEFAULT 'shared'
) RETURNS SETOF memory.fact
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := memory_private.authorized(namespace, false);
    reader CONSTANT text := memory_private.checked_agent(agent);
    moment CONSTANT timestamptz := memory_private.moment_of(as_of);
BEGIN
    RETURN QUERY
    WITH held AS (
        SELECT f.id, f.founder, f.confidence, i.valid_from, i.valid_to,
            memory_private.sources_of(tenant, f.id) AS turn_ids
        FROM memory_private.item AS i, memory_private.fact_at(tenant, i.id) AS f
        WHERE known_at IS NULL AND i.namespace = tenant AND i.kind IN ('fact', 'preference')
            AND memory_private.holds(i.valid_from, i.valid_to, moment)
        UNION ALL
        SELECT span.id, (span.holding).founder, span.confidence, span.effective_from,
            span.effective_to, span.turn_ids
        FROM (
            SELECT DISTINCT s.family, s.slot FROM memory_private.statement AS s
            WHERE known_at IS NOT NULL AND s.namespace = tenant AND s.kind <> 'event'
                AND s.effect = 'states' AND s.agent IN ('shared', reader)
        ) AS known, memory_private.spans(known.family, known.slot, known_at) AS span
        WHERE memory_private.holds(span.effective_from, span.effective_to, moment)
    )
    SELECT h.id, said.kind, said.subject, said.predicate, said.object, said.negated, said.content,
        said.support_span, h.confidence, h.valid_from, h.valid_to,
        memory_private.event_ids(tenant, h.turn_ids)
    FROM held AS h, memory_private.statement_at(tenant, h.founder) AS said
    WHERE said.kind IN ('fact', 'preference') AND said.agent IN ('shared', reader) AND (
        reader = 'shared'
        OR NOT memory_private.is_shadowed(said, reader, moment, coalesce(known_at, 'infinity')))
    ORDER BY said.subject_key, said.predicate COLLATE "C", h.valid_from, said.object_key;
END
$$;

COMMENT ON FUNCTION memory.facts IS
'The facts and preferences that hold, or that held at as_of. With known_at, the answer that follows
from what the database had been told by then.';
