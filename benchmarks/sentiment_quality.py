"""Sentiment methods trained on SST's training trees.

    python benchmarks/sentiment_quality.py --data GOLD_DIR [--split dev] [--vectors MODEL]

Phrases are the split's distinct nodes that training lacks. One that cannot be scored counts as 0.
The small tables are 1,200 training rows, cross-validated: 600 words, and 600 phrases of two or
three words, with the phrases' own words chosen first, as in SCL-OPP.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from measuring import report

import phrasespace
from phrasespace.evaluation.readers.sentiment import read_sst
from phrasespace.sentiment.data import read_scored

WORDS = pl.col("phrase").str.count_matches(" ") + 1
SAMPLES = ["very good", "good", "not good", "not bad", "bad"]


def small_table(train, seed):
    rows = train.filter(pl.col("phrase").str.contains(r"^[a-z]+( [a-z]+){0,2}$"))
    rows = rows.sample(fraction=1, shuffle=True, seed=seed)
    singles, longer = rows.filter(WORDS == 1), rows.filter(WORDS > 1)
    # Polar words and the commonest others make up the vocabulary, so that words recur.
    counts = longer.select(pl.col("phrase").str.split(" ").explode().value_counts()).unnest(
        "phrase"
    )
    singles = singles.join(counts, "phrase", maintain_order="left")
    weight = pl.col("count") * (1 + 20 * pl.col("gold").abs())
    singles = singles.sort(weight, descending=True, maintain_order=True).head(600).drop("count")
    known = pl.element().is_in(singles["phrase"].implode())
    return pl.concat(
        [
            singles,
            longer.filter(pl.col("phrase").str.split(" ").list.eval(known).list.all()).head(600),
        ]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--split", default="test")
    parser.add_argument("--vectors")
    options = parser.parse_args()
    warnings.simplefilter("ignore", phrasespace.PhrasespaceWarning)
    train, path = (
        read_scored(options.data / "sst/train.txt"),
        options.data / f"sst/{options.split}.txt",
    )
    lower = pl.col("phrase").str.to_lowercase()
    new = read_scored(path).filter(~lower.is_in(train.select(lower).to_series().implode()))
    short = new.filter(WORDS.is_between(2, 5))
    negated = new.filter(WORDS <= 8, lower.str.contains(r"(^| )(not|never|no|n't)( |$)"))
    sentences = read_sst(path).filter(pl.col("gold") != 0)
    runs = {"bag-of-words": {"method": "bag-of-words"}, "default": {}}
    if options.vectors:
        runs["default, with vectors"] = {"vectors": phrasespace.load(options.vectors)}
    rows = []
    for name, settings in runs.items():
        start = time.perf_counter()
        model = phrasespace.fit_sentiment(train, **settings)
        seconds = time.perf_counter() - start
        a, b, c = (
            model.score(each["phrase"])["score"].fill_null(0).to_numpy()
            for each in (short, negated, sentences)
        )
        tables = (small_table(train, seed) for seed in (101, 102, 103))
        small = [
            phrasespace.cross_validate_sentiment(table, **settings).filter(
                method=settings.get("method", "default")
            )["pearson"][0]
            for table in tables
        ]
        rows.append(
            {
                "method": name,
                "2-5 words": np.corrcoef(a, short["gold"])[0, 1],
                "negated": np.corrcoef(b, negated["gold"])[0, 1],
                "sentences": np.mean((c > 0) == (sentences["gold"] > 0).to_numpy()),
                "seconds": seconds,
                "1,200 rows": np.mean(small),
                **dict(model.score(SAMPLES).select("phrase", "score").rows()),
            }
        )
    report(rows)


if __name__ == "__main__":
    main()
