"""The block that `context` gives, less the turns that a framework sends to the model anyway."""

import json
import re
from collections.abc import Iterable

_RECENT = "## Recent conversation\n"
# A turn that is marked as outdated does not match, since the model's own copy has no such mark.
_TURN = re.compile(r'- (?:"(?:[^"\\]|\\.)*"|[^"(]*): (".*")\n')
_CUT = "…"


def without_turns(prompt: str, sent: Iterable[str]) -> str:
    """Drop the recent turns whose text is in `sent`. What a framework trimmed away stays.

    Asking `context` with no session would lose its state, and hide the query from `forget_session`.
    """
    before, _, recent = f"\n{prompt}".partition(f"\n{_RECENT}")
    if not recent:
        return prompt
    texts = set(sent)
    kept = "".join(line for line in recent.splitlines(True) if not _is_among(line, texts))
    return f"{before}\n{kept and _RECENT}{kept}"[1:]


def _is_among(line: str, texts: set[str]) -> bool:
    if not (turn := _TURN.fullmatch(line)):
        return False
    shown = json.loads(turn[1])
    part = shown.strip(_CUT)
    return shown in texts or (part != shown and any(part in text for text in texts))
