CREATE OR REPLACE FUNCTION memory_private.default_weights() RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN '{"meaning": 0.4, "words": 0.3, "exact": 2, "before": 0.1, "after": 0.05, "thread": 0.15, "speaker": 0.2, "recency": 0.002, "importance": 0.01, "repeat": -2}'::jsonb;
