CREATE OR REPLACE FUNCTION memory_private.py_pack_context(
    entries text, question text, max_tokens integer,
    OUT prompt text, OUT tokens integer, OUT shown bigint []
) LANGUAGE plpython3u STABLE STRICT AS $$
from pg_memory_engine.context import packing
return packing.pack(entries, question, max_tokens)
$$;
