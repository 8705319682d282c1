-- A document goes through the realtime cell in small steps: split, embed, publish, and sweep of
-- the edition that it replaced. Publishing changes two rows, which makes the switch atomic.

CREATE OR REPLACE FUNCTION memory_private.retire_editions(
    tenant text, ids bigint [], since timestamptz
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM memory_private.drop_tasks(tenant, '{split,publish}', ids);
    UPDATE memory_private.edition AS e SET state = 'stale', body = ''
    WHERE e.namespace = tenant AND e.id = ANY(ids);
    INSERT INTO memory_private.task (namespace, step, ref, queued_at)
    SELECT tenant, 'sweep', unnest(ids), since;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.editions_of(
    tenant text, document text, reader text, wanted_state text
) RETURNS SETOF memory_private.edition LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT e.* FROM memory_private.edition AS e
    WHERE
        e.namespace = tenant AND e.document_id = document AND e.agent = reader
        AND e.state = wanted_state;
END;

CREATE OR REPLACE FUNCTION memory.add_document(
    namespace text, document_id text, content text, metadata jsonb DEFAULT NULL,
    agent text DEFAULT 'shared'
) RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := memory_private.authorized(namespace, true);
    document CONSTANT text := memory_private.checked_name('document_id', document_id);
    reader CONSTANT text := memory_private.checked_agent(agent);
    bytes CONSTANT bytea := convert_to(memory_private.checked_text(
        'content', memory_private.bounded('content', content, 134217728), 134217728), 'UTF8');
    labels CONSTANT jsonb := memory_private.checked_object('metadata', metadata, 16384)
        || jsonb_build_object('document_id', document);
    fingerprint CONSTANT bytea := sha256(sha256(bytes) || convert_to(labels::text, 'UTF8'));
    added CONSTANT timestamptz := clock_timestamp();
    live bytea;
    loading record;
    edition_id bigint;
BEGIN
    PERFORM memory_private.lock_tenant(tenant);
    SELECT e.digest INTO live FROM memory_private.editions_of(tenant, document, reader, 'live') AS e;
    SELECT e.id, e.digest INTO loading
    FROM memory_private.editions_of(tenant, document, reader, 'loading') AS e;
    IF coalesce(loading.digest, live) = fingerprint THEN
        RETURN false;
    ELSIF loading.id IS NOT NULL THEN
        PERFORM memory_private.retire_editions(tenant, ARRAY[loading.id], added);
    END IF;
    IF live IS DISTINCT FROM fingerprint THEN
        -- A first edition has nothing to replace, so its passages show as they come.
        INSERT INTO memory_private.edition AS e (
            namespace, id, document_id, agent, state, added_at, digest, metadata, body
        ) VALUES (
            tenant, nextval('memory_private.ids'), document, reader,
            CASE WHEN live IS NULL THEN 'live' ELSE 'loading' END, added, fingerprint, labels, bytes
        ) RETURNING e.id INTO edition_id;
        INSERT INTO memory_private.task (namespace, step, ref, queued_at)
        VALUES (tenant, 'split', edition_id, added);
    END IF;
    RETURN true;
END
$$;

COMMENT ON FUNCTION memory.add_document IS
'Stores a document for the realtime cell to split and embed. Returns false if it is unchanged. A new
version replaces the old one at a stroke once it is ready, and only changed passages are embedded.
Each passage''s metadata is the document''s, plus document_id and position.';

CREATE OR REPLACE FUNCTION memory_private.split_edition(tenant text, edition_id bigint)
RETURNS boolean LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    slice CONSTANT integer := 262144;
    draft record;
    ids bigint[];
BEGIN
    SELECT e.document_id, e.agent, e.state, e.added_at, e.passages, cut.passages AS texts,
        cut.consumed, e.split_bytes + slice >= length(e.body) AS is_last, t.next_ordinal
    INTO STRICT draft
    FROM memory_private.edition AS e, memory_private.tenant AS t,
        memory_private.py_split_document(
            substr(e.body, e.split_bytes + 1, slice), e.split_bytes + slice >= length(e.body)
        ) AS cut
    WHERE e.namespace = tenant AND e.id = edition_id AND t.namespace = tenant;

    WITH added AS (
        INSERT INTO memory_private.item (
            namespace, id, kind, agent, edition, seq, occurred_at, valid_from, recorded_at,
            importance, content
        )
        SELECT tenant, nextval('memory_private.ids'), 'document', draft.agent, edition_id,
            draft.passages + piece.n - 1, draft.added_at, draft.added_at, draft.added_at,
            memory_private.default_importance('document'), piece.content
        FROM unnest(draft.texts) WITH ORDINALITY AS piece (content, n)
        RETURNING id
    )
    SELECT array_agg(a.id) INTO ids FROM added AS a;
    PERFORM memory_private.index_items(tenant, ids, draft.added_at, (
        SELECT e.id FROM memory_private.editions_of(tenant, draft.document_id, draft.agent, 'live') e
        WHERE e.id <> edition_id));
    UPDATE memory_private.edition AS e SET
        split_bytes = e.split_bytes + draft.consumed,
        body = CASE WHEN draft.is_last THEN '' ELSE e.body END,
        passages = e.passages + cardinality(draft.texts),
        first_ordinal = coalesce(e.first_ordinal, draft.next_ordinal),
        last_ordinal = draft.next_ordinal + cardinality(draft.texts) - 1
    WHERE e.namespace = tenant AND e.id = edition_id;

    IF draft.is_last THEN
        PERFORM memory_private.drop_tasks(tenant, '{split}', ARRAY[edition_id]);
        INSERT INTO memory_private.task (namespace, step, ref, queued_at)
        SELECT tenant, 'publish', edition_id, draft.added_at WHERE draft.state = 'loading';
    END IF;
    RETURN true;
END
$$;

-- Waits for the edition's embeddings, but not for a passage that has failed.
CREATE OR REPLACE FUNCTION memory_private.publish_edition(tenant text, edition_id bigint)
RETURNS boolean LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    draft record;
BEGIN
    SELECT e.document_id, e.agent, e.added_at, e.first_ordinal, e.last_ordinal INTO STRICT draft
    FROM memory_private.edition AS e WHERE e.namespace = tenant AND e.id = edition_id;
    PERFORM FROM memory_private.task AS t
    WHERE t.namespace = tenant AND t.step = 'embed_bulk' AND t.attempts = 0
        AND t.ref BETWEEN draft.first_ordinal AND draft.last_ordinal AND t.queued_at <= draft.added_at
    LIMIT 1;
    IF FOUND THEN
        RETURN false;
    END IF;
    PERFORM memory_private.retire_editions(tenant, ARRAY(
        SELECT e.id FROM memory_private.editions_of(tenant, draft.document_id, draft.agent, 'live') e
    ), draft.added_at);
    UPDATE memory_private.edition AS e SET state = 'live'
    WHERE e.namespace = tenant AND e.id = edition_id;
    PERFORM memory_private.drop_tasks(tenant, '{publish}', ARRAY[edition_id]);
    PERFORM memory_private.queue_link(tenant, draft.added_at);
    RETURN true;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.sweep_edition(tenant text, edition_id bigint)
RETURNS boolean LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ids CONSTANT bigint[] := ARRAY(
        SELECT p.memory_id FROM memory_private.passage AS p WHERE p.owner = edition_id LIMIT 200);
BEGIN
    PERFORM memory_private.discard(tenant, ids);
    IF cardinality(ids) < 200 THEN
        UPDATE memory_private.edition AS e SET state = 'replaced'
        WHERE e.namespace = tenant AND e.id = edition_id;
        PERFORM memory_private.drop_tasks(tenant, '{sweep}', ARRAY[edition_id]);
    END IF;
    RETURN true;
END
$$;

-- A document passage stores no metadata of its own.
CREATE OR REPLACE FUNCTION memory_private.passage_metadata(
    tenant text, edition_id bigint, place bigint
) RETURNS jsonb LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        SELECT e.metadata || jsonb_build_object('position', place) FROM memory_private.edition AS e
        WHERE e.namespace = tenant AND e.id = edition_id);
END
$$;

CREATE OR REPLACE FUNCTION memory_private.metadata_of(item memory_private.item) RETURNS jsonb
LANGUAGE sql STABLE
RETURN CASE
    WHEN item.edition IS NULL THEN item.metadata
    ELSE memory_private.passage_metadata(item.namespace, item.edition, item.seq)
END;
