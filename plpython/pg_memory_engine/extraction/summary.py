"""Summarise an episode by quoting its most telling sentences, in any language."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from .lexicon import word_set
from .sentences import prose, split_sentences

MAX_WORDS = 120

_SENTENCE_WORDS = 40
_SENTENCES_PER_TURN = 30
# Scripts without spaces are measured in characters.
_CHARACTERS_PER_WORD = 8
_ROLE_WEIGHTS = {"assistant": 0.5, "tool": 0.2}
_TERM = re.compile(r"[\u3040-\u9fff]{2}|\w{4,}|\d+")
_OWN_WORDS = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b")
_SMALL_TALK = word_set(
    """about also amazing awesome been being cool could does even from glad going good great have
    hear here just know like love make more much really should some sounds such sure than thank
    thanks that them then there these they thing things think this those very well were what when
    will with would yeah your"""
)


@dataclass
class _Sentence:
    order: int
    speaker: str
    text: str
    terms: frozenset[str]
    weight: float

    @property
    def cost(self) -> int:
        """The words that quoting it takes, with its speaker's name."""
        line = f"{self.speaker}: {self.text}"
        return max(len(line.split()), len(line) // _CHARACTERS_PER_WORD)


def summarise(turns: list[dict[str, Any]]) -> str:
    """Return at most `MAX_WORDS` words of the turns, in order, as "speaker: words" lines."""
    chosen = sorted(_choose(_candidates(turns)), key=lambda sentence: sentence.order)
    return "\n".join(
        f"{speaker}: {' '.join(sentence.text for sentence in said)}"
        for speaker, said in groupby(chosen, key=lambda sentence: sentence.speaker)
    )


def _candidates(turns: list[dict[str, Any]]) -> list[_Sentence]:
    candidates: list[_Sentence] = []
    for turn in turns:
        speaker = _clipped(turn.get("speaker") or turn["role"])
        sentences = split_sentences(prose(turn["content"])) or [turn["content"]]
        for text in map(_clipped, sentences[:_SENTENCES_PER_TURN]):
            terms = frozenset(_TERM.findall(text.casefold())) - _SMALL_TALK
            weight = _ROLE_WEIGHTS.get(turn["role"], 1.0)
            weight *= 1.5 if _OWN_WORDS.search(text) else 1.0
            weight *= 0.7 if text.endswith(("?", "？")) else 1.0
            candidates.append(_Sentence(len(candidates), speaker, text, terms, weight))
    return candidates


def _clipped(text: str) -> str:
    limit = _SENTENCE_WORDS * _CHARACTERS_PER_WORD
    words = text[:limit].split()
    cut = len(text) > limit or len(words) > _SENTENCE_WORDS
    return " ".join(words[:_SENTENCE_WORDS]) + ("…" if cut else "")


def _choose(candidates: list[_Sentence]) -> list[_Sentence]:
    """Pick greedily the sentence that adds most of the episode's recurring terms for its length."""
    costs = {sentence.order: sentence.cost for sentence in candidates}
    if sum(costs.values()) <= MAX_WORDS:
        return candidates
    counts = Counter(term for sentence in candidates for term in sentence.terms)
    worth = {term: 1 + math.log(count) for term, count in counts.items()}

    def gain(sentence: _Sentence) -> float:
        added = math.fsum(map(worth.__getitem__, sentence.terms))
        return sentence.weight * added / math.sqrt(costs[sentence.order] + 10)

    chosen: list[_Sentence] = []
    room = MAX_WORDS
    while candidates := [sentence for sentence in candidates if costs[sentence.order] <= room]:
        best = max(candidates, key=gain)
        if chosen and gain(best) < 0.5:
            break
        candidates.remove(best)
        chosen.append(best)
        room -= costs[best.order]
        worth.update(dict.fromkeys(best.terms, 0.0))
    return chosen
