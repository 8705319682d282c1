CREATE OR REPLACE FUNCTION memory_private.event_id(
    session_id text, seq bigint, occurred_at timestamptz, content text
) RETURNS text LANGUAGE sql STABLE
RETURN encode(@extschema:pgcrypto@.digest(
    convert_to(session_id, 'UTF8') || '\x00'::bytea
    || convert_to(coalesce(
        seq::text, to_char(occurred_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')
    ), 'UTF8')
    || '\x00'::bytea || convert_to(content, 'UTF8'),
    'sha1'
), 'hex');

-- Prompts and blank turns are stored, but neither recalled nor consolidated.
CREATE OR REPLACE FUNCTION memory_private.is_conversation(role text, content text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN role NOT IN ('system', 'developer') AND NOT memory_private.is_blank(content);

-- Checks an event of an authorized namespace, and fills in its defaults and its ids.
CREATE OR REPLACE FUNCTION memory_private.completed(event memory.staging) RETURNS memory.staging
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    event.session_id := memory_private.checked_name('session_id', event.session_id);
    event.role := memory_private.checked_choice(
        'role', event.role, '{user,assistant,system,developer,tool}');
    event.content := coalesce(
        memory_private.bounded('content', event.content, 4194304),
        memory_private.missing('content'));
    event.speaker := nullif(memory_private.bounded('speaker', event.speaker, 256), '');
    event.agent := memory_private.checked_agent(event.agent);
    -- Most turns have none of these, and a statement that does not run is not set up.
    IF num_nonnulls(event.tool, event.outcome, event.metadata) = 0 THEN
        event.metadata := '{}';
    ELSE
        event.tool := memory_private.bounded('tool', event.tool, 256);
        event.outcome := memory_private.bounded('outcome', event.outcome, 4194304);
        event.metadata := memory_private.checked_object('metadata', event.metadata);
    END IF;
    event.staged_at := clock_timestamp();
    event.occurred_at := coalesce(
        memory_private.checked_time('occurred_at', event.occurred_at), event.staged_at);
    event.event_id := CASE
        WHEN event.event_id IS NULL THEN memory_private.event_id(
            event.session_id, event.seq, event.occurred_at, event.content)
        ELSE memory_private.checked_name('event_id', event.event_id)
    END;
    event.memory_id := nextval('memory_private.ids');
    event.consolidated_at := NULL;
    RETURN event;
END
$$;

-- Whether an event was stored just now. A repeat that differs from its original is an error.
-- Planned on a table of one row, a plain look-up may read the whole namespace by the primary key.
-- Asking for an order, with no sort allowed, leaves it one index.
CREATE OR REPLACE FUNCTION memory_private.is_new(event memory.staging) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_sort = off AS $$
DECLARE
    stored_id bigint;
    differing text;
BEGIN
    SELECT i.id, concat_ws(', ',
        CASE WHEN i.session_id <> event.session_id THEN 'session_id' END,
        CASE WHEN i.role <> event.role THEN 'role' END,
        CASE WHEN i.speaker IS DISTINCT FROM event.speaker THEN 'speaker' END,
        CASE WHEN i.agent <> event.agent THEN 'agent' END,
        CASE WHEN i.content <> event.content THEN 'content' END)
    INTO stored_id, differing
    FROM memory_private.item AS i
    WHERE i.namespace = event.namespace AND i.state <> 'erased'
        AND i.event_id BETWEEN event.event_id AND event.event_id
    ORDER BY i.event_id;
    IF differing <> '' THEN
        RAISE unique_violation USING
            MESSAGE = format('event %s was already staged with another %s',
                memory_private.shown(event.event_id), differing),
            HINT = 'A different event needs its own seq, occurred_at or event_id.';
    END IF;
    RETURN stored_id IS NOT DISTINCT FROM event.memory_id;
END
$$;

-- The one way in: stores and queues the turns of completed events. Returns those that were new.
CREATE OR REPLACE FUNCTION memory_private.store_turns(events memory.staging [])
RETURNS memory.staging [] LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stored_count integer;
BEGIN
    WITH stored AS (
        INSERT INTO memory_private.item (
            namespace, id, kind, agent, session_id, event_id, seq, role, speaker, tool, outcome,
            recall_id, occurred_at, valid_from, recorded_at, importance, metadata, content
        )
        SELECT e.namespace, e.memory_id, 'turn', e.agent, e.session_id, e.event_id, e.seq, e.role,
            e.speaker, e.tool, e.outcome, e.recall_id, e.occurred_at, e.occurred_at, e.staged_at,
            memory_private.default_importance('turn'), e.metadata, e.content
        FROM unnest(events) AS e
        -- Two overlapping batches then meet their common events in one order, and cannot deadlock.
        ORDER BY e.session_id, e.seq, e.event_id, e.memory_id
        ON CONFLICT (namespace, event_id) WHERE event_id IS NOT NULL DO NOTHING
        RETURNING namespace, id, recorded_at,
            memory_private.is_conversation(role, content) AS wanted
    ),
    queued AS (
        INSERT INTO memory_private.task (namespace, step, ref, queued_at)
        SELECT s.namespace, 'index', s.id, s.recorded_at FROM stored AS s WHERE s.wanted
        ORDER BY s.id
    )
    SELECT count(*) INTO stored_count FROM stored;
    IF stored_count = cardinality(events) THEN
        RETURN events;
    END IF;
    RETURN ARRAY(SELECT e FROM unnest(events) AS e WHERE memory_private.is_new(e));
END
$$;

CREATE OR REPLACE FUNCTION memory_private.admit_event() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    new.namespace := memory_private.authorized(new.namespace, true);
    RETURN (memory_private.store_turns(ARRAY[memory_private.completed(new)]))[1];
END
$$;

-- A row that has its memory_id, a column that no memory role may write, is stored already: it comes
-- from stage, stage_many or a dump, during whose restore the triggers of extension tables fire.
CREATE OR REPLACE TRIGGER admit_event BEFORE INSERT ON memory.staging
FOR EACH ROW WHEN (new.memory_id IS NULL) EXECUTE FUNCTION memory_private.admit_event();

COMMENT ON TABLE memory.staging IS
'Events as they arrived. INSERT and COPY work like stage(), given a column list: a trigger checks
each row, gives it its id and skips repeats. Only admins can read it.';

CREATE OR REPLACE FUNCTION memory.stage(
    namespace text, session_id text, role text, content text, seq bigint DEFAULT NULL,
    occurred_at timestamptz DEFAULT NULL, speaker text DEFAULT NULL, agent text DEFAULT 'shared',
    tool text DEFAULT NULL, outcome text DEFAULT NULL, metadata jsonb DEFAULT NULL,
    event_id text DEFAULT NULL, recall_id uuid DEFAULT NULL
) RETURNS text LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    event CONSTANT memory.staging := memory_private.completed(ROW(
        memory_private.authorized(namespace, true), session_id, role, content, seq, occurred_at,
        speaker, agent, tool, outcome, metadata, event_id, recall_id, NULL, NULL, NULL));
BEGIN
    IF cardinality(memory_private.store_turns(ARRAY[event])) = 1 THEN
        INSERT INTO memory.staging VALUES (event.*);
    END IF;
    RETURN event.event_id;
END
$$;

COMMENT ON FUNCTION memory.stage IS
'Stores one turn, in the caller''s transaction, and returns its event id. The id is the SHA-1 of
session_id, seq (or else occurred_at) and content, so staging the same event again changes nothing.
A retry is safe only with seq, occurred_at or event_id. Pass the recall_id that an answer was built
on, and why() can explain it.';

CREATE OR REPLACE FUNCTION memory_private.checked_event(event jsonb, keys text []) RETURNS jsonb
LANGUAGE sql
RETURN CASE
    WHEN jsonb_typeof(event) <> 'object' THEN memory_private.checked_object('an event', event)
    WHEN jsonb_typeof(event -> 'content') NOT IN ('string', 'null')
        THEN
            memory_private.refuse(
                event,
                '22023',
                format('content must be a string: got %s', jsonb_typeof(event -> 'content'))
            )
    ELSE memory_private.checked_keys(event, keys)
END;

CREATE OR REPLACE FUNCTION memory_private.stage_array(tenant text, events jsonb) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    keys CONSTANT text[] := '{session_id,role,content,seq,occurred_at,speaker,agent,tool,outcome,
        metadata,event_id,recall_id}';
    blank memory.staging;
    fresh memory.staging[];
BEGIN
    blank.namespace := tenant;
    fresh := memory_private.store_turns(ARRAY(
        SELECT memory_private.completed(
            jsonb_populate_record(blank, memory_private.checked_event(event, keys)))
        FROM jsonb_array_elements(events) AS event));
    INSERT INTO memory.staging SELECT * FROM unnest(fresh);
    RETURN cardinality(fresh);
END
$$;

-- Replays a batch that failed, one event at a time, to say which one it failed on.
CREATE OR REPLACE FUNCTION memory_private.blame_event(tenant text, events jsonb) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    event jsonb;
    n integer := 0;
    advice text;
BEGIN
    FOR event IN SELECT jsonb_array_elements(events) LOOP
        PERFORM memory_private.stage_array(tenant, jsonb_build_array(event));
        n := n + 1;
    END LOOP;
EXCEPTION WHEN data_exception OR unique_violation OR program_limit_exceeded THEN
    GET STACKED DIAGNOSTICS advice = PG_EXCEPTION_HINT;
    RAISE USING ERRCODE = SQLSTATE, MESSAGE = format('events[%s]: %s', n, SQLERRM),
        DETAIL = format('That is element %s of %s. None was staged.',
            n + 1, jsonb_array_length(events)),
        HINT = coalesce(nullif(advice, ''), 'Mend that event and send the whole array again.');
END
$$;

CREATE OR REPLACE FUNCTION memory.stage_many(namespace text, events jsonb) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := memory_private.authorized(namespace, true);
BEGIN
    IF coalesce(jsonb_typeof(events), memory_private.missing('events')) <> 'array' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('events must be a JSON array: got %s', jsonb_typeof(events));
    ELSIF jsonb_array_length(events) > 100000 THEN
        RAISE program_limit_exceeded USING MESSAGE = format(
            'events has %s elements, and the limit is 100000', jsonb_array_length(events));
    END IF;
    BEGIN
        RETURN memory_private.stage_array(tenant, events);
    EXCEPTION WHEN data_exception OR unique_violation OR program_limit_exceeded THEN
        PERFORM memory_private.blame_event(tenant, events);
        RAISE;
    END;
END
$$;

COMMENT ON FUNCTION memory.stage_many IS
'Stages a JSON array of events, whose keys are stage()''s arguments, and returns how many were new.
All or nothing: an error names the element at fault as events[i], counting from 0.';

CREATE OR REPLACE FUNCTION memory.prune_staging(older_than interval) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    cutoff CONSTANT timestamptz :=
        clock_timestamp() - memory_private.checked_interval('older_than', older_than);
    pruned bigint;
BEGIN
    DELETE FROM memory.staging AS s
    WHERE s.ctid = ANY(ARRAY(
        SELECT done.ctid FROM memory.staging AS done
        WHERE done.consolidated_at IS NOT NULL AND done.staged_at <= cutoff
        FOR UPDATE SKIP LOCKED
    ));
    GET DIAGNOSTICS pruned = ROW_COUNT;
    RETURN pruned;
END
$$;

COMMENT ON FUNCTION memory.prune_staging IS
'Deletes consolidated events staged longer ago than older_than from memory.staging, and returns how
many. Their turns stay, and so does the guard against staging them twice.';
