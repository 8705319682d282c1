-- The turns behind a derived memory and, for a fact, the words in them that it restates.
CREATE OR REPLACE FUNCTION memory_private.restated_by(tenant text, derived_id bigint)
RETURNS TABLE (turns bigint[], span text) LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT
        ARRAY(
            SELECT x.turn_id FROM memory_private.source AS x
            WHERE x.namespace = tenant AND x.memory_id = derived_id
        ) AS turns,
        (SELECT x.support_span FROM memory_private.founder_of(tenant, derived_id) AS x) AS span;
END;

-- A fact that was recalled gives way to the short turn that said it, whose words hold more.
CREATE OR REPLACE FUNCTION memory_private.in_own_words(
    s memory_private.scope, filter jsonb, hits memory_private.hit[]
) RETURNS memory_private.hit[] LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN ARRAY(
        SELECT best.hit FROM (
            SELECT DISTINCT ON (coalesce(said.id, h.id)) h.ordinality AS place, ROW(
                coalesce(said.id, h.id), CASE WHEN said.id IS NULL THEN h.ordinal END,
                CASE WHEN said.id IS NULL THEN h.content END, h.score, h.signals
            )::memory_private.hit AS hit
            FROM unnest(hits) WITH ORDINALITY AS h LEFT JOIN LATERAL (
                SELECT turn.id FROM memory_private.item_at(s.namespace, h.id) AS fact,
                    memory_private.item_at(s.namespace, fact.anchor) AS turn
                WHERE fact.anchor IS NOT NULL AND octet_length(turn.content) <= 1200
                    AND coalesce(turn.metadata @> filter, true)
                    AND NOT EXISTS (
                        SELECT FROM memory_private.outdated_by(
                            s.namespace, turn.id, turn.kind, s.agent, s.moment))
                OFFSET 0
            ) AS said ON true
            ORDER BY coalesce(said.id, h.id), h.ordinality
        ) AS best
        ORDER BY best.place);
END
$$;

-- What the engine may put into a prompt, by section. A text is cut to just more than could fit.
CREATE OR REPLACE FUNCTION memory_private.context_entries(
    s memory_private.scope, session text, hits memory_private.hit[], most integer
) RETURNS text LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := s.namespace;
    longest CONSTANT integer := 4 * most + 1;
    moment CONSTANT timestamptz := clock_timestamp();
    standing json;
    recalled json;
    state json;
    recent json;
BEGIN
    SELECT json_agg(entry) INTO standing FROM (
        SELECT i.id, i.kind, left(i.content, longest) AS text, origin.turns, origin.span
        FROM memory_private.fact AS f, memory_private.item_at(tenant, f.id) AS i,
            memory_private.restated_by(tenant, f.id) AS origin
        WHERE f.namespace = tenant AND f.standing IS NOT NULL AND (
            i.agent = s.agent OR (i.agent = 'shared' AND memory_private.may_show(s, i)))
        ORDER BY f.standing DESC, f.id DESC LIMIT 4 + most / 100
    ) AS entry;

    SELECT json_agg(entry) INTO recalled FROM (
        SELECT i.id, i.kind, left(coalesce(passage.content, i.content), longest) AS text, i.role,
            CASE WHEN passage.content <> i.content THEN false END AS whole,
            CASE i.kind
                WHEN 'document' THEN memory_private.metadata_of(i) ->> 'document_id' ELSE i.speaker
            END AS name,
            date_part('epoch', i.occurred_at) AS at, i.metadata ->> 'timezone' AS timezone,
            EXISTS (
                SELECT FROM memory_private.outdated_by(tenant, i.id, i.kind, s.agent, s.moment)
            ) AS outdated,
            origin.turns, origin.span
        FROM unnest(hits) AS h
        CROSS JOIN memory_private.item_at(tenant, h.id) AS i
        CROSS JOIN LATERAL (
            SELECT coalesce(h.content, (SELECT * FROM memory_private.excerpt(tenant, h.ordinal)))
            OFFSET 0
        ) AS passage (content)
        LEFT JOIN LATERAL (
            SELECT * FROM memory_private.restated_by(tenant, i.id)
            WHERE i.kind NOT IN ('turn', 'document') OFFSET 0
        ) AS origin ON true
        WHERE i.state <> 'erased'
    ) AS entry;

    IF session IS NOT NULL THEN
        SELECT json_agg(entry) INTO state FROM (
            SELECT x.key AS id, 'state' AS kind, left(x.value::text, longest) AS text
            FROM memory_private.live_state(tenant, session, moment) AS x
            ORDER BY x.expires_at DESC LIMIT 4 + most / 20
        ) AS entry;
        SELECT json_agg(entry) INTO recent FROM (
            SELECT i.id, i.kind, left(i.content, longest) AS text, i.role, i.speaker AS name,
                EXISTS (
                    SELECT FROM memory_private.outdated_by(tenant, i.id, i.kind, s.agent, s.moment)
                ) AS outdated
            FROM memory_private.last_turns(
                tenant, session, s.agent, least(greatest(20, most / 100), 200)
            ) WITH ORDINALITY AS i
            WHERE memory_private.is_conversation(i.role, left(i.content, longest))
            ORDER BY i.ordinality DESC
        ) AS entry;
    END IF;
    RETURN json_strip_nulls(json_build_object(
        'standing', standing, 'recalled', recalled, 'state', state, 'recent', recent,
        'timezone', memory_private.zone_of(
            NULL, (SELECT t.timezone FROM memory_private.tenant AS t WHERE t.namespace = tenant))));
END
$$;

CREATE OR REPLACE FUNCTION memory.context(
    namespace text, query text, session_id text DEFAULT NULL, max_tokens integer DEFAULT 2000,
    agent text DEFAULT 'shared', filter jsonb DEFAULT NULL,
    OUT recall_id uuid, OUT prompt text, OUT tokens integer
) LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := memory_private.authorized(namespace, false);
    question CONSTANT text := memory_private.checked_text('query', query);
    session CONSTANT text := CASE
        WHEN session_id IS NOT NULL THEN memory_private.checked_name('session_id', session_id) END;
    most CONSTANT integer :=
        memory_private.checked_count('max_tokens', max_tokens, 2000, 1, 1000000);
    everything CONSTANT memory_private.scope :=
        memory_private.scope_of(NULL, tenant, NULL, agent, NULL, NULL, NULL, NULL);
    -- The question is hidden before ranking, or the turns around it would rank for being near it.
    asked CONSTANT bigint[] := ARRAY(
        SELECT latest.id FROM (
            SELECT i.id, i.kind, i.content FROM memory_private.item AS i
            WHERE i.namespace = tenant ORDER BY i.id DESC LIMIT 32
        ) AS latest
        WHERE latest.kind = 'turn' AND latest.content = question);
    hits CONSTANT memory_private.hit[] := memory_private.in_own_words(
        everything, filter, memory_private.search(
            tenant, question, least(7 + most / 100, 1000), NULL, agent, NULL, filter, NULL,
            'default', NULL, asked));
    packed record;
BEGIN
    packed := memory_private.py_pack_context(
        memory_private.context_entries(everything, session, hits, most), question, most);
    prompt := packed.prompt;
    tokens := packed.tokens;
    -- What was in the prompt without being ranked is logged last, with a score of zero.
    recall_id := memory_private.log_recall(
        tenant, session, agent, question, jsonb_build_object('max_tokens', most, 'filter', filter),
        ARRAY(SELECT h FROM unnest(hits) AS h WHERE h.id = ANY(packed.shown)) || ARRAY(
            SELECT ROW(shown.id, NULL, NULL, 0, '{}')::memory_private.hit
            FROM unnest(packed.shown) AS shown (id)
            WHERE shown.id NOT IN (SELECT h.id FROM unnest(hits) AS h)));
END
$$;

COMMENT ON FUNCTION memory.context IS
'A prompt block of at most max_tokens: standing facts and preferences, memories recalled from the
whole namespace (narrowed by filter), and the state and last turns of session_id. Tokens are
estimated on the safe side: 1/4 for a space or a letter from a to z, 1/2 for a capital and for each
byte outside ASCII, and 3/4 for any other character. It is logged like a recall.';
