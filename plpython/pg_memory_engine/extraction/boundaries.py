"""Find where a clause stops."""

from . import lexicon
from .lexicon import word_set
from .parsing import Word, Words
from .phrases import first, lowered

_STOPS = word_set(". ! ? ; ( ) [ ] — – -- ... … :) :(")
_LINKS = word_set(", and but or then &")
_SUBORDINATORS = word_set(
    "because cause cuz but although though if unless whereas which whenever however plus"
)
_MAYBE_SUBORDINATORS = word_set("so since as when while until after before where once")
_SUBJECTS = word_set("i we he she they")
_NEW_VOICE = word_set("what how do can could would any please lol haha")
_ASIDES = (lexicon.ADVERBS - {"not"}) | word_set("including see")
_NOMINAL = ("DT", "CD", "NN", "JJ", "PRP")
_FINITE = ("VBP", "VBZ", "VBD", "MD")


def clause_end(sentence: Words, verb: Word) -> int:
    """Return the position of the first word that no longer belongs to a verb's clause."""
    for word in sentence[verb.at + 1 :]:
        if _ends_clause(sentence, word, verb):
            return word.at
    return len(sentence)


def coordinated_verb(sentence: Words, at: int, verb: Word) -> int | None:
    """Return where a second verb of the same subject starts, if a link at `at` leads to one."""
    start = at
    while first(sentence[start:]) in _LINKS:
        start += 1
    other = next((word for word in sentence[start:] if not _is_adverb(word)), None)
    if start == at or other is None or not other.verb or _opens_question(sentence, other):
        return None
    main = other.head if other.dep in ("aux", "auxpass") else other
    if other.is_gerund:
        is_listed = sentence[verb.at + 1].is_gerund and other.head is not verb
        is_linked = verb.is_gerund and other.tag == "VBG" and sentence[start - 1].text != ","
        return start if is_linked and not is_listed else None
    if at == verb.at + 1 and other.verb == other.lower and verb.verb == verb.lower:
        return start  # "I hunt and fish."
    is_infinitive = other.lower == "have" and first(sentence[verb.at + 1 :]) == "to"
    if other.tag == "MD" or (other.lower in ("am", "have") and not is_infinitive):
        return start
    if not other.is_verb or (start == at + 1 and sentence[at].text == "," and other.tag == "VBN"):
        return None
    is_linked = main.dep == "conj" and main.head is verb
    agrees = other.tag in _FINITE and (other.tag == "VBZ") == (verb.tag == "VBZ")
    return start if is_linked or agrees else None


def has_object(sentence: Words, verb: Word) -> bool:
    """Tell a run-on, "dogs I have three", from a relative clause, "dogs I walk on Sundays"."""
    following = sentence[verb.at + 1 : verb.at + 2]
    is_time = first(following) in ("last", "next", "every", "yesterday", "today")
    return not is_time and any(word.tag.startswith(_NOMINAL) for word in following)


def _is_adverb(word: Word) -> bool:
    return word.lower in lexicon.ADVERBS or word.lower == "no"


def _ends_clause(sentence: Words, word: Word, verb: Word) -> bool:
    previous, rest = sentence[word.at - 1], sentence[word.at + 1 :]
    if word.text == ":" or word.text == "-":
        return bool(word.space or previous.space)
    if word.lower == "cause" and previous.tag in ("DT", "JJ") and word.tag == "NN":
        return False
    if word.text in _STOPS or word.lower in _SUBORDINATORS or _is_emoji(word):
        return True
    if word.lower in _LINKS:
        if coordinated_verb(sentence, word.at, verb) is not None or _starts_clause(rest):
            return True
        return word.text == "," and not _continues_list(sentence, word, verb)
    if word.lower in _MAYBE_SUBORDINATORS:
        is_complement = word.lower == "when" and previous is verb
        return not is_complement and (word.dep == "mark" or _starts_clause(rest))
    if word.lower in _SUBJECTS:
        is_relative = word.head.dep == "relcl" and not has_object(sentence, word.head)
        is_joined = is_relative or previous.lower in ("that", "when")
        is_joined |= previous.is_capitalised and any(w.is_capitalised for w in rest[:1])  # A title.
        return not (is_joined or word.is_capitalised or previous is verb)
    if word.lower in ("my", "its") and previous.tag.startswith("NN"):
        return word.lower == "its" or word.head.dep == "nsubj"
    return word.lower in _NEW_VOICE and previous is not verb and _opens_question(sentence, word)


def _is_emoji(word: Word) -> bool:
    return word.is_mark and word.text[0] >= "\u2600"


def _opens_question(sentence: Words, word: Word) -> bool:
    return word.lower in ("lol", "haha", "please") or (
        word.lower in lexicon.QUESTION_OPENERS
        and not {"you", "yourself", "your", "yours"}.isdisjoint(lowered(sentence[word.at :][:3]))
    )


def _starts_clause(words: Words) -> bool:
    """Tell whether a subject and its verb, or a question, come next."""
    if _is_owned_subject(words[:8]):
        return True
    for word in words[:8]:
        if word.lower in _SUBJECTS or word.tag in ("WP", "WRB", "EX"):
            return True
        if word.dep in ("nsubj", "nsubjpass", "csubj"):
            return word.head.dep != "relcl"
        if word.lower in _LINKS - {"and"} or word.is_verb or word.tag == "IN" or word.is_mark:
            return False
        if word.lower == "and" and word is not words[0]:
            return False
    return False


def _is_owned_subject(words: Words) -> bool:
    """Spot "our first match is", also where the parser has not."""
    if not words or words[0].tag != "PRP$":
        return False
    inside = ("NN", "JJ", "RB", "HYPH", "VBN", "RP")
    following = next((word for word in words[1:] if not word.tag.startswith(inside)), None)
    return following is not None and following.tag == "VBZ"


def _continues_list(sentence: Words, comma: Word, verb: Word) -> bool:
    """Tell the commas of "tea, jam and toast" and "Austin, Texas" from one before an aside."""
    previous, rest = sentence[comma.at - 1], sentence[comma.at + 1 :]
    if first(rest) in ("especially", "particularly") and verb.verb in ("like", "love", "enjoy"):
        return len(rest) > 1 and rest[1].tag.startswith(("NN", "JJ"))
    if not rest or first(rest) in _ASIDES or rest[0].tag == "IN":
        return False
    if first(rest) in ("and", "or", "not") or _between_adjectives(previous, rest[0]):
        return True
    length = next((at for at, w in enumerate(rest) if w.lower in _LINKS or w.text in _STOPS), 9)
    member, following = rest[:length], rest[length:]
    if length > 4 or any(word.tag in _FINITE and word.dep != "conj" for word in member):
        return False
    if first(following) in ("and", "or", ",") and not _starts_clause(following[1:]):
        return True
    is_conjunct = any(word.dep == "conj" and word.head.at > verb.at for word in member)
    return is_conjunct or (previous.is_capitalised and all(w.is_capitalised for w in member))


def _between_adjectives(left: Word, right: Word) -> bool:
    return left.tag in ("JJ", "JJR") and "amod" in (left.dep, right.dep, right.head.dep)
