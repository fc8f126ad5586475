"""How each kind of set is scored. Every result is labelled with its protocol."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from phrasespace.evaluation.datasets import Dataset
from phrasespace.evaluation.estimates import Bootstrap, Estimate, average
from phrasespace.evaluation.metrics import CORRELATIONS


class Result(NamedTuple):
    subset: str
    protocol: str
    metric: str
    estimate: Estimate


@dataclass(frozen=True)
class Trial:
    """One set, ready to judge scores. `frequencies` are its phrases' counts, if any are known."""

    dataset: Dataset
    table: pl.DataFrame
    bootstrap: Bootstrap
    frequencies: np.ndarray | None = None

    @property
    def gold(self) -> np.ndarray:
        return self.table["gold"].to_numpy()

    @property
    def correlations(self) -> list[str]:
        return sorted(CORRELATIONS, key=lambda name: name != self.dataset.metric)

    def groups(self, *columns: str) -> list[tuple[str, np.ndarray]]:
        """The rows with each value of some columns; nothing where the set lacks them."""
        if not set(columns) <= set(self.table.columns):
            return []
        groups = self.table.with_row_index().group_by(columns).agg("index").sort(columns)
        return [(" ".join(key), np.array(rows)) for *key, rows in groups.rows()]

    def estimate(
        self, metric: str, scores: np.ndarray, rows: np.ndarray | slice = np.s_[:], stream: int = 0
    ) -> Estimate:
        return self.bootstrap.estimate(metric, scores[rows], self.gold[rows], stream=stream)


def pairs(trial: Trial, scores: np.ndarray) -> Iterator[Result]:
    protocol = "mean rating, any letter case" if trial.dataset.task == "words" else "mean rating"
    for metric in trial.correlations:
        yield Result("all", protocol, metric, trial.estimate(metric, scores))
    metric = trial.dataset.metric
    if "ratings" in trial.table.columns:
        ratings = trial.table.with_row_index().explode("ratings", empty_as_null=False)
        items, each = ratings["index"].to_numpy(), ratings["ratings"].to_numpy()
        estimate = trial.bootstrap.estimate(metric, scores[items], each, items=items)
        yield Result("all", "each rating", metric, estimate)
    for subset, rows in trial.groups("subset"):
        yield Result(subset, protocol, metric, trial.estimate(metric, scores, rows))


def sts(trial: Trial, scores: np.ndarray) -> Iterator[Result]:
    for metric in ("spearman", "pearson"):
        years: dict[str, list[Estimate]] = {}
        for stream, (name, rows) in enumerate(trial.groups("year", "subset")):
            years.setdefault(name[:4], []).append(trial.estimate(metric, scores, rows, stream))
        plain = {year: average(parts) for year, parts in years.items()}
        yield Result("all", "mean of subsets, then years", metric, average([*plain.values()]))
        if metric == "spearman":
            sized = [average(parts, [part.items for part in parts]) for parts in years.values()]
            yield Result("all", "size-weighted mean, then years", metric, average(sized))
            yield Result("all", "pooled", metric, trial.estimate(metric, scores))
            yield from (
                Result(year, "mean of subsets", metric, each) for year, each in plain.items()
            )


def labels(trial: Trial, scores: np.ndarray) -> Iterator[Result]:
    for subset, rows in [("all", np.arange(len(scores))), *trial.groups("subset")]:
        yield Result(subset, "label 1 against the rest", "auc", trial.estimate("auc", scores, rows))


def choices(trial: Trial, scores: np.ndarray) -> Iterator[Result]:
    """A tie among k choices is worth 1/k. A choice without a score is never taken."""
    table = trial.table.with_columns(score=pl.Series(scores).fill_nan(None))
    own_word = pl.col("text_1").str.split(" ").list.contains(pl.col("text_2"))
    for protocol, offered in (
        ("7 choices", table),
        ("without the phrase's own words", table.filter(~own_word | (pl.col("gold") == 1))),
    ):
        score, right = pl.col("score"), pl.col("gold") == 1
        credit = pl.col("gold").filter(score == score.max()).mean()
        covered = pl.when(score.filter(right).is_not_null().any()).then(credit).alias("credit")
        credits = (
            offered.group_by("question", maintain_order=True).agg(covered)["credit"].to_numpy()
        )
        yield Result(
            "all", protocol, "accuracy", trial.bootstrap.estimate("accuracy", credits, credits)
        )


def phrases(trial: Trial, scores: np.ndarray, *, on_scale: bool = True) -> Iterator[Result]:
    """Compositionality. `on_scale` says that the scores run from 0 to 1, as counts do not."""
    for metric in trial.correlations:
        yield Result("all", "mean rating", metric, trial.estimate(metric, scores))
    if not on_scale:
        return
    metric, covered = "partial spearman", int((~np.isnan(scores)).sum())
    held = Estimate(covered, len(scores), reason="no model has counts; name a space with --space")
    if trial.frequencies is not None:
        held = trial.bootstrap.estimate(metric, scores, trial.gold, trial.frequencies)
    yield Result("all", "frequency held fixed", metric, held)
    yield from point_difference(trial, scores)


def point_difference(trial: Trial, scores: np.ndarray) -> Iterator[Result]:
    """DiSCo's measure: the mean distance from the rating, with both from 0 to 100."""
    if trial.dataset.highest:
        points = 100 * np.clip(scores, 0, 1), 100 * trial.gold / trial.dataset.highest
        metric = "point difference"
        yield Result(
            "all", "0 to 100; lower is better", metric, trial.bootstrap.estimate(metric, *points)
        )


def sentiment(trial: Trial, scores: np.ndarray, *, constant: bool = False) -> Iterator[Result]:
    rows, protocol = np.arange(len(scores)), "ridge regression, 5 folds"
    if "split" in trial.table.columns:
        rows, protocol = dict(trial.groups("split"))["test"], "ridge regression, test split"
    for metric in ("mae",) if constant else ("pearson", "mae"):
        yield Result("all", protocol, metric, trial.estimate(metric, scores, rows))


def intrinsic(trial: Trial, ranks: np.ndarray) -> Iterator[Result]:
    within = np.where(np.isnan(ranks), np.nan, ranks <= 10)
    values = {"median rank": ranks, "mean reciprocal rank": 1 / ranks, "in top 10": within}
    for metric, scores in values.items():
        estimate = trial.bootstrap.estimate(metric, scores, scores)
        yield Result("all", "observed among composed's neighbours", metric, estimate)


PROTOCOLS: dict[str, Callable[[Trial, np.ndarray], Iterator[Result]]] = {
    "pairs": pairs,
    "words": pairs,
    "sts": sts,
    "labels": labels,
    "choices": choices,
    "phrases": phrases,
    "sentiment": sentiment,
    "intrinsic": intrinsic,
}
