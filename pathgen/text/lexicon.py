"""Every list of English words that pathgen reads by. They were drawn up from R2R's train split."""

import re


def words_of(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _with_plurals(text: str) -> frozenset[str]:
    return frozenset(word + ending for word in text.split() for ending in ("", "s", "es"))


# Sides

LEFT_RIGHT = frozenset({"left", "right"})
SPATIAL = LEFT_RIGHT | {
    *("straight", "toward", "around", "near", "front", "above"),
    *("through", "down", "up", "between", "past"),
}
SIDES = frozenset(
    side + ending
    for side in LEFT_RIGHT
    for ending in ("", "most", "ward", "wards", "hand", "handed", "side")
)
# After one of these, "right" is a direction whatever follows.
STEERING = words_of("""
    turn turns turning turned the a your our its another other slight slightly hard sharp sharply
    first second third last next far farthest furthest immediate quick extreme go going head heading
    veer veering bear take make keep curve curves angle pivot face facing look move step walk
    walking continue proceed then and on to degree degrees diagonally
""")
RESTING = words_of("""
    stop stops stopping stopped wait waits waiting stand standing pause halt end ending remain be is
    are s located
""")
PLACING = words_of("""
    there here away before after in infront outside inside by beside next behind above below under
    underneath beneath ahead between where when as
""")
PERFECT = words_of("have has had ve having")
# Common in directions, and rare in other languages.
ENGLISH = (SPATIAL - {"front"}) | words_of("""
    the and of into your you then there here at with from is it turn walk go stop wait continue
    enter exit leave head take move make keep room door stairs forward meter meters ahead
""")

# Stairs, turning around, and what a graph can judge

STAIRS = re.compile(r"stair\w*|steps?|flights?")
CUES = words_of("""
    around up down upstairs downstairs ascend ascends ascending descend descends descending
    climb climbing 180
""")
# Between "down" and "stairs", these show that it is something else that one goes down.
NOT_THE_STAIRS = words_of("""
    and then until past toward towards into by near with where from at on in through before hall
    hallway corridor walkway aisle path take go walk
""")
DESCRIBING = words_of("the a leading leads lead goes with that which")
TURNING = words_of("turn turns turning turned spin")
ENDING_A_DENIAL = words_of("and then but forget stopping pausing")
DENYING = words_of("not t dont without never instead avoid ignore ignoring")
# What can lie "on your left" and show in a graph: a way, a room, or the walker's own turn.
IN_THE_GRAPH = re.compile(
    r"\w*(rooms?|doors?|ways?)|stair\w*|hall|corridor|steps|opening|arch|entrance|entry|exit|one|area"
    r"|kitchen|office|closet|foyer|lounge|gym|garage|balcony|porch|patio|path|passage|corner|outside"
    r"|(turn|veer|go|walk|head|continu|mov|bear|curv|angl|pivot|fac|proceed|keep|stay)(e|es|s|ing)?"
    r"|\w+ly|degrees|straight|forward|ahead|around|out|off|over|up|down|and|then|first|second|[^\w]"
)
PART_OF = words_of("- hand side corner edge end")

BEFORE_A_COMMAND = words_of("and then now first next finally immediately slowly please")
BACKING = words_of("back backing backward backwards reverse reversing")
COMPASS = frozenset(
    point + ending
    for point in words_of("north south east west northeast northwest southeast southwest")
    for ending in ("", "ward", "wards", "bound")
)

# Turns, and what someone else does

PEOPLE = _with_plurals("""
    man men woman women person people someone somebody child children kid boy girl lady guy worker
    nurse visitor student colleague pedestrian cyclist crowd dog cat car traffic he she they who
""")
_STEERING_STEMS = words_of("""
    turn veer bear hang mak tak go head walk mov pivot rotat swing spin curv bend angl hook cut fac
    proceed continu steer swivel wheel yaw bank driv fly exit fork branch doubl eas jog peel kink
    sweep drift slant swerv duck orient reorient aim set rotation
    sidestep straf shuffl
""")
STEERING_VERBS = frozenset(
    stem + ending for stem in _STEERING_STEMS for ending in ("", "e", "es", "s", "ing", "ed")
)
# These may stand between such a verb and its side.
BEFORE_A_SIDE = words_of("""
    a an another the your to toward towards for of by about roughly around approximately exactly
    slight slightly hard sharp sharply gentle gently soft wide tight quick immediate immediately
    first second third next last final one more very bit little just again back square squarely
    degree degrees deg ° - quarter quarters half circle turn yourself diagonally further halfway
    off round fairly pretty broad full its ( lastly finally sideways laterally completely front
""")
SLIGHT = words_of("slight slightly gentle gently soft veer veering bear bit little curve angle")
SHARP = words_of("sharp sharply hard tight")
# These say outright that one turns, where "move left" may mean a step to the side.
PIVOTING = re.compile(r"(turn|pivot|rotat|spin|swivel|veer|bend|curv|swing)(e|es|s|ed|n?ing|ion)?")
SIDEWAYS = words_of("sideways laterally sidestep sidesteps strafe shuffle")
MAY_BE_SIDEWAYS = words_of("move step steps shift slide fly")
# The degrees of "half a circle" and "three quarters of a turn", by their first words.
SHARES_OF_A_TURN = {"half": 180, "quarter": 90, "three": 270, "full": 360, "complete": 360}
AGAIN = words_of("again another next second third")
MOVING = words_of("""
    go walk move continue proceed head drive travel advance forward forwards follow cross cover fly
    ride run roll keep carry stroll enter exit leave pass climb descend ascend step straight ahead
    walking going moving continuing heading driving traveling travelling walked gone creep
    count march stride hike jog stay resume retrace backtrack return push finish
    reverse reversing backing backward backwards sidestep strafe
""")

# Quantities

_NUMBERS = """
    one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
"""
NUMBER_WORDS = dict(zip(_NUMBERS.split(), [*range(1, 20), *range(20, 100, 10)], strict=True))
STEP_METRES = 0.75
METRES_IN_UNIT = {
    "m|meters?|metres?": 1.0,
    "cm|centimet(?:er|re)s?": 0.01,
    "km|kilomet(?:er|re)s?": 1000.0,
    "ft|feet|foot": 0.3048,
    "yards?": 0.9144,
    "steps?|paces?|strides?": STEP_METRES,
}
UNIT = re.compile("|".join(METRES_IN_UNIT))
HEDGES = words_of("about around roughly approximately approx some nearly almost maybe perhaps ~")
RISING = {
    **dict.fromkeys(words_of("rise ascend climb up upward upwards"), 1),
    **dict.fromkeys(words_of("sink descend drop down downward downwards"), -1),
}
# Near "three steps", these show that they are the steps of a staircase.
STEPS_OF_STAIRS = words_of("up down climb ascend descend stairs flight the those these")
# After a length, these show that it is what remains of a stretch, as in "it is 4 m ahead".
REMAINING = words_of("ahead further farther later on down along straight")
# These do too, after "is", as in "the door is 4 m away".
LYING = words_of("away beyond in inside to past")
# After a length, these show that it is no stretch that one walks.
NOT_WALKED = words_of("""
    away from of wide high tall long deep apart short shy before behind above below total overall
    off per
""")

# Clauses and sentences

ENDS = words_of(". ! ? ;")
JOINS = words_of(", and then")
BREAKS = ENDS | JOINS | words_of(": \u2014 \u2192 > |")
# The full stop after one of these ends no sentence.
ABBREVIATIONS = words_of("approx e g i etc vs no st dr mr mrs ft")
# A sentence that begins with one of these comes to its command later: "Once there, turn left".
PREAMBLES = words_of("once when after at from you now finally next as upon there")
OPENING_VERBS = words_of("""
    go walk turn take make head continue enter exit leave pass move proceed follow veer climb
""")

# Parts of speech

# Furniture, fittings and ornaments. The paper's list is not public: in its example chairs, tables
# and a couch count, and a bar does not.
OBJECTS = _with_plurals("""
    altar armchair armoire art artwork basket bathtub bed bench bike bin blanket book bookcase
    bookshelf bookshelves bottle box buffet bush bust cabinet candle carpet chair chaise chandelier
    chest clock computer cooler couch counter countertop credenza crib cupboard curtain desk
    dishwasher drawer dresser drum dryer easel extinguisher fan faucet fireplace flag flower
    footstool fountain fridge furniture grill guitar hammock heater hutch jacuzzi ladder lamp locker
    loveseat machine mat microwave mirror nightstand ottoman oven painting pedestal pew phone photo
    photograph piano picture pillow plant planter portrait poster pot projector rack radiator
    recliner refrigerator rope rug sconce screen sculpture seat shelf shelves shower sign sink sofa
    statue stool stove table tapestry television thermostat toilet towel treadmill tree tub tv
    vanity vase wardrobe washer doormat
""")
PLACES = _with_plurals("""
    archway area balcony banister bathroom bedroom closet corridor door doorway entrance entryway
    foyer garage hall hallway kitchen landing laundry library lounge office patio porch railing room
    stair staircase stairway stairwell walkway wall window
""")
# Beyond the paper's spatial words. None is counted as a noun, an adjective or a verb.
DIRECTIONS = words_of("""
    forward forwards towards ahead backward backwards upward upwards downward downwards upstairs
    downstairs inside outside indoors outdoors opposite halfway midway clockwise counterclockwise
""")
COMMANDS = words_of("""
    go enter continue make take leave proceed follow keep stay veer bear ascend descend get come
    reach look find begin finish pivot hang move climb cross pass wait stand stop turn walk exit
    head step face travel start end pause curve circle
""")
ALSO_NOUNS = words_of("turn walk exit head step face start end stand stop curve circle cross bear")
DETERMINERS = words_of("the a an this that your its another each every")
FUNCTION_WORDS = DETERMINERS | words_of("""
    and or then to into onto in on at of by with from out until till once you it s re ve ll t next
    slightly there here
""")
NUMERALS = words_of("""
    one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty
    sixty seventy eighty ninety hundred first second third fourth fifth sixth seventh eighth
""")
