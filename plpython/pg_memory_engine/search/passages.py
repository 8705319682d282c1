"""Cut text into passages that an embedding model reads whole.

A passage's size is an estimate of its word pieces, made from its characters alone, so passages
stay the same when the model changes. Each cut goes to the strongest boundary in reach, and a hash
of the characters before it breaks ties. After an edit the cuts therefore fall back into step.

The splitters on PyPI were passed over: their cuts depend on all the text before them, and
semantic-text-splitter takes quadratic time on text without spaces.
"""

import codecs
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

# Sizes are in twentieths of a word piece. MiniLM reads 256 pieces; the rest is margin.
_PIECE = 20
_LONGEST = 220 * _PIECE
_SHORTEST = _LONGEST // 2
_SHORTEST_TAIL = _LONGEST // 4

_LAST_CODE = 0xFFFF
_HASH_BITS = 24
_SPACE, _CLAUSE, _SENTENCE, _LINE, _PARAGRAPH = range(2, 7)


def _table(default: int, values: dict[str, int]) -> NDArray[np.uint8]:
    table = np.full(_LAST_CODE + 1, default, np.uint8)
    for characters, value in values.items():
        table[[ord(character) for character in characters]] = value
    return table


_BLANKS = " \t\r\n\u00a0\u3000"
_IS_BLANK = _table(0, {_BLANKS: 1}).astype(bool)
_SIZE = _table(
    _PIECE, {"abcdefghijklmnopqrstuvwxyz": 5, "ABCDEFGHIJKLMNOPQRSTUVWXYZ": 15, _BLANKS: 10}
)
_SIZE[0xAC00:0xD7A4] = 3 * _PIECE  # A Hangul syllable is read as its two or three letters.
_BEFORE_BLANK = _table(_SPACE, {",;:": _CLAUSE, ".!?\u2026\u0964\u061f": _SENTENCE})
_WITHOUT_BLANK = _table(
    0, {",;/)]}>": 1, "\u3001\uff0c\uff1b": _CLAUSE, "\u3002\uff01\uff1f": _SENTENCE}
)


def split_text(text: str) -> list[str]:
    """Return the passages of a turn or a fact: at least one, and the text itself if it fits."""
    if len(text) * 3 * _PIECE <= _LONGEST:
        return [text]
    cuts = _cuts(text, last=True)
    return (len(cuts) > 2 and _between(text, cuts)) or [text[: cuts[1]]]


def split_document(data: bytes, last: bool) -> tuple[list[str], int]:
    """Return the passages at the start of a slice of UTF-8, and how many bytes they used.

    The next slice starts after the bytes used. Where the slices end has no effect on the passages.
    """
    text, _ = codecs.utf_8_decode(data, "strict", last)
    cuts = _cuts(text, last)
    return _between(text, cuts), len(text[: cuts[-1]].encode())


def _between(text: str, cuts: list[int]) -> list[str]:
    pieces = (text[start:end].strip() for start, end in pairwise(cuts))
    return [piece for piece in pieces if piece]


def _cuts(text: str, last: bool) -> list[int]:
    """Return the offsets between passages, from 0. Unless `last`, an unfinished end is left."""
    if not text:
        return [0]
    codes = np.minimum(np.frombuffer(text.encode("utf-32-le"), "<u4"), _LAST_CODE)
    blank = _IS_BLANK[codes]
    sizes = _SIZE[codes]
    sizes[1:][blank[1:] & blank[:-1]] = 1
    ends = np.cumsum(sizes, dtype=np.int64)
    total = int(ends[-1])
    must_cut_above = _LONGEST if last else 2 * _LONGEST
    cuts, used = [0], 0
    if total > must_cut_above:
        merit = _merit(codes, blank)
        while total - used > must_cut_above:
            reach = min(used + _LONGEST, total - _SHORTEST_TAIL)
            low, high = ends.searchsorted((used + _SHORTEST, reach))
            best = int(low + merit[low:high].argmax())
            cuts.append(best + 1)
            used = int(ends[best])
    return [*cuts, len(text)] if last else cuts


def _merit(codes: NDArray[np.uint32], blank: NDArray[np.bool_]) -> NDArray[np.uint32]:
    """Rate a cut after each character: the kind of boundary first, then the local hash."""
    following = np.roll(codes, -1)
    strength = np.where(np.roll(blank, -1), _BEFORE_BLANK[codes], _WITHOUT_BLANK[codes])
    strength[(strength == _SENTENCE) & (codes == ord(".")) & _ends_list_number(codes)] = _SPACE
    strength[following == ord("\n")] = _LINE
    strength[(following == ord("\n")) & (codes <= ord("\r"))] = _PARAGRAPH
    mixed = np.zeros_like(codes)
    for distance in range(8):
        mixed = (mixed + np.roll(codes, distance)) * np.uint32(0x9E3779B1)
    merit = (strength.astype(np.uint32) << _HASH_BITS) | (mixed >> (32 - _HASH_BITS))
    return merit.astype(np.uint32, copy=False)


def _ends_list_number(codes: NDArray[np.uint32]) -> NDArray[np.bool_]:
    previous = np.roll(codes, 1)
    return (previous >= ord("0")) & (previous <= ord("9"))
