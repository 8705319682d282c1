"""Cut, trim and split runs of words.

The parser is right about clauses far more often than about what a phrase attaches to, so an
object is a run of neighbouring words and not a subtree.
"""

from collections.abc import Container

from . import lexicon
from .lexicon import word_set
from .parsing import Word, Words

MAX_OBJECT_WORDS = 12

_SEPARATORS = word_set(", and or nor &")
_AFTER_CORE = lexicon.PREPOSITIONS | word_set("called named that who which when every each i we ,")
_DANGLING = lexicon.PREPOSITIONS - word_set("out up off around outside along") | _SEPARATORS
_DANGLING |= word_set("i who a an the my our just only so very")
_KEPT_MARKS = word_set("+ ++ # % $")
_SPELLS = word_set("sprint quarter semester term season release mon tue tues wed thu thurs fri")
_DURATION_WORDS = lexicon.TIME_UNITS | word_set(
    "a an the about around almost over nearly few couple of several many some past last long half"
    " and quite more than now so"
)


def text_of(words: Words) -> str:
    """Return the words as they were spaced."""
    text = "".join(
        word.text + (word.space if following.at == word.at + 1 else " ")
        for word, following in zip(words, [*words[1:], *words[-1:]], strict=True)
    ).strip()
    return text.replace('"', "") if text.count('"') % 2 else text


def lowered(words: Words) -> list[str]:
    return [word.lower for word in words]


def first(words: Words) -> str:
    """Return the first word in lower case, or ''."""
    return words[0].lower if words else ""


def has_any(words: Words, wanted: Container[str]) -> bool:
    """Tell whether one of the words, or its singular, is wanted."""
    return any(word.lower in wanted or word.noun in wanted for word in words)


def has_capital(words: Words) -> bool:
    return any(word.is_capitalised for word in words)


def cut(words: Words, markers: Container[str]) -> tuple[Words, Words]:
    """Split before the first marker. One inside a hyphenated word does not count."""
    for at, word in enumerate(words):
        if word.lower in markers and not _is_hyphenated(words, at):
            return words[:at], words[at:]
    return words, []


def after(words: Words, markers: Container[str], until: Container[str] = ()) -> Words:
    """Return what follows the first marker, as far as one of `until`."""
    return trim(cut(cut(words, markers)[1][1:], until)[0])


def core(words: Words) -> Words:
    """Return a phrase without the modifiers that follow its noun."""
    noun, rest = cut(words[1:], _AFTER_CORE)
    is_filled = len(noun) > 1 and (noun[-1].lower, first(rest)) == ("full", "of")
    return words[:1] + (noun[:-1] if is_filled else noun)


def head(words: Words) -> str:
    """Return the singular noun that a phrase is about, or ''."""
    return next((word.noun for word in reversed(core(words)) if not word.is_mark), "")


def trim(words: Words) -> Words:
    """Drop fillers, durations and loose marks from the ends of a phrase."""
    while words and (words[0].lower in lexicon.ADVERBS or _is_loose(words[0])):
        if words[0].is_capitalised or first(words) in lexicon.NEGATIONS:
            break
        words = words[1:]
    while length := _trailing_filler(words):
        words = words[:-length]
    return words


def shortened(words: Words) -> Words:
    """Cut a long phrase before a modifier. One that cannot be cut short comes back empty."""
    if len(words) <= MAX_OBJECT_WORDS:
        return words
    ends = [at for at in range(1, MAX_OBJECT_WORDS + 1) if words[at].lower in _AFTER_CORE]
    ends = [at for at in ends if words[at].lower != "of" and words[at - 1].tag.startswith("NN")]
    # Half a relative clause can mislead.
    relatives = [at for at in ends if words[at].lower in ("that", "who")]
    return trim(words[: min(relatives, default=max(ends, default=0))])


def items(words: Words) -> list[Words]:
    """Split a list into its members: "two cats and a dog"."""
    if first(words) in lexicon.OPEN_ENDED or first(words) in ("it", "this"):
        return [words]
    found: list[Words] = [[]]
    for at, word in enumerate(words):
        if word.lower in _SEPARATORS and _separates(found[-1], words[at:]):
            found.append([])
        else:
            found[-1].append(word)
    return [item for item in map(trim, found) if item]


def _separates(left: Words, rest: Words) -> bool:
    right = cut(trim(rest[2:] if first(rest[1:]) in _SEPARATORS else rest[1:]), _SEPARATORS)[0]
    if not left or not right:
        return not left
    if f"{left[-1].lower} {right[0].lower}" in lexicon.FIXED_PAIRS:
        return False
    is_adjective = left[-1].tag in ("JJ", "JJR") and right[0].tag in ("JJ", "JJR", "RBR", "VBG")
    if is_adjective and len(core(right)) > 1:
        return False
    if left[-1].dep in ("nmod", "amod", "compound") and left[-1].head in right:
        return False
    if _shares_modifier(left, right):
        return False
    leads_with_verb = len(left) > 1 and (left[0].is_gerund or first(left) == "to")
    if len(core(left)) == len(left) and not leads_with_verb:
        return True
    link = first(left[len(core(left)) :])
    is_parallel = link in lexicon.PREPOSITIONS and link == first(right[len(core(right)) :])
    if is_parallel or (left[0].is_gerund and right[0].is_gerund):
        return True
    if has_any(left, _SEPARATORS) or not (leads_with_verb or right[0].tag in ("DT", "CD", "PRP$")):
        return False
    top = next(word for word in left if word.head not in left or word.head is word)
    return any(word.dep == "conj" and word.head is top for word in right[:4])


def _shares_modifier(left: Words, right: Words) -> bool:
    """Spot "Ikea's beds and sofas", "the art and music of Peru" and "a cup or two"."""
    if right[0].tag in ("DT", "PRP$", "TO", "VBG", "VB") or right[0].is_capitalised:
        return False
    is_modified = first(left) == "the" and len(core(right)) < len(right)
    is_count = first(left) in ("a", "an") and lowered(core(right)) == ["two"]
    return is_modified or is_count or has_any(left, {"'s", "it"})


def _is_hyphenated(words: Words, at: int) -> bool:
    touches_left = at > 0 and words[at - 1].text == "-" and not words[at - 1].space
    return touches_left or (not words[at].space and first(words[at + 1 :]) == "-")


def _is_loose(word: Word) -> bool:
    return word.is_mark and word.text not in _KEPT_MARKS


def _trailing_filler(words: Words) -> int:
    """Return how many words at the end say nothing about the object."""
    if not words:
        return 0
    tail = lowered(words[-4:])
    for length in range(len(tail), 0, -1):
        if " ".join(tail[-length:]) in lexicon.FILLERS and not words[-1].is_capitalised:
            return length
    # "The shelter I volunteer at" needs its last word.
    is_stranded = tail[-1] in lexicon.PREPOSITIONS and tail[-3:-2] in (["i"], ["we"])
    is_dangling = tail[-1] in _DANGLING and not (words[-1].is_capitalised or is_stranded)
    if _is_loose(words[-1]) or is_dangling:
        return 1
    if len(words) > 2 and tail[-1] == "that" and words[-1].tag in ("WDT", "IN"):
        return 1
    if len(words) > 2 and tail[-2:] in (["years", "ago"], ["months", "ago"], ["ages", "ago"]):
        return 0 if words[-3].is_number or tail[-3] in _DURATION_WORDS else 2
    if tail[-3:] in (["all", "my", "life"], ["my", "whole", "life"]):
        return 3
    if len(words) > 2 and tail[-2] in ("last", "this") and tail[-1] in _SPELLS:
        return 2
    return _duration(words)


def _duration(words: Words) -> int:
    """Return the length of a closing "for ten years" or "since 2019"."""
    if since := cut(words, ["since"])[1]:
        return len(since)
    for length, word in enumerate(reversed(words), 1):
        if word.lower == "for":
            return length if has_any(words[-length:], lexicon.TIME_UNITS) else 0
        if not (word.is_number or has_any([word], _DURATION_WORDS)):
            break
    return 0
