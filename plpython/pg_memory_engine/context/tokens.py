"""A token estimate that needs no tokenizer, since the application's model is unknown.

It is counted in quarters of a token, so that the counts of a prompt's parts add up exactly.
"""

import string

_WORDLIKE = (string.ascii_lowercase + " ").encode()
_CAPITALS = string.ascii_uppercase.encode()
# By byte. A capital, a digit or a mark often begins a token, and a CJK character may take two.
_QUARTERS = bytes(
    1 if byte in _WORDLIKE else 2 if byte in _CAPITALS or byte > 127 else 3 for byte in range(256)
)


def quarters(text: str) -> int:
    """Return four times the estimated number of tokens."""
    costs = text.encode().translate(_QUARTERS)
    return len(costs) + costs.count(2) + 2 * costs.count(3)
