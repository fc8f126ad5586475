import random
from collections import Counter

import numpy as np
import pytest
from conftest import TOPICS
from scipy import sparse

from phrasespace import work
from phrasespace.ragged import Ragged
from phrasespace.vectors import algebra, weighting
from phrasespace.vectors.contexts import WIDTH, ContextMeans
from phrasespace.vectors.reduction import truncated_svd


@pytest.fixture(params=["compiled", "interpreted"])
def either_way(request, monkeypatch):
    """Small jobs run their kernels as plain Python. Both ways must agree with the slow twin."""

    def choose():
        for module in (work, algebra):
            monkeypatch.setattr(module, "worth_compiling", lambda _: request.param == "compiled")

    return choose


def sentences(seed=0):
    rng = random.Random(seed)
    words = [*TOPICS["birds"], "the", "of"]
    return [rng.choices(words, k=rng.randint(1, 30)) for _ in range(60)]


def sides(sentence, start, stop, width):
    left = [word for word in sentence[:start][::-1] if word not in ("the", "of")]
    right = [word for word in sentence[stop:] if word not in ("the", "of")]
    return left[:width], right[:width]


def test_context_counts_match_a_slow_twin(build, either_way):
    space = build([" ".join(sentence) for sentence in sentences()], window=3)
    either_way()
    for term in (["owl"], ["the", "hawk"]):
        expected = Counter()
        for sentence in sentences():
            for at in range(len(sentence)):
                if sentence[at : at + len(term)] == term:
                    for side in sides(sentence, at, at + len(term), 3):
                        for distance, word in enumerate(side):
                            expected[word] += (3 - distance) / 3
        found = dict(space.count_vector(" ".join(term), weighting="raw").rows())
        assert found == pytest.approx(expected, rel=1e-4)


def test_bursts_match_a_slow_twin(build, either_way):
    space = build([" ".join(sentence) for sentence in sentences()])
    either_way()
    table = dict(zip(space.words.labels, space.index.folder.array("context_vectors"), strict=True))
    expected = []
    for sentence in sentences():  # Each is a short document, and so one burst.
        total = 0
        for at in np.flatnonzero(np.array(sentence) == "owl"):
            if context := [word for side in sides(sentence, at, at + 1, WIDTH) for word in side]:
                vector = sum(table[word] for word in context)
                total += vector / np.linalg.norm(vector)
        if np.any(total):
            expected.append(total / np.linalg.norm(total))
    owl = Ragged.of([space.index.known_term("owl").positions])
    bursts = ContextMeans(space.model).bursts(owl, 1)
    assert bursts.counts[0] == len(expected)
    np.testing.assert_allclose(bursts.means[0], np.mean(expected, axis=0), atol=1e-5)


def test_weightings_against_their_formulas():
    counts = np.random.default_rng(0).poisson(1.0, (6, 5)).astype(np.float32) + np.eye(
        6, 5, dtype="f"
    )
    totals, given = counts.sum(0), counts / counts.sum(1, keepdims=True)
    smoothed = totals**0.75 / (totals**0.75).sum()
    expected = {
        "raw": counts,
        "ratio": given / (totals / totals.sum()),
        "ppmi": np.log(np.maximum(given / smoothed, 1)),
    }
    for name, weigh in weighting.WEIGHTINGS.items():
        found = weigh(sparse.csr_array(counts), totals).toarray()
        np.testing.assert_allclose(found, expected[name], atol=1e-5)


def test_products_match_scipy(either_way):
    either_way()
    rng = np.random.default_rng(0)
    matrix = sparse.random_array((30, 20), density=0.1, rng=rng, format="csr", dtype=np.float32)
    right, left = rng.random((20, 7), np.float32), rng.random((30, 7), np.float32)
    np.testing.assert_allclose(algebra.times(matrix, right), matrix @ right, atol=1e-5)
    np.testing.assert_allclose(algebra.transpose_times(matrix, left), matrix.T @ left, atol=1e-5)


def test_svd_matches_numpy_and_stops_at_the_rank():
    rng = np.random.default_rng(0)
    dense = (rng.random((90, 8)) @ rng.random((8, 70))).astype(np.float32)
    blocks = [sparse.csr_array(part) for part in np.split(dense, 3)]
    basis, values = truncated_svd(blocks, 20, seed=0, crew=work.Crew())
    _, expected, directions = np.linalg.svd(dense)
    np.testing.assert_allclose(values, expected[:8], rtol=1e-3)
    np.testing.assert_allclose(np.abs(directions[:8] @ basis), np.eye(8), atol=1e-2)


@pytest.mark.parametrize(("name", "exponent"), [("ppmi", 0.5), ("ratio", 0), ("raw", 1)])
def test_word_vectors_are_u_sigma_to_the_exponent(build, name, exponent):
    space = build([" ".join(each) for each in sentences()], weighting=name, exponent=exponent)
    rows = space.model.weighted(space.model.word_counts(np.arange(space.model.size))).toarray()
    left, values, _ = np.linalg.svd(rows / np.linalg.norm(rows, axis=1, keepdims=True), False)
    vectors = left * values**exponent
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors -= vectors.sum(0) / (len(vectors) + 10)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    found = space.words.vectors
    np.testing.assert_allclose(found @ found.T, vectors @ vectors.T, atol=2e-3)


def test_observed_vectors_live_among_the_words(space):
    tape, owl, unseen = space.observed(["red tape", "owl", "tape red"])
    assert space.similarity(owl, space.encode("owl"))[0, 0] == pytest.approx(1, abs=1e-4)
    assert space.similarity(tape, ["clerk", "crimson", "glue"]).argmax() == 0
    assert np.isnan(unseen).all()


def test_a_compiled_kernel_is_read_back_from_its_cache(tmp_path, monkeypatch):
    """The cache is reached through names that Numba does not promise to keep."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    first, second = work.compiled(runs_twice), work.compiled(runs_twice)
    assert first(3) == second(3) == 6
    assert (len(first.stats.cache_hits), len(second.stats.cache_hits)) == (0, 1)


def runs_twice(number):
    return 2 * number
