"""Find the sentences of a turn's prose without a model, in bounded time."""

import re

# Of a longer turn only the two ends are read. What lies between is nearly always pasted.
MAX_CHARACTERS = 20_000

_FENCED_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_BOUNDARY = re.compile(
    r"""
      \n
    | (?<=[。！？])
    | (?:(?<=[.!?…])|(?<=[.!?…]["”')]))
      (?<!\b[A-HJ-Z]\.) (?<!\.\w\.) (?<!\b(?i:mr|ms|dr|st|mt|jr|sr|vs)\.) (?<!\b(?i:mrs)\.)
      (?<!\b(?i:mr|dr|st)[ ]\.)
      [^\S\n]
    """,
    re.VERBOSE,
)


def prose(content: str) -> str:
    """Return a turn without its fenced code and, if it is very long, without its middle."""
    text = _FENCED_CODE.sub("\n", content)
    if len(text) <= MAX_CHARACTERS:
        return text
    half = MAX_CHARACTERS // 2
    # The sentence on each side of the cut is broken, and half a sentence can mislead.
    head = _BOUNDARY.split(text[:half])
    tail = _BOUNDARY.split(text[-half:])
    return "\n".join((head[:-1] or head) + tail[1:])


def split_sentences(text: str) -> list[str]:
    """Return the sentences of a text, each a verbatim part of it."""
    return [sentence for part in _BOUNDARY.split(text) if (sentence := part.strip())]
