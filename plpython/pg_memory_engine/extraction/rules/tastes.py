"""What somebody likes, dislikes and prefers."""

from dataclasses import replace

from .. import lexicon
from ..claims import Claim, claim, claim_each, contrast, endings, literal
from ..clauses import Clause
from ..lexicon import word_set
from ..model import is_english
from ..parsing import Words
from ..phrases import core, cut, first, has_any, head, lowered, text_of, trim

# What "the" does not tie to the conversation: "I love the beach".
_PASTIMES = word_set(
    """beach ocean sea outdoors mountain rain snow sun sunshine summer winter spring fall autumn
    cold heat water wood forest park gym movie cinema theater theatre opera ballet art blues color
    colour smell taste sound city country countryside desert lake library zoo mall guitar piano
    violin drum holiday weather dark night star band show book series game news internet
    occasional"""
)
_ORDINALS = word_set("first second third last other")
_PURSUITS = lexicon.LASTING_ACTIVITIES | word_set("read travel watch listen shop walk camp hunt")
_LEISURE = word_set("spare free weekend fun hobby relax")
_AFTERTHOUGHT = word_set("also too")
_SINGLING_OUT = word_set("especially particularly")
_PLEASING = word_set("fascinating relaxing fun therapeutic calming")
_EMPHASIS = word_set("new current absolute all time - very personal most")


def like(clause: Clause, tail: Words) -> list[Claim]:
    if _is_style(tail):
        return literal(clause, "likes", text_of(tail))
    if clause.is_volunteered and (plain := _plainly_said(tail)):
        return literal(clause, "likes", text_of(plain))
    if _is_remark(clause, tail) or _is_detail(clause, tail):
        return []
    found = claim_each(clause, "likes", tail)
    return [each for each in found if not _is_remark(clause, each.words)]


def _is_style(words: Words) -> bool:
    """Spot how somebody wants to be answered: "short explanations"."""
    noun = core(words)
    is_plural = len(noun) > 1 and noun[-1].tag == "NNS" and noun[0].tag in ("JJ", "VBN", "NN")
    is_pick = has_any(words, {"other", "both", "new", "you", "your", "and"})
    return is_plural and len(words) <= 6 and head(words) in lexicon.TALK and not is_pick


def _plainly_said(tail: Words) -> Words:
    """Return a taste whose words would be too vague amid other talk: "it when it rains"."""
    if lowered(tail[:3]) == ["it", "when", "it"]:
        return tail[1:] if len(tail) <= 5 and not has_any(tail, {"works"}) else []
    return tail if lowered(tail[-2:]) == ["new", "things"] and len(tail) <= 4 else []


def _is_detail(clause: Clause, tail: Words) -> bool:
    """Amid other talk, "I like to add herbs" tells how the thing under discussion is done."""
    if clause.verb != "like" or first(tail) != "to" or not (clause.affirmed and clause.is_cased):
        return False
    is_amid = len(clause.sentence) - len(clause.words) > 1 or clause.subject.words[0].at > 0
    is_pastime = any(word.verb in _PURSUITS for word in tail[1:2])
    return (is_amid or clause.says(_AFTERTHOUGHT)) and not is_pastime and not clause.says(_LEISURE)


def _is_remark(clause: Clause, words: Words) -> bool:
    """Spot a verdict on something that the conversation has just offered."""
    is_numbered = first(words) in ("number", "#") or has_any(words, {"option", "suggestion"})
    if is_numbered or has_any(words[-1:], {"idea"}):
        return True
    if _is_pick(clause, words):
        return True
    may_be_name = not clause.is_cased and clause.is_terse and not has_any(words, _ORDINALS)
    return first(words) == "the" and not (may_be_name or _is_general(words))


def _is_pick(clause: Clause, words: Words) -> bool:
    """Tell "I especially like the Harbour Quiz", one on offer, from a band or a pastime."""
    if clause.verb == "like" and first(clause.tail) == '"' and len(words) > 3:
        return True
    is_listed = not clause.is_volunteered and clause.has("and the") and len(core(words)) > 2
    if first(words) != "the" or not (is_listed or clause.says(_SINGLING_OUT)):
        return False
    name = cut(core(words), ["and"])[0]
    return not (name[-1].lower.endswith("s") or has_any(name, _PASTIMES))


def _is_general(words: Words) -> bool:
    """Tell "the beach" and "the Beatles" from "the layout", which praises what was just shown."""
    if lowered(words[1:3]) == ["sound", "of"]:
        sources = [word for word in words[3:] if not word.is_capitalised]
        return has_any(sources, _PASTIMES | {"wave", "thunder", "bird", "music", "silence"})
    if has_any(core(words)[-1:], {"style", "theme", "design", "look", "version"}):
        return False
    words = cut(core(words), ["and"])[0]
    noun = words[-1]
    is_name = (
        noun.is_capitalised
        or words[0].is_capitalised
        or noun.tag.startswith("NNP")
        or not is_english(noun.lower)
    )
    is_pastime = has_any(words[:2], _PASTIMES) and not has_any(words, {"'s"})
    return is_name or is_pastime or (len(words) == 3 and noun.noun in _PASTIMES)


def dislike(clause: Clause, tail: Words) -> list[Claim]:
    """A dislike is a liking, denied. "I don't hate it" is neither."""
    return [] if not clause.affirmed else like(replace(clause, negated=True), tail)


def stand(clause: Clause, tail: Words) -> list[Claim]:
    return [] if clause.affirmed else like(replace(clause, negated=True, ended=False), tail)


def find(clause: Clause, tail: Words) -> list[Claim]:
    is_liked = clause.is_terse and first(tail[-1:]) in _PLEASING
    return like(clause, tail[:-1]) if is_liked else []


def prefer(clause: Clause, tail: Words) -> list[Claim]:
    chosen, other = cut(tail, {"over", "than"} if first(tail) == "to" else {"over", "than", "to"})
    if first(other) == "to" and other[-1:] != other and other[1].tag == "VB":
        chosen, other = tail, []
    if not other and _is_remark(clause, chosen):
        return []
    style = literal(clause, "prefers", text_of(chosen)) if _is_style(chosen) else []
    found = endings(["prefers"], other[1:]) + (style or claim_each(clause, "prefers", chosen))
    if clause.marks_change and found:
        # "I prefer light mode now" replaces the other kind of mode.
        return [Claim("prefers", head(chosen), ended=True), *found]
    return found


def favourite(clause: Clause, owned: Words, value: Words) -> list[Claim]:
    """Read "favourite band" and its value. Only the one favourite of a kind replaces another."""
    before, rest = cut(owned, lexicon.FAVOURITES)
    kind = [word for word in trim(rest[1:]) if word.lower not in _EMPHASIS]
    if has_any(before, {"least"}):
        return claim_each(replace(clause, negated=True), "likes", value)
    if has_any(kind, {"part", "bit", "aspect", "moment", "memory"}):
        return []
    if head(kind) in ("kind", "type", "sort", "style", "genre", "form") and len(kind) > 2:
        kind = kind[2:]
    is_vague = head(kind) in ("", "thing", "one") or len(kind) > 5
    is_one_of_several = has_any(before, {"second", "other"}) or clause.has("one of")
    if is_vague or is_one_of_several or core(kind)[-1].tag == "NNS":
        return claim_each(clause, "likes", value)
    name = "_".join(word.lower for word in kind if not word.is_mark).replace("colour", "color")
    chosen = contrast(value)[0]
    # A title may be made of any words: "let it be".
    is_title = clause.is_terse and head(kind) in ("song", "movie", "film", "show", "book", "album")
    return claim(clause, f"favourite_{name}", chosen) or literal(
        clause, f"favourite_{name}", text_of(chosen) if is_title and chosen[1:] else ""
    )
