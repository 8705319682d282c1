"""Read what somebody does, has or likes. A verb that the lexicon lacks is its own predicate."""

from collections.abc import Callable
from dataclasses import replace

from . import lexicon, places, work
from .being import naming, read_being
from .claims import Claim, claim, claim_each, end_all, endings, literal
from .clauses import Clause
from .lexicon import words as word_set
from .parsing import Words
from .phrases import after, core, cut, first, has_any, head, items, lowered, text_of, trim
from .wording import third_person
from .worth import is_informative

Rule = Callable[[Clause, Words], list[Claim]]

_MEATS = word_set("meat steak chicken beef pork bacon")
_HOW_OFTEN = lexicon.TIME_UNITS | word_set(
    "every each daily weekly twice once regularly often mile km kilometer kilometre pack time"
)
# Verbs whose preposition is part of their meaning.
_PREPOSITIONAL = {
    "go to": "goes_to",
    "listen to": "listens_to",
    "belong to": "belongs_to",
    "believe in": "believes_in",
    "suffer from": "has",
    "come from": "comes_from",
    "hail from": "comes_from",
    "go by": "nickname",
    "rely on": "uses",
    "depend on": "uses",
    "code in": "uses",
    "program in": "uses",
    "develop in": "uses",
    "deploy to": "uses",
    "deploy on": "uses",
    "deploy with": "uses",
    "host on": "uses",
    "subscribe to": "uses",
    "bank with": "uses",
    "root for": "likes",
    "identify as": "is",
    "struggle with": "struggles_with",
    "care about": "cares_about",
    "look like": "looks_like",
    "look after": "looks_after",
    "work on": "works_on",
    "work with": "works_with",
    "work in": "works_in",
}


def read_state(clause: Clause) -> list[Claim]:
    """Return what a clause says holds of a person, whatever its tense."""
    if clause.verb == "be":
        return read_being(clause)
    return _RULES.get(clause.verb, _habit)(clause, trim(clause.tail))


def _habit(clause: Clause, tail: Words) -> list[Claim]:
    verb = clause.verb
    if predicate := _PREPOSITIONAL.get(f"{verb} {first(tail)}"):
        return claim_each(clause, predicate, tail[1:])
    if verb in lexicon.IDLE_VERBS or verb in lexicon.VAGUE_VERBS or _takes_clause(tail):
        return []
    if _has_object(tail):
        return claim_each(clause, third_person(verb), tail)
    if not tail and (verb in lexicon.LIGHT_VERBS or verb in lexicon.NEEDS_OBJECT):
        return []
    found = claim(clause, "does", [clause.group[-1], *tail])
    return end_all(third_person(verb)) + found if clause.ended and not tail else found


def _has_object(tail: Words) -> bool:
    if not tail or first(tail) in lexicon.PREPOSITIONS or tail[0].tag in ("RB", "RP", "WRB"):
        return False
    return first(tail) not in _HOW_OFTEN and head(tail) not in _HOW_OFTEN


def _takes_clause(tail: Words) -> bool:
    """Spot a verb of opinion that the lexicon lacks: "I reckon prices are up"."""
    return any(word.dep == "ccomp" and word.tag in ("VBZ", "VBP", "VBD", "MD") for word in tail)


def _like(clause: Clause, tail: Words) -> list[Claim]:
    if first(tail) == "the" and not _is_general(tail):
        return []
    return claim_each(clause, "likes", tail)


def _is_general(words: Words) -> bool:
    """Tell "the beach" and "the Beatles" from "the layout", which praises what was just shown."""
    named = any(word.is_capitalised or word.tag.startswith("NNP") for word in core(words))
    return named or has_any(core(words), lexicon.PASTIMES)


def _dislike(clause: Clause, tail: Words) -> list[Claim]:
    if clause.negated or first(tail) == "to" and tail[1:2] and tail[1].verb in lexicon.IDLE_VERBS:
        return []
    return _like(replace(clause, negated=not clause.ended), tail)


def _stand(clause: Clause, tail: Words) -> list[Claim]:
    return _like(clause, tail) if clause.negated else []


def _prefer(clause: Clause, tail: Words) -> list[Claim]:
    markers = {"over", "than"} if first(tail) == "to" else {"over", "than", "to"}
    chosen, other = cut(tail, markers)
    if first(other) == "to" and other[1:2] and other[1].tag == "VB":
        chosen, other = tail, []
    found = endings(["prefers"], other[1:]) + claim_each(clause, "prefers", chosen)
    if clause.marks_change and found:
        # "I prefer light mode now" replaces the other kind of mode.
        return [Claim("prefers", head(chosen), ended=True), *found]
    return found


def _have(clause: Clause, tail: Words) -> list[Claim]:
    noun = head(tail)
    if first(tail) in ("to", "the") and clause.verb == "have":
        return []
    if noun in ("job", "position", "career") and (found := work.employment(clause, tail)):
        return found
    if noun == "job" and not clause.affirmed and len(tail) <= 2:
        return end_all("works_at") + claim(clause, "has", tail)
    if noun in ("allergy", "intolerance"):
        allergen = after(tail, ["to"]) or [w for w in core(tail)[:-1] if w.tag.startswith("NN")]
        return claim_each(clause, "allergic_to", allergen) + claim(clause, "has", tail)
    if noun in ("passion", "love", "interest", "fondness") and tail[len(core(tail)) :]:
        return claim_each(clause, "likes", tail[len(core(tail)) + 1 :])
    if clause.ended:
        return endings(["has", "drives_car"], tail)
    owned = [item for item in items(tail) if not _is_passing(item)]
    recounted = [item for item in owned if clause.marks_change and item[0].is_number]
    return [Claim("has", head(item), ended=True) for item in recounted] + [
        found for item in owned for found in claim(clause, "has", item)
    ]


def _is_passing(words: Words) -> bool:
    """One has a meeting or a cold, but not for long."""
    return head(words) in lexicon.OCCASIONS or has_any(words, {"coming", "tomorrow", "tonight"})


def _use(clause: Clause, tail: Words) -> list[Claim]:
    found = claim_each(clause, "uses", tail)
    return found + endings(["runs", "works_with"], tail) if clause.ended else found


def _run(clause: Clause, tail: Words) -> list[Claim]:
    if has_any(tail, lexicon.SOFTWARE):
        return _use(clause, tail[1:] if first(tail) == "on" else tail)
    return _habit(clause, tail)


def _work(clause: Clause, tail: Words) -> list[Claim]:
    found = work.employment(clause, tail) if first(tail) not in ("out", "on") else []
    if not found:
        return _habit(clause, tail) if tail else end_all("works_at") if clause.ended else []
    field = after(cut(tail, work.AT | {"as"})[0], ["in"])
    return claim(clause, "works_in", field) + found


def _teach(clause: Clause, tail: Words) -> list[Claim]:
    if first(tail) == "at" and (found := work.employment(clause, tail)):
        return found + claim(clause, "does", [clause.group[-1]])
    return _habit(clause, tail)


def _go(clause: Clause, tail: Words) -> list[Claim]:
    if first(tail) == "to" and work.is_school(tail[1:]):
        return work.school(clause, tail[1:])
    return claim_each(clause, "does", tail) if tail and tail[0].is_gerund else _habit(clause, tail)


def _attend(clause: Clause, tail: Words) -> list[Claim]:
    return work.school(clause, tail) if work.is_school(tail) else _habit(clause, tail)


def _drive(clause: Clause, tail: Words) -> list[Claim]:
    is_one_car = first(tail) in ("a", "an") and len(core(tail)) == len(tail)
    is_own = head(tail) not in ("bus", "taxi", "cab", "forklift", "ambulance", "tractor", "lot")
    if clause.ended:
        return endings(["drives_car", "drives"], tail) if tail else end_all("drives_car")
    if is_one_car and is_own and not clause.adds and len(items(tail)) == 1:
        return claim(clause, "drives_car", tail)
    return _habit(clause, tail)


def _eat(clause: Clause, tail: Words) -> list[Claim]:
    found = _habit(clause, tail)
    if clause.affirmed and first(tail) in _MEATS and head(tail) in _MEATS:
        return [Claim("diet", diet, ended=True) for diet in ("vegan", "vegetarian")] + found
    return found


def _spend(clause: Clause, tail: Words) -> list[Claim]:
    return claim(clause, "does", [clause.group[-1], *tail])


def _consider(clause: Clause, tail: Words) -> list[Claim]:
    rest = tail[3:] if lowered(tail[1:3]) == ["to", "be"] else tail[1:]
    return read_being(replace(clause, tail=rest)) if first(tail) == "myself" else []


def _date(clause: Clause, tail: Words) -> list[Claim]:
    return claim(clause, "partner", tail)


def _weigh(clause: Clause, tail: Words) -> list[Claim]:
    return literal(clause, "weight", text_of(tail)) if any(w.is_number for w in tail) else []


def _do(clause: Clause, tail: Words) -> list[Claim]:
    return claim_each(clause, "does", tail) if is_informative(tail) else []


def _call(clause: Clause, tail: Words) -> list[Claim]:
    return naming(clause, tail[1:]) if first(tail) == "myself" else _habit(clause, tail)


_RULES: dict[str, Rule] = {
    verb: rule
    for verbs, rule in {
        "like love enjoy adore dig fancy": _like,
        "hate dislike detest despise loathe": _dislike,
        "stand bear": _stand,
        "prefer favor favour": _prefer,
        "have own possess": _have,
        "use": _use,
        "run": _run,
        "live reside": places.residence,
        "work": _work,
        "teach": _teach,
        "study learn major": work.education,
        "go": _go,
        "attend": _attend,
        "drive": _drive,
        "eat": _eat,
        "spend": _spend,
        "consider": _consider,
        "date": _date,
        "weigh": _weigh,
        "do": _do,
        "call": _call,
    }.items()
    for verb in verbs.split()
}
