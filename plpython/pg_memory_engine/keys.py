"""The keys by which SQL compares statements, whichever consolidator or caller made them.

Keys are stored, so a change here needs a migration that recomputes them.
"""

import hashlib
import re
import unicodedata

import Stemmer

from .extraction.lexicon import word_set

MAX_KEY_BYTES = 200

_STEMMER = Stemmer.Stemmer("english")
_LETTER = r"""[^\s,;:!?()\[\]{}"“”‘’'_/.-]"""
# Marks belong to their word, so that C, C++ and C#, or two versions, stay apart. So do the sign
# of "-5" or "A-", and all of an email address.
_WORD = re.compile(
    r"(?<![\w.+-])[\w.+-]+@\w[\w.-]*\w"
    rf"|(?:(?<!\S)-(?=[$€£]?\d))?{_LETTER}+(?:['.]{_LETTER}+)*(?:-(?![^\s,;.)]))?"
)
_ACCENT = re.compile("[\u0300-\u036f]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
# A larger whole number is more often an id, and its thing one of thousands.
_VERSION = re.compile(r"v?(?:\d{1,2}|\d+(?:\.\d+)+)")
_COMPANY_FORMS = word_set("corp gmbh inc llc ltd plc")
_DETERMINERS = word_set("a an the my our his her their its some any")
# The words that end a phrase's core: "Redis | for the job queue", "a beagle | called Moss".
_AFTER_CORE = word_set(
    """about after around as at because before by daily during each every for from in into named
    near of on once over regularly since that to twice when where which while who with without"""
)


def statement_keys(
    subject: str | None, predicate: str | None, object: str | None, content: str
) -> dict[str, str]:
    """Return the keys of a triple, or of `content` for a memory that has none.

    `object_key` is equal for restatements. `head_key` is the one word that a later statement
    may use for the same thing: "the bike" for "a red bike with a basket", or
    "Postgres" for "Postgres 14".
    """
    if object is None:
        object_key = head_key = bounded(" ".join(_words(content)) or content)
        entity = ""
    else:
        words = _phrase(object)
        stems = _STEMMER.stemWords(words)
        core = _core_length(words)
        object_key = bounded(" ".join(stems) or object.strip())
        is_versioned = core > 1 and _VERSION.fullmatch(words[core - 1])
        head_key = bounded(stems[core - (2 if is_versioned else 1)]) if words else object_key
        # "Named Rex" does not say what kind of thing it is, so its ending reaches every kind.
        head_key = "" if words[:1] == ["named"] and core > 1 else head_key
        entity = bounded(" ".join(_entity_words(words, core)))
    return {
        "subject_key": entity_key(subject or ""),
        "predicate_key": _predicate_key(predicate or ""),
        "object_key": object_key,
        "head_key": head_key,
        "entity_key": entity,
    }


def entity_key(name: str) -> str:
    """Return one key for the spellings of a name: "the Köln office", "koln office"."""
    return bounded(" ".join(_phrase(name)) or name.strip())


def _predicate_key(predicate: str) -> str:
    words = _words(_CAMEL_HUMP.sub(" ", predicate))
    return bounded("_".join("favourite" if word == "favorite" else word for word in words))


def _words(text: str) -> list[str]:
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return _WORD.findall(plain.replace("’", "'"))


def _phrase(text: str) -> list[str]:
    """Return a phrase's words less "Inc." and determiners. The "A" of "plan A" is not one."""
    words = _words(text)
    if len(words) > 1 and words[-1] in _COMPANY_FORMS:
        words.pop()
    kept = [word for word in words[:-1] if word not in _DETERMINERS] + words[-1:]
    kept[1:] = ["named" if word == "called" else word for word in kept[1:]]
    return kept[1:] if len(kept) > 1 and kept[0] == "to" else kept


def _core_length(words: list[str]) -> int:
    return next((at for at in range(1, len(words)) if words[at] in _AFTER_CORE), len(words))


def _entity_words(words: list[str], core: int) -> list[str]:
    """Return the words that name the thing: "moss" in "beagle named moss"."""
    following = words[core:]
    if following[:1] == ["named"]:
        return following[1:]
    return words if following[:1] == ["of"] else words[:core]


def bounded(key: str) -> str:
    """Return a key that is short enough to index."""
    encoded = key.encode(errors="replace")
    if len(encoded) <= MAX_KEY_BYTES:
        return key
    digest = hashlib.sha256(encoded).hexdigest()[:32]
    return encoded[: MAX_KEY_BYTES - len(digest)].decode(errors="ignore") + digest
