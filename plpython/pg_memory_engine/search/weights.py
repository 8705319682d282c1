"""A ranking's weights, parsed."""

from dataclasses import dataclass
from functools import lru_cache

import orjson

PLAIN_SIGNALS = frozenset({"cosine", "recency", "importance"})


@dataclass(frozen=True)
class Weights:
    """The weight of each signal in use. A plain ranking looks at each row by itself."""

    by_signal: dict[str, float]
    plain: bool


@lru_cache(maxsize=16)
def read_weights(text: str) -> Weights:
    """Parse a JSON object of weights."""
    by_signal = {name: float(weight) for name, weight in orjson.loads(text).items() if weight}
    return Weights(by_signal, PLAIN_SIGNALS.issuperset(by_signal))
