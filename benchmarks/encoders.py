"""An encoder's results on each whole set, on its tuning half and on the other half.

    python benchmarks/encoders.py MODEL... --data GOLD_DIR [--on SET,...] [--compose NAME,...]

The tuning half has the items whose first text has an even CRC-32. A pair that cannot be scored
counts as unrelated. STS is the mean over each year's subsets, and then over the years.
"""

import argparse
import tempfile
import zlib
from pathlib import Path

import polars as pl
from measuring import report
from sklearn.metrics import roc_auc_score

import phrasespace
from phrasespace.evaluation.datasets import DATASETS


def correlation(items, method):
    if method == "auc":
        return roc_auc_score(items["gold"], items["prediction"].fill_null(0))
    value = pl.corr("gold", pl.col("prediction").fill_null(0), method=method).alias("value")
    if "year" not in items.columns or items["year"].is_null().all():
        return items.select(value).item()
    subsets = items.group_by("year", "subset").agg(value)
    return subsets.group_by("year").agg(pl.mean("value"))["value"].mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--data", required=True)
    parser.add_argument("--on", default="sts,bird,ml-nn,paws")
    parser.add_argument("--compose", default="default")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "items.json")
        results = phrasespace.evaluate(
            options.models,
            options.on,
            data=options.data,
            compose=options.compose,
            resamples=0,
            missing="fill",
            predictions=path,
        )
        items = pl.read_json(path, infer_schema_length=None)
    rows = []
    if "bird" in items["set"]:
        transposed = items.filter(set="bird", subset="Wikipedia_transposed")
        items = pl.concat([items, transposed.with_columns(set=pl.lit("bird, transposed"))])
    for (name, model), part in items.group_by("set", "model", maintain_order=True):
        tuning = pl.Series(zlib.crc32(text.encode()) % 2 == 0 for text in part["text_1"])
        halves = {
            "whole": part,
            "tuning half": part.filter(tuning),
            "other half": part.filter(~tuning),
        }
        found = {
            half: correlation(each, DATASETS[name.split(",")[0]].metric)
            for half, each in halves.items()
        }
        rows.append({"set": name, "model": model, **found})
    report(rows)
    if len(tests := results.filter(metric="steiger z")):
        report(tests.select("set", "model", "metric", "value", "p"))


if __name__ == "__main__":
    main()
