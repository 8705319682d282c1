-- The passages of a scope that are nearest to a query in meaning.

-- NaN for a passage that has no vector of the query's model: two models are never compared.
CREATE OR REPLACE FUNCTION memory_private.cosine(
    model bigint, embedding @extschema:vector@.halfvec, query_model bigint,
    query @extschema:vector@.halfvec
) RETURNS double precision LANGUAGE sql IMMUTABLE
RETURN coalesce(
    CASE WHEN model = query_model THEN @extschema:vector@.inner_product(embedding, query) END, 'NaN'
);

CREATE OR REPLACE FUNCTION memory_private.nearest_in_graph(
    s memory_private.scope, q memory_private.question, wanted integer
) RETURNS integer [] LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET enable_sort = off SET "hnsw.iterative_scan" = relaxed_order SET "hnsw.ef_search" = 200 AS $$
DECLARE
    graph_id bigint;
    ordinals integer[];
BEGIN
    SELECT g.id INTO graph_id FROM memory_private.graph AS g
    WHERE g.namespace = s.namespace AND g.model = q.model;
    IF FOUND THEN
        -- A larger graph needs a wider search, and so does a filter, whose best lie further out.
        -- The SET clause puts the caller's value back.
        PERFORM set_config('hnsw.ef_search', least(
            200 + q.passages / CASE WHEN s.filtered THEN 3000 ELSE 4500 END, 1000)::text, true);
        -- A partial index is chosen only for a literal predicate.
        EXECUTE format($query$
            SELECT ARRAY(
                SELECT p.ordinal FROM memory_private.passage AS p
                WHERE p.graph = %s AND p.namespace = ($1).namespace
                    AND memory_private.admits_passage($1, p)
                ORDER BY p.embedding::@extschema:vector@.halfvec(%s)
                    OPERATOR(@extschema:vector@.<#>) $2
                LIMIT %s)
            $query$, graph_id, q.width, wanted)
        INTO ordinals USING s, q.embedding;
    END IF;
    RETURN ordinals;
END
$$;

-- The nearest passages of a scope by an exact scan, and the ordinals of all that it has.
CREATE OR REPLACE FUNCTION memory_private.scan(
    s memory_private.scope, q memory_private.question, wanted integer,
    OUT nearest integer [], OUT members bytea
) LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    query CONSTANT @extschema:vector@.halfvec := q.embedding;
    query_model CONSTANT bigint := q.model;
BEGIN
    WITH measured AS MATERIALIZED (
        SELECT p.ordinal, memory_private.cosine(p.model, p.embedding, query_model, query) AS cosine
        FROM memory_private.scoped(s) AS p
    )
    SELECT ARRAY(SELECT m.ordinal FROM measured AS m ORDER BY -m.cosine LIMIT wanted),
        (SELECT coalesce(string_agg(int4send(m.ordinal), ''), '') FROM measured AS m)
    INTO nearest, members;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.nearest(
    s memory_private.scope, q memory_private.question, wanted integer
) RETURNS integer [] LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    query CONSTANT @extschema:vector@.halfvec := q.embedding;
    query_model CONSTANT bigint := q.model;
    signs CONSTANT bit varying := @extschema:vector@.binary_quantize(query);
    linked integer[];
    unlinked integer[];
    ordinals integer[];
BEGIN
    IF query IS NULL THEN
        RETURN '{}';
    END IF;
    linked := memory_private.nearest_in_graph(s, q, wanted);
    unlinked := ARRAY(
        SELECT p.ordinal FROM memory_private.passage AS p
        WHERE p.namespace = s.namespace AND p.model = query_model AND p.graph IS NULL
            AND p.bits IS NOT NULL
        ORDER BY @extschema:vector@.hamming_distance(p.bits, signs) LIMIT 8 * wanted);
    ordinals := CASE WHEN unlinked = '{}' THEN coalesce(linked, '{}') ELSE ARRAY(
        SELECT p.ordinal FROM memory_private.passage AS p
        WHERE p.namespace = s.namespace AND p.ordinal = ANY(linked || unlinked)
            AND memory_private.admits_passage(s, p)
        ORDER BY -memory_private.cosine(p.model, p.embedding, query_model, query) LIMIT wanted
    ) END;
    IF cardinality(ordinals) = wanted
        OR (linked IS NULL AND cardinality(unlinked) < 8 * wanted) THEN
        RETURN ordinals;
    END IF;
    -- The scope is so narrow that it starved the approximate search.
    RETURN (memory_private.scan(s, q, wanted)).nearest;
END
$$;
