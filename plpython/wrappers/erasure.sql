CREATE OR REPLACE FUNCTION memory_private.py_terms(content text)
RETURNS text [] LANGUAGE plpython3u IMMUTABLE STRICT AS $$
from pg_memory_engine.search import terms
return list(set(terms.terms_of(terms.tokens_of(content))))
$$;
