-- Written by `python -m bench.fit --write`. docs/ranking.md describes the signals.
CREATE OR REPLACE FUNCTION memory_private.default_weights() RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN '{
    "meaning": 0.28,
    "words": 0.12,
    "overlap": -0.198,
    "exact": 3.0,
    "fresh_words": 0.193,
    "nearby_words": 0.049,
    "answers": 0.108,
    "resumes": 0.069,
    "exchange": 0.146,
    "around": 0.178,
    "thread": 0.176,
    "alone": 0.16,
    "crowding": -0.101,
    "other_speaker": -0.213,
    "assistant": -0.382,
    "answer_type": 0.098,
    "said_then": 0.263,
    "about_then": 0.1,
    "opens": 0.063,
    "terse": -0.1,
    "lengthy": -0.06,
    "asks": -0.024,
    "personal": 0.111,
    "past": 0.039,
    "specific": 0.089,
    "episode": -0.15,
    "recency": 0.002,
    "importance": 0.01
}'::jsonb;
