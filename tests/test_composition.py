import random
from functools import reduce

import numpy as np
import pytest

import phrasespace
from phrasespace.composition.functions import FUNCTIONS
from phrasespace.errors import InputError, UnknownTermError
from phrasespace.vectors.dual_space import DomainModel, FunctionModel

WORDS = "a b c d e f g h".split()
TABLE = dict(zip(WORDS, np.random.default_rng(0).standard_normal((8, 5)).round(3), strict=True))


@pytest.fixture
def vectors(write):
    return write("v.txt", "".join(f"{w} {' '.join(map(str, v))}\n" for w, v in TABLE.items()))


def cosine(u, v):
    return u @ v / np.linalg.norm(u) / np.linalg.norm(v)


def convolve(u, v):
    return np.array([sum(u[j] * v[(i - j) % 5] for j in range(5)) for i in range(5)])


def predicate(u, v):
    near = sorted(TABLE.values(), key=lambda n: -cosine(n, u))[1:5]
    return u + v + sum(sorted(near, key=lambda n: -cosine(n, v))[:2])


def from_right(function):
    return lambda vectors: reduce(lambda v, u: function(u, v), vectors[::-1])


SLOW_TWINS = {
    "addition": sum,
    "weighted:0.8": lambda vs: vs[0] if len(vs) == 1 else 0.8 * sum(vs[:-1]) + 0.2 * vs[-1],
    "multiply": from_right(np.multiply),
    "convolution": from_right(convolve),
    "dilation:factor=3": from_right(lambda u, v: (u @ u) * v + 2 * (u @ v) * u),
    "head": lambda vectors: vectors[-1],
    "modifier": lambda vectors: vectors[0],
    "kintsch:4:2": from_right(predicate),
}


@pytest.mark.parametrize("name", SLOW_TWINS)
def test_functions_match_their_formulas_for_any_length(vectors, name):
    rng = random.Random(0)
    texts = [rng.choices(WORDS, k=rng.randint(1, 5)) for _ in range(30)]
    found = phrasespace.load(vectors, compose=name).encode(" ".join(text) for text in texts)
    expected = [SLOW_TWINS[name]([TABLE[word] for word in text]) for text in texts]
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-3)


def test_the_talks_traffic_light(write):
    path = write("v.txt", "traffic 142 0 293 347 1\nlight 41 29 222 198 50\n")
    added, multiplied = (phrasespace.load(path, compose=how) for how in ("add", "multiply"))
    assert added.encode("traffic light").tolist() == [183, 29, 515, 545, 51]
    assert multiplied.encode("traffic light").tolist() == [5822, 0, 65046, 68706, 50]


def test_the_talks_house_hunting(write):
    path = write("v.txt", "house 30 60 90 55 45 10\nhunting 90 15 12 20 33 90\n")
    added, multiplied = (phrasespace.load(path, compose=how) for how in ("add", "multiply"))
    assert added.encode("house hunting").tolist() == [120, 75, 102, 75, 78, 100]
    assert multiplied.encode("house hunting").tolist() == [2700, 900, 1080, 1100, 1485, 900]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_long_and_unknown_texts(vectors, name):
    model = phrasespace.load(vectors, compose=name)
    long = model.encode(" ".join(WORDS * 200))
    assert np.isfinite(long).all()
    assert long.any()
    assert not model.encode(["", "zz"], unknown="zero").any()
    assert model.encode([]).shape == (0, 5)


def test_a_product_of_zeros_is_no_vector(write):
    model = phrasespace.load(write("v.txt", "x 1 0\ny 0 1\n"), compose="multiply")
    with pytest.raises(UnknownTermError, match="zeros"):
        model.similarity("x y", "x")


def test_sif_weighs_by_frequency_and_drops_the_common_direction(space):
    sif = phrasespace.load(space, compose="sif")
    total = space.info()["corpus"]["words"]
    words = ["the", "owl"]
    weighted = np.array([1e-3 / (1e-3 + space.count(w) / total) for w in words]) @ space.observed(
        words
    )
    everything = sif.encode(space.words.labels)
    _, values, directions = np.linalg.svd(everything)
    assert values[-1] < 1e-4 * values[0]
    expected = weighted - (weighted @ directions[-1]) * directions[-1]
    np.testing.assert_allclose(sif.encode("the owl"), expected, atol=1e-5)


def test_tensor_similarity_equals_the_explicit_tensors(vectors):
    model = phrasespace.load(vectors, compose="tensor")
    first, second = model.encode(["a b c", "d b a"])
    np.testing.assert_allclose(first, reduce(np.kron, map(TABLE.get, "abc")), atol=1e-5)
    assert model.similarity("a b c", "d b a") == pytest.approx(cosine(first, second), abs=1e-5)
    assert model.similarity("a b " * 50, "a b " * 50) == pytest.approx(1, abs=1e-4)
    assert "different numbers" in model.compare([("a b", "a")])["reason"][0]
    assert model.most_similar("a b", among=["b a", "a b"])["text"][0] == "a b"
    for texts in (["a b", "a"], ["a b " * 50]):
        with pytest.raises(InputError, match="ensors"):
            model.encode(texts)


@pytest.fixture
def tagged(build, write):
    """Workers and materials of two trades: a trade is a domain, and a role is a function."""
    rng = random.Random(0)
    trades = {"wood": ("carpenter", "saw plank nail"), "stone": ("mason", "chisel wall mortar")}
    lines = []
    for _ in range(600):
        material, (worker, tools) = rng.choice(list(trades.items()))
        word, verbs = rng.choice([(worker, "hire pay thank"), (material, "cut buy lift")])
        tool, verb = rng.choice(tools.split()), rng.choice(verbs.split())
        lines += ["<s>", f"{verb}\tVB", f"{word}\tNN", "with\tIN", f"{tool}\tNN", "</s>"]
    return build(write("trades.vert", "\n".join(lines)), columns="word,tag")


def test_dual_space_parts_domain_from_function(tagged):
    ids = {
        word: tagged.index.known_term(word).words[0]
        for word in ("carpenter", "mason", "wood", "stone")
    }

    def sim(model, a, b):
        vectors = model(tagged.index).word_vectors
        return max(vectors[ids[a]] @ vectors[ids[b]], 0)

    def d(a, b):
        return sim(DomainModel, a, b)

    def f(a, b):
        return sim(FunctionModel, a, b)

    assert d("carpenter", "wood") > 0.5 > d("carpenter", "mason")
    assert f("carpenter", "mason") > 0.5 > f("carpenter", "wood")
    model = phrasespace.load(tagged, compose="dual-space")
    assert model.similarity("wood carpenter", "wood carpenter") == pytest.approx(1, abs=1e-5)
    assert model.similarity("wood carpenter", "carpenter wood") < 0.5
    assert model.similarity("wood carpenter", "carpenter") == 0
    expected = (d("stone", "mason") * d("carpenter", "mason") * f("carpenter", "mason")) ** (1 / 3)
    assert model.similarity("stone carpenter", "mason") == pytest.approx(expected, abs=1e-5)


def test_dual_space_formulas(tagged):
    model = phrasespace.load(tagged, compose="dual-space")
    rng = np.random.default_rng(0)
    model.domain, model.function = (
        v / np.linalg.norm(v, axis=1, keepdims=True) for v in rng.random((2, 99, 3))
    )
    a, b, c, e = (tagged.index.known_term(w).words[0] for w in ("wood", "saw", "stone", "wall"))
    d, f = model.domain @ model.domain.T, model.function @ model.function.T
    assert model.similarity("wood saw", "stone") == pytest.approx(
        (d[a, c] * d[b, c] * f[b, c]) ** (1 / 3)
    )
    assert model.similarity("wood saw", "stone wall") == pytest.approx(
        (d[a, c] * d[b, e] * f[a, c] * f[b, e]) ** 0.25
    )


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ("sum", "Choose from: add"),
        ("weighted:2", "alpha must be from 0 to 1"),
        ("weighted:beta=1", "The form is weighted:alpha=0.7"),
        ("add:1", "The form is add"),
        ("dual-space", "--parse"),
    ],
)
def test_wrong_compositions(space, how, message):
    with pytest.raises(InputError, match=message):
        phrasespace.load(space, compose=how).similarity("red tape", "owl")


class Letters:
    def encode(self, texts):
        return [[text.count(letter) for letter in "abc"] for text in texts]


def test_any_object_with_encode_is_a_model():
    assert phrasespace.load(Letters()).similarity("ab", "a b") == pytest.approx(1)
    assert phrasespace.load(Letters(), compose="multiply").encode("aab abc").tolist() == [2, 1, 0]
    with pytest.raises(UnknownTermError):
        phrasespace.load(Letters()).similarity("a", "zz")
    with pytest.raises(InputError, match="encode"):
        phrasespace.load(object())


def test_a_sentence_transformers_folder(tmp_path):
    library = pytest.importorskip("sentence_transformers", reason="needs the train extra")
    try:
        theirs = library.SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    except OSError:
        pytest.skip("the model hub cannot be reached")
    theirs.save(str(tmp_path / "model"))
    texts = ["law school", "school law"]
    np.testing.assert_allclose(
        phrasespace.load(tmp_path / "model").encode(texts), theirs.encode(texts), atol=1e-5
    )
