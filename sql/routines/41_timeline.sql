-- What held when, as a pure function of a slot's statements in the order in which they were said.
-- So the order of arrival cannot matter, and leaving statements out answers "what did we know".

CREATE OR REPLACE FUNCTION memory_private.contradicts(
    said memory_private.statement, held memory_private.holding
) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN CASE
    WHEN said.effect = 'retracts'
        THEN said.object_key = held.object_key AND said.negated = held.negated
    WHEN said.kind = 'event' THEN FALSE
    WHEN held.negated
        THEN
            said.effect = 'states' AND NOT said.negated
            AND held.object_key IN (said.object_key, said.head_key)
    WHEN said.effect = 'ends'
        THEN
            said.object_key = '' OR said.head_key = held.object_key
            OR strpos(' ' || held.object_key || ' ', ' ' || said.object_key || ' ') > 0
    WHEN said.negated THEN said.object_key IN (held.object_key, held.head_key)
    -- Two values in one breath ("I work at A and at B") do not contradict each other.
    ELSE
        said.single_valued AND said.object_key <> held.object_key
        AND coalesce(said.turn_id, said.id) <> held.last_source
END;

CREATE OR REPLACE FUNCTION memory_private.as_holding(
    said memory_private.statement, founder bigint, earliest timestamptz
) RETURNS memory_private.holding LANGUAGE sql IMMUTABLE
RETURN row(
    founder, coalesce(said.turn_id, said.id), said.said_at, earliest, said.negated,
    said.object_key, said.head_key
)::memory_private.holding;

CREATE OR REPLACE FUNCTION memory_private.slot_statements(
    wanted_family uuid, wanted_slot uuid, known_at timestamptz
) RETURNS SETOF memory_private.statement LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT s.* FROM memory_private.statement AS s
    WHERE
        s.family = wanted_family AND s.slot IN (wanted_slot, wanted_family)
        AND (s.slot = wanted_slot OR s.effect = 'ends') AND s.told_at <= known_at;
END;

-- A row for each statement that supports or closes a fact, which its first statement names.
CREATE OR REPLACE FUNCTION memory_private.walk(family uuid, slot uuid, known_at timestamptz)
RETURNS TABLE (founder bigint, said memory_private.statement, closes boolean, moment timestamptz)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    holding memory_private.holding[] := '{}';
    closing memory_private.holding[];
    staying memory_private.holding[];
    held memory_private.holding;
    same memory_private.holding;
    earliest timestamptz;
    last_closed jsonb := '{}';  -- by value, so that a value that returns does not overlap itself
BEGIN
    FOR said IN
        SELECT * FROM memory_private.slot_statements(family, slot, known_at) AS s
        ORDER BY s.said_at, s.seq, s.event_id, s.position, s.id
    LOOP
        -- A date in the words moves the moment back, but not past what it replaces.
        moment := CASE
            WHEN said.kind = 'event' OR said.effect = 'retracts' THEN said.said_at
            ELSE least(said.dated_at, said.said_at)
        END;
        closing := '{}';
        staying := '{}';
        same := NULL;
        FOREACH held IN ARRAY holding LOOP
            IF memory_private.contradicts(said, held) THEN
                closing := closing || held;
                moment := greatest(moment, held.last_said);
            ELSIF said.effect = 'states'
                AND (held.object_key, held.negated) = (said.object_key, said.negated) THEN
                same := held;
            ELSE
                staying := staying || held;
            END IF;
        END LOOP;
        closes := true;
        FOREACH held IN ARRAY closing LOOP
            founder := held.founder;
            RETURN NEXT;
            last_closed := last_closed || jsonb_build_object(
                CASE WHEN said.single_valued THEN '' ELSE held.object_key END, moment);
        END LOOP;
        holding := staying;
        CONTINUE WHEN said.effect <> 'states';

        earliest := CASE
            WHEN same.founder IS NOT NULL THEN same.earliest
            WHEN closing <> '{}' THEN moment
            ELSE (last_closed ->> CASE WHEN said.single_valued THEN '' ELSE said.object_key END
                )::timestamptz
        END;
        founder := coalesce(same.founder, said.id);
        closes := false;
        moment := greatest(moment, earliest);
        RETURN NEXT;
        holding := holding || memory_private.as_holding(said, founder, earliest);
    END LOOP;
END
$$;

CREATE OR REPLACE AGGREGATE memory_private.merged(jsonb) (
    SFUNC = pg_catalog.jsonb_concat, STYPE = jsonb
);

-- id is that of the stored fact that the span's statements belong to, if any.
CREATE OR REPLACE FUNCTION memory_private.spans(family uuid, slot uuid, known_at timestamptz)
RETURNS SETOF memory_private.span LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT
        min((w.said).fact_id) FILTER (WHERE NOT w.closes) AS id,
        spans.slot,
        w.founder,
        min((w.said).id) FILTER (WHERE w.closes) AS closer,
        min(w.moment) FILTER (WHERE NOT w.closes) AS effective_from,
        min(w.moment) FILTER (WHERE w.closes) AS effective_to,
        max((w.said).confidence) FILTER (WHERE NOT w.closes) AS confidence,
        max((w.said).importance) FILTER (WHERE NOT w.closes) AS importance,
        memory_private.merged((w.said).metadata ORDER BY (w.said).said_at, (w.said).id)
        FILTER (WHERE NOT w.closes) AS metadata,
        array_agg((w.said).id ORDER BY (w.said).id) FILTER (WHERE NOT w.closes) AS statement_ids,
        array_agg(DISTINCT (w.said).turn_id)
        FILTER (WHERE NOT w.closes AND (w.said).turn_id IS NOT NULL) AS turn_ids
    FROM memory_private.walk(spans.family, spans.slot, known_at) AS w
    GROUP BY w.founder;
END;

-- A NULL as_of is no upper bound.
CREATE OR REPLACE FUNCTION memory_private.moment_of(as_of timestamptz) RETURNS timestamptz
LANGUAGE sql IMMUTABLE
RETURN least(as_of, '9999-01-01 00:00+00');

CREATE OR REPLACE FUNCTION memory_private.holds(
    valid_from timestamptz, valid_to timestamptz, moment timestamptz
) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN valid_from <= moment AND coalesce(valid_to, 'infinity') > moment;

-- Whether an agent's own statements hide a shared fact from it: it holds that value or a
-- contradicting one itself, or it was told since that the fact has ended.
CREATE OR REPLACE FUNCTION memory_private.is_shadowed(
    shared memory_private.statement, reader text, moment timestamptz, known_at timestamptz
) RETURNS boolean LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    held CONSTANT memory_private.holding := memory_private.as_holding(shared, shared.id, NULL);
    own memory_private.statement := shared;
BEGIN
    IF reader = 'shared' OR shared.agent <> 'shared' THEN
        RETURN false;
    END IF;
    own.agent := reader;
    own := memory_private.placed(own);
    RETURN EXISTS (
        SELECT FROM memory_private.spans(own.family, own.slot, known_at) AS span,
            memory_private.statement_at(own.namespace, span.founder) AS said
        WHERE memory_private.holds(span.effective_from, span.effective_to, moment)
            AND (said.object_key = held.object_key OR memory_private.contradicts(said, held))
    ) OR EXISTS (
        SELECT FROM memory_private.slot_statements(own.family, own.slot, known_at) AS said
        WHERE said.effect = 'ends' AND said.said_at BETWEEN shared.said_at AND moment
            AND memory_private.contradicts(said, held)
    );
END
$$;
