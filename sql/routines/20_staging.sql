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

CREATE OR REPLACE FUNCTION memory_private.check_repeat(event memory.staging) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    differing text;
BEGIN
    SELECT concat_ws(', ',
        CASE WHEN i.session_id <> event.session_id THEN 'session_id' END,
        CASE WHEN i.role <> event.role THEN 'role' END,
        CASE WHEN i.speaker IS DISTINCT FROM event.speaker THEN 'speaker' END,
        CASE WHEN i.agent <> event.agent THEN 'agent' END,
        CASE WHEN i.content <> event.content THEN 'content' END)
    INTO differing
    FROM memory_private.item AS i
    WHERE i.namespace = event.namespace AND i.event_id = event.event_id AND i.state <> 'erased';
    IF differing <> '' THEN
        RAISE unique_violation USING
            MESSAGE = format('event %s was already staged with another %s',
                memory_private.shown(event.event_id), differing),
            HINT = 'A different event needs its own seq, occurred_at or event_id.';
    END IF;
END
$$;

-- The one way in: checks the event, gives it its id, and stores its turn. A repeat is skipped.
CREATE OR REPLACE FUNCTION memory_private.admit_event() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    new.namespace := memory_private.authorized(new.namespace, true);
    new.session_id := memory_private.checked_name('session_id', new.session_id);
    new.role := memory_private.checked_choice(
        'role', new.role, '{user,assistant,system,developer,tool}');
    new.content := coalesce(
        memory_private.bounded('content', new.content, 4194304), memory_private.missing('content'));
    new.speaker := nullif(memory_private.bounded('speaker', new.speaker, 256), '');
    new.agent := memory_private.checked_agent(new.agent);
    new.tool := memory_private.bounded('tool', new.tool, 256);
    new.outcome := memory_private.bounded('outcome', new.outcome, 4194304);
    new.metadata := memory_private.checked_object('metadata', new.metadata);
    new.staged_at := clock_timestamp();
    new.occurred_at := coalesce(
        memory_private.checked_time('occurred_at', new.occurred_at), new.staged_at);
    new.event_id := CASE
        WHEN new.event_id IS NOT NULL THEN memory_private.checked_name('event_id', new.event_id)
        ELSE memory_private.event_id(new.session_id, new.seq, new.occurred_at, new.content)
    END;
    new.memory_id := nextval('memory_private.ids');
    new.consolidated_at := NULL;

    INSERT INTO memory_private.item (
        namespace, id, kind, agent, session_id, event_id, seq, role, speaker, tool, outcome,
        recall_id, occurred_at, valid_from, recorded_at, importance, metadata, content
    ) VALUES (
        new.namespace, new.memory_id, 'turn', new.agent, new.session_id, new.event_id, new.seq,
        new.role, new.speaker, new.tool, new.outcome, new.recall_id, new.occurred_at,
        new.occurred_at, new.staged_at, memory_private.default_importance('turn'), new.metadata,
        new.content
    ) ON CONFLICT (namespace, event_id) WHERE event_id IS NOT NULL DO NOTHING;
    IF NOT FOUND THEN
        PERFORM memory_private.check_repeat(new);
        RETURN NULL;
    END IF;
    IF memory_private.is_conversation(new.role, new.content) THEN
        INSERT INTO memory_private.task (namespace, step, ref, queued_at)
        VALUES (new.namespace, 'index', new.memory_id, new.staged_at);
    END IF;
    RETURN new;
END
$$;

-- Triggers fire while a dump of extension tables is restored. Those rows come with their
-- memory_id, a column that no memory role may write, and must pass untouched.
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
    said_at CONSTANT timestamptz := coalesce(occurred_at, clock_timestamp());
    staged_id text;
BEGIN
    INSERT INTO memory.staging AS s (
        namespace, session_id, role, content, seq, occurred_at, speaker, agent, tool, outcome,
        metadata, event_id, recall_id
    ) VALUES (
        namespace, session_id, role, content, seq, said_at, speaker, agent, tool, outcome,
        metadata, event_id, recall_id
    ) RETURNING s.event_id INTO staged_id;
    RETURN coalesce(staged_id, event_id, memory_private.event_id(session_id, seq, said_at, content));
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
    WHEN jsonb_typeof(event -> 'content') NOT IN ('string', 'null') THEN memory_private.refuse(
        event, '22023', format('content must be a string: got %s', jsonb_typeof(event -> 'content'))
    )
    ELSE memory_private.checked_keys(event, keys)
END;

CREATE OR REPLACE FUNCTION memory_private.stage_array(tenant text, events jsonb) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    started CONSTANT timestamptz := clock_timestamp();
    keys CONSTANT text[] := '{session_id,role,content,seq,occurred_at,speaker,agent,tool,outcome,
        metadata,event_id,recall_id}';
    staged bigint;
BEGIN
    INSERT INTO memory.staging (
        namespace, session_id, role, content, seq, occurred_at, speaker, agent, tool, outcome,
        metadata, event_id, recall_id
    )
    SELECT tenant, e.session_id, e.role, e.content, e.seq,
        coalesce(e.occurred_at, started + given.n * interval '1 microsecond'), e.speaker, e.agent,
        e.tool, e.outcome, e.metadata, e.event_id, e.recall_id
    FROM jsonb_array_elements(events) WITH ORDINALITY AS given (event, n),
        jsonb_populate_record(
            NULL::memory.staging, memory_private.checked_event(given.event, keys)) AS e
    -- Two overlapping batches then meet their common events in one order, and cannot deadlock.
    ORDER BY e.session_id, e.seq, e.occurred_at,
        CASE WHEN e.seq IS NULL AND e.occurred_at IS NULL THEN e.event_id END, given.n;
    GET DIAGNOSTICS staged = ROW_COUNT;
    RETURN staged;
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
