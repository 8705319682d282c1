"""What and where somebody studies."""

from .. import lexicon
from ..claims import Claim, claim, claim_each, end_all, endings
from ..clauses import Clause
from ..lexicon import word_set
from ..parsing import Words
from ..phrases import after, core, cut, first, has_any, has_capital, head, lowered, text_of, trim
from ..worth import is_coined

SCHOOLING = ("studies_at", "attends")

_LATELY = word_set("just finally recently yesterday today week month")
_KINDS_OF_SCHOOL = word_set(
    "high night grad graduate law medical med summer sunday community driving my"
)


def is_school(words: Words) -> bool:
    return head(words) in lexicon.SCHOOLS


def _is_name(words: Words) -> bool:
    """Spot "Leeds", and "ucla" in lower case."""
    return has_capital(words) or (len(words) == 1 and is_coined(words[0]) and not is_school(words))


def school(clause: Clause, name: Words) -> list[Claim]:
    """File a school. A bare "college" or "night school" says nothing against a named one."""
    name = trim(name)
    if clause.ended:
        return endings(SCHOOLING, name)
    is_named = _is_name(name) or len([word for word in core(name) if word.tag != "DT"]) > 1
    is_main = is_named and not clause.adds and not has_any(name, _KINDS_OF_SCHOOL)
    is_main &= head(name) not in lexicon.TIME_UNITS  # "At Starbucks most days."
    return claim(clause, "studies_at" if is_main else "attends", name)


def study(clause: Clause, tail: Words) -> list[Claim]:
    """Read "biology at Leeds" and "how to weld", but not "a lot from others"."""
    subject, place = cut(tail, ["at"])[0], after(tail, ["at"], {"as", "on", "with", "and", ","})
    if not (is_school(place) or _is_name(place)):
        subject, place = tail, []
    if lowered(subject[:2]) == ["how", "to"]:
        return claim(clause, "studies", subject[1:])
    if first(subject) in ("in", "about"):
        subject = subject[1:]
    if has_any(subject[:2], {"lot", "more", "much", "from"}):
        subject = []
    return claim_each(clause, "studies", subject) + school(clause, place)


def pursue(clause: Clause, tail: Words) -> list[Claim]:
    """Read "I'm doing a PhD in geology at Leeds"."""
    degree, place = cut(tail, ["at", "from"])
    field = after(degree, ["in"])
    if first(field) == "the":
        return []
    found = claim(clause, "studies", field) if field else claim(clause, "studies_for", degree)
    return found + (school(clause, place[1:]) if has_capital(place) else [])


def change_major(clause: Clause, old: Words, new: Words) -> list[Claim]:
    """An old major that is not named is any degree subject, and no language or craft."""
    found = claim(clause, "studies", new)
    if old or not found:
        return endings(["studies"], old) + found
    others = [major for major in sorted(lexicon.MAJORS) if major not in text_of(new).lower()]
    return [Claim("studies", major, ended=True) for major in others] + found


def studied(clause: Clause, tail: Words) -> list[Claim]:
    """Read "I studied law", but not "I studied for two hours"."""
    if first(tail) in ("for", "with") or has_any(tail, lexicon.TIME_UNITS):
        return []
    return claim(clause, "studied", tail[1:] if first(tail) == "in" else tail)


def transfer(clause: Clause, tail: Words) -> list[Claim]:
    name = after(tail, ["to"], ["from"])
    left = after(tail, ["from"], ["to"])
    is_change = first(tail) in ("to", "from") and (is_school(name) or is_school(left))
    return school(clause, name) if is_change else []


def graduate(clause: Clause, tail: Words) -> list[Claim]:
    name = after(tail, ["from"], {"with", "in"}) or (core(tail) if is_school(tail) else [])
    degree = after(tail, ["with"], ["from"])
    found = endings(SCHOOLING, name) + claim(clause, "graduated_from", name)
    if not name and clause.says(_LATELY | lexicon.MONTHS):
        found += [*end_all("studies_at"), Claim("is", "student", ended=True)]
    return found + (claim(clause, "has", degree) if head(degree) in lexicon.DEGREES else [])


def drop_out(clause: Clause, name: Words) -> list[Claim]:
    ended = endings(SCHOOLING, name)
    if not is_school(name):
        return ended
    return end_all("studies_at") + ended + claim(clause, "dropped_out_of", name)
