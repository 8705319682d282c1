-- The one reconciler: stores each touched slot's spans as facts. Callers hold the namespace's lock.

-- The fact as a memory: its item, and its place in the search index and the entity graph.
CREATE OR REPLACE FUNCTION memory_private.publish_fact(
    span memory_private.span, said memory_private.statement, turn memory_private.item
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := said.namespace;
    happened CONSTANT timestamptz := CASE said.kind
        WHEN 'event' THEN coalesce(said.dated_at, said.said_at) ELSE span.effective_from END;
    was memory_private.item;
BEGIN
    SELECT * INTO was FROM memory_private.item_at(tenant, span.id);
    INSERT INTO memory_private.item (
        namespace, id, kind, agent, session_id, speaker, anchor, occurred_at, valid_from, valid_to,
        recorded_at, importance, metadata, content
    ) VALUES (
        tenant, span.id, said.kind, said.agent, turn.session_id, turn.speaker, said.turn_id,
        happened, span.effective_from, span.effective_to, clock_timestamp(), span.importance,
        span.metadata, said.content
    ) ON CONFLICT (namespace, id) DO UPDATE SET
        kind = excluded.kind, session_id = excluded.session_id, speaker = excluded.speaker,
        anchor = excluded.anchor, occurred_at = excluded.occurred_at,
        valid_from = excluded.valid_from, valid_to = excluded.valid_to,
        importance = excluded.importance, metadata = excluded.metadata, content = excluded.content;

    IF was.state = 'archived' THEN
        RETURN;
    ELSIF (was.kind, was.content, was.anchor, was.occurred_at, was.valid_from, was.importance)
        IS NOT DISTINCT FROM
        (said.kind, said.content, said.turn_id, happened, span.effective_from, span.importance) THEN
        UPDATE memory_private.passage AS p SET valid_to = coalesce(span.effective_to, 'infinity')
        WHERE p.owner = span.id AND span.effective_to IS DISTINCT FROM was.valid_to;
        RETURN;
    END IF;
    PERFORM memory_private.reindex(tenant, span.id, is_new => was.id IS NULL);
    INSERT INTO memory_private.mention (
        namespace, memory_id, agent, occurred_at, is_fact, entity_key, name
    )
    SELECT tenant, span.id, said.agent, happened, true, entity.key, entity.name
    FROM (
        VALUES (said.subject_key, said.subject), (said.entity_key, said.object)
    ) AS entity (key, name)
    WHERE entity.key <> ''
    ON CONFLICT DO NOTHING;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.span_digest(span memory_private.span) RETURNS uuid
LANGUAGE sql STABLE
RETURN memory_private.digest(record_send(row(
    span.slot, span.holding, span.closer, span.effective_from, span.effective_to, span.confidence,
    span.importance, span.metadata, span.sayings
)));

-- Links the span's statements and turns to the fact. Those that it had before stay linked.
CREATE OR REPLACE FUNCTION memory_private.store_fact(tenant text, span memory_private.span)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    said memory_private.statement;
    turn memory_private.item;
BEGIN
    SELECT * INTO STRICT said FROM memory_private.statement_at(tenant, (span.holding).founder);
    SELECT * INTO turn FROM memory_private.item_at(tenant, said.turn_id);
    INSERT INTO memory_private.fact AS f (
        namespace, id, slot, founder, holding, closer, ended_at, retracted_at, confidence, sayings,
        standing, digest
    ) VALUES (
        tenant, span.id, span.slot, said.id, span.holding, span.closer,
        coalesce(span.effective_to, 'infinity'),
        CASE WHEN span.closer IS NOT NULL THEN clock_timestamp() END, span.confidence, span.sayings,
        -- About the speaker first, then what identifies them or bears on every answer, then what
        -- the vocabulary knows, and what matters or was said often.
        CASE WHEN span.closer IS NULL AND said.kind IN ('fact', 'preference') THEN
            2 * coalesce(lower(said.subject) IN ('user', lower(turn.speaker)), true)::integer
            + 0.5 * coalesce(said.single_valued OR said.extractor = 'remember'
                OR said.predicate IN ('allergic_to', 'prefers'), false)::integer
            + 0.3 * EXISTS (SELECT FROM memory.predicates AS p WHERE p.name = said.predicate)::int
            + span.importance * span.confidence
            + 0.2 * ln(span.sayings)
        END,
        memory_private.span_digest(span)
    ) ON CONFLICT (namespace, id) DO UPDATE SET
        founder = excluded.founder, holding = excluded.holding, closer = excluded.closer,
        ended_at = excluded.ended_at, confidence = excluded.confidence, sayings = excluded.sayings,
        standing = excluded.standing, digest = excluded.digest,
        retracted_at = CASE WHEN span.closer IS NOT NULL
            THEN coalesce(f.retracted_at, excluded.retracted_at) END;
    UPDATE memory_private.statement AS s SET fact_id = span.id
    WHERE s.namespace = tenant AND s.id = ANY(span.statement_ids)
        AND s.fact_id IS DISTINCT FROM span.id;
    INSERT INTO memory_private.source (namespace, memory_id, turn_id)
    SELECT tenant, span.id, unnest(span.turn_ids) ON CONFLICT DO NOTHING;
    PERFORM memory_private.publish_fact(span, said, turn);
END
$$;

-- Derives a slot's facts from all its statements. A fact keeps its id as long as it keeps a
-- statement. If it is cut in two, the first part has it.
CREATE OR REPLACE FUNCTION memory_private.rebuild_slot(tenant text, family uuid, wanted uuid)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    derived record;
    span memory_private.span;
    kept bigint[] := '{}';
    lost bigint[];
BEGIN
    FOR derived IN
        SELECT s AS span, stored.digest, row_number() OVER (
            PARTITION BY s.id ORDER BY s.effective_from, (s.holding).founder) AS part
        FROM memory_private.spans(family, wanted, 'infinity') AS s
        LEFT JOIN LATERAL (
            SELECT f.digest, f.slot FROM memory_private.fact AS f
            WHERE f.namespace = tenant AND f.id = s.id OFFSET 0
        ) AS stored ON stored.slot = wanted
    LOOP
        span := derived.span;
        IF derived.digest IS NULL OR derived.part > 1 THEN
            span.id := nextval('memory_private.ids');
            PERFORM memory_private.store_fact(tenant, span);
        ELSIF NOT span.is_linked OR derived.digest <> memory_private.span_digest(span)
            OR coalesce(span.turn_ids, '{}') <> memory_private.sources_of(tenant, span.id) THEN
            DELETE FROM memory_private.source AS s
            WHERE s.namespace = tenant AND s.memory_id = span.id
                AND s.turn_id NOT IN (SELECT unnest(span.turn_ids));
            PERFORM memory_private.store_fact(tenant, span);
        END IF;
        kept := kept || span.id;
    END LOOP;
    WITH gone AS (
        DELETE FROM memory_private.fact AS f
        WHERE f.slot = wanted AND f.id NOT IN (SELECT unnest(kept)) RETURNING f.id
    )
    SELECT array_agg(g.id) INTO lost FROM gone AS g;
    PERFORM memory_private.discard(tenant, lost);
END
$$;

-- The same result as rebuild_slot when the statements from `since` on are all new. It resumes from
-- the stored facts, so a value's ten thousandth change costs no more than its first.
CREATE OR REPLACE FUNCTION memory_private.extend_slot(
    tenant text, family uuid, wanted uuid, since timestamptz
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    resumed memory_private.holding[];
    last_ended jsonb;
    span memory_private.span;
    was record;
BEGIN
    resumed := ARRAY(
        SELECT f.holding FROM memory_private.fact AS f
        WHERE f.slot = wanted AND f.ended_at = 'infinity');
    SELECT coalesce(jsonb_object_agg(next.key, (
        SELECT f.ended_at FROM memory_private.fact AS f
        WHERE f.slot = wanted AND f.ended_at < 'infinity'
            AND next.key IN ('', (f.holding).object_key)
        ORDER BY f.ended_at DESC LIMIT 1)), '{}')
    INTO last_ended
    FROM (
        SELECT DISTINCT memory_private.succession_key(s.single_valued, s.object_key)
        FROM memory_private.slot_statements(family, wanted, 'infinity', since) AS s
    ) AS next (key);

    FOR span IN
        SELECT * FROM memory_private.spans(family, wanted, 'infinity', since, resumed, last_ended)
    LOOP
        SELECT f.id, f.confidence, f.sayings, i.valid_from, i.importance, i.metadata INTO was
        FROM memory_private.statement_at(tenant, (span.holding).founder) AS first,
            memory_private.fact_at(tenant, first.fact_id) AS f,
            memory_private.item_at(tenant, f.id) AS i;
        span.id := coalesce(was.id, nextval('memory_private.ids'));
        span.effective_from := least(was.valid_from, span.effective_from);
        span.confidence := greatest(was.confidence, span.confidence);
        span.importance := greatest(was.importance, span.importance);
        span.metadata := coalesce(was.metadata, '{}') || coalesce(span.metadata, '{}');
        span.sayings := coalesce(was.sayings, 0) + span.sayings;
        PERFORM memory_private.store_fact(tenant, span);
    END LOOP;
END
$$;

-- `added` are new statements, and `changed` those that were just moved or deleted.
CREATE OR REPLACE FUNCTION memory_private.reconcile(
    tenant text, added memory_private.statement [], changed memory_private.statement []
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    due record;
    summaries bigint[];
BEGIN
    FOR due IN
        WITH touch AS (
            SELECT t.family, t.slot, t.single_valued, t.kind, t.said_at, t.id, true AS is_new
            FROM unnest(added) AS t
            UNION ALL
            SELECT t.family, t.slot, t.single_valued, t.kind, t.said_at, t.id, false
            FROM unnest(changed) AS t
        )
        SELECT t.family, reached.slot, min(t.said_at) AS since, min(t.id) AS first_id,
            bool_and(t.is_new) AS only_added, bool_or(t.kind = 'event') AS is_event
        FROM touch AS t, LATERAL (
            SELECT t.slot
            UNION
            SELECT s.slot FROM memory_private.statement AS s
            WHERE s.family = t.family AND t.slot = t.family AND NOT t.single_valued
        ) AS reached
        GROUP BY t.family, reached.slot
    LOOP
        IF due.is_event THEN
            summaries := summaries || (
                SELECT array_agg(f.summary_id) FROM memory_private.fact AS f
                WHERE f.slot = due.slot AND f.summary_id IS NOT NULL);
        END IF;
        IF due.only_added AND NOT EXISTS (
            SELECT
            FROM memory_private.slot_statements(due.family, due.slot, 'infinity', due.since) AS s
            WHERE s.id < due.first_id
        ) THEN
            PERFORM memory_private.extend_slot(tenant, due.family, due.slot, due.since);
        ELSE
            PERFORM memory_private.rebuild_slot(tenant, due.family, due.slot);
        END IF;
    END LOOP;
    PERFORM memory_private.rewrite_summaries(tenant, summaries);
END
$$;
