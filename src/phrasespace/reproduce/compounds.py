"""The thesis's section 3.3: learned composition as a detector of idioms."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from phrasespace.composition.composed import Composed
from phrasespace.composition.learned import fitting
from phrasespace.encoder import cosines, unit
from phrasespace.errors import InputError, require
from phrasespace.loading import load
from phrasespace.reproduce.recipe import Inputs, Recipe, correlation, plot_columns
from phrasespace.training import train
from phrasespace.work import Crew

SETS = ("reddy++", "farahmand")
_COLUMNS = [f"{measure}_{name}" for measure in ("cosine", "error") for name in SETS]
_PUBLISHED = {
    "cbow": {
        "additive": (0.631, 0.398, 0.621, 0.393),
        "multiplicative": (0.218, 0.055, 0.225, 0.057),
        "quadratic": (0.699, 0.404, 0.698, 0.394),
        "feedforward": (0.658, 0.395, 0.642, 0.382),
        "rnn": (0.688, 0.394, 0.687, 0.382),
        "shared-tensor": (0.710, 0.401, 0.700, 0.389),
    },
    "fasttext": {
        "additive": (0.355, 0.527, 0.348, 0.523),
        "multiplicative": (0.091, 0.021, 0.104, 0.028),
        "quadratic": (0.583, 0.521, 0.576, 0.513),
        "feedforward": (0.583, 0.493, 0.586, 0.482),
        "rnn": (0.565, 0.505, 0.557, 0.495),
        "shared-tensor": (0.617, 0.513, 0.605, 0.503),
    },
}
_ITERATIONS = {
    "quadratic": (114, 221),
    "feedforward": (320, 258),
    "rnn": (98, 126),
    "shared-tensor": (124, 169),
}


def _vectors(inputs: Inputs, method: str, number: int = 0) -> Iterator[Any]:
    """Yields one model: the one that was given, or else one trained here and then deleted."""
    require("torch", "train")  # Every recipe here needs it, but only after this training.
    if inputs.given_models:
        model = load(inputs.given_models[min(number, len(inputs.given_models) - 1)])
        if not isinstance(model, Composed):
            raise InputError("This recipe needs word and phrase vectors.")
        yield model
        return
    phrases = [phrase for name in SETS for phrase in inputs.dataset(name)["phrase"]]
    options: dict[str, Any] = {"phrases": phrases, "words": inputs.size, "seed": inputs.seed}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        yield train(method, inputs.space, Path(scratch, "m"), progress=inputs.progress, **options)


def _fit(inputs: Inputs, name: str, model: Any) -> Any:
    low = name == "shared-tensor" and inputs.largest < model.words.vectors.shape[1]
    options = {"seed": inputs.seed, "rank": inputs.largest if low else None}
    return fitting.fit(name, model.words, Crew.of(progress=inputs.progress), **options)


def pearsons(inputs: Inputs, method: str) -> pl.DataFrame:
    tables, rows = [inputs.dataset(name) for name in SETS], []
    for model in _vectors(inputs, method):
        for name, published in _PUBLISHED[method].items():
            if name == "additive":
                options = [load(model, compose=f"weighted:{step / 10}") for step in range(11)]
            else:
                options = [
                    load(model, compose="multiply")
                    if name == "multiplicative"
                    else _fit(inputs, name, model)
                ]
            found: dict[str, list[float | None]] = {column: [] for column in _COLUMNS}
            for set_name, table in zip(SETS, tables, strict=True):
                phrases, gold = table["phrase"].to_list(), table["gold"].to_numpy()
                observed = model.observed(phrases)
                # A learned function predicts unit vectors, and the others vectors as they are.
                target = observed if name in ("additive", "multiplicative") else unit(observed)
                for each in options:
                    composed = each.from_words(phrases)
                    errors = ((composed - target) ** 2).sum(axis=1)
                    for measure, scores in (
                        ("cosine", cosines(composed, observed)),
                        ("error", -errors),
                    ):
                        found[f"{measure}_{set_name}"].append(correlation("pearson", scores, gold))
            row: dict[str, Any] = {"model": name}
            for column, value in zip(_COLUMNS, published, strict=True):
                best = max((each for each in found[column] if each is not None), default=None)
                row |= {f"published_{column}": value, column: best}
            rows.append(row)
    return pl.DataFrame(rows).cast({pl.Null: pl.Float64})


def iterations(inputs: Inputs) -> pl.DataFrame:
    table: dict[str, Any] = {"model": list(_ITERATIONS)}
    for number, (method, label) in enumerate((("cbow", "word2vec"), ("fasttext", "fasttext"))):
        table[f"published_{label}"] = [each[number] for each in _ITERATIONS.values()]
        for model in _vectors(inputs, method, number):
            records = (_fit(inputs, name, model).facts["training"] for name in _ITERATIONS)
            table[label] = np.array([each.get("epochs", np.nan) for each in records])
    return pl.DataFrame(table).fill_nan(None)


_DATA = (
    "The thesis trains vectors on all of Wikipedia, and averages 15 runs. Ours are trained on the "
    "space, or on --size words of it, unless --model gives some, and there is one run. --largest "
    "under the vectors' size puts the tensor in that rank."
)
_BEST = f"{_DATA} As in the thesis, addition shows its best weight for each figure."

RECIPES = {
    "table-3.7": Recipe(
        "Compositionality with word2vec, Pearson",
        _BEST,
        partial(pearsons, method="cbow"),
        plot_columns,
    ),
    "table-3.8": Recipe(
        "Compositionality with fastText, Pearson",
        _BEST,
        partial(pearsons, method="fasttext"),
        plot_columns,
    ),
    "table-3.9": Recipe(
        "Passes to each model's best fit",
        f"{_DATA} A second --model stands for fastText. Our networks start near addition and use "
        "Adam. Quadratic regression has a closed form, and so no passes.",
        iterations,
        plot_columns,
    ),
}
