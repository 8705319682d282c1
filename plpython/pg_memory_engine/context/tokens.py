"""A token estimate that needs no tokenizer, since the application's model is unknown.

It is counted in quarters of a token, so that the counts of a prompt's parts add up exactly.
"""

import string

_WORDLIKE = (string.ascii_letters + " ").encode()
# By byte. Digits and punctuation often stand alone as tokens, and so does a CJK character.
_QUARTERS = bytes(1 if byte in _WORDLIKE else 3 if byte < 128 else 2 for byte in range(256))


def quarters(text: str) -> int:
    """Return four times the estimated number of tokens."""
    costs = text.encode().translate(_QUARTERS)
    return len(costs) + costs.count(2) + 2 * costs.count(3)
