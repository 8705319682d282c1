-- Written by `python -m bench.fit --write`. docs/ranking.md describes the signals.
CREATE OR REPLACE FUNCTION memory_private.default_weights() RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN '{
    "meaning": 0.28,
    "words": 0.05,
    "overlap": -0.15,
    "exact": 3.0,
    "fresh_words": 0.138,
    "nearby_words": 0.191,
    "answers": 0.105,
    "echoed": 0.08,
    "resumes": 0.024,
    "burst": 0.12,
    "thread": 0.293,
    "alone": 0.12,
    "crowding": -0.107,
    "other_speaker": -0.189,
    "assistant": -0.467,
    "answer_type": 0.114,
    "said_then": 0.337,
    "about_then": 0.116,
    "opens": 0.093,
    "substance": 0.022,
    "asks": -0.04,
    "personal": 0.06,
    "past": 0.039,
    "specific": 0.055,
    "episode": -0.15,
    "recency": 0.002,
    "importance": 0.01,
    "repeat": -10
}'::jsonb;
