"""Read what happened or is planned."""

from .. import lexicon
from ..claims import Claim
from ..clauses import Clause
from ..lexicon import word_set
from ..parsing import Words
from ..phrases import cut, first, has_any, has_capital, head, shortened, text_of, trim
from ..subjects import Who
from ..timing import is_long_ago
from ..verbs import Tense
from ..worth import is_concrete, is_informative

_RECENT = word_set("just recently finally lately")
_PARTICLES = word_set("up out off back away")
_PLANNING = word_set("plan schedule book organize organise host")
# What ran or failed a minute ago is the work of the conversation, not something to remember.
_TRANSIENT = word_set(
    """try ask check notice realize realise mean forget decide feel wonder look talk use mention
    explain let"""
)
_ERAS = word_set("school college university years once")
_FATES = word_set("die divorce separate emigrate remarry")
_HAPPENINGS = word_set(
    """setback milestone moment incident encounter conversation chat time spot thing experience snag
    breakthrough realization realisation"""
)


def read_event(clause: Clause, *, dated: bool, changed: bool) -> list[Claim]:
    """Return the event that a clause tells of, if something makes it stand out.

    That is a date, a name, a change in what holds, or a verb that is seldom used of trifles.
    """
    verb, tail = clause.group[-1], trim(clause.tail)
    is_idle = verb.verb in lexicon.IDLE_VERBS or verb.verb in _TRANSIENT
    if clause.negated or (is_idle and not (dated and verb.verb in ("see", "try"))):
        return []
    if not changed and _is_vague(clause, tail):
        return []
    if verb.verb == "be" and not changed and not _was_somewhere(clause):
        return []
    predicate = "was" if verb.verb == "be" and verb.lower != "been" else verb.lower
    if first(tail) in _PARTICLES:
        predicate, tail = f"{predicate}_{tail[0].lower}", tail[1:]
    tail = shortened(trim(tail))
    named = any(word.is_capitalised for word in tail)
    if clause.tense in (Tense.FUTURE, Tense.PROGRESSIVE, Tense.PRESENT) and not clause.ended:
        is_planned = verb.verb in _PLANNING and (named or head(tail) in lexicon.OCCASIONS)
        notable = dated or is_planned or (verb.verb in lexicon.MILESTONES and named)
        notable = notable and not clause.has("been")
    else:
        notable = dated or named or changed or clause.says(_RECENT)
        notable = notable or verb.verb in lexicon.MILESTONES or _is_life_story(clause)
    bare = tail[1:] if first(tail) in lexicon.PREPOSITIONS - {"to"} or named else tail
    is_whole = (changed or verb.verb in _FATES) and not cut(tail, ["when"])[0]
    is_whole &= changed or clause.subject.who is not Who.SPEAKER
    if not notable or not (is_whole or is_informative(bare or tail)):
        return []
    return [Claim(predicate, text_of(tail) or predicate.replace("_", " "), is_event=True)]


def read_former(clause: Clause) -> list[Claim]:
    """Keep "I used to keep bees" as an event, which affirms nothing about the present."""
    tail = shortened(trim(clause.tail))
    is_notable = clause.is_former and (clause.is_volunteered or is_concrete(tail))
    is_clear = is_informative(tail) if tail else clause.verb in lexicon.LASTING_ACTIVITIES
    if not (is_notable and is_clear) or clause.verb in lexicon.IDLE_VERBS:
        return []
    return [Claim("used_to", text_of([clause.group[-1], *tail]), is_event=True)]


def _is_vague(clause: Clause, tail: Words) -> bool:
    """Spot a feeling, a backdrop, and "I had a setback", which leaves the news to what follows."""
    if clause.verb in lexicon.STATIVE - {"be", "have"} or first(tail[-1:]) == "me":
        return True
    if clause.group[0].is_gerund or (clause.tense is Tense.PAST and clause.group[-1].is_gerund):
        return True
    return head(tail) in _HAPPENINGS and not has_capital(tail)


def _is_life_story(clause: Clause) -> bool:
    """Spot "I played football in college" and "I was a sailor", offered for their own sake."""
    opening = first(clause.tail)
    is_era = is_long_ago(clause) or has_any(clause.tail, _ERAS)
    is_post = clause.verb == "work" and opening in ("as", "at", "for", "in")
    is_role = opening in ("a", "an") or has_any(clause.tail, lexicon.GROUPS)
    is_record = clause.verb == "be" and (is_role or clause.has("been to"))
    return clause.is_volunteered and (is_era or is_post or is_record)


def _was_somewhere(clause: Clause) -> bool:
    is_place = first(clause.tail) in ("in", "at", "to", "a", "an")
    return is_place and not has_any(clause.tail, lexicon.MOODS | {"bit", "little", "touch"})
