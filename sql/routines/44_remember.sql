-- Stating and retracting facts by hand.

CREATE OR REPLACE FUNCTION memory.remember(
    namespace text, content text, kind text DEFAULT 'fact', subject text DEFAULT NULL,
    predicate text DEFAULT NULL, object text DEFAULT NULL,
    importance double precision DEFAULT NULL, occurred_at timestamptz DEFAULT NULL,
    agent text DEFAULT 'shared', metadata jsonb DEFAULT NULL
) RETURNS bigint LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    origin memory_private.item;
    claim jsonb;
    said memory_private.statement;
BEGIN
    origin.namespace := memory_private.authorized(namespace, true);
    origin.agent := memory_private.checked_agent(agent);
    IF (predicate IS NULL) <> (object IS NULL) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'predicate and object must come together';
    ELSIF importance NOT BETWEEN 0 AND 1 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('importance must be between 0 and 1: got %s', importance);
    ELSIF predicate IS NOT NULL THEN
        PERFORM memory_private.predicate_key('predicate', predicate);
        object := memory_private.checked_text('object', object, 4096);
        subject := coalesce(subject, 'user');
    END IF;
    subject := CASE
        WHEN lower(btrim(subject)) IN ('i', 'we', 'me') THEN 'user'
        WHEN subject IS NOT NULL THEN memory_private.checked_name('subject', subject)
    END;
    claim := jsonb_build_object(
        'content', memory_private.checked_text('content', content, 65536),
        'kind', memory_private.checked_choice(
            'kind', coalesce(kind, 'fact'), '{fact,preference,event,summary}'),
        'subject', subject, 'object', object, 'importance', importance, 'confidence', 1,
        'metadata', memory_private.checked_object('metadata', metadata)
    ) || memory_private.py_statement_keys(subject, predicate, object, content);

    PERFORM memory_private.lock_statements(origin.namespace);
    origin.recorded_at := clock_timestamp();
    origin.occurred_at := coalesce(
        memory_private.checked_time('occurred_at', occurred_at), origin.recorded_at);
    -- Words place an event on a day, but a caller who gives two times means two events.
    IF claim ->> 'kind' = 'event' AND occurred_at IS NOT NULL THEN
        claim := claim || jsonb_build_object(
            'object_key', concat(claim ->> 'object_key', ' ', extract(epoch FROM occurred_at)));
    END IF;
    said := memory_private.statement_from(claim, origin, 'remember');
    PERFORM memory_private.revise_statements(origin.namespace, NULL, ARRAY[said]);
    RETURN (SELECT s.fact_id FROM memory_private.statement_at(origin.namespace, said.id) AS s);
END
$$;

COMMENT ON FUNCTION memory.remember IS
'Stores a fact, preference, event or summary directly, and returns its id. With a predicate and an
object (subject defaults to user) it is reconciled like any other fact: a restatement returns the
same id, and a new value of a single-valued predicate retracts the old one.';

CREATE OR REPLACE FUNCTION memory_private.existing_item(tenant text, id bigint)
RETURNS memory_private.item LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target memory_private.item;
BEGIN
    SELECT * INTO target
    FROM memory_private.item_at(tenant, coalesce(id, memory_private.missing('id')::bigint)) AS i
    WHERE i.state IN ('live', 'archived');
    IF NOT FOUND THEN
        RAISE no_data_found USING
            MESSAGE = format('namespace %s has no memory %s', memory_private.shown(tenant), id);
    END IF;
    RETURN target;
END
$$;

-- A retraction is one more statement, so it outlasts any later consolidation of the fact's turns.
CREATE OR REPLACE FUNCTION memory.retract(namespace text, id bigint, reason text DEFAULT NULL)
RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := memory_private.authorized(namespace, true);
    target memory_private.item;
    said memory_private.statement;
BEGIN
    PERFORM memory_private.lock_statements(tenant);
    target := memory_private.existing_item(tenant, id);
    SELECT * INTO said FROM memory_private.founder_of(tenant, target.id);
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('memory %s is of kind %s, which cannot be retracted', id, target.kind),
            HINT = 'Retract a fact, preference or event, or erase this with memory.forget_memory.';
    ELSIF target.valid_to IS NOT NULL THEN
        RETURN false;
    END IF;
    PERFORM memory_private.freeze_sayings(tenant, target.id);
    said.id := nextval('memory_private.ids');
    said.effect := 'retracts';
    said.extractor := 'retract';
    said.content := coalesce(memory_private.bounded('reason', reason, 65536), '');
    said.dated_at := coalesce(said.dated_at, said.said_at);  -- part of an event's slot
    said.told_at := clock_timestamp();
    SELECT greatest(said.told_at, (f.holding).last_said + interval '1 microsecond')
    INTO said.said_at FROM memory_private.fact_at(tenant, target.id) AS f;
    -- It outlives the first statement, so it keeps no more of that than places it in the slot.
    said := jsonb_populate_record(said, '{
        "turn_id": null, "event_id": null, "seq": null, "fact_id": null, "borrowed_from": null,
        "subject": null, "object": null, "support_span": null, "entity_key": "",
        "readings": null}');
    PERFORM memory_private.revise_statements(tenant, NULL, ARRAY[said]);
    RETURN true;
END
$$;

COMMENT ON FUNCTION memory.retract IS
'Ends a fact, preference or event now. It stays in the history, and holds again only if someone says
it again later. Returns false if it was already retracted.';
