-- The pool that the scorer ranks: all of a small scope, or the best of a large one by meaning, by
-- words and by date, each with the turns around it.

CREATE OR REPLACE FUNCTION memory_private.best_by_words(
    s memory_private.scope, q memory_private.question, postings bytea [], wanted integer
) RETURNS integer [] LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    depth integer := wanted * CASE WHEN s.filtered THEN 12 ELSE 1 END;
    ranked integer[];
    ordinals integer[];
BEGIN
    LOOP
        -- After the first `depth` come the sole holders of a term, which are always wanted.
        ranked := memory_private.py_best_by_words(postings, q.passages, q.words, depth, NULL);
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

-- "What did I do on Friday?" shares little with its answer but the date. People tell of things
-- afterwards, so a period runs on for two days. A long one narrows little, and is read in part.
CREATE OR REPLACE FUNCTION memory_private.best_by_date(
    s memory_private.scope, q memory_private.question, wanted integer
) RETURNS integer [] LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    query CONSTANT @extschema:vector@.halfvec := q.embedding;
    query_model CONSTANT bigint := q.model;
BEGIN
    RETURN ARRAY(
        SELECT best.ordinal
        FROM memory_private.py_periods(q.wording, q.asked_at, q.timezone) AS period, LATERAL (
            SELECT said.ordinal FROM (
                SELECT p.ordinal, memory_private.cosine(p.model, p.embedding, query_model, query)
                FROM memory_private.passage AS p
                WHERE p.namespace = s.namespace AND p.owner = p.memory_id
                    AND p.valid_from >= to_timestamp(period.first_hour * 3600)
                    AND p.valid_from < to_timestamp((period.end_hour + 48) * 3600)
                ORDER BY p.valid_from LIMIT 1000
            ) AS said
            ORDER BY -said.cosine LIMIT wanted
        ) AS best);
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
    s memory_private.scope, q memory_private.question, postings bytea [], wanted integer,
    with_latest boolean
) RETURNS integer [] LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    listed record;
    seeds integer[];
BEGIN
    IF s.owners IS NULL THEN
        seeds := memory_private.nearest(s, q, wanted)
            || memory_private.best_by_words(s, q, postings, wanted);
    ELSE
        listed := memory_private.scan(s, q, wanted);
        seeds := listed.nearest || memory_private.py_best_by_words(
            postings, q.passages, q.words, wanted, listed.members);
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
    seeds := seeds || memory_private.best_by_date(s, q, wanted);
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
    s memory_private.scope, q memory_private.question, postings bytea [], seeds integer,
    with_latest boolean, OUT traits bytea, OUT cosines bytea, OUT whole boolean
) LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    query CONSTANT @extschema:vector@.halfvec := q.embedding;
    query_model CONSTANT bigint := q.model;
    ordinals integer[];
BEGIN
    whole := s.size <= greatest(3000, 4 * seeds);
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
            ordinals := memory_private.shortlist(s, q, postings, seeds, with_latest);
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
