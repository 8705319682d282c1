-- A ref from 0 up claims a passage to embed; -1 a namespace, -2 a session, -3 a graph, -4 a cell.
CREATE OR REPLACE FUNCTION memory_private.lock_key(namespace text, ref bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE
RETURN hashtextextended('pg_memory ' || namespace COLLATE "C", ref);

-- Serialises whatever changes a namespace's index or facts. Staging and reads never take it.
-- The advisory lock lets a cell pass over a busy namespace whose row is not yet committed. The
-- write makes a REPEATABLE READ caller with a stale snapshot fail instead of missing rows.
CREATE OR REPLACE FUNCTION memory_private.lock_tenant(tenant text, wait boolean DEFAULT TRUE)
RETURNS boolean LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF wait THEN
        PERFORM pg_advisory_xact_lock(memory_private.lock_key(tenant, -1));
    ELSIF NOT pg_try_advisory_xact_lock(memory_private.lock_key(tenant, -1)) THEN
        RETURN false;
    END IF;
    INSERT INTO memory_private.tenant AS t (namespace) VALUES (tenant)
    ON CONFLICT (namespace) DO UPDATE SET passages = t.passages
    WHERE t.xmin <> pg_current_xact_id()::xid;
    RETURN true;
END
$$;

CREATE OR REPLACE FUNCTION memory.set_timezone(namespace text, timezone text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := memory_private.authorized(namespace, true);
BEGIN
    IF timezone NOT IN (SELECT z.name FROM pg_timezone_names AS z) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('unknown time zone %s', memory_private.shown(timezone)),
            HINT = 'Use an IANA name such as Europe/Berlin.';
    END IF;
    PERFORM memory_private.lock_tenant(tenant);
    UPDATE memory_private.tenant AS t SET timezone = set_timezone.timezone
    WHERE t.namespace = tenant;
END
$$;

COMMENT ON FUNCTION memory.set_timezone IS
'Sets the zone in which a namespace''s "yesterday" is read, for turns whose metadata names no
"timezone" and for queries. NULL means UTC.';

CREATE OR REPLACE FUNCTION memory_private.zone_of(metadata jsonb, tenant_zone text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN coalesce(metadata ->> 'timezone', tenant_zone, 'UTC');

CREATE OR REPLACE FUNCTION memory_private.digest(value bytea) RETURNS uuid LANGUAGE sql IMMUTABLE
RETURN encode(substr(sha256(value), 1, 16), 'hex')::uuid;

CREATE OR REPLACE FUNCTION memory_private.default_importance(kind text) RETURNS double precision
LANGUAGE sql IMMUTABLE
RETURN CASE kind
    WHEN 'preference' THEN 0.9
    WHEN 'fact' THEN 0.7
    WHEN 'summary' THEN 0.6
    WHEN 'event' THEN 0.3
    ELSE 0.5
END;

-- One memory by its key. OFFSET 0 keeps each call an index look-up: joined freely, a generic plan
-- that expects a small namespace would read all of a large one.
CREATE OR REPLACE FUNCTION memory_private.item_at(tenant text, memory_id bigint)
RETURNS SETOF memory_private.item LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT i.* FROM memory_private.item AS i WHERE i.namespace = tenant AND i.id = memory_id
    OFFSET 0;
END;

-- Turns' event ids, in the order in which they were said.
CREATE OR REPLACE FUNCTION memory_private.event_ids(tenant text, turn_ids bigint []) RETURNS text []
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN ARRAY(
        SELECT turn.event_id
        FROM unnest(turn_ids) AS wanted (id), memory_private.item_at(tenant, wanted.id) AS turn
        ORDER BY turn.occurred_at, turn.seq, turn.event_id
    );
END
$$;

CREATE OR REPLACE FUNCTION memory_private.sources_of(tenant text, derived_id bigint)
RETURNS bigint [] LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN ARRAY(
        SELECT s.turn_id FROM memory_private.source AS s
        WHERE s.namespace = tenant AND s.memory_id = derived_id
    );
END
$$;

-- The events that a memory of any kind came from.
CREATE OR REPLACE FUNCTION memory_private.origin_of(tenant text, id bigint, event_id text)
RETURNS text [] LANGUAGE sql STABLE
RETURN CASE
    WHEN event_id IS NOT NULL THEN ARRAY[event_id]
    ELSE memory_private.event_ids(tenant, memory_private.sources_of(tenant, id))
END;

-- The memories derived from a turn.
CREATE OR REPLACE FUNCTION memory_private.derived_from(turn bigint)
RETURNS SETOF memory_private.item LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT i.*
    FROM memory_private.source AS s, memory_private.item_at(s.namespace, s.memory_id) AS i
    WHERE s.turn_id = turn
    OFFSET 0;
END;
