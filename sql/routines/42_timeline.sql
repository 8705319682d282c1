-- What held when, as a pure function of a slot's statements in the order in which they were said.
-- So the order of arrival cannot matter, and leaving statements out answers "what did we know".

-- Whether two values can both be true, by any of their readings. A name is read as an array of
-- words, and fits one that has them all. A place is read as an object that says where it lies,
-- and fits a place that differs in no part that both have.
--
-- One does not move to where one is, so a move is not explained away by a doubtful reading of the
-- old place, nor by a namesake of the new one that merely lies in the same country.
CREATE OR REPLACE FUNCTION memory_private.readings_fit(newer jsonb, older jsonb, is_move boolean)
RETURNS boolean LANGUAGE sql IMMUTABLE STRICT
RETURN EXISTS (
    SELECT FROM jsonb_array_elements(newer) AS n (said), jsonb_array_elements(older) AS o (held)
    WHERE CASE
        WHEN jsonb_typeof(n.said) <> 'object' OR jsonb_typeof(o.held) <> 'object'
            THEN n.said @> o.held OR o.held @> n.said
        WHEN is_move AND o.held ? 'doubt' THEN FALSE
        WHEN is_move AND n.said ->> 'doubt' = 'namesake' AND NOT o.held ? 'state' THEN FALSE
        ELSE (n.said || o.held) - 'doubt' = (o.held || n.said) - 'doubt'
    END
);

-- Whether leaving one thing is leaving another: Colorado and Denver, but not Denver and Colorado.
-- Only the likeliest reading of what held counts, so that leaving Texas does not end Paris.
CREATE OR REPLACE FUNCTION memory_private.readings_cover(ended jsonb, held jsonb)
RETURNS boolean LANGUAGE sql IMMUTABLE STRICT
RETURN CASE jsonb_typeof(ended -> 0)
    WHEN 'object'
        THEN EXISTS (
            SELECT FROM jsonb_array_elements(ended) AS e (place)
            WHERE (held -> 0) @> (e.place - 'doubt')
        )
    ELSE memory_private.readings_fit(ended, held, FALSE)
END;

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
            AND (
                held.object_key IN (said.object_key, said.head_key)
                OR memory_private.readings_cover(held.readings, said.readings) IS TRUE
            )
    WHEN
        (said.effect = 'ends' OR said.negated)
        AND memory_private.readings_cover(said.readings, held.readings)
        THEN TRUE
    WHEN said.effect = 'ends'
        THEN
            said.object_key = '' OR said.head_key = held.object_key
            OR strpos(' ' || held.object_key || ' ', ' ' || said.object_key || ' ') > 0
    WHEN said.negated THEN said.object_key IN (held.object_key, held.head_key)
    -- Two values in one breath ("I work at A and at B") do not contradict each other.
    ELSE
        said.single_valued AND said.object_key <> held.object_key
        AND coalesce(said.turn_id, said.id) <> held.last_source
        AND memory_private.readings_fit(
            said.readings, held.readings, said.predicate_key IN ('moved_to', 'relocated_to')
        ) IS NOT TRUE
END;

CREATE OR REPLACE FUNCTION memory_private.as_holding(
    said memory_private.statement, founder bigint, earliest timestamptz
) RETURNS memory_private.holding LANGUAGE sql IMMUTABLE
RETURN row(
    founder, coalesce(said.turn_id, said.id), said.said_at, earliest, said.negated,
    said.object_key, said.head_key, said.readings
)::memory_private.holding;

CREATE OR REPLACE FUNCTION memory_private.slot_statements(
    wanted_family uuid, wanted_slot uuid, known_at timestamptz,
    since timestamptz DEFAULT '-infinity'
) RETURNS SETOF memory_private.statement LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT s.* FROM memory_private.statement AS s
    WHERE
        s.family = wanted_family AND s.slot IN (wanted_slot, wanted_family) AND s.said_at >= since
        AND (s.slot = wanted_slot OR s.effect = 'ends') AND s.told_at <= known_at;
END;

-- A new fact may not overlap an earlier one that has the same key here.
CREATE OR REPLACE FUNCTION memory_private.succession_key(single_valued boolean, object_key text)
RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN single_valued THEN '' ELSE object_key END;

CREATE OR REPLACE FUNCTION memory_private.noting_end(ends jsonb, key text, moment timestamptz)
RETURNS jsonb LANGUAGE sql STABLE
RETURN ends || jsonb_build_object(key, greatest(moment, (ends ->> key)::timestamptz));

-- Where in `holding` the values are that a statement closes. Saying again what already holds is no
-- new value, so it closes only its denials.
CREATE OR REPLACE FUNCTION memory_private.closed_by(
    said memory_private.statement, holding memory_private.holding [], restates boolean
) RETURNS integer [] LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    places integer[] := '{}';
BEGIN
    FOR place IN 1..cardinality(holding) LOOP
        IF holding[place].founder IS NOT NULL AND memory_private.contradicts(said, holding[place])
            AND NOT (restates AND holding[place].negated = said.negated) THEN
            places := places || place;
        END IF;
    END LOOP;
    RETURN places;
END
$$;

-- A row for each statement that supports or closes a fact. To resume at `since`, pass what held
-- then and when each succession last ended.
CREATE OR REPLACE FUNCTION memory_private.walk(
    family uuid, slot uuid, known_at timestamptz, since timestamptz,
    holding memory_private.holding [], last_ended jsonb
) RETURNS TABLE (
    n integer, said memory_private.statement, held memory_private.holding, closes boolean,
    moment timestamptz
) LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- In step with `holding`. A closed value leaves NULL in both, for the next one to take.
    keys text[] := ARRAY(SELECT h.negated || h.object_key FROM unnest(holding) AS h);
    same integer;
    place integer;
    closing integer[];
    earliest timestamptz;
BEGIN
    FOR said IN
        SELECT * FROM memory_private.slot_statements(family, slot, known_at, since) AS s
        ORDER BY s.said_at, s.seq, s.event_id, s.position, s.object_key, s.content COLLATE "C", s.id
    LOOP
        n := coalesce(n, 0) + 1;
        same := CASE WHEN said.effect = 'states'
            THEN array_position(keys, said.negated || said.object_key) END;
        closing := CASE
            -- One more of many values need not be compared with all the others.
            WHEN said.effect = 'states' AND NOT said.negated AND NOT said.single_valued
                AND NOT keys && ARRAY[true || said.object_key, true || said.head_key] THEN '{}'
            ELSE memory_private.closed_by(said, holding, same IS NOT NULL)
        END;
        -- A date in the words moves the moment back, but not past what it replaces.
        moment := CASE
            WHEN said.kind = 'event' OR said.effect = 'retracts' THEN said.said_at
            ELSE least(said.dated_at, said.said_at)
        END;
        FOREACH place IN ARRAY closing LOOP
            moment := greatest(moment, holding[place].last_said);
        END LOOP;
        closes := true;
        FOREACH place IN ARRAY closing LOOP
            held := holding[place];
            RETURN NEXT;
            last_ended := memory_private.noting_end(
                last_ended, memory_private.succession_key(said.single_valued, held.object_key),
                moment);
            holding[place] := NULL;
            keys[place] := NULL;
        END LOOP;
        CONTINUE WHEN said.effect <> 'states';

        earliest := CASE WHEN same IS NOT NULL THEN holding[same].earliest ELSE greatest(
            CASE WHEN closing <> '{}' THEN moment END,
            (last_ended ->> memory_private.succession_key(said.single_valued, said.object_key)
            )::timestamptz)
        END;
        held := memory_private.as_holding(said, coalesce(holding[same].founder, said.id), earliest);
        closes := false;
        moment := greatest(moment, earliest);
        RETURN NEXT;
        place := coalesce(same, array_position(keys, NULL), cardinality(keys) + 1);
        holding[place] := held;
        keys[place] := said.negated || said.object_key;
    END LOOP;
END
$$;

CREATE OR REPLACE AGGREGATE memory_private.merged (jsonb)(
    sfunc = pg_catalog.jsonb_concat, stype = jsonb
);

-- id is that of the stored fact that the span's statements belong to, if any.
CREATE OR REPLACE FUNCTION memory_private.spans(
    wanted_family uuid, wanted_slot uuid, known_at timestamptz,
    since timestamptz DEFAULT '-infinity', resumed memory_private.holding [] DEFAULT '{}',
    last_ended jsonb DEFAULT '{}'
) RETURNS SETOF memory_private.span LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT
        min((w.said).fact_id) FILTER (WHERE NOT w.closes) AS id,
        wanted_slot AS slot,
        (array_agg(w.held ORDER BY w.n DESC))[1] AS holding,
        min((w.said).id) FILTER (WHERE w.closes) AS closer,
        min(w.moment) FILTER (WHERE NOT w.closes) AS effective_from,
        min(w.moment) FILTER (WHERE w.closes) AS effective_to,
        max((w.said).confidence) FILTER (WHERE NOT w.closes) AS confidence,
        max((w.said).importance) FILTER (WHERE NOT w.closes) AS importance,
        memory_private.merged((w.said).metadata ORDER BY w.n)
        FILTER (WHERE NOT w.closes) AS metadata,
        (count(*) FILTER (WHERE NOT w.closes))::integer AS sayings,
        min(coalesce((w.said).fact_id, 0)) FILTER (WHERE NOT w.closes)
        = max((w.said).fact_id) FILTER (WHERE NOT w.closes) AS is_linked,
        array_agg((w.said).id) FILTER (WHERE NOT w.closes) AS statement_ids,
        array_agg(DISTINCT (w.said).turn_id)  -- noqa: CP03, LT01, LT06
        FILTER (WHERE NOT w.closes AND (w.said).turn_id IS NOT NULL) AS turn_ids
    FROM memory_private.walk(wanted_family, wanted_slot, known_at, since, resumed, last_ended) AS w
    GROUP BY (w.held).founder;
END;

-- A NULL as_of is no upper bound.
CREATE OR REPLACE FUNCTION memory_private.moment_of(as_of timestamptz) RETURNS timestamptz
LANGUAGE sql IMMUTABLE
RETURN least(as_of, '9999-01-01 00:00+00');

CREATE OR REPLACE FUNCTION memory_private.holds(
    valid_from timestamptz, valid_to timestamptz, moment timestamptz
) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN valid_from <= moment AND coalesce(valid_to, 'infinity') > moment;
