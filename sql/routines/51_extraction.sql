-- Running a consolidator on an episode, and storing its statements and mentions.

CREATE OR REPLACE FUNCTION memory_private.extractor_name() RETURNS text LANGUAGE sql STABLE
RETURN CASE memory_private.setting('consolidator')::jsonb ->> 'kind'
    WHEN 'builtin' THEN 'builtin'
    WHEN 'llm' THEN 'llm:' || (memory_private.setting('llm')::jsonb ->> 'model')
    ELSE memory_private.setting('consolidator')::jsonb ->> 'function'
END;

-- The model call. It sees one episode and nothing else, and no row is locked while it runs.
CREATE OR REPLACE FUNCTION memory_private.distil(draft memory_private.episode) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := draft.namespace;
    zone CONSTANT text :=
        (SELECT t.timezone FROM memory_private.tenant AS t WHERE t.namespace = tenant);
    spec jsonb := memory_private.setting('consolidator');
    vocabulary text := '[]';
    turns json;
BEGIN
    IF spec ->> 'kind' = 'llm' THEN
        spec := spec || memory_private.setting('llm')::jsonb;
        vocabulary := (SELECT json_agg(p)::text FROM memory.predicates AS p);
    END IF;
    SELECT coalesce(json_agg(memory_private.for_engine(i, zone) ORDER BY member.n), '[]') INTO turns
    FROM unnest(draft.turn_ids) WITH ORDINALITY AS member (id, n),
        memory_private.item_at(tenant, member.id) AS i
    WHERE i.state = 'live';
    RETURN jsonb_build_object('extractor', memory_private.extractor_name())
        || memory_private.py_consolidate(
            spec::text, json_build_object('session_id', draft.session_id, 'turns', turns)::text,
            vocabulary);
END
$$;

-- NULL stands for the turn's episode.
CREATE OR REPLACE FUNCTION memory_private.suppression_key(head_key text) RETURNS uuid
LANGUAGE sql STABLE
RETURN coalesce(
    memory_private.digest(convert_to(head_key, 'UTF8')), '00000000-0000-0000-0000-000000000000'
);

-- From now on, consolidation neither adds nor removes what a fact's turns say of its head word.
-- The triple would not do, since a model may word the same fact anew.
CREATE OR REPLACE FUNCTION memory_private.freeze_sayings(tenant text, memory_id bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO memory_private.suppression (namespace, turn_id, digest)
    SELECT tenant, said.turn_id, memory_private.suppression_key(said.head_key)
    FROM memory_private.sayings_of(tenant, memory_id) AS said WHERE said.turn_id IS NOT NULL
    ON CONFLICT DO NOTHING;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.claim_of(said memory_private.statement) RETURNS text
LANGUAGE sql STABLE
RETURN row(said.subject_key, said.predicate, said.negated, said.object_key)::text;

-- Keeps the turns that still wait to be read from stating a fact. They were said before now, so
-- they are no news. Only this very claim is held back, as nothing says what else they tell.
CREATE OR REPLACE FUNCTION memory_private.freeze_unread(said memory_private.statement) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    tenant CONSTANT text := said.namespace;
    terms CONSTANT text[] := memory_private.py_terms(said.object);
BEGIN
    INSERT INTO memory_private.suppression (namespace, turn_id, digest)
    SELECT tenant, turn.id, memory_private.suppression_key(memory_private.claim_of(said))
    FROM (
        SELECT s.memory_id FROM memory.staging AS s
        WHERE s.namespace = tenant AND s.agent = said.agent AND s.consolidated_at IS NULL
        UNION
        SELECT unnest(e.turn_ids) FROM memory_private.episode AS e
        WHERE e.namespace = tenant AND e.agent = said.agent AND e.error IS NOT NULL
    ) AS unread (id), memory_private.item_at(tenant, unread.id) AS turn
    WHERE terms IS NOT NULL AND memory_private.py_terms(turn.content) && terms
    ON CONFLICT DO NOTHING;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.is_frozen(said memory_private.statement) RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM memory_private.suppression AS x
        WHERE x.namespace = said.namespace AND x.turn_id = said.turn_id AND x.digest IN (
            SELECT memory_private.suppression_key(word)
            FROM unnest(ARRAY[memory_private.claim_of(said), said.head_key]
                || string_to_array(said.object_key, ' ')) AS word));
END
$$;

CREATE OR REPLACE FUNCTION memory_private.has_words(turn memory_private.item, words text)
RETURNS boolean LANGUAGE sql STABLE
RETURN strpos(
    lower(concat_ws(' ', turn.role, turn.speaker, turn.content) COLLATE "default"),
    lower(words COLLATE "default")
) > 0;

-- A model reads the whole episode, so it can carry words from one turn into another's statement.
-- The built-in consolidator reads each turn by itself.
CREATE OR REPLACE FUNCTION memory_private.claimed(
    claim jsonb, turn memory_private.item, extractor text, episode_turns bigint []
) RETURNS memory_private.statement LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    said memory_private.statement := memory_private.statement_from(claim, turn, extractor);
BEGIN
    IF extractor = 'builtin' THEN
        RETURN said;
    ELSIF NOT memory_private.has_words(turn, said.object)
        OR NOT memory_private.has_words(turn, said.subject)
        -- A predicate is seldom quoted, so it counts only for words that another turn has.
        OR (NOT EXISTS (
            SELECT FROM memory.predicates AS p WHERE said.predicate_key = ANY(p.name || p.aliases)
        ) AND EXISTS (
            SELECT FROM string_to_table(said.predicate_key, '_') AS word,
                unnest(episode_turns) AS member (id),
                memory_private.item_at(turn.namespace, member.id) AS other
            WHERE NOT memory_private.has_words(turn, word) AND memory_private.has_words(other, word)
        )) THEN
        said.borrowed_from := episode_turns;
    END IF;
    RETURN said;
END
$$;

-- Stores a new reading of an episode's turns. What comes out as before is not touched. An earlier
-- statement gives way where the reading has it too, or puts its turn's words differently. One that
-- is merely left out stays, since a model does not find the same facts each time.
CREATE OR REPLACE FUNCTION memory_private.store_statements(
    tenant text, turn_ids bigint [], result jsonb
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fresh CONSTANT memory_private.statement[] := ARRAY(
        SELECT memory_private.claimed(claim, turn, result ->> 'extractor', turn_ids)
        FROM jsonb_array_elements(result -> 'statements') AS claim,
            memory_private.item_at(tenant, (claim -> 'turn_id')::bigint) AS turn);
    stored CONSTANT memory_private.statement[] :=
        ARRAY(SELECT s FROM memory_private.statement AS s WHERE s.turn_id = ANY(turn_ids));
    missed memory_private.statement[];
    added memory_private.statement[];
BEGIN
    SELECT array_agg(was) FILTER (WHERE said.id IS NULL AND NOT memory_private.is_frozen(was)),
        array_agg(said) FILTER (WHERE was.id IS NULL AND NOT memory_private.is_frozen(said))
    INTO missed, added
    FROM unnest(stored) AS was FULL JOIN unnest(fresh) AS said
        ON to_jsonb(was) - '{id,fact_id}'::text[] = to_jsonb(said) - '{id,fact_id}'::text[];
    PERFORM memory_private.revise_statements(tenant, ARRAY(
        SELECT was.id FROM unnest(missed) AS was, unnest(fresh) AS said
        WHERE memory_private.says_the_same(was, said)
        UNION
        SELECT was.id FROM unnest(missed) AS was, unnest(added) AS said
        WHERE said.turn_id = was.turn_id
            AND (said.family = was.family OR said.head_key = was.head_key
                OR said.support_span = was.support_span)
            AND NOT EXISTS (
                SELECT FROM unnest(stored) AS known
                WHERE known.turn_id = said.turn_id AND memory_private.says_the_same(known, said))
    ), added);
END
$$;

CREATE OR REPLACE FUNCTION memory_private.store_mentions(
    tenant text, turn_ids bigint [], result jsonb
) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM memory_private.mention AS m WHERE m.memory_id = ANY(turn_ids);
    INSERT INTO memory_private.mention (namespace, memory_id, agent, occurred_at, entity_key, name)
    SELECT tenant, turn.id, turn.agent, turn.occurred_at, named.key, named.name
    FROM jsonb_to_recordset(result -> 'mentions') AS named (turn_id bigint, key text, name text),
        memory_private.item_at(tenant, named.turn_id) AS turn
    WHERE result ->> 'extractor' = 'builtin' OR memory_private.has_words(turn, named.name)
    ON CONFLICT DO NOTHING;
END
$$;
