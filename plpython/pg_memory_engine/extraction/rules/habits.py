"""What somebody does regularly. A verb that has no rule of its own is its own predicate."""

from .. import lexicon
from ..claims import Claim, claim, claim_each, end_all
from ..clauses import Clause
from ..lexicon import word_set
from ..parsing import Words
from ..phrases import after, core, cut, first, has_any, has_capital, head, lowered
from ..wording import third_person
from ..worth import is_concrete, is_informative, without_measure

_HOW_OFTEN = lexicon.TIME_UNITS | lexicon.WEEKDAYS
_HOW_OFTEN |= word_set("every each daily weekly twice once mile km kilometer kilometre pack time")
_SOMETIMES_HABITS = word_set("get give help stay wait offer")
_NEEDS_OBJECT = lexicon.LIGHT_VERBS | word_set(
    "play love like eat watch speak care check share follow change wear buy practice practise"
)
_ANY_WORK = word_set("job role position project report task assignment presentation document")
_LONG_WORKS = lexicon.UNDERTAKINGS["write"] | lexicon.UNDERTAKINGS["build"]
_LONG_WORKS |= word_set("album film documentary podcast service api library platform compiler")
_LESSONS = word_set("class lesson course")
_FORMATS = word_set("a an some few online private weekly regular new")
_EXERCISE = word_set(
    """yoga pilates cardio karate judo ballet therapy exercise workout sport class puzzle walk hike
    photography"""
)
_CHORES = word_set("shopping work laundry dish chore errand housework homework paperwork")
_MEATS = word_set("meat steak chicken beef pork bacon")
# Verbs whose preposition is part of their meaning.
_PREPOSITIONAL = lexicon.by_phrase(
    uses="rely on, depend on, code in, program in, develop in, deploy to, deploy on, deploy with,"
    " host on, subscribe to, bank with",
    likes="root for",
    has="suffer from",
    comes_from="come from, hail from",
    nickname="go by",
    identifies_as="identify as",
    goes_to="go to",
    listens_to="listen to",
    belongs_to="belong to",
    believes_in="believe in",
    struggles_with="struggle with",
    cares_about="care about",
    looks_like="look like",
    looks_after="look after, care for",
    works_on="work on",
    works_with="work with",
    works_in="work in",
)


def habit(clause: Clause, tail: Words) -> list[Claim]:
    """Read any verb. One with no object becomes the object of `does`, since it is the news."""
    verb = clause.verb
    if verb == "care" and first(tail) == "for" and clause.negated:
        return claim_each(clause, "likes", tail[1:])
    predicate = _PREPOSITIONAL.get(f"{verb} {first(tail)}")
    if predicate and not _is_frequency(tail[1:]):
        return _prepositional(clause, predicate, tail[1:])
    if not _is_habitual(clause) or _is_passing(clause, tail):
        return []
    if _has_object(tail):
        return claim_each(clause, third_person(verb), tail)
    if verb in _NEEDS_OBJECT and not _completes(verb, tail):
        return []
    found = claim(clause, "does", [clause.group[-1], *tail])
    return end_all(third_person(verb)) + found if clause.ended and not tail else found


def _is_frequency(words: Words) -> bool:
    """Tell "Sundays" from "the gym four times a week"."""
    named = next((word for word in words if word.tag.startswith("NN")), None)
    return head(words) in _HOW_OFTEN and (named is None or has_any([named], _HOW_OFTEN))


def _prepositional(clause: Clause, predicate: str, thing: Words) -> list[Claim]:
    """Leave out retorts and aims: "I don't care about that", "I'm working on improving"."""
    is_retort = predicate in ("cares_about", "looks_after") and clause.negated
    is_aim = predicate in ("works_on", "believes_in") and bool(thing) and thing[0].tag == "VBG"
    is_empty = predicate.startswith("works") and head(thing) in _ANY_WORK and len(thing) <= 3
    if predicate == "listens_to" and clause.group[-1].is_gerund:
        is_given = first(thing) in ("the", "some") and not has_capital(core(thing))
        is_empty = is_given or lowered(without_measure(thing)) == ["music"]
    if is_retort or is_aim or is_empty or _is_at_hand(clause, predicate, thing):
        return []
    return claim_each(clause, predicate, thing)


def _is_at_hand(clause: Clause, predicate: str, thing: Words) -> bool:
    """Tell this week's task or difficulty from a long undertaking or a lasting trouble."""
    if predicate not in ("works_on", "struggles_with") or clause.ended:
        return False
    if is_concrete(thing) or has_any(core(thing), _LONG_WORKS):
        return False
    is_passing = clause.group[-1].is_gerund or clause.has("still") or not clause.is_terse
    return is_passing or first(thing) == "the"


def _is_habitual(clause: Clause) -> bool:
    """Tell a habit from the present tense of a story, an argument or a request."""
    verb = clause.verb
    if verb in lexicon.IDLE_VERBS:
        return verb == "see" and head(clause.tail[:2]) in lexicon.OCCUPATIONS
    if verb in lexicon.VAGUE_VERBS:
        is_plain = clause.is_terse and clause.affirmed and first(clause.tail) not in ("to", "like")
        return is_plain and verb in _SOMETIMES_HABITS
    is_pursuit = verb in lexicon.LASTING_ACTIVITIES and verb != "go" and not clause.negated
    is_retort = first(clause.sentence) == "but" and verb in lexicon.LIGHT_VERBS
    return (clause.is_terse and not is_retort) or is_pursuit


def _is_passing(clause: Clause, tail: Words) -> bool:
    """Spot an opinion ("I figure prices are up"), a comparison, or one occasion."""
    if any(word.dep == "ccomp" and word.tag in ("VBZ", "VBP", "VBD", "MD") for word in tail):
        return True
    if clause.group[-1].is_gerund and (first(tail) == "some" or without_measure(tail) != tail):
        return True
    if lowered(tail[2:4]) == ["-", "day"] or head(tail) == "skill":
        return True
    if _is_any_lesson(tail) or lowered(tail[1:3]) == ["care", "of"] or clause.has("for granted"):
        return True
    if clause.group[-1].is_gerund and any(word.tag == "RBR" for word in tail):
        return True
    if first(tail) == "the":
        is_habit = clause.says(lexicon.HABITUAL) or clause.verb in lexicon.LASTING_ACTIVITIES
        return not (clause.is_volunteered or is_habit)
    if clause.group[-1].is_gerund and clause.verb in ("attend", "wake"):
        return head(tail) in ("meeting", "event") or (
            clause.verb == "wake" and not has_any(tail, {"at", "early"})
        )
    is_comparison = len(tail) == 1 and tail[0].tag in ("JJR", "RBR")
    return is_comparison or first(tail) in ("more", "less", "me", "myself", "things")


def _is_any_lesson(words: Words) -> bool:
    """Spot "online classes at a studio" and "a class on Fridays", which do not say in what."""
    kind, rest = cut(words, _LESSONS | {"classes", "lessons", "courses"})
    is_bare = bool(rest) and _FORMATS.issuperset(lowered(kind))
    topic = after(rest, {"in", "on", "about"})
    has_topic = bool(topic) and not _is_frequency(topic)
    return is_bare and not (has_topic or has_any(words, {"college", "university"}))


def _has_object(tail: Words) -> bool:
    if not tail or first(tail) in lexicon.PREPOSITIONS or tail[0].tag in ("RB", "RBR", "RP", "WRB"):
        return False
    if lowered(tail[:2]) == ["a", "lot"] and first(tail[2:]) != "of":
        return False
    opening = tail[:2] if tail[0].tag in ("CD", "DT", "JJ") or first(tail) == "part" else tail[:1]
    return not has_any(opening, _HOW_OFTEN)


def _completes(verb: str, tail: Words) -> bool:
    """Tell "I play in a band" from "I play on Sundays", which leaves out what."""
    rest = tail[1:] or tail
    says_what = is_informative(rest) and (verb == "work" or head(rest) not in _HOW_OFTEN)
    if verb != "work" and first(tail) in ("at", "around", "with", "for"):
        return has_any(tail, lexicon.GROUPS - {"group"} | lexicon.PETS)
    return says_what or first(tail) in ("up", "out")


def do(clause: Clause, tail: Words) -> list[Claim]:
    is_chore = first(tail) in ("some", "much") or head(without_measure(tail)) in _CHORES
    is_manner = first(tail) in lexicon.MOODS or has_any(tail[:2], {"well", "better"})
    if is_chore or is_manner or first(tail) in lexicon.PREPOSITIONS:
        return []
    found = claim_each(clause, "does", tail)
    is_lately = clause.group[-1].is_gerund and clause.affirmed
    return [each for each in found if not is_lately or _is_pursuit(each.words)]


def _is_pursuit(words: Words) -> bool:
    """One has "been doing" yoga or running, but also laundry and research."""
    noun = core(without_measure(words))
    return noun[-1].is_gerund or has_capital(noun) or has_any(noun, _EXERCISE)


def spend(clause: Clause, tail: Words) -> list[Claim]:
    is_sum_alone = has_any(tail, {"$"}) and not has_any(tail, {"on"})
    return (
        []
        if is_sum_alone or not clause.is_terse
        else claim(clause, "does", [clause.group[-1], *tail])
    )


def eat(clause: Clause, tail: Words) -> list[Claim]:
    is_meat = clause.affirmed and first(tail) in _MEATS and head(tail) in _MEATS
    ended = [Claim("diet", diet, ended=True) for diet in ("vegan", "vegetarian") if is_meat]
    return ended + habit(clause, tail)


def know(clause: Clause, tail: Words) -> list[Claim]:
    is_skill = lowered(tail[:2]) == ["how", "to"] and clause.is_terse and clause.affirmed
    if clause.is_volunteered and clause.affirmed and all(w.tag in ("NN", "NNP") for w in tail):
        return claim(clause, "knows", tail)
    return claim(clause, "can", tail[2:]) if is_skill else []


def undertake(clause: Clause, tail: Words) -> list[Claim]:
    """Read "I'm trying to lose weight", "I'm expecting twins" and "I try to eat well"."""
    verb = clause.group[-1]
    if lowered(tail[:2]) == ["to", "learn"] and verb.is_gerund:
        is_subject = clause.is_volunteered or has_capital(tail[2:3])
        return (
            claim(clause, "studies", tail[2:]) if is_subject and first(tail[2:]) != "more" else []
        )
    if verb.is_gerund:
        return [] if first(tail) == "at" else claim(clause, f"is_{verb.lower}", tail)
    if verb.verb == "try" and first(tail) == "to" and clause.is_terse and tail[1:]:
        return claim(clause, "tries", tail) if tail[1].verb in lexicon.LASTING_ACTIVITIES else []
    return habit(clause, tail)


def is_drill(clause: Clause) -> bool:
    """Tell "practising my scales" and "learning the words" from "learning the guitar"."""
    if clause.verb not in ("learn", "practice", "practise") or is_concrete(clause.tail):
        return False
    is_part = first(clause.tail) == "the" and core(clause.tail)[-1].tag == "NNS"
    is_part |= clause.verb != "learn" and any(word.is_gerund for word in clause.tail[:1])
    return is_part or first(clause.tail) == "my" or lowered(clause.tail[:2]) == ["some", "of"]
