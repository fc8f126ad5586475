"""A word that occurs only at the end of a line of 10,050 words is read, counted and learned."""

import json
import textwrap

import numpy as np
import pytest

import phrasespace
from phrasespace.corpus.readers import plain
from phrasespace.corpus.readers.pieces import ReadOptions
from phrasespace.corpus.sampling import sample_texts
from phrasespace.corpus.sentences import Sentence
from phrasespace.corpus.sources import Sources
from phrasespace.files import read_list
from phrasespace.matrices.training import methods, text
from phrasespace.matrices.training.bigrams import Bigrams
from phrasespace.sentiment.data import read_scored
from phrasespace.tables import read_pairs
from phrasespace.work import Crew

# No word is common enough to be thinned out, which would hide a cut at 10,000.
WORDS = [*(f"w{n}" for n in np.random.default_rng(0).integers(1000, size=10_049)), "zebra"]
LINE = " ".join(WORDS)
CONLLU = "".join(
    f"{n + 1}\t{word}\t{word}\tNOUN\t_\t_\t{n}\tdep\t_\t_\n" for n, word in enumerate(WORDS)
)
CORPORA = {
    "text": LINE,
    "wrapped": textwrap.fill(LINE),
    "jsonl": json.dumps({"text": LINE}),
    "csv": f"id,text\n1,{LINE}",
    "conllu": CONLLU,
    "vertical": "\n".join(["<s>", *WORDS, "</s>"]),
}
QUIET = {"workers": 1, "progress": False}


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    (folder / "a.conllu").write_text(CONLLU)
    with pytest.warns(UserWarning, match="small"):
        return phrasespace.build(
            folder / "a.conllu", folder / "s", min_count=1, vector_size=4, **QUIET
        )


@pytest.mark.parametrize("format", CORPORA)
def test_every_corpus_format(build, write, format):
    space = build(write("a", CORPORA[format]), format=format, vector_size=2, min_count=5)
    assert space.count("zebra") == space.count(" ".join(WORDS[-4:])) == 1
    assert space.info()["corpus"]["words"] == len(WORDS)


def test_a_parser_is_given_every_word_and_whole_sentences(build, write, monkeypatch, tmp_path):
    spacy = pytest.importorskip("spacy")
    parser = spacy.blank("en")
    parser.add_pipe("sentencizer")
    parser.to_disk(tmp_path / "parser")
    monkeypatch.setattr(plain, "PIECE_CHARACTERS", 101)
    files = [write("b.txt", "Cut the red tape. " * 99 + "Cut the red tape")]
    too_long = f"{'x' * 199} " * (parser.max_length // 200) + LINE
    files.append(write("a.jsonl", json.dumps({"text": too_long})))
    space = build(files, parse=str(tmp_path / "parser"), vector_size=2, min_count=5, workers=1)
    assert (space.count("zebra"), space.count("cut the red tape")) == (1, 100)
    assert space.info()["corpus"]["words"] == len(too_long.split()) + 400


def test_lists_tables_and_trees(write):
    assert read_list(write("a.txt", LINE)) == [LINE]
    assert read_pairs(write("a.csv", f"x,{LINE}")) == [("x", LINE)]
    assert read_scored(write("a.tsv", f"{LINE}\t1")).rows() == [(LINE, 1)]
    assert read_scored(write("sst.txt", f"(4 {LINE})")).rows() == [(LINE, 1)]
    assert phrasespace.read_trees(write("a.conllu", CONLLU)) == [LINE]


@pytest.mark.parametrize("method", ["skipgram", "cbow", "fasttext"])
def test_gensim_trains_on_every_word(long, tmp_path, monkeypatch, method):
    gensim, seen = pytest.importorskip("gensim.models"), []

    def train(model, *arguments, train=gensim.Word2Vec.train, **options):
        seen.append(train(model, *arguments, **options)[1])

    monkeypatch.setattr(gensim.Word2Vec, "train", train)
    options = {"min_count": 1, "vector_size": 2, "epochs": 3, "workers": 2, "progress": False}
    model = phrasespace.train(method, long, tmp_path / "m", **options)
    assert "zebra" in model.words.keys
    assert seen == [3 * len(WORDS)]


def test_the_matrix_trainers_are_dealt_every_word(long, tmp_path):
    words = long.index.words["word"]
    source, random = text.Text(long.index, 2000, None, 0), np.random.default_rng(0)
    parts = source.held_out(), source.block(0, 1, 0)
    assert sorted(words.gather(np.concatenate([part.values for part in parts]))) == sorted(WORDS)
    for method in ("cmow", "cosmo"):
        options = {"size": 2} | ({"sample": 0.0} if method == "cosmo" else {})
        _, kind, settings = methods.choose(method, options)
        centres, _ = kind(source, settings, tmp_path, Crew()).batch(parts[1], random)
        assert len(centres) == len(parts[1].values)
    bigrams = Bigrams(source, tmp_path, Crew())
    assert "zebra" in words.gather(np.r_[bigrams.held_out(), bigrams.block(0, 1)]["second"])
    bigrams.close()


def test_distilling_samples_the_whole_line():
    sizes = dict.fromkeys(["sentences", "pairs", "phrases", "words"], 20_000)
    sources = Sources([LINE], ReadOptions())
    sample = sample_texts(sources, sizes, language="en", seed=0, crew=Crew())
    assert "zebra" in sample["words"]
    assert sorted(" ".join(sample["sentences"]).split()) == sorted(WORDS)


@pytest.mark.parametrize("compose", ["default", "add", "head", "convolution", "grammar"])
def test_the_last_word_moves_a_vector(long, write, compose):
    # Each word hangs from the next, so the last is the root.
    tokens = [(f" {word}", word, "NOUN", "NOUN", "dep", 1) for word in WORDS[:-1]]
    texts = [
        Sentence.of([*tokens, (f" {w}", w, "NOUN", "NOUN", "root", 0)]) for w in ("zebra", "w1")
    ]
    first, second = phrasespace.load(long, compose=compose).encode(texts, unknown="raise")
    assert not np.array_equal(first, second)


def test_long_trees_are_compared(long, write):
    (tree,) = phrasespace.read_trees(write("a.conllu", CONLLU))
    part = Sentence.of(tree.tokens[:600])
    model = phrasespace.load(long, compose="clark-pulman:arcs")
    arcs = model.meaning(model.parser.trees([part])[0])
    tensor = np.einsum("ni,nj,nk->ijk", *arcs.transpose(1, 0, 2))
    assert model.inner(arcs, arcs) == pytest.approx((tensor**2).sum(), rel=1e-4)
    assert phrasespace.load(long, compose="clark-pulman").similarity(tree, tree) == pytest.approx(1)


@pytest.mark.parametrize("method", ["default", "bag-of-words", "mrnn"])
def test_sentiment_learns_the_last_word(method):
    model = phrasespace.fit_sentiment({LINE: 1, "w1": -1, "w2": 0}, method=method, iterations=1)
    assert model.score([LINE, "zebra"])["score"].is_finite().to_list() == [True, True]
