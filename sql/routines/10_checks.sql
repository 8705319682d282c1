-- Argument checks. Each returns its argument, or the default for a NULL that has one. They are
-- plain SQL expressions so that the planner inlines them. An inlined expression is set up afresh in
-- each transaction, branches not taken included, so the common checks word their errors in
-- functions that carry SET, which are never inlined.

-- Raises an error from inside an expression; `shape` only gives that expression its type.
CREATE OR REPLACE FUNCTION memory_private.refuse(
    shape anyelement, code text, message text, hint text DEFAULT NULL
) RETURNS anyelement LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF hint IS NULL THEN
        RAISE USING ERRCODE = code, MESSAGE = message;
    END IF;
    RAISE USING ERRCODE = code, MESSAGE = message, HINT = hint;
END
$$;

CREATE OR REPLACE FUNCTION memory_private.shown(value text) RETURNS text LANGUAGE sql STABLE
RETURN coalesce(to_json(left(value, 80))::text, 'NULL');

CREATE OR REPLACE FUNCTION memory_private.is_blank(value text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN value COLLATE "C" !~ '[^\s\u0085\u00a0\u1680\u2000-\u200b\u2028\u2029\u202f\u3000\ufeff]';

CREATE OR REPLACE FUNCTION memory_private.too_large(name text, bytes integer, most integer)
RETURNS text LANGUAGE sql SET search_path = pg_catalog, pg_temp
RETURN memory_private.refuse(
    NULL::text, '54000', format('%s is %s bytes long, and the limit is %s', name, bytes, most)
);

-- NULL passes.
CREATE OR REPLACE FUNCTION memory_private.bounded(name text, value text, most integer)
RETURNS text LANGUAGE sql
RETURN CASE
    WHEN octet_length(value) > most THEN memory_private.too_large(name, octet_length(value), most)
    ELSE value
END;

CREATE OR REPLACE FUNCTION memory_private.missing(name text) RETURNS text
LANGUAGE sql SET search_path = pg_catalog, pg_temp
RETURN memory_private.refuse(NULL::text, '22004', format('%s must not be NULL', name));

CREATE OR REPLACE FUNCTION memory_private.bad_text(name text, value text, most integer)
RETURNS text LANGUAGE sql SET search_path = pg_catalog, pg_temp
RETURN CASE
    WHEN value IS NULL THEN memory_private.missing(name)
    WHEN octet_length(value) > most THEN memory_private.too_large(name, octet_length(value), most)
    ELSE memory_private.refuse(
        value, '22023', format('%s must not be empty: got %s', name, memory_private.shown(value))
    )
END;

CREATE OR REPLACE FUNCTION memory_private.checked_text(
    name text, value text, most integer DEFAULT 4194304
) RETURNS text LANGUAGE sql
RETURN CASE
    WHEN octet_length(value) <= most AND NOT memory_private.is_blank(value) THEN value
    ELSE memory_private.bad_text(name, value, most)
END;

CREATE OR REPLACE FUNCTION memory_private.checked_name(name text, value text)
RETURNS text LANGUAGE sql
RETURN memory_private.checked_text(name, value, 256);

CREATE OR REPLACE FUNCTION memory_private.checked_agent(agent text) RETURNS text LANGUAGE sql
RETURN CASE WHEN agent IS NULL THEN 'shared' ELSE memory_private.checked_name('agent', agent) END;

CREATE OR REPLACE FUNCTION memory_private.bad_choice(name text, value text, choices text [])
RETURNS text LANGUAGE sql SET search_path = pg_catalog, pg_temp
RETURN CASE
    WHEN value IS NULL THEN memory_private.missing(name)
    ELSE memory_private.refuse(
        value, '22023', format('unknown %s %s', name, memory_private.shown(value)),
        format('Use one of: %s.', array_to_string(choices, ', '))
    )
END;

CREATE OR REPLACE FUNCTION memory_private.checked_choice(name text, value text, choices text [])
RETURNS text LANGUAGE sql
RETURN CASE
    WHEN lower(value COLLATE "C") = any(choices) THEN lower(value COLLATE "C")
    ELSE memory_private.bad_choice(name, value, choices)
END;

CREATE OR REPLACE FUNCTION memory_private.checked_count(
    name text, value integer, fallback integer, lowest integer, highest integer
) RETURNS integer LANGUAGE sql
RETURN CASE
    WHEN value IS NULL THEN fallback
    WHEN value BETWEEN lowest AND highest THEN value
    ELSE memory_private.refuse(
        value, '22023',
        format('%s must be between %s and %s: got %s', name, lowest, highest, value)
    )
END;

-- Python must be able to read it back as a date, in any time zone. NULL passes.
CREATE OR REPLACE FUNCTION memory_private.checked_time(name text, value timestamptz)
RETURNS timestamptz LANGUAGE sql
RETURN CASE
    WHEN value NOT BETWEEN '1000-01-01 00:00+00' AND '9000-01-01 00:00+00'
        THEN memory_private.refuse(
            value, '22023', format('%s must be in the years 1000 to 8999: got %s', name, value)
        )
    ELSE value
END;

CREATE OR REPLACE FUNCTION memory_private.checked_interval(name text, value interval)
RETURNS interval LANGUAGE sql
RETURN CASE
    WHEN value IS NULL THEN memory_private.missing(name)::interval
    WHEN value BETWEEN interval '0' AND interval '1000 years' THEN value
    ELSE memory_private.refuse(
        value, '22023', format('%s must be between 0 and 1000 years: got %s', name, value)
    )
END;

CREATE OR REPLACE FUNCTION memory_private.checked_json(name text, value jsonb, most integer)
RETURNS jsonb LANGUAGE sql
RETURN CASE
    WHEN octet_length(value::text) > most
        THEN memory_private.too_large(name, octet_length(value::text), most)::jsonb
    WHEN value @? 'strict $.**{65}'
        THEN
            memory_private.refuse(
                value, '54000', format('%s is nested more than 64 levels deep', name)
            )
    ELSE value
END;

CREATE OR REPLACE FUNCTION memory_private.checked_object(
    name text, value jsonb, most integer DEFAULT 262144
) RETURNS jsonb LANGUAGE sql
RETURN CASE
    WHEN value IS NULL THEN '{}'
    WHEN jsonb_typeof(value) = 'object' THEN memory_private.checked_json(name, value, most)
    ELSE memory_private.refuse(
        value, '22023', format('%s must be a JSON object: got %s', name, left(value::text, 80))
    )
END;

CREATE OR REPLACE FUNCTION memory_private.checked_keys(value jsonb, keys text []) RETURNS jsonb
LANGUAGE sql
RETURN CASE
    WHEN value - keys = '{}' THEN value
    ELSE memory_private.refuse(
        value, '22023',
        format('unknown key %s', memory_private.shown(
            jsonb_path_query_first(value - keys, '$.keyvalue()') ->> 'key'
        )),
        format('Use any of: %s.', array_to_string(keys, ', '))
    )
END;

-- A closed set of keys also keeps an API key from being stored by mistake.
CREATE OR REPLACE FUNCTION memory_private.checked_options(options jsonb, keys text [])
RETURNS jsonb LANGUAGE sql
RETURN memory_private.checked_keys(memory_private.checked_object('options', options), keys);
