-- The pool that the scorer ranks: all of a small scope, or the best of a large one by meaning and
-- by words, each with the turns around it.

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
        -- A larger graph needs a wider search. The SET clause puts the caller's value back.
        PERFORM set_config('hnsw.ef_search', least(200 + q.passages / 1000, 1000)::text, true);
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

CREATE OR REPLACE FUNCTION memory_private.best_by_words(
    s memory_private.scope, q memory_private.question, wanted integer
) RETURNS integer [] LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    depth integer := wanted * CASE WHEN s.filtered THEN 12 ELSE 1 END;
    ranked integer[];
    ordinals integer[];
BEGIN
    LOOP
        -- After the first `depth` come the sole holders of a term, which are always wanted.
        ranked := memory_private.py_best_by_words(q.postings, q.passages, q.words, depth, NULL);
        ordinals := ARRAY(
            SELECT p.ordinal
            FROM unnest(ranked[:depth]) AS best (ordinal),
                memory_private.passage_at(s.namespace, best.ordinal) AS p
            WHERE memory_private.admits_passage(s, p) LIMIT wanted);
        EXIT WHEN cardinality(ordinals) >= wanted / 2 OR cardinality(ranked) < depth;
        depth := depth * 12;
    END LOOP;
    RETURN ordinals || ranked[depth + 1:];
END
$$;

-- The two passages before and the two after a turn's passage, in its session.
CREATE OR REPLACE FUNCTION memory_private.neighbours(p memory_private.passage)
RETURNS TABLE (ordinal integer) LANGUAGE sql STABLE
BEGIN ATOMIC
    (
        SELECT n.ordinal FROM memory_private.passage AS n
        WHERE
            n.thread = p.thread
            AND (n.valid_from, n.seq, n.ordinal) < (p.valid_from, p.seq, p.ordinal)
        ORDER BY n.valid_from DESC, n.seq DESC, n.ordinal DESC LIMIT 2
    )
    UNION ALL
    (
        SELECT n.ordinal FROM memory_private.passage AS n
        WHERE
            n.thread = p.thread
            AND (n.valid_from, n.seq, n.ordinal) > (p.valid_from, p.seq, p.ordinal)
        ORDER BY n.valid_from, n.seq, n.ordinal LIMIT 2
    );
END;

CREATE OR REPLACE FUNCTION memory_private.shortlist(
    s memory_private.scope, q memory_private.question, wanted integer, with_latest boolean
) RETURNS integer [] LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    listed record;
    seeds integer[];
BEGIN
    IF s.owners IS NULL THEN
        seeds := memory_private.nearest(s, q, wanted) || memory_private.best_by_words(s, q, wanted);
    ELSE
        listed := memory_private.scan(s, q, wanted);
        seeds := listed.nearest || memory_private.py_best_by_words(
            q.postings, q.passages, q.words, wanted, listed.members);
    END IF;
    IF with_latest OR cardinality(seeds) < wanted THEN
        seeds := seeds || ARRAY(
            SELECT latest.ordinal FROM (
                SELECT p.ordinal, p.valid_from FROM memory_private.scoped(s) AS p
                WHERE s.owners IS NOT NULL
                UNION ALL (
                    SELECT p.ordinal, p.valid_from FROM memory_private.passage AS p
                    WHERE s.owners IS NULL AND p.namespace = s.namespace
                        AND memory_private.admits_passage(s, p)
                    ORDER BY p.ordinal DESC LIMIT greatest(3000, wanted))
            ) AS latest
            ORDER BY latest.valid_from DESC LIMIT wanted);
    END IF;
    -- A fact counts as one more passage of the turn that it came from, so that turn comes along.
    seeds := seeds || ARRAY(
        SELECT turn.ordinal
        FROM memory_private.passage AS p, memory_private.item_at(s.namespace, p.memory_id) AS fact,
            LATERAL (
                SELECT x.ordinal FROM memory_private.passages_of(NULL, fact.anchor) AS x LIMIT 4
            ) AS turn
        WHERE p.namespace = s.namespace AND p.ordinal = ANY(seeds)
            AND p.kind IN ('fact', 'preference', 'event'));
    RETURN seeds || ARRAY(
        SELECT n.ordinal FROM memory_private.passage AS p, memory_private.neighbours(p) AS n
        WHERE p.namespace = s.namespace AND p.ordinal = ANY(seeds) AND p.kind = 'turn');
END
$$;

CREATE OR REPLACE FUNCTION memory_private.pool(
    s memory_private.scope, q memory_private.question, seeds integer, with_latest boolean,
    OUT traits bytea, OUT cosines bytea, OUT whole boolean
) LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    query CONSTANT @extschema:vector@.halfvec := q.embedding;
    query_model CONSTANT bigint := q.model;
    ordinals integer[];
BEGIN
    whole := s.size <= greatest(1500, 4 * seeds);
    IF whole AND s.owners IS NULL THEN
        -- The common case has a plan of its own, with nothing between the index and the sums.
        SELECT string_agg(p.traits, ''), string_agg(
            float8send(memory_private.cosine(p.model, p.embedding, query_model, query)), '')
        INTO traits, cosines FROM memory_private.passage AS p
        WHERE p.namespace = s.namespace AND memory_private.admits_passage(s, p);
    ELSE
        IF whole THEN
            ordinals := ARRAY(SELECT p.ordinal FROM memory_private.scoped(s) AS p);
        ELSE
            ordinals := memory_private.shortlist(s, q, seeds, with_latest);
        END IF;
        SELECT string_agg(p.traits, ''), string_agg(
            float8send(memory_private.cosine(p.model, p.embedding, query_model, query)), '')
        INTO traits, cosines FROM memory_private.passage AS p
        WHERE p.namespace = s.namespace AND p.ordinal = ANY(ordinals)
            AND (whole OR memory_private.admits_passage(s, p));
    END IF;
    traits := coalesce(traits, '');
    cosines := coalesce(cosines, '');
END
$$;
