"""Find the asserted clauses of a parsed sentence: a subject, a verb group and what follows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from . import lexicon
from .assertion import is_asserted, is_hedged
from .boundaries import clause_end, coordinated_verb
from .lexicon import word_set
from .parsing import Word, Words
from .phrases import first, has_any, lowered
from .subjects import OWNERS, Subject, Who, subject_of

_NOW = word_set("now nowadays currently instead")
_DENIALS = lexicon.NEGATIONS | {"longer"}
_BESIDES = word_set("also too side second sometimes occasionally weekend part additionally")


class Tense(Enum):
    PRESENT = auto()
    PROGRESSIVE = auto()
    PERFECT = auto()
    PAST = auto()
    FUTURE = auto()
    ABLE = auto()
    UNREAL = auto()


@dataclass(frozen=True)
class Clause:
    """`group` is the verb with the auxiliaries and adverbs before it. `tail` follows it."""

    sentence: Words
    subject: Subject
    group: Words
    tail: Words
    tense: Tense
    negated: bool
    ended: bool
    # The clause with the adverbials that lead into it, as positions in the sentence.
    start: int
    end: int

    @property
    def verb(self) -> str:
        return self.group[-1].verb

    @property
    def words(self) -> Words:
        return self.sentence[self.start : self.end]

    @property
    def affirmed(self) -> bool:
        return not (self.negated or self.ended)

    @property
    def is_terse(self) -> bool:
        """Whether it is short and stands by itself, as self-descriptions do."""
        is_short = len(self.words) <= 12 and len(self.sentence) - len(self.words) <= 9
        return is_short and self.sentence[-1].text != ":"

    @property
    def is_joint(self) -> bool:
        """Whether its subject is "we", which as often means people in general."""
        return first(self.subject.words) == "we"

    @property
    def hedged(self) -> bool:
        return is_hedged(self.sentence[: self.subject.words[0].at])

    @property
    def marks_change(self) -> bool:
        """Whether it sets the present against what held before: "now", "these days"."""
        return self.affirmed and not self.adds and (self.says(_NOW) or self.has("these days"))

    @property
    def adds(self) -> bool:
        """Whether it tells of something beside the main one: "also", "at weekends"."""
        return self.says(_BESIDES) or self.has("as well")

    def says(self, wanted: frozenset[str]) -> bool:
        return has_any(self.words, wanted)

    def has(self, phrase: str) -> bool:
        return f" {phrase} " in f" {' '.join(lowered(self.words))} "

    def inner(self, words: Words, *, ended: bool = False) -> "Clause":
        """Return the present-tense clause of a verb in the tail: "I stopped using Redis"."""
        return replace(self, group=words[:1], tail=words[1:], tense=Tense.PRESENT, ended=ended)


def find_clauses(sentence: Words, speaker: str, antecedent: Words) -> Iterator[Clause]:
    """Yield the clauses that the speaker asserts, in order."""
    taken = 0
    for words in _subject_phrases(sentence):
        subject = subject_of(words, speaker, antecedent)
        group = _verb_group(sentence, words[-1].at + 1)
        if not group or not subject.words or words[0].at < taken:
            continue
        is_thing = subject.who in (Who.BELONGING, Who.OTHER)
        if is_thing and group[-1].is_gerund and group[-2:-1] and group[-2].verb == "be":
            group = group[:-1]  # "My hobby is sewing."
        clause = _clause(sentence, subject, group, _lead_in(sentence, words[0].at, taken))
        if is_asserted(sentence, words[0].at, group[-1], clause.end):
            for each in _with_coordinated(clause):
                yield each
                taken = each.end


def _subject_phrases(sentence: Words) -> Iterator[Words]:
    for word in sentence:
        if word.lower in ("i", "we"):
            yield [word]
        elif word.dep in ("nsubj", "nsubjpass", "csubj") and word.head.at > word.at:
            end = _group_start(sentence, word)
            words = sentence[_left_edge(sentence, word) : end]
            has_clause = word.dep != "csubj" and any(w.tag in ("VBD", "VBZ") for w in words[2:-1])
            if words and words[-1].lower not in ("i", "we") and not has_clause:
                yield words


def _left_edge(sentence: Words, noun: Word) -> int:
    start = noun.at
    while start and first(sentence[start:]) not in OWNERS:
        previous = sentence[start - 1]
        modifies = start <= previous.head.at <= noun.at and previous.dep not in ("intj", "punct")
        if not (modifies or previous.lower in OWNERS or previous.tag in ("HYPH", "POS")):
            break
        start -= 1
    return start


def _group_start(sentence: Words, noun: Word) -> int:
    """Return where the verb group of a subject begins."""
    at = noun.head.at
    while at - 1 > noun.at and (
        sentence[at - 1].dep in ("aux", "auxpass", "neg") or _is_adverb(sentence, at - 1)
    ):
        at -= 1
    return at


def _verb_group(sentence: Words, start: int, *, is_coordinated: bool = False) -> Words:
    """Return the words from `start` through the main verb, or none if no verb comes."""
    at = start
    while at < len(sentence):
        if _is_adverb(sentence, at):
            at += 1
        elif length := _auxiliary_length(sentence, at):
            at += length
        else:
            is_verb = sentence[at].verb and (sentence[at].is_verb or at > start or is_coordinated)
            return sentence[start : at + 1] if is_verb else []
    return []


def _is_adverb(sentence: Words, at: int) -> bool:
    word = sentence[at]
    if word.lower == "no":
        return first(sentence[at + 1 :]) == "longer"
    if word.lower == "since":
        return sentence[at - 1].verb == "have"
    return word.lower in lexicon.ADVERBS or (word.tag == "RB" and word.lower.endswith("ly"))


def _auxiliary_length(sentence: Words, at: int) -> int:
    """Return how many words at a position are an auxiliary: two for "used to"."""
    word = sentence[at]
    ahead = [other for other in sentence[at + 1 :] if not _is_adverb(sentence, other.at)]
    if not ahead:
        return 0
    following = ahead[0]
    if word.lower in ("used", "use", "going", "tend") and following.lower == "to":
        is_infinitive = len(ahead) > 1 and ahead[1].verb == ahead[1].lower
        return 2 if is_infinitive and (word.lower != "going" or ahead[1].tag == "VB") else 0
    if word.verb == "be":
        return int(following.tag == "VBG" or following.lower in ("been", "got"))
    if word.verb == "have":
        is_participle = following.tag in ("VBN", "VBD") and following.dep != "amod"
        return int(is_participle or following.lower in ("been", "got"))
    if word.verb == "do":
        is_emphatic = word.dep == "aux" or following.lower in lexicon.STATIVE
        return int(sentence[at + 1].lower in lexicon.NEGATIONS or is_emphatic)
    return int(word.tag == "MD" or word.lower in ("'d", "'ll"))


def _lead_in(sentence: Words, start: int, taken: int) -> int:
    """Return where the adverbials before a subject begin: "Last week, I"."""
    while start > taken and not sentence[start - 1].is_verb:
        start -= 1
    return start


def _clause(sentence: Words, subject: Subject, group: Words, start: int) -> Clause:
    end = clause_end(sentence, group[-1])
    tail = sentence[group[-1].at + 1 : end]
    said = lowered(group)
    # "I am not", "I am no longer", "I have no": the negation comes after these verbs.
    lead = 0
    while lead < len(tail) and (
        _is_adverb(sentence, tail[lead].at) or tail[lead].lower in _DENIALS
    ):
        lead += 1
    denials = [word for word in tail[:lead] if word.lower in _DENIALS]
    said += lowered(denials)
    tail = [word for word in tail if word not in denials]
    # "I don't just like it" denies nothing.
    negated = not lexicon.NEGATIONS.isdisjoint(said) and said[-2:-1] not in (["just"], ["only"])
    over = not {"longer", "anymore"}.isdisjoint(said + lowered(tail))
    over = over or lowered(tail[-2:]) == ["any", "more"]
    formerly = "to" in said and not {"used", "use"}.isdisjoint(said)
    tense = _tense(group)
    if formerly:
        tense = Tense.UNREAL if negated or "still" in lowered(sentence[end:]) else Tense.PRESENT
    ended = formerly or (negated and over)
    return Clause(sentence, subject, group, tail, tense, negated and not ended, ended, start, end)


def _tense(group: Words) -> Tense:
    *before, verb = group
    said = set(lowered(before))
    helpers = {word.verb for word in before}
    if said & {"would", "'d", "could", "should", "might", "may", "must", "almost", "nearly"}:
        return Tense.UNREAL
    if said & {"will", "'ll", "wo", "shall", "going"}:
        return Tense.UNREAL if said & {"was", "were"} else Tense.FUTURE
    if said & {"can", "ca"}:
        return Tense.ABLE
    if said & {"was", "were", "did", "had"}:
        return Tense.PAST
    if "be" in helpers and verb.lower.endswith("ing"):
        return Tense.PROGRESSIVE
    if helpers & {"have", "be"}:
        return Tense.PERFECT
    is_base = verb.lower == verb.verb and verb.verb not in lexicon.PAST_LIKE_BASE
    is_base = is_base and not (verb.lower == "read" and said & {"recently", "just", "finally"})
    is_present = is_base or verb.lower in ("am", "'m", "are", "'re", "'ve", "ai") or "do" in helpers
    if is_present or (verb.lower.endswith("s") and verb.lower != "was"):
        return Tense.PRESENT
    return Tense.UNREAL if verb.is_gerund else Tense.PAST


def _with_coordinated(clause: Clause) -> Iterator[Clause]:
    """Yield a clause, then those that share its subject: "I teach and live in Oslo"."""
    yield clause
    sentence = clause.sentence
    if clause.verb in lexicon.IDLE_VERBS and clause.tense is Tense.PROGRESSIVE:
        return
    while (start := coordinated_verb(sentence, clause.end, clause.group[-1])) is not None:
        group = _verb_group(sentence, start, is_coordinated=True)
        if not group or (clause.subject.who is Who.SPEAKER and has_any(group, {"is", "has"})):
            return
        shared = clause.group[:-1] if _shares_auxiliaries(clause, group) else []
        clause = _clause(sentence, clause.subject, shared + group, clause.end)
        if first(sentence[clause.end :]) in ("?", "if"):
            return
        yield clause


def _shares_auxiliaries(previous: Clause, group: Words) -> bool:
    link = lowered(previous.sentence[previous.end : group[-1].at])
    if any(word.is_verb for word in group[:-1]) or "but" in link or "now" in link:
        return False
    if previous.tense is Tense.FUTURE:
        return True
    if previous.negated and previous.tense is Tense.PRESENT:
        return "and" not in link
    verb, other = group[-1], previous.group[-1]
    same_form = (verb.lower == verb.verb) == (other.lower == other.verb)
    return same_form and verb.is_gerund == other.is_gerund and verb.lower not in ("am", "is")
