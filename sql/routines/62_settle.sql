-- After ranking: what replaced an outdated turn goes above it, and a statement takes one row.

-- NULL where a vector is missing.
CREATE OR REPLACE FUNCTION memory_private.closeness(q memory_private.question, memory_id bigint)
RETURNS double precision LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        SELECT max(nullif(memory_private.cosine(p.model, p.embedding, q.model, q.embedding), 'NaN'))
        FROM memory_private.passages_of(NULL, memory_id) AS p);
END
$$;

-- Whether a turn is so much closer to the query than its fact that its other words must be meant.
CREATE OR REPLACE FUNCTION memory_private.outshines(
    q memory_private.question, turn_id bigint, fact_id bigint
) RETURNS boolean LANGUAGE sql STABLE
RETURN coalesce(
    memory_private.closeness(q, turn_id) > memory_private.closeness(q, fact_id) + 0.15, FALSE
);

-- A turn and a fact from it take one row: the fact's if it says about all that the turn does, and
-- otherwise the turn's, which may have been found for its other words. A fact that was lifted
-- keeps the row unless the turn outshines it, and takes in the turn's event. An outdated turn has a
-- row of its own. A row keeps its best score.
CREATE OR REPLACE FUNCTION memory_private.folded(
    s memory_private.scope, q memory_private.question, shown memory_private.hit [], reorder boolean
) RETURNS memory_private.hit [] LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := s.namespace;
    shown_ids CONSTANT bigint[] := ARRAY(SELECT h.id FROM unnest(shown) AS h);
    lifted CONSTANT bigint[] := ARRAY(
        SELECT h.id FROM unnest(shown) AS h WHERE h.signals ? 'replaces');
BEGIN
    RETURN ARRAY(
        WITH pair AS MATERIALIZED (
            SELECT said.turn_id, said.fact_id, (
                SELECT octet_length(turn.content)
                FROM memory_private.item_at(tenant, said.turn_id) AS turn
            ) <= least(octet_length(said.support_span), octet_length(said.content)) + 15 OR (
                said.fact_id = ANY(lifted)
                AND NOT memory_private.outshines(q, said.turn_id, said.fact_id)
            ) AS as_fact
            FROM memory_private.statement AS said
            WHERE said.turn_id = ANY(shown_ids) AND said.fact_id = ANY(shown_ids) AND NOT EXISTS (
                SELECT
                FROM memory_private.outdated_by(tenant, said.turn_id, 'turn', s.agent, s.moment)
                OFFSET 0)
        ),
        placed AS MATERIALIZED (
            SELECT h.*, coalesce(
                (SELECT min(p.fact_id) FROM pair AS p WHERE p.turn_id = h.id AND p.as_fact),
                (SELECT p.turn_id FROM pair AS p, memory_private.item_at(tenant, h.id) AS fact
                WHERE p.fact_id = h.id AND p.turn_id = fact.anchor AND reorder AND NOT EXISTS (
                    SELECT FROM pair AS x WHERE x.turn_id = p.turn_id AND x.as_fact)
                LIMIT 1),
                (SELECT min(fact.id) FROM unnest(lifted) AS l (id),
                    memory_private.item_at(tenant, l.id) AS fact,
                    memory_private.item_at(tenant, h.id) AS event
                WHERE event.kind = 'event' AND fact.kind <> 'event' AND fact.anchor = event.anchor),
                h.id) AS row_id
            FROM unnest(shown) AS h
        )
        SELECT ROW(
            p.row_id,
            max(p.ordinal) FILTER (WHERE p.id = p.row_id),
            max(p.content) FILTER (WHERE p.id = p.row_id),
            max(p.score),
            (array_agg(p.signals ORDER BY p.score DESC))[1]
        )::memory_private.hit
        FROM placed AS p
        WHERE reorder OR p.id = p.row_id
        GROUP BY p.row_id ORDER BY max(p.score) DESC, p.row_id);
END
$$;

-- A question about the half of an outdated turn that still holds gets that fact in its place.
CREATE OR REPLACE FUNCTION memory_private.survivor(
    s memory_private.scope, q memory_private.question, turn_id bigint
) RETURNS bigint LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    outdated CONSTANT double precision := (
        SELECT max(memory_private.closeness(q, was.id))
        FROM memory_private.outdated_by(s.namespace, turn_id, 'turn', s.agent, s.moment) AS was);
BEGIN
    RETURN CASE WHEN outdated IS NOT NULL THEN (
        SELECT f.id FROM memory_private.derived_from(turn_id) AS f,
            memory_private.closeness(q, f.id) AS near (cosine)
        WHERE f.kind IN ('fact', 'preference') AND memory_private.may_show(s, f)
            AND near.cosine > outdated AND NOT memory_private.outshines(q, turn_id, f.id)
        ORDER BY near.cosine DESC LIMIT 1) END;
END
$$;

-- What goes above an outdated turn, and by how many places: what replaced each of its facts, the
-- closest to the query highest.
CREATE OR REPLACE FUNCTION memory_private.heirs(
    s memory_private.scope, q memory_private.question, teller memory_private.item
) RETURNS TABLE (id bigint, places bigint) ROWS 1
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT later.id, dense_rank() OVER (ORDER BY max(greatest(
        memory_private.closeness(q, was.id), memory_private.closeness(q, later.id))) NULLS FIRST)
    FROM memory_private.outdated_by(s.namespace, teller.id, teller.kind, s.agent, s.moment) AS was,
        memory_private.replacement(s, was.id) AS later (id)
    WHERE later.id <> teller.id GROUP BY later.id;
END
$$;

-- Whether a turn alone holds an identifier of the query, outside what is outdated in it.
CREATE OR REPLACE FUNCTION memory_private.is_looked_up(
    s memory_private.scope, q memory_private.question, turn memory_private.hit
) RETURNS boolean LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF turn.signals @? '$.exact ? (@ > 1)' THEN
        RETURN NOT EXISTS (
            SELECT
            FROM memory_private.outdated_by(s.namespace, turn.id, 'turn', s.agent, s.moment) AS was
            WHERE NOT memory_private.outshines(q, turn.id, was.id));
    END IF;
    RETURN false;
END
$$;

-- Most answers have no row that is outdated or that came from another, and are left as they are.
CREATE OR REPLACE FUNCTION memory_private.is_settled(
    s memory_private.scope, ranked memory_private.hit []
) RETURNS boolean LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ids CONSTANT bigint[] := ARRAY(SELECT h.id FROM unnest(ranked) AS h);
BEGIN
    RETURN NOT EXISTS (
        SELECT FROM memory_private.statement AS said
        WHERE said.turn_id = ANY(ids) AND said.fact_id = ANY(ids)
        UNION ALL
        SELECT FROM unnest(ids) AS hit (id), memory_private.item_at(s.namespace, hit.id) AS i,
            memory_private.outdated_by(s.namespace, i.id, i.kind, s.agent, s.moment));
END
$$;

CREATE OR REPLACE FUNCTION memory_private.settle(
    s memory_private.scope, q memory_private.question, ranked memory_private.hit [], reorder boolean
) RETURNS memory_private.hit [] LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    lift CONSTANT double precision := 0.001;
    longest_chain CONSTANT integer := 8;
BEGIN
    IF s.agent = 'shared' THEN
        IF memory_private.is_settled(s, ranked) THEN
            RETURN ranked;
        END IF;
    ELSE
        -- A fact that is hidden from this agent may have been standing in for its turn.
        ranked := ARRAY(
            SELECT CASE WHEN seen.as_is THEN h
                ELSE ROW(i.anchor, NULL, NULL, h.score, h.signals)::memory_private.hit END
            FROM unnest(ranked) AS h, memory_private.item_at(s.namespace, h.id) AS i,
                LATERAL (
                    SELECT i.kind IN ('turn', 'document') OR memory_private.may_show(s, i) OFFSET 0
                ) AS seen (as_is)
            WHERE seen.as_is OR EXISTS (
                SELECT FROM memory_private.item_at(s.namespace, i.anchor) AS turn
                WHERE memory_private.admits_item(s, turn)));
    END IF;
    ranked := ARRAY(
        SELECT CASE WHEN fact.id IS NULL THEN h
            ELSE ROW(fact.id, NULL, NULL, h.score, h.signals)::memory_private.hit END
        FROM unnest(ranked) AS h, LATERAL (
            SELECT CASE WHEN reorder THEN memory_private.survivor(s, q, h.id) END OFFSET 0
        ) AS fact (id));
    -- The turn that ended a fact may be outdated itself, so the lifting goes on from it.
    RETURN memory_private.folded(s, q, ranked || ARRAY(
        WITH RECURSIVE lifted (origin, id, places, steps) AS (
            SELECT n, ranked[n].id, 0::bigint, 0 FROM generate_subscripts(ranked, 1) AS n
            WHERE reorder AND NOT memory_private.is_looked_up(s, q, ranked[n])
            UNION
            SELECT l.origin, above.id, l.places + above.places, l.steps + 1
            FROM lifted AS l, LATERAL (
                SELECT i AS teller FROM memory_private.item_at(s.namespace, l.id) AS i
                WHERE l.steps < longest_chain AND EXISTS (
                    SELECT
                    FROM memory_private.outdated_by(s.namespace, i.id, i.kind, s.agent, s.moment))
                OFFSET 0
            ) AS stale, memory_private.heirs(s, q, stale.teller) AS above
        )
        SELECT ROW(l.id, NULL, NULL, score, jsonb_build_object('replaces', score))::memory_private.hit
        FROM lifted AS l, LATERAL (SELECT ranked[l.origin].score + lift * l.places) AS up (score)
        WHERE l.steps > 0), reorder);
END
$$;
