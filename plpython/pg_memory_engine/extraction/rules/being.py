"""Read "I am ...": names, ages, jobs, traits, and the adjectives that stand for verbs."""

from dataclasses import replace

from .. import lexicon
from ..claims import Claim, claim, claim_each, contrast, end_all, endings, literal
from ..clauses import Clause
from ..given_names import is_given_name
from ..lexicon import word_set
from ..model import base_form, is_english
from ..parsing import Words
from ..phrases import (
    after,
    core,
    cut,
    first,
    has_any,
    has_capital,
    head,
    items,
    lowered,
    text_of,
    trim,
)
from ..place_names import is_known_place, may_be_place
from ..subjects import Who, named_relation
from ..worth import is_coined, is_concrete
from . import places, schooling, work
from .tastes import like

# An adjective and its preposition, as the predicate that they mean.
_RELATIONAL = lexicon.by_phrase(
    allergic_to="allergic to, intolerant to, intolerant of",
    likes="passionate about, obsessed with, fond of, crazy about, keen on, addicted to, hooked on,"
    " fascinated by, fascinated with, big on, big into, heavily into, mad about, partial to",
    fears="afraid of, scared of, terrified of, frightened of, petrified of",
    speaks="fluent in",
    is_good_at="good at, great at, skilled at, skilled in, excellent at, good with, great with",
    is_bad_at="bad at, terrible at, awful at, horrible at, bad with, terrible with",
    studies_at="enrolled at",
    attends="enrolled in",
)
_FANS = word_set("fan lover enthusiast buff addict fanatic junkie aficionado supporter sucker")
_DEGREES = word_set("a an big huge massive avid great real total die hard - diehard major such")
_DEGREES |= word_set("much of the biggest lifelong proud")
_PICKING = word_set("particularly especially specifically mainly mostly more most")
_STATUSES = word_set("single married divorced engaged widowed separated")
_OUT_OF_WORK = lexicon.phrase_set("unemployed, retired, jobless, out of work, between jobs")
_LENGTHS = word_set("foot ft cm inch metre meter tall")
_NOT_YET = word_set("almost nearly practically")
_MEMBERSHIPS = lexicon.SCHOOLS | word_set(
    """band army navy military marine force choir club team grade year relationship wheelchair debt
    recovery therapy program programme diet medication disability sorority fraternity league twenty
    thirty forty fifty sixty kindergarten preschool prison jail 20s 30s 40s 50s 60s 70s orchestra"""
)
_ROLES = lexicon.OCCUPATIONS | lexicon.STUDENTS | lexicon.RELATIONS - {"friend"} | _FANS
_TENURES = lexicon.MONTHS | word_set("year month decade")
_ALSO_AMATEUR = word_set("driver cook planner judge worker baker painter writer photographer")
_PRAISE = word_set("good great amazing wonderful fantastic excellent bad terrible")
_MEALTIMES = word_set("home work restaurant breakfast lunch dinner")
_PEOPLES = ("an", "ish", "ese", "ch", "ic", "i", "ist", "ss", "k", "im", "u", "no", "na")


def read_being(clause: Clause) -> list[Claim]:
    """Return the claims of a clause whose verb is "be" and whose subject is a person."""
    tail, rejected = contrast(trim(clause.tail))
    found = endings(["is", "works_as", "diet"], rejected)
    whole = _relational(clause, tail) or _located(clause, tail)
    if whole is not None:
        return found + whole
    listed = items(tail)
    if listed and first(listed[0]) in lexicon.MOODS and len(listed[0]) > 1:
        return found  # What follows "glad that ... and" is still about being glad.
    return found + [each for item in listed for each in _complement(clause, item)]


def _relational(clause: Clause, words: Words) -> list[Claim] | None:
    """Read "allergic to nuts", "into jazz", "a big fan of jazz"."""
    for at in range(min(len(words), 2)):
        if predicate := _RELATIONAL.get(" ".join(lowered(words[at : at + 2]))):
            if predicate == "likes":
                return like(clause, words[at + 2 :])
            is_assent = words[at + 1].lower == "with" and not _is_topic(words[at + 2 :] or words)
            return [] if is_assent else claim_each(clause, predicate, words[at + 2 :])
    if lowered(words[:2]) == ["interested", "in"]:
        # More often it picks from what was just offered: "I'm interested in the second course."
        is_pick = clause.says(_PICKING)
        is_topic = (
            clause.is_terse and not is_pick and all(_is_topic(item) for item in items(words[2:]))
        )
        is_topic |= (
            clause.is_volunteered and not is_pick and not has_any(words, {"the", "more", "a"})
        )
        return claim_each(clause, "likes", words[2:]) if is_topic or clause.ended else []
    if first(words) in ("scared", "afraid", "terrified") and first(words[1:]) == "to":
        return claim(clause, "fears", words[1:]) if clause.is_volunteered else []
    if lowered(words[:3]) == ["in", "love", "with"] and clause.is_terse:
        return claim_each(clause, "likes", words[3:])
    if lowered(words[:2]) == ["done", "with"] and is_concrete(words[2:]):
        return endings(["uses"], words[2:]) if clause.affirmed else []
    if lowered(words[:2]) in lexicon.WEARY_OF and clause.affirmed:
        return endings(["likes"], words[2:])
    if lowered(clause.tail[:2]) == ["all", "about"] and clause.is_terse:
        return like(clause, clause.tail[2:])
    if first(words) == "into":
        return like(clause, words[1:])
    fan, rest = cut(words, _FANS)
    if first(rest[1:]) in ("of", "for") and set(lowered(fan)) <= _DEGREES:
        return like(clause, rest[2:])
    return None


def _is_topic(words: Words) -> bool:
    is_plain = len(words) <= 2 and words[0].tag != "DT" and not has_capital(words)
    is_pastime = len(words) == 1 and words[0].verb not in lexicon.IDLE_VERBS | {"learn"}
    return is_plain and (is_pastime or not words[0].is_gerund)


def _located(clause: Clause, words: Words) -> list[Claim] | None:
    """Read "based in Oslo", "from Peru", "employed by Pinecrest", "married to Sam"."""
    opening, rest = first(words), words[1:]
    if opening in ("based", "located", "settled") and first(rest) in ("in", "out"):
        town = places.place_after(rest, frozenset(["in", "of"]))
        if may_be_place(town):
            return places.settle(clause, town, moved=clause.marks_change)
        return claim(clause, "home", rest) if has_capital(rest) or clause.is_volunteered else []
    if opening == "from":
        return claim(clause, "comes_from", rest)
    if opening == "employed" and rest:
        by = work.employer_in(rest, frozenset(["by", "with"]))
        return work.employer(clause, by) + work.employment(clause, rest)
    if opening in ("married", "engaged") and first(rest) == "to":
        is_figure = head(rest[1:]) in ("job", "work", "idea")
        return (
            []
            if is_figure
            else literal(clause, "marital_status", opening) + partner(clause, rest[1:])
        )
    if opening == "back" and first(rest) == "in":
        return _whereabouts(clause, rest)
    if opening in ("called", "named"):
        return naming(clause, rest)
    return _whereabouts(clause, words) if opening in lexicon.PREPOSITIONS - {"of"} else None


def partner(clause: Clause, who: Words) -> list[Claim]:
    """ "A nurse" or "my best friend" may describe the one who is known by name."""
    is_described = first(who) in ("a", "an", "my", "the") and not has_any(who, {"called", "named"})
    return claim(clause, "partner_is" if is_described else "partner", who)


def _whereabouts(clause: Clause, words: Words) -> list[Claim]:
    """Read "in college" or "on Postgres". "In Rome" is a home only beside talk of homes."""
    opening, rest = first(words), words[1:]
    is_named = has_capital(core(rest)) or _is_next_firm(clause, rest)
    if opening in ("at", "with") and is_named:
        is_new_job = clause.marks_change and has_any(clause.sentence, work.OF_WORK)
        is_old_job = opening == "at" and clause.has("been") and clause.says(_TENURES)
        return work.employer(clause, rest) if is_new_job or is_old_job or clause.ended else []
    if text_of(words).lower() in _OUT_OF_WORK:
        return _jobless(clause, words)
    if opening == "off" and clause.affirmed and is_concrete(rest):
        return endings(["uses", "takes"], rest)
    if opening == "on" and has_any(core(rest), lexicon.SOFTWARE):
        return claim_each(clause, "uses", rest)
    if opening in ("in", "on") and head(rest) in _MEMBERSHIPS:
        return claim(clause, "is", words)
    of_homes = any(word.verb in ("live", "move") for word in clause.sentence)
    town = places.place_after(words, frozenset(["in"]))
    if opening == "in" and clause.ended and is_known_place(town):
        return endings(places.RESIDENCE, town)
    if opening == "over" and clause.affirmed and len(rest) == 1 and not rest[0].is_number:
        return endings(["likes"], rest)
    has_settled = (of_homes and clause.marks_change) or (clause.affirmed and clause.has("for good"))
    if opening == "in" and has_settled and is_known_place(town):
        return places.settle(clause, town, moved=True)
    return []


def _is_next_firm(clause: Clause, name: Words) -> bool:
    """Spot a name without its capital, after "I quit Halvorsen"."""
    left = after(clause.sentence[: clause.subject.words[0].at], {"quit"})
    if len(name) != 1 or not left or left[0].is_gerund or left[0].tag == "DT":
        return False
    is_firm_like = is_coined(name[0]) and not is_given_name(first(name))
    return is_firm_like or first(name) in lexicon.LARGE_FIRMS


def naming(clause: Clause, name: Words) -> list[Claim]:
    """File a name. One has several dogs or sons, so theirs says which one the speaker has."""
    name = trim(contrast(name)[0])[:6]
    given = text_of(name) if _may_be_name(name) else ""
    if clause.subject.relation and given:
        owned = named_relation(clause.subject.relation.partition(" named ")[0], given)
        return [replace(each, of_speaker=True) for each in literal(clause, "has", owned)]
    return literal(clause, "name", given)


def _may_be_name(words: Words) -> bool:
    """Tell "ilse" from "hard to spell" and "on the lease"."""
    if not words or words[0].is_capitalised:
        return bool(words)
    is_remark = has_any(words, lexicon.PREPOSITIONS | lexicon.MOODS - {"happy", "lucky"})
    return not is_remark and words[0].tag not in ("DT", "VBN", "VBG")


def _complement(clause: Clause, words: Words) -> list[Claim]:
    if first(words) == "of":  # What is left of "somewhat of a".
        words = words[1:] or words
    if first(words) in ("kind", "sort", "more", "much") and first(words[1:]) == "of":
        words = words[2:] or words
    whole = _relational(clause, words) or _located(clause, words)
    if whole is not None:
        return whole
    if words[0].is_number or (len(words) > 1 and words[1].is_number and words[0].tag != "DT"):
        return _measure(clause, words)
    if first(words) in ("a", "an", "the", "my") or head(words) in _ROLES:
        return _role(clause, words)
    if lowered(words[:2]) == ["part", "of"]:
        return claim(clause, "belongs_to", words[2:])
    is_noun = first(words[1:]) == "of" or (len(words) == 1 and words[0].tag == "NNS")
    if clause.is_terse and is_noun and not clause.is_joint and base_form(words[0].lower, "noun"):
        return _role(clause, words)
    return _trait(clause, words)


def _measure(clause: Clause, words: Words) -> list[Claim]:
    said = lowered(words)
    if has_any(words, _LENGTHS) or "'" in text_of(words):
        return [] if has_any(words, {"away", "from"}) else literal(clause, "height", text_of(words))
    if has_any(words, {"pound", "lb", "lbs", "kg", "kilo"}) and len(words) <= 3:
        is_total = words[-1].lower not in ("overweight", "lighter", "heavier", "down", "up")
        return literal(clause, "weight" if is_total else "is", text_of(words))
    if len(words) == 2 and all(word.text.isdigit() for word in words):
        return literal(clause, "height", text_of(words))
    if "old" in said or all(word.is_number or word.text == "-" for word in words):
        if clause.says(_NOT_YET):
            return []
        # "29" restates "29 years old".
        age = text_of(cut(words, {"year", "years", "yrs"})[0])
        return literal(clause, "age", age) if age != "one" and not set(age) & set("/:$") else []
    if said[:2] == ["one", "of"] or "pregnant" in said or "sober" in said:
        return claim(clause, "is", words)
    return []


def _role(clause: Clause, words: Words) -> list[Claim]:
    """Read a noun phrase: "a nurse at St Mary's", "a jazz fan", "a vegetarian"."""
    words = [word for word in words if word.lower != "now"]
    noun = head(words)
    if has_any(words[:2], {"bit", "little", "tad"}) and first(words[2:]) != "of":
        return _trait(clause, words[2:])
    if noun == "bit":
        return _role(clause, words[3:]) if words[3:] else []
    if noun in lexicon.MOODS:
        return []
    if noun in lexicon.TIME_UNITS or (first(words) == "my" and noun not in lexicon.RELATIONS):
        return []
    if noun in lexicon.DIETS:
        return _diet(clause, noun)
    if noun in _FANS:
        liked = [word for word in core(words)[:-1] if word.lower not in _DEGREES]
        return claim(clause, "likes", liked)
    role, place = cut(words, work.AT)
    if has_any(role, {"who", "that"}):
        role, place = core(words) if _is_job(words) else words, []
    if noun in lexicon.STUDENTS and first(place) == "at":
        return claim(clause, "is", role) + schooling.school(clause, place[1:])
    person, home = cut(role, {"living", "based"})
    role, home = (person, home) if first(home[1:]) in lexicon.PREPOSITIONS else (role, [])
    found = places.residence(clause, home[1:]) if home and clause.affirmed else []
    if _is_job(words):
        name = work.employer_in(place)
        if first(place) == "for" and not (has_capital(name) or first(name) in ("a", "an")):
            name, role = [], words
        named = work.employer(clause, name) if clause.affirmed else []
        return work.roles(clause, role) + named + found
    if first(words) == "the" and len(core(words)) == len(words) and len(words) > 2:
        return claim(clause, "is", words) if words[1].tag == "JJS" else []
    ended = endings(["works_as"], words) if clause.ended else []
    return claim(clause, "is", role if home else words) + ended + found


def _diet(clause: Clause, diet: str) -> list[Claim]:
    """What one is "at restaurants" or "when I travel" is not one's diet."""
    is_at_times = clause.adds and not clause.says(word_set("also too well"))
    is_at_places = has_any(cut(clause.tail, ["at"])[1][:2], _MEALTIMES)
    return [] if is_at_times or is_at_places else literal(clause, "diet", diet)


def _is_job(words: Words) -> bool:
    """A bus driver is a job, a careful driver is not."""
    noun = core(words)
    if has_any(noun, {"professional", "freelance"}):
        return True
    is_described = len(noun) > 1 and noun[-2].tag == "JJ" and head(words) in _ALSO_AMATEUR
    is_described |= len(noun) > 1 and noun[-2].lower in _PRAISE
    return head(words) in lexicon.OCCUPATIONS and not is_described


def _trait(clause: Clause, words: Words) -> list[Claim]:
    """Read an adjective, or a name."""
    words = trim(words)
    if not words:
        return []
    last = core(words)[-1].lower
    if last in lexicon.DIETS:
        return _diet(clause, last)
    if last in _STATUSES and not after(words, ["in", "from"]):
        alone = clause.affirmed and last in ("single", "divorced", "widowed")
        family = after(words, ["with"])
        found = literal(clause, "marital_status", last)
        if family:
            is_family = clause.affirmed and head(family) in lexicon.RELATIONS
            return found + claim(clause, "has", family) if is_family else []
        return (unpartnered() if alone else []) + found
    if last in _OUT_OF_WORK or (
        clause.marks_change and last == "employed" and first(words) == "self"
    ):
        return _jobless(clause, words)
    if _is_name(words) and words == trim(clause.tail):
        return _identity(clause, words)
    if last in lexicon.LASTING or (last == "free" and len(words) > 1):
        return claim(clause, "is", words)
    if first(words[1:]) == "with" and has_any(words, lexicon.LOOKS):
        return _trait(clause, words[:1]) + claim_each(clause, "has", words[2:])
    is_plain = len(core(words)) == len(words) <= 3 and words[-1].tag in ("JJ", "NN", "NNP")
    if not is_plain or last.endswith(("ed", "ing", "iest")) or has_any(words, lexicon.MOODS):
        return []
    is_lasting = clause.affirmed and clause.is_terse and first(words) not in ("more", "less")
    return claim(clause, "is", words) if is_lasting or clause.ended else []


def unpartnered() -> list[Claim]:
    known_as = [Claim("has", each, ended=True) for each in lexicon.PARTNERS]
    return end_all("partner", "partner_is") + known_as


def _jobless(clause: Clause, words: Words) -> list[Claim]:
    ended = end_all(*work.MAIN_JOB) if clause.affirmed else []
    return ended + literal(clause, "is", text_of(words))


def _identity(clause: Clause, name: Words) -> list[Claim]:
    """Read "I'm Ilse", "my dog is Rex" and "my manager is Priya"."""
    relation = clause.subject.relation
    if relation in ("boss", "manager"):
        return [replace(each, of_speaker=True) for each in claim(clause, "current_manager", name)]
    if first(clause.subject.words) in ("he", "she") and relation not in lexicon.PETS:
        return []
    is_word = is_english(name[0].lower) and not is_given_name(name[0].lower)
    is_own = clause.subject.who is Who.SPEAKER and not is_word
    return naming(clause, name) if relation or is_own else []


def _is_name(words: Words) -> bool:
    """Tell "I'm Ilse" from "I'm Dutch" and "I'm OK"."""
    last = words[-1].lower
    is_people = base_form(last, "adj") and (last.endswith(_PEOPLES) or words[-1].tag == "JJ")
    is_title_case = all(word.text.istitle() for word in words)
    return len(words) <= 2 and is_title_case and not is_people and last not in lexicon.MOODS
