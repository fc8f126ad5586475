import csv
import io
import json
import math
import random
import warnings
from collections import Counter
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from conftest import TOPICS
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import phrasespace
from phrasespace.annotation import bws, scaling
from phrasespace.annotation.answers import read_answers, read_tuples
from phrasespace.annotation.design import design
from phrasespace.annotation.items import read_items
from phrasespace.errors import InputError, PhrasespaceWarning

pytestmark = pytest.mark.filterwarnings("ignore:.*(unbalanced|meets in up to)")
HEADER = "Item1,Item2,Item3,Item4,BestItem,WorstItem\n"
ROWS = "a,b,c,d,a,d\na,b,c,d,b,d\nd,c,b,a,a,c\n"
SCORES = {"a": 2 / 3, "b": 1 / 3, "c": -1 / 3, "d": -2 / 3}
RUDDIT = "gold/ruddit-bws/Ruddit_individual_annotations.csv"


def pair_counts(rows):
    return Counter(pair for row in rows.tolist() for pair in combinations(sorted(row), 2))


def scores_of(table):
    return dict(table.select("item", "score").rows())


def simulated(tuples, values, noise=0.5, each=4, seed=0):
    rng, rows = random.Random(seed), []
    for items in tuples.rows() * each:
        ranked = sorted(items, key=lambda item: values[item] + rng.gauss(0, noise))
        rows.append((*items, ranked[-1], ranked[0]))
    return pl.DataFrame(rows, [*tuples.columns, "BestItem", "WorstItem"], orient="row")


@pytest.fixture(scope="module")
def study():
    values = {f"item {n}": n / 20 for n in range(60)}
    return values, simulated(bws.tuples(list(values)), values)


@pytest.mark.parametrize("items", [35, 101, 3345])
def test_each_item_is_in_eight_tuples_and_no_pair_is_in_two(items):
    rows = design(items)
    assert rows.shape == (2 * items, 4)
    assert set(Counter(rows.ravel().tolist()).values()) == {8}
    assert set(pair_counts(rows).values()) == {1}


@pytest.mark.parametrize("items", [6, 7, 10, 13, 20])
def test_a_crowded_design_spreads_its_pairs_evenly(items):
    counts = pair_counts(design(items))
    assert len(counts) == math.comb(items, 2)
    assert max(counts.values()) - min(counts.values()) <= 1


@given(st.integers(120, 300), st.integers(2, 5), st.sampled_from([1, 1.3, 2]), st.integers(0, 9))
def test_any_design_is_distinct_and_balanced(items, size, factor, seed):
    rows = design(items, size=size, factor=factor, seed=seed)
    assert len({frozenset(row) for row in rows.tolist()}) == math.ceil(round(items * factor, 6))
    assert all(len(set(row)) == size for row in rows.tolist())
    assert np.ptp(np.bincount(rows.ravel(), minlength=items)) <= 1


def test_the_seed_decides_the_design():
    assert (design(90, seed=1) == design(90, seed=1)).all()
    assert (design(90, seed=1) != design(90, seed=2)).any()


def test_impossible_designs_are_named():
    with pytest.raises(InputError, match=r"5 items can make only 5 .* at least 6 items"):
        bws.tuples(list("abcde"))
    with pytest.raises(InputError, match="limit"):
        design(1_000_000, factor=100)


@pytest.mark.parametrize(
    ("name", "text", "items"),
    [
        ("a.txt", 'word\n\n one, two \n"three\n', ["word", "one, two", '"three']),
        ("a.csv", 'Item\r\n"one, two"\r\n\'=1+1\r\n', ["one, two", "=1+1"]),
        ("a.csv", "one\ntwo\n", ["one", "two"]),
        ("a.csv", "item\ncafe\u0301\u00a0noir\n", ["café noir"]),
        ("a.txt", "term1\tterm2\tsource\nlaw school\tcollege\tx\n", ["(law school, college)"]),
        ("a.csv", "My list\n\nphrase;class\nred tape;x\nold hat;y\n", ["red tape", "old hat"]),
    ],
)
def test_items_come_from_lists_and_tables(write, name, text, items):
    assert read_items(write(name, text))["item"].to_list() == items


def test_repeated_items_and_tuples_are_named(write):
    with pytest.warns(PhrasespaceWarning, match="1 repeated item .'a'"):
        assert len(read_items(["a", "b", "a"])) == 2
    with pytest.raises(InputError, match="line 3: this tuple has the same items"):
        read_tuples(write("t.csv", "Item1,Item2,Item3\na,b,c\nc,a,b\n"))
    with pytest.raises(InputError, match="line 2: this tuple has the same item twice"):
        read_tuples(write("t.csv", "Item1,Item2,Item3\na,b,a\n"))


@pytest.mark.parametrize(
    "text",
    [
        HEADER + ROWS,
        "\ufeff" + (HEADER.upper() + ROWS).replace("\n", "\r\n").replace(",", ";"),
        "item_1,item_2,item_3,item_4,best,worst\n\n" + ROWS,
        "Input.Item1,Input.Item2,Input.Item3,Input.Item4,Answer.BestItem,Answer.WorstItem,"
        "AssignmentStatus\n" + ROWS.replace("\n", ",Approved\n") + "a,b,c,d,d,a,Rejected\n",
        "item1,item2,item3,item4,which_is_most_related,which_is_least_related,_tainted,"
        "which_is_most_related_gold\n" + ROWS.replace("\n", ",false,\n") + "a,b,c,d,d,a,true,\n",
        "INPUT:item1,INPUT:item2,INPUT:item3,INPUT:item4,OUTPUT:best,OUTPUT:worst\n" + ROWS,
        HEADER + "a,b,c,d,1,4\na,b,c,d,2,4\nd,c,b,a,Item4,Item2\n",
        HEADER + ROWS + "a,b,c,d,,\n",
    ],
)
@pytest.mark.filterwarnings("ignore:.*(left out|places)")
def test_exports_give_the_same_scores(write, text):
    assert scores_of(bws.score(write("answers.csv", text))) == pytest.approx(SCORES)


def test_a_choice_outside_its_tuple_is_named(write):
    path = write("answers.csv", HEADER + ROWS + "a,b,c,d,a,z\n")
    with pytest.raises(InputError, match=r"answers.csv, line 5: the WorstItem 'z' is not in its"):
        bws.score(path)
    with pytest.warns(PhrasespaceWarning, match=r"left out 1 row with a choice .*line 5"):
        assert scores_of(bws.score(path, skip_bad=True)) == pytest.approx(SCORES)
    with pytest.raises(InputError, match=r"needs the columns .* it has 'a', 'b'"):
        bws.score(write("bare.csv", ROWS))


def test_what_is_odd_is_counted_and_reported(write):
    rows = "a,b,c,d,a,d,p\nb,a,c,d,a,d,p\na,a,c,d,a,c,q\na,b,c,e,b,b,q\n"
    answers = read_answers(write("a.csv", HEADER.replace("\n", ",WorkerId\n") + rows))
    assert len(answers.best) == 4
    for part in ["twice in the tuple (line 4)", "best and worst (line 5)", "again (line 3)"]:
        assert any(part in note for note in answers.notes)
    assert "a tuple has 1 to 2 answers" in answers.notes[-1]


def test_the_unit_scale_moves_the_interval_too(study):
    signed, unit = (bws.score(study[1], scale=scale) for scale in ("signed", "unit"))
    for name in ("score", "low", "high"):
        assert unit[name].to_numpy() == pytest.approx((signed[name].to_numpy() + 1) / 2)


def test_intervals_cover_the_long_run_score(study):
    values, tuples = study[0], bws.tuples(list(study[0]))
    truth = bws.score(simulated(tuples, values, noise=2, each=200)).select("item", true="score")
    runs = pl.concat(bws.score(simulated(tuples, values, 2, seed=n)) for n in range(1, 9))
    covered = runs.join(truth, "item").select(pl.col("true").is_between("low", "high").mean())
    assert 0.93 < covered.item() < 0.99


def test_bradley_terry_agrees_with_choix(study):
    choix = pytest.importorskip("choix")
    names, wins = sorted(study[0]), []
    for *items, best, worst in study[1].rows():
        wins += [(best, other) for other in items if other != best]
        wins += [(other, worst) for other in items if other not in (best, worst)]
    pairs = [(names.index(winner), names.index(loser)) for winner, loser in wins]
    expected = choix.opt_pairwise(len(names), pairs, alpha=1 / (2 * scaling.PRIOR_VARIANCE))
    found = bws.score(study[1], method="bradley-terry").sort("item")
    assert found["strength"].to_numpy() == pytest.approx(expected, abs=1e-3)


def test_halves_split_each_tuple_and_toss_for_the_odd_answer():
    tuples = np.random.default_rng(0).permutation(np.repeat(np.arange(900), [1, 4, 5] * 300))
    first = np.bincount(tuples, scaling.halves(tuples, np.random.default_rng(1)))
    assert set(first[1::3]) == {2}
    assert set(first[2::3]) == {2, 3}
    assert 0.4 < first[::3].mean() < 0.6


def test_reliability_agrees_with_a_slow_twin(study):
    rng, found = random.Random(0), []
    groups = [part.rows() for part in study[1].partition_by("Item1", "Item2", "Item3", "Item4")]
    for _ in range(100):
        sides = Counter(), Counter()
        for group in groups:
            for place, (*_, best, worst) in enumerate(rng.sample(group, len(group))):
                sides[place % 2].update({best: 1, worst: -1})
        x, y = ([side[item] for item in study[0]] for side in sides)
        found.append((stats.pearsonr(x, y)[0], stats.spearmanr(x, y)[0]))
    ours = bws.reliability(study[1]).select("pearson", "spearman").row(0)
    assert ours == pytest.approx(np.mean(found, axis=0), abs=0.004)


def test_one_answer_cannot_be_split(write):
    with pytest.raises(InputError, match="too few answers"):
        bws.reliability(write("a.csv", HEADER + "a,b,c,d,a,d\n"))


def test_ruddit_gives_its_published_scores(shared):
    published = phrasespace.read_dataset("ruddit", shared("gold"))
    with pytest.warns(PhrasespaceWarning) as notes:
        both = published.join(bws.score(shared(RUDDIT)), "item")
    assert len(both) == 6000
    assert (both["gold"] - both["score"]).abs().max() <= 0.0005 + 1e-12
    assert "3,455 rows" in str(notes[0].message)
    assert "557 rows" in str(notes[1].message)
    with warnings.catch_warnings(action="ignore"):
        reliability = bws.reliability(shared(RUDDIT), trials=10)
    assert reliability["pearson"][0] == pytest.approx(0.875, abs=0.005)


def test_the_report_on_bird_gives_the_thesis_tables(shared):
    rows = {r[0]: r[1:] for r in bws.report(items=shared("gold/bird2019/BiRD.txt")).sources.rows()}
    assert rows["All"][:3] == (594, 2751, 3345)
    assert rows["WordNet_is-a"] == pytest.approx((49, 220, 269, 0.550, 0.177), abs=0.0005)


def test_pairs_go_from_tuples_to_evaluate(command, write, space, tmp_path):
    values, lines = {}, ["text_1,text_2,source"]
    for word, near, far in zip(
        TOPICS["birds"], TOPICS["birds"][1:], TOPICS["office"], strict=False
    ):
        values |= {f"({word}, {near})": 1, f"({word}, {far})": 0}
        lines += [f"{word},{near},near", f"{word},{far},far"]
    items, scores = write("pairs.csv", "\n".join(lines)), tmp_path / "scores.csv"
    command("bws", "tuples", items, "-o", tmp_path / "tuples.csv")
    answers = simulated(read_tuples(tmp_path / "tuples.csv"), values, noise=0.2)
    answers = write("answers.csv", answers.write_csv())
    command("bws", "score", answers, "--items", items, "--scale", "unit", "-o", scores)
    results = phrasespace.evaluate({"space": space}, scores, resamples=0)
    assert results.filter(model="space", metric="pearson")["value"][0] > 0.8
    assert {"near", "far"} <= set(results["subset"])

    plot = tmp_path / "sources.svg"
    options = "--items", items, "--plot", plot, "--format", "json"
    report = json.loads(command("bws", "report", answers, *options).stdout)
    assert [(row["source"], row["items"]) for row in report["sources"]][-1] == ("All", 22)
    assert [report["annotation"][key] for key in ("tuples", "per_tuple")] == [44, 4]
    assert ">near<" in plot.read_text()


def test_formulas_stay_text_and_come_back_whole(command, write):
    items = ["=1+1", "@home", "-ish", "<b>x</b>", "+1", "007"]
    text = command("bws", "tuples", write("items.txt", "\n".join(items)), "--format", "csv").stdout
    cells = {cell for row in list(csv.reader(io.StringIO(text)))[1:] for cell in row}
    assert cells == {"'=1+1", "'@home", "'-ish", "<b>x</b>", "'+1", "007"}
    assert set(read_tuples(write("tuples.csv", text)).to_numpy().ravel()) == set(items)
