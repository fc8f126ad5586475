"""The thesis's chapter 5: word matrices from plain text, on STS and BiRD."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from phrasespace.encoder import PairScorer
from phrasespace.errors import InputError, MissingExtraError
from phrasespace.evaluation import protocols
from phrasespace.evaluation.datasets import DATASETS
from phrasespace.evaluation.estimates import Bootstrap
from phrasespace.evaluation.predictions import pair_scores
from phrasespace.loading import load
from phrasespace.reproduce.recipe import Inputs, Recipe, correlation, plot_columns
from phrasespace.training import train
from phrasespace.work import Crew

Measure = Callable[[PairScorer], Sequence[float | None]]
YEARS = [f"sts{year}" for year in range(12, 17)]
_PUBLISHED = {"method": "cosmo", "objective": "published", "epochs": 5}
_MODELS: dict[str, dict[str, Any]] = {
    "CMOW": {"method": "cmow", "size": 28},
    "LMS-TreeLSTM": {"method": "lms"},
    "COSMo-2sym": _PUBLISHED,
    "COSMo-3sym": _PUBLISHED | {"window": 3},
    "COSMo-3asym": _PUBLISHED | {"window": 3, "context": "asymmetric", "smoothing": 0.25},
    "PMI": {"method": "pmi"},
    "skip-gram": {"method": "skipgram"},
    "COSMo, repaired": {"method": "cosmo"},
}
_COSMO = [name for name in _MODELS if name.startswith("COSMo-")]
_ON_STS = {
    "CMOW": (39.2, 31.9, 38.7, 49.7, 52.2),
    "LMS-TreeLSTM": (21.8, 5.2, 3.8, 9.6, 6.6),
    "COSMo-2sym": (40.1, 32.2, 40.7, 44.6, 48.1),
    "COSMo-3sym": (39.4, 30.4, 40.7, 42.1, 48.0),
    "COSMo-3asym": (40.5, 33.4, 41.2, 44.2, 46.5),
    "PMI": (32.7, 26.0, 36.8, 40.3, 43.5),
    "skip-gram, add": (47.7, 50.6, 53.0, 58.9, 54.6),
    "skip-gram, multiply": (10.7, 8.6, 7.2, 7.6, 10.7),
}
_ON_BIRD = {
    "COSMo-2sym": (0.327,),
    "COSMo-3sym": (0.306,),
    "COSMo-3asym": (0.357,),
    "skip-gram, multiply": (0.378,),
    "skip-gram, add": (0.587,),
    "LMS-TreeLSTM": (0.161,),
}
_BATCH_SIZES = (128, 256, 384, 512, 640, 1024)
_BY_BATCH = {
    ("COSMo-2sym", 20): (37.05, 35.10, 38.69, 39.09, 38.94, 39.61),
    ("COSMo-2sym", 28): (38.16, 37.76, 37.53, 38.41, 38.20, 37.88),
    ("COSMo-3asym", 20): (37.11, 38.83, 38.73, 38.54, 38.25, 38.03),
    ("COSMo-3asym", 28): (37.24, 37.44, 38.15, 37.98, 37.51, 38.04),
}
_BY_START = {
    "uniform": (20.96, 8.78, 13.56, 22.96, 33.44),
    "narrow": (19.43, 4.84, 6.59, 13.94, 2.52),
    "normal": (38.73, 29.30, 39.80, 43.96, 46.27),
}


def _on_sts(inputs: Inputs) -> Measure:
    """100 times Spearman in each year, as the mean over its subsets."""
    trial = protocols.Trial(DATASETS["sts"], inputs.dataset("sts"), Bootstrap(0))

    def measure(model: PairScorer) -> list[float | None]:
        results = protocols.sts(trial, np.nan_to_num(pair_scores(model, trial.table, strict=False)))
        values = (each.estimate.value for each in results if each.subset != "all")
        return [value and 100 * value for value in values]

    return measure


def _on_bird(inputs: Inputs) -> Measure:
    bird = inputs.dataset("bird")
    gold = bird["gold"].to_numpy()
    return lambda model: [correlation("pearson", pair_scores(model, bird, strict=True), gold)]


def _trained(inputs: Inputs, name: str, **changes: Any) -> Iterator[PairScorer]:
    """Yields one model, which is deleted afterwards."""
    options: dict[str, Any] = {**_MODELS[name], **changes, "seed": inputs.seed, "progress": False}
    options |= (
        {"data": inputs.data} if options["method"] == "lms" else {"words": inputs.size or 1_000_000}
    )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        yield train(options.pop("method"), inputs.space, Path(scratch, "model"), **options)


def _beside(
    published: Sequence[float] | None, ours: Sequence[float | None] | None, names: Sequence[str]
) -> dict[str, float | None]:
    row: dict[str, float | None] = {}
    for number, name in enumerate(names):
        row[f"published_{name}"] = published[number] if published else None
        row[name] = ours[number] if ours else None
    return row


def _track(inputs: Inputs, run: Callable[[Any], Any], cases: Sequence[Any]) -> Iterator[Any]:
    inputs.space  # noqa: B018  (A missing space is named now, and not in every row.)
    return Crew(progress=inputs.progress).track("Training models", run, cases)


def _methods(
    inputs: Inputs, published: dict[str, Any], measure: Measure, names: Sequence[str]
) -> pl.DataFrame:
    def rows_of(name: str) -> list[dict[str, Any]]:
        found: dict[str, Any] = {}
        try:
            for model in _trained(inputs, name):
                models = {name: model, f"{name}, untrained": model.untrained()}
                if name == "skip-gram":
                    models = {f"{name}, {h}": load(model, compose=h) for h in ("add", "multiply")}
                found = {label: measure(each) for label, each in models.items() if each}
        except (InputError, MissingExtraError) as error:
            labels = [label for label in published if label.startswith(name)] or [name]
            return [
                {
                    "method": label,
                    **_beside(published.get(label), None, names),
                    "reason": str(error),
                }
                for label in labels
            ]
        return [
            {"method": label, **_beside(published.get(label), ours, names)}
            for label, ours in found.items()
        ]

    wanted = [*dict.fromkeys(label.split(",")[0] for label in published), "COSMo, repaired"]
    return pl.DataFrame([row for rows in _track(inputs, rows_of, wanted) for row in rows])


def _mean_sts(inputs: Inputs, cases: list[tuple[str, dict[str, int]]]) -> list[float]:
    measure = _on_sts(inputs)

    def run(case: tuple[str, dict[str, int]]) -> float:
        (years,) = [measure(model) for model in _trained(inputs, case[0], **case[1])]
        return float(np.mean(np.array(years, float)))

    return list(_track(inputs, run, cases))


def by_batch_size(inputs: Inputs) -> pl.DataFrame:
    rows = [
        (batch, name, size, value)
        for (name, size), values in _BY_BATCH.items()
        for batch, value in zip(_BATCH_SIZES, values, strict=True)
        if size <= max(inputs.largest, 20)
    ]
    ours = _mean_sts(inputs, [(name, {"size": size, "batch_size": n}) for n, name, size, _ in rows])
    table = pl.DataFrame(rows, ["batch_size", "name", "size", "published"], orient="row")
    table = table.with_columns(name=pl.format("{} {}", "name", "size"), ours=pl.Series(ours))
    return table.pivot("name", index="batch_size", values=["published", "ours"], separator=" ")


def by_start(inputs: Inputs) -> pl.DataFrame:
    measure = _on_sts(inputs)

    def row(start: str) -> dict[str, Any]:
        (ours,) = [measure(model) for model in _trained(inputs, "COSMo-2sym", start=start)]
        return {"start": start, **_beside(_BY_START[start], ours, YEARS)}

    return pl.DataFrame(list(_track(inputs, row, list(_BY_START))))


def sweep(inputs: Inputs, option: str, values: Sequence[int], names: Sequence[str]) -> pl.DataFrame:
    values = [value for value in values if option != "size" or value <= max(inputs.largest, 15)]
    ours = _mean_sts(inputs, [(name, {option: value}) for name in names for value in values])
    columns = np.reshape(ours, (len(names), len(values)))
    return pl.DataFrame({option: values, **dict(zip(names, columns, strict=True))})


_DATA = (
    "The thesis trains on 3 billion words of UMBC as written. Ours are the space's lemmas, in a "
    "sample of --size words (a million by default), for 5 epochs (CMOW 1, the repaired COSMo 2)."
)
_NO_NUMBERS = (
    f"{_DATA} Values are 100 times Spearman, averaged over the years. The text prints no figures"
)

RECIPES = {
    "table-5.1": Recipe(
        "Word matrices on STS, 100 times Spearman",
        f"{_DATA} LMS learns from SNLI's training split, or else its development split. The "
        "untrained starts and the repaired COSMo are added.",
        lambda inputs: _methods(inputs, _ON_STS, _on_sts(inputs), YEARS),
        plot_columns,
    ),
    "table-5.2": Recipe("COSMo's batch size, on STS", _DATA, by_batch_size, plot_columns),
    "table-5.3": Recipe("COSMo-2sym's start, on STS", _DATA, by_start, plot_columns),
    "table-5.4": Recipe(
        "Word matrices on BiRD",
        f"{_DATA} Each model is measured on the pairs whose words it knows.",
        lambda inputs: _methods(inputs, _ON_BIRD, _on_bird(inputs), ["pearson"]),
        plot_columns,
    ),
    "figure-5.5": Recipe(
        "The size of the matrices, on STS",
        f"{_NO_NUMBERS}; its curves peak at 20.",
        partial(sweep, option="size", values=(15, 20, 24, 28, 34), names=[*_COSMO[::2], "PMI"]),
        plot_columns,
    ),
    "figure-5.6": Recipe(
        "Centres from each sentence, on STS",
        f"{_NO_NUMBERS}; its curves level off at 25 or 30.",
        partial(sweep, option="centres", values=(10, 20, 25, 30, 40), names=_COSMO),
        plot_columns,
    ),
    "figure-5.7": Recipe(
        "Negative samples, on STS",
        f"{_NO_NUMBERS}; its curves are nearly flat.",
        partial(sweep, option="negative", values=(10, 20, 30, 40), names=_COSMO),
        plot_columns,
    ),
}
