-- Written by `python -m bench.fit --write`. docs/ranking.md describes the signals.
CREATE OR REPLACE FUNCTION memory_private.default_weights() RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN '{
    "meaning": 0.25,
    "words": 0.05,
    "overlap": -0.15,
    "exact": 3.0,
    "fresh_words": 0.142,
    "nearby_words": 0.157,
    "answers": 0.118,
    "echoed": 0.096,
    "resumes": 0.033,
    "burst": 0.12,
    "thread": 0.3,
    "alone": 0.12,
    "crowding": -0.092,
    "other_speaker": -0.18,
    "assistant": -0.466,
    "answer_type": 0.11,
    "said_then": 0.321,
    "about_then": 0.12,
    "opens": 0.095,
    "substance": 0.018,
    "asks": -0.038,
    "personal": 0.058,
    "past": 0.038,
    "specific": 0.054,
    "episode": -0.15,
    "recency": 0.002,
    "importance": 0.01,
    "repeat": -10
}'::jsonb;
