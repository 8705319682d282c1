-- Passages have an ordinal. Postings have a term, with their first ordinal and entries as `packed`.
CREATE OR REPLACE FUNCTION memory_private.py_index(memories text, first_ordinal integer)
RETURNS TABLE (
    ordinal integer, memory_id bigint, "position" integer, content text, terms text [],
    length integer, packed bytea, term text
) LANGUAGE plpython3u STABLE STRICT AS $$
from pg_memory_engine.search import indexing
passages, postings = indexing.index_batch(memories, first_ordinal)
return [(*passage, None) for passage in passages] + [
    (first, None, None, None, None, None, entries, term) for term, first, entries in postings
]
$$;

CREATE OR REPLACE FUNCTION memory_private.py_without(entries bytea, ordinals integer [])
RETURNS bytea LANGUAGE plpython3u IMMUTABLE STRICT AS $$
from pg_memory_engine.search import postings
return postings.without(entries, ordinals)
$$;

CREATE OR REPLACE FUNCTION memory_private.py_split_document(
    data bytea, is_last boolean, OUT passages text [], OUT consumed integer
) LANGUAGE plpython3u STABLE STRICT AS $$
from pg_memory_engine.search.passages import split_document
return split_document(data, is_last)
$$;

-- With no spec nothing is embedded. Without its model, a recall still answers by words.
CREATE OR REPLACE FUNCTION memory_private.py_read_query(
    question text, speakers text [], weights text, spec text, OUT terms text [], OUT embedding text
) LANGUAGE plpython3u STABLE AS $$
from pg_memory_engine import errors
from pg_memory_engine.embedding import api
from pg_memory_engine.search import query
words, meaning = query.read_query(question, speakers, weights)
try:
    return words, spec and api.vector_text(api.embed(spec, [meaning], True)[0])
except errors.EngineError as error:
    plpy.warning(f"recalling by words alone: {error}", sqlstate="01000")
    return words, None
$$;

CREATE OR REPLACE FUNCTION memory_private.py_periods(
    question text, moment double precision, timezone text
) RETURNS TABLE (first_hour bigint, end_hour bigint) LANGUAGE plpython3u STABLE AS $$
from pg_memory_engine.search import query
return query.periods_of(question, moment, timezone)
$$;

CREATE OR REPLACE FUNCTION memory_private.py_best_by_words(
    entries bytea [], passages integer, words bigint, wanted integer, among bytea
) RETURNS integer [] LANGUAGE plpython3u STABLE AS $$
from pg_memory_engine.search import postings
return postings.best_by_words(entries, passages, words, wanted, among)
$$;

CREATE OR REPLACE FUNCTION memory_private.py_rank(
    question text, speakers text [], weights text, moment double precision, timezone text,
    entries bytea [], passages integer, words bigint, traits bytea, cosines bytea, pending text,
    wanted integer
) RETURNS memory_private.hit [] LANGUAGE plpython3u STABLE AS $$
from pg_memory_engine.search import ranking
rows = ranking.rank(
    question, speakers, weights, moment, timezone, entries, passages, words, traits, cosines,
    pending, wanted,
)
return [(id, ordinal, text, score, signals) for id, ordinal, _, text, score, signals in rows]
$$;

CREATE OR REPLACE FUNCTION memory_private.py_signal_names()
RETURNS text [] LANGUAGE plpython3u STABLE AS $$
from pg_memory_engine.search import ranking
return list(ranking.SIGNALS)
$$;
