-- Removing text and all that came from it. Callers hold the namespace's lock.

-- Removes memories that are not turns. Returns how many of them a read could have shown.
CREATE OR REPLACE FUNCTION memory_private.purge(tenant text, ids bigint []) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    removed CONSTANT bigint := (
        SELECT count(*) FROM memory_private.item AS i
        WHERE i.namespace = tenant AND i.id = ANY(ids) AND i.state IS DISTINCT FROM 'replaced');
BEGIN
    PERFORM memory_private.efface(tenant, ids);
    PERFORM memory_private.delete_items(tenant, ids);
    RETURN removed;
END
$$;

-- The summaries that list any of these events, now or in an earlier version.
CREATE OR REPLACE FUNCTION memory_private.summaries_of(tenant text, ids bigint []) RETURNS bigint []
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN ARRAY(
        WITH event AS MATERIALIZED (
            SELECT i.id, i.content
            FROM unnest(ids) AS gone (id), memory_private.item_at(tenant, gone.id) AS i
            WHERE i.kind = 'event'
        )
        SELECT f.summary_id FROM event AS e, memory_private.fact_at(tenant, e.id) AS f
        UNION
        SELECT i.id FROM memory_private.item AS i
        WHERE i.namespace = tenant AND i.state = 'replaced' AND i.kind = 'summary'
            AND EXISTS (SELECT FROM event AS e WHERE strpos(i.content, e.content) > 0));
END
$$;

-- Deletes statements, then whatever of `suspects` is not a fact that still stands. Returns how many
-- memories a read could have shown that are gone.
CREATE OR REPLACE FUNCTION memory_private.erase_statements(
    tenant text, statement_ids bigint [], suspects bigint []
) RETURNS bigint LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    facts bigint[];
    closers bigint[];
    shown bigint[];
BEGIN
    SELECT array_agg(DISTINCT f.id), array_agg(DISTINCT f.closer) INTO facts, closers
    FROM unnest(statement_ids) AS doomed (id), memory_private.statement_at(tenant, doomed.id) AS s,
        memory_private.fact_at(tenant, s.fact_id) AS f;
    suspects := suspects || facts || memory_private.summaries_of(tenant, suspects || facts);
    shown := ARRAY(
        SELECT i.id FROM memory_private.item AS i
        WHERE i.namespace = tenant AND i.id = ANY(suspects) AND i.state IS DISTINCT FROM 'replaced');
    PERFORM memory_private.revise_statements(tenant, statement_ids, NULL);
    -- A retraction goes with its fact, also where the same value held at another time.
    DELETE FROM memory_private.statement AS r
    WHERE r.namespace = tenant AND r.id = ANY(closers) AND r.effect = 'retracts' AND NOT EXISTS (
        SELECT FROM memory_private.fact AS f WHERE f.slot = r.slot AND f.closer = r.id OFFSET 0);
    PERFORM memory_private.redact_log(facts);
    suspects := ARRAY(
        SELECT DISTINCT i.id
        FROM unnest(suspects) AS suspect (id), memory_private.item_at(tenant, suspect.id) AS i
        WHERE NOT EXISTS (SELECT FROM memory_private.fact_at(tenant, i.id)));
    PERFORM memory_private.purge(tenant, suspects);
    RETURN (SELECT count(*) FROM (SELECT unnest(shown) INTERSECT SELECT unnest(suspects)) AS gone);
END
$$;

-- Takes apart the episodes that hold these turns, and has the consolidate cell cut them again.
CREATE OR REPLACE FUNCTION memory_private.break_episodes(tenant text, erased bigint [])
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    broken memory_private.episode;
BEGIN
    FOR broken IN
        DELETE FROM memory_private.episode AS e
        WHERE e.ctid = ANY(ARRAY(
            SELECT holder.ctid
            FROM unnest(erased) AS gone (id), memory_private.item_at(tenant, gone.id) AS turn,
                LATERAL (
                    SELECT x.ctid FROM memory_private.episode AS x
                    WHERE (x.namespace, x.session_id, x.agent)
                            = (tenant, turn.session_id, turn.agent)
                        AND turn.id = ANY(x.turn_ids) AND x.ended_at BETWEEN turn.occurred_at
                            AND turn.occurred_at
                                + memory_private.episode_turns() * memory_private.episode_gap()
                    ORDER BY x.ended_at LIMIT 1
                ) AS holder))
        RETURNING e.*
    LOOP
        PERFORM memory_private.queue_rework(
            tenant, broken.session_id, broken.agent, broken.started_at);
    END LOOP;
END
$$;

-- Erases what came from turns, and returns how many memories that was.
CREATE OR REPLACE FUNCTION memory_private.erase_derived(tenant text, erased bigint [])
RETURNS bigint LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    statement_ids CONSTANT bigint[] := ARRAY(
        SELECT s.id FROM memory_private.statement AS s WHERE s.turn_id = ANY(erased)
        UNION
        SELECT carrier.id FROM unnest(erased) AS gone (id), LATERAL (
            SELECT s.id FROM memory_private.statement AS s
            WHERE s.borrowed_from @> ARRAY[gone.id] OFFSET 0
        ) AS carrier);
    suspects CONSTANT bigint[] := ARRAY(
        SELECT s.memory_id FROM memory_private.source AS s WHERE s.turn_id = ANY(erased)
        UNION
        -- A replaced fact has no statement left to tell whose words a model put into it.
        SELECT i.id FROM memory_private.item AS i
        WHERE i.namespace = tenant AND i.state = 'replaced' AND i.anchor IS NOT NULL
            AND i.session_id IN (
                SELECT turn.session_id
                FROM unnest(erased) AS gone (id), memory_private.item_at(tenant, gone.id) AS turn));
BEGIN
    PERFORM memory_private.break_episodes(tenant, erased);
    RETURN memory_private.erase_statements(tenant, statement_ids, suspects);
END
$$;

-- Leaves of each turn only its event id, and drops the speakers who have said nothing else.
CREATE OR REPLACE FUNCTION memory_private.entomb(tenant text, erased bigint []) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    voices CONSTANT text[] := ARRAY(
        SELECT DISTINCT i.speaker FROM memory_private.item AS i
        WHERE i.namespace = tenant AND i.id = ANY(erased));
BEGIN
    -- Updated in place, so that a repeat of the event meets its id at every isolation level.
    UPDATE memory_private.item AS i SET
        state = 'erased', content = '', metadata = '{}', agent = 'shared', session_id = NULL,
        seq = NULL, role = NULL, speaker = NULL, tool = NULL, outcome = NULL, recall_id = NULL,
        occurred_at = 'epoch', valid_from = 'epoch', recorded_at = now()
    WHERE i.namespace = tenant AND i.id = ANY(erased);
    UPDATE memory_private.tenant AS t SET speakers = ARRAY(
        SELECT voice FROM unnest(t.speakers) AS voice
        WHERE array_position(voices, voice) IS NULL OR EXISTS (
            SELECT FROM memory_private.item AS i
            WHERE i.namespace = tenant AND i.speaker = voice AND i.kind = 'turn' OFFSET 0))
    WHERE t.namespace = tenant;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.erase_turns(tenant text, erased bigint []) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    derived CONSTANT bigint := memory_private.erase_derived(tenant, erased);
    turns CONSTANT memory_private.item[] := ARRAY(
        SELECT i FROM unnest(erased) AS gone (id), memory_private.item_at(tenant, gone.id) AS i);
BEGIN
    PERFORM memory_private.efface(tenant, erased);
    -- A question is often staged as a turn and also asked as a query.
    PERFORM memory_private.redact_queries(tenant, ARRAY(SELECT t.content FROM unnest(turns) AS t));
    DELETE FROM memory.staging AS s
    WHERE s.namespace = tenant AND s.event_id = ANY(ARRAY(SELECT t.event_id FROM unnest(turns) t));
    -- An error message may quote the turn.
    DELETE FROM memory_private.setback AS b
    WHERE b.namespace = tenant AND b.session_id IN (SELECT t.session_id FROM unnest(turns) AS t);
    DELETE FROM memory_private.suppression AS x
    WHERE x.namespace = tenant AND x.turn_id = ANY(erased);
    DELETE FROM memory_private.last_access AS a
    WHERE a.namespace = tenant AND a.memory_id = ANY(erased);
    PERFORM memory_private.entomb(tenant, erased);
    RETURN derived + cardinality(erased);
END
$$;

CREATE OR REPLACE FUNCTION memory_private.erase_fact(tenant text, memory_id bigint) RETURNS bigint
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sayings CONSTANT memory_private.statement[] :=
        ARRAY(SELECT said FROM memory_private.sayings_of(tenant, memory_id) AS said);
BEGIN
    PERFORM memory_private.freeze_sayings(tenant, memory_id);
    PERFORM memory_private.freeze_unread(said)
    FROM memory_private.founder_of(tenant, memory_id) AS said;
    RETURN memory_private.erase_statements(
        tenant, ARRAY(SELECT said.id FROM unnest(sayings) AS said),
        -- Its earlier wordings.
        ARRAY(
            SELECT i.id FROM memory_private.item AS i
            WHERE i.namespace = tenant AND i.state = 'replaced' AND (
                i.content IN (SELECT said.content FROM unnest(sayings) AS said)
                OR i.anchor IN (SELECT said.turn_id FROM unnest(sayings) AS said))));
END
$$;

CREATE OR REPLACE FUNCTION memory_private.erase_episode(tenant text, memory_id bigint)
RETURNS bigint LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    turns CONSTANT bigint[] := memory_private.sources_of(tenant, memory_id);
BEGIN
    INSERT INTO memory_private.suppression (namespace, turn_id, digest)
    SELECT tenant, unnest(turns), memory_private.suppression_key(NULL) ON CONFLICT DO NOTHING;
    RETURN memory_private.purge(tenant, ARRAY(
        SELECT DISTINCT i.id
        FROM unnest(turns) AS turn (id), memory_private.derived_from(turn.id) AS i
        WHERE i.kind = 'episode'));
END
$$;
