"""What the defaults know about English."""

# Closed-class words only. Longer lists eat compounds: "well", "back" and "system" are on most.
STOP_WORDS = frozenset(
    """
    a an the this that these those each every some any no both either neither such another
    i me my we us our you your he him his she her it its they them their 's
    myself yourself himself herself itself ourselves themselves
    who whom whose which what when where why how there here whether
    am is are was were be been being have has had having do does did
    will would shall should can could may might must cannot
    don't doesn't didn't isn't aren't wasn't weren't can't won't n't
    i'm i've i'll i'd you're you've you'll we're we've we'll they're they've 'm 're 've 'll 'd
    and or but nor if because as than then so while although though also not very too
    of in on at by for with from to into onto upon about over under between through during
    before after against among within without up down out off until since
    """.split()
)

# A phrase of two words may end in one of these: "give up".
PARTICLES = frozenset("up down out off over".split())

DETERMINERS = frozenset("the a an my your his her its our their this these those".split())

# Before these, an inflected verb is taken for a verb: "spilled the beans", "gave up".
VERB_FOLLOWERS = PARTICLES | frozenset("the a an my your his her its our their away".split())

# These are verbs before any word: "took place", "paying attention".
LIGHT_VERBS = frozenset("take make give get go come keep pay put bring".split())

# Noun forms that differ from their lemma. Taking other lemmas would break compounds:
# "swimming pool" is not "swim pool".
PLURAL = r"(?:s|men|children|feet|teeth|geese|mice)$"

# The words that stand inside set phrases: "rule of thumb", "paved the way", "devil's advocate".
LINKS = frozenset(
    "a an the of in on at by for with from into over under and or as 's "
    "my your his her its our their".split()
)

# Quantifiers, numbers, pointers in time, loose prepositions and bound prefixes. They go with
# anything, so a phrase that has one is unlike its words without being an idiom: "same year".
GENERAL_WORDS = frozenset(
    """
    same few many more most much less least other several various certain all own only just
    now still even ever never always often soon already again almost quite rather once yet ago
    however thus therefore instead together able due according become became becoming
    one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty
    fifty hundred thousand million billion next past recent previous following former latter
    above below across along among around behind beyond despite near throughout toward towards via
    co re pre post non anti sub semi multi inter intra un de ex neo pro mid bi self counter
    """.split()
)
ADVERB = r"..(?:al|ful|ive|ous|ent|ant|ed|ing|ar|ab|ib|te|re|st|ck|ge|gh|se|ce|id|de|ri)ly$"
TIME_UNITS = frozenset("year month week day decade century summer winter autumn".split())
