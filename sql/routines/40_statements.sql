-- Statements, and the vocabulary that puts each into its slot.

CREATE OR REPLACE VIEW memory.predicates AS
SELECT
    name,
    single_valued,
    aliases,
    description,
    FALSE AS builtin
FROM memory_private.predicate
UNION ALL
SELECT
    stock.name,
    stock.single_valued,
    stock.aliases,
    stock.description,
    TRUE AS builtin
FROM memory_private.builtin_predicates() AS stock
WHERE stock.name NOT IN (SELECT own.name FROM memory_private.predicate AS own);

COMMENT ON VIEW memory.predicates IS
'The vocabulary: which predicates hold one value at a time, and which other spellings mean the same.
A name ending in * is a prefix. A predicate that is not listed is many-valued. See set_predicate.';

CREATE OR REPLACE FUNCTION memory_private.placed(said memory_private.statement)
RETURNS memory_private.statement LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    topic text;
BEGIN
    SELECT
        CASE
            WHEN p.name NOT LIKE '%*' THEN p.name
            ELSE rtrim(p.name, '*') || substr(said.predicate_key, length(form.spelling))
        END,
        p.single_valued
    INTO said.predicate, said.single_valued
    FROM memory.predicates AS p, unnest(p.name || p.aliases) AS form (spelling)
    WHERE said.kind <> 'event' AND (
        form.spelling = said.predicate_key
        OR (form.spelling LIKE '%*' AND said.predicate_key ^@ rtrim(form.spelling, '*')))
    ORDER BY p.name = said.predicate_key DESC, form.spelling LIKE '%*', p.builtin,
        length(form.spelling) DESC, p.name
    LIMIT 1;
    said.predicate := coalesce(said.predicate, nullif(said.predicate_key, ''));
    said.single_valued := coalesce(said.single_valued, false);
    said.family := memory_private.digest(convert_to(ROW(
        said.namespace, said.agent, said.kind = 'event', said.subject_key, said.predicate
    )::text, 'UTF8'));
    topic := CASE
        WHEN said.kind = 'event' THEN ROW(
            said.object_key, said.metadata,
            floor(date_part('epoch', coalesce(said.dated_at, said.said_at)) / 86400))::text
        WHEN said.predicate IS NULL THEN ROW(said.object_key, said.metadata)::text
        WHEN NOT said.single_valued THEN nullif(said.head_key, '')
    END;
    said.slot := coalesce(
        memory_private.digest(uuid_send(said.family) || convert_to(topic, 'UTF8')), said.family);
    RETURN said;
END
$$;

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
    RETURN memory_private.placed(said);
END
$$;

CREATE OR REPLACE FUNCTION memory_private.statement_at(tenant text, statement_id bigint)
RETURNS SETOF memory_private.statement LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT s.* FROM memory_private.statement AS s WHERE s.namespace = tenant AND s.id = statement_id
    OFFSET 0;
END;

-- A fact's wording and keys: those of its first statement.
CREATE OR REPLACE FUNCTION memory_private.founder_of(tenant text, memory_id bigint)
RETURNS SETOF memory_private.statement LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT s.*
    FROM memory_private.fact AS f, memory_private.statement_at(tenant, f.founder) AS s
    WHERE f.namespace = tenant AND f.id = memory_id
    OFFSET 0;
END;

-- The lock for storing statements. The table lock keeps the vocabulary as it is meanwhile.
CREATE OR REPLACE FUNCTION memory_private.lock_statements(tenant text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    LOCK TABLE memory_private.predicate IN ROW EXCLUSIVE MODE;
    PERFORM memory_private.lock_tenant(tenant);
END
$$;

CREATE OR REPLACE FUNCTION memory_private.apply_vocabulary(tenant text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    said memory_private.statement;
    moved memory_private.statement;
    touched memory_private.statement[];
BEGIN
    PERFORM memory_private.lock_tenant(tenant);
    FOR said IN SELECT * FROM memory_private.statement AS s WHERE s.namespace = tenant LOOP
        moved := memory_private.placed(said);
        CONTINUE WHEN moved.slot = said.slot;
        UPDATE memory_private.statement AS s SET
            predicate = moved.predicate, single_valued = moved.single_valued,
            family = moved.family, slot = moved.slot
        WHERE s.namespace = tenant AND s.id = said.id;
        UPDATE memory_private.fact AS f SET slot = moved.slot
        WHERE f.namespace = tenant AND f.id = said.fact_id AND f.founder = said.id;
        touched := array_append(touched, said);
        touched := array_append(touched, moved);
    END LOOP;
    PERFORM memory_private.reconcile(tenant, touched);
END
$$;

CREATE OR REPLACE FUNCTION memory.set_predicate(
    name text, single_valued boolean, aliases text [] DEFAULT NULL, description text DEFAULT NULL
) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    spellings CONSTANT text[] := ARRAY(
        SELECT (memory_private.py_statement_keys(
            'user', rtrim(memory_private.checked_name('name', given), '*'), 'x', 'x'
        ) ->> 'predicate_key') || coalesce(substring(given FROM '_?\*$'), '')
        FROM unnest(set_predicate.name || aliases) AS given);
    tenant text;
BEGIN
    LOCK TABLE memory_private.predicate IN SHARE ROW EXCLUSIVE MODE;
    INSERT INTO memory_private.predicate (name, single_valued, aliases, description)
    SELECT spellings[1],
        coalesce(set_predicate.single_valued, memory_private.missing('single_valued')::boolean),
        CASE WHEN set_predicate.aliases IS NULL THEN coalesce(p.aliases, '{}') ELSE spellings[2:] END,
        coalesce(memory_private.bounded('description', set_predicate.description, 1000),
            p.description)
    FROM (SELECT) AS one LEFT JOIN memory.predicates AS p ON p.name = spellings[1]
    ON CONFLICT ON CONSTRAINT predicate_pkey DO UPDATE SET
        single_valued = excluded.single_valued, aliases = excluded.aliases,
        description = excluded.description;
    FOR tenant IN
        SELECT DISTINCT s.namespace FROM memory_private.statement AS s
        WHERE s.predicate ^@ rtrim(spellings[1], '*')
            OR s.predicate_key ^@ ANY(ARRAY(SELECT rtrim(unnest(spellings), '*')))
    LOOP
        PERFORM memory_private.apply_vocabulary(tenant);
    END LOOP;
END
$$;

COMMENT ON FUNCTION memory.set_predicate IS
'Adds a predicate to the vocabulary or changes one, and reconciles the stored facts that use it.
NULL aliases and description keep what the predicate had.';
