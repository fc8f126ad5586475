"""What a recipe is given, and what it gives back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from phrasespace.encoder import PairScorer
from phrasespace.errors import InputError
from phrasespace.evaluating import load_models
from phrasespace.evaluation.datasets import read_dataset
from phrasespace.evaluation.estimates import Bootstrap
from phrasespace.files import PathLike
from phrasespace.loading import load_space
from phrasespace.render import plots
from phrasespace.space import Space


@dataclass
class Inputs:
    given_space: PathLike | Space | None = None
    given_models: Sequence[Any] = field(default_factory=list)
    data: PathLike | None = None
    seed: int = 0
    # Rows for matrices larger than this are left out, since they take long.
    largest: int = 300
    progress: bool = False
    # Models are trained on an even sample of this many words; None leaves it to the recipe.
    size: int | None = None

    @cached_property
    def space(self) -> Space:
        if self.given_space is None:
            raise InputError("This recipe needs a space. Name one with --space.")
        return load_space(self.given_space)

    @cached_property
    def models(self) -> dict[str, PairScorer]:
        """The space, if one is named, and then the other models."""
        models = [*([] if self.given_space is None else [self.space]), *self.given_models]
        if not models:
            raise InputError("This recipe needs vectors. Name a space with --space, or --model.")
        return load_models(models)

    def dataset(self, name: str) -> pl.DataFrame:
        return read_dataset(name, self.data)


@dataclass(frozen=True)
class Recipe:
    """`differences` says how our data and method differ from the source's."""

    title: str
    differences: str
    run: Callable[[Inputs], pl.DataFrame]
    plot: Callable[[pl.DataFrame, str], Any]


def correlation(metric: str, scores: np.ndarray, gold: np.ndarray) -> float | None:
    return Bootstrap(0).estimate(metric, scores, gold).value


def on_common_items(scores: Iterable[np.ndarray]) -> np.ndarray:
    """The rows of scores, with NaN wherever any of them has it."""
    table = np.array(list(scores))
    table[:, np.isnan(table).any(axis=0)] = np.nan
    return table


def plot_columns(table: pl.DataFrame, title: str) -> Any:
    """Every column of figures against the first column."""
    x = table.columns[0]
    long = table.drop("covered", "pairs", "reason", strict=False).unpivot(index=x)
    return plots.series(long, x, "value", "variable", title=title)
