-- Reading the facts that hold.

-- The first statements of a slot's facts that held at a moment, by what was known at another.
CREATE OR REPLACE FUNCTION memory_private.held_in(
    member memory_private.statement, moment timestamptz, known_at timestamptz
) RETURNS SETOF memory_private.statement LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT said.* FROM (
        SELECT f.founder, i.valid_from, i.valid_to
        FROM memory_private.fact AS f, memory_private.item_at(f.namespace, f.id) AS i
        WHERE known_at = 'infinity' AND f.slot = (member).slot AND f.ended_at > moment
        UNION ALL
        SELECT (span.holding).founder AS first_said, span.effective_from, span.effective_to
        FROM memory_private.spans((member).family, (member).slot, known_at) AS span
        WHERE known_at < 'infinity'
    ) AS spell, memory_private.statement_at((member).namespace, spell.founder) AS said
    WHERE memory_private.holds(spell.valid_from, spell.valid_to, moment);
END;

-- An agent's own statement that hides a shared fact from it: of that same value, or else of a
-- contradicting one, or that the fact has ended, unless it was shared again since.
CREATE OR REPLACE FUNCTION memory_private.shadow_of(
    shared memory_private.statement, reader text, moment timestamptz, known_at timestamptz
) RETURNS SETOF memory_private.statement ROWS 1
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    held CONSTANT memory_private.holding := memory_private.as_holding(shared, shared.id, NULL);
    own memory_private.statement := shared;
    last_shared timestamptz;
BEGIN
    IF reader = 'shared' OR shared.agent <> 'shared' THEN
        RETURN;
    END IF;
    own.agent := reader;
    own := memory_private.slotted(own);
    IF NOT EXISTS (SELECT FROM memory_private.statement AS s WHERE s.family = own.family) THEN
        RETURN;
    END IF;
    RETURN QUERY
    SELECT said.* FROM memory_private.held_in(own, moment, known_at) AS said
    WHERE said.object_key = held.object_key OR memory_private.contradicts(said, held)
    ORDER BY memory_private.contradicts(said, held), said.said_at DESC LIMIT 1;
    IF FOUND THEN
        RETURN;
    END IF;
    SELECT s.said_at INTO last_shared FROM memory_private.statement AS s
    WHERE s.family = shared.family AND s.slot = shared.slot AND s.said_at <= moment
        AND s.told_at <= known_at
        AND (s.effect, s.negated, s.object_key) = ('states', held.negated, held.object_key)
    ORDER BY s.said_at DESC LIMIT 1;
    RETURN QUERY
    SELECT said.* FROM memory_private.slot_statements(
        own.family, own.slot, known_at, greatest(last_shared, shared.said_at)) AS said
    WHERE said.effect = 'ends' AND said.said_at <= moment AND memory_private.contradicts(said, held)
    ORDER BY said.said_at DESC LIMIT 1;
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
        reader = 'shared' OR NOT EXISTS (
            SELECT
            FROM memory_private.shadow_of(said, reader, moment, coalesce(known_at, 'infinity'))))
    ORDER BY said.subject_key, said.predicate COLLATE "C", h.valid_from, said.object_key;
END
$$;

COMMENT ON FUNCTION memory.facts IS
'The facts and preferences that hold, or that held at as_of. With known_at, the answer that follows
from what the database had been told by then.';
