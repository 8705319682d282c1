-- The latest facts, and the latest turns, that mention an entity: at most `most` of each.
CREATE OR REPLACE FUNCTION memory_private.mentioning(
    s memory_private.scope, wanted_key text, most integer
) RETURNS TABLE (id bigint, is_fact boolean, occurred_at timestamptz, name text) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT latest.* FROM unnest(ARRAY[TRUE, FALSE]) AS sort (is_fact), LATERAL (
        SELECT m.memory_id, m.is_fact, m.occurred_at, m.name
        FROM memory_private.mention AS m, memory_private.item_at((s).namespace, m.memory_id) AS i
        WHERE
            m.namespace = (s).namespace AND m.entity_key = wanted_key AND m.is_fact = sort.is_fact
            AND m.agent IN ('shared', (s).agent) AND memory_private.may_show(s, i)
        ORDER BY m.occurred_at DESC, m.memory_id DESC LIMIT most
    ) AS latest;
END;

CREATE OR REPLACE FUNCTION memory_private.recent_entities(tenant text, reader text)
RETURNS SETOF text LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT lately.entity_key FROM (
        SELECT m.entity_key, m.occurred_at FROM memory_private.mention AS m
        WHERE m.namespace = tenant AND m.agent IN ('shared', reader)
        ORDER BY m.occurred_at DESC LIMIT 100
    ) AS lately
    GROUP BY lately.entity_key
    ORDER BY max(lately.occurred_at) DESC, lately.entity_key ASC LIMIT 5;
END;

CREATE OR REPLACE FUNCTION memory.related(
    namespace text, entity text DEFAULT NULL, hops integer DEFAULT 2, k integer DEFAULT 10,
    agent text DEFAULT 'shared'
) RETURNS SETOF memory.reached
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fan_out CONSTANT integer := 25;
    tenant CONSTANT text := memory_private.authorized(namespace, false);
    s CONSTANT memory_private.scope :=
        memory_private.scope_of(NULL, tenant, NULL, agent, NULL, NULL, NULL, NULL);
    wanted CONSTANT integer := memory_private.checked_count('k', k, 10, 1, 1000);
    frontier text[];
    visited text[] := '{}';
    reached memory.reached[] := '{}';
BEGIN
    IF entity IS NOT NULL THEN
        frontier := ARRAY[memory_private.py_entity_key(
            memory_private.checked_text('entity', entity, 4096))];
    ELSE
        frontier := ARRAY(SELECT memory_private.recent_entities(tenant, s.agent));
    END IF;
    FOR hop IN 1..memory_private.checked_count('hops', hops, 2, 1, 3) LOOP
        visited := visited || frontier;
        WITH met AS (
            SELECT DISTINCT ON (m.id) m.*
            FROM unnest(frontier) AS here (key),
                memory_private.mentioning(s, here.key, greatest(fan_out, wanted)) AS m
            WHERE m.id NOT IN (SELECT r.id FROM unnest(reached) AS r)
            ORDER BY m.id, m.name
        )
        SELECT
            reached || ARRAY(
                SELECT ROW(m.id, NULL, NULL, m.name, hop, m.occurred_at, NULL)::memory.reached
                FROM met AS m ORDER BY m.is_fact DESC, m.occurred_at DESC, m.id),
            ARRAY(
                SELECT other.entity_key FROM memory_private.mention AS other
                WHERE other.memory_id = ANY(ARRAY(SELECT m.id FROM met AS m WHERE m.is_fact))
                    AND other.entity_key <> ALL(visited)
                GROUP BY other.entity_key ORDER BY max(other.occurred_at) DESC, other.entity_key
                LIMIT fan_out)
        INTO reached, frontier;
        EXIT WHEN cardinality(reached) >= wanted;
    END LOOP;
    RETURN QUERY
    SELECT i.id, i.kind, i.content, r.entity, r.hops, r.occurred_at,
        memory_private.origin_of(tenant, i.id, i.event_id)
    FROM unnest(reached[:wanted]) AS r, memory_private.item_at(tenant, r.id) AS i;
END
$$;

COMMENT ON FUNCTION memory.related IS
'Memories reached through the entity graph, nearest first. Hop 1 is what mentions the entity; each
further hop (at most 3) follows the facts that hold, to at most 25 more entities. With no entity it
starts from the five mentioned last.';
