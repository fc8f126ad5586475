import json
import random

import numpy as np
import polars as pl
import pytest
from scipy import stats

import phrasespace
from phrasespace.annotation.ratings import aggregate
from phrasespace.errors import InputError, PhrasespaceWarning
from phrasespace.evaluation.datasets import read_rated_file

pytestmark = pytest.mark.filterwarnings("ignore:.*(Dropped|left out)")


def panel(**habits):
    """Each rater turns a phrase's true literality into a rating in their own way."""
    rng = random.Random(0)
    truth = {f"phrase {n}": [rng.uniform(0, 5) for _ in range(3)] for n in range(25)}
    rows = [
        (rater, item, *(min(5, max(0, round(habit(value, rng)))) for value in values))
        for rater, habit in habits.items()
        for item, values in truth.items()
    ]
    return pl.DataFrame(rows, ["rater", "compound", "phrase", "modifier", "head"], orient="row")


def careful(value, rng):
    return rng.gauss(value, 0.7)


GOOD = dict.fromkeys("abc", careful)
BAD = {
    "reversed": lambda value, _: 5 - value,
    "random": lambda _, rng: rng.randint(0, 5),
    "constant": lambda *_: 3,
}


def test_careless_raters_are_dropped_even_when_they_are_half():
    with pytest.warns(PhrasespaceWarning, match="Dropped 3 raters of 6"):
        mixed = aggregate(panel(**GOOD, **BAD))
    assert set(mixed.raters.filter("kept")["annotator"]) == set(GOOD)
    assert mixed.scores.equals(aggregate(panel(**GOOD)).scores)
    assert aggregate(panel(**GOOD, **BAD), min_agreement=-1).raters["kept"].all()


def test_two_raters_who_disagree_both_stay():
    assert aggregate(panel(a=careful, b=BAD["reversed"])).raters["kept"].all()


def test_agreement_matches_scipy_and_nltk():
    agreement = pytest.importorskip("nltk.metrics.agreement")
    table = panel(**GOOD, d=careful)
    ours = aggregate(table).agreement.filter(scale="phrase").row(0, named=True)
    grid = table["phrase"].to_numpy().reshape(4, -1)
    between = (stats.spearmanr(grid.T)[0].sum(axis=0) - 1) / 3
    rest = [stats.spearmanr(row, grid.sum(axis=0) - row)[0] for row in grid]
    assert (ours["between_raters"], ours["highest"]) == pytest.approx(
        (between.mean(), max(between))
    )
    assert ours["with_rest"] == pytest.approx(np.mean(rest))

    gappy = table.sample(80, seed=0)
    rows = gappy.select("rater", "compound", "phrase").rows()
    task = agreement.AnnotationTask(rows, distance=lambda a, b: (a - b) ** 2)
    assert aggregate(gappy).agreement["alpha"][0] == pytest.approx(task.alpha())


def test_far_ratings_can_be_trimmed():
    table = pl.DataFrame({"rater": list("abcd"), "phrase": "old hat", "rating": [0, 1, 0, 5]})
    assert aggregate(table).scores["score"][0] == 1.5
    assert aggregate(table, max_deviation=1.5).scores["score"][0] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,old hat,1\nb,old hat,7\n", "line 3: the rating 7 is not from 0 to 5"),
        ("a,old hat,high\n", "line 2: 'high' is not a number"),
        (",old hat,1\n", "line 2: the annotator is empty"),
    ],
)
def test_bad_ratings_are_named(write, rows, message):
    with pytest.raises(InputError, match=message):
        aggregate(write("ratings.csv", "rater,phrase,rating\n" + rows))


def test_the_scores_are_a_rated_set(command, write, tmp_path):
    answers = write("answers.csv", panel(**GOOD).write_csv())
    items = write("items.txt", "\n".join(f"phrase {n}" for n in range(26)))
    command("ratings", "score", answers, "--items", items, "-o", tmp_path / "set.csv")
    with pytest.warns(PhrasespaceWarning, match="left out 1 row with no score"):
        dataset, table = read_rated_file(tmp_path / "set.csv")
    assert (dataset.task, len(table)) == ("phrases", 25)
    raters = command("ratings", "score", answers, "--table", "raters", "--format", "json").stdout
    assert {row["annotator"] for row in json.loads(raters)} == set(GOOD)


def test_ramisch_answers_give_the_published_means(shared):
    answers = shared("gold/ramisch2016/en.answers.csv")
    published = phrasespace.read_dataset("ramisch", shared("gold"))
    both = published.join(aggregate(answers, min_agreement=-1).scores, "phrase")
    assert len(both) == 90
    for theirs, ours in [("gold", "score"), ("gold_1", "literality_1"), ("gold_2", "literality_2")]:
        assert both[ours].to_numpy() == pytest.approx(both[theirs].to_numpy(), abs=1e-4)
