"""What an explorer has open. A request chooses among these by name, and never names a file."""

import os
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl

from phrasespace.composition.functions import FUNCTIONS
from phrasespace.encoder import Encoder, PairScorer
from phrasespace.errors import InputError, check_choice
from phrasespace.evaluation import datasets, predictions
from phrasespace.evaluation.running import find_sets
from phrasespace.files import PathLike, content_suffix, several
from phrasespace.loading import load, load_scorer
from phrasespace.sentiment.model import SentimentModel
from phrasespace.space import Space
from phrasespace.web.completion import Terms

Named = TypeVar("Named")
QUICK = ["default", *FUNCTIONS, "tensor", "dual-space"]
# These search the corpus, or parse, for each text. A learned composition is opened as a model.
SLOW = "static dynamic senses guided clark-pulman relational grammar".split()
_PAIR_TASKS = "pairs", "words", "sts"


def choose(kind: str, among: Mapping[str, Named], name: str | None) -> tuple[str, Named]:
    """The one that is named, or else the first."""
    if not among:
        raise InputError(f"No {kind} is open. Name one when you start `phrasespace serve`.")
    name = name or next(iter(among))
    check_choice(kind, name, among)
    return name, among[name]


def _by_name(things: Iterable[tuple[Any, Named]]) -> dict[str, Named]:
    named: dict[str, Named] = {}
    for given, thing in things:
        path = getattr(given, "path", given)
        is_path = isinstance(path, str | os.PathLike)
        name = Path(os.path.abspath(path)).name if is_path else type(given).__name__
        named[f"{name} ({len(named) + 1})" if name in named else name] = thing
    return named


def _is_table(given: Any) -> bool:
    return isinstance(given, str | os.PathLike) and content_suffix(Path(given)) in (".csv", ".tsv")


def _pair_sets(on: list[PathLike], data: PathLike | None, encoding: str) -> dict[str, pl.DataFrame]:
    known = (name for name, each in datasets.DATASETS.items() if each.task in _PAIR_TASKS)
    present = [name for name in known if datasets.is_present(name, data)]
    if data is not None and not (on or present):
        raise InputError(f"There is no set of rated pairs in {data}. See `datasets list`.")
    sets = []
    for name, _, table in find_sets(on or present, data, encoding):
        if "text_1" not in table.columns:
            raise InputError(f"{name} does not rate pairs of texts, so it cannot be browsed.")
        source = pl.coalesce(pl.col("^subset$"), pl.lit(None, pl.String)).alias("source")
        sets.append((name, table.select("text_1", "text_2", source, "gold", pl.col("^shape$"))))
    return _by_name(sets)


class Catalog:
    """`models` are anything that `load` takes. A .csv or .tsv file among them is a rated set."""

    def __init__(
        self,
        models: Iterable[Any],
        *,
        on: Iterable[PathLike] = (),
        data: PathLike | None = None,
        encoding: str = "utf-8",
    ) -> None:
        given = several(models)
        opened = _by_name((each, load(each)) for each in given if not _is_table(each))
        self.sentiment = {k: v for k, v in opened.items() if isinstance(v, SentimentModel)}
        self.models: dict[str, PairScorer] = {
            k: v for k, v in opened.items() if k not in self.sentiment
        }
        self.spaces = {k: v for k, v in opened.items() if isinstance(v, Space)}
        self.sets = _pair_sets([*filter(_is_table, given), *several(on)], data, encoding)
        if not (opened or self.sets):
            raise InputError("There is nothing to explore. Name a space or a model.")
        # What is cached is chosen from finite lists, so memory does not grow with use.
        self.terms = cache(self._terms)
        self.composed = cache(self._composed)
        self.predictions = lru_cache(32)(self._predictions)

    def _terms(self, space: str | None) -> Terms:
        return Terms.of_space(self.spaces[space]) if space else Terms.of(self.models.values())

    def _composed(self, model: str, how: str) -> PairScorer:
        check_choice("composition", how, QUICK + SLOW)
        if how != "default" and not isinstance(self.models[model], Encoder):
            raise InputError(f"{model} has no word vectors to compose.")
        return load_scorer(self.models[model], compose=how)

    def _predictions(self, name: str, model: str, how: str) -> np.ndarray:
        check_choice("composition", how, QUICK)
        return predictions.pair_scores(self.composed(model, how), self.sets[name], strict=False)
