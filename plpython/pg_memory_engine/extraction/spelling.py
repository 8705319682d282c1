"""Respell chat English the way that the parser saw it in training."""

import re

from .lexicon import word_set

_NEGATED = word_set("do does did is are was were have has had ca wo could would should ai")
_RESPELLED = {
    "i": "I",
    "im": "I'm",
    "iam": "I am",
    "ive": "I've",
    "weve": "we've",
    "cannot": "can't",
    "gonna": "going to",
    "wanna": "want to",
    "gotta": "need to",
    "u": "you",
    "ur": "your",
    "luv": "love",
    "fav": "favourite",
    "fave": "favourite",
    "gf": "girlfriend",
    "bf": "boyfriend",
    "alot": "a lot",
    "whats": "what's",
    "thats": "that's",
    "hes": "he's",
    "shes": "she's",
    **{f"{verb}nt": f"{verb}n't" for verb in _NEGATED},
}
_WORD = re.compile(r"(?<![\w./@-])[A-Za-z]+(?![\w/@-]|\.\w)")
# "i m", "don t", "dog ' s", "do n't": an apostrophe that was dropped or set apart.
_LOOSE_CONTRACTION = re.compile(
    r"\b(i|we) '? ?(m|ve|ll|d|re)\b|(?<=[a-z])(n) '? ?(t)\b(?![ -]shirt)|(\w) ' ?(s)\b"
    r"|\b(he|she|it|that|what|my \w+) (s)\b",
    re.IGNORECASE,
)
_GO_TO = re.compile(r"\b([Mm]y) go[ -]to ")
_TIGHT_DASH = re.compile(r"(?<=\w)- ")
_SPACE_BEFORE_MARK = re.compile(r" (?=[.,!?;:](?: |$)|n't)")
_CALL_ME = re.compile(
    r"^(?i:(?:please |just |you can |everyone |people |my friends )?calls? me) (?=[A-Z]\w+\W*$)"
    r"|^(?i:(?:everyone|my friends) calls? me) (?=\w+\W*$)"
)
# A learner's slip: "I am work in a shop".
_NEEDLESS_AM = re.compile(r"\bI(?: am|'m) (?=(?:work|live|love|enjoy|have|prefer|play) (?!-))")
# Chat drops the subject: "Just moved to Lyon."
_DROPPED_SUBJECT = re.compile(
    r"^((?:\w+(?: \w+)?[,:] )?)((?:just|recently|finally|also|currently|still) )?"
    r"(moved|relocated|started|quit|switched|migrated|stopped|sold|bought|adopted|joined|went|gave"
    r"|ditched|resigned|graduated|broke(?= up )|traded(?= in | my )|retired(?= from | last )"
    r"|turned(?= \d)"
    r"|(?:left|deleted|cancell?ed)(?= my | \w+ (?:last|yesterday|today)\b)"
    r"|got(?= (?:an?|my|married|engaged|divorced|laid|fired|rid)\b)|(been)"
    r"|((?:living|working|based)(?= (?:in|at) )|allergic|not(?= (?:really )?into )"
    r"|no longer(?= (?:an?|in|at|with|veg\w+|married|single)\b)|(?:big|huge) fan(?= of ))"
    r"|no longer|used to|love(?= \w+ing\b| to (?!hear|see|know)\w+)|(favou?rite(?= \w+ is )))\b",
    re.IGNORECASE,
)


def respell(sentence: str) -> str:
    """Return the sentence with standard apostrophes, spacing and a subject."""
    text = " ".join(sentence.replace("’", "'").split())
    if text.isupper():
        text = text.lower()
    text = _LOOSE_CONTRACTION.sub(lambda found: "'".join(filter(None, found.groups())), text)
    text = _TIGHT_DASH.sub(" - ", _SPACE_BEFORE_MARK.sub("", text)).replace(" name's ", " name is ")
    text = _GO_TO.sub(r"\1 favourite ", text)
    text = _WORD.sub(lambda found: _RESPELLED.get(found[0].lower(), found[0]), text)
    text = _NEEDLESS_AM.sub("I ", text)
    text = _CALL_ME.sub("I go by ", _DROPPED_SUBJECT.sub(_with_subject, text))
    return text + "." if text[-1:].isalnum() else text


def _with_subject(found: re.Match[str]) -> str:
    lead, adverb, verb, perfect, state, favourite = found.groups("")
    subject = "I've" if perfect else "I'm" if state else "My" if favourite else "I"
    return f"{lead}{subject} {adverb.lower()}{verb.lower()}"
