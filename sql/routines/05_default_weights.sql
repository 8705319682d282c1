-- Written by `python -m bench.fit --write`. docs/ranking.md describes the signals.
CREATE OR REPLACE FUNCTION memory_private.default_weights() RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN '{
    "meaning": 0.28,
    "words": 0.117,
    "overlap": -0.196,
    "exact": 3.0,
    "fresh_words": 0.198,
    "nearby_words": 0.046,
    "answers": 0.118,
    "resumes": 0.07,
    "exchange": 0.141,
    "around": 0.174,
    "thread": 0.175,
    "alone": 0.16,
    "crowding": -0.098,
    "other_speaker": -0.213,
    "assistant": -0.345,
    "answer_type": 0.099,
    "said_then": 0.263,
    "about_then": 0.1,
    "opens": 0.063,
    "terse": -0.1,
    "lengthy": -0.086,
    "asks": -0.031,
    "personal": 0.109,
    "past": 0.041,
    "specific": 0.082,
    "episode": -0.15,
    "recency": 0.002,
    "importance": 0.01
}'::jsonb;
