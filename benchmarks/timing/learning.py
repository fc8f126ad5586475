"""Training, distilling and sentiment. Trainers make one pass over a fixed number of words."""

from dataclasses import replace
from functools import partial

import phrasespace
from phrasespace import phrase_sentiment
from phrasespace.evaluation.readers.sentiment import read_sst
from phrasespace.files import read_list
from phrasespace.sentiment import methods
from phrasespace.sentiment.data import read_scored
from timing import peer_files, peers
from timing.cases import Peer, Work, case
from timing.inputs import SMALL_WORDS, needs, view

# PyTorch is given so many of the ten folds.
TORCH_FOLDS = 2


def _flags(options):
    return [x for name, value in options.items() for x in (f"--{name.replace('_', '-')}", value)]


def _training(inputs, method, size="small", **options):
    (path, space), output = inputs.model(size), inputs.output(f"-{method}")
    return Work(
        lambda: phrasespace.train(method, space, output, progress=False, **options),
        ["train", method, path, "-o", output, *_flags(options)],
    )


@case("train", "`ordered`, 1,000,000 words of the large space", method=["ordered"], size=["large"])
@case("train", "`{method}`, 1,000,000 words", method=("ordered", "pmi"), size=["small"])
def train(inputs, method, size):
    return _training(inputs, method, size, words=1_000_000, epochs=1, vocabulary=20_000)


@case("train", "`cmow`, 300,000 words", method=["cmow"], words=[300_000], more=[{}])
@case(
    "train",
    "`cosmo` as published, 1,000,000 words",
    method=["cosmo"],
    words=[1_000_000],
    more=[{"objective": "published"}],
)
def beside_torch(inputs, method, words, more):
    options = {"words": words, "epochs": 1, "vocabulary": 20_000, **more}
    work = _training(inputs, method, **options)

    def opening():
        from timing import torch_twins

        space = inputs.model("small")[1]
        steps, work.peer.share = torch_twins.steps(method, space, options, inputs.work)
        return steps

    work.peer = Peer("PyTorch", opening, script=False)
    return work


def _beside_gensim(inputs, work, words, method):
    tokens = partial(peer_files.token_lines, words=words)
    arguments = tokens, inputs.output(".kv"), inputs.workers, method
    return replace(work, peer=Peer(f"gensim {method}", peers.gensim_train, arguments))


@case("train", "`cosmo`, 1,000,000 words")
def cosmo(inputs):
    return _beside_gensim(inputs, train(inputs, "cosmo", "small"), 1_000_000, "skip-gram")


@case("train", "`cbow`, 2,000,000 words")
def word_vectors(inputs):
    needs("gensim")
    work = replace(_training(inputs, "cbow", epochs=1), note="It is gensim that trains both")
    return _beside_gensim(inputs, work, SMALL_WORDS, "cbow")


@case("train", "`full-additive`, 1,000 phrases")
def composition(inputs):
    return _training(inputs, "full-additive", max_phrases=1000)


@case("distill", "1,000 texts")
def distill(inputs):
    teacher, text, output = inputs.teacher, inputs.text(200_000), inputs.output("-distilled")
    return Work(
        lambda: phrasespace.distill(teacher, [text], output, texts=1000, progress=False),
        ["distill", teacher, text, "-o", output, "--texts", 1000],
        once=True,
    )


def _scored(inputs, rows):
    """A table of SST's training phrases. The small one is shaped like SCL-OPP."""
    from sentiment_quality import small_table

    def write(path):
        table = read_scored(inputs.dataset("sst"))
        table = small_table(table, 101) if rows == 1200 else table.sample(rows, seed=0)
        table.select("phrase", score="gold").write_csv(path)

    return inputs.kept(f"scored-{rows}.csv", write)


@case("sentiment", "`fit`, {rows:,} rows", rows=(1200, 25_000))
def fit(inputs, rows):
    file, output = _scored(inputs, rows), inputs.output("-sentiment")
    command = ["sentiment", "fit", file, "-o", output]
    return Work(lambda: phrasespace.fit_sentiment(file, output), command)


@case("sentiment", "`score`, {count:,} sentences", count=(1000, 100_000))
@case("sentiment", "`score`, one sentence", count=[1])
def score(inputs, count):
    def lines():
        folder = inputs.dataset("sst").parent
        texts = [t for part in ("dev", "test") for t in read_sst(folder / f"{part}.txt")["phrase"]]
        return (texts[number % len(texts)] for number in range(count))

    (path, model), file = inputs.model("sentiment"), inputs.listed(f"reviews-{count}.txt", lines)
    texts = read_list(file)
    return Work(
        lambda: model.score(texts),
        ["sentiment", "score", path, "--phrases", file, "--format", "tsv"],
        view("sentiment", path, q=texts[0]) if count == 1 else None,
        Peer("VADER", peers.vader, (file,)),
    )


@case("sentiment", "`cross-validate` Grad-GMSM with its controls, 1,200 rows")
def cross_validate(inputs):
    file, method = _scored(inputs, 1200), "grad-gmsm-identity"

    def opening():
        from timing import torch_twins

        phrases, _ = phrase_sentiment.prepare(file)
        folds = methods.make_folds(phrases, 10, 0)
        return partial(torch_twins.gmsm_folds, phrases, folds, TORCH_FOLDS)

    return Work(
        lambda: phrasespace.cross_validate_sentiment(file, method),
        ["sentiment", "cross-validate", file, "--method", method],
        peer=Peer("PyTorch", opening, script=False, share=TORCH_FOLDS / 10),
    )
