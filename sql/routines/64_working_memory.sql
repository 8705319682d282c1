-- A session's last turns, oldest first. If each has a seq of its own, that is their order, so turns
-- that were sent without a time and overtook each other still come out right. A seq that falls
-- after a minute's pause was not overtaken: the count has started again. Sorting is off so that
-- a plan made on a tiny table still reads the session's index, and not the whole namespace.
CREATE OR REPLACE FUNCTION memory_private.last_turn_ids(
    tenant text, session text, reader text, most integer
) RETURNS bigint [] LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
SET enable_sort = off AS $$
DECLARE
    turn record;
    later_seq bigint;
    later_at timestamptz;
    ids bigint[] := '{}';
    seqs bigint[] := '{}';
    overtaken boolean := false;
    counted boolean := true;
BEGIN
    FOR turn IN
        SELECT i.id, i.seq, i.occurred_at FROM memory_private.session_turns(tenant, session) AS i
        WHERE i.agent IN ('shared', reader)
        ORDER BY i.occurred_at DESC, coalesce(i.seq, 0) DESC, i.id DESC LIMIT most + 16
    LOOP
        IF turn.seq IS NULL THEN
            counted := false;
        ELSIF turn.seq > later_seq THEN
            overtaken := true;
            counted := counted AND later_at <= turn.occurred_at + interval '1 minute';
        END IF;
        ids := ids || turn.id;
        seqs := seqs || turn.seq;
        later_seq := turn.seq;
        later_at := turn.occurred_at;
    END LOOP;
    IF overtaken AND counted THEN
        SELECT CASE WHEN count(DISTINCT t.seq) = count(*) THEN array_agg(t.id ORDER BY t.seq DESC)
            ELSE ids END
        INTO ids FROM unnest(ids, seqs) AS t (id, seq);
    END IF;
    RETURN ARRAY(SELECT ids[n] FROM generate_series(least(most, cardinality(ids)), 1, -1) AS n);
END
$$;

CREATE OR REPLACE FUNCTION memory_private.last_turns(
    tenant text, session text, reader text, most integer
) RETURNS SETOF memory_private.item LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT i.*
    FROM
        unnest(memory_private.last_turn_ids(tenant, session, reader, most)) AS wanted (id),
        memory_private.item_at(tenant, wanted.id) AS i;
END;

CREATE OR REPLACE FUNCTION memory.history(
    namespace text, session_id text, last integer DEFAULT 20, agent text DEFAULT 'shared'
) RETURNS SETOF memory.turn
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := memory_private.authorized(namespace, false);
    session CONSTANT text := memory_private.checked_name('session_id', session_id);
    reader CONSTANT text := memory_private.checked_agent(agent);
    most CONSTANT integer := memory_private.checked_count('last', last, 20, 1, 1000000);
BEGIN
    RETURN QUERY
    SELECT i.id, i.event_id, i.role, i.speaker, i.content, i.occurred_at, i.seq, i.agent, i.tool,
        i.outcome, i.metadata
    FROM memory_private.last_turns(tenant, session, reader, most) AS i;
END
$$;

COMMENT ON FUNCTION memory.history IS
'The last turns of a session, oldest first, system and developer prompts included.';

CREATE OR REPLACE FUNCTION memory.set_state(
    namespace text, session_id text, key text, value jsonb, ttl interval DEFAULT '1 hour'
) RETURNS timestamptz LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    entry memory_private.state;
BEGIN
    entry.namespace := memory_private.authorized(namespace, true);
    entry.session_id := memory_private.checked_name('session_id', session_id);
    entry.key := memory_private.checked_name('key', key);
    entry.value := coalesce(
        memory_private.checked_json('value', value, 4194304),
        memory_private.missing('value')::jsonb);
    IF ttl <= interval '0' THEN
        RAISE invalid_parameter_value USING MESSAGE = format('ttl must be positive: got %s', ttl);
    END IF;
    entry.expires_at :=
        clock_timestamp() + memory_private.checked_interval('ttl', coalesce(ttl, '1 hour'));
    INSERT INTO memory_private.state VALUES (entry.*)
    ON CONFLICT ON CONSTRAINT state_pkey
    DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at;
    RETURN entry.expires_at;
END
$$;

COMMENT ON FUNCTION memory.set_state IS
'Stores a JSON value under a key of a session, durably, and returns when it expires.';

-- By the clock and not by now(), so that a value expires inside a long transaction too.
CREATE OR REPLACE FUNCTION memory_private.live_state(tenant text, session text, moment timestamptz)
RETURNS SETOF memory_private.state LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT s.* FROM memory_private.state AS s
    WHERE s.namespace = tenant AND s.session_id = session AND s.expires_at > moment;
END;

CREATE OR REPLACE FUNCTION memory.get_state(namespace text, session_id text, key text)
RETURNS jsonb LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := memory_private.authorized(namespace, false);
    session CONSTANT text := memory_private.checked_name('session_id', session_id);
    wanted CONSTANT text := memory_private.checked_name('key', key);
    moment CONSTANT timestamptz := clock_timestamp();
BEGIN
    RETURN (
        SELECT s.value FROM memory_private.live_state(tenant, session, moment) AS s
        WHERE s.key = wanted);
END
$$;

COMMENT ON FUNCTION memory.get_state IS 'The value under a key, or NULL if absent or expired.';

CREATE OR REPLACE FUNCTION memory.list_state(namespace text, session_id text)
RETURNS TABLE (key text, value jsonb, expires_at timestamptz)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := memory_private.authorized(namespace, false);
    session CONSTANT text := memory_private.checked_name('session_id', session_id);
    moment CONSTANT timestamptz := clock_timestamp();
BEGIN
    RETURN QUERY
    SELECT s.key, s.value, s.expires_at FROM memory_private.live_state(tenant, session, moment) AS s
    ORDER BY s.key;
END
$$;

COMMENT ON FUNCTION memory.list_state IS 'A session''s state that has not expired, by key.';

CREATE OR REPLACE FUNCTION memory.delete_state(namespace text, session_id text, key text)
RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := memory_private.authorized(namespace, true);
    session CONSTANT text := memory_private.checked_name('session_id', session_id);
    wanted CONSTANT text := memory_private.checked_name('key', key);
    expiry timestamptz;
BEGIN
    DELETE FROM memory_private.state AS s
    WHERE s.namespace = tenant AND s.session_id = session AND s.key = wanted
    RETURNING s.expires_at INTO expiry;
    RETURN coalesce(expiry > clock_timestamp(), false);
END
$$;

COMMENT ON FUNCTION memory.delete_state IS 'Deletes a key. Returns false if it had no value.';
