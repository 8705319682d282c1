"""An episode as role-tagged text, and the way back from a quotation to its turn."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

Turn = dict[str, Any]

_TAG = re.compile(r"(?:^|\n)\[(user|assistant|tool)(?:: [^\]\n]*)?\] ?", re.IGNORECASE)
_GAP = re.compile(r"\s{2,}")
# Each character stays one character, so that offsets hold. İ alone would grow in lower case.
_SAME_LETTERS = str.maketrans("‘’“”İ", "''\"\"i")
_WRAPPING = " \"'.…"


class Quotation(NamedTuple):
    turn: Turn
    text: str


def tagged_text(turns: list[Turn]) -> str:
    """`[role] words` or `[role: speaker] words`. Further lines of a turn are indented, so only a
    real tag starts a line."""
    return "\n".join(f"{_tag(turn)} " + "\n  ".join(turn["content"].splitlines()) for turn in turns)


def _tag(turn: Turn) -> str:
    speaker = " ".join(re.sub(r"[\[\]]", " ", turn["speaker"] or "").split())
    return f"[{turn['role']}: {speaker}]" if speaker else f"[{turn['role']}]"


def _fold(text: str) -> str:
    return " ".join(text.translate(_SAME_LETTERS).lower().split())


class Transcript:
    """Finds quotations, whatever their letter case, spacing and style of quotation marks."""

    def __init__(self, turns: list[Turn]) -> None:
        # An assistant often repeats the user's words. They are the user's.
        by_priority = sorted(turns, key=lambda turn: turn["role"] != "user")
        self._folded = [(turn, _fold(turn["content"])) for turn in by_priority]

    def locate(self, span: str) -> list[Quotation]:
        """Every turn that has the span, likeliest first, with the span as that turn spells it."""
        return list(self._find(span, None)) or self._locate_tagged(span)

    def _locate_tagged(self, span: str) -> list[Quotation]:
        """A span with tags may cover several turns. It then stands for the user's part."""
        head, *rest = _TAG.split(span)
        if not rest:
            return []
        parts = [(None, head), *zip(map(str.lower, rest[::2]), rest[1::2], strict=True)]
        found = [list(self._find(words, role)) for role, words in parts if words.strip()]
        if not found or not all(found):
            return []
        return min(found, key=lambda quotations: quotations[0].turn["role"] != "user")

    def _find(self, span: str, role: str | None) -> Iterator[Quotation]:
        whole = _fold(span)
        core = whole.strip(_WRAPPING)
        for turn, folded in self._folded:
            if core and role in (None, turn["role"]) and core in folded:
                needle = whole if whole in folded else core
                start = folded.index(needle)
                content = turn["content"].strip()
                first, last = _unfolded(content, start), _unfolded(content, start + len(needle))
                yield Quotation(turn, content[first:last])


def _unfolded(content: str, offset: int) -> int:
    """Where an offset of the folded text lies in the original."""
    for gap in _GAP.finditer(content):
        if gap.start() >= offset:
            break
        offset += len(gap[0]) - 1
    return offset
