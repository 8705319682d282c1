-- The vocabulary, which puts each statement into its slot.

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
-- Sets family and slot from the statement's agent, predicate and keys.
CREATE OR REPLACE FUNCTION memory_private.slotted(said memory_private.statement)
RETURNS memory_private.statement LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    topic CONSTANT text := CASE
        WHEN said.kind = 'event' THEN ROW(
            said.object_key, said.metadata,
            floor(date_part('epoch', coalesce(said.dated_at, said.said_at)) / 86400))::text
        WHEN said.predicate IS NULL THEN ROW(said.object_key, said.metadata)::text
        WHEN NOT said.single_valued THEN nullif(said.head_key, '')
    END;
BEGIN
    said.family := memory_private.digest(convert_to(ROW(
        said.namespace, said.agent,
        -- Events and summaries neither restate nor retract what holds.
        CASE said.kind WHEN 'event' THEN 't' WHEN 'summary' THEN 's' ELSE 'f' END,
        said.subject_key, said.predicate
    )::text, 'UTF8'));
    said.slot := coalesce(
        memory_private.digest(uuid_send(said.family) || convert_to(topic, 'UTF8')), said.family);
    RETURN said;
END
$$;

-- A whole spelling wins over a prefix, then an admin's over a built-in one, then a name over an
-- alias. Events keep their own verb.
CREATE OR REPLACE FUNCTION memory_private.placed(said memory_private.statement)
RETURNS memory_private.statement LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    SELECT
        CASE
            WHEN p.name NOT LIKE '%*' THEN p.name
            ELSE rtrim(p.name, '*') || substr(said.predicate_key, length(form.spelling))
        END,
        p.single_valued
    INTO said.predicate, said.single_valued
    FROM memory.predicates AS p, unnest(p.name || p.aliases) AS form (spelling)
    WHERE said.kind <> 'event'
        AND (said.predicate_key = ANY(p.name || p.aliases) OR p.name LIKE '%*' OR NOT p.builtin)
        AND (form.spelling = said.predicate_key
            OR (form.spelling LIKE '%*' AND said.predicate_key ^@ rtrim(form.spelling, '*')))
    ORDER BY form.spelling LIKE '%*', length(form.spelling) DESC, p.builtin,
        form.spelling <> p.name, p.name COLLATE "C"
    LIMIT 1;
    said.predicate := coalesce(said.predicate, nullif(said.predicate_key, ''));
    said.single_valued := coalesce(said.single_valued, false);
    RETURN memory_private.slotted(said);
END
$$;

CREATE OR REPLACE FUNCTION memory_private.predicate_key(name text, given text) RETURNS text
LANGUAGE sql
RETURN coalesce(
    nullif(memory_private.py_statement_keys(
        'user', memory_private.checked_name(name, given), 'x', 'x'
    ) ->> 'predicate_key', ''),
    memory_private.refuse(
        given, '22023',
        format('%s must have a word in it: got %s', name, memory_private.shown(given))
    )
);

-- Places statements of one namespace again, and reconciles the slots that they leave and join.
CREATE OR REPLACE FUNCTION memory_private.move_statements(tenant text, ids bigint []) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    said memory_private.statement;
    moved memory_private.statement;
    touched memory_private.statement[];
BEGIN
    -- The row lock of lock_tenant(). Its advisory lock is left out, since one transaction can hold
    -- only some thousands of those.
    UPDATE memory_private.tenant AS t SET passages = t.passages WHERE t.namespace = tenant;
    FOR said IN
        SELECT s.* FROM unnest(ids) AS wanted (id), memory_private.statement_at(tenant, wanted.id) s
    LOOP
        moved := memory_private.placed(said);
        CONTINUE WHEN (moved.slot, moved.single_valued) = (said.slot, said.single_valued);
        UPDATE memory_private.statement AS s SET
            predicate = moved.predicate, single_valued = moved.single_valued,
            family = moved.family, slot = moved.slot
        WHERE s.namespace = tenant AND s.id = said.id;
        UPDATE memory_private.fact AS f SET slot = moved.slot
        WHERE f.namespace = tenant AND f.id = said.fact_id AND f.founder = said.id;
        touched := array_append(touched, said);
        touched := array_append(touched, moved);
    END LOOP;
    PERFORM memory_private.reconcile(tenant, NULL, touched);
END
$$;

CREATE OR REPLACE FUNCTION memory.set_predicate(
    name text, single_valued boolean, aliases text [] DEFAULT NULL, description text DEFAULT NULL
) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    spellings CONSTANT text[] := ARRAY(
        SELECT memory_private.predicate_key('a name or alias', rtrim(given, '*'))
            || coalesce(substring(given FROM '_?\*$'), '')
        FROM unnest(set_predicate.name || aliases) AS given);
    stems CONSTANT text[] := ARRAY(SELECT rtrim(unnest(spellings), '*'));
    entry memory_private.predicate;
    affected record;
BEGIN
    IF spellings[1] LIKE '%*' AND NOT '*' = ALL(SELECT right(unnest(spellings), 1)) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s is a prefix, so its aliases must end in * too', spellings[1]);
    END IF;
    LOCK TABLE memory_private.predicate IN SHARE ROW EXCLUSIVE MODE;
    SELECT p.aliases, p.description INTO entry.aliases, entry.description
    FROM memory.predicates AS p WHERE p.name = spellings[1];
    entry.name := spellings[1];
    entry.single_valued :=
        coalesce(single_valued, memory_private.missing('single_valued')::boolean);
    IF aliases IS NOT NULL OR NOT FOUND THEN
        entry.aliases := spellings[2:];
    END IF;
    entry.description :=
        coalesce(memory_private.bounded('description', description, 1000), entry.description);
    DELETE FROM memory_private.predicate AS p WHERE p.name = entry.name;
    INSERT INTO memory_private.predicate VALUES (entry.*);

    FOR affected IN
        SELECT s.namespace, array_agg(s.id) AS ids FROM memory_private.statement AS s
        WHERE s.predicate ^@ stems[1] OR s.predicate_key ^@ ANY(stems)
        GROUP BY s.namespace ORDER BY s.namespace
    LOOP
        PERFORM memory_private.move_statements(affected.namespace, affected.ids);
    END LOOP;
END
$$;

COMMENT ON FUNCTION memory.set_predicate IS
'Adds a predicate to the vocabulary or changes one, and reconciles the stored facts that use it.
NULL aliases and description keep what the predicate had.';
