-- Which memories are outdated for a reader, and what has replaced them.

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
