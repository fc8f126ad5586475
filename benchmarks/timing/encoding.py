"""Using a model: neighbours, similarity, vectors, exporting and evaluation."""

from functools import partial

import phrasespace
from phrasespace import reproduce
from phrasespace.files import read_list
from phrasespace.tables import read_pairs
from timing import peer_files, peers
from timing.cases import SIZES, Peer, Work, case
from timing.inputs import view

PAIR = "law school", "school law"


def _gensim(opening, name, *arguments):
    return Peer("gensim", opening, (partial(peer_files.keyed_vectors, name=name), *arguments))


def _model2vec(opening, *arguments):
    return Peer("model2vec", opening, (peer_files.static_model, *arguments))


@case("similar", "one phrase, {size} space", size=SIZES)
def similar(inputs, size):
    path, space = inputs.model(size)
    return Work(
        lambda: space.most_similar(PAIR[0]),
        ["similar", path, PAIR[0]],
        view("api/similar", path, q=PAIR[0]),
        _gensim(peers.gensim_similar, size, inputs.listed("query.txt", lambda: PAIR[:1])),
    )


@case("similar", "300 words at once, large space")
def many_similar(inputs):
    space = inputs.model("large")[1]
    file = inputs.listed("queries.txt", lambda: space.words.keys[1000:1300])
    words = read_list(file)
    return Work(
        lambda: space.most_similar(words), peer=_gensim(peers.gensim_similar, "large", file)
    )


@case("similarity", "one pair, {name} space", name=SIZES)
@case("similarity", "one pair, distilled encoder", name=["distill"])
def similarity(inputs, name):
    (path, model), file = inputs.model(name), inputs.listed("pair.tsv", lambda: ["\t".join(PAIR)])
    return Work(
        lambda: model.similarity(*PAIR),
        ["similarity", path, *PAIR],
        view("compare", path, a=PAIR[0], b=PAIR[1]) if name == "large" else None,
        _pair_peer(name, file),
        note="The page compares every model and composition" * (name == "large"),
    )


def _pair_peer(name, file):
    if name == "distill":
        return _model2vec(peers.model2vec_similarity, file)
    return _gensim(peers.gensim_similarity, name, file)


@case("similarity", "20,000 pairs of phrases, large space", name=["large"])
@case("similarity", "20,000 pairs of phrases, distilled encoder", name=["distill"])
def many_pairs(inputs, name):
    def lines():
        texts = iter(read_list(inputs.texts("pairs", 40_000)))
        return (f"{a}\t{b}" for a, b in zip(texts, texts, strict=True))

    (path, model), file = inputs.model(name), inputs.listed("pairs.tsv", lines)
    pairs = read_pairs(file)
    command = ["similarity", path, "--pairs", file, "--format", "tsv"]
    return Work(lambda: model.compare(pairs), command, peer=_pair_peer(name, file))


def _encoding(inputs, name, kind, count):
    (path, model), file = inputs.model(name), inputs.texts(kind, count)
    texts = read_list(file)
    peer = None
    if name in ("distill", "ordered"):
        peer = _model2vec(peers.model2vec_encode, file)
    elif name in SIZES:
        peer = _gensim(peers.gensim_encode, name, file)
    return Work(
        lambda: model.encode(texts),
        ["encode", path, file, "-o", inputs.output(".npy")],
        view("api/encode", path, json={"texts": texts}) if count <= 1000 else None,
        peer,
    )


for _label, _name, _kind, _counts in (
    ("sentences, distilled encoder", "distill", "sentences", (10, 1000, 100_000)),
    ("two-word phrases, distilled encoder", "distill", "pairs", (300_000,)),
    ("sentences, `train ordered` encoder", "ordered", "sentences", (100_000,)),
    ("sentences, large space", "large", "sentences", (10, 20_000)),
    ("sentences, `cosmo` matrices", "cosmo", "sentences", (20_000,)),
):
    _work = partial(_encoding, name=_name, kind=_kind)
    case("encode", f"{{count:,}} {_label}", count=_counts)(_work)


@case("encode", "a stream of calls of one phrase, distilled encoder", kind=["pairs"], size=[1])
@case("encode", "a stream of calls of {size:,} sentences, distilled encoder", size=(32, 1000))
@case("encode", "a stream of calls of one sentence, distilled encoder", size=[1])
def calls(inputs, size, kind="sentences"):
    count = {1: 10_000, 32: 16_000, 1000: 50_000}[size]
    model, file = inputs.model("distill")[1], inputs.texts(kind, count)
    return Work(
        peers.in_calls(model.encode, read_list(file), size),
        peer=_model2vec(peers.model2vec_encode, file, size),
        calls=count // size,
    )


@case("export", "large space, as binary", size=["large"], suffix=[".bin"])
@case("export", "small space, as text", size=["small"], suffix=[".txt"])
def export(inputs, size, suffix):
    (path, space), file = inputs.model(size), inputs.output(suffix)
    peer = _gensim(peers.gensim_export, size, file)
    return Work(lambda: space.export(file), ["export", path, "-o", file], peer=peer)


@case("evaluate", "WordSim-353 without intervals, small space")
def evaluate_words(inputs):
    (path, space), file = inputs.model("small"), inputs.dataset("wordsim353")
    return Work(
        lambda: phrasespace.evaluate(space, "wordsim353", resamples=0),
        ["evaluate", path, "--on", "wordsim353", "--resamples", 0],
        view("pairs", path, set="wordsim353"),
        _gensim(peers.gensim_evaluate, "small", file),
    )


@case("evaluate", "every set that is present, large space")
def evaluate_all(inputs):
    (path, space), _ = inputs.model("large"), inputs.dataset("bird")
    return Work(lambda: phrasespace.evaluate(space, "all"), ["evaluate", path])


@case("reproduce", "table-4.4, {size} space", size=SIZES)
def recipe(inputs, size):
    (path, space), _ = inputs.model(size), inputs.dataset("bird")
    command = ["reproduce", "table-4.4", "--space", path]
    return Work(lambda: reproduce.run("table-4.4", space=space), command)
