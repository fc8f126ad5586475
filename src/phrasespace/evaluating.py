"""`evaluate`: any models on any rated sets, as one table."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from phrasespace.encoder import PairScorer
from phrasespace.errors import InputError, check_choice, check_range
from phrasespace.evaluation.estimates import Bootstrap
from phrasespace.evaluation.running import MISSING, Evaluation, find_sets
from phrasespace.files import PathLike, several
from phrasespace.loading import load_scorer, load_space
from phrasespace.output import save_table
from phrasespace.render import plots
from phrasespace.space import Space
from phrasespace.work import Crew


def _listed(names: PathLike | Iterable[PathLike]) -> list[str]:
    """Names from a list, from commas, or from both. A file's name may have a comma in it."""
    given = map(str, several(names))
    parts = (
        part for name in given for part in ([name] if Path(name).is_file() else name.split(","))
    )
    return [part.strip() for part in parts if part.strip()]


def load_models(
    models: Any, compose: str | Iterable[str] = (), *, untrained: bool = False
) -> dict[str, PairScorer]:
    """Models by the names that they get in a table: each under each composition."""
    if isinstance(models, Mapping):
        named = list(models.items())
    else:
        named = [(_name(model), model) for model in several(models)]
    if not named:
        raise InputError("There is no model to evaluate.")
    loaded: dict[str, PairScorer] = {}
    compositions = _listed(compose or ()) or ["default"]
    for number, (name, given) in enumerate(named, 1):
        model = load_scorer(given)
        name = f"{name} ({number})" if [n for n, _ in named].count(name) > 1 else name
        for how in compositions:
            loaded[name if how == "default" else f"{name} {how}"] = load_scorer(model, compose=how)
            if untrained and how == "default" and (start := model.untrained()):
                loaded[f"{name} untrained"] = start
    return loaded


def _name(model: Any) -> str:
    if isinstance(model, str | os.PathLike):
        return os.fspath(model)
    return model.path.name if isinstance(model, Space) else type(model).__name__


def evaluate(
    models: Any,
    on: PathLike | Iterable[PathLike] = "all",
    *,
    data: PathLike | None = None,
    compose: str | Iterable[str] = (),
    missing: str = "skip",
    space: PathLike | Space | None = None,
    resamples: int = 1000,
    seed: int = 0,
    encoding: str = "utf-8",
    predictions: PathLike | None = None,
    plot: PathLike | None = None,
    progress: bool = False,
) -> pl.DataFrame:
    """Score models on rated sets, with intervals, controls and tests between the models.

    `models` is anything that `load` takes, a list of those, or a dict from names to them. `on`
    has names of known sets, paths of your own tables, "intrinsic" or "all". An item that a model
    cannot score is left out (`missing="skip"`; with "strict", so is a pair with any unknown
    word), or counted as unrelated or median ("fill"). `space` gives phrase frequencies to models
    that have none. `predictions` and `plot` are files to write.
    """
    check_choice("value for missing", missing, MISSING)
    check_range("resamples", resamples, 0, 100_000)
    check_range("seed", seed, 0)
    if plot:
        plots.check_file(plot)
    if not (sets := find_sets(_listed(on), data, encoding)):
        raise InputError("There is no set to evaluate on. `phrasespace datasets list` names them.")
    counted = None if space is None else load_space(space)
    evaluation = Evaluation(
        load_models(models, compose, untrained=True), Bootstrap(resamples, seed), missing, counted
    )
    results, items = evaluation.run(sets, Crew.of(progress=progress))
    if missing == "fill":
        results = results.with_columns(pl.col("protocol") + "; unscored items filled in")
    if predictions:
        save_table(items, predictions)
    if plot:
        plots.save(plots.scatter(items), plot)
    return results
