-- Reads what export_namespace writes. Every look-up is within the namespace, and nothing that is
-- there already is added again. What was erased here stays erased, with all that came from it.
-- Each import_* function takes one record, and returns whether it changed anything.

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
    said.kind := memory_private.checked_choice('kind', said.kind, '{fact,preference,event,summary}');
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
            SELECT i.id FROM memory_private.named_turn(tenant, reference -> 'event_ids' ->> 0) AS turn,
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

CREATE OR REPLACE FUNCTION memory_private.import_heading(tenant text, entry jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    theirs memory_private.predicate;
BEGIN
    IF entry -> 'version' IS DISTINCT FROM to_jsonb(memory_private.export_version()) THEN
        RAISE feature_not_supported USING
            MESSAGE = format('the export has format version %s, and this database reads version %s',
                memory_private.shown(entry ->> 'version'), memory_private.export_version()),
            HINT = 'Upgrade pg_memory here.';
    END IF;
    -- The vocabulary is every tenant's, so it is not an import's to change.
    FOR theirs IN
        SELECT * FROM jsonb_populate_recordset(theirs, entry -> 'predicates') AS given
        WHERE NOT EXISTS (
            SELECT FROM memory.predicates AS p
            WHERE (p.name, p.single_valued) = (given.name, given.single_valued)
                AND p.aliases @> given.aliases)
    LOOP
        RAISE WARNING USING
            MESSAGE = format('predicate %s is defined otherwise here, so its facts may differ',
                memory_private.shown(theirs.name)),
            HINT = format('An admin can mend that, now or later: SELECT memory.set_predicate(%L, %s, %L)',
                theirs.name, theirs.single_valued::text, theirs.aliases);
    END LOOP;
    PERFORM memory.set_timezone(tenant, entry ->> 'timezone') FROM memory_private.tenant AS t
    WHERE t.namespace = tenant AND t.timezone IS NULL AND entry ->> 'timezone' IS NOT NULL;
    RETURN FOUND;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.import_turn(tenant text, entry jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    event CONSTANT text := memory_private.checked_name('event_id', entry ->> 'event_id');
BEGIN
    IF memory_private.stage_array(
        tenant, jsonb_build_array(entry - '{type,recorded_at,consolidated}'::text[])) = 0 THEN
        RETURN false;
    END IF;
    UPDATE memory_private.item AS i SET recorded_at = memory_private.time_in(entry, 'recorded_at')
    WHERE i.namespace = tenant AND i.event_id = event;
    IF (entry ->> 'consolidated')::boolean THEN
        DELETE FROM memory.staging AS s WHERE s.namespace = tenant AND s.event_id = event;
    END IF;
    RETURN true;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.import_tombstone(tenant text, entry jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    event CONSTANT text := memory_private.checked_name('event_id', entry ->> 'event_id');
BEGIN
    INSERT INTO memory_private.item (
        namespace, id, kind, state, agent, event_id, occurred_at, valid_from, recorded_at,
        importance, content
    ) VALUES (
        tenant, nextval('memory_private.ids'), 'turn', 'erased', 'shared', event, 'epoch', 'epoch',
        now(), memory_private.default_importance('turn'), ''
    ) ON CONFLICT (namespace, event_id) WHERE event_id IS NOT NULL DO NOTHING;
    RETURN FOUND OR memory.forget_event(tenant, event) > 0;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.import_suppression(tenant text, entry jsonb)
RETURNS boolean LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO memory_private.suppression (namespace, turn_id, digest)
    SELECT tenant, turn.id, (entry ->> 'digest')::uuid
    FROM memory_private.named_turn(tenant, entry ->> 'event_id') AS turn WHERE turn.state = 'live'
    ON CONFLICT DO NOTHING;
    RETURN FOUND;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.import_episode(tenant text, entry jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    draft memory_private.episode;
    threads integer;
    covered bigint[];
BEGIN
    SELECT tenant, array_agg(t.id ORDER BY t.occurred_at, coalesce(t.seq, 0), t.id),
        min(t.occurred_at), max(t.occurred_at), min(t.session_id), min(t.agent),
        count(DISTINCT (t.session_id, t.agent))
    INTO draft.namespace, draft.turn_ids, draft.started_at, draft.ended_at, draft.session_id,
        draft.agent, threads
    FROM memory_private.named_turns(tenant, entry) AS t WHERE t.state = 'live';
    IF threads > 1 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = 'an episode''s turns must be of one session and one agent';
    END IF;
    covered := ARRAY(
        SELECT unnest(e.turn_ids) FROM memory_private.episode AS e
        WHERE (e.namespace, e.session_id, e.agent) = (tenant, draft.session_id, draft.agent)
            AND e.turn_ids && draft.turn_ids AND e.ended_at BETWEEN draft.started_at AND (
                SELECT coalesce(min(x.ended_at), 'infinity') FROM memory_private.episode AS x
                WHERE (x.namespace, x.session_id, x.agent) = (tenant, draft.session_id, draft.agent)
                    AND x.ended_at > draft.ended_at));
    IF threads = 0 OR covered @> draft.turn_ids THEN
        RETURN false;
    END IF;
    -- The session has another history here, so the consolidate cell has the last word.
    IF NOT covered <@ draft.turn_ids
        OR cardinality(draft.turn_ids) < jsonb_array_length(entry -> 'event_ids') THEN
        PERFORM memory_private.queue_rework(tenant, draft.session_id, draft.agent, draft.started_at);
        RETURN false;
    END IF;

    PERFORM memory_private.store_episode(draft, jsonb_build_object(
        'summary', memory_private.bounded('summary', entry ->> 'summary', 4194304),
        'extractor', memory_private.checked_name('extractor', entry ->> 'extractor'),
        'error', memory_private.bounded('error', entry ->> 'error', 65536)));
    UPDATE memory_private.episode AS e SET attempts = memory_private.checked_count(
        'attempts', (entry ->> 'attempts')::integer, 0, 0, 1000)
    WHERE (e.namespace, e.session_id, e.agent) = (tenant, draft.session_id, draft.agent)
        AND e.ended_at = draft.ended_at AND e.turn_ids = draft.turn_ids
    RETURNING e.id INTO draft.id;
    UPDATE memory_private.item AS i SET recorded_at = memory_private.time_in(entry, 'recorded_at')
    WHERE i.namespace = tenant AND i.id = draft.id;
    RETURN true;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.import_mentions(tenant text, entry jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO memory_private.mention (namespace, memory_id, agent, occurred_at, entity_key, name)
    SELECT tenant, turn.id, turn.agent, turn.occurred_at,
        memory_private.bounded('an entity''s key', named.key, 256), named.value
    FROM memory_private.named_turn(tenant, entry ->> 'event_id') AS turn,
        jsonb_each_text(memory_private.checked_object('entities', entry -> 'entities', 4194304)) named
    WHERE turn.state = 'live'
    ON CONFLICT DO NOTHING;
    RETURN FOUND;
END
$$;

-- Returns the statement if it is new. The caller reconciles.
CREATE OR REPLACE FUNCTION memory_private.import_statement(tenant text, entry jsonb)
RETURNS memory_private.statement LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    said memory_private.statement := memory_private.read_statement(tenant, entry);
BEGIN
    IF EXISTS (SELECT FROM memory_private.twin_of(said)) OR memory_private.is_frozen(said)
        OR EXISTS (
            SELECT FROM unnest(said.turn_id || said.borrowed_from) AS origin (id),
                memory_private.item_at(tenant, origin.id) AS t
            WHERE t.state = 'erased') THEN
        RETURN NULL;
    END IF;
    said.id := nextval('memory_private.ids');
    INSERT INTO memory_private.statement SELECT (said).*;
    RETURN said;
END
$$;

-- The reconciler has made the fact. This gives it the times at which it was first made and closed.
CREATE OR REPLACE FUNCTION memory_private.import_fact(tenant text, entry jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fact_id CONSTANT bigint :=
        memory_private.referent(tenant, jsonb_build_object('statement', entry -> 'statement'));
    recorded CONSTANT timestamptz := memory_private.time_in(entry, 'recorded_at');
    retracted CONSTANT timestamptz :=
        memory_private.checked_time('retracted_at', (entry ->> 'retracted_at')::timestamptz);
BEGIN
    UPDATE memory_private.fact AS f SET retracted_at = retracted
    WHERE f.namespace = tenant AND f.id = fact_id AND f.retracted_at > retracted;
    UPDATE memory_private.item AS i SET recorded_at = recorded
    WHERE i.namespace = tenant AND i.id = fact_id AND i.recorded_at > recorded;
    RETURN FOUND;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.import_summary(tenant text, entry jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    reference CONSTANT jsonb := nullif(entry -> 'memory', 'null');
    archives CONSTANT jsonb := memory_private.array_in(entry, 'archives');
    events CONSTANT bigint[] := ARRAY(
        SELECT i.id FROM jsonb_array_elements(archives) AS archived,
            memory_private.referent(tenant, archived) AS found (id),
            memory_private.item_at(tenant, found.id) AS i
        WHERE i.kind = 'event' AND i.state = 'live');
    summary bigint;
BEGIN
    IF archives = '[]' AND memory_private.referent(tenant, reference) IS NULL THEN
        summary := memory_private.restore_item(tenant, reference || '{"kind": "summary"}', 'live');
        PERFORM memory_private.reindex(tenant, summary, is_new => true) WHERE summary IS NOT NULL;
        RETURN FOUND;
    ELSIF events = '{}' THEN
        RETURN false;
    END IF;
    PERFORM memory_private.summarise_events(tenant, events);
    SELECT f.summary_id INTO summary FROM memory_private.fact AS f
    WHERE f.namespace = tenant AND f.id = events[1];
    IF reference IS NULL THEN
        PERFORM memory_private.purge(tenant, ARRAY[summary]);
    ELSIF cardinality(events) = jsonb_array_length(archives) THEN
        UPDATE memory_private.item AS i SET
            content = memory_private.checked_text('content', reference ->> 'content'),
            recorded_at = memory_private.time_in(reference, 'recorded_at')
        WHERE i.namespace = tenant AND i.id = summary;
    END IF;
    RETURN true;
END
$$;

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
        SELECT e.id FROM memory_private.editions_of(tenant, draft.document_id, draft.agent, 'live') e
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

-- add_document opens the edition, with the digest standing in for a text that was not kept. The
-- edition takes the real digest with its last passage, so half of one never passes for the whole.
CREATE OR REPLACE FUNCTION memory_private.import_document(tenant text, entry jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    document CONSTANT text := entry ->> 'document_id';
    reader CONSTANT text := memory_private.checked_agent(entry ->> 'agent');
    added CONSTANT timestamptz := least(memory_private.time_in(entry, 'added_at'), now());
    fingerprint CONSTANT bytea :=
        decode(memory_private.checked_name('digest', entry ->> 'digest'), 'hex');
    first CONSTANT integer := entry ->> 'first';
    draft record;
    texts text[];
    is_last boolean;
BEGIN
    PERFORM FROM memory_private.edition AS e
    WHERE (e.namespace, e.document_id, e.agent) = (tenant, document, reader)
        AND e.state IN ('live', 'loading') AND (e.digest = fingerprint OR e.added_at > added);
    IF FOUND THEN
        RETURN false;
    END IF;
    PERFORM memory.add_document(
        tenant, document, coalesce(entry ->> 'content', entry ->> 'digest'), entry -> 'metadata', reader);
    SELECT e.id, e.passages INTO STRICT draft FROM memory_private.edition AS e
    WHERE (e.namespace, e.document_id, e.agent) = (tenant, document, reader)
        AND e.state IN ('live', 'loading')
    ORDER BY e.id DESC LIMIT 1;
    UPDATE memory_private.edition AS e SET added_at = added
    WHERE e.namespace = tenant AND e.id = draft.id;
    IF entry ->> 'content' IS NOT NULL OR first < draft.passages THEN
        RETURN first IS NULL;
    ELSIF first IS DISTINCT FROM draft.passages THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'document %s lacks its passage %s', memory_private.shown(document), draft.passages);
    END IF;

    texts := ARRAY(
        SELECT memory_private.bounded('a passage', passage, 65536)
        FROM jsonb_array_elements_text(memory_private.array_in(entry, 'passages')) AS passage);
    is_last := first + cardinality(texts) >= (entry ->> 'total')::integer;
    PERFORM memory_private.drop_tasks(tenant, '{split}', ARRAY[draft.id]);
    PERFORM memory_private.append_passages(tenant, draft.id, texts, is_last, clock_timestamp());
    UPDATE memory_private.edition AS e
    SET body = '', digest = CASE WHEN is_last THEN fingerprint ELSE e.digest END
    WHERE e.namespace = tenant AND e.id = draft.id;
    RETURN true;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.import_rework(tenant text, entry jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM memory_private.queue_rework(
        tenant, memory_private.checked_name('session_id', entry ->> 'session_id'),
        memory_private.checked_agent(entry ->> 'agent'), memory_private.time_in(entry, 'since'));
    RETURN false;
END
$$;

-- Of two values under one key, the one that expires later stays.
CREATE OR REPLACE FUNCTION memory_private.import_state(tenant text, entry jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    session CONSTANT text := entry ->> 'session_id';
    wanted CONSTANT text := entry ->> 'key';
    expiry CONSTANT timestamptz := memory_private.time_in(entry, 'expires_at');
BEGIN
    IF expiry <= now() OR expiry <= (
        SELECT s.expires_at FROM memory_private.live_state(tenant, session, now()) AS s
        WHERE s.key = wanted
    ) THEN
        RETURN false;
    END IF;
    PERFORM memory.set_state(tenant, session, wanted, entry -> 'value', expiry - now());
    UPDATE memory_private.state AS s SET expires_at = expiry
    WHERE (s.namespace, s.session_id, s.key) = (tenant, session, wanted);
    RETURN true;
END
$$;

-- A logged hit on this database's memory. Its id is NULL if that is gone.
CREATE OR REPLACE FUNCTION memory_private.read_hit(tenant text, entry jsonb)
RETURNS memory_private.hit LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    hit memory_private.hit;
BEGIN
    hit.id := memory_private.referent(tenant, entry -> 'memory');
    hit.score := entry -> 'score';
    hit.signals := memory_private.checked_object('signals', entry -> 'signals');
    IF hit.id IS NULL AND entry -> 'memory' -> 'replaced' = 'true' THEN
        hit.id := memory_private.restore_item(tenant, entry -> 'memory', 'replaced');
    ELSIF entry ->> 'passage' IS NOT NULL THEN
        -- The hit is one passage of a long memory, which has to be split to have any.
        DELETE FROM memory_private.task AS t
        WHERE (t.namespace, t.step, t.ref) = (tenant, 'index', hit.id);
        PERFORM memory_private.index_items(tenant, ARRAY[hit.id], clock_timestamp()) WHERE FOUND;
        SELECT p.ordinal INTO hit.ordinal FROM memory_private.passages_of(NULL, hit.id) AS p
        ORDER BY p.ordinal OFFSET (entry ->> 'passage')::integer LIMIT 1;
    END IF;
    RETURN hit;
END
$$;

-- The record's caller is only the file's word, so the log also says who imported it.
CREATE OR REPLACE FUNCTION memory_private.import_recall(tenant text, entry jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    recall_id CONSTANT uuid := entry ->> 'recall_id';
    ids bigint[];
BEGIN
    IF EXISTS (
        SELECT FROM memory_private.recall_log AS l WHERE l.namespace = tenant AND l.id = recall_id
    ) THEN
        RETURN false;
    END IF;
    INSERT INTO memory_private.recall_log AS l (
        namespace, id, asked_at, session_id, agent, caller, query, arguments, memory_ids, ordinals,
        scores, signals
    )
    SELECT tenant, recall_id, memory_private.time_in(entry, 'asked_at'),
        memory_private.bounded('session_id', entry ->> 'session_id', 256),
        memory_private.checked_agent(entry ->> 'agent'),
        memory_private.checked_name('caller', entry ->> 'caller'),
        memory_private.bounded('query', entry ->> 'query', 4194304),
        CASE WHEN entry ->> 'query' IS NOT NULL THEN
            memory_private.checked_object('arguments', entry -> 'arguments', 4194304)
            || jsonb_build_object('imported_by', memory_private.caller())
        END,
        coalesce(array_agg(coalesce(h.id, nextval('memory_private.ids'))), '{}'),
        coalesce(array_agg(h.ordinal), '{}'), coalesce(array_agg(h.score), '{}'),
        coalesce(array_agg(h.signals), '{}')
    FROM jsonb_array_elements(memory_private.array_in(entry, 'hits')) AS given,
        memory_private.read_hit(tenant, given) AS h
    RETURNING l.memory_ids INTO ids;
    PERFORM memory_private.redact_log(ARRAY(
        SELECT cited.id FROM unnest(ids) AS cited (id)
        WHERE NOT EXISTS (
            SELECT FROM memory_private.item_at(tenant, cited.id) AS i WHERE i.state <> 'erased')));
    RETURN true;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.import_access(tenant text, entry jsonb) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO memory_private.last_access AS a (namespace, memory_id, accessed_at)
    SELECT tenant, i.id, memory_private.time_in(entry, 'accessed_at')
    FROM memory_private.referent(tenant, entry -> 'memory') AS found (id),
        memory_private.item_at(tenant, found.id) AS i
    WHERE i.state <> 'erased'
    ON CONFLICT (namespace, memory_id)
    DO UPDATE SET accessed_at = excluded.accessed_at WHERE a.accessed_at < excluded.accessed_at;
    RETURN FOUND;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.import_record(tenant text, entry jsonb) RETURNS boolean
LANGUAGE sql
RETURN CASE entry ->> 'type'
    WHEN 'pg_memory' THEN memory_private.import_heading(tenant, entry)
    WHEN 'turn' THEN memory_private.import_turn(tenant, entry)
    WHEN 'tombstone' THEN memory_private.import_tombstone(tenant, entry)
    WHEN 'suppression' THEN memory_private.import_suppression(tenant, entry)
    WHEN 'episode' THEN memory_private.import_episode(tenant, entry)
    WHEN 'mentions' THEN memory_private.import_mentions(tenant, entry)
    WHEN 'fact' THEN memory_private.import_fact(tenant, entry)
    WHEN 'summary' THEN memory_private.import_summary(tenant, entry)
    WHEN 'rework' THEN memory_private.import_rework(tenant, entry)
    WHEN 'document' THEN memory_private.import_document(tenant, entry)
    WHEN 'state' THEN memory_private.import_state(tenant, entry)
    WHEN 'recall' THEN memory_private.import_recall(tenant, entry)
    WHEN 'access' THEN memory_private.import_access(tenant, entry)
    WHEN 'end' THEN FALSE
    ELSE memory_private.refuse(
        FALSE, '22023', format('unknown record type %s', memory_private.shown(entry ->> 'type'))
    )
END;

-- Slot by slot in the file's order, so that the new facts' ids are in the order of the old ones.
CREATE OR REPLACE FUNCTION memory_private.reconcile_in_order(
    tenant text, added memory_private.statement[]
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    touched memory_private.statement[];
BEGIN
    FOR touched IN SELECT array_agg(s) FROM unnest(added) AS s GROUP BY s.slot ORDER BY max(s.id) LOOP
        PERFORM memory_private.reconcile(tenant, NULL, touched);
    END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION memory.import_namespace(namespace text, records jsonb) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' AS $$
DECLARE
    tenant CONSTANT text := memory_private.authorized(namespace, true);
    entries CONSTANT jsonb :=
        memory_private.array_in(jsonb_build_object('records', records), 'records');
    entry jsonb;
    said memory_private.statement;
    unreconciled memory_private.statement[] := '{}';
    n integer := 0;
    changed bigint := 0;
BEGIN
    PERFORM memory_private.lock_statements(tenant);
    FOR entry IN SELECT jsonb_array_elements(entries) LOOP
        IF entry ->> 'type' = 'statement' THEN
            said := memory_private.import_statement(tenant, entry);
            IF said.id IS NOT NULL THEN
                unreconciled := array_append(unreconciled, said);
                changed := changed + 1;
            END IF;
        ELSE
            IF unreconciled <> '{}' THEN
                PERFORM memory_private.reconcile_in_order(tenant, unreconciled);
                unreconciled := '{}';
            END IF;
            changed := changed + memory_private.import_record(tenant, entry)::integer;
        END IF;
        n := n + 1;
    END LOOP;
    PERFORM memory_private.reconcile_in_order(tenant, unreconciled);
    RETURN changed;
EXCEPTION WHEN data_exception OR integrity_constraint_violation OR program_limit_exceeded THEN
    RAISE USING
        ERRCODE = CASE SQLSTATE WHEN '23502' THEN '22004' ELSE SQLSTATE END,
        MESSAGE = format('records[%s]: %s', n, SQLERRM), DETAIL = 'No record was imported.';
END
$$;

COMMENT ON FUNCTION memory.import_namespace IS
'Imports a JSON array of export_namespace''s records, under any name, and returns how many were new.
Send a large export in batches, in its order. A call is all or nothing, an error names the record at
fault as records[i], counting from 0, and sending a record again changes nothing.';
