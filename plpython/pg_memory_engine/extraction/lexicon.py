"""Classes of English words that several rules share. Nouns are singular, verbs in base form."""

from ..periods import MONTH_NAMES, WEEKDAY_NAMES
from ..text import word_set as word_set


def phrase_set(text: str) -> frozenset[str]:
    """Return the set of the phrases in a text, which commas separate."""
    return frozenset(" ".join(phrase.split()) for phrase in text.split(","))


def by_phrase(**predicates: str) -> dict[str, str]:
    """Map each phrase to the predicate that it is listed under."""
    return {phrase: name for name, text in predicates.items() for phrase in phrase_set(text)}


# Grammar

NEGATIONS = word_set("not n't never no neither")
# Neither a yes nor a no.
SELDOM = word_set("rarely seldom hardly barely")
ADVERBS = SELDOM | (NEGATIONS - {"no"})
ADVERBS |= word_set(
    """absolutely actually all almost already also always basically both certainly completely
    currently definitely especially even eventually ever extremely fairly finally frequently
    generally genuinely happily honestly incredibly just kinda lately literally longer mainly mostly
    nearly normally now nowadays occasionally officially often only originally particularly
    personally pretty primarily probably quite rather really recently regularly seriously simply so
    sometimes somewhat still strictly super then totally truly typically unfortunately usually
    very"""
)
PREPOSITIONS = word_set(
    """about above across after against along among around as at before behind below between by down
    during for from in inside into like near of off on onto out outside over since through
    throughout to toward towards under until up with within without"""
)
QUESTION_OPENERS = word_set(
    "what how why where when who which do does did can could would should will is are am have any"
)
OPEN_ENDED = word_set("how what why where when whatever whether which who that her his their i we")
REASONS = word_set("because since cause cuz given")
CHATTER = word_set(
    """hey hi hello wow oh ah yeah yes yep yup nope thanks thank lol haha hahaha omg btw fyi bye
    congrats sorry please hmm um ugh yay woohoo woah whoa aw aww gonna gotta wanna kinda cheers nah
    yo"""
)
FILLERS = CHATTER | phrase_set(
    """too, though, now, right now, anymore, any more, any longer, these days, lately, recently,
    currently, nowadays, a lot, lots, very much, so much, much, as well, also, myself, tbh,
    actually, really, honestly, by the way, for sure, at all, at the moment, of course, again,
    either, already, still, yet, instead, the most, most, the best, best, in general, as a hobby,
    for a living, for good, of all time, ever, etc, and stuff, personally, here, a bit, more,
    completely, entirely, altogether, finally, always, in particular, more often, more regularly,
    more frequently, for as long, fluently, you know, right, in it, itself,
    a while back"""
)
# The two sides of an "and" that is part of one name.
FIXED_PAIRS = phrase_set(
    """rock roll, mac cheese, macaroni cheese, fish chips, salt vinegar, black white, butter jelly,
    dungeons dragons, r b, arts crafts, track field, bed breakfast, gin tonic, drum bass, rhythm
    blues, sweet sour, spaghetti meatballs, cookies cream, law order, research development, biscuits
    gravy, rice beans"""
)
WEARY_OF = (["tired", "of"], ["bored", "of"], ["bored", "with"], ["sick", "of"])
# Verbs whose past tense looks like their present, and is the likelier reading.
PAST_LIKE_BASE = word_set("quit put cut set hit split hurt sunset let")

# Time

TIME_UNITS = word_set(
    "minute hour day week weekend month year decade while age night morning evening"
)
WEEKDAYS = word_set(WEEKDAY_NAMES)
MONTHS = word_set(MONTH_NAMES)
SEASONS = word_set("spring summer autumn fall winter")
HABITUAL = word_set(
    """always usually often never sometimes regularly constantly every daily weekly weekends
    mornings nights"""
)

# People and things

SOLE_RELATIONS = word_set(
    """mother mom mum mommy mummy mama father dad daddy papa wife husband hubby spouse partner
    girlfriend boyfriend fiance fiancee fiancé fiancée boss manager"""
)
PARTNERS = ("girlfriend", "boyfriend", "partner", "wife", "husband")
DOGS = word_set(
    """dog puppy pup beagle labrador lab retriever poodle terrier bulldog pug husky shepherd collie
    spaniel dachshund corgi greyhound chihuahua"""
)
CATS = word_set("cat kitten kitty tabby")
PETS = DOGS | CATS
PETS |= word_set(
    """pet bird parrot fish goldfish hamster rabbit bunny horse pony turtle tortoise snake lizard
    gecko iguana ferret rat pig chicken goat"""
)
RELATIONS = SOLE_RELATIONS | (PETS - {"lab", "chicken"})
RELATIONS |= word_set(
    """parent sister brother sibling son daughter child kid baby toddler twin grandmother grandma
    granny nana grandfather grandpa granddad grandad grandparent grandson granddaughter grandchild
    grandkid aunt uncle niece nephew cousin stepmother stepmom stepfather stepdad friend buddy
    roommate flatmate housemate neighbor neighbour colleague coworker"""
)
OCCUPATIONS = word_set(
    """accountant actor actress administrator advisor agent analyst architect artist assistant
    attendant attorney auditor author baker banker barber barista bartender biologist bookkeeper
    builder butcher carpenter cashier ceo cfo chef chemist cleaner clerk coach consultant contractor
    cook coordinator counsellor counselor cto dentist designer detective dev developer dietitian
    director doctor driver economist editor electrician engineer entrepreneur executive farmer
    firefighter fireman florist founder freelancer guard guide hairdresser housekeeper illustrator
    inspector instructor intern interpreter janitor journalist judge lawyer lead lecturer librarian
    lifeguard miner painter solicitor barrister cpa salesperson machinist manager marketer mechanic
    midwife musician nanny nurse officer operator optician paralegal paramedic pastor pediatrician
    pharmacist photographer physician physicist physiotherapist pilot planner plumber policeman
    president priest principal producer professor programmer psychiatrist psychologist realtor
    receptionist recruiter reporter representative researcher salesman scientist secretary soldier
    specialist strategist stylist supervisor surgeon tailor teacher technician teller therapist
    trainer translator trucker tutor vet veterinarian waiter waitress welder worker writer"""
)
STUDENTS = word_set("student undergraduate undergrad freshman sophomore junior senior postdoc")
SCHOOLS = word_set("school college university uni academy institute polytechnic")
DEGREES = word_set("degree diploma doctorate phd mba master bachelor certificate certification")
# What people take a degree in, and seldom study for pleasure.
MAJORS = word_set(
    """accounting anthropology architecture biochemistry biology business chemistry communications
    criminology economics education engineering finance geology journalism kinesiology law marketing
    math mathematics medicine nursing pharmacy physics psychology sociology"""
) | phrase_set("computer science, political science, social work")
SERVICES = word_set("subscription account membership")
GROUPS = word_set(
    "team club band choir group gym league society association union army navy church"
)
DIETS = word_set("vegan vegetarian pescatarian pescetarian veggie omnivore flexitarian")
FAVOURITES = word_set("favourite favorite favourites favorites preferred")
NOT_CURRENT = word_set("old former previous ex childhood dream ideal next future")
DWELLINGS = word_set(
    """house home flat apartment condo studio cottage cabin bungalow townhouse mansion loft dorm
    farm trailer place duplex basement"""
)
LOOKS = word_set("hair eye skin beard freckle tattoo piercing")
CONDITIONS = word_set(
    """adhd anxiety arthritis asthma autism cancer condition depression diabetes disability disease
    disorder dyslexia eczema epilepsy insomnia migraine syndrome"""
)
VEHICLES = word_set("car truck van suv bike bicycle motorcycle motorbike scooter boat kayak canoe")
DURABLES = VEHICLES | (PETS - {"chicken", "fish"}) | (DWELLINGS - {"place"})
DURABLES |= word_set(
    """laptop computer pc phone smartphone tablet camera lens console tv television guitar piano
    keyboard violin ukulele drum watch telescope treadmill sofa couch bed desk machine mixer blender
    fryer printer monitor headphone tent drone tank aquarium"""
)
LARGE_FIRMS = word_set(
    """google amazon apple meta microsoft ibm intel nvidia tesla boeing siemens deloitte accenture
    kpmg pwc mckinsey walmart oracle salesforce stripe datadog shopify chase mercedes zara"""
)
# Tools that people move to and from, which must not be taken for towns.
SOFTWARE = word_set(
    """airflow android angular ansible apache asana aws azure bigquery bitbucket cassandra chrome
    circleci clickhouse cloudflare confluence datadog debian discord django docker dropbox dynamodb
    elasticsearch elixir emacs excel fastapi fedora figma firebase firefox flask flutter gcp git
    github gitlab gmail golang gradle grafana graphql helix heroku intellij ios iphone java
    javascript jenkins jira kafka kotlin kubernetes laravel linux macos mariadb maven memcached
    mongo mongodb mysql neovim netlify nginx node notion npm obsidian openai oracle outlook php pnpm
    postgres postgresql prometheus pycharm python pytorch rabbitmq rails react redis redshift ruby
    rust salesforce scala sentry shopify slack snowflake spotify sqlite sqs stripe supabase svelte
    swift tailwind tensorflow terraform trello typescript ubuntu valkey vercel vim vite vscode vue
    webpack windows wordpress yarn zoom"""
)

# What is not worth keeping

# Verbs of thinking, saying and wishing.
IDLE_VERBS = word_set(
    """admit agree apologize apologise appreciate ask assume bet believe beg doubt expect figure
    forget gather guess hear hope imagine know mean mind need notice owe promise realize realise
    recall reckon reply respond digress envision answer consider propose request select click
    recognize recommend remember say see seem suggest suppose suspect swear tell thank think
    understand want wish wonder"""
)
VAGUE_VERBS = word_set(
    """focus thrive turn accept achieve add admire aim allow become begin bring cherish choose come
    continue dream encourage end feel find get give happen help intend let look miss offer plan put
    reach refuse regret remain respect send show start stay stop tend treasure trust try value wait
    welcome"""
)
LIGHT_VERBS = word_set("be have do get go make take give put keep use try find come stay help work")
MOODS = word_set(
    """able afraid alright amazed amazing angry annoyed anxious available aware awesome back bad
    blessed bored busy certain close comfortable concerned confident confused cool curious delighted
    determined disappointed done down eager excited exhausted familiar fine fortunate free
    frustrated full fun glad good grateful great happy here honored honoured hopeful hungry
    impressed incredible inspired intrigued keen late lost lucky mad motivated nervous new nice ok
    okay open optimistic overwhelmed pleased positive proud psyched pumped ready relieved right sad
    satisfied serious sick sleepy sorry stoked stressed stuck sure surprised thankful thirsty
    thrilled tired torn unable unsure upset well willing wonderful worried wrong mess important
    adorable cute lovely beautiful fantastic excellent game interested special perfect hard tough
    difficult stressful boring skeptical sceptical hesitant doubtful wary uncertain ears
    embarrassment failure idiot"""
)
# Traits that look like passing states or like verbs.
LASTING = word_set(
    """pregnant disabled adopted tattooed handed sighted blind deaf outgoing easygoing hardworking
    introverted extroverted reserved organized organised employed educated intolerant oriented
    minded haired eyed balding caring loving talented
    shy tall short bald gay lesbian bisexual trans transgender queer autistic diabetic dyslexic
    colorblind colourblind asthmatic bilingual sober homeless overweight religious"""
)
# The conversation's own furniture.
TALK = word_set(
    """advice approach chance comment concern doubt example explanation feedback feeling help idea
    info information issue luck opinion option point problem question query reason recommendation
    request suggestion number genre support thought tip trouble way word clue definition episode"""
)
ABSTRACT = word_set(
    """ability access balance beauty blast bond challenge change choice confidence connection
    courage deal determination difference difficulty effect effort energy error faith focus freedom
    fun future goal growth happiness hope impact influence inspiration journey joy love meaning
    memory mind mindset motivation need opportunity path peace perspective pic plan positivity
    potential power preference progress purpose reality relief resource respect responsibility
    restriction result road role share source spirit start strategy strength struggle success
    foundation understanding value vibe vision"""
)
OCCASIONS = word_set(
    """appointment meeting interview exam test party wedding trip vacation holiday flight deadline
    call class session cold headache flu fever date presentation conference dinner lunch plan event
    getaway cough bronchitis"""
)
# Nouns that say little until something is added: "time with my dog".
GENERAL = word_set("thing stuff time lot bit something anything everything one kind sort type part")
MEASURES = word_set(
    """lot bit couple few bunch kind sort type variety number pair set mix ton plenty one some all
    most range"""
)
EMPTY = GENERAL | TALK | MOODS | ADVERBS | CHATTER
EMPTY |= word_set(
    """nothing someone anyone everyone somebody other others another some many much more most few
    several little big own different various similar certain whole life moment experience everybody
    event product item activity best better same enough"""
)

# Aspect

# Verbs whose progressive tells of something lasting: "I'm learning Dutch".
ONGOING = word_set(
    "live work study learn major use attend date train teach raise volunteer rent save"
)
# Verbs that tell of something lasting only with these objects: "I'm writing a novel".
UNDERTAKINGS = {
    "take": word_set("class lesson course medication"),
    "write": word_set("book novel thesis dissertation screenplay memoir"),
    "build": word_set("app house home website game startup business cabin boat"),
    "expect": word_set("baby child twin boy girl"),
    "look": word_set("job"),
    "try": word_set("weight quit learn"),
    "go": SCHOOLS,
    **dict.fromkeys(["get", "do", "earn", "pursue"], DEGREES),
}
LASTING_ACTIVITIES = ONGOING | word_set(
    """listen play run swim cycle bike hike climb dance paint draw write knit sew bake cook garden
    collect practice practise coach drink eat smoke drive ride take do go meditate wake surf ski
    sing fish"""
)
STATIVE = word_set("be have own love like enjoy hate prefer")
SKILLS = word_set(
    """speak play swim cook drive sing dance juggle ride read draw code eat drink ski knit whistle
    skate surf sew"""
)
MILESTONES = word_set(
    """adopt attend build buy celebrate complete finish fly graduate host join launch marry move
    open participate publish quit retire sell sign travel visit volunteer win"""
)
