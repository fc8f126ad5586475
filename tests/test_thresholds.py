"""Counts on either side of min_count, overlapping phrases, and the bounds of the measures."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

import phrasespace
from phrasespace.corpus.association import MEASURES, Counts
from phrasespace.matrices.training.bigrams import Bigrams
from phrasespace.matrices.training.text import Text
from phrasespace.work import Crew

K = 4
COUNTS = {"rare owl": K - 1, "even hawk": K, "common heron": K + 1}
KEPT = {"even hawk": K, "common heron": K + 1}
FILLERS = [f"w{n}" for n in range(40)]


@pytest.fixture(scope="module")
def spaces(tmp_path_factory):
    """One corpus, built with min_count 1 and K."""
    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("thresholds")
    texts = [" ".join(random.choice(FILLERS, 5)) for _ in range(500)]
    for phrase, count in COUNTS.items():
        texts += [", ".join([*random.choice(FILLERS, 3), phrase]) for _ in range(count)]
    with pytest.warns(UserWarning, match="small"):
        return {
            k: phrasespace.build(texts, folder / str(k), min_count=k, vector_size=8, progress=False)
            for k in (1, K)
        }


def planted(table):
    return {phrase: n for phrase, n in table.select("phrase", "count").rows() if phrase in COUNTS}


@pytest.mark.parametrize("measure", MEASURES)
def test_min_count_keeps_k_at_the_build_and_at_the_query(spaces, measure):
    built, asked = (
        spaces[K].phrases(measure=measure),
        spaces[1].phrases(measure=measure, min_count=K),
    )
    assert planted(built) == KEPT
    assert built.rows() == asked.rows()


def test_min_count_in_idioms_and_sketches(space, spaces):
    k = space.count("red tape")
    listed = ["red tape" in space.idioms(min_count=each)["phrase"] for each in (k - 1, k, k + 1)]
    assert listed == [True, True, False]
    sketches = (spaces[1].sketch(phrase.split()[1], min_count=K) for phrase in COUNTS)
    found = [
        phrase.split()[0] in each["collocate"]
        for phrase, each in zip(COUNTS, sketches, strict=True)
    ]
    assert found == [False, True, True]


@pytest.mark.filterwarnings("ignore::phrasespace.PhrasespaceWarning")
@pytest.mark.parametrize(
    "method",
    [None, "skipgram", "cbow", "fasttext", "ordered", "cosmo", "pmi", "joint", "cmow", "hybrid"],
)
def test_min_count_in_every_trainer(spaces, tmp_path, method):
    model, options = spaces[K], {"epochs": 1, "progress": False}
    if method in ("skipgram", "cbow", "fasttext"):
        options |= {"min_count": K, "vector_size": 2}
        keys = phrasespace.train(method, spaces[1], tmp_path / "m", **options).words.keys
        assert [word in keys for word in ("owl", "hawk", "heron")] == [False, True, True]
        return
    if method:
        options |= {} if method == "ordered" else {"size": 6}
        model = phrasespace.train(method, model, tmp_path / "m", **options)
    assert np.isnan(model.encode(["owl", "hawk", "heron"])[:, 0]).tolist() == [True, False, False]


def test_overlapping_phrases_match_a_plain_count(build):
    texts = ["x a x b x", "new york city", "a a a a a a b", "new york", "york city"]
    grams = Counter(
        " ".join(words[at : at + n])
        for words in map(str.split, texts)
        for n in (2, 3, 4)
        for at in range(len(words) - n + 1)
    )
    space = build(texts, stop_words=[])
    assert dict(space.phrases().select("phrase", "count").rows()) == grams
    assert (grams["new york"], grams["york city"], grams["a a a"]) == (2, 2, 4)
    for gram, count in grams.items():
        assert space.count(gram) == len(space.concordance(gram)) == count


def counts_of(words, length):
    grams = [
        Counter(zip(*(words[at:] for at in range(n)), strict=False))
        for n in (1, length - 1, length)
    ]
    single, prefixes, whole = grams
    return Counts(
        np.array(list(whole.values()), float),
        np.array([[single[word,] for word in gram] for gram in whole], float),
        np.array([prefixes[gram[:-1]] for gram in whole], float),
        len(words),
    )


@given(st.text("aaab", min_size=4), st.integers(2, 4))
def test_every_measure_is_finite_and_within_its_bounds(words, length):
    counts = counts_of(words, length)
    scores = {name: measure(counts) for name, measure in MEASURES.items()}
    assert np.isfinite(list(scores.values())).all()
    assert (np.abs(scores["npmi"]) <= 1).all()
    assert (np.sign(scores["npmi"]) == np.sign(scores["pmi"])).all()
    assert (scores["logdice"] <= 14).all()


def test_log_likelihood_of_six_as_and_a_b():
    tables = [[5, 1], [1, 0]], [[1, 5], [0, 1]]
    repelled, attracted = (
        chi2_contingency(each, correction=False, lambda_="log-likelihood")[0] for each in tables
    )
    found = MEASURES["log-likelihood"](counts_of("aaaaaab", 2))
    assert found == pytest.approx([-repelled, attracted])


def test_measures_hold_at_billions_of_words():
    total, (both, first, last) = 3 * 10**9, (2 * 10**7, 10**8, 2 * 10**8)
    counts = Counts(
        np.array([both], float), np.array([[first, last]], float), np.array([first], float), total
    )
    table = [[both, first - both], [last - both, total - first - last + both]]
    expected = chi2_contingency(np.array(table, float), correction=False, lambda_="log-likelihood")[
        0
    ]
    assert MEASURES["log-likelihood"](counts) == pytest.approx([expected])
    assert MEASURES["pmi"](counts) == pytest.approx([math.log2(3)])


def test_the_regressions_npmi_stays_within_its_bounds(build, tmp_path):
    texts = ["xx " * 3000 + "yy", "only together", *map("xx {}".format, FILLERS)]
    bigrams = Bigrams(Text(build(texts, vector_size=2).index, 99, None, 0), tmp_path, Crew())
    values = np.r_[bigrams.held_out(), bigrams.block(0, 1)]["npmi"]
    bigrams.close()
    assert values.min() >= -1
    assert values.max() == 1
