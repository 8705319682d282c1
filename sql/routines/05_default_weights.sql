-- Written by `python -m bench.fit --write`. docs/ranking.md describes the signals.
CREATE OR REPLACE FUNCTION memory_private.default_weights() RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN '{
    "meaning": 0.28,
    "words": 0.116,
    "overlap": -0.197,
    "exact": 3.0,
    "fresh_words": 0.197,
    "nearby_words": 0.049,
    "answers": 0.113,
    "resumes": 0.069,
    "exchange": 0.14,
    "around": 0.179,
    "thread": 0.173,
    "alone": 0.16,
    "crowding": -0.1,
    "other_speaker": -0.213,
    "assistant": -0.345,
    "answer_type": 0.1,
    "said_then": 0.263,
    "about_then": 0.1,
    "opens": 0.062,
    "terse": -0.103,
    "lengthy": -0.081,
    "asks": -0.025,
    "personal": 0.111,
    "past": 0.04,
    "specific": 0.082,
    "episode": -0.15,
    "recency": 0.002,
    "importance": 0.01,
    "repeat": -10
}'::jsonb;
