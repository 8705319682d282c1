-- Written by `python -m bench.fit --write`. docs/ranking.md describes the signals.
CREATE OR REPLACE FUNCTION memory_private.default_weights() RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN '{
    "meaning": 0.28,
    "words": 0.116,
    "overlap": -0.169,
    "exact": 3.0,
    "fresh_words": 0.205,
    "nearby_words": 0.066,
    "answers": 0.114,
    "resumes": 0.065,
    "exchange": 0.135,
    "around": 0.162,
    "thread": 0.184,
    "alone": 0.16,
    "crowding": -0.101,
    "other_speaker": -0.198,
    "assistant": -0.345,
    "answer_type": 0.097,
    "said_then": 0.348,
    "about_then": 0.105,
    "opens": 0.066,
    "terse": -0.2,
    "lengthy": -0.095,
    "asks": -0.025,
    "personal": 0.089,
    "past": 0.032,
    "specific": 0.074,
    "episode": -0.15,
    "recency": 0.002,
    "importance": 0.01,
    "repeat": -10
}'::jsonb;
