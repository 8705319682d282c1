"""Where somebody works or studies, and as what."""

from . import lexicon
from .claims import Claim, claim, claim_each, contrast, end_all, endings
from .clauses import Clause
from .lexicon import words as word_set
from .parsing import Words
from .phrases import after, core, cut, first, has_any, head, lowered, trim

EMPLOYERS = ("works_at", "also_works_at")
AT = word_set("at for")

_AFTER_EMPLOYER = word_set("as on with where doing since and , during from")
_NOT_EMPLOYERS = lexicon.TIME_UNITS | word_set(
    """home night noon dawn midnight weekend desk computer laptop table pace speed myself fun money
    free living time wage tip peanut least best am pm o'clock moment"""
)


def employment(clause: Clause, words: Words) -> list[Claim]:
    """Read "at Pinecrest as a chemist", in either order."""
    words, rejected = contrast(words)
    role = after(words, ["as"], AT | {"since"})
    return endings(EMPLOYERS, rejected) + roles(clause, role) + employer(clause, employer_in(words))


def employer_in(words: Words, markers: frozenset[str] = AT) -> Words:
    """Return the first phrase after "at" or "for" that can be an employer."""
    while words := cut(words, markers)[1]:
        name = after(words, markers, _AFTER_EMPLOYER | AT)
        if name and head(name) not in _NOT_EMPLOYERS and not name[0].text.isdigit():
            return name
        words = words[1:]
    return []


def employer(clause: Clause, name: Words) -> list[Claim]:
    """File an employer. A job on the side does not replace the main one."""
    if clause.ended:
        return endings(EMPLOYERS, name)
    return claim(clause, "also_works_at" if clause.adds else "works_at", name)


def roles(clause: Clause, words: Words) -> list[Claim]:
    """File job titles. People have several, so only a stated change ends the earlier ones."""
    found = claim_each(clause, "works_as", words)
    if clause.ended:
        return found + endings(["is"], words)
    return end_all("works_as") + found if found and clause.marks_change else found


def education(clause: Clause, words: Words) -> list[Claim]:
    """Read "biology at Leeds"."""
    subject, rest = cut(words, ["at"])
    place = after(rest, ["at"], _AFTER_EMPLOYER)
    if not is_school(place) and not any(word.is_capitalised for word in place):
        subject, place = words, []
    subject = subject[1:] if first(subject) in ("in", "about") else subject
    subject = subject[1:] if lowered(subject[:2]) == ["how", "to"] else subject
    return claim_each(clause, "studies", subject) + school(clause, place)


def school(clause: Clause, name: Words) -> list[Claim]:
    """File a school. A bare "college" says nothing against a named one."""
    name = trim(name)
    is_named = len([word for word in core(name) if word.tag != "DT"]) > 1 or has_capital(name)
    is_main = is_named and not clause.adds and not has_any(name, _KINDS_OF_SCHOOL)
    return claim(clause, "studies_at" if is_main else "attends", name)


_KINDS_OF_SCHOOL = word_set("high night grad graduate law medical med summer sunday community")


def is_school(words: Words) -> bool:
    return head(words) in lexicon.SCHOOLS


def has_capital(words: Words) -> bool:
    return any(word.is_capitalised for word in words)
