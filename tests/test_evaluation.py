import json
import random

import numpy as np
import polars as pl
import pytest
from conftest import TOPICS
from gensim.models import KeyedVectors
from scipy import stats

import phrasespace
from phrasespace import reproduce
from phrasespace.errors import InputError
from phrasespace.evaluation.metrics import steiger_z


@pytest.fixture
def rated(write):
    """Pairs that are rated high when their phrases share a topic, and one that no model knows."""
    rng = random.Random(0)
    rows = ["text_1,text_2,score,source", "xyzzy,owl,1,odd"]
    for number in range(60):
        topics = [rng.choice(list(TOPICS)[:3]) for _ in range(2)]
        first, second = (" ".join(rng.sample(TOPICS[topic], 2)) for topic in topics)
        rows.append(
            f"{first},{second},{3 * (topics[0] == topics[1]) + rng.random():.2f},s{number % 2}"
        )
    return write("rated.csv", "\n".join(rows))


def one(table, **conditions):
    return table.filter(**{"subset": "all"} | conditions).row(0, named=True)


def test_results_agree_with_the_saved_predictions(space, rated, tmp_path):
    saved = tmp_path / "items.csv"
    table = phrasespace.evaluate({"m": space}, rated, compose="add,head", predictions=saved)
    items = pl.read_csv(saved).drop_nulls("prediction")
    added, heads = (items.filter(model=f"m {how}") for how in ("add", "head"))
    for metric, peer in [
        ("pearson", stats.pearsonr),
        ("spearman", stats.spearmanr),
        ("kendall", stats.kendalltau),
    ]:
        row = one(table, model="m add", metric=metric)
        assert row["value"] == pytest.approx(peer(added["prediction"], added["gold"])[0])
        assert row["low"] < row["value"] < row["high"]
        assert (row["covered"], row["items"]) == (60, 61)
    r = stats.spearmanr(np.array([added["gold"], added["prediction"], heads["prediction"]]).T)[0]
    test = one(table, metric="steiger z")
    assert (test["value"], test["p"]) == pytest.approx(steiger_z(r[0, 1], r[0, 2], r[1, 2], 60))
    assert one(table, model="control: word overlap")["value"] < one(table, model="m add")["value"]
    assert one(table, model="m add", subset="odd")["reason"] == "the model covers no item"
    assert not table["value"].is_nan().any()


def test_filling_counts_an_unscored_pair_as_unrelated(space, rated):
    row = one(phrasespace.evaluate(space, rated, missing="fill"), metric="pearson")
    items = pl.read_csv(rated)
    scores = space.compare(items.select("text_1", "text_2").rows())["similarity"].fill_null(0)
    assert row["value"] == pytest.approx(stats.pearsonr(scores, items["score"])[0], abs=1e-5)
    assert row["covered"] == 60


def test_addition_cannot_rank_transposed_pairs(space, write):
    pairs = zip(TOPICS["birds"], TOPICS["craft"], strict=True)
    path = write("t.tsv", "".join(f"{a} {b}\t{b} {a}\t{n}\n" for n, (a, b) in enumerate(pairs)))
    row = one(phrasespace.evaluate(space, path, compose="add"))
    assert (row["value"], row["reason"]) == (None, "the scores are constant, but for rounding")


def test_compositionality_has_its_controls(space, write):
    text = (
        "phrase,score\nred tape,5\nnight owl,45\nswimming pool,98\nfalcon glue,20\nnever seen,50\n"
    )
    table = phrasespace.evaluate({"m": space}, write("p.csv", text), compose=["default", "tensor"])
    scores = space.idioms(["red tape", "night owl", "swimming pool", "falcon glue"])[
        "score"
    ].to_numpy()
    points = one(table, model="m", metric="point difference")["value"]
    assert points == pytest.approx(np.abs(100 * scores - [5, 45, 98, 20]).mean(), abs=1e-3)
    assert one(table, model="m", metric="partial spearman")["covered"] == 4
    assert one(table, model="control: frequency")["covered"] == 5
    assert one(table, model="control: constant")["value"] == pytest.approx(24.6)
    assert "tensor" in one(table, model="m tensor")["reason"]


class Same:
    def encode(self, texts):
        return np.ones((len(texts), 2))


@pytest.mark.filterwarnings("ignore:.*as published")
def test_a_tie_does_not_go_to_the_first_choice(write, tmp_path):
    for name in ("train", "test"):
        write(f"turney2012/jair.{name}", "dog\tNN\nhouse\tNN\nkennel\ndog\nhouse\na\nb\nc\nd\n")
    table = phrasespace.evaluate(Same(), "turney", data=tmp_path).filter(model="Same")
    assert table["value"].to_list() == pytest.approx([1 / 7, 1 / 5])


def test_a_probe_learns_scores_from_vectors(space, write):
    rows = [
        f"{word}\t{sign}"
        for topic, sign in (("birds", 1), ("office", -1))
        for word in TOPICS[topic]
    ]
    table = phrasespace.evaluate({"m": space}, write("s.tsv", "\n".join(rows)))
    assert one(table, model="m", metric="pearson")["value"] > 0.9
    assert (
        one(table, model="control: constant")["value"]
        > 0.9
        > one(table, model="m", metric="mae")["value"]
    )


def test_intrinsic_ranks_match_a_full_sort(space, tmp_path):
    table = phrasespace.evaluate({"m": space}, "intrinsic", predictions=tmp_path / "ranks.json")
    ranks = {
        row["phrase"]: row["prediction"]
        for row in json.loads((tmp_path / "ranks.json").read_text())
    }
    everything = np.vstack([vectors for _, vectors in space.vocabulary()])
    composed = space.from_words(["red tape"])[0]
    assert (
        ranks["red tape"]
        == (everything @ composed > space.observed("red tape") @ composed + 1e-5).sum() + 1
    )
    assert ranks["swimming pool"] < ranks["red tape"]
    assert one(table, model="m", metric="median rank")["value"] == np.median(list(ranks.values()))


@pytest.mark.parametrize(
    "vectors", ["lee_fasttext.vec", "word2vec_pre_kv_c", "euclidean_vectors.bin"]
)
@pytest.mark.parametrize("name", ["wordsim353", "simlex999"])
def test_word_pairs_agree_with_gensim(shared, tmp_path, vectors, name):
    path = shared(f"formats/vectors/{vectors}")
    phrasespace.read_dataset(name, shared("gold")).write_csv(
        tmp_path / "p", separator="\t", include_header=False
    )
    theirs = KeyedVectors.load_word2vec_format(path, binary=path.suffix == ".bin")
    pearson, spearman, unknown = theirs.evaluate_word_pairs(tmp_path / "p")
    table = phrasespace.evaluate({"m": path}, name, data=shared("gold"), resamples=0).filter(
        model="m"
    )
    assert table["value"].to_list()[:2] == pytest.approx([spearman[0], pearson[0]], abs=1e-4)
    assert 100 - 100 * table["covered"][0] / table["items"][0] == pytest.approx(unknown)


def test_sts_protocols(shared, tmp_path):
    path = shared("formats/vectors/lee_fasttext.vec")
    table = phrasespace.evaluate(
        path, "sts", data=shared("gold"), resamples=20, predictions=tmp_path / "p.csv"
    )
    items = pl.read_csv(tmp_path / "p.csv").drop_nulls("prediction")
    subsets = items.group_by("year", "subset").agg(
        r=pl.corr("gold", "prediction", method="spearman")
    )
    expected = subsets.group_by("year").agg(pl.col("r").mean())["r"].mean()
    assert one(table, protocol="mean of subsets, then years")["value"] == pytest.approx(expected)


def test_table_4_3_matches_the_thesis(shared):
    table = reproduce.run("4.3", data=shared("gold"))
    for column in ("mean", "deviation"):
        np.testing.assert_allclose(table[column], table[f"published_{column}"], atol=0.001)


@pytest.mark.filterwarnings("ignore:.*as published")
def test_the_sweep_ends_where_table_4_4s_baselines_are(space, rated, write, tmp_path):
    text = rated.read_text().replace("text_1,text_2,score", "term1,term2,relatedness score")
    write("bird2019/BiRD.txt", text.replace(",", "\t"))
    methods = reproduce.run("Table 4.4", space=space, data=tmp_path, plot=tmp_path / "t.png")
    sweep = reproduce.run("figure-4.7", space=space, data=tmp_path, plot=tmp_path / "f.svg")
    assert sweep["space"].gather([0, 10, 5]).to_list() == pytest.approx(
        methods["space"][:3].to_list(), abs=1e-5
    )
    assert methods["pairs"][0] == 60
    assert "alpha" in (tmp_path / "f.svg").read_text()
    assert (tmp_path / "t.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="--space"):
        reproduce.run("4.4", data=tmp_path)


def test_the_commands(command, space, rated, tmp_path):
    command("train", "cbow", space.path, "-o", tmp_path / "cbow", "--vector-size", 8)
    command("export", tmp_path / "cbow", "-o", tmp_path / "cbow.bin")
    models = [tmp_path / "cbow", tmp_path / "cbow.bin"]
    result = command(
        "evaluate",
        *models,
        "--on",
        rated,
        "--compose",
        "add",
        "--format",
        "json",
        "--plot",
        tmp_path / "p.html",
    )
    trained, exported = json.loads(result.stdout)[:2]
    assert trained["value"] == pytest.approx(exported["value"], abs=1e-5)
    assert 'src="http' not in (tmp_path / "p.html").read_text()
    assert "bird" in command("datasets", "list", "--data", tmp_path).stdout
    assert "table-4.4" in command("reproduce").stdout
    assert "Choose from" in command("evaluate", space.path, "--on", "brid", code=1).stderr
    assert (
        "1.000"
        in command("similarity", space.path, "red owl", "tape owl", "--compose", "head").stdout
    )
