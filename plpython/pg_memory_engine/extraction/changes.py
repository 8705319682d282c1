"""Read what a past event leaves behind: "I moved to Ghent", "we dropped Redis".

An ending makes no fact and closes only one that names the same thing, so where the words do not
say which predicate held, it is given for each that may have.
"""

from collections.abc import Callable
from dataclasses import replace

from . import lexicon, places, work
from .being import read_being
from .claims import Claim, claim, claim_each, end_all, endings, literal
from .clauses import Clause
from .doing import read_state
from .lexicon import words as word_set
from .parsing import Words
from .phrases import after, core, cut, first, has_any, head, items, lowered, text_of, trim
from .subjects import Who

Rule = Callable[[Clause, Words], list[Claim]]

_OWNED = ("has", "drives_car", "drives", "rides", "uses")
_USED = ("uses", "runs", "works_with")
_PRACTISED = (*_USED, "plays", "drinks", "eats", "smokes", "does", "studies", "goes_to", "takes")
_POSTS = (*work.EMPLOYERS, "studies_at", "attends", "belongs_to")
_HOMES = ("lives_in", "lives_in_country")
_JOBS = word_set("job position role gig post offer internship career")
_FORMER = word_set("old former previous last first")
_SERVICES = word_set("subscription account membership plan")
_COMPANIES = word_set("inc inc. ltd llc gmbh corp labs technologies systems bank company logistics")
_OF_WORK = word_set("job work employer hired quit left resigned career company salary")
_OF_SOFTWARE = word_set("database server stack backend frontend repo code app hosting queue cloud")
_TO, _FROM = word_set("to into onto"), word_set("from off")


def read_change(clause: Clause) -> list[Claim]:
    """Return the facts and endings that follow from an affirmed past clause."""
    rule = _RULES.get(clause.verb)
    return rule(clause, trim(clause.tail)) if rule else []


def _move(clause: Clause, tail: Words) -> list[Claim]:
    if has_any(tail, lexicon.SOFTWARE) or clause.says(_OF_SOFTWARE) or first(tail) == "off":
        return _switch(clause, tail)
    is_direct = first(tail) in _TO | _FROM | {"back", "out", "away", "here", "over", "in", "house"}
    if not (is_direct or first(tail) in ("up", "down")) or _is_temporary(clause):
        return []
    origin = places.place_after(tail, _FROM | {"of"})
    found = endings([*_HOMES, *_USED], origin)
    goal = places.place_after(tail, _TO)
    if places.is_town(goal):
        return found + places.settle(clause, goal, moved=True)
    if head(goal) in lexicon.DWELLINGS or lowered(tail[:2]) == ["in", "with"]:
        rest = cut(tail, _TO)[1][1:]
        town = places.place_after(rest, frozenset(["in"]))
        found += places.settle(clause, town, moved=True) if places.is_town(town) else []
        found += [Claim("home", f"in {text_of(goal)}")] if goal else []
        return found + claim_each(clause, "lives_with", after(tail, ["with"]))
    return found


def _is_temporary(clause: Clause) -> bool:
    stay = cut(clause.tail, ["for"])[1]
    return has_any(core(stay[1:]), lexicon.TIME_UNITS | {"summer", "winter", "semester"})


def _switch(clause: Clause, tail: Words) -> list[Claim]:
    old = after(tail, _FROM, _TO)
    old = old[1:] if first(old) == "of" else old
    new = after(tail, _TO, _FROM)
    what = head(cut(tail, _TO | _FROM)[0])
    if what in ("job", "company", "employer"):
        return end_all("works_at") + work.employer(clause, new)
    if what == "name":
        return literal(clause, "name", text_of(new))
    if what == "major":
        return endings(["studies"], old) + claim(clause, "studies", new)
    if what == "career":
        return end_all("works_as") + claim(clause, "works_in", new)
    if clause.verb == "change" and not (old and has_any(tail, lexicon.SOFTWARE)):
        return []
    return _replacement(clause, old, new)


def _replace(clause: Clause, tail: Words) -> list[Claim]:
    old, new = cut(tail, {"with", "for", "by"})
    old = [word for word in old if word.lower not in ("in", "out")]
    return _replacement(clause, trim(old), trim(new[1:]))


def _replacement(clause: Clause, old: Words, new: Words) -> list[Claim]:
    old = old[1:] if len(old) > 1 and old[0].is_gerund else old
    found = endings(dict.fromkeys([*_PRACTISED, *_OWNED, "prefers", "diet", "works_at"]), old)
    if has_any(new, lexicon.DIETS):
        return found + literal(clause, "diet", next(w for w in lowered(new) if w in lexicon.DIETS))
    if len(new) > 1 and new[0].is_gerund:
        return found + read_state(replace(clause, tail=new).inner())
    return found + claim_each(clause, "uses", new)


def _stop(clause: Clause, tail: Words) -> list[Claim]:
    """Read "stopped smoking" and "gave up coffee", but not "stopped at the shop"."""
    if tail and tail[0].is_gerund:
        inner = replace(clause, tail=tail).inner(ended=True)
        return read_state(inner) + (endings(["does"], tail) if len(tail) == 1 else [])
    return [] if first(tail) in lexicon.PREPOSITIONS else endings(_PRACTISED, tail)


def _give(clause: Clause, tail: Words) -> list[Claim]:
    rest = [word for word in tail if word.lower not in ("up", "away")]
    if has_any(tail, {"up"}):
        return _stop(clause, rest[1:] if first(rest) == "on" else rest)
    return _part_with(clause, rest) if has_any(tail, {"away"}) else []


def _quit(clause: Clause, tail: Words) -> list[Claim]:
    return (
        _leave(clause, tail)
        if not tail or head(tail) in _JOBS
        else (_stop(clause, tail) + endings([*_POSTS, "works_as"], tail))
    )


def _leave(clause: Clause, tail: Words) -> list[Claim]:
    """Read a departure. People leave towns for a week and offices for the night."""
    tail = tail[1:] if first(tail) in ("from", "at", "by") else tail
    if head(tail) in _JOBS:
        name, role = work.employer_in(tail, work.AT | {"with"}), after(tail, ["as"], work.AT)
        named = endings(work.EMPLOYERS, name) + endings(["works_as"], role)
        return named or ([] if has_any(tail, _FORMER) else end_all("works_at"))
    if clause.has("for good") or clause.has("permanently"):
        return endings([*_POSTS, *_HOMES], core(tail))
    if clause.verb == "leave" and (has_any(tail, {"early", "late", "at"}) or clause.has("morning")):
        return []
    return endings(_POSTS, core(tail))


def _retire(clause: Clause, tail: Words) -> list[Claim]:
    if tail and first(tail) not in lexicon.PREPOSITIONS:
        return endings(_USED, tail)
    retired = [Claim("is", clause.group[-1].text, words=clause.group[-1:])]
    return (
        retired
        if has_any(tail, {"from"}) and not _leave(clause, tail)
        else ((_leave(clause, tail) or end_all("works_at", "works_as")) + retired)
    )


def _part_with(clause: Clause, tail: Words) -> list[Claim]:
    if first(tail) in ("a", "an", "some"):
        return []
    thing = trim(cut(tail, {"to", "for", "on"})[0])
    found = endings(_OWNED, thing)
    return found + end_all("drives_car") if lowered(thing[1:]) == ["car"] else found


def _drop(clause: Clause, tail: Words) -> list[Claim]:
    if lowered(tail[:2]) == ["out", "of"]:
        return endings(_POSTS, tail[2:]) + end_all("studies_at")
    old, new = cut(tail, ["for"])
    if head(old) in _SERVICES:
        found = endings(["has"], old)
        return found + endings([*_USED, "goes_to"], after(old, ["to"]) or core(old)[:-1])
    if first(old) in lexicon.PREPOSITIONS or has_any(old, {"off", "on", "in"}):
        return []
    found = endings([*_USED, "studies", "takes"], cut(old, ["from"])[0])
    new = new[3:] if first(new[1:]) in ("favour", "favor") else new[1:]
    return found + (claim(clause, "uses", new) if work.has_capital(new) else [])


def _lose(clause: Clause, tail: Words) -> list[Claim]:
    return _leave(clause, tail) if head(tail) == "job" else []


def _start(clause: Clause, tail: Words) -> list[Claim]:
    if head(tail) in _JOBS or head(tail) == "work" or first(tail) in ("at", "as"):
        return _hired(clause, tail)
    if tail and (tail[0].is_gerund or first(tail) == "to") and len(tail) > (first(tail) == "to"):
        inner = replace(clause, tail=tail).inner()
        return read_state(inner) if inner.verb in lexicon.LASTING_ACTIVITIES else []
    return []


def _hired(clause: Clause, tail: Words) -> list[Claim]:
    name = work.employer_in(tail, work.AT | {"with", "by", "from"})
    if work.is_school(name) and head(tail) not in _JOBS:
        return work.school(clause, name)
    return work.roles(clause, after(tail, ["as"], work.AT)) + work.employer(clause, name)


def _join(clause: Clause, tail: Words) -> list[Claim]:
    name = trim(cut(tail, {"as"})[0])
    is_job = has_any(clause.sentence, _OF_WORK) or has_any(name, _COMPANIES)
    role = after(tail, ["as"])
    if (work.has_capital(core(name)) and is_job) or head(role) in lexicon.OCCUPATIONS:
        return work.roles(clause, role) + work.employer(clause, name)
    is_group = work.has_capital(name) or has_any(core(name), lexicon.GROUPS)
    return claim(clause, "belongs_to", name) if is_group else []


def _get(clause: Clause, tail: Words) -> list[Claim]:
    if lowered(tail[:2]) == ["rid", "of"]:
        return _part_with(clause, tail[2:])
    if first(tail) == "into":
        return claim(clause, "likes", tail[1:]) if tail[1:2] and tail[1].is_gerund else []
    return _passive(clause, tail) or _acquire(clause, tail)


def _acquire(clause: Clause, tail: Words) -> list[Claim]:
    if head(tail) in _JOBS:
        return [] if head(tail) == "offer" and clause.verb == "get" else _hired(clause, tail)
    if head(tail) in lexicon.DEGREES:
        return claim(clause, "has", tail)
    if has_any(tail, {"for"}) and has_any(cut(tail, ["for"])[1], lexicon.RELATIONS):
        return []
    things = [cut(item, {"from", "for", "at", "on"})[0] for item in items(tail)]
    kept = [thing for thing in things if first(thing) not in ("my", "our", "the", "her", "him")]
    durable = [thing for thing in kept if head(thing) in lexicon.DURABLES or _is_model(thing)]
    return [found for thing in durable for found in claim(clause, "has", thing)]


def _is_model(words: Words) -> bool:
    """Spot "a Tesla" or "a new iPhone 15"."""
    return first(words) in ("a", "an") and (words[-1].is_capitalised or words[-1].is_number)


def _adopt(clause: Clause, tail: Words) -> list[Claim]:
    if has_any(tail, lexicon.SOFTWARE):
        return claim_each(clause, "uses", tail)
    return _acquire(clause, tail)


def _take(clause: Clause, tail: Words) -> list[Claim]:
    if first(tail) == "up":
        return claim_each(clause, "does", tail[1:])
    return _hired(clause, tail) if head(tail) in _JOBS else []


def _passive(clause: Clause, tail: Words) -> list[Claim]:
    """Read what follows "was" or "got"."""
    done, rest = first(tail), tail[1:]
    if done == "born":
        place = after(rest, ["in"])
        return claim(clause, "born_in", place) or claim(clause, "was", tail)
    if done in ("raised", "brought", "adopted", "homeschooled"):
        return claim(clause, "was", tail)
    if done in ("married", "engaged", "divorced") and clause.verb == "get":
        return read_being(replace(clause, tail=tail if first(rest) == "to" else tail[:1]))
    if done in ("fired", "sacked") or lowered(tail[:2]) in (["laid", "off"], ["let", "go"]):
        name = after(rest, {"from", "by", "at"})
        return _leave(clause, name) if name else end_all("works_at")
    if done == "hired":
        return _hired(clause, rest)
    if done == "promoted" and (role := claim(clause, "works_as", after(rest, ["to"], work.AT))):
        return end_all("works_as") + role
    return claim_each(clause, "has", rest[1:]) if done == "diagnosed" else []


def _become(clause: Clause, tail: Words) -> list[Claim]:
    is_lasting = head(tail) in lexicon.DIETS | lexicon.OCCUPATIONS or tail and tail[0].is_number
    if clause.verb == "turn" and len(tail) == 1 or clause.verb != "go" and is_lasting:
        return read_being(clause) if is_lasting else []
    return literal(clause, "diet", first(tail)) if first(tail) in lexicon.DIETS else []


def _grow(clause: Clause, tail: Words) -> list[Claim]:
    if lowered(tail[:2]) == ["up", "in"]:
        return claim(clause, "comes_from", tail[2:])
    return claim(clause, "grew_up", tail[1:]) if first(tail) == "up" else []


def _graduate(clause: Clause, tail: Words) -> list[Claim]:
    name = after(tail, ["from"], {"with", "in"}) or (core(tail) if work.is_school(tail) else [])
    degree = after(tail, ["with"], ["from"])
    found = endings(["studies_at", "attends"], name) + claim(clause, "graduated_from", name)
    return found + (claim(clause, "has", degree) if head(degree) in lexicon.DEGREES else [])


def _study(clause: Clause, tail: Words) -> list[Claim]:
    is_revision = first(tail) in ("for", "with") or has_any(tail, lexicon.TIME_UNITS)
    return (
        [] if is_revision else claim(clause, "studied", tail[1:] if first(tail) == "in" else tail)
    )


def _marry(clause: Clause, tail: Words) -> list[Claim]:
    return [Claim("marital_status", "married"), *claim(clause, "partner", tail)]


def _separate(clause: Clause, tail: Words) -> list[Claim]:
    if clause.verb != "divorce" and first(tail) != "up":
        return []
    partners = ("girlfriend", "boyfriend", "partner", "wife", "husband")
    found = [Claim("has", partner, ended=True) for partner in partners]
    return end_all("partner", "marital_status") + found


def _die(clause: Clause, tail: Words) -> list[Claim]:
    if clause.subject.who is not Who.RELATION or (clause.verb == "pass" and first(tail) != "away"):
        return []
    return [Claim("has", clause.subject.relation, ended=True, subject="speaker")]


_RULES: dict[str, Rule] = {
    verb: rule
    for verbs, rule in {
        "move relocate emigrate immigrate": _move,
        "switch migrate change transition upgrade convert": _switch,
        "replace swap trade": _replace,
        "stop cease": _stop,
        "give": _give,
        "quit": _quit,
        "leave resign": _leave,
        "retire": _retire,
        "sell donate rehome scrap": _part_with,
        "drop ditch abandon cancel uninstall decommission remove deprecate delete": _drop,
        "lose": _lose,
        "start begin resume": _start,
        "join": _join,
        "get": _get,
        "buy purchase land accept earn inherit rescue": _acquire,
        "adopt": _adopt,
        "take": _take,
        "be": _passive,
        "become turn go": _become,
        "grow": _grow,
        "graduate": _graduate,
        "study major": _study,
        "marry": _marry,
        "break split divorce": _separate,
        "die pass": _die,
    }.items()
    for verb in verbs.split()
}
