-- Importing turns, what was erased of them, and their sessions' state.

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
