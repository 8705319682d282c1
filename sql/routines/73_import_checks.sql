-- Checking an export's records, and finding what they name within one namespace.

CREATE OR REPLACE FUNCTION memory_private.time_in(entry jsonb, key text) RETURNS timestamptz
LANGUAGE sql
RETURN memory_private.checked_time(
    key, coalesce(entry ->> key, memory_private.missing(key))::timestamptz
);

CREATE OR REPLACE FUNCTION memory_private.array_in(entry jsonb, key text) RETURNS jsonb
LANGUAGE sql
RETURN CASE jsonb_typeof(entry -> key)
    WHEN 'array' THEN entry -> key
    ELSE memory_private.refuse(entry, '22023', format('%s must be a JSON array', key))
END;

-- A turn or its tombstone.
CREATE OR REPLACE FUNCTION memory_private.named_turn(tenant text, event text)
RETURNS memory_private.item LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    turn memory_private.item;
BEGIN
    SELECT * INTO turn FROM memory_private.item AS i
    WHERE i.namespace = tenant AND i.event_id = event;
    IF NOT FOUND THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'event %s has not been imported', memory_private.shown(event));
    END IF;
    RETURN turn;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.named_turns(tenant text, entry jsonb)
RETURNS SETOF memory_private.item LANGUAGE sql
BEGIN ATOMIC
    SELECT turn.*
    FROM
        jsonb_array_elements_text(memory_private.array_in(entry, 'event_ids')) AS given (event),
        memory_private.named_turn(tenant, given.event) AS turn;
END;

-- Checks a statement's record, and places it by this database's vocabulary. It has no id yet.
CREATE OR REPLACE FUNCTION memory_private.read_statement(tenant text, entry jsonb)
RETURNS memory_private.statement LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    said memory_private.statement :=
        jsonb_populate_record(NULL::memory_private.statement, entry - 'borrowed_from');
    turn memory_private.item;
BEGIN
    PERFORM memory_private.checked_name('extractor', said.extractor),
        memory_private.bounded('content', said.content, 4194304),
        memory_private.bounded('support_span', said.support_span, 4194304),
        memory_private.bounded('subject', said.subject, 65536),
        memory_private.bounded('object', said.object, 65536),
        memory_private.checked_time('dated_at', said.dated_at);
    PERFORM coalesce(memory_private.bounded(key, entry ->> key, 256), memory_private.missing(key))
    FROM unnest('{subject_key,predicate_key,object_key,head_key,entity_key}'::text[]) AS key;
    IF NOT (said.confidence BETWEEN 0 AND 1 AND said.importance BETWEEN 0 AND 1) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'confidence and importance must be between 0 and 1';
    END IF;
    IF said.readings IS NOT NULL THEN
        PERFORM memory_private.bounded(
            'readings', memory_private.array_in(entry, 'readings')::text, 65536);
    END IF;
    IF said.event_id IS NOT NULL THEN
        turn := memory_private.named_turn(tenant, said.event_id);
    END IF;
    said.id := NULL;
    said.fact_id := NULL;
    said.namespace := tenant;
    said.turn_id := turn.id;
    said.seq := turn.seq;
    said.borrowed_from := (
        SELECT array_agg((memory_private.named_turn(tenant, lender)).id)
        FROM jsonb_array_elements_text(entry -> 'borrowed_from') AS lender);
    said.agent := coalesce(turn.agent, memory_private.checked_agent(said.agent));
    said.said_at := coalesce(turn.occurred_at, memory_private.time_in(entry, 'said_at'));
    said.told_at := memory_private.time_in(entry, 'told_at');
    said.effect := memory_private.checked_choice('effect', said.effect, '{states,ends,retracts}');
    said.kind := memory_private.checked_choice(
        'kind', said.kind, '{fact,preference,event,summary}');
    said.metadata := memory_private.checked_object('metadata', said.metadata);
    RETURN memory_private.placed(said);
END
$$;

-- The stored statement that says the same: in the same turn, or in the same call of remember().
CREATE OR REPLACE FUNCTION memory_private.twin_of(said memory_private.statement)
RETURNS SETOF memory_private.statement LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT s.* FROM (
        (
            SELECT x.* FROM memory_private.statement AS x WHERE x.turn_id = (said).turn_id
            OFFSET 0
        )
        UNION ALL
        SELECT x.* FROM memory_private.statement AS x
        WHERE
            (said).turn_id IS NULL AND x.turn_id IS NULL AND x.family = (said).family
            AND x.slot = (said).slot AND x.told_at = (said).told_at
    ) AS s
    WHERE
        (s.slot, s.position, s.effect, s.negated, s.object_key)
        = ((said).slot, (said).position, (said).effect, (said).negated, (said).object_key)
    LIMIT 1;
END;

-- The memory that reference_to described, or NULL.
CREATE OR REPLACE FUNCTION memory_private.referent(tenant text, reference jsonb) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    wording CONSTANT text := reference ->> 'content';
    said memory_private.statement;
    candidates bigint[];
BEGIN
    IF reference ? 'event_id' THEN
        RETURN (memory_private.named_turn(tenant, reference ->> 'event_id')).id;
    ELSIF reference ? 'statement' THEN
        said := memory_private.read_statement(tenant, reference -> 'statement');
        RETURN (SELECT s.fact_id FROM memory_private.twin_of(said) AS s);
    ELSIF reference ->> 'kind' = 'document' THEN
        candidates := ARRAY(
            SELECT i.id FROM memory_private.document_items(tenant, reference ->> 'document_id') AS i
            WHERE hashtextextended(i.content, 0) = hashtextextended(wording, 0));
    ELSIF reference -> 'event_ids' ->> 0 IS NOT NULL THEN
        candidates := ARRAY(
            SELECT i.id
            FROM memory_private.named_turn(tenant, reference -> 'event_ids' ->> 0) AS turn,
                memory_private.derived_from(turn.id) AS i);
    ELSIF wording IS NOT NULL THEN
        candidates := ARRAY(
            SELECT i.id FROM memory_private.item AS i
            WHERE i.namespace = tenant AND i.kind NOT IN ('turn', 'document')
                AND i.kind = reference ->> 'kind');
    END IF;
    RETURN (
        SELECT i.id FROM unnest(candidates) AS c (id), memory_private.item_at(tenant, c.id) AS i
        WHERE i.kind = reference ->> 'kind' AND i.agent = reference ->> 'agent'
            AND i.content = wording
            AND (reference -> 'replaced' <> 'true'
                OR i.recorded_at = memory_private.time_in(reference, 'recorded_at'))
        ORDER BY i.state = 'replaced', i.seq::text = reference ->> 'position' DESC LIMIT 1);
END
$$;

-- Stores a memory that nothing here derives any more. NULL if a source of it was erased.
CREATE OR REPLACE FUNCTION memory_private.restore_item(tenant text, reference jsonb, state text)
RETURNS bigint LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    item_id CONSTANT bigint := nextval('memory_private.ids');
    kind CONSTANT text := memory_private.checked_choice(
        'kind', reference ->> 'kind', '{episode,fact,preference,event,summary,document}');
    agent CONSTANT text := memory_private.checked_agent(reference ->> 'agent');
    happened CONSTANT timestamptz := memory_private.time_in(reference, 'occurred_at');
    edition_id bigint;
BEGIN
    IF 'erased' IN (SELECT t.state FROM memory_private.named_turns(tenant, reference) AS t) THEN
        RETURN NULL;
    ELSIF kind = 'document' THEN
        -- So that forget_document reaches it.
        INSERT INTO memory_private.edition AS e (
            namespace, id, document_id, agent, state, added_at, digest, metadata, body
        )
        SELECT tenant, nextval('memory_private.ids'), named.id, agent, 'replaced', happened, '',
            jsonb_build_object('document_id', named.id), ''
        FROM memory_private.checked_name('document_id', reference ->> 'document_id') AS named (id)
        RETURNING e.id INTO edition_id;
    END IF;
    INSERT INTO memory_private.item (
        namespace, id, kind, state, agent, edition, seq, occurred_at, valid_from, recorded_at,
        importance, content
    ) VALUES (
        tenant, item_id, kind, state, agent, edition_id, (reference ->> 'position')::integer,
        happened, happened, memory_private.time_in(reference, 'recorded_at'),
        memory_private.default_importance(kind),
        memory_private.bounded('content', reference ->> 'content', 4194304));
    INSERT INTO memory_private.source (namespace, memory_id, turn_id)
    SELECT DISTINCT tenant, item_id, t.id FROM memory_private.named_turns(tenant, reference) AS t;
    RETURN item_id;
END
$$;
