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

-- What to show in place of a retracted fact: the fact that holds in its slot, or that came from
-- the turn that ended it; failing that such a fact's turn; failing that the turn that ended it.
CREATE OR REPLACE FUNCTION memory_private.replacement(s memory_private.scope, retracted bigint)
RETURNS bigint LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ending memory_private.statement;
BEGIN
    SELECT said.* INTO ending
    FROM memory_private.fact AS f, memory_private.statement_at(s.namespace, f.closer) AS said
    WHERE f.namespace = s.namespace AND f.id = retracted;
    RETURN (
        WITH heir AS (
            SELECT i.id, i.anchor, i.valid_from, said.slot = ending.slot AS same_slot
            FROM (
                SELECT x.slot, x.fact_id FROM memory_private.statement AS x
                WHERE x.family = ending.family AND x.slot = ending.slot AND ending.single_valued
                UNION
                SELECT x.slot, x.fact_id FROM memory_private.statement AS x
                WHERE x.turn_id = ending.turn_id AND x.family IS NOT DISTINCT FROM ending.family
                UNION
                SELECT ending.slot, ending.fact_id
            ) AS said, memory_private.item_at(s.namespace, said.fact_id) AS i
            WHERE memory_private.holds(i.valid_from, i.valid_to, s.moment)
        )
        SELECT i.id FROM (
            SELECT h.id, 1, h.same_slot, h.valid_from FROM heir AS h
            UNION ALL
            SELECT h.anchor, 2, h.same_slot, h.valid_from FROM heir AS h
            UNION ALL
            SELECT ending.turn_id, 3, NULL, NULL
        ) AS option (id, choice, same_slot, since), memory_private.item_at(s.namespace, option.id) AS i
        WHERE memory_private.may_show(s, i)
        ORDER BY option.choice, option.same_slot DESC, option.since DESC, i.id LIMIT 1);
END
$$;

CREATE OR REPLACE FUNCTION memory_private.settle(
    s memory_private.scope, ranked memory_private.hit [], reorder boolean
) RETURNS memory_private.hit [] LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    lift CONSTANT double precision := 0.001;
    hit memory_private.hit;
    shown memory_private.hit[] := '{}';
    shown_ids bigint[];
    found_item record;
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
        FOREACH heir IN ARRAY found_item.outdated LOOP
            heir := memory_private.replacement(s, heir);
            CONTINUE WHEN heir IS NULL OR heir = hit.id;
            shown := shown || ROW(heir, NULL, NULL, hit.score + lift,
                hit.signals || jsonb_build_object('replaces', lift))::memory_private.hit;
        END LOOP;
    END LOOP;

    shown_ids := ARRAY(SELECT h.id FROM unnest(shown) AS h);
    -- A turn folds into a fact from it that is shown too, unless it also states something else.
    -- Each memory keeps its best score.
    RETURN ARRAY(
        WITH folded AS (
            SELECT h.*, coalesce((
                SELECT min(said.fact_id) FILTER (WHERE said.fact_id = ANY(shown_ids))
                FROM memory_private.statement AS said WHERE said.turn_id = h.id
                HAVING min(said.support_span) = max(said.support_span)
            ), h.id) AS row_id
            FROM unnest(shown) AS h
        )
        SELECT ROW(
            f.row_id,
            max(f.ordinal) FILTER (WHERE f.id = f.row_id),
            max(f.content) FILTER (WHERE f.id = f.row_id),
            max(f.score),
            (array_agg(f.signals ORDER BY f.score DESC))[1]
        )::memory_private.hit
        FROM folded AS f
        WHERE reorder OR f.id = f.row_id
        GROUP BY f.row_id ORDER BY max(f.score) DESC, f.row_id);
END
$$;
