-- What the engine may put into a prompt, by section. No text is longer than could fit.
CREATE OR REPLACE FUNCTION memory_private.context_entries(
    s memory_private.scope, session text, hits memory_private.hit [], recent memory_private.item [],
    most integer
) RETURNS text LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := s.namespace;
    longest CONSTANT integer := 4 * most;
    moment CONSTANT timestamptz := clock_timestamp();
BEGIN
    RETURN json_build_object(
        'timezone', memory_private.zone_of(
            NULL, (SELECT t.timezone FROM memory_private.tenant AS t WHERE t.namespace = tenant)),
        'standing', (
            SELECT json_agg(fact) FROM (
                SELECT i.id, i.kind, left(i.content, longest) AS text, ARRAY[i.anchor] AS turns,
                    date_part('epoch', i.occurred_at) AS at
                FROM memory_private.fact AS f, memory_private.item_at(tenant, f.id) AS i
                WHERE f.namespace = tenant AND f.standing IS NOT NULL
                    AND (i.agent = s.agent OR memory_private.may_show(s, i))
                ORDER BY f.standing DESC, f.id DESC LIMIT 4 + most / 80
            ) AS fact),
        'recalled', (
            SELECT json_agg(recalled) FROM (
                SELECT r.id, r.kind, left(r.content, longest) AS text,
                    coalesce(r.metadata ->> 'document_id', r.speaker, r.role) AS who,
                    date_part('epoch', r.occurred_at) AS at, r.superseded AS outdated,
                    r.metadata ->> 'timezone' AS timezone,
                    CASE WHEN r.kind NOT IN ('turn', 'document')
                        THEN memory_private.sources_of(tenant, r.id) END AS turns
                FROM memory_private.present(tenant, hits, NULL, s.moment) AS r
            ) AS recalled),
        'state', (
            SELECT json_agg(entry) FROM (
                SELECT x.key, left(x.value::text, longest) AS text
                FROM memory_private.live_state(tenant, session, moment) AS x
                ORDER BY x.expires_at DESC LIMIT 4 + most / 20
            ) AS entry),
        'recent', (
            SELECT json_agg(turn) FROM (
                SELECT i.id, i.kind, left(i.content, longest) AS text,
                    coalesce(i.speaker, i.role) AS who,
                    EXISTS (SELECT FROM memory_private.outdated_by(i.id, s.moment)) AS outdated
                FROM unnest(recent) AS i WHERE memory_private.is_conversation(i.role, i.content)
            ) AS turn));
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
    most CONSTANT integer := memory_private.checked_count('max_tokens', max_tokens, 2000, 1, 1000000);
    everything CONSTANT memory_private.scope :=
        memory_private.scope_of(NULL, tenant, NULL, agent, NULL, NULL, NULL, NULL);
    recent memory_private.item[];
    asked bigint[];
    hits memory_private.hit[];
    packed record;
BEGIN
    IF session_id IS NOT NULL THEN
        SELECT array_agg(i), array_agg(i.id) FILTER (WHERE i.content = question) INTO recent, asked
        FROM memory_private.last_turns(
            tenant, memory_private.checked_name('session_id', session_id), everything.agent, 20) AS i;
    END IF;
    hits := memory_private.search(
        tenant, question, least(5 + most / 100, 500), NULL, agent, NULL, filter, NULL, 'default',
        NULL, asked);
    packed := memory_private.py_pack_context(
        memory_private.context_entries(everything, session_id, hits, recent, most), question, most);
    prompt := packed.prompt;
    tokens := packed.tokens;
    -- What was in the prompt without being ranked is logged with a score of zero.
    recall_id := memory_private.log_recall(
        tenant, session_id, agent, question,
        jsonb_build_object('max_tokens', most, 'filter', filter),
        ARRAY(SELECT h FROM unnest(hits) AS h WHERE h.id = ANY(packed.shown)) || ARRAY(
            SELECT ROW(shown.id, NULL, NULL, 0, '{}')::memory_private.hit
            FROM unnest(packed.shown) AS shown (id)
            WHERE shown.id NOT IN (SELECT h.id FROM unnest(hits) AS h)));
END
$$;

COMMENT ON FUNCTION memory.context IS
'A prompt block of at most max_tokens: standing facts and preferences, memories recalled from the
whole namespace (narrowed by filter), and the state and last turns of session_id. Tokens are
estimated on the safe side: 1/4 for each ASCII letter or space, 3/4 for any other ASCII character,
and 1/2 for each byte of other text. It is logged like a recall.';
