-- The one reconciler: stores each touched slot's spans as facts. Callers hold the namespace's lock.

CREATE OR REPLACE FUNCTION memory_private.store_fact(tenant text, span memory_private.span)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    said memory_private.statement;
    turn memory_private.item;
    was memory_private.item;
    happened timestamptz;
BEGIN
    SELECT * INTO STRICT said FROM memory_private.statement_at(tenant, span.founder);
    SELECT * INTO turn FROM memory_private.item_at(tenant, said.turn_id);
    SELECT * INTO was FROM memory_private.item_at(tenant, span.id);
    happened := CASE said.kind
        WHEN 'event' THEN coalesce(said.dated_at, said.said_at) ELSE span.effective_from END;

    INSERT INTO memory_private.fact AS f (
        namespace, id, slot, founder, closer, retracted_at, confidence, standing, digest
    ) VALUES (
        tenant, span.id, span.slot, span.founder, span.closer,
        CASE WHEN span.closer IS NOT NULL THEN clock_timestamp() END, span.confidence,
        -- About the speaker first, then what identifies them, then what matters or was said often.
        CASE WHEN span.closer IS NULL AND said.kind IN ('fact', 'preference') THEN
            2 * coalesce(lower(said.subject) IN ('user', lower(turn.speaker)), true)::integer
            + 0.5 * said.single_valued::integer + span.importance * span.confidence
            + 0.2 * ln(cardinality(span.statement_ids))
        END,
        memory_private.digest(record_send(span))
    ) ON CONFLICT (namespace, id) DO UPDATE SET
        founder = excluded.founder, closer = excluded.closer, confidence = excluded.confidence,
        standing = excluded.standing, digest = excluded.digest,
        retracted_at = CASE WHEN span.closer IS NOT NULL
            THEN coalesce(f.retracted_at, excluded.retracted_at) END;
    UPDATE memory_private.statement AS s SET fact_id = span.id
    WHERE s.namespace = tenant AND s.id = ANY(span.statement_ids)
        AND s.fact_id IS DISTINCT FROM span.id;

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

    WITH unsaid AS (
        DELETE FROM memory_private.source AS s
        WHERE s.namespace = tenant AND s.memory_id = span.id
            AND s.turn_id NOT IN (SELECT unnest(span.turn_ids))
    )
    INSERT INTO memory_private.source (namespace, memory_id, turn_id)
    SELECT tenant, span.id, unnest(span.turn_ids) ON CONFLICT DO NOTHING;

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
    FROM (VALUES (said.subject_key, said.subject), (said.entity_key, said.object)) entity (key, name)
    WHERE entity.key <> ''
    ON CONFLICT DO NOTHING;
END
$$;

-- A fact keeps its id as long as it keeps a statement. If it is cut in two, the first part has it.
CREATE OR REPLACE FUNCTION memory_private.reconcile_slot(tenant text, family uuid, wanted uuid)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    found_span record;
    span memory_private.span;
    kept bigint[] := '{}';
    lost bigint[];
BEGIN
    FOR found_span IN
        SELECT s AS span, stored.digest,
            row_number() OVER (PARTITION BY s.id ORDER BY s.effective_from, s.founder) AS part
        FROM memory_private.spans(family, wanted, 'infinity') AS s
        LEFT JOIN LATERAL (
            SELECT f.digest, f.slot FROM memory_private.fact AS f
            WHERE f.namespace = tenant AND f.id = s.id OFFSET 0
        ) AS stored ON stored.slot = wanted
    LOOP
        span := found_span.span;
        IF found_span.digest IS NULL OR found_span.part > 1 THEN
            span.id := nextval('memory_private.ids');
        END IF;
        IF found_span.digest IS DISTINCT FROM memory_private.digest(record_send(span)) THEN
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

-- `touched` are the statements that were just added, moved or deleted.
CREATE OR REPLACE FUNCTION memory_private.reconcile(
    tenant text, touched memory_private.statement []
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    due record;
BEGIN
    FOR due IN
        SELECT t.family, t.slot FROM unnest(touched) AS t
        UNION
        SELECT sibling.family, sibling.slot FROM unnest(touched) AS t, LATERAL (
            SELECT s.family, s.slot FROM memory_private.statement AS s
            WHERE s.family = t.family OFFSET 0
        ) AS sibling
        WHERE t.slot = t.family AND NOT t.single_valued
    LOOP
        PERFORM memory_private.reconcile_slot(tenant, due.family, due.slot);
    END LOOP;
END
$$;

-- Deletes some statements, adds others, and reconciles. A statement that comes back unchanged in
-- meaning stays with its fact.
CREATE OR REPLACE FUNCTION memory_private.revise_statements(
    tenant text, dropped_ids bigint [], added memory_private.statement []
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    dropped memory_private.statement[];
    said memory_private.statement;
BEGIN
    FOREACH said IN ARRAY coalesce(added, '{}') LOOP
        SELECT min(old.fact_id) INTO said.fact_id FROM memory_private.statement AS old
        WHERE old.turn_id = said.turn_id
            AND (old.slot, old.object_key, old.negated, old.effect)
                IS NOT DISTINCT FROM (said.slot, said.object_key, said.negated, said.effect);
        INSERT INTO memory_private.statement SELECT (said).*;
    END LOOP;
    WITH gone AS (
        DELETE FROM memory_private.statement AS s
        WHERE s.namespace = tenant AND s.id = ANY(dropped_ids) RETURNING s
    )
    SELECT array_agg(g.s) INTO dropped FROM gone AS g;
    -- A retraction holds its fact's keys, so it goes when the last statement of that value does.
    DELETE FROM memory_private.statement AS r
    WHERE r.ctid = ANY(ARRAY(
        SELECT idle.ctid FROM unnest(dropped) AS d, LATERAL (
            SELECT s.ctid, s.object_key FROM memory_private.statement AS s
            WHERE s.family = d.family AND s.slot = d.slot AND s.effect = 'retracts' OFFSET 0
        ) AS idle
        WHERE NOT EXISTS (
            SELECT FROM memory_private.statement AS s
            WHERE s.family = d.family AND s.slot = d.slot AND s.effect = 'states'
                AND s.object_key = idle.object_key)
    ));
    PERFORM memory_private.reconcile(tenant, dropped || added);
END
$$;
