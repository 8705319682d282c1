CREATE OR REPLACE FUNCTION memory_private.py_embed(spec text, texts text [], as_query boolean)
RETURNS text [] LANGUAGE plpython3u STABLE STRICT AS $$
from pg_memory_engine import errors
from pg_memory_engine.embedding import api
with errors.reported(plpy.error):
    return [api.vector_text(vector) for vector in api.embed(spec, texts, as_query)]
$$;

CREATE OR REPLACE FUNCTION memory_private.py_fetch_model(spec text)
RETURNS integer LANGUAGE plpython3u STRICT AS $$
from pg_memory_engine import errors
from pg_memory_engine.embedding import api
with errors.reported(plpy.error):
    return api.fetch(spec)
$$;
