"""Choose the sentences of a turn in which its speaker may assert something.

Parsing is nearly all of the cost of extraction, so what can be ruled out by its words is ruled
out here.
"""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from . import lexicon
from .lexicon import word_set
from .model import is_english
from .sentences import prose, split_sentences
from .spelling import respell
from .subjects import OWNERS

MAX_SENTENCES = 60
MAX_SENTENCE_CHARACTERS = 600

_QUOTATION = re.compile(
    r"""["“«][^"“”«»]{0,2000}(?:["”»]|$)|(?<![\w ])['‘].{1,600}?['’](?!\w)"""
    r"""|(?<= )['‘](?=\w\w\w|I\b).{1,600}?['’](?!\w)|`[^`\n]*`""",
    re.DOTALL,
)
# Quoted mail, indented or punctuated code, tables, and lines of a transcript.
_FOREIGN_LINE = re.compile(r"^(?:[>#|]|//|--|/\*| {4}|\t|.*(?:[{}]|==|\w\(\S*\)|\w = |</))")
_SPEAKER_LABEL = re.compile(r"^\[?[\w .]{1,24}\]?: ", re.MULTILINE)
# After one of these, "I" is somebody else.
_CHANGE_OF_VOICE = re.compile(
    r"\b(?:role[- ]?play(?! games)|let'?s (?:pretend|say|imagine|play a game)|in character"
    r"|act as (?:an?|my|if)\b|hypothetically|for the sake of argument)"
    r"|(?:^|[.!?,] |\b(?:please|you|now) )(?:pretend|imagine (?:that|you|i|we)\b|suppose\b)"
    r"|^\W*(?:dear \w|subject:|you are (?:now )?(?:an?|my) )"
    r"|\b(?:translate|proofread|re-?write|rephrase|paraphrase|summari[sz]e|correct|edit|fix|improve"
    r"|review|check|classify|analy[sz]e|continue|reply|respond|write|draft|following|wrote|says"
    r"|said|reads|example|sample|lyrics|quote|transcript|excerpt|e-?mail|message|letter|essay"
    r"|story|poem|paragraph|sentence|bio)\b(?<!i said)(?<!my email)[^.!?:\n]{0,80}:(?:\s|$)"
    r"|\b(?:the following|(?:text|passage|article|e-?mail|letter) below)\b(?! (?:day|week|year))"
    r"|^(?:(?:please|can you|could you) )?(?:translate|proofread|re-?write|rephrase|paraphrase"
    r"|summari[sz]e)\b",
    re.IGNORECASE | re.MULTILINE,
)
_JOKE = re.compile(r"\b(?:just (?:kidding|joking)|jk|yeah,? right)\b|\s/s\b", re.IGNORECASE)
_ASKING_BACK = re.compile(r"\b(?:(?:what|how) about|and|do) (?:you|u)\b[\w ]{0,20}\?\s*$", re.I)
_TOKEN = re.compile(r"[^\W\d_]+|'[a-z]+|,")
_PAUSE = re.compile(r"[,:;(–—]| - |\.\.")

_BRIEF_CHARACTERS = 400
_BRIEF_WORDS = 16
_ADDRESSING = lexicon.CHATTER - word_set("gonna wanna gotta kinda hi hey hello btw fyi")
_ADDRESSING |= word_set("you your u ok okay")
_OF_SELF = word_set("i im ive my")
_SUBJECTS = word_set("i we")
_OTHERS_VERBS = word_set(
    "lives works moved relocated allergic name mine died passed replaced gone home"
)
_DONE_TO_ME = word_set("hired fired sacked laid let dumped divorced with helps")
_BEFORE_VERB = lexicon.ADVERBS | word_set("am 'm are 're 've have been was were do don did didn 't")
_IDLE = (
    lexicon.IDLE_VERBS
    | (lexicon.MOODS - {"done", "lost"})
    | word_set("'d would could should might may must")
)
_IDLE |= word_set("thinking wondering hoping thought considering last")
_POINTERS = word_set("it you your how what")
_JOINERS = word_set("and but")
_OF_PLANS = lexicon.MONTHS | lexicon.WEEKDAYS | lexicon.TIME_UNITS | word_set("tomorrow tonight")
_BEFORE_OWNED = lexicon.ADVERBS | lexicon.REASONS | lexicon.CHATTER | _JOINERS
_BEFORE_OWNED |= word_set(", is are was 's that though although well days think")
_PLAIN_VERBS = word_set(
    "use like love have live work am 'm 've prefer switched migrated moved play"
)


def assertive_sentences(content: str) -> list[tuple[str, str]]:
    """Return the sentences worth parsing, each as it was written and as respelled."""
    return list(islice(_candidates(content), MAX_SENTENCES))


def is_volunteered(content: str) -> bool:
    """Tell whether a turn is a few short statements, which neither ask nor answer anybody."""
    if len(content) > _BRIEF_CHARACTERS or "?" in (content := _ASKING_BACK.sub("", content)):
        return False
    sentences = [_TOKEN.findall(each.lower()) for each in split_sentences(content)]
    if any(len(words) > _BRIEF_WORDS or not _ADDRESSING.isdisjoint(words) for words in sentences):
        return False
    of_self = [words for words in sentences if not _OF_SELF.isdisjoint(words[:1])]
    return len(sentences) == 1 or len(of_self) * 3 >= len(sentences) * 2


def _candidates(content: str) -> Iterator[tuple[str, str]]:
    text = _own_voice(prose(content))
    after_person, is_brief = False, is_volunteered(content)
    for sentence in split_sentences(text):
        if len(sentence) > MAX_SENTENCE_CHARACTERS:
            continue
        respelled = respell(sentence)
        tokens = _TOKEN.findall(_PAUSE.sub(",", respelled))
        lowered = [token.lower() for token in tokens]
        continues = after_person and lowered[:1] in (["he"], ["she"], ["his"], ["her"])
        is_wanted = is_brief or continues or _may_assert(lowered, respelled)
        if is_wanted and _is_english(tokens, lowered):
            yield sentence, respelled
        after_person = not lexicon.RELATIONS.isdisjoint(lowered)


def _own_voice(text: str) -> str:
    """Return the text without what its writer quotes, pastes, or says in play."""
    if _JOKE.search(text):
        return ""
    if change := _CHANGE_OF_VOICE.search(text):
        text = text[: change.start()]
    labels = list(islice(_SPEAKER_LABEL.finditer(text), 2))
    if len(labels) > 1:
        text = text[: labels[0].start()]
    text = "\n".join(line for line in text.split("\n") if not _FOREIGN_LINE.match(line))
    return _QUOTATION.sub(lambda found: found[0] if _is_title(found[0]) else "\n", text)


def _is_title(quotation: str) -> bool:
    tokens = _TOKEN.findall(quotation)
    if (_SUBJECTS | OWNERS).isdisjoint(map(str.lower, tokens)):
        return len(tokens) <= 8
    return 1 < len(tokens) <= 8 and all(token[0].isupper() for token in tokens[:2])


def _may_assert(tokens: list[str], sentence: str) -> bool:
    is_question = sentence.endswith("?") and tokens and tokens[0] in lexicon.QUESTION_OPENERS
    if is_question and lexicon.REASONS.isdisjoint(tokens):
        return False
    for at, token in enumerate(tokens):
        if token in _SUBJECTS:
            if _may_be_stated(tokens[at + 1 :]):
                return True
        elif (
            (token == "me" and tokens[at - 1] in _DONE_TO_ME)
            or (token in OWNERS and _may_be_about(tokens, at))
            or token in _OTHERS_VERBS
        ):
            return True
    return False


def _may_be_stated(tokens: list[str]) -> bool:
    """Judge the words after "I": "hope so" states nothing, "believe in ghosts" does."""
    verb, following, *_ = [*(word for word in tokens[:8] if word not in _BEFORE_VERB), "", ""]
    if verb in ("'ll", "will"):
        return not _OF_PLANS.isdisjoint(tokens)
    if verb == "can":
        return following in lexicon.SKILLS or following in ("stand", "get")
    if verb in _IDLE:
        return following in ("at", "of", "in", "how", "a", "myself")
    if following == "how":
        return verb.startswith("learn") or not _JOINERS.isdisjoint(tokens)
    return following not in _POINTERS or not _JOINERS.isdisjoint(tokens)


def _may_be_about(tokens: list[str], at: int) -> bool:
    """Tell whether the "my ..." at a position opens a clause or follows "is"."""
    previous = tokens[at - 1] if at else ","
    return previous in _BEFORE_OWNED or tokens[at - 2 : at] in (["one", "of"], ["part", "of"])


def _is_english(tokens: list[str], lowered: list[str]) -> bool:
    """Other languages have the words "I", "we", "my" and "im" too.

    Names of products are not in the dictionary either, so a plain English opening is enough.
    """
    common = [token for token in tokens if token.islower() and token[0] != "'"]
    unknown = sum(not (token in lexicon.SOFTWARE or is_english(token)) for token in common)
    if unknown * 5 < len(common) * 2 or (lowered[:1] in (["my"], ["i"]) and unknown < 2):
        return True
    return not lexicon.FAVOURITES.isdisjoint(lowered) or any(
        subject in _SUBJECTS and verb in _PLAIN_VERBS and (verb != "'m" or unknown < 2)
        for subject, verb in pairwise(lowered)
    )
