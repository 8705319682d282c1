-- After ranking: what replaced an outdated turn goes above it, and a statement takes one row.

-- An agent's own statement that contradicts or ends a shared fact, for that agent alone.
CREATE OR REPLACE FUNCTION memory_private.overruling(
    tenant text, fact_id bigint, reader text, moment timestamptz
) RETURNS SETOF memory_private.statement ROWS 1
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT own.* FROM memory_private.founder_of(tenant, fact_id) AS shared,
        memory_private.shadow_of(shared, reader, moment, 'infinity') AS own
    WHERE memory_private.contradicts(own, memory_private.as_holding(shared, shared.id, NULL));
END
$$;

CREATE OR REPLACE FUNCTION memory_private.names_object(tenant text, teller bigint, fact_id bigint)
RETURNS boolean LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM memory_private.item_at(tenant, teller) AS i,
            memory_private.founder_of(tenant, fact_id) AS said
        WHERE memory_private.has_words(i, said.object));
END
$$;

-- The facts from a turn, or those that an episode's summary repeats, that no longer held for a
-- reader at a moment.
CREATE OR REPLACE FUNCTION memory_private.outdated_by(
    tenant text, teller bigint, teller_kind text, reader text, moment timestamptz
) RETURNS TABLE (id bigint) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT f.id FROM
        unnest(CASE teller_kind
            WHEN 'turn' THEN ARRAY[teller]
            WHEN 'episode' THEN memory_private.sources_of(tenant, teller)
        END) AS turn (id),
        memory_private.derived_from(turn.id) AS f
    WHERE CASE
        WHEN f.state = 'replaced' THEN FALSE
        WHEN
            f.valid_to <= moment OR (
                reader <> 'shared' AND f.agent = 'shared' AND f.kind IN ('fact', 'preference')
                AND EXISTS (SELECT FROM memory_private.overruling(tenant, f.id, reader, moment))
            )
            THEN teller_kind = 'turn' OR memory_private.names_object(tenant, teller, f.id)
    END;
END;

CREATE OR REPLACE FUNCTION memory_private.may_show(s memory_private.scope, i memory_private.item)
RETURNS boolean LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT memory_private.admits_item(s, i) THEN
        RETURN false;
    ELSIF s.agent = 'shared' OR i.agent <> 'shared' THEN
        RETURN true;
    END IF;
    RETURN NOT EXISTS (
        SELECT FROM memory_private.founder_of(i.namespace, i.id) AS said,
            memory_private.shadow_of(said, s.agent, s.moment, 'infinity'));
END
$$;

-- The statement that ended a retracted fact or, if its predicate is single-valued, the last of the
-- values that have followed it. For a fact that is not retracted, the one that overrules it.
CREATE OR REPLACE FUNCTION memory_private.ending_of(s memory_private.scope, retracted bigint)
RETURNS SETOF memory_private.statement LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT ending.*
    FROM
        memory_private.fact_at((s).namespace, retracted) AS f,
        memory_private.statement_at((s).namespace, f.founder) AS said,
        memory_private.statement_at((s).namespace, CASE
            WHEN said.single_valued
                THEN (
                    SELECT later.closer FROM memory_private.fact AS later
                    WHERE later.slot = f.slot AND later.ended_at <= (s).moment
                    ORDER BY later.ended_at DESC, (later.holding).last_said DESC LIMIT 1
                )
            ELSE f.closer
        END) AS ending
    WHERE f.ended_at <= (s).moment
    UNION ALL
    SELECT own.*
    FROM
        memory_private.fact_at((s).namespace, retracted) AS f,
        memory_private.overruling((s).namespace, f.id, (s).agent, (s).moment) AS own
    WHERE f.ended_at > (s).moment;
END;

-- What to show in place of a retracted fact: the fact that holds in its slot, or that came from
-- the turn that ended it; failing that such a fact's turn; failing that the turn that ended it.
CREATE OR REPLACE FUNCTION memory_private.replacement(s memory_private.scope, retracted bigint)
RETURNS bigint LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    was record;
    ending memory_private.statement;
BEGIN
    SELECT f.slot, (f.holding).object_key INTO was
    FROM memory_private.fact_at(s.namespace, retracted) AS f;
    SELECT * INTO ending FROM memory_private.ending_of(s, retracted);
    RETURN (
        WITH heir AS (
            SELECT i.id, i.anchor, i.valid_from, candidate.same_slot
            FROM (
                (SELECT f.id, true FROM memory_private.fact AS f
                WHERE f.slot = was.slot AND f.ended_at > s.moment
                    AND (ending.single_valued OR (f.holding).object_key = was.object_key)
                ORDER BY f.ended_at LIMIT 10)
                UNION ALL
                SELECT x.fact_id, false FROM memory_private.statement AS x
                WHERE x.turn_id = ending.turn_id AND x.family IS NOT DISTINCT FROM ending.family
                UNION ALL
                SELECT ending.fact_id, true
            ) AS candidate (id, same_slot), memory_private.item_at(s.namespace, candidate.id) AS i
            WHERE memory_private.holds(i.valid_from, i.valid_to, s.moment) AND i.id <> retracted
        )
        SELECT i.id
        FROM (
            SELECT h.id, 1, h.same_slot, h.valid_from FROM heir AS h
            UNION ALL
            SELECT h.anchor, 2, h.same_slot, h.valid_from FROM heir AS h
            UNION ALL
            SELECT ending.turn_id, 3, NULL, NULL
        ) AS option (id, choice, same_slot, since),
            memory_private.item_at(s.namespace, option.id) AS i
        WHERE memory_private.may_show(s, i)
        ORDER BY option.choice, option.same_slot DESC, option.since DESC, i.id LIMIT 1);
END
$$;

-- A turn and a fact from it take one row: the fact's if it says about all that the turn does, and
-- otherwise the turn's, which may have been found for its other words. An outdated turn keeps its
-- row, and so does a fact that was lifted above one. A row keeps its best score.
CREATE OR REPLACE FUNCTION memory_private.folded(
    s memory_private.scope, shown memory_private.hit [], reorder boolean
) RETURNS memory_private.hit [] LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := s.namespace;
    shown_ids CONSTANT bigint[] := ARRAY(SELECT h.id FROM unnest(shown) AS h);
BEGIN
    RETURN ARRAY(
        WITH pair AS MATERIALIZED (
            SELECT said.turn_id, said.fact_id, (
                SELECT octet_length(turn.content)
                FROM memory_private.item_at(tenant, said.turn_id) AS turn
            ) <= least(octet_length(said.support_span), octet_length(said.content)) + 15 AS is_all
            FROM memory_private.statement AS said
            WHERE said.turn_id = ANY(shown_ids) AND said.fact_id = ANY(shown_ids) AND NOT EXISTS (
                SELECT
                FROM memory_private.outdated_by(tenant, said.turn_id, 'turn', s.agent, s.moment)
                OFFSET 0)
        ),
        placed AS MATERIALIZED (
            SELECT h.*, coalesce(
                (SELECT min(p.fact_id) FROM pair AS p WHERE p.turn_id = h.id AND p.is_all),
                (SELECT p.turn_id FROM pair AS p, memory_private.item_at(tenant, h.id) AS fact
                WHERE p.fact_id = h.id AND p.turn_id = fact.anchor AND reorder
                    AND NOT h.signals ? 'replaces'
                    AND NOT EXISTS (SELECT FROM pair AS x WHERE x.turn_id = p.turn_id AND x.is_all)
                LIMIT 1),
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

-- NULL where a vector is missing.
CREATE OR REPLACE FUNCTION memory_private.closeness(q memory_private.question, memory_id bigint)
RETURNS double precision LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        SELECT max(nullif(memory_private.cosine(p.model, p.embedding, q.model, q.embedding), 'NaN'))
        FROM memory_private.passages_of(NULL, memory_id) AS p);
END
$$;

-- What goes above an outdated turn, and by how many places: what replaced each of its facts, the
-- closest to the query highest. A fact from the turn that still holds leads them if it is closer
-- yet, so that a question about the turn's other half is answered first.
CREATE OR REPLACE FUNCTION memory_private.leaders(
    s memory_private.scope, q memory_private.question, teller memory_private.item
) RETURNS TABLE (id bigint, places bigint) ROWS 1
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    WITH heir AS (
        SELECT later.id, max(greatest(
            memory_private.closeness(q, was.id), memory_private.closeness(q, later.id))) AS cosine
        FROM memory_private.outdated_by(
                s.namespace, teller.id, teller.kind, s.agent, s.moment) AS was,
            memory_private.replacement(s, was.id) AS later (id)
        WHERE later.id <> teller.id GROUP BY later.id
    ),
    survivor AS (
        SELECT f.id, near.cosine FROM memory_private.derived_from(teller.id) AS f,
            memory_private.closeness(q, f.id) AS near (cosine)
        WHERE f.kind IN ('fact', 'preference') AND memory_private.may_show(s, f)
            AND near.cosine > (SELECT max(h.cosine) FROM heir AS h)
        ORDER BY near.cosine DESC LIMIT 1
    )
    SELECT l.id, dense_rank() OVER (ORDER BY l.cosine NULLS FIRST)
    FROM (SELECT * FROM heir UNION ALL SELECT * FROM survivor) AS l;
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
    -- The turn that ended a fact may be outdated itself, so the lifting goes on from it.
    RETURN memory_private.folded(s, ranked || ARRAY(
        WITH RECURSIVE lifted (origin, id, places, steps) AS (
            SELECT n, ranked[n].id, 0::bigint, 0 FROM generate_subscripts(ranked, 1) AS n
            WHERE reorder
            UNION
            SELECT l.origin, above.id, l.places + above.places, l.steps + 1
            FROM lifted AS l, LATERAL (
                SELECT i AS teller FROM memory_private.item_at(s.namespace, l.id) AS i
                WHERE l.steps < longest_chain AND EXISTS (
                    SELECT
                    FROM memory_private.outdated_by(s.namespace, i.id, i.kind, s.agent, s.moment))
                OFFSET 0
            ) AS stale, memory_private.leaders(s, q, stale.teller) AS above
        )
        SELECT ROW(
            l.id, NULL, NULL, ranked[l.origin].score + lift * l.places,
            ranked[l.origin].signals || jsonb_build_object('replaces', lift * l.places)
        )::memory_private.hit
        FROM lifted AS l WHERE l.steps > 0), reorder);
END
$$;
