"""The sentiment methods by name, and fitting and cross-validating any of them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from phrasespace.errors import InputError, check_choice, check_range
from phrasespace.evaluation.estimates import Bootstrap
from phrasespace.sentiment import baselines, default, published, recurrent
from phrasespace.sentiment.data import Phrases
from phrasespace.sentiment.model import SentimentModel, Training
from phrasespace.storage import Folder
from phrasespace.work import Crew, reproducible

Fit = Callable[..., SentimentModel]
_RULES = ("pos-rule", "most-polar", "last-word", "constant")

METHODS: dict[str, tuple[type[SentimentModel], Fit]] = {
    "default": (default.GatedScorer, default.fit_default),
    **{
        "grad-" * gradual + "gmsm" + "-identity" * identity: (
            published.MatrixScorer,
            partial(published.fit_gmsm, gradual=gradual, identity=identity),
        )
        for gradual in (False, True)
        for identity in (False, True)
    },
    "ordinal-random": (published.MatrixScorer, partial(published.fit_ordinal, from_words=False)),
    "ordinal-bow": (published.MatrixScorer, partial(published.fit_ordinal, from_words=True)),
    "mrnn": (recurrent.Recurrent, recurrent.fit_recurrent),
    "svr": (baselines.SupportVectors, baselines.fit_svr),
    "bag-of-words": (published.MatrixScorer, published.fit_bag_of_words),
    **{rule: (baselines.Rule, partial(baselines.fit_rule, rule=rule)) for rule in _RULES},
}


def parse_method(method: str) -> tuple[str, Fit]:
    """A method's name and its function. SVR's features follow a colon: svr:pos+score+uni."""
    name, _, features = method.lower().partition(":")
    name = re.sub(r"[_ +]", "-", name).replace("identityinit", "identity")
    name = {"bow": "bag-of-words", "additive": "bag-of-words", "ordinal": "ordinal-bow"}.get(
        name, name
    )
    check_choice("method", name, METHODS)
    if not features:
        return name, METHODS[name][1]
    if name != "svr":
        raise InputError(f"{name} takes nothing after a colon.")
    for feature in features.split("+"):
        check_choice("feature", feature, baselines.SVR_FEATURES)
    return name, partial(baselines.fit_svr, features=features.split("+"))


def fit_method(method: str, phrases: Phrases, training: Training) -> SentimentModel:
    name, fit = parse_method(method)
    model = fit(phrases.compact(), training)
    common = {"method": name, "neutral": default.neutral_score(phrases.gold), "rows": len(phrases)}
    model.settings = common | model.settings | {"seed": training.seed}
    return model


def open_model(folder: Folder) -> SentimentModel:
    return METHODS[folder.manifest["settings"]["method"]][0].open(folder)


def fold_models(
    method: str, phrases: Phrases, folds: np.ndarray, training: Training
) -> list[SentimentModel]:
    """For each fold, the model that was fitted without it."""
    alone = replace(training, crew=Crew())

    def fit(fold: int) -> SentimentModel:
        return fit_method(method, phrases.take(np.flatnonzero(folds != fold)), alone)

    with reproducible():
        return list(training.crew.track(method, fit, range(folds.max() + 1)))


def make_folds(phrases: Phrases, number: int, seed: int, *, test_words: bool = False) -> np.ndarray:
    check_range("folds", number, 2)
    folds = phrases.folds(number, seed, test_words=test_words)
    if folds.max() + 1 < number or len(phrases) < 4:
        raise InputError(
            f"{number} folds need {max(number, 4)} distinct phrases, "
            f"and there are {folds.max() + 1}. Add rows, or lower --folds."
        )
    return folds


def held_out_errors(
    models: Sequence[SentimentModel], phrases: Phrases, folds: np.ndarray
) -> dict[str, float | int | None]:
    """mae and pearson over all the folds. An unscored phrase gets the training mean."""
    scores, covered = np.full(len(phrases), np.nan), 0
    for fold, model in enumerate(models):
        found = model.scores_of(phrases.take(np.flatnonzero(folds == fold)))
        covered += int((~np.isnan(found)).sum())
        scores[folds == fold] = np.where(np.isnan(found), phrases.gold[folds != fold].mean(), found)
    scores, gold = scores[folds >= 0], phrases.gold[folds >= 0]
    # A constant differs a little between folds, and that is no correlation.
    constant = models[0].settings["method"] == "constant"
    pearson = None if constant else Bootstrap(0).estimate("pearson", scores, gold).value
    return {
        "mae": float(np.abs(scores - gold).mean()),
        "pearson": pearson,
        "covered": covered,
        "items": len(gold),
    }


def cross_validate_methods(
    methods: Sequence[str], phrases: Phrases, folds: np.ndarray, training: Training
) -> pl.DataFrame:
    """A row for each method, and then for each control that the data allow."""
    names = [parse_method(method)[0] for method in methods]
    controls = ["bag-of-words", "constant"]
    if (phrases.texts.sizes[folds < 0] == 1).any():
        controls[1:1] = ["most-polar", "last-word"]
    rows = []
    plain = Training(seed=training.seed, crew=training.crew)
    wanted = [(m, training) for m, name in zip(methods, names, strict=True) if name not in controls]
    for method, options in [
        *wanted,
        *((control, training if control in names else plain) for control in controls),
    ]:
        rows.append(
            {
                "method": method,
                **held_out_errors(fold_models(method, phrases, folds, options), phrases, folds),
            }
        )
    return pl.DataFrame(rows, schema_overrides={"pearson": pl.Float64})
