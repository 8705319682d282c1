-- Which memories a read may see. Filters apply here, before anything is ranked.

CREATE OR REPLACE FUNCTION memory_private.meets(
    s memory_private.scope, session_id text, metadata jsonb
) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN (s.session_id IS NULL OR session_id IS NOT DISTINCT FROM s.session_id)
AND (s.filter IS NULL OR metadata @> s.filter);

-- Whether an owner passes session_id and filter. A derived memory does when a source of it does,
-- and a summary also when one of its events does.
CREATE OR REPLACE FUNCTION memory_private.passes(s memory_private.scope, owner bigint, kind text)
RETURNS boolean LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    candidates bigint[] := ARRAY[owner];
BEGIN
    IF kind = 'document' THEN
        RETURN (
            SELECT s.session_id IS NULL AND e.metadata @> (s.filter - 'position')
            FROM memory_private.edition AS e
            WHERE e.namespace = s.namespace AND e.id = owner);
    END IF;
    IF kind <> 'turn' THEN
        candidates := candidates || memory_private.sources_of(s.namespace, owner)
            || ARRAY(SELECT f.id FROM memory_private.fact AS f WHERE f.summary_id = owner);
    END IF;
    RETURN EXISTS (
        SELECT
        FROM unnest(candidates) AS c (id), memory_private.item_at(s.namespace, c.id) AS i
        WHERE memory_private.meets(s, i.session_id, i.metadata));
END
$$;

-- All of the scope but session_id and filter.
CREATE OR REPLACE FUNCTION memory_private.sees(
    s memory_private.scope, kind text, agent text, valid_from timestamptz, valid_to timestamptz,
    owner bigint
) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN memory_private.holds(valid_from, valid_to, s.moment)
AND (agent = 'shared' OR agent = s.agent)
AND (s.kinds IS NULL OR kind = any(s.kinds))
AND owner <> all(s.hidden);

CREATE OR REPLACE FUNCTION memory_private.admits(
    s memory_private.scope, kind text, agent text, valid_from timestamptz, valid_to timestamptz,
    owner bigint
) RETURNS boolean LANGUAGE sql STABLE
RETURN memory_private.sees(s, kind, agent, valid_from, valid_to, owner)
AND (NOT s.filtered OR memory_private.passes(s, owner, kind));

CREATE OR REPLACE FUNCTION memory_private.is_placed(
    s memory_private.scope, kind text, memory_id bigint
) RETURNS boolean LANGUAGE sql STABLE
RETURN kind <> 'document' OR s.filter -> 'position' IS NULL
OR memory_private.is_at_position(s.namespace, memory_id, s.filter -> 'position');

CREATE OR REPLACE FUNCTION memory_private.admits_passage(
    s memory_private.scope, p memory_private.passage
) RETURNS boolean LANGUAGE sql STABLE
RETURN memory_private.admits(s, p.kind, p.agent, p.valid_from, p.valid_to, p.owner)
AND memory_private.is_placed(s, p.kind, p.memory_id);

CREATE OR REPLACE FUNCTION memory_private.admits_item(
    s memory_private.scope, i memory_private.item
) RETURNS boolean LANGUAGE sql STABLE
RETURN i.state = 'live' AND memory_private.admits(
    s, i.kind, i.agent, i.valid_from, i.valid_to, coalesce(i.edition, i.id)
);

-- Every passage in scope. Only one of the branches runs.
CREATE OR REPLACE FUNCTION memory_private.scoped(s memory_private.scope)
RETURNS SETOF memory_private.passage LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT p.* FROM memory_private.passage AS p
    WHERE
        s.owners IS NULL AND p.namespace = s.namespace
        AND memory_private.admits(s, p.kind, p.agent, p.valid_from, p.valid_to, p.owner)
        AND memory_private.is_placed(s, p.kind, p.memory_id)
    UNION ALL
    SELECT p.* FROM memory_private.passage AS p
    WHERE
        s.owners IS NOT NULL AND p.owner = any(s.owners)
        AND memory_private.sees(s, p.kind, p.agent, p.valid_from, p.valid_to, p.owner)
        AND memory_private.is_placed(s, p.kind, p.memory_id);
END;

-- Lists the owners that pass, through indexes, unless they hold more than 20,000 passages.
CREATE OR REPLACE FUNCTION memory_private.list_owners(INOUT s memory_private.scope)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    most CONSTANT integer := 20000;
    labels jsonb := memory_private.within(s.namespace, s.filter);
    owners bigint[];
    editions bigint[];
    size bigint;
BEGIN
    -- One statement for each way in, so that each has one index that it can use.
    IF s.session_id IS NOT NULL THEN
        owners := ARRAY(
            SELECT i.id FROM memory_private.session_turns(s.namespace, s.session_id) AS i
            WHERE memory_private.meets(s, i.session_id, i.metadata) LIMIT most + 1);
    ELSIF s.filter IS NOT NULL THEN
        owners := ARRAY(
            SELECT i.id FROM memory_private.item AS i
            WHERE i.metadata <> '{}' AND memory_private.within(i.namespace, i.metadata) @> labels
            LIMIT most + 1);
        labels := memory_private.within(s.namespace, s.filter - 'position');
        SELECT array_agg(e.id), sum(CASE WHEN s.filter ? 'position' THEN 1 ELSE e.passages END)
        INTO editions, size FROM memory_private.edition AS e
        WHERE memory_private.within(e.namespace, e.metadata) @> labels AND e.state = 'live'
            AND coalesce('document' = ANY(s.kinds), true);
    ELSE
        owners := ARRAY(
            SELECT i.id FROM memory_private.item AS i
            WHERE 'turn' = ANY(s.kinds) AND i.namespace = s.namespace AND i.kind = 'turn'
            UNION ALL
            SELECT i.id FROM memory_private.item AS i
            WHERE i.namespace = s.namespace AND i.kind NOT IN ('turn', 'document')
                AND i.kind = ANY(s.kinds)
            LIMIT most + 1);
        SELECT array_agg(e.id), sum(e.passages) INTO editions, size FROM memory_private.edition AS e
        WHERE 'document' = ANY(s.kinds) AND e.namespace = s.namespace AND e.state = 'live';
    END IF;
    IF coalesce(size, 0) + cardinality(owners) > most THEN
        RETURN;
    END IF;
    IF s.filtered AND coalesce(NOT s.kinds <@ '{turn,document}', true) THEN
        owners := owners || ARRAY(
            SELECT x.memory_id FROM memory_private.source AS x WHERE x.turn_id = ANY(owners)
            UNION ALL
            SELECT f.summary_id FROM memory_private.fact AS f
            WHERE f.namespace = s.namespace AND f.id = ANY(owners) AND f.summary_id IS NOT NULL);
    END IF;
    s.owners := owners || editions;
    s.size := coalesce(size, 0) + cardinality(owners);
END
$$;

CREATE OR REPLACE FUNCTION memory_private.scope_of(
    known memory_private.tenant, tenant text, session_id text, agent text, kinds text [],
    filter jsonb, as_of timestamptz, hidden bigint [], OUT s memory_private.scope
) LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    kind text;
    expected integer;
BEGIN
    s.namespace := tenant;
    s.agent := memory_private.checked_agent(agent);
    s.moment := memory_private.moment_of(memory_private.checked_time('as_of', as_of));
    s.session_id := CASE
        WHEN session_id IS NOT NULL THEN memory_private.checked_name('session_id', session_id) END;
    s.filter := nullif(memory_private.checked_object('filter', filter), '{}');
    s.filtered := s.session_id IS NOT NULL OR s.filter IS NOT NULL;
    s.size := coalesce(known.passages, 0);
    s.hidden := coalesce(hidden, '{}');
    IF known.document_passages > 0 THEN
        s.hidden := s.hidden || ARRAY(
            SELECT e.id FROM memory_private.edition AS e
            WHERE e.namespace = tenant AND e.state IN ('loading', 'stale'));
    END IF;
    IF kinds IS NOT NULL THEN
        s.kinds := '{}';
        FOREACH kind IN ARRAY kinds LOOP
            s.kinds := s.kinds || memory_private.checked_choice(
                'kind', kind, '{turn,episode,fact,preference,event,summary,document}');
        END LOOP;
    END IF;
    expected := ('document' = ANY(s.kinds))::integer * known.document_passages
        + ('turn' = ANY(s.kinds))::integer * (known.passages - known.document_passages);
    IF s.filtered OR expected < least(s.size / 4, 20000) THEN
        s := memory_private.list_owners(s);
    END IF;
END
$$;
