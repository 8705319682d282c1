"""Parse sentences into plain objects, and mend the parser's usual slips on chat text."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from . import lexicon
from .model import base_form, pipeline

if TYPE_CHECKING:
    from spacy.tokens import Doc

_CONTRACTIONS = {"'m": "be", "'re": "be", "'ve": "have", "n't": "not", "ca": "can", "wo": "will"}
# Forms that the dictionary lacks, or reads the less likely way.
_VERB_FORMS = {"am": "be", "ai": "be", "singing": "sing", "does": "do", "feed": "feed"}
_VERB_FORMS |= {"rehomed": "rehome", "uninstalled": "uninstall", "rent": "rent", "sunset": "sunset"}


_NOT_GERUNDS = lexicon.word_set("morning evening wedding ceiling spring string sibling building")


@dataclass(eq=False, slots=True)
class Word:
    """A token with its Penn tag and its place in the dependency tree."""

    at: int
    offset: int
    text: str
    space: str
    tag: str
    dep: str
    head: "Word" = field(init=False, repr=False)
    lower: str = field(init=False)

    def __post_init__(self) -> None:
        self.lower = self.text.lower()

    @property
    def verb(self) -> str:
        """The verb that this is a form of, or ''."""
        if self.lower == "'s":
            return "be" if self.is_verb else ""
        known = _CONTRACTIONS.get(self.lower) or _VERB_FORMS.get(self.lower)
        known = known or base_form(self.lower, "verb")
        is_coined = not known and self.tag == "VBP" and not base_form(self.lower, "adj")
        return self.lower if is_coined else known or ""

    @property
    def noun(self) -> str:
        """The singular of this word, or the word itself."""
        return base_form(self.lower, "noun") or self.lower

    @property
    def is_verb(self) -> bool:
        return self.tag.startswith("VB") or self.tag == "MD"

    @property
    def is_mark(self) -> bool:
        return not any(map(str.isalnum, self.text))

    @property
    def is_capitalised(self) -> bool:
        """Whether it has a capital that its position does not explain."""
        if self.lower in (self.text, "i"):
            return False
        return self.at > 0 or self.tag.startswith("NNP")

    @property
    def is_gerund(self) -> bool:
        stem = self.lower.removesuffix("ing")
        is_word = self.verb not in ("", self.lower) or base_form(stem, "noun") is not None
        return stem != self.lower and len(stem) > 1 and is_word and self.lower not in _NOT_GERUNDS

    @property
    def is_number(self) -> bool:
        return self.tag == "CD" or self.text[0].isdigit()


Words = list[Word]


def parse(sentences: list[str]) -> list[Words]:
    """Parse each text as one sentence."""
    nlp = pipeline()
    # Outside a memory zone, every word ever seen would stay in the vocabulary.
    with nlp.memory_zone():
        docs = nlp.pipe(map(_one_sentence, map(nlp.make_doc, sentences)), batch_size=64)
        return [_mended(_words(doc)) for doc in docs]


def _one_sentence(doc: "Doc") -> "Doc":
    for token in doc[1:]:
        token.is_sent_start = False
    return doc


def _words(doc: "Doc") -> Words:
    words = [Word(t.i, t.idx, t.text, t.whitespace_, t.tag_, t.dep_) for t in doc]
    for word, token in zip(words, doc, strict=True):
        word.head = words[token.head.i]
    return words


def _mended(words: Words) -> Words:
    """Give a verb to the subjects of "I bike to work" and "my dad coaches football"."""
    has_verb = any(word.tag in ("VBZ", "VBP", "VBD", "MD") for word in words)
    for word in words:
        if word.tag == "VBG" and not word.lower.endswith(("ing", "in", "in'")):
            _make_complement(word, words)
        verb = _next_but_adverbs(words, word)
        if verb and word.lower in ("today", "yesterday") and verb.lower in ("is", "was"):
            word.dep, word.head = "nsubj", verb
        if word.dep == "compound" and word.head is verb and word.head.tag in ("VBZ", "VBP"):
            word.dep = "nsubj"
        if verb is None or verb.is_verb or verb.is_mark:
            continue
        if word.lower in ("i", "we"):
            is_noun = not has_verb and verb.tag == "NN" and word.at == 0
            if (verb.verb or is_noun) and verb.lower not in ("last", "further", "better", "still"):
                _make_subject(word, verb, "VBP" if verb.verb in ("", verb.lower) else "VBD")
        elif not has_verb and words[0].lower in ("my", "our") and _agree(word, verb):
            _make_subject(word, verb, "VBZ")
            has_verb = True
        elif not has_verb and _ends_couple(word, words) and verb.verb == verb.lower:
            _make_subject(words[0], verb, "VBP")
            has_verb = True
    return words


def _ends_couple(word: Word, words: Words) -> bool:
    """Spot the last word of an opening "me and my wife"."""
    opens = [each.lower for each in words[:3]] == ["me", "and", "my"]
    return opens and word.at <= 4 and word.noun in lexicon.RELATIONS


def _make_complement(name: Word, words: Words) -> None:
    """A name in lower case passes for a participle after "is": "my street is alder"."""
    copula = words[name.at - 1]
    if copula.head is name and copula.verb == "be":
        copula.dep, copula.head = name.dep, name.head
        for word in words:
            word.head = copula if word.head is name else word.head
        name.tag, name.dep, name.head = "NN", "attr", copula


def _agree(noun: Word, verb: Word) -> bool:
    return noun.at > 0 and bool(verb.verb) and noun.lower.endswith("s") != verb.lower.endswith("s")


def _next_but_adverbs(words: Words, after: Word) -> Word | None:
    return next((word for word in words[after.at + 1 :] if word.lower not in lexicon.ADVERBS), None)


def _make_subject(subject: Word, verb: Word, tag: str) -> None:
    subject.dep, subject.head = "nsubj", verb
    verb.tag, verb.dep, verb.head = tag, "ROOT", verb
