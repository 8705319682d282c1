"""English word lists. Text in other languages is searched without them."""

from itertools import dropwhile

from pg_memory_engine.text import word_set

FIRST_PERSON = word_set("i me my mine myself we us our ours ourselves im ive")

STOP_WORDS = FIRST_PERSON | word_set("""
    a an the this that these those some any each both such other
    you your yours yourself yourselves u ur
    he him his himself she her hers herself it its itself they them their theirs themselves
    am is are was were be been being do does did doing done have has had having
    can could will would shall should might must
    what which who whom whose when where why how
    and or but if so as than then because while nor not no
    of in on at to for from by with about into onto over under up down out off through
    during before after between again there here very too just also only
    """)

# They put the question, and are seldom in the answer. Rare in talk, they would count for a lot.
FRAME_WORDS = word_set("""
    many much long often ago kind kinds type types sort likely please ever
    mention mentioned say said tell told discuss discussed remind remember recall wondering
    conversation conversations chat previous previously earlier
    """)

PAST_MARKERS = word_set("""
    was were had did been ago yesterday last recently lately just since earlier already finally
    """)

_LEAD_INS = word_set("and but so ok okay oh hey wait also btw anyway")
_QUESTION_WORDS = word_set("what whats which who whos when whens where wheres why how hows")
_AUXILIARIES = word_set("do does did are r is was were have has can could will would should")
_SUBJECTS = word_set("i we he she they anyone anybody")
_INVERTED_SUBJECTS = _SUBJECTS | word_set("you u ur your there")


def opens_as_question(words: list[str]) -> bool:
    """Whether a message starts like "whats the code" or "did u eat", and not "when i was ten"."""
    first, second, *_ = *dropwhile(_LEAD_INS.__contains__, words[:4]), "", ""
    if first in _QUESTION_WORDS:
        return second not in _SUBJECTS
    return first in _AUXILIARIES and second in _INVERTED_SUBJECTS


# Inflections that a suffix stemmer cannot undo. Forms that are more often another word
# ("bit", "rose", "ground", "lay") are left out.
_FAMILIES = word_set("""
    become/became begin/began/begun bite/bitten blow/blew/blown break/broke/broken bring/brought
    build/built burn/burnt buy/bought catch/caught choose/chose/chosen come/came deal/dealt dig/dug
    draw/drew/drawn dream/dreamt drink/drank/drunk drive/drove/driven eat/ate/eaten fall/fell/fallen
    feed/fed feel/felt fight/fought find/found fly/flew/flown forget/forgot/forgotten
    freeze/froze/frozen get/got/gotten give/gave/given go/went/gone/goes grow/grew/grown hang/hung
    hear/heard hide/hid/hidden hold/held keep/kept know/knew/known lead/led learn/learnt leave/left
    lend/lent lose/lost make/made mean/meant meet/met pay/paid ride/rode/ridden run/ran say/said
    see/saw/seen seek/sought sell/sold send/sent shoot/shot show/shown sing/sang/sung sit/sat
    sleep/slept speak/spoke/spoken spend/spent stand/stood steal/stole/stolen swim/swam/swum
    take/took/taken teach/taught tell/told think/thought throw/threw/thrown understand/understood
    wake/woke/woken wear/wore/worn win/won write/wrote/written child/children foot/feet man/men
    mouse/mice tooth/teeth wife/wives woman/women favorite/favourite/favourites/fave/fav
    color/colour/colours
    """)
BASE_FORMS = {
    form: base for base, *forms in (family.split("/") for family in _FAMILIES) for form in forms
}
