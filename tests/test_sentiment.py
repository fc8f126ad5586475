import json
import random

import numpy as np
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from test_matrices import numeric_gradient

import phrasespace
from phrasespace import reproduce
from phrasespace.errors import InputError, PhrasespaceWarning
from phrasespace.matrices import gated, symbols
from phrasespace.ragged import Ragged
from phrasespace.sentiment import network, published, recurrent
from phrasespace.sentiment.data import Phrases
from phrasespace.sentiment.methods import METHODS

RNG = random.Random(0)
ADJECTIVES = {"good": 0.5, "bad": -0.5} | {
    "".join(RNG.choices("bcdfghjklm", k=6)): round(RNG.uniform(-0.65, 0.65), 2) for _ in range(60)
}
OPERATORS = {"not": -0.8, "very": 1.4, "quite": 0.7}
HELD_OUT = {"very good": 0.7, "not good": -0.4, "not bad": 0.4, "very bad": -0.7}


def lexicon():
    """phrase, score and tags, where the truth is a product and not a sum."""
    rows = [(word, score, "A") for word, score in ADJECTIVES.items()]
    rows += [(word, 0.0, "R") for word in OPERATORS] + [("film", 0.0, "N")]
    for word, score in list(ADJECTIVES.items())[2:]:
        rows.append((f"{word} film", score, "A+N"))
        for operator, factor in OPERATORS.items():
            rows += [(f"{operator} {word}", factor * score, "R+A")]
            rows += [(f"{operator} {word} film", factor * score, "R+A+N")]
    return pl.DataFrame(rows, ["phrase", "score", "tags"], orient="row")


@pytest.fixture(scope="module")
def model():
    return phrasespace.fit_sentiment(lexicon())


def scores(model, texts):
    return model.score(texts)["score"].to_list()


def test_words_keep_what_carries_sentiment():
    split, words = symbols.split(["Don’t LIKE it's well-made #fail :) !", "do n't"], "words")
    assert words.gather(split[0]).to_list() == "do n't like it 's well made #fail :) !".split()
    assert split[1].tolist() == split[0][:2].tolist()


def test_not_flips_and_very_amplifies_words_never_seen_with_them(model):
    assert scores(model, HELD_OUT) == pytest.approx(list(HELD_OUT.values()), abs=0.15)


def test_the_score_is_a_product_of_word_matrices(model):
    totals = (model.matrices("not") @ model.matrices("good"))[:, 0, -1]
    expected = model.settings["spread"] * np.tanh(totals) @ model.arrays["shares"] / 0.9
    assert scores(model, "not good") == pytest.approx([expected], abs=1e-5)


def test_a_long_text_stays_on_the_scale(model):
    (score,) = scores(model, "very good film " * 4000)
    assert 0 < score <= lexicon()["score"].abs().max()


def test_unknown_words_are_never_a_zero(model):
    with pytest.warns(PhrasespaceWarning, match="'xyzzy'"):
        table = model.score(["xyzzy", "", "good xyzzy", "good"])
    assert table["score"].to_list()[:3] == [None, None, table["score"][3]]
    assert table["reason"].is_null().to_list() == [False, False, True, True]
    assert model.score([]).is_empty()


def test_explain_moves_word_by_word(model):
    table = model.explain("not xyzzy good")
    assert table["score"].to_list() == pytest.approx(scores(model, ["not", "not", "not good"]))
    assert table["change"].sum() == pytest.approx(table["score"][-1])
    assert table["reason"].to_list() == [None, "unknown word", None]


def test_vectors_score_words_that_were_never_seen(write, tmp_path):
    rng = np.random.default_rng(0)
    meanings = ADJECTIVES | {"superb": 0.6, "dreadful": -0.6}
    rows = (
        f"{w} {2 * s} {' '.join(map(str, rng.normal(0, 0.1, 3)))} 1\n" for w, s in meanings.items()
    )
    path = write("v.txt", "".join(rows))
    phrasespace.fit_sentiment(lexicon(), tmp_path / "m", vectors=path)
    path.unlink()
    superb, dreadful, negated = scores(
        phrasespace.load(tmp_path / "m"), ["superb", "dreadful", "not superb"]
    )
    assert superb > 0.2 > -0.1 > max(dreadful, negated)


def test_any_scale_and_any_number_of_workers(model):
    stars = lexicon().with_columns(score=2 * pl.col("score") + 3)
    one, two = (phrasespace.fit_sentiment(stars, workers=n) for n in (1, 2))
    assert scores(one, HELD_OUT) == scores(two, HELD_OUT)
    assert scores(one, HELD_OUT) == pytest.approx([3 + 2 * s for s in HELD_OUT.values()], abs=0.35)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_fits_and_is_saved_whole(method, tmp_path):
    table = lexicon()
    fitted = phrasespace.fit_sentiment(table, tmp_path / "m", method=method)
    found = scores(fitted, table["phrase"])
    assert scores(phrasespace.load(tmp_path / "m"), table["phrase"]) == found
    errors = np.abs(np.array(found) - table["score"].to_numpy())
    assert errors.mean() <= np.abs(table["score"] - table["score"].median()).mean() + 0.05


def test_order_aware_methods_beat_the_controls():
    methods = ["default", "grad-gmsm-identity", "gmsm-identity", "ordinal-bow", "mrnn", "svr"]
    table = phrasespace.cross_validate_sentiment(lexicon(), ["constant", *methods], folds=3)
    assert table["method"].to_list() == [
        *methods,
        "bag-of-words",
        "most-polar",
        "last-word",
        "constant",
    ]
    assert table["pearson"][:6].min() > table["pearson"][6:].max() + 0.1
    assert table["pearson"][0] > 0.97
    assert (table["pearson"][-1], table["items"][0]) == (None, 420)


def test_the_rules():
    rows = [("sad", -0.4, "A"), ("love", 0.6, "V"), ("war", -0.9, "N"), ("day", 0.1, "N")]
    table = pl.DataFrame(rows, ["phrase", "score", "tags"], orient="row")
    texts = ["sad love war day", "love war", "war day"]
    for method, expected in [
        ("last-word", [0.1, -0.9, 0.1]),
        ("most-polar", [-0.9, -0.9, -0.9]),
        ("pos-rule", [-0.4, 0.6, -0.9]),
        ("constant", [-0.15] * 3),
    ]:
        assert scores(phrasespace.fit_sentiment(table, method=method), texts) == pytest.approx(
            expected
        )
    with pytest.raises(InputError, match="--parse"):
        phrasespace.fit_sentiment(table.drop("tags"), method="pos-rule")


def test_tags_from_spacy(parser):
    rows = {"terrible": -0.5, "war": -0.9, "a terrible war": -1}
    assert scores(
        phrasespace.fit_sentiment(rows, method="pos-rule", parse=parser), "terrible war"
    ) == [-0.5]


def test_descent_follows_the_published_update():
    phrases = Phrases.of(["a", "a b", "b b a"], [0.5, -0.3, 0.2])
    start = np.eye(3) + np.random.default_rng(0).normal(0, 0.1, (2, 3, 3))

    def loss():
        found = [
            np.linalg.multi_dot([np.eye(3), *start[phrases.texts[n]]])[0, -1] for n in range(3)
        ]
        return ((found - phrases.gold) ** 2).sum() / 2 + 0.1 * (start**2).sum() / 2

    stepped, when = published.descend(start, phrases, phrases, rate=0.01, penalty=0.1, iterations=1)
    assert when == 1
    np.testing.assert_allclose(stepped, start - 0.01 * numeric_gradient(loss, start), atol=1e-8)


def test_the_ordinal_gradients():
    values, thresholds, labels = (
        np.array([-1.0, 0.3, 2, 0]),
        np.array([-0.5, 0.7]),
        np.array([0, 1, 2, 2]),
    )

    def loss():
        below = 1 / (1 + np.exp(values[:, None] - [-99, *thresholds, 99]))
        return -np.log(np.diff(below)[np.arange(4), labels]).sum()

    for found, array in zip(
        published.ordinal_gradients(values, thresholds, labels), (values, thresholds), strict=True
    ):
        np.testing.assert_allclose(found, numeric_gradient(loss, array), atol=1e-6)


TEXTS, GOLD = Ragged.of([np.array([0, 1, 2, 1]), np.array([2])]), np.array([0.4, -0.7])


def test_the_recurrent_gradients():
    rng = np.random.default_rng(0)
    arrays = {
        "tensor": rng.normal(0, 0.4, (4, 3, 2)),
        "output": rng.normal(0, 1, 3),
        "vectors": rng.normal(0, 1, (3, 3)),
    }

    def loss():
        matrices = recurrent._word_matrices(arrays, arrays["vectors"])
        return ((recurrent.forward(arrays, TEXTS, matrices)[0] - GOLD) ** 2).mean() / 2

    for name, found in recurrent.gradients(arrays, TEXTS, arrays["vectors"], GOLD).items():
        np.testing.assert_allclose(found, numeric_gradient(loss, arrays[name]), atol=1e-6)


def test_the_default_methods_gradients():
    rng = np.random.default_rng(0)
    parameters = {
        name: p + rng.normal(0, 0.2, p.shape).astype("f")
        for name, p in network.start(3, 3, 6, 4, 2, rng).items()
    }
    words = network.Described.of(
        np.array([0, 2, 1, -1, 2]),
        np.array([2, 2, 1]),
        np.array([0.5, np.nan, -1]),
        rng.random((3, 2)),
    )
    kept = rng.integers(0, 2, (3, 4)).astype("f")

    def loss():
        hidden = network.hidden_layer(parameters, words, parameters["codes"]) * kept
        totals = gated.totals(TEXTS, network.word_rows(parameters, words, hidden)[:, None])[
            :, 0
        ].astype(float)
        return (np.log(np.cosh(totals)) - GOLD * totals).mean()

    for name, found in network.gradients(parameters, words, parameters["codes"], kept, TEXTS, GOLD)[
        0
    ].items():
        np.testing.assert_allclose(found, numeric_gradient(loss, parameters[name], 3e-3), atol=1e-3)


def test_repeats_share_a_fold_and_single_words_always_train():
    phrases = Phrases.of(["a", "a b", "b a", "A  B", "b b", "b"], range(6))
    folds = phrases.folds(3, seed=0)
    assert (folds[0], folds[5], folds[1]) == (-1, -1, folds[3])
    assert sorted(folds[[1, 2, 4]]) == [0, 1, 2]


def test_the_regressor_works_in_a_pipeline():
    table = lexicon()
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), phrasespace.SentimentRegressor())
    search = GridSearchCV(pipeline, {"sentimentregressor__method": ["constant", "default"]}, cv=2)
    shuffled = table.sample(fraction=1, shuffle=True, seed=0)
    search.fit(np.array(shuffled["phrase"].to_list()), shuffled["score"].to_numpy())
    assert search.best_params_ == {"sentimentregressor__method": "default"}
    with pytest.warns(PhrasespaceWarning, match="training mean"):
        assert search.predict(["xyzzy"]) == pytest.approx([table["score"].mean()])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("good\t1\nbad\tlow\n", "line 2: 'low' is not a number"),
        ("good\t1\nbad\tinf\n", "line 2: 'inf'"),
        ("phrase,score\ngood,1\n,0.5\n", "line 3: a text is empty"),
        ("good\t1\nbad\t-1\nvery bad\t-1\n", "10 folds need 10 .* are 3"),
        ("(3 (2 a) (4 b))\n(3 (2 a)\n", "line 2: a bracket"),
    ],
)
def test_bad_input(write, text, message):
    with pytest.raises(InputError, match=message):
        phrasespace.cross_validate_sentiment(write("scored.txt", text))


def test_divergence_saves_nothing(tmp_path):
    with pytest.raises(InputError, match="diverged"):
        phrasespace.fit_sentiment(
            lexicon(), tmp_path / "m", method="gmsm-identity", learning_rate=50
        )
    assert not list(tmp_path.iterdir())


def test_trained_on_sst(shared):
    model = phrasespace.fit_sentiment(shared("gold/sst/train.txt"), iterations=2)
    very_good, good, not_good, not_bad, bad = scores(
        model, ["very good", "good", "not good", "not bad", "bad"]
    )
    assert very_good > good > 0 > not_good
    assert not_bad > bad


def test_the_recipes_run_on_files_in_their_formats(write, tmp_path):
    rows = lexicon().rows()[:200]
    write("scl-opp/SCL-OPP.txt", "".join(f"{p}\t{s:.3f}\t{t}\t9\r\n" for p, s, t in rows))
    rows += [(phrase, score, "") for phrase, score in HELD_OUT.items()] + [("really", 0, "")]
    write("mpqa/docs/d/x", "".join(f"{phrase:30}" for phrase, _, _ in rows))
    write(
        "mpqa/man_anns/d/x/gateman.mpqa.lre.2.0",
        "".join(
            f"{n}\t{30 * n},{30 * n + 30}\tstring\tGATE_expressive-subjectivity\t"
            'intensity="medium" '
            f'polarity="{["negative", "neutral", "positive"][int(np.sign(s)) + 1]}"\n'
            for n, (_, s, _) in enumerate(rows)
        ),
    )

    def run(name):
        return reproduce.run(name, data=tmp_path, largest=5, plot=tmp_path / "plot.svg")

    assert (run("3.1")["phrases"].sum(), run("3.2")["phrases"].sum()) == (205, 200)
    errors = dict(run("3.3").select("method", "mae").rows())
    assert errors["grad-gmsm-identity"] < errors["constant"]
    samples = dict(run("3.4").select("phrase", "grad-gmsm-identity").rows())
    assert samples["good"] > 0 > samples["bad"]
    ranges = run("Figure 3.2")
    assert ((ranges["low"] <= ranges["mean"]) & (ranges["mean"] <= ranges["high"])).all()
    assert run("3.5")["reason"].str.contains("--vectors").sum() == 3
    pearson = run("3.6")["pearson"]
    assert pearson[-1] > pearson[0]
    assert (run("3.10")["minutes"] > 0).to_list() == [True, True]


def test_the_commands(command, write, tmp_path):
    path = write("scored.csv", lexicon().drop("tags").write_csv())
    command("sentiment", "fit", path, "-o", tmp_path / "m")
    rows = json.loads(
        command(
            "sentiment", "score", tmp_path / "m", "not good", "xyzzy", "--format", "json"
        ).stdout
    )
    assert rows[0]["score"] < 0
    assert rows[1]["score"] is None
    assert "change" in command("sentiment", "score", tmp_path / "m", "not good", "--explain").stdout
    assert "method: default" in command("info", tmp_path / "m").stdout
    assert "sentiment score" in command("similar", tmp_path / "m", "good", code=1).stderr
    result = command(
        "sentiment", "cross-validate", path, "--method", "gmsm", "--folds", 2, "--format", "csv"
    )
    assert result.stdout.startswith("method,mae,pearson")
    assert result.stdout.splitlines()[-1].startswith("constant,")
