CREATE OR REPLACE FUNCTION memory_private.py_consolidate(spec text, episode text, vocabulary text)
RETURNS jsonb LANGUAGE plpython3u STRICT AS $$
from pg_memory_engine.consolidation import api
return api.consolidate(spec, episode, vocabulary)
$$;

CREATE OR REPLACE FUNCTION memory_private.py_generate(spec text, prompt text)
RETURNS text LANGUAGE plpython3u STRICT AS $$
from pg_memory_engine import errors
with errors.reported(plpy.error), errors.optional_packages():
    from pg_memory_engine.llm import api
    return api.generate(spec, prompt)
$$;

CREATE OR REPLACE FUNCTION memory_private.py_checked_llm(spec text)
RETURNS text LANGUAGE plpython3u STRICT AS $$
import json
from pg_memory_engine import errors
with errors.reported(plpy.error), errors.optional_packages():
    from pg_memory_engine.llm import api
    api.read_spec(json.loads(spec))
return spec
$$;

CREATE OR REPLACE FUNCTION memory_private.py_statement_keys(
    subject text, predicate text, object text, content text
) RETURNS jsonb LANGUAGE plpython3u IMMUTABLE AS $$
import json
from pg_memory_engine import keys
return json.dumps(keys.statement_keys(subject, predicate, object, content))
$$;

CREATE OR REPLACE FUNCTION memory_private.py_readings(predicate text, object text, object_key text)
RETURNS jsonb LANGUAGE plpython3u IMMUTABLE STRICT AS $$
import json
from pg_memory_engine import readings
return json.dumps(readings.readings_of(predicate, object, object_key))
$$;

CREATE OR REPLACE FUNCTION memory_private.py_entity_key(name text)
RETURNS text LANGUAGE plpython3u IMMUTABLE STRICT AS $$
from pg_memory_engine import keys
return keys.entity_key(name)
$$;

CREATE OR REPLACE FUNCTION memory_private.py_check_function(name text)
RETURNS void LANGUAGE plpython3u STRICT AS $$
from pg_memory_engine import errors
from pg_memory_engine.consolidation import plugins
with errors.reported(plpy.error):
    plugins.load_function(name)
$$;
