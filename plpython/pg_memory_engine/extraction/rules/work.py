"""Where somebody works, and as what."""

from .. import lexicon
from ..claims import Claim, claim, claim_each, contrast, end_all, endings
from ..clauses import Clause
from ..given_names import is_given_name
from ..lexicon import word_set
from ..model import is_english
from ..parsing import Word, Words
from ..phrases import after, core, cut, first, has_any, has_capital, head, trim
from ..place_names import is_famous_place
from . import places, schooling

# The main employer, by its name and by what it is: "Halvorsen" may well be "a shipping company".
MAIN_JOB = ("works_at", "workplace")
EMPLOYERS = (*MAIN_JOB, "also_works_at", "works_part_time_at", "works_under")
POSTS = (*EMPLOYERS, *schooling.SCHOOLING, "belongs_to")
AT = word_set("at for")
JOBS = word_set("job position role gig post offer internship career")
OF_WORK = word_set("job work employer hired quit left resigned career company salary")

_AFTER_EMPLOYER = AT | word_set("as on with where doing since , during from")
_NOT_EMPLOYERS = lexicon.TIME_UNITS | word_set(
    """home noon dawn midnight desk computer laptop table pace speed myself fun money free living
    time wage tip peanut least best am pm o'clock moment boss manager client branch headquarters
    counter reception promotion raise bonus reward goal cause change exam degree"""
)
_NOT_THE_MAIN_JOB = word_set("old former previous last first second side weekend summer part had")
_NOT_FIRMS = word_set(
    """instagram facebook twitter tiktok linkedin reddit youtube twitch tinder bumble hinge strava
    goodreads duolingo meetup netflix bluesky mastodon toastmasters rotary scouts mensa crossfit
    watchers anonymous ymca parkrun fitness guild chorus orchestra forum community party"""
)
_FIRMS = word_set(
    """company firm startup agency inc inc. ltd llc llp plc gmbh corp corporation co lab bank system
    software technology tech industry consulting logistics airline hospital clinic analytics
    capital partner solution robotics freight energy insurance motor pharma venture holding
    engineering dynamics media studio"""
)
_PASTIME_PLACES = word_set("gym pool dojo club beginning bottom top")
_UNITS = word_set("team department division org unit")
_TITLES = word_set("mr mrs ms dr prof mr. mrs. ms. dr. prof. professor doctor")


def employment(clause: Clause, words: Words) -> list[Claim]:
    """Read "at Pinecrest as a chemist", in either order."""
    words, rejected = contrast(words)
    role = after(words, ["as"], AT | {"since"})
    return endings(EMPLOYERS, rejected) + roles(clause, role) + employer(clause, employer_in(words))


def employer_in(words: Words, markers: frozenset[str] = AT) -> Words:
    """Return the first phrase after "at" or "for" that can be an employer."""
    purpose = next(
        (at for at, word in enumerate(words) if word.tag == "TO" and word.dep == "aux"), None
    )
    words = words[:purpose]
    while words := cut(words, markers)[1]:
        name = after(words, markers, _AFTER_EMPLOYER)
        if name and _may_employ(name):
            return name
        words = words[1:]
    return []


def _may_employ(words: Words) -> bool:
    """Rule out "at night", "at nine", "at the Leeds office" and "for my exams"."""
    noun = head(words)
    if words[0].tag == "VBG" and not words[0].is_capitalised and is_english(words[0].lower):
        return False
    is_institution = noun == "home" and first(words) == "a"
    if noun in _NOT_EMPLOYERS and not (is_institution or core(words)[-1].is_capitalised):
        return False
    is_unit = noun in _UNITS and first(words) in ("the", "my", "our")
    if is_unit or has_any(words, {"boss", "manager"}):
        return False
    if noun == "office" and first(words) in ("the", "our", "my"):
        return has_any(words, {"post", "tax", "patent"})
    if first(words) in ("my", "our"):
        return has_any(words, lexicon.RELATIONS | {"company", "business", "local"})
    return noun not in lexicon.WEEKDAYS and (has_capital(words) or not words[0].is_number)


def employer(clause: Clause, name: Words, *, is_new: bool = False) -> list[Claim]:
    """File an employer. A side job, a boss or a description does not replace the main one."""
    if clause.ended:
        return endings(EMPLOYERS, name)
    if name and clause.sentence[name[0].at - 1].lower == "for" and is_person(name):
        return claim(clause, "works_under", name)
    if clause.adds:
        is_part_time = clause.says(word_set("part")) and clause.says(word_set("time"))
        return claim(clause, "works_part_time_at" if is_part_time else "also_works_at", name)
    is_new = is_new or clause.marks_change or clause.has("new job")
    if first(name) in ("a", "an") and not has_any(name, {"called", "named"}):
        found, outdated = claim(clause, "workplace", name), ["works_at"] if is_new else []
    else:
        found, outdated = claim(clause, "works_at", name), ["workplace"]
    return end_all(*outdated) + found if found and clause.affirmed else found


def is_person(name: Words) -> bool:
    """Tell "Priya" and "Dr. Okafor" from "Siemens" and "Martin Engineering"."""
    if first(name) in _TITLES:
        return True
    is_bare = len(core(name)) <= 2 and all(word.tag != "POS" for word in name)
    return (
        is_bare and not has_any(name, _FIRMS | lexicon.LARGE_FIRMS) and is_given_name(first(name))
    )


def is_firm(clause: Clause, name: Words) -> bool:
    """Tell whether a name that one joins or starts at is an employer's, and not a club's."""
    if not name or has_any(core(name), lexicon.GROUPS | lexicon.SCHOOLS | _NOT_FIRMS):
        return False
    is_named = has_capital(core(name)) or not clause.is_cased
    is_evident = has_any(core(name)[-1:], _FIRMS | lexicon.LARGE_FIRMS) and first(name) != "the"
    return is_named and (
        is_evident or has_any(clause.sentence, OF_WORK - {"work"}) or clause.has("first day")
    )


def roles(clause: Clause, words: Words) -> list[Claim]:
    """File job titles. People have several, so only a stated change ends the earlier ones."""
    is_post = len(words) > 2 and words[-1].noun in JOBS and words[-2].noun in lexicon.OCCUPATIONS
    found = claim_each(clause, "works_as", words[:-1] if is_post else words)
    if clause.ended:
        return found + endings(["is"], words)
    is_change = clause.marks_change and not clause.says(lexicon.GROUPS - {"team"})
    return end_all("works_as") + found if found and is_change else found


def hired(clause: Clause, tail: Words) -> list[Claim]:
    """Read the rest of "I got a job", "I was hired" or "I started"."""
    name = employer_in(tail, AT | {"with", "by", "from"})
    if head(name) in lexicon.RELATIONS:
        return []
    if schooling.is_school(name) and head(tail) not in JOBS:
        return schooling.school(clause, name)
    if first(tail) == "at" and clause.verb != "be" and name and name[-1].is_number:
        return []  # "I started at Level Two."
    if first(tail) == "at" and has_any(name, _PASTIME_PLACES) and not has_any(tail, {"as"}):
        return []
    titles = roles(clause, after(tail, ["as"], AT))
    is_change = bool(titles) and clause.has("new job") and not clause.adds
    return (end_all("works_as") if is_change else []) + titles + employer(clause, name, is_new=True)


def join(clause: Clause, tail: Words) -> list[Claim]:
    """People join far more than firms, so an employer needs a sign of being one."""
    name, role = trim(cut(tail, {"as", "and", "that", "to"})[0]), after(tail, ["as"])
    is_club = has_any(core(name), lexicon.GROUPS | _NOT_FIRMS)
    if not name or has_any(core(name), lexicon.OCCASIONS | lexicon.RELATIONS):
        return []
    is_named = has_capital(core(name)) or name[0].tag not in ("DT", "PRP$", "PRP")
    if head(role) in lexicon.OCCUPATIONS | {"head", "vp", "chief"} and not has_any(
        role, {"volunteer", "guest"}
    ):
        employs = (is_named and head(name) not in lexicon.GROUPS) or head(name) in _FIRMS
        return roles(clause, role) + (employer(clause, name, is_new=True) if employs else [])
    is_bare_name = all(word.is_capitalised or word.is_mark for word in name)
    if is_firm(clause, name) or (
        first(name) == "a" and head(name) in ("company", "startup", "firm")
    ):
        return employer(clause, name, is_new=True)
    is_club &= core(name)[-1].tag != "NNS" or has_capital(name)  # "Clubs" does not say which.
    return claim(clause, "belongs_to", name) if is_club or is_bare_name else []


def leave(clause: Clause, tail: Words) -> list[Claim]:
    """Read a departure. People leave towns for a week and offices for the night."""
    tail = tail[1:] if first(tail) in ("from", "at", "by") else tail
    if head(tail) in JOBS:
        name, role = employer_in(tail, AT | {"with"}), after(tail, ["as"], AT)
        named = endings(EMPLOYERS, name) + endings(["works_as"], role)
        return named or ([] if has_any(tail, _NOT_THE_MAIN_JOB) else end_all(*MAIN_JOB))
    if clause.verb == "resign" and not tail:
        return end_all(*MAIN_JOB)
    if clause.has("for good") or clause.has("permanently"):
        return endings([*POSTS, *places.RESIDENCE], core(tail))
    is_daily = has_any(tail, {"early", "late", "at", "around"}) or clause.has("morning")
    if clause.verb == "leave" and is_daily:
        return []
    return places.leave_for(clause, tail) or endings(POSTS, core(tail)) + _successor(clause, tail)


def _successor(clause: Clause, tail: Words) -> list[Claim]:
    """Read the rest of "left Halvorsen for Pinecrest" and "left Halvorsen to join Pinecrest"."""
    name = after(tail, {"for", "join"}, _AFTER_EMPLOYER)
    is_name = bool(name) and all(word.is_capitalised for word in core(tail) + name)
    is_elsewhere = is_name and (is_famous_place(name) or is_famous_place(core(tail)))
    is_next = (
        is_name
        and not is_elsewhere
        and not has_any(core(tail) + name, _NOT_FIRMS | lexicon.SOFTWARE - lexicon.LARGE_FIRMS)
    )
    return employer(clause, name, is_new=True) if is_next else []


def retire(clause: Clause, tail: Words) -> list[Claim]:
    """Read "I retired", which is not "we retired Jenkins" or "I retired to my room"."""
    if tail and first(tail) not in lexicon.PREPOSITIONS:
        return endings(["uses"], tail)
    ended = leave(clause, tail) if first(tail) == "from" else end_all(*MAIN_JOB, "works_as")
    if first(tail) == "from" and len(tail) == 2 and tail[1].is_gerund:
        ended += _end_trade(tail[1])
    return [*ended, Claim("is", "retired")] if first(tail) != "to" else []


def _end_trade(activity: Word) -> list[Claim]:
    """End "a nurse" for "nursing", and "a teacher" and what was taught for "teaching"."""
    stem = activity.lower.removesuffix("ing")
    titles = lexicon.OCCUPATIONS & {stem + ending for ending in ("", "e", "er", "or", "ant")}
    ended = [Claim("works_as", title, ended=True) for title in sorted(titles)]
    return ended + (end_all("teaches") if activity.verb == "teach" else [])
