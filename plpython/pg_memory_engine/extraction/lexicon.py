"""Classes of English words that several rules share. Nouns are singular, verbs in base form."""


def words(text: str) -> frozenset[str]:
    """Return the set of the words in a text."""
    return frozenset(text.split())


# Grammar

NEGATIONS = words("not n't never no")
ADVERBS = (NEGATIONS - {"no"}) | words(
    """absolutely actually all almost already also always basically both certainly completely
    currently definitely especially even eventually ever extremely fairly finally frequently
    generally genuinely happily honestly incredibly just kinda lately literally longer mainly mostly
    nearly normally now nowadays occasionally officially often only originally particularly
    personally pretty primarily probably quite rarely rather really recently regularly seldom
    seriously simply so sometimes somewhat still strictly super then totally truly typically
    unfortunately usually very"""
)
PREPOSITIONS = words(
    """about above across after against along among around as at before behind below between by
    down during for from in inside into like near of off on onto out outside over since through
    throughout to toward towards under until up with within without"""
)
QUESTION_OPENERS = words(
    "what how why where when who which do does did can could would should will is are am have any"
)
REASONS = words("because since cause cuz given")
CHATTER = words(
    """hey hi hello wow oh ah yeah yes yep yup nope thanks thank lol haha hahaha omg btw fyi bye
    congrats sorry please hmm um ugh yay woohoo woah whoa aw aww gonna gotta kinda cheers"""
)
FILLERS = CHATTER | {
    phrase.strip()
    for phrase in """too, though, now, right now, anymore, any more, any longer, these days, lately,
    recently, currently, nowadays, a lot, lots, very much, so much, much, as well, also, myself, tbh,
    actually, really, honestly, by the way, for sure, at all, at the moment, of course, again,
    either, already, still, yet, instead, the most, most, the best, best, in general, as a hobby,
    for a living, for good, of all time, ever, etc, and stuff, personally, here, a bit, more, too,
    completely, entirely, altogether, finally, always, in particular, you know, right""".split(",")
}
FIXED_PAIRS = frozenset(
    pair.strip()
    for pair in """rock roll, mac cheese, macaroni cheese, fish chips, salt vinegar, black white,
    butter jelly, dungeons dragons, r b, arts crafts, track field, bed breakfast, gin tonic,
    drum bass, rhythm blues, sweet sour, spaghetti meatballs, cookies cream, law order,
    research development, biscuits gravy, rice beans""".split(",")
)
# Verbs whose past tense looks like their present, and is the likelier reading.
PAST_LIKE_BASE = words("quit put cut set hit split hurt")

# Time

TIME_UNITS = words("minute hour day week weekend month year decade while age night morning evening")
WEEKDAYS = words("monday tuesday wednesday thursday friday saturday sunday")
MONTHS = words(
    "january february march april may june july august september october november december"
)

# People and things

SOLE_RELATIONS = words(
    """mother mom mum mommy mummy mama father dad daddy papa wife husband hubby spouse partner
    girlfriend boyfriend fiance fiancee fiancé fiancée boss manager"""
)
PETS = words(
    """pet dog puppy pup cat kitten kitty bird parrot fish goldfish hamster rabbit bunny horse pony
    turtle tortoise snake lizard gecko iguana ferret rat pig chicken goat beagle labrador lab
    retriever poodle terrier bulldog pug husky shepherd collie spaniel dachshund corgi greyhound
    chihuahua tabby"""
)
RELATIONS = (
    SOLE_RELATIONS
    | (PETS - {"lab", "chicken"})
    | words(
        """parent sister brother sibling son daughter child kid baby toddler twin grandmother grandma
    granny nana grandfather grandpa granddad grandad grandparent grandson granddaughter grandchild
    grandkid aunt uncle niece nephew cousin stepmother stepmom stepfather stepdad friend buddy
    roommate flatmate housemate neighbor neighbour colleague coworker"""
    )
)
OCCUPATIONS = words(
    """accountant actor actress administrator advisor agent analyst architect artist assistant
    attendant attorney auditor author baker banker barber barista bartender biologist bookkeeper
    builder butcher carpenter cashier ceo cfo chef chemist cleaner clerk coach consultant contractor
    cook coordinator counsellor counselor cto dentist designer detective dev developer dietitian
    director doctor driver economist editor electrician engineer entrepreneur executive farmer
    firefighter fireman florist founder freelancer guard guide hairdresser housekeeper illustrator
    inspector instructor intern interpreter janitor journalist judge lawyer lead lecturer librarian
    lifeguard machinist manager marketer mechanic midwife musician nanny nurse officer operator
    optician paralegal paramedic pastor pediatrician pharmacist photographer physician physicist
    physiotherapist pilot planner plumber policeman president priest principal producer professor
    programmer psychiatrist psychologist realtor receptionist recruiter reporter representative
    researcher salesman salesperson scientist secretary soldier specialist strategist stylist
    supervisor surgeon tailor teacher technician teller therapist trainer translator trucker tutor
    vet veterinarian waiter waitress welder worker writer"""
)
STUDENTS = words("student undergraduate undergrad freshman sophomore junior senior postdoc")
SCHOOLS = words("school college university uni academy institute polytechnic")
DEGREES = words("degree diploma doctorate phd mba master bachelor certificate certification")
GROUPS = words("team club band choir group gym league society association union army navy church")
DIETS = words("vegan vegetarian pescatarian pescetarian veggie omnivore flexitarian")
FAVOURITES = words("favourite favorite favourites favorites preferred")
DWELLINGS = words(
    """house home flat apartment condo studio cottage cabin bungalow townhouse mansion loft dorm
    farm trailer place duplex basement"""
)
VEHICLES = words("car truck van suv bike bicycle motorcycle motorbike scooter boat kayak canoe")
DURABLES = (
    PETS - {"chicken", "fish"}
    | VEHICLES
    | (DWELLINGS - {"place"})
    | words(
        """laptop computer pc phone smartphone tablet camera lens console tv television guitar piano
    keyboard violin ukulele drum watch telescope treadmill sofa couch bed desk machine mixer blender
    fryer printer monitor headphone tent drone tank aquarium"""
    )
)
# Tools that people move to and from, which must not be taken for towns.
SOFTWARE = words(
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
# What "the" does not tie to the conversation: "I love the beach".
PASTIMES = words(
    """beach ocean sea outdoors mountain rain snow sun sunshine summer winter spring fall autumn
    cold heat water wood forest park gym movie cinema theater theatre opera ballet art blues color
    colour smell taste sound city country countryside desert lake library zoo mall guitar piano
    violin drum holiday weather dark night star band show book series game news internet"""
)

# What is not worth keeping

# Verbs of thinking, saying and wishing.
IDLE_VERBS = words(
    """admit agree apologize apologise appreciate ask assume bet believe beg doubt expect figure
    forget gather guess hear hope imagine know mean mind need notice owe plan promise realize
    realise recall reckon recognize recommend remember say see seem suggest suppose suspect swear
    tell thank think understand want wish wonder"""
) - {"plan"}
VAGUE_VERBS = words(
    """accept add admire aim allow become begin bring cherish choose come continue dream encourage
    end feel find get give happen help intend let look manage miss offer plan put reach refuse
    regret remain respect send show start stay stop tend treasure trust try value wait welcome"""
)
LIGHT_VERBS = words("be have do get go make take give put keep use try find come stay help work")
NEEDS_OBJECT = words("play love like use eat watch speak care check share follow change wear buy")
MOODS = words(
    """able afraid alright amazed amazing angry annoyed anxious available aware awesome back bad
    blessed bored busy certain close comfortable concerned confident confused cool curious delighted
    determined disappointed done down eager excited exhausted familiar fine fortunate free
    frustrated full fun glad good grateful great happy here honored honoured hopeful hungry
    impressed incredible inspired intrigued keen late lost lucky mad motivated nervous new nice ok
    okay open optimistic overwhelmed pleased positive proud psyched pumped ready relieved right sad
    satisfied serious sick sleepy sorry stoked stressed stuck sure surprised thankful thirsty
    thrilled tired torn unable unsure upset well willing wonderful worried wrong mess important
    special perfect hard tough difficult stressful boring"""
)
# Traits that look like passing states or like verbs.
LASTING = words(
    """pregnant disabled adopted tattooed handed sighted blind deaf outgoing easygoing hardworking
    introverted extroverted reserved organized organised employed educated intolerant oriented
    minded haired eyed balding caring loving talented"""
)
# The conversation's own furniture.
TALK = words(
    """advice answer approach chance comment concern doubt example explanation feedback feeling help
    idea info information issue luck opinion option point problem question query reason
    recommendation request response suggestion support thought tip trouble way word clue"""
) - {"answer", "response"}
OCCASIONS = words(
    """appointment meeting interview exam test party wedding trip vacation holiday flight deadline
    call cold headache flu fever date presentation conference dinner lunch plan event getaway"""
)
# Nouns that say little until something is added: "time with my dog".
GENERAL = words("thing stuff time lot bit something anything everything one kind sort type part")
EMPTY = (
    GENERAL
    | TALK
    | MOODS
    | ADVERBS
    | CHATTER
    | words(
        """nothing someone anyone everyone somebody other others another some many much more most few
    several little big own different various similar certain whole life moment experience
    everybody best better same enough"""
    )
)

# Aspect

# Verbs whose progressive tells of something lasting: "I'm learning Dutch".
ONGOING = words("live work study learn major use attend date train teach raise volunteer rent save")
LASTING_ACTIVITIES = ONGOING | words(
    """play run swim cycle bike hike climb dance paint draw write knit sew bake cook garden collect
    practice practise coach drink eat smoke drive ride take do go meditate surf ski sing fish"""
)
STATIVE = words("be have own love like enjoy hate prefer")
SKILLS = words(
    "speak play swim cook drive sing dance juggle ride read draw code eat drink ski knit"
)
MILESTONES = words(
    """adopt attend build buy celebrate complete finish fly graduate host join launch marry move
    open participate publish quit retire sell sign travel visit volunteer win"""
)
