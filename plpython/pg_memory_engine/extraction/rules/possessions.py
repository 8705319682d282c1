"""What somebody has, uses and drives, and how things come and go."""

from .. import lexicon
from ..claims import Claim, claim, claim_each, end_all, endings
from ..clauses import Clause
from ..lexicon import word_set
from ..model import is_english
from ..parsing import Words
from ..phrases import after, core, cut, first, has_any, has_capital, head, items, lowered, trim
from ..worth import is_coined, is_concrete, is_known_thing, without_measure
from . import work
from .habits import habit

# One has one of each, so a new one replaces the old: "our database is Postgres".
TOOLS = ("database", "editor", "browser", "framework", "os")
USED = ("uses", "runs", "works_with", *(f"current_{tool}" for tool in TOOLS))
OWNED = ("has", "drives_car", "drives", "rides", "uses")
NO_LONGER_SINGLE = Claim("marital_status", "single", ended=True)

_PRAISE = word_set("good great solid nice amazing awesome special specific particular tough hard")
_VAGUE = word_set(
    """stuff story thing people picture photo list code file text data task time table design
    project report document spreadsheet column function
    dataframe dataset array variable string piece item cash setup space"""
)
_TROUBLES = word_set("trouble difficulty")
_NOT_OWNED = _TROUBLES | {"similar"}
_KINDS_OF_CAR = word_set(
    "car hybrid ev truck pickup van minivan suv sedan hatchback wagon convertible coupe"
)
_NOT_OWN_CARS = lexicon.TIME_UNITS | word_set(
    """bus taxi cab forklift ambulance tractor rental lot bargain way mile shift stick manual
    automatic"""
)


def have(clause: Clause, tail: Words) -> list[Claim]:
    trouble = tail[3:] if lowered(tail[1:3]) == ["hard", "time"] else after(tail[:6], _TROUBLES)
    if (
        trouble
        and trouble[0].is_gerund
        and clause.is_volunteered
        and not has_any(clause.tail, {"the", "in"})
    ):
        return claim(clause, "struggles_with", tail[tail.index(trouble[0]) :])
    if clause.ended and first(tail) == "the" and is_known_thing(tail):
        return part_with(clause, tail)
    if (first(tail) in ("to", "the") or has_any(tail[:2], _NOT_OWNED)) and clause.verb == "have":
        return []
    if found := _have_as_other_verb(clause, tail):
        return found
    if clause.ended:
        return endings(["has", "drives_car"], tail) + _carless(tail)
    owned = [item for item in items(tail) if _is_lasting(item) and _is_clear(clause, item)]
    # "I have three cats now" replaces the earlier count.
    recounted = [item for item in owned if clause.marks_change and item[0].is_number]
    outdated = [Claim("has", head(item), ended=True) for item in recounted]
    if clause.affirmed and head(tail) in lexicon.PARTNERS:
        outdated.append(NO_LONGER_SINGLE)
    return outdated + [found for item in owned for found in claim(clause, "has", item)]


def _have_as_other_verb(clause: Clause, tail: Words) -> list[Claim]:
    """Read "a job at", "a nut allergy", "a Netflix account" and "a passion for"."""
    noun, following = head(tail), tail[len(core(tail)) + 1 :]
    if noun == "job" and not clause.affirmed and len(tail) <= 2:
        return end_all(*work.MAIN_JOB) + claim(clause, "has", tail)
    if noun in ("job", "position", "career"):
        return work.employment(clause, tail)
    if noun in ("allergy", "intolerance"):
        allergen = after(tail, ["to"]) or [w for w in core(tail)[:-1] if w.tag.startswith("NN")]
        return claim_each(clause, "allergic_to", allergen)
    if noun in lexicon.SERVICES:
        return claim(clause, "uses", service_in(tail))
    if noun in ("passion", "love", "interest", "fondness", "weakness") or lowered(tail[1:3]) == [
        "thing",
        "for",
    ]:
        return claim_each(clause, "likes", following)
    return []


def _is_lasting(words: Words) -> bool:
    """One has a meeting, a cold or a lot to do, but not for long."""
    if head(words) in lexicon.OCCASIONS or has_any(words, {"coming", "lined", "more", "pm"}):
        return has_any(words, {"every", "chronic"})
    if head(words) in lexicon.TIME_UNITS:
        return False
    if lowered(words[-2:]) in (["with", "me"], ["on", "me"]) or words[0].text.istitle():
        return is_known_thing(words) and words[-1].lower != "me"
    if any(word.tag == "TO" and word.head.tag == "VB" for word in words):
        return False
    if first(words) in ("my", "our", "each"):
        return first(words[1:]) in ("own", "new") or head(words) in lexicon.DEGREES | lexicon.PETS
    if words[-1].tag in ("VBN", "VBD") and len(words) == 3:
        return False  # "I've got a draft started."
    is_counted = any(word.is_number for word in words[1:2])
    return first(words) not in lexicon.PREPOSITIONS or is_counted or is_concrete(words[1:])


def _is_clear(clause: Clause, words: Words) -> bool:
    """Nearly any noun can follow "have", so amid other talk it must be a known kind of thing."""
    if _is_reply(clause, words) or _is_unspecific(words):
        return False
    if is_known_thing(words) or (first(words) in ("a", "an") and is_concrete(words)):
        return True
    is_praise = has_any(core(words), _PRAISE) and not (
        clause.is_volunteered and has_any(words, {"of"})
    )
    if head(without_measure(words)) in _VAGUE or is_praise:
        return False
    return clause.is_terse and not clause.is_joint and not _is_stock(clause, words)


def _is_reply(clause: Clause, words: Words) -> bool:
    """Spot "I don't have a receipt, but", which answers a question about the matter at hand."""
    goes_on = has_any(clause.sentence[clause.end :][:2], {"but"})
    is_major = head(words) in lexicon.DURABLES | lexicon.RELATIONS | lexicon.CONDITIONS
    return clause.negated and goes_on and not is_major


def _is_unspecific(words: Words) -> bool:
    """Spot a portion ("some cold chicken") and what everybody has ("friends")."""
    is_portion = first(words) == "some" and core(words)[-1].tag == "NN"
    is_anecdote = head(words) == "friend" and has_any(words, {"who"})
    return (
        is_portion
        or is_anecdote
        or (len(words) == 1 and head(words) in ("friend", "fear", "neighbor"))
    )


def _is_stock(clause: Clause, words: Words) -> bool:
    """Spot an inventory of what is in the cupboard just now."""
    is_somewhere = without_measure(words) != words and has_any(words, {"in", "at"})
    is_supply = first(clause.tail) == "some" or words[-1].lower == "left"
    return is_somewhere or is_supply or len(items(clause.tail)) > 2


def service_in(words: Words) -> Words:
    """Return "Netflix" for "a Netflix subscription" or "an account with Netflix"."""
    named = after(words, {"to", "with", "on", "at"}) or core(words)[:-1]
    return [w for w in named if w.is_capitalised or w.tag == "NNP" or is_coined(w)]


def use(clause: Clause, tail: Words) -> list[Claim]:
    if clause.ended:
        return endings(USED, tail)
    is_passing = clause.group[-1].is_gerund and first(tail) in ("a", "an")
    is_passing |= clause.has("been") and all(is_english(w.text) for w in tail) and clause.is_cased
    is_plain = clause.is_terse and first(tail) not in ("my", "our", "the") and not is_passing
    is_at_hand = first(tail) in ("the", "my") and not has_capital(tail)
    is_clear = is_plain or (any(map(is_concrete, items(tail))) and not is_at_hand)
    return claim_each(clause, "uses", tail) if is_clear else []


def run(clause: Clause, tail: Words) -> list[Claim]:
    """One runs Postgres, a bakery or five miles."""
    if has_any(tail, lexicon.SOFTWARE):
        return use(clause, tail[1:] if first(tail) == "on" else tail)
    return habit(clause, tail)


def drive(clause: Clause, tail: Words) -> list[Claim]:
    if clause.ended:
        return endings(["drives_car", "drives"], tail) if tail else end_all("drives_car")
    is_one = first(tail) in ("a", "an") and len(items(tail)) == 1 and not clause.adds
    is_own = head(tail) not in _NOT_OWN_CARS and not has_any(tail, {"for", "at", "on", "to"})
    # "An electric car" may describe the one that is known by name.
    is_own &= head(tail) not in _KINDS_OF_CAR or clause.marks_change
    if not (is_one and is_own):
        return habit(clause, tail)
    return (_end_kinds_of_car() if clause.marks_change else []) + claim(clause, "drives_car", tail)


def _end_kinds_of_car() -> list[Claim]:
    return [Claim("drives", kind, ended=True) for kind in sorted(_KINDS_OF_CAR)]


def acquire(clause: Clause, tail: Words) -> list[Claim]:
    """Read "I bought" or "I got". What is used up or given as a present leaves no fact."""
    if first(tail) in lexicon.PREPOSITIONS:
        return []
    if head(tail) in work.JOBS:
        return [] if head(tail) == "offer" and clause.verb == "get" else work.hired(clause, tail)
    if head(tail) in lexicon.DEGREES:
        return claim(clause, "has", tail)
    if has_any(cut(tail, ["for"])[1], lexicon.RELATIONS):
        return []
    things = [cut(item, {"from", "for", "at", "on", "during"})[0] for item in items(tail)]
    return [found for thing in things if _is_kept(thing) for found in claim(clause, "has", thing)]


def _is_kept(words: Words) -> bool:
    """To get "my laptop" is to fetch it, to get "my first laptop" is not."""
    if first(words) in ("my", "our", "the", "her", "him") and not has_any(words, {"first", "own"}):
        return False
    last = core(words)[-1:]
    is_model = first(words) in ("a", "an") and (last[0].is_capitalised or last[0].is_number)
    is_model &= not has_any(core(words), {"$", "£", "€"})  # "A $5 off voucher."
    return is_model or (head(words) in lexicon.DURABLES and first(words) != "home")


def adopt(clause: Clause, tail: Words) -> list[Claim]:
    return use(clause, tail) if has_any(tail, lexicon.SOFTWARE) else acquire(clause, tail)


def part_with(clause: Clause, tail: Words) -> list[Claim]:
    """Read "I sold the kayak". To sell "a painting" or "two bikes" may leave others."""
    if first(tail) in ("a", "an", "some", "about") or any(word.is_number for word in tail[:1]):
        return []
    thing = trim(cut(tail, {"to", "for", "on"})[0])
    is_anothers = has_any(thing[:3], lexicon.RELATIONS) and has_any(thing[:4], {"'s"})
    return [] if is_anothers else endings(OWNED, thing) + _carless(thing)


def _carless(thing: Words) -> list[Claim]:
    return end_all("drives_car") + _end_kinds_of_car() if lowered(thing[1:]) == ["car"] else []
