CREATE OR REPLACE FUNCTION memory.schema_version() RETURNS integer LANGUAGE sql IMMUTABLE
RETURN 1;

COMMENT ON FUNCTION memory.schema_version IS
'The version of the SQL API, which a client compares with the one that it knows.';

-- A setting of type jsonb has a function of its own, which validates it.
CREATE OR REPLACE VIEW memory.settings AS
SELECT
    known.key,
    coalesce(chosen.value, known.fallback) AS value,
    known.type,
    known.description
FROM (
    VALUES
    ('log_recalls', 'true', 'boolean', 'Whether recall and context are logged.'),
    (
        'recall_log_retention', '30 days', 'interval',
        'How long a recall that no answer is linked to stays in the log.'
    ),
    (
        'staging_retention', '7 days', 'interval',
        'How long a consolidated event stays in memory.staging. Its turn is kept.'
    ),
    ('cron_log_retention', '7 days', 'interval', 'How long pg_cron''s records of our jobs stay.'),
    (
        'archive_after', '30 days', 'interval',
        'How long after it was recorded an event may be archived.'
    ),
    (
        'archive_idle', '14 days', 'interval',
        'How long an event must have gone without being recalled before it is archived.'
    ),
    (
        'graph_threshold', '25000', 'integer',
        'The number of passages at which a namespace gets an HNSW index of its own.'
    ),
    (
        'embedder',
        '{"id": 0, "width": 384, "runtime": "onnx", "name": "Xenova/all-MiniLM-L6-v2"}',
        'jsonb', 'The embedding model. Change it with memory.set_embedder.'
    ),
    (
        'consolidator', '{"kind": "builtin"}', 'jsonb',
        'What extracts facts. Change it with memory.set_consolidator.'
    ),
    ('llm', NULL, 'jsonb', 'The model behind memory.generate. Change it with memory.set_llm.')
) AS known (key, fallback, type, description)
LEFT JOIN memory_private.setting AS chosen ON known.key = chosen.key;

COMMENT ON VIEW memory.settings IS 'Every setting with its current value. See configure.';

CREATE OR REPLACE FUNCTION memory_private.setting(wanted text) RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT s.value FROM memory.settings AS s WHERE s.key = wanted COLLATE "C");
END
$$;

CREATE OR REPLACE FUNCTION memory_private.store_setting(wanted text, new_value text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF new_value IS NULL THEN
        DELETE FROM memory_private.setting AS s WHERE s.key = wanted;
    ELSE
        INSERT INTO memory_private.setting (key, value) VALUES (wanted, new_value)
        ON CONFLICT (key) DO UPDATE SET value = excluded.value;
    END IF;
END
$$;

CREATE OR REPLACE FUNCTION memory.configure(key text, value text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET intervalstyle = postgres AS $$
DECLARE
    wanted CONSTANT text := memory_private.checked_choice(
        'setting', key, ARRAY(SELECT s.key FROM memory.settings AS s WHERE s.type <> 'jsonb')
    );
BEGIN
    PERFORM memory_private.store_setting(wanted, CASE
        WHEN configure.value IS NULL THEN NULL
        WHEN s.type = 'boolean' THEN configure.value::boolean::text
        WHEN s.type = 'integer' THEN
            memory_private.checked_count(wanted, configure.value::integer, 0, 1, 2000000000)::text
        ELSE memory_private.checked_interval(wanted, configure.value::interval)::text
    END)
    FROM memory.settings AS s WHERE s.key = wanted;
END
$$;

COMMENT ON FUNCTION memory.configure IS
'Changes one of memory.settings. A NULL value restores the default.';

CREATE OR REPLACE VIEW memory.rankings AS
SELECT
    'default' AS name,
    memory_private.default_weights() AS weights
UNION ALL
SELECT
    'classic' AS name,
    '{"cosine": 0.6, "recency": 0.25, "importance": 0.15}' AS weights
UNION ALL
SELECT
    name,
    weights
FROM memory_private.ranking;

COMMENT ON VIEW memory.rankings IS 'The rankings that recall can name, with their weights.';

CREATE OR REPLACE FUNCTION memory.set_ranking(name text, weights jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    signals CONSTANT text[] := memory_private.py_signal_names();
    weight record;
BEGIN
    IF memory_private.checked_name('name', name) IN ('default', 'classic') THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('ranking "%s" is built in', name), HINT = 'Choose another name.';
    ELSIF weights = '{}' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'weights must name at least one signal';
    END IF;
    FOR weight IN SELECT * FROM jsonb_each(memory_private.checked_object('weights', weights)) LOOP
        IF weight.key <> ALL(signals) THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('unknown signal %s', memory_private.shown(weight.key)),
                HINT = format('Use any of: %s.', array_to_string(signals, ', '));
        ELSIF NOT weight.value @? 'strict $ ? (@ >= -1e6 && @ <= 1e6)' THEN
            RAISE invalid_parameter_value USING MESSAGE = format(
                'the weight of %s must be a number within a million of zero: got %s',
                weight.key, left(weight.value::text, 80));
        END IF;
    END LOOP;
    IF weights IS NULL THEN
        DELETE FROM memory_private.ranking AS r WHERE r.name = set_ranking.name;
    ELSE
        INSERT INTO memory_private.ranking VALUES (name, weights)
        ON CONFLICT ON CONSTRAINT ranking_pkey DO UPDATE SET weights = excluded.weights;
    END IF;
END
$$;

COMMENT ON FUNCTION memory.set_ranking IS
'Adds or replaces a ranking: an object of signal names and weights. NULL weights remove it.';
