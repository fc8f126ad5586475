"""Universal parts of speech, from the tags of the common tag sets."""

import re
from functools import cache

UNIVERSAL = (
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
).split()
CLOSED = ["ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ"]

# Penn, TreeTagger, STTS and CLAWS (with SUSANNE). The first pattern that matches wins.
_RULES = {
    "PROPN": r"NNPS?$|NP|NE$|NAM$",
    "NOUN": r"N",
    "AUX": r"MD$|VM|VA|VH",
    "VERB": r"V",
    "ADJ": r"J|ADJ|AJ",
    "PART": r"RP|TO$|POS$|PTK|XX|GG?E?$|AVP",
    "ADV": r"R|WRB|ADV|AV|PAV|PROAV",
    "DET": r"W?DT|PDT|AT|ART|D|APPG|P\w+AT$|PR?P\$|WP\$",
    "ADP": r"IN$|I[IOFWC]|APP|APZR",
    "NUM": r"CD$|CARD|CRD|MC|MF",
    "CCONJ": r"CC|KON$|CJC",
    "SCONJ": r"CS|KO|CJ|IN/",
    "PUNCT": r"SENT|PU|Y|HYPH|-[LR]RB-|\W",
    "PRON": r"P|WP|EX",
    "INTJ": r"UH|ITJ",
}


@cache
def universal(tag: str) -> str:
    """The Universal Dependencies class of a tag, or X where the tag is not known."""
    if tag.upper() in UNIVERSAL:
        return tag.upper()
    return next((name for name, rule in _RULES.items() if re.match(rule, tag.upper())), "X")
