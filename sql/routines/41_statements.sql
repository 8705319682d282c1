-- Statements: what was said, from which the reconciler derives facts.

-- Makes a statement from what the engine returns for one, and from where it came.
CREATE OR REPLACE FUNCTION memory_private.statement_from(
    claim jsonb, origin memory_private.item, extractor text
) RETURNS memory_private.statement LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    said memory_private.statement :=
        jsonb_populate_record(NULL::memory_private.statement, claim - 'dated_at');
BEGIN
    said.id := nextval('memory_private.ids');
    said.namespace := origin.namespace;
    said.agent := origin.agent;
    said.turn_id := origin.id;
    said.seq := origin.seq;
    said.event_id := origin.event_id;
    said.said_at := origin.occurred_at;
    said.told_at := origin.recorded_at;
    said.dated_at := to_timestamp((claim ->> 'dated_at')::double precision);
    said.effect := CASE WHEN claim -> 'ended' = 'true' THEN 'ends' ELSE 'states' END;
    said.kind := CASE said.effect WHEN 'ends' THEN 'fact' ELSE said.kind END;
    said.position := coalesce(said.position, 0);
    said.negated := coalesce(said.negated, false);
    said.importance := coalesce(said.importance, memory_private.default_importance(said.kind));
    said.metadata := coalesce(said.metadata, '{}');
    said.extractor := extractor;
    said := memory_private.placed(said);
    IF said.single_valued AND said.object_key <> '' THEN
        said := jsonb_populate_record(
            said, memory_private.py_readings(said.predicate, said.object, said.object_key));
    END IF;
    RETURN said;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.statement_at(tenant text, statement_id bigint)
RETURNS SETOF memory_private.statement LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT s.* FROM memory_private.statement AS s WHERE s.namespace = tenant AND s.id = statement_id
    OFFSET 0;
END;

CREATE OR REPLACE FUNCTION memory_private.fact_at(tenant text, memory_id bigint)
RETURNS SETOF memory_private.fact LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT f.* FROM memory_private.fact AS f WHERE f.namespace = tenant AND f.id = memory_id
    OFFSET 0;
END;

-- A fact's wording and keys: those of its first statement.
CREATE OR REPLACE FUNCTION memory_private.founder_of(tenant text, memory_id bigint)
RETURNS SETOF memory_private.statement LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT s.*
    FROM
        memory_private.fact_at(tenant, memory_id) AS f,
        memory_private.statement_at(tenant, f.founder) AS s
    OFFSET 0;
END;

-- All the statements that support a fact.
CREATE OR REPLACE FUNCTION memory_private.sayings_of(tenant text, memory_id bigint)
RETURNS SETOF memory_private.statement LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT said.* FROM memory_private.founder_of(tenant, memory_id) AS founder,
        LATERAL (
            SELECT s.* FROM memory_private.statement AS s
            WHERE
                s.family = founder.family AND s.slot = founder.slot AND s.said_at >= founder.said_at
            OFFSET 0
        ) AS said
    WHERE said.fact_id = memory_id AND said.effect = 'states';
END;

-- The lock for storing statements. The table lock keeps the vocabulary as it is meanwhile.
CREATE OR REPLACE FUNCTION memory_private.lock_statements(tenant text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    LOCK TABLE memory_private.predicate IN ROW EXCLUSIVE MODE;
    PERFORM memory_private.lock_tenant(tenant);
END
$$;

-- A retraction holds its fact's keys, so it goes when the last statement of that value does.
CREATE OR REPLACE FUNCTION memory_private.drop_idle_retractions(dropped memory_private.statement [])
RETURNS void LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM memory_private.statement AS r
    WHERE r.ctid = ANY(ARRAY(
        SELECT unnest(idle.places)
        FROM (SELECT DISTINCT d.family, d.slot FROM unnest(dropped) AS d) AS d, LATERAL (
            SELECT array_agg(s.ctid) FILTER (WHERE s.effect = 'retracts') AS places
            FROM memory_private.statement AS s WHERE s.family = d.family AND s.slot = d.slot
            GROUP BY s.object_key, s.negated HAVING NOT bool_or(s.effect = 'states')
        ) AS idle));
END
$$;

CREATE OR REPLACE FUNCTION memory_private.says_the_same(
    one memory_private.statement, other memory_private.statement
) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN (one.slot, one.object_key, one.negated, one.effect)
IS NOT DISTINCT FROM (other.slot, other.object_key, other.negated, other.effect);

-- Deletes some statements, adds others, and reconciles. A statement that a turn makes again in
-- other words stays with its fact.
CREATE OR REPLACE FUNCTION memory_private.revise_statements(
    tenant text, dropped_ids bigint [], added memory_private.statement []
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    dropped memory_private.statement[];
    said memory_private.statement;
BEGIN
    FOREACH said IN ARRAY coalesce(added, '{}') LOOP
        IF dropped_ids <> '{}' THEN
            SELECT min(old.fact_id) INTO said.fact_id FROM memory_private.statement AS old
            WHERE old.turn_id = said.turn_id AND memory_private.says_the_same(old, said);
        END IF;
        INSERT INTO memory_private.statement VALUES (said.*);
    END LOOP;
    WITH gone AS (
        DELETE FROM memory_private.statement AS s
        WHERE s.namespace = tenant AND s.id = ANY(dropped_ids) RETURNING s
    )
    SELECT array_agg(g.s) INTO dropped FROM gone AS g;
    PERFORM memory_private.drop_idle_retractions(dropped);
    PERFORM memory_private.reconcile(tenant, added, dropped);
END
$$;
