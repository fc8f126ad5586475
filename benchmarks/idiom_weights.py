"""Fit the default idiom score's weights, and show what each cue is worth.

    python benchmarks/idiom_weights.py SPACE --data GOLD_DIR

Only the tuning halves are used. The figures are Spearman over ten folds, and the same with
frequency held fixed. The weights that it prints are those in `idioms/weights.py`.
"""

import argparse
import zlib

import numpy as np
import polars as pl
from measuring import report

import phrasespace
from phrasespace.evaluation.estimates import Bootstrap
from phrasespace.idioms.cues import CUES
from phrasespace.idioms.weights import Weights, cue_values

SETS = ("reddy++", "farahmand")


def cross_validated(cues, gold, sets, counts):
    folds, scores = np.arange(len(gold)) % 10, np.empty(len(gold))
    for fold in range(10):
        fitted = Weights.fit(*(each[folds != fold] for each in (cues, gold, sets)))
        scores[folds == fold] = (cues[folds == fold] - cues.mean(axis=0)) @ fitted.slopes
    estimate, row = Bootstrap(0).estimate, {}
    for number, name in enumerate(SETS):
        own = [each[sets == number] for each in (scores, gold, counts)]
        row[name] = estimate("spearman", *own[:2]).value
        row[f"{name}, fixed"] = estimate("partial spearman", *own).value
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("space")
    parser.add_argument("--data", required=True)
    parser.add_argument("--also", default="", help="idiom methods to try as further cues")
    options = parser.parse_args()
    space = phrasespace.load(options.space)
    rated = pl.concat(
        phrasespace.read_dataset(name, options.data).select(
            "phrase", gold=pl.col("gold") / pl.col("gold").max(), set=number
        )
        for number, name in enumerate(SETS)
    )
    rated = rated.filter(pl.Series(zlib.crc32(text.encode()) % 2 == 0 for text in rated["phrase"]))
    table = space.cues(rated["phrase"]).hstack(rated.drop("phrase")).drop_nulls("score")
    cues, rest = cue_values(table), [table[name].to_numpy() for name in ("gold", "set", "count")]
    trials = {"all": cues, "literality alone": cues[:, :1]}
    trials |= {f"without {name}": np.delete(cues, n, axis=1) for n, name in enumerate(CUES)}
    for method in filter(None, options.also.split(",")):
        scores = space.idioms(table["phrase"], method=method)["score"].fill_null(strategy="mean")
        trials[f"with {method}"] = np.column_stack([cues, scores])
    report([{"cues": name, **cross_validated(each, *rest)} for name, each in trials.items()])
    fitted = Weights.fit(cues, *rest[:2])
    for name, values in vars(fitted).items():
        print(f"{name}={np.round(values, 3).tolist()},")


if __name__ == "__main__":
    main()
