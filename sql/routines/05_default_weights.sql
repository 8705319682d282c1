-- Written by `python -m bench.fit --write`. docs/ranking.md describes the signals.
CREATE OR REPLACE FUNCTION memory_private.default_weights() RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN '{
    "meaning": 0.25,
    "words": 0.05,
    "exact": 3.0,
    "fresh_words": 0.062,
    "nearby_words": 0.152,
    "answers": 0.12,
    "echoed": 0.082,
    "resumes": 0.034,
    "burst": 0.12,
    "thread": 0.268,
    "alone": 0.12,
    "other_speaker": -0.204,
    "assistant": -0.25,
    "answer_type": 0.126,
    "said_then": 0.339,
    "about_then": 0.134,
    "opens": 0.1,
    "substance": 0.032,
    "asks": -0.041,
    "personal": 0.065,
    "past": 0.037,
    "specific": 0.064,
    "episode": -0.15,
    "recency": 0.002,
    "importance": 0.01,
    "repeat": -10
}'::jsonb;
