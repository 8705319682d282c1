"""A ranking's weights, parsed."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import orjson

from pg_memory_engine.search.postings import Floats

PLAIN = ("cosine", "recency", "importance")
CONVERSATIONAL = (
    *("meaning", "words", "overlap", "exact", "fresh_words", "nearby_words"),
    *("answers", "resumes", "exchange", "around", "thread", "alone", "crowding"),
    *("other_speaker", "assistant", "answer_type", "said_then", "about_then"),
    *("opens", "terse", "lengthy", "asks", "personal", "past", "specific", "episode"),
)
SIGNALS = (*PLAIN, *CONVERSATIONAL)


@dataclass(frozen=True)
class Weights:
    """The weights by name, and as vectors in the order of `PLAIN` and of `CONVERSATIONAL`."""

    by_signal: dict[str, float]
    plain: Floats
    conversational: Floats
    is_plain: bool


@lru_cache(maxsize=16)
def read_weights(text: str) -> Weights:
    """Parse a JSON object of weights. A signal that it leaves out has none."""
    by_signal = dict.fromkeys(SIGNALS, 0.0) | orjson.loads(text)
    plain, conversational = (
        np.array([by_signal[name] for name in names], float) for names in (PLAIN, CONVERSATIONAL)
    )
    return Weights(by_signal, plain, conversational, not conversational.any())
