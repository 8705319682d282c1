"""What somebody starts, stops or swaps.

An ending makes no fact and closes only one that names the same thing. So where the words do not
say which predicate held, as in "I gave up Dutch", it is given for each that may have.
"""

from itertools import pairwise

from .. import lexicon
from ..claims import Claim, claim, claim_each, end_all, endings, literal
from ..clauses import Clause
from ..given_names import is_given_name
from ..lexicon import word_set
from ..parsing import Words
from ..phrases import after, core, cut, first, has_any, has_capital, head, lowered, text_of, trim
from ..worth import is_concrete
from . import schooling, work
from .habits import is_drill
from .possessions import OWNED, TOOLS, USED, part_with, service_in
from .states import read_state

_PRACTISED = (*USED, "plays", "drinks", "eats", "smokes", "does", "studies", "goes_to", "takes")
_REPLACEABLE = tuple(dict.fromkeys([*_PRACTISED, *OWNED, "prefers", "diet", "works_at"]))
_WHOLES = word_set("app backend frontend stack site project team company codebase rest queue")
_DROPPING = word_set("drop ditch abandon cancel dump leave")
_TO, _FROM = word_set("to into onto"), word_set("from off")


def start(clause: Clause, tail: Words) -> list[Claim]:
    if head(tail) in work.JOBS or head(tail) == "work" or first(tail) in ("at", "as"):
        return work.hired(clause, tail)
    activity = tail[1:] if first(tail) == "to" else tail if tail and tail[0].is_gerund else []
    if lowered(activity[:2]) == ["getting", "into"]:
        return read_state(clause.inner(activity))
    is_lasting = bool(activity) and activity[0].verb in lexicon.LASTING_ACTIVITIES
    is_part = lowered(activity[1:3]) == ["some", "of"] or (
        first(activity) == "listening" and has_capital(activity)
    )
    if not is_lasting or is_part or is_drill(clause.inner(activity)):
        return []
    return read_state(clause.inner(activity))


def take(clause: Clause, tail: Words) -> list[Claim]:
    if first(tail) == "up":
        return (
            claim_each(clause, "does", tail[1:])
            if first(tail[1:]) not in ("some", "the") or len(tail) == 3
            else []
        )
    return work.hired(clause, tail) if head(tail) in work.JOBS else []


def stop(clause: Clause, tail: Words) -> list[Claim]:
    """Read "stopped smoking" and "gave up coffee", but not "stopped at the shop"."""
    if not (tail and tail[0].is_gerund):
        is_pause = clause.verb == "stop" and has_any(tail, {"for", "to"})
        is_halt = first(tail) in lexicon.PREPOSITIONS or is_pause or clause.has("for lent")
        return [] if is_halt else endings(_PRACTISED, tail)
    found = read_state(clause.inner(tail, ended=True))
    if len(tail) == 1:
        doer = tail[0].lower.removesuffix("ing") + "er"
        found += endings(["does"], tail)
        found += [Claim(predicate, doer, ended=True) for predicate in ("is", "works_as")]
    return found


def give(clause: Clause, tail: Words) -> list[Claim]:
    rest = [word for word in tail if word.lower not in ("up", "away")]
    if has_any(tail, {"up"}):
        return stop(clause, rest[1:] if first(rest) == "on" else rest)
    is_pet = head(tail) in lexicon.PETS and first(tail[len(core(tail)) :]) == "to"
    return part_with(clause, rest) if is_pet or has_any(tail, {"away"}) else []


def give_up(clause: Clause, tail: Words) -> list[Claim]:
    """One quits a job, a firm, a club or a habit."""
    if head(tail) in work.JOBS or first(tail) in ("at", "from"):
        return work.leave(clause, tail)
    return stop(clause, tail) + endings([*work.POSTS, "works_as"], tail)


def drop(clause: Clause, tail: Words) -> list[Claim]:
    """Read "dropped Redis" and "cancelled my Netflix account", but not "dropped my phone"."""
    if lowered(tail[:2]) == ["out", "of"]:
        return schooling.drop_out(clause, tail[2:])
    if lowered(clause.tail) == ["out"]:
        return end_all("studies_at")
    old, rest = cut(tail, ["for", "in"])
    if head(old) in lexicon.SERVICES:
        return endings(["has"], old) + endings(["uses", "goes_to"], service_in(old))
    if first(old) in lexicon.PREPOSITIONS or first(old) == "my" or has_any(old, {"off", "on"}):
        return []
    found = endings([*USED, "studies", "takes"], cut(old, ["from"])[0])
    new = after(rest, ["of"] if first(rest[1:]) in ("favour", "favor") else ["for"])
    return found + (
        claim(clause, "uses", new) if has_capital(new) or has_any(new, lexicon.SOFTWARE) else []
    )


def phase_out(clause: Clause, tail: Words) -> list[Claim]:
    """Read "ripped out Redis", "shut Jenkins down" and "cut out dairy", but not "cut down on"."""
    before, particle = cut(tail, ["down" if clause.verb == "shut" else "out"])
    return endings([*USED, "eats", "drinks"], before or particle[1:]) if particle else []


def switch(clause: Clause, tail: Words) -> list[Claim]:
    """Read "from MySQL to Postgres", "off Redis" and "my name to Wren"."""
    what = head(cut(tail, _TO | _FROM)[0])
    old, new = after(tail, _FROM, _TO), after(tail, _TO, _FROM)
    old = old[1:] if first(old) == "of" else old
    if len(old) > 1 and len(new) == 1 and old[-1].is_number and new[0].is_number:
        return endings(USED, old) + literal(clause, "uses", text_of(old[:-1] + new))
    if old and len(new) > 2 and new[0].at < old[0].at:
        old = []  # "I switched to a green soap from Ecover."
    if what in ("job", "company", "employer"):
        return end_all(*work.MAIN_JOB) + work.employer(clause, new)
    if what == "career":
        return end_all("works_as") + claim(clause, "works_in", new)
    if what == "name":
        return literal(clause, "name", text_of(new))
    if what == "major":
        return schooling.change_major(clause, old, new)
    if what in TOOLS:
        return endings(USED, old) + claim(clause, f"current_{what}", new)
    if clause.verb == "change" and not (old and has_any(tail, lexicon.SOFTWARE)):
        return []
    # To move "the sessions" from Redis leaves whatever else is there.
    is_part = what not in _WHOLES and first(tail) in ("the", "some", "a") and clause.verb == "move"
    return _replacement(clause, [] if is_part else old, new)


def swap(clause: Clause, tail: Words) -> list[Claim]:
    """Read "replaced Jenkins with Buildkite". Replacing a light bulb changes no fact."""
    before, rest = cut(tail, {"with"} if has_any(tail, {"with"}) else {"for", "by"})
    old = trim([word for word in before if word.lower not in ("in", "out")])
    new = trim(rest[1:])
    is_known = is_concrete(old) or clause.is_terse
    is_traded_in = clause.verb == "trade" and has_any(before, {"in"}) and first(new) == "a"
    is_kept = is_traded_in or is_concrete(new)
    return _replacement(clause, old if is_known else [], new if is_kept else [])


def choose(clause: Clause, name: Words) -> list[Claim]:
    """Read "went with Buildkite". One goes with people too, so a tool must be named."""
    is_bare = len(core(name)) == 1 and name[0].tag.startswith(("NN", "JJ"))
    is_next = any(
        verb.verb in _DROPPING and thing.lower in lexicon.SOFTWARE
        for verb, thing in pairwise(clause.sentence[: clause.start])
    )
    is_tool = has_any(name[:1], lexicon.SOFTWARE) or (is_next and not is_given_name(first(name)))
    return claim(clause, "uses", name) if is_bare and is_tool else []


def _replacement(clause: Clause, old: Words, new: Words) -> list[Claim]:
    found = endings(_REPLACEABLE, old[1:] if len(old) > 1 and old[0].is_gerund else old)
    if diets := [word for word in lowered(new) if word in lexicon.DIETS]:
        return found + literal(clause, "diet", diets[0])
    if len(new) > 1 and new[0].is_gerund:
        return found + read_state(clause.inner(new))
    is_clear = clause.is_terse or is_concrete(new)
    is_owned = head(new) in lexicon.DURABLES or (clause.verb == "trade" and first(new) == "a")
    predicate = "has" if is_owned else "uses"
    return found + (claim_each(clause, predicate, new) if is_clear else [])
