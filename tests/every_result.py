"""Run each trainer and scorer on a space, and write what they give into a folder.

`test_environment.py` runs this in two processes that differ in all that should not matter.
"""

import sys
import warnings
from pathlib import Path

import polars as pl

import phrasespace
from phrasespace.annotation import bws, ratings
from phrasespace.matrices.automata import WeightedAutomaton
from phrasespace.matrices.spectral import learn_automaton
from phrasespace.output import save_table

WORTH = {"good": 0.6, "naïve": -0.2, "Émouvant": 0.8, "bad": -0.6, "dull": -0.3, "İyi": 0.5}
SHIFTS = {"": 1, "very ": 1.2, "not ": -0.5}
ONE = {"workers": 1, "progress": False}


def train(space, out):
    for method in ("cosmo", "pmi", "joint", "cmow", "hybrid"):
        phrasespace.train(method, space, out / method, size=6, epochs=1, **ONE)
    phrasespace.train("ordered", space, out / "ordered", **ONE)
    phrasespace.train("quadratic", space, out / "quadratic", **ONE)
    for method in ("skipgram", "cbow", "fasttext"):
        options = {"vector_size": 4, "epochs": 1, "phrases": ["the owl", "a hawk", "of night"]}
        phrasespace.train(method, space, out / method, **options, **ONE)


def score(out):
    scored = {start + w: by * worth for start, by in SHIFTS.items() for w, worth in WORTH.items()}
    for method in ("default", "grad-gmsm", "ordinal-bow", "mrnn", "svr:score+uni", "most-polar"):
        phrasespace.fit_sentiment(
            scored, out / method.replace(":", "-"), method=method, iterations=3
        )
    save_table(phrasespace.cross_validate_sentiment(scored, "gmsm", folds=3), out / "folds.csv")
    counter = {" ".join(each): len(each) for each in ("", "é", "b", "éé", "éb", "bé", "bb")}
    WeightedAutomaton.of(learn_automaton(counter)).save(out / "counter.fst", semiring="real")


def annotate(out):
    tuples = bws.tuples(WORTH)
    choices = [
        (max(row, key=WORTH.get), row[row[0] == max(row, key=WORTH.get)]) for row in tuples.rows()
    ]
    answers = tuples.hstack(pl.DataFrame(choices, ["BestItem", "WorstItem"], orient="row"))
    save_table(pl.concat([answers] * 2), path := out / "answers.csv")
    for method in ("counting", "bradley-terry"):
        save_table(bws.score(path, method=method), out / f"{method}.csv")
    save_table(bws.reliability(path, trials=5), out / "reliability.csv")
    rated = [(name, w, (len(name) * n) % 6) for name in ("Zoë", "Al") for n, w in enumerate(WORTH)]
    table = pl.DataFrame(rated, ["annotator", "item", "rating"], orient="row")
    for name, result in vars(ratings.aggregate(table)).items():
        save_table(result, out / f"{name}.csv")


if __name__ == "__main__":
    warnings.simplefilter("ignore", phrasespace.PhrasespaceWarning)
    space, out = map(Path, sys.argv[1:])
    train(space, out)
    score(out)
    annotate(out)
