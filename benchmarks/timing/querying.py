"""Questions about a corpus. NLTK holds text as Python objects, so it gets only the small one."""

from phrasespace.files import read_list
from timing import peer_files, peers
from timing.cases import SIZES, Peer, Work, case
from timing.inputs import view

SCREEN = 50
PHRASE, WORD = "high school", "time"


@case("phrases", "top 50, {size} space", size=SIZES)
def phrases(inputs, size):
    path, space = inputs.model(size)
    peer = Peer("NLTK", peers.nltk_collocations, (peer_files.bigram_counts,))
    return Work(
        lambda: space.phrases(top=SCREEN), ["phrases", path], peer=peer if size == "small" else None
    )


@case("idioms", "top 50, {size} space", size=SIZES)
def idioms(inputs, size):
    path, space = inputs.model(size)
    return Work(lambda: space.idioms(top=SCREEN), ["idioms", path], view("idioms", path))


@case("idioms", "1,000 given phrases, {size} space", size=SIZES)
def given_phrases(inputs, size):
    (path, space), file = inputs.model(size), inputs.texts("pairs", 1000)
    listed = read_list(file)
    return Work(lambda: space.idioms(listed), ["idioms", path, "--phrases", file])


@case("explain", f"*{PHRASE}*, {{size}} space", size=SIZES)
def explain(inputs, size):
    path, space = inputs.model(size)
    page = view("phrase", path, q=PHRASE)
    return Work(lambda: space.explain(PHRASE), ["explain", path, PHRASE], page)


@case("concordance", f"50 lines of *{PHRASE}*, {{size}} space", size=SIZES)
def concordance(inputs, size):
    path, space = inputs.model(size)
    peer = Peer("NLTK", peers.nltk_concordance, (peer_files.concordance_index, PHRASE))
    return Work(
        lambda: space.concordance(PHRASE, top=SCREEN),
        ["concordance", path, PHRASE],
        view("lines", path, q=PHRASE),
        peer if size == "small" else None,
    )


@case("concordance", "*the*, sorted, large space")
def sorted_concordance(inputs):
    path, space = inputs.model("large")
    return Work(
        lambda: space.concordance("the", top=SCREEN, sort="right"),
        ["concordance", path, "the", "--sort", "right"],
    )


@case("sketch", f"*{WORD}*, {{size}} space", size=SIZES)
def sketch(inputs, size):
    path, space = inputs.model(size)
    page = view("api/sketch", path, q=WORD)
    return Work(lambda: space.sketch(WORD, per_relation=8), ["sketch", path, WORD], page)


@case("sketch", f"`thesaurus` of *{WORD}*, large space")
def thesaurus(inputs):
    path, space = inputs.model("large")
    page = view("api/thesaurus", path, q=WORD)
    return Work(lambda: space.thesaurus(WORD), ["thesaurus", path, WORD], page)


@case("senses", f"*{WORD}*, {{size}} space", size=SIZES)
def senses(inputs, size):
    path, space = inputs.model(size)
    page = view("api/senses", path, q=WORD)
    return Work(lambda: space.senses(WORD), ["senses", path, WORD], page)


@case("senses", f"*{WORD}* beside *war*, large space")
def prototype(inputs):
    path, space = inputs.model("large")
    return Work(
        lambda: space.senses(WORD, beside="war"),
        ["senses", path, WORD, "--beside", "war"],
        view("api/senses", path, q=WORD, beside="war"),
    )
