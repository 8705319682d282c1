CREATE OR REPLACE FUNCTION memory.embed(content text, as_query boolean DEFAULT TRUE)
RETURNS @extschema:vector@.vector
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN (memory_private.py_embed(
    memory_private.setting('embedder'),
    ARRAY[coalesce(
        memory_private.bounded('content', content, 4194304), memory_private.missing('content')
    )],
    coalesce(as_query, TRUE)
))[1]::@extschema:vector@.vector;

COMMENT ON FUNCTION memory.embed IS
'The unit vector of a text under the current model, which reads only as much as fits its window.
as_query matters only for a model that tells queries from passages.';

-- Embeds claimed passages. No row is locked during the model call, and none is waited for after
-- it: a passage that was erased or changed meanwhile is simply not written.
CREATE OR REPLACE FUNCTION memory_private.embed_passages(
    tenant text, lane memory_private.step, refs bigint [], since timestamptz
) RETURNS boolean LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    spec CONSTANT text := memory_private.setting('embedder');
    ordinals integer[];
    owners bigint[];
    texts text[];
    vectors @extschema:vector@.halfvec[];
    written bigint[];
BEGIN
    SELECT array_agg(p.ordinal), array_agg(p.memory_id), array_agg(coalesce(x.content, i.content))
    INTO ordinals, owners, texts
    FROM unnest(refs) AS wanted (ref),
        memory_private.passage_at(tenant, wanted.ref::integer) AS p,
        memory_private.excerpt(tenant, p.ordinal) AS x,
        memory_private.item_at(tenant, p.memory_id) AS i;
    vectors := memory_private.py_embed(spec, texts, false)::@extschema:vector@.halfvec[];

    -- set_embedder holds the conflicting lock, so what is read next is the model that will stand.
    LOCK TABLE memory_private.passage IN ROW EXCLUSIVE MODE;
    IF spec <> memory_private.setting('embedder') THEN
        RETURN false;
    END IF;
    WITH changed AS (
        UPDATE memory_private.passage AS p SET
            model = (spec::jsonb ->> 'id')::bigint,
            graph = NULL,
            embedding = vectors[array_position(ordinals, p.ordinal)],
            bits = @extschema:vector@.binary_quantize(vectors[array_position(ordinals, p.ordinal)])
        WHERE p.ctid = ANY(ARRAY(
            SELECT free.ctid FROM memory_private.passage AS free
            WHERE free.namespace = tenant AND free.ordinal = ANY(ordinals)
                AND free.memory_id = owners[array_position(ordinals, free.ordinal)]
            FOR UPDATE SKIP LOCKED
        ))
        RETURNING p.ordinal
    )
    SELECT array_agg(c.ordinal) INTO written FROM changed AS c;
    PERFORM memory_private.drop_tasks(tenant, ARRAY[lane], written);
    PERFORM memory_private.queue_link(tenant, since);
    RETURN written IS NOT NULL;
END
$$;

CREATE OR REPLACE FUNCTION memory.fetch_model() RETURNS integer
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN memory_private.py_fetch_model(memory_private.setting('embedder'));

COMMENT ON FUNCTION memory.fetch_model IS
'Downloads the current embedding model to the server if it is not there, and returns its
dimensions. Run it after CREATE EXTENSION, and after a restore onto another machine.';

CREATE OR REPLACE FUNCTION memory.set_embedder(
    name text, runtime text DEFAULT NULL, options jsonb DEFAULT NULL
) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    spec CONSTANT jsonb := memory_private.checked_options(
        options, '{base_url,key_env,query_prefix,passage_prefix,pooling,dimensions,timeout}'
    ) || jsonb_build_object(
        'name', memory_private.checked_name('name', name),
        'runtime', memory_private.checked_choice(
            'runtime',
            coalesce(
                runtime,
                CASE WHEN name LIKE 'Xenova/%' THEN 'onnx' ELSE 'sentence-transformers' END),
            '{onnx,sentence-transformers,openai}'));
    width CONSTANT integer := memory_private.py_fetch_model(spec::text);
    same_vectors CONSTANT text[] := '{id,width,key_env,timeout}';
    previous jsonb;
BEGIN
    IF width > 3072 THEN
        RAISE program_limit_exceeded USING
            MESSAGE = format('model %s has %s dimensions, and the limit is 3072', name, width);
    END IF;
    -- Waits out the cells' writes. Staging and recall go on.
    LOCK TABLE memory_private.passage IN SHARE ROW EXCLUSIVE MODE;
    previous := memory_private.setting('embedder');
    IF previous - same_vectors = spec - same_vectors AND (previous -> 'width')::integer = width THEN
        PERFORM memory_private.store_setting(
            'embedder', (spec || jsonb_build_object('id', previous -> 'id', 'width', width))::text);
        RETURN;
    END IF;
    PERFORM memory_private.store_setting('embedder', (
        spec || jsonb_build_object('id', nextval('memory_private.ids'), 'width', width))::text);
    DELETE FROM memory_private.task AS t WHERE t.step IN ('embed', 'embed_bulk');
    INSERT INTO memory_private.task (namespace, step, ref, queued_at)
    SELECT p.namespace, 'embed_bulk', p.ordinal, now() FROM memory_private.passage AS p;
END
$$;

COMMENT ON FUNCTION memory.set_embedder IS
'Fetches an embedding model and switches to it. runtime is onnx, sentence-transformers or openai;
options may hold base_url, key_env, query_prefix, passage_prefix, pooling, dimensions and timeout.
The realtime cell embeds everything again in the background, and until a passage''s turn comes it is
found by its words.';
