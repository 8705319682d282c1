-- After ranking: what replaced an outdated turn goes above it, and a statement takes one row.

-- The facts from a turn that no longer held at a moment.
CREATE OR REPLACE FUNCTION memory_private.outdated_by(turn bigint, moment timestamptz)
RETURNS SETOF memory_private.item LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT f.* FROM memory_private.derived_from(turn) AS f
    WHERE f.valid_to <= moment AND f.state <> 'replaced';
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
        SELECT FROM memory_private.founder_of(i.namespace, i.id) AS said
        WHERE memory_private.is_shadowed(said, s.agent, s.moment, 'infinity'));
END
$$;

-- The statement that ended a retracted fact or, if its predicate is single-valued, the last of the
-- values that have followed it.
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
        END) AS ending;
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
            WHERE memory_private.holds(i.valid_from, i.valid_to, s.moment)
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
-- otherwise the turn's, which may have been found for its other words. A row keeps its best score.
CREATE OR REPLACE FUNCTION memory_private.folded(
    tenant text, shown memory_private.hit [], reorder boolean
) RETURNS memory_private.hit [] LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    shown_ids CONSTANT bigint[] := ARRAY(SELECT h.id FROM unnest(shown) AS h);
BEGIN
    RETURN ARRAY(
        WITH pair AS MATERIALIZED (
            SELECT said.turn_id, said.fact_id, (
                SELECT octet_length(turn.content)
                FROM memory_private.item_at(tenant, said.turn_id) AS turn
            ) <= least(octet_length(said.support_span), octet_length(said.content)) + 15 AS is_all
            FROM memory_private.statement AS said
            WHERE said.turn_id = ANY(shown_ids) AND said.fact_id = ANY(shown_ids)
        ),
        placed AS MATERIALIZED (
            SELECT h.*, coalesce(
                (SELECT min(p.fact_id) FROM pair AS p WHERE p.turn_id = h.id AND p.is_all),
                (SELECT p.turn_id FROM pair AS p, memory_private.item_at(tenant, h.id) AS fact
                WHERE p.fact_id = h.id AND p.turn_id = fact.anchor AND reorder
                    AND NOT EXISTS (SELECT FROM pair AS x WHERE x.turn_id = p.turn_id AND x.is_all)
                    AND NOT EXISTS (SELECT FROM memory_private.outdated_by(p.turn_id, 'infinity'))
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

-- Whether a turn was found for a statement in it that is outdated, and not for its other words.
-- Where a vector is missing the cosine is NaN, which is above any number, so the answer is yes.
CREATE OR REPLACE FUNCTION memory_private.is_asked_about(
    tenant text, q memory_private.question, turn bigint, retracted bigint, heir bigint
) RETURNS boolean LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        WITH measured AS (
            SELECT i.id, octet_length(i.content) AS bytes, coalesce((
                SELECT max(memory_private.cosine(p.model, p.embedding, q.model, q.embedding))
                FROM memory_private.passages_of(NULL, i.id) AS p), 'NaN') AS cosine
            FROM unnest(ARRAY[turn, retracted, heir]) AS wanted (id),
                memory_private.item_at(tenant, wanted.id) AS i
        )
        SELECT said.bytes <= fact.bytes + 15 OR said.cosine = 'NaN'
            OR greatest(fact.cosine, later.cosine) >= 0.6 * said.cosine
        FROM measured AS said, measured AS fact, measured AS later
        WHERE said.id = turn AND fact.id = retracted AND later.id = heir);
END
$$;

CREATE OR REPLACE FUNCTION memory_private.settle(
    s memory_private.scope, q memory_private.question, ranked memory_private.hit [], reorder boolean
) RETURNS memory_private.hit [] LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    lift CONSTANT double precision := 0.001;
    hit memory_private.hit;
    shown memory_private.hit[] := '{}';
    found_item record;
    retracted bigint;
    heir bigint;
BEGIN
    FOR found_item IN
        SELECT h AS hit, i.kind, i.anchor,
            i.kind IN ('turn', 'document') OR s.agent = 'shared' OR memory_private.may_show(s, i)
                AS visible,
            ARRAY(SELECT f.id FROM memory_private.outdated_by(i.id, s.moment) AS f) AS outdated
        FROM unnest(ranked) AS h, memory_private.item_at(s.namespace, h.id) AS i
    LOOP
        hit := found_item.hit;
        IF NOT found_item.visible THEN
            -- The hidden fact may have been standing in for its turn.
            SELECT i.id, NULL, NULL INTO hit.id, hit.ordinal, hit.content
            FROM memory_private.item_at(s.namespace, found_item.anchor) AS i
            WHERE memory_private.admits_item(s, i);
            CONTINUE WHEN NOT FOUND;
        END IF;
        shown := shown || hit;
        CONTINUE WHEN NOT reorder;
        FOREACH retracted IN ARRAY found_item.outdated LOOP
            heir := memory_private.replacement(s, retracted);
            CONTINUE WHEN heir IS NULL OR heir = hit.id
                OR NOT memory_private.is_asked_about(s.namespace, q, hit.id, retracted, heir);
            shown := shown || ROW(heir, NULL, NULL, hit.score + lift,
                hit.signals || jsonb_build_object('replaces', lift))::memory_private.hit;
        END LOOP;
    END LOOP;
    RETURN memory_private.folded(s.namespace, shown, reorder);
END
$$;
