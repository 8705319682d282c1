-- A document goes through the realtime cell in small steps: split, embed, publish, and sweep of
-- the edition that it replaced. Publishing changes two rows, which makes the switch atomic.

CREATE OR REPLACE FUNCTION memory_private.retire_editions(
    tenant text, ids bigint[], since timestamptz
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

-- The digest of what a document is or is about to become, or NULL if there is no such document.
CREATE OR REPLACE FUNCTION memory_private.latest_digest(draft memory_private.edition) RETURNS bytea
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (
        SELECT e.digest
        FROM unnest('{loading,live}'::text[]) WITH ORDINALITY AS wanted (state, place),
            memory_private.editions_of(
                draft.namespace, draft.document_id, draft.agent, wanted.state) AS e
        ORDER BY wanted.place LIMIT 1);
END
$$;

-- Returns false if someone else has just added a first edition of the document.
CREATE OR REPLACE FUNCTION memory_private.queue_edition(draft memory_private.edition, born text)
RETURNS boolean LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    WITH added AS (
        INSERT INTO memory_private.edition AS e (
            namespace, id, document_id, agent, state, added_at, digest, metadata, body
        ) VALUES (
            draft.namespace, nextval('memory_private.ids'), draft.document_id, draft.agent, born,
            draft.added_at, draft.digest, draft.metadata, draft.body
        ) ON CONFLICT DO NOTHING
        RETURNING e.id
    )
    INSERT INTO memory_private.task (namespace, step, ref, queued_at)
    SELECT draft.namespace, 'split', a.id, draft.added_at FROM added AS a;
    RETURN FOUND;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.revise_document(draft memory_private.edition)
RETURNS boolean LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    latest bytea;
BEGIN
    PERFORM memory_private.lock_tenant(draft.namespace);
    IF memory_private.latest_digest(draft) = draft.digest THEN
        RETURN false;
    END IF;
    PERFORM memory_private.retire_editions(draft.namespace, ARRAY(
        SELECT e.id FROM memory_private.editions_of(
            draft.namespace, draft.document_id, draft.agent, 'loading') AS e
    ), draft.added_at);
    latest := memory_private.latest_digest(draft);
    IF latest IS NULL THEN  -- it was erased while we waited for the lock
        RETURN CASE WHEN memory_private.queue_edition(draft, 'live') THEN true
            ELSE memory_private.revise_document(draft) END;
    ELSIF latest <> draft.digest THEN
        PERFORM memory_private.queue_edition(draft, 'loading');
    END IF;
    RETURN true;
END
$$;

-- Only a new version takes the namespace's lock, so a long transaction that loads documents holds
-- up neither the cells nor other loaders.
CREATE OR REPLACE FUNCTION memory.add_document(
    namespace text, document_id text, content text, metadata jsonb DEFAULT NULL,
    agent text DEFAULT 'shared'
) RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    draft memory_private.edition;
    latest bytea;
BEGIN
    draft.namespace := memory_private.authorized(namespace, true);
    draft.document_id := memory_private.checked_name('document_id', document_id);
    draft.agent := memory_private.checked_agent(agent);
    draft.body := convert_to(memory_private.checked_text('content', content, 134217728), 'UTF8');
    draft.metadata := memory_private.checked_object('metadata', metadata, 16384) - 'position'
        || jsonb_build_object('document_id', document_id);
    draft.digest := sha256(sha256(draft.body) || convert_to(draft.metadata::text, 'UTF8'));
    draft.added_at := clock_timestamp();
    latest := memory_private.latest_digest(draft);
    IF latest = draft.digest THEN
        RETURN false;
    ELSIF latest IS NULL THEN
        -- A first edition has nothing to replace, so its passages show as they come.
        IF memory_private.queue_edition(draft, 'live') THEN
            RETURN true;
        END IF;
    END IF;
    RETURN memory_private.revise_document(draft);
END
$$;

COMMENT ON FUNCTION memory.add_document IS
'Stores a document for the realtime cell to split and embed. Returns false if it is unchanged. A new
version replaces the old one at a stroke once it is ready, and only changed passages are embedded.
Each passage''s metadata is the document''s, plus document_id and position.';

-- Adds and indexes an edition's next passages. A NULL leaves its position empty.
CREATE OR REPLACE FUNCTION memory_private.append_passages(
    tenant text, edition_id bigint, texts text[], is_last boolean, since timestamptz
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    draft record;
    ids bigint[];
BEGIN
    SELECT e.document_id, e.agent, e.state, e.added_at, e.passages, t.next_ordinal INTO STRICT draft
    FROM memory_private.edition AS e, memory_private.tenant AS t
    WHERE e.namespace = tenant AND e.id = edition_id AND t.namespace = tenant;
    WITH added AS (
        INSERT INTO memory_private.item (
            namespace, id, kind, agent, edition, seq, occurred_at, valid_from, recorded_at,
            importance, content
        )
        SELECT tenant, nextval('memory_private.ids'), 'document', draft.agent, edition_id,
            draft.passages + piece.n - 1, draft.added_at, draft.added_at, draft.added_at,
            memory_private.default_importance('document'), piece.content
        FROM unnest(texts) WITH ORDINALITY AS piece (content, n) WHERE piece.content IS NOT NULL
        RETURNING id
    )
    SELECT array_agg(a.id) INTO ids FROM added AS a;
    PERFORM memory_private.index_items(tenant, ids, since, (
        SELECT e.id
        FROM memory_private.editions_of(tenant, draft.document_id, draft.agent, 'live') AS e
        WHERE e.id <> edition_id));
    UPDATE memory_private.edition AS e SET
        passages = e.passages + cardinality(texts),
        first_ordinal = coalesce(e.first_ordinal, draft.next_ordinal),
        last_ordinal = draft.next_ordinal + coalesce(cardinality(ids), 0) - 1
    WHERE e.namespace = tenant AND e.id = edition_id;
    INSERT INTO memory_private.task (namespace, step, ref, queued_at)
    SELECT tenant, 'publish', edition_id, since WHERE is_last AND draft.state = 'loading';
END
$$;

CREATE OR REPLACE FUNCTION memory_private.split_edition(tenant text, edition_id bigint)
RETURNS boolean LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    slice CONSTANT integer := 262144;
    draft record;
BEGIN
    SELECT e.added_at, cut.passages, cut.consumed, rest.is_last INTO STRICT draft
    FROM memory_private.edition AS e,
        LATERAL (SELECT e.split_bytes + slice >= length(e.body)) AS rest (is_last),
        memory_private.py_split_document(substr(e.body, e.split_bytes + 1, slice), rest.is_last) cut
    WHERE e.namespace = tenant AND e.id = edition_id;
    PERFORM memory_private.append_passages(
        tenant, edition_id, draft.passages, draft.is_last, draft.added_at);
    UPDATE memory_private.edition AS e SET
        split_bytes = e.split_bytes + draft.consumed,
        body = CASE WHEN draft.is_last THEN '' ELSE e.body END
    WHERE e.namespace = tenant AND e.id = edition_id;
    PERFORM memory_private.drop_tasks(tenant, '{split}', ARRAY[edition_id]) WHERE draft.is_last;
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
        AND t.ref BETWEEN draft.first_ordinal AND draft.last_ordinal
        AND t.queued_at <= draft.added_at
    LIMIT 1;
    IF FOUND THEN
        RETURN false;
    END IF;
    PERFORM memory_private.retire_editions(tenant, ARRAY(
        SELECT e.id
        FROM memory_private.editions_of(tenant, draft.document_id, draft.agent, 'live') AS e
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

-- Whether a passage is at a filter's "position". Its edition meets the rest of a filter.
CREATE OR REPLACE FUNCTION memory_private.is_at_position(
    tenant text, memory_id bigint, place jsonb
) RETURNS boolean LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT to_jsonb(i.seq) = place FROM memory_private.item_at(tenant, memory_id) AS i);
END
$$;

-- The passages of a document, in all its editions and for all agents.
CREATE OR REPLACE FUNCTION memory_private.document_items(tenant text, document text)
RETURNS SETOF memory_private.item LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT i.* FROM memory_private.item AS i
    WHERE i.edition = any(array(
        SELECT e.id FROM memory_private.edition AS e
        WHERE e.namespace = tenant AND e.document_id = document
    ));
END;
