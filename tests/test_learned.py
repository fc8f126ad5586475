import json
import random

import numpy as np
import polars as pl
import pytest
from conftest import TOPICS, topical_sentence
from sklearn.kernel_ridge import KernelRidge

import phrasespace
from phrasespace import PhrasespaceError, reproduce
from phrasespace.composition.learned import fitting, forms
from phrasespace.encoder import unit
from phrasespace.work import Crew

SIZE = 8
PHRASES = [f"m{a} h{b}" for a in range(20) for b in range(50)]
IDIOMS = PHRASES[::97]


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    """A phrase is its modifier plus its head turned round. An idiom points anywhere."""
    rng = np.random.default_rng(0)
    words = {word: unit(rng.normal(size=SIZE)) for word in dict.fromkeys(" ".join(PHRASES).split())}
    turn = np.linalg.qr(rng.normal(size=(SIZE, SIZE)))[0]
    for phrase in PHRASES:
        modifier, head = map(words.get, phrase.split())
        literal = modifier + head @ turn
        words[phrase.replace(" ", "_")] = rng.normal(size=SIZE) if phrase in IDIOMS else literal
    path = tmp_path_factory.mktemp("learned") / "vectors.txt"
    path.write_text("".join(f"{key} {' '.join(map(str, row))}\n" for key, row in words.items()))
    return path


@pytest.mark.parametrize(
    ("method", "options"),
    [(name, {}) for name in forms.KERNELS]
    + [(name, {"learning_rate": 0.02, "epochs": 40}) for name in forms.NETWORKS]
    + [("shared-tensor", {"learning_rate": 0.02, "epochs": 40, "rank": 4})],
)
def test_each_function_learns_what_addition_cannot(vectors, tmp_path, method, options):
    if method in forms.NETWORKS:
        pytest.importorskip("torch")
    model = phrasespace.train(method, vectors, tmp_path / "m", progress=False, **options)
    scores, idiom = model.literality(PHRASES), np.isin(PHRASES, IDIOMS)
    added = phrasespace.load(vectors, compose="add").literality(PHRASES)
    assert scores[~idiom].mean() > 0.85 > 0.6 > max(added[~idiom].mean(), scores[idiom].mean())
    errors = model.squared_errors(PHRASES)
    assert errors[idiom].mean() > 3 * errors[~idiom].mean()
    assert model.similarity("m1 h2", "h2 m1") < 0.99
    assert np.isfinite(model.encode(["m1", "m1 m2 h3"])).all()


def test_no_phrase_is_scored_by_a_model_that_saw_it(vectors, monkeypatch):
    """Changing a phrase's observed vector changes what is learned, but not its own prediction."""
    source = phrasespace.load(vectors)
    monkeypatch.setattr(fitting, "_PENALTIES", (1.0,))
    before = fitting.fit("quadratic", source.words, Crew()).from_words(PHRASES)
    source.words.vectors = source.words.vectors.copy()
    source.words.vectors[source.words.labels.to_list().index("m3_h7")] *= -1
    moved = np.abs(fitting.fit("quadratic", source.words, Crew()).from_words(PHRASES) - before).max(
        1
    )
    assert moved[PHRASES.index("m3 h7")] == 0
    assert 0.4 < np.mean(moved > 0) < 0.6


def test_quadratic_regression_matches_scikit_learn(monkeypatch):
    monkeypatch.setattr(fitting, "_PENALTIES", (1.0,))
    u, v, y, new_u, new_v = unit(
        np.random.default_rng(0).standard_normal((5, 40, SIZE), np.float32)
    )
    arrays, _ = fitting.fit_kernel("quadratic", u, v, y, 0)
    peer = KernelRidge(alpha=1.0, kernel="poly", degree=2, gamma=0.5, coef0=1)
    peer.fit(np.hstack([u, v]), y - arrays["mean"] * (u + v))
    expected = peer.predict(np.hstack([new_u, new_v])) + arrays["mean"] * (new_u + new_v)
    np.testing.assert_allclose(
        forms.predict("quadratic", arrays, new_u, new_v), expected, atol=1e-4
    )


@pytest.mark.parametrize("rank", [0, 3])
def test_the_shared_tensor_is_a_product_of_word_matrices(rank):
    rng = np.random.default_rng(0)
    p = {
        key: rng.normal(size=each.shape)
        for key, each in forms.start("shared-tensor", 4, rank, rng).items()
    }
    tensor = np.zeros((5, 5, 5))  # By the word's coordinate, then row, then column.
    tensor[:4, :4, :4] = (
        np.einsum("ir,kr,rj->kij", p["left"], p["right"], p["out"])
        if rank
        else p["tensor"].reshape(4, 4, 4).transpose(1, 0, 2)
    )
    tensor[4, :4, :4], tensor[:4, 4, :4], tensor[4, 4] = p["keep"], p["take"], [*p["shift"], 1]
    u, v = rng.normal(size=(2, 1, 4))
    first, second = (np.tensordot(np.append(word, 1), tensor, 1) for word in (u, v))
    expected = np.append(p["alpha"], 1) @ first @ second
    np.testing.assert_allclose(forms.shared_tensor(p, u, v, np)[0], expected[:4])


def test_too_few_phrases_are_counted(space, tmp_path):
    with pytest.raises(PhrasespaceError, match=r"has \d+ two-word phrases.*needs 60"):
        phrasespace.train("quadratic", space, tmp_path / "m")
    with pytest.raises(PhrasespaceError, match="quadratic has no option rank"):
        space.idioms(["red tape"], method="quadratic:rank=3")


def test_a_function_learned_from_a_space_is_an_idiom_method(build, tmp_path, command, write):
    rng, documents = random.Random(0), []
    for topic, words in TOPICS.items():
        for pair in [f"{a} {b}" for a in words[:4] for b in words[4:9]] + ["egg glue"] * (
            topic == "office"
        ):
            documents += [topical_sentence(rng, topic, pair) for _ in range(40)]
    rng.shuffle(documents)
    space, saved = build(documents, vector_size=12), tmp_path / "Fitted"
    command("train", "full-additive", space.path, "-o", saved)
    asked = ["egg glue", "owl beak", "owls beak"]
    table = space.idioms(asked, method="full-additive")
    assert table["score"][0] < 0.5 < table["score"][1] == table["score"][2]
    assert space.idioms(asked, method=saved)["score"].to_list() == pytest.approx(
        table["score"].to_list()
    )
    assert phrasespace.load(saved).literality(asked).clip(0) == pytest.approx(
        table["score"].to_list(), abs=0.01
    )
    listed = write("list.txt", "\n".join(asked))
    result = command(
        "idioms", space.path, "--phrases", listed, "--method", f"{saved}:error", "--format", "json"
    )
    by_error = pl.DataFrame(json.loads(result.stdout))["score"]
    assert by_error[0] < by_error[1] != table["score"][1]


def test_the_recipes_find_planted_compositionality(shared, write):
    pytest.importorskip("torch")
    rng, rows = np.random.default_rng(0), {}
    for name in ("reddy++", "farahmand"):
        table = phrasespace.read_dataset(name, shared("gold"))
        for phrase, gold in zip(table["phrase"], table["gold"] / table["gold"].max(), strict=True):
            words = sum(rows.setdefault(word, rng.normal(size=SIZE)) for word in phrase.split())
            rows[phrase.replace(" ", "_")] = gold * words + (1 - gold) * rng.normal(0, 1.4, SIZE)
    path = write(
        "v.txt", "".join(f"{key} {' '.join(map(str, row))}\n" for key, row in rows.items())
    )
    table = reproduce.run("table-3.7", models=[path], data=shared("gold"))
    assert (table["cosine_reddy++"] > 0.6).to_list() == [True, False, True, True, True, True]
    passes = reproduce.run("3.9", models=[path], data=shared("gold"))
    assert passes["word2vec"].is_null().to_list() == [True, False, False, False]
