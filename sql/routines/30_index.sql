-- Passages and the word index. Callers hold the namespace's lock.

CREATE OR REPLACE FUNCTION memory_private.passage_at(tenant text, wanted integer)
RETURNS SETOF memory_private.passage LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT p.* FROM memory_private.passage AS p WHERE p.namespace = tenant AND p.ordinal = wanted
    OFFSET 0;
END;

CREATE OR REPLACE FUNCTION memory_private.passages_of(edition bigint, item_id bigint)
RETURNS SETOF memory_private.passage LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT p.* FROM memory_private.passage AS p
    WHERE p.owner = coalesce(edition, item_id) AND p.memory_id = item_id
    OFFSET 0;
END;

-- A passage's own text, or NULL when it is the whole of its memory.
CREATE OR REPLACE FUNCTION memory_private.excerpt(tenant text, wanted integer)
RETURNS TABLE (content text) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT t.content FROM memory_private.passage_text AS t
    WHERE t.namespace = tenant AND t.ordinal = wanted
    OFFSET 0;
END;

-- A memory as the engine reads it.
CREATE OR REPLACE FUNCTION memory_private.for_engine(item memory_private.item, tenant_zone text)
RETURNS json LANGUAGE sql STABLE
RETURN json_build_object(
    'id', item.id,
    'kind', item.kind,
    'content', item.content,
    'role', item.role,
    'speaker', item.speaker,
    'thread', coalesce(item.edition::text, quote_literal(item.agent) || item.session_id),
    'seq', item.seq,
    'occurred_at', date_part('epoch', item.occurred_at),
    'ended_at', CASE WHEN item.kind = 'episode' THEN date_part('epoch', item.valid_from) END,
    'timezone', memory_private.zone_of(item.metadata, tenant_zone),
    'importance', item.importance,
    'anchor', item.anchor
);

-- Splits memories into passages, indexes their words, and queues them to be embedded. A document
-- passage whose text is in the `donor` edition takes over its embedding instead.
CREATE OR REPLACE FUNCTION memory_private.index_items(
    tenant text, ids bigint [], since timestamptz, donor bigint DEFAULT NULL
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    current_model CONSTANT bigint := memory_private.setting('embedder')::jsonb ->> 'id';
    known memory_private.tenant;
    batch text;
    voices text[];
BEGIN
    SELECT * INTO STRICT known FROM memory_private.tenant AS t WHERE t.namespace = tenant;
    SELECT json_agg(memory_private.for_engine(i, known.timezone)),
        array_agg(DISTINCT i.speaker)
            FILTER (WHERE i.speaker IS NOT NULL AND i.speaker <> ALL(known.speakers))
    INTO batch, voices
    FROM unnest(ids) AS wanted (id), memory_private.item_at(tenant, wanted.id) AS i
    WHERE i.state = 'live';

    WITH part AS MATERIALIZED (
        SELECT * FROM memory_private.py_index(batch, known.next_ordinal)
    ),
    texts AS (
        INSERT INTO memory_private.passage_text (
            namespace, ordinal, position, length, terms, content
        )
        SELECT tenant, p.ordinal, p.position, p.length, p.terms,
            CASE WHEN count(*) OVER (PARTITION BY p.memory_id) > 1 THEN p.content END
        FROM part AS p WHERE p.term IS NULL
        RETURNING length
    ),
    passages AS (
        INSERT INTO memory_private.passage (
            namespace, ordinal, memory_id, owner, kind, agent, valid_from, valid_to, thread, seq,
            traits, model, bits, embedding
        )
        SELECT tenant, p.ordinal, i.id, coalesce(i.edition, i.id), i.kind, i.agent, i.valid_from,
            coalesce(i.valid_to, 'infinity'),
            CASE WHEN i.kind = 'turn' THEN memory_private.digest(
                convert_to(ROW(tenant, i.agent, i.session_id)::text, 'UTF8')) END,
            coalesce(i.seq, 0), p.packed, same.model, same.bits, same.embedding
        FROM part AS p
        CROSS JOIN memory_private.item_at(tenant, p.memory_id) AS i
        -- By the passage's text: a cache on the memory's would unpack a long turn for each passage.
        LEFT JOIN LATERAL (
            SELECT old.* FROM memory_private.item AS twin,
                memory_private.passages_of(donor, twin.id) AS old
            WHERE donor IS NOT NULL AND twin.edition = donor AND twin.content = p.content
                AND hashtextextended(twin.content, 0) = hashtextextended(p.content, 0)
                AND old.model = current_model
            LIMIT 1
        ) AS same ON true
        WHERE p.term IS NULL
        RETURNING ordinal, kind, model
    ),
    queued AS (
        INSERT INTO memory_private.task (namespace, step, ref, queued_at)
        SELECT tenant,
            CASE p.kind WHEN 'document' THEN 'embed_bulk' ELSE 'embed' END::memory_private.step,
            p.ordinal, since
        FROM passages AS p WHERE p.model IS NULL
    ),
    postings AS (
        INSERT INTO memory_private.posting AS block (namespace, term, first_ordinal, entries)
        SELECT tenant, p.term,
            CASE
                WHEN last.bytes + length(p.packed) <= 1920
                    AND count(*) OVER (PARTITION BY p.term COLLATE "C") = 1
                    THEN last.first_ordinal
                ELSE p.ordinal
            END,
            p.packed
        FROM part AS p
        LEFT JOIN LATERAL (
            SELECT b.first_ordinal, length(b.entries) AS bytes FROM memory_private.posting AS b
            WHERE b.namespace = tenant AND b.term = p.term
            ORDER BY b.first_ordinal DESC LIMIT 1
        ) AS last ON true
        WHERE p.term IS NOT NULL
        ON CONFLICT (namespace, term, first_ordinal)
        DO UPDATE SET entries = block.entries || excluded.entries
    )
    UPDATE memory_private.tenant AS t SET
        passages = t.passages + (SELECT count(*) FROM passages),
        next_ordinal = t.next_ordinal + (SELECT count(*) FROM passages),
        document_passages =
            t.document_passages + (SELECT count(*) FROM passages AS p WHERE p.kind = 'document'),
        words = t.words + (SELECT coalesce(sum(x.length), 0) FROM texts AS x),
        speakers = (t.speakers || voices)[:200]
    WHERE t.namespace = tenant;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.drop_tasks(
    tenant text, steps memory_private.step [], refs bigint []
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM memory_private.task AS t
    WHERE t.namespace = tenant AND t.step = ANY(steps) AND t.ref = ANY(refs);
END
$$;

-- Takes memories out of every search structure: queue, passages, embeddings and index terms.
CREATE OR REPLACE FUNCTION memory_private.unindex(tenant text, ids bigint []) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ordinals integer[];
    documents integer;
BEGIN
    PERFORM memory_private.drop_tasks(tenant, '{index}', ids);
    SELECT array_agg(p.ordinal), count(*) FILTER (WHERE p.kind = 'document')
    INTO ordinals, documents
    FROM (SELECT DISTINCT unnest(ids)) AS wanted (id),
        memory_private.item_at(tenant, wanted.id) AS i,
        memory_private.passages_of(i.edition, i.id) AS p;
    IF ordinals IS NULL THEN
        RETURN;
    END IF;
    DELETE FROM memory_private.passage AS p
    WHERE p.namespace = tenant AND p.ordinal = ANY(ordinals);
    PERFORM memory_private.drop_tasks(tenant, '{embed,embed_bulk}', ordinals);

    WITH gone AS (
        DELETE FROM memory_private.passage_text AS t
        WHERE t.namespace = tenant AND t.ordinal = ANY(ordinals)
        RETURNING t.ordinal, t.length, t.terms
    ),
    counted AS (
        UPDATE memory_private.tenant AS t SET
            passages = t.passages - cardinality(ordinals),
            document_passages = t.document_passages - documents,
            words = t.words - (SELECT sum(g.length) FROM gone AS g)
        WHERE t.namespace = tenant
    ),
    touched AS (
        SELECT block.ctid AS place, array_agg(g.ordinal) AS members
        FROM gone AS g, unnest(g.terms) AS held (term), LATERAL (
            SELECT b.ctid FROM memory_private.posting AS b
            WHERE b.namespace = tenant AND b.term = held.term AND b.first_ordinal <= g.ordinal
            ORDER BY b.first_ordinal DESC LIMIT 1
        ) AS block
        GROUP BY block.ctid
    )
    MERGE INTO memory_private.posting AS b USING touched AS t ON b.ctid = t.place
    WHEN MATCHED AND length(b.entries) = 8 * cardinality(t.members) THEN DELETE
    WHEN MATCHED THEN UPDATE SET entries = memory_private.py_without(b.entries, t.members);
END
$$;

-- Takes memories out of recall and out of the entity graph.
CREATE OR REPLACE FUNCTION memory_private.withdraw(tenant text, ids bigint []) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM memory_private.unindex(tenant, ids);
    DELETE FROM memory_private.mention AS m WHERE m.memory_id = ANY(ids);
END
$$;

-- Has the realtime cell index a new or reworded memory. Until then recall reads its text.
CREATE OR REPLACE FUNCTION memory_private.reindex(tenant text, memory_id bigint, is_new boolean)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT is_new THEN
        PERFORM memory_private.withdraw(tenant, ARRAY[memory_id]);
    END IF;
    INSERT INTO memory_private.task (namespace, step, ref, queued_at)
    VALUES (tenant, 'index', memory_id, clock_timestamp());
END
$$;

-- Hides derived memories or document passages that newer ones replace. Their text stays for
-- why(), until the maintenance cell finds that no logged recall names them.
CREATE OR REPLACE FUNCTION memory_private.discard(tenant text, ids bigint []) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM memory_private.withdraw(tenant, ids);
    UPDATE memory_private.item AS i SET state = 'replaced'
    WHERE i.namespace = tenant AND i.id = ANY(ids);
END
$$;

-- Deletes the rows of memories that are no longer indexed.
CREATE OR REPLACE FUNCTION memory_private.delete_items(tenant text, ids bigint []) RETURNS void
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM memory_private.source AS s WHERE s.namespace = tenant AND s.memory_id = ANY(ids);
    DELETE FROM memory_private.last_access AS a
    WHERE a.namespace = tenant AND a.memory_id = ANY(ids);
    DELETE FROM memory_private.item AS i WHERE i.namespace = tenant AND i.id = ANY(ids);
END
$$;
