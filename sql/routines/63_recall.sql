CREATE OR REPLACE FUNCTION memory_private.checked_embedding(
    given @extschema:vector@.vector, width integer
) RETURNS @extschema:vector@.halfvec LANGUAGE sql
RETURN CASE
    WHEN @extschema:vector@.vector_dims(given) <> width
        THEN
            memory_private.refuse(
                given, '22023', format(
                    'query_embedding has %s dimensions, and the model has %s',
                    @extschema:vector@.vector_dims(given), width
                )
            )
    WHEN @extschema:vector@.vector_norm(given) = 0
        THEN memory_private.refuse(given, '22023', 'query_embedding must not be the zero vector')
    ELSE @extschema:vector@.l2_normalize(given)
END::@extschema:vector@.halfvec;

CREATE OR REPLACE FUNCTION memory_private.weights_of(ranking text) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    weights jsonb;
BEGIN
    SELECT r.weights INTO weights FROM memory.rankings AS r WHERE r.name = ranking COLLATE "C";
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('unknown ranking %s', memory_private.shown(ranking)),
            HINT = 'The view memory.rankings lists them.';
    END IF;
    RETURN weights;
END
$$;

-- Read your writes: what the cell has not indexed yet is ranked from its text. Returns those
-- memories, and the namespace's speakers with theirs added.
CREATE OR REPLACE FUNCTION memory_private.unindexed(
    s memory_private.scope, zone text, INOUT speakers text [], OUT memories text
) LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    SELECT json_agg(memory_private.for_engine(i, zone)),
        (speakers || array_agg(DISTINCT i.speaker)
            FILTER (WHERE i.speaker IS NOT NULL AND i.speaker <> ALL(speakers)))[:200]
    INTO memories, speakers
    FROM memory_private.task AS t, memory_private.item_at(s.namespace, t.ref) AS i
    WHERE t.namespace = s.namespace AND t.step = 'index' AND memory_private.admits_item(s, i);
END
$$;

-- The k best memories. STABLE, so that every step reads one snapshot: a turn cannot slip between
-- the queue and the index, nor a document between two editions.
CREATE OR REPLACE FUNCTION memory_private.search(
    tenant text, query text, k integer, session_id text, agent text, kinds text [], filter jsonb,
    as_of timestamptz, ranking text, query_embedding @extschema:vector@.vector, hidden bigint []
) RETURNS memory_private.hit [] LANGUAGE plpgsql STABLE
SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    spec CONSTANT text := memory_private.setting('embedder');
    weighted CONSTANT jsonb := memory_private.weights_of(ranking);
    weights CONSTANT text := weighted;
    known memory_private.tenant;
    s memory_private.scope;
    q memory_private.question;
    postings bytea[];
    read record;
    pool record;
    pending text;
    has_pending boolean;
    has_facts boolean;
    wanted integer := k;
    ranked memory_private.hit[];
    hits memory_private.hit[];
BEGIN
    SELECT * INTO known FROM memory_private.tenant AS t WHERE t.namespace = tenant;
    known.speakers := coalesce(known.speakers, '{}');
    s := memory_private.scope_of(known, tenant, session_id, agent, kinds, filter, as_of, hidden);
    SELECT
        EXISTS (
            SELECT FROM memory_private.task AS t WHERE t.namespace = tenant AND t.step = 'index'),
        EXISTS (SELECT FROM memory_private.fact AS f WHERE f.namespace = tenant)
    INTO has_pending, has_facts;
    IF has_pending THEN
        SELECT * INTO known.speakers, pending
        FROM memory_private.unindexed(s, known.timezone, known.speakers);
    END IF;

    read := memory_private.py_read_query(
        query, known.speakers, weights, CASE WHEN query_embedding IS NULL THEN spec END);
    q.wording := query;
    q.asked_at := date_part('epoch', coalesce(as_of, clock_timestamp()));
    q.timezone := memory_private.zone_of(NULL, known.timezone);
    q.model := spec::jsonb -> 'id';
    q.width := spec::jsonb -> 'width';
    q.passages := coalesce(known.passages, 0);
    q.words := coalesce(known.words, 0);
    q.embedding := coalesce(
        read.embedding::@extschema:vector@.halfvec,
        memory_private.checked_embedding(query_embedding, q.width));
    postings := ARRAY(
        SELECT (
            SELECT coalesce(string_agg(b.entries, '' ORDER BY b.first_ordinal), '')
            FROM memory_private.posting AS b WHERE b.namespace = tenant AND b.term = asked.term)
        FROM unnest(read.terms) AS asked (term));

    LOOP
        wanted := wanted + CASE WHEN has_facts THEN 2 ELSE 0 END;
        pool := memory_private.pool(
            s, q, postings, greatest(40, 2 * wanted),
            (weighted -> 'recency')::double precision >= 0.1);
        ranked := memory_private.py_rank(
            query, known.speakers, weights, q.asked_at, q.timezone, postings, q.passages,
            q.words, pool.traits, pool.cosines, pending, wanted);
        hits := CASE
            WHEN has_facts THEN memory_private.settle(s, q, ranked, ranking <> 'classic')
            ELSE ranked
        END;
        EXIT WHEN cardinality(hits) >= k OR (pool.whole AND cardinality(ranked) < wanted);
        wanted := wanted * 4;
    END LOOP;
    RETURN hits[:k];
END
$$;

CREATE OR REPLACE FUNCTION memory_private.present(
    tenant text, hits memory_private.hit [], recall_id uuid, reader text, moment timestamptz
) RETURNS SETOF memory.recalled LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT
        present.recall_id,
        i.id,
        i.kind,
        coalesce(
            h.content, (SELECT x.content FROM memory_private.excerpt(tenant, h.ordinal) AS x),
            i.content
        ) AS content,
        h.score,
        i.role,
        i.speaker,
        i.session_id,
        i.occurred_at,
        memory_private.origin_of(tenant, i.id, i.event_id) AS event_ids,
        exists(
            SELECT FROM memory_private.outdated_by(tenant, i.id, i.kind, reader, moment)
        ) AS superseded,
        memory_private.metadata_of(i) AS metadata,
        h.signals
    FROM unnest(hits) AS h, memory_private.item_at(tenant, h.id) AS i
    WHERE i.state <> 'erased';
END;

-- Returns NULL, and logs nothing, where nothing can be written or logging is off.
CREATE OR REPLACE FUNCTION memory_private.log_recall(
    tenant text, session text, reader text, question text, options jsonb,
    hits memory_private.hit []
) RETURNS uuid LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    recall_id CONSTANT uuid := gen_random_uuid();
BEGIN
    IF current_setting('transaction_read_only')::boolean
        OR NOT memory_private.setting('log_recalls')::boolean THEN
        RETURN NULL;
    END IF;
    INSERT INTO memory_private.recall_log (
        namespace, id, asked_at, session_id, agent, caller, query, arguments, memory_ids, ordinals,
        scores, signals
    )
    SELECT tenant, recall_id, clock_timestamp(), session, coalesce(reader, 'shared'),
        memory_private.caller(), question, jsonb_strip_nulls(options),
        coalesce(array_agg(h.id), '{}'), coalesce(array_agg(h.ordinal), '{}'),
        coalesce(array_agg(h.score), '{}'), coalesce(array_agg(h.signals), '{}')
    FROM unnest(hits) AS h;
    RETURN recall_id;
END
$$;

CREATE OR REPLACE FUNCTION memory.recall(
    namespace text, query text, k integer DEFAULT 10, session_id text DEFAULT NULL,
    agent text DEFAULT 'shared', kinds text [] DEFAULT NULL, filter jsonb DEFAULT NULL,
    as_of timestamptz DEFAULT NULL, ranking text DEFAULT 'default',
    query_embedding @extschema:vector@.vector DEFAULT NULL
) RETURNS SETOF memory.recalled ROWS 10
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := memory_private.authorized(namespace, false);
    moment CONSTANT timestamptz := memory_private.moment_of(as_of);
    hits CONSTANT memory_private.hit[] := memory_private.search(
        tenant, memory_private.checked_text('query', query),
        memory_private.checked_count('k', k, 10, 1, 1000), session_id, agent, kinds, filter, as_of,
        coalesce(ranking, 'default'), query_embedding, NULL);
    recall_id CONSTANT uuid := memory_private.log_recall(
        tenant, session_id, agent, query, jsonb_build_object(
            'k', k, 'kinds', kinds, 'filter', filter, 'as_of', as_of, 'ranking', ranking), hits);
BEGIN
    RETURN QUERY
    SELECT * FROM memory_private.present(tenant, hits, recall_id, agent, moment);
END
$$;

COMMENT ON FUNCTION memory.recall IS
'The k memories that best answer a query, best first. session_id, kinds and filter (containment on
metadata) apply before ranking, and as_of answers as of that moment. signals gives each signal''s
share of the score. The call is logged under recall_id, which is NULL if read-only.';
