"""Find the asserted clauses of a parsed sentence: a subject, a verb group and what follows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from . import lexicon
from .assertion import is_asserted, is_hedged
from .boundaries import clause_end, coordinated_verb
from .lexicon import word_set
from .parsing import Word, Words
from .phrases import first, has_any, lowered
from .subjects import OWNERS, Subject, Who, only_relation, subject_of
from .verbs import Tense, is_adverb, tense_of, verb_group

_NOW = word_set("now nowadays instead")
_DENIALS = lexicon.NEGATIONS | {"longer"}
_BESIDES = word_set("also side second sometimes occasionally part additionally volunteer")
_OF_READING_HABITS = lexicon.TIME_UNITS | lexicon.MEASURES | word_set("bed bedtime each")
_SPARE_TIMES = lexicon.SEASONS | lexicon.WEEKDAYS | word_set("weekend holiday")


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
    # Whether its writer uses capitals, so that a word without one is no name.
    is_cased: bool = True
    # Whether its turn does nothing but tell of its speaker, so that there is no matter at hand.
    is_volunteered: bool = False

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
        is_whole = self.is_volunteered and len(self.sentence) - len(self.words) <= 1
        return (is_short or is_whole) and self.sentence[-1].text != ":"

    @property
    def is_joint(self) -> bool:
        """Whether its subject is "we", which as often means people in general."""
        return first(self.subject.words) == "we"

    @property
    def is_former(self) -> bool:
        """Whether it tells what "used to" be so."""
        return self.ended and has_any(self.group, {"to"})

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
        is_too = first(self.words[-1:]) == "too"
        if self.says(_BESIDES) or is_too or self.has("as well") or self.has("weekend job"):
            return True
        is_habit = self.tense is Tense.PRESENT and not self.says(
            word_set("since last now through to of")
        )
        is_at_times = first(self.sentence[self.end :]) in ("when", "whenever")
        return is_habit and (self.says(_SPARE_TIMES) or is_at_times)

    def says(self, wanted: frozenset[str]) -> bool:
        return has_any(self.words, wanted)

    def has(self, phrase: str) -> bool:
        return f" {phrase} " in f" {' '.join(lowered(self.words))} "

    def inner(self, words: Words, *, ended: bool = False, tense: Tense = Tense.PRESENT) -> "Clause":
        """Return the clause of a verb that has no subject of its own: "I stopped using Redis"."""
        return replace(self, group=words[:1], tail=words[1:], tense=tense, ended=ended)


def find_clauses(sentence: Words, speaker: str, previous: Words) -> Iterator[Clause]:
    """Yield the clauses that the speaker asserts. `previous` is the sentence before."""
    taken = 0
    for words in _subject_phrases(sentence):
        antecedent = only_relation(sentence[: words[0].at]) or only_relation(previous)
        subject = subject_of(words, speaker, antecedent)
        group = verb_group(sentence, words[-1].at + 1)
        if not group or not subject.words or words[0].at < taken:
            continue
        is_thing = subject.who in (Who.BELONGING, Who.OTHER)
        if is_thing and group[-1].lower.endswith("ing") and group[-2:-1] and group[-2].verb == "be":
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
        sentence[at - 1].dep in ("aux", "auxpass", "neg") or is_adverb(sentence, at - 1)
    ):
        at -= 1
    return at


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
    while lead < len(tail) and (is_adverb(sentence, tail[lead].at) or tail[lead].lower in _DENIALS):
        lead += 1
    denials = [word for word in tail[:lead] if word.lower in _DENIALS]
    said += lowered(denials)
    tail = [word for word in tail if word not in denials]
    # "I don't just like it" denies nothing.
    negated = not lexicon.NEGATIONS.isdisjoint(said) and said[-2:-1] not in (["just"], ["only"])
    over = not {"longer", "anymore"}.isdisjoint(said + lowered(tail))
    over = over or lowered(tail[-2:]) == ["any", "more"]
    formerly = "to" in said and not {"used", "use"}.isdisjoint(said)
    tense = tense_of(group)
    if lowered(group) == ["read"] and _is_one_reading(tail):
        tense = Tense.PAST
    if formerly:
        tense = Tense.UNREAL if negated or "still" in lowered(sentence[end:]) else Tense.PRESENT
    ended = formerly or (negated and over)
    return Clause(sentence, subject, group, tail, tense, negated and not ended, ended, start, end)


def _is_one_reading(tail: Words) -> bool:
    """ "Read" looks the same in the past: "I read Dune", "I read a book about bees"."""
    is_title = bool(tail) and (tail[0].is_capitalised or tail[0].is_mark) and tail[-1].tag != "NNS"
    is_dated = has_any(tail, {"last", "ago", "yesterday", "recently"})
    is_one = first(tail) in ("a", "an") and not has_any(tail, _OF_READING_HABITS)
    return (is_title or is_dated or is_one) and not has_any(tail, lexicon.HABITUAL)


def _with_coordinated(clause: Clause) -> Iterator[Clause]:
    """Yield a clause, then those that share its subject: "I teach and live in Oslo"."""
    yield clause
    sentence = clause.sentence
    is_intention = clause.verb in lexicon.IDLE_VERBS or first(clause.tail) == "to"
    if is_intention and clause.tense is Tense.PROGRESSIVE:
        return
    while (start := coordinated_verb(sentence, clause.end, clause.group[-1])) is not None:
        group = verb_group(sentence, start, is_coordinated=True)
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
