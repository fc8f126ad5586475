"""The thesis's section 3.2: matrix-space models of sentiment, on MPQA and SCL-OPP."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from phrasespace.errors import InputError
from phrasespace.phrase_sentiment import prepare
from phrasespace.reproduce.recipe import Inputs, Recipe, plot_columns
from phrasespace.sentiment import methods
from phrasespace.sentiment.data import Phrases
from phrasespace.sentiment.model import SentimentModel, Training

FOLDS = 10
_BEST = "grad-gmsm-identity"
# The older systems' losses appear to be on labels 0 to 4, which is twice our scale.
_MPQA = [
    ("ordinal-random", 0.7417, 2),
    ("ordinal-bow", 0.6375, 2),
    ("mrnn", 0.5147, 2),
    ("gmsm", 0.3645, 1),
    ("grad-gmsm", 0.3429, 1),
    (_BEST, 0.3086, 1),
    ("default", None, 1),
    ("constant", None, 1),
]
_SAMPLES = {
    "good": (0.64, 2.81),
    "very good": (0.84, 3.53),
    "not good": (-0.43, -0.16),
    "not very good": (-0.23, 0.66),
    "bad": (-0.69, -1.67),
    "very bad": (-0.81, -2.01),
    "not bad": (0.32, -0.54),
    "not very bad": (0.21, -1.36),
}
_FIGURE = {
    "very very good": 0.98,
    "not really good": -0.34,
    "really not good": -0.58,
    "very very bad": -0.95,
}
_TRIGRAMS = [
    ("last-word", None, 0.376),
    ("pos-rule", None, 0.515),
    ("most-polar", None, 0.551),
    ("svr:pos+score", None, 0.578),
    ("svr:pos+score+uni", None, 0.711),
    ("svr:pos+conc+uni", None, 0.744),
    ("svr:pos+score+ave+max", None, 0.710),
    ("svr:pos+score+uni+conc", None, 0.753),
    (_BEST, 5, 0.734),
    (_BEST, 200, 0.737),
    ("default", None, None),
]
_DIMENSIONS = [
    (1, 0.389, 0.463, 283.48),
    (2, 0.300, 0.702, 179.75),
    (3, 0.293, 0.716, 130.13),
    (5, 0.289, 0.722, 153.60),
    (10, 0.292, 0.724, 150.17),
    (50, 0.293, 0.721, 151.35),
    (100, 0.291, 0.722, 153.30),
    (200, 0.289, 0.724, 157.15),
    (300, 0.292, 0.722, 160.36),
]
_MINUTES = [("mpqa", 5, 13), ("scl-opp", 5, 4), ("mpqa", 200, 270), ("scl-opp", 200, 90)]


def _prepared(inputs: Inputs, name: str) -> tuple[Phrases, Training]:
    vectors = (
        next(iter(inputs.models.values())) if inputs.given_space or inputs.given_models else None
    )
    return prepare(
        inputs.dataset(name), vectors=vectors, seed=inputs.seed, progress=inputs.progress
    )


def _folded(
    method: str, phrases: Phrases, training: Training, **options: Any
) -> tuple[list[SentimentModel], dict[str, Any]]:
    folds = methods.make_folds(
        phrases, FOLDS, training.seed, test_words=options.pop("test_words", False)
    )
    models = methods.fold_models(method, phrases, folds, replace(training, **options))
    return models, methods.held_out_errors(models, phrases, folds)


def _on_mpqa(
    method: str, phrases: Phrases, training: Training
) -> tuple[list[SentimentModel], dict[str, Any]]:
    options: dict[str, Any] = {"size": 3} if "gmsm" in method or "ordinal" in method else {}
    if "gmsm" in method:
        options |= {"iterations": 400, "learning_rate": _stable_rate(phrases)}
    return _folded(method, phrases, training, test_words=True, **options)


def _stable_rate(phrases: Phrases) -> float:
    """The published 0.01, or less where a word is so common that its summed gradient diverges."""
    return min(0.01, 0.5 / np.bincount(phrases.texts.values).max())


def _counts(gold: pl.Series, published: dict[float, int]) -> pl.DataFrame:
    return pl.DataFrame(
        {"score": score, "published": n, "phrases": int((gold == score).sum())}
        for score, n in published.items()
    )


def mpqa_counts(inputs: Inputs) -> pl.DataFrame:
    return _counts(
        inputs.dataset("mpqa")["gold"], {-1.0: 1581, -0.5: 1940, 0.0: 4475, 0.5: 1151, 1.0: 354}
    )


def polarity_counts(inputs: Inputs) -> pl.DataFrame:
    table = _counts(inputs.dataset("scl-opp")["gold"].sign(), {-1.0: 647, 0.0: 12, 1.0: 519})
    return table.select(
        pl.Series("polarity", ["negative", "neutral", "positive"]), "published", "phrases"
    )


def mpqa_errors(inputs: Inputs) -> pl.DataFrame:
    phrases, training = _prepared(inputs, "mpqa")
    return pl.DataFrame(
        {
            "method": method,
            "published": figure,
            "published_on_our_scale": figure and figure / scale,
            "mae": _on_mpqa(method, phrases, training)[1]["mae"],
        }
        for method, figure, scale in _MPQA
    )


def _fold_scores(models: list[SentimentModel], texts: list[str]) -> pl.DataFrame:
    scores = pl.concat(model.score(texts) for model in models)
    score = pl.col("score")
    return scores.group_by("phrase", maintain_order=True).agg(
        mean=score.mean(), low=score.min(), high=score.max()
    )


def sample_phrases(inputs: Inputs) -> pl.DataFrame:
    phrases, training = _prepared(inputs, "mpqa")
    table = pl.DataFrame({"phrase": list(_SAMPLES)})
    for column, method in enumerate((_BEST, "ordinal-bow")):
        models = _on_mpqa(method, phrases, training)[0]
        for model in models:  # The published column has the scalar, before it becomes a level.
            model.arrays.pop("thresholds", None)
        published = pl.Series(f"published_{method}", [each[column] for each in _SAMPLES.values()])
        table = table.with_columns(
            published, _fold_scores(models, list(_SAMPLES))["mean"].alias(method)
        )
    return table


def score_ranges(inputs: Inputs) -> pl.DataFrame:
    published = {phrase: each[0] for phrase, each in _SAMPLES.items()} | _FIGURE
    table = _fold_scores(_on_mpqa(_BEST, *_prepared(inputs, "mpqa"))[0], list(published))
    return table.insert_column(1, pl.Series("published", list(published.values()))).sort(
        "published"
    )


def trigrams(inputs: Inputs) -> pl.DataFrame:
    phrases, training = _prepared(inputs, "scl-opp")
    phrases, rows = phrases.take(np.flatnonzero(phrases.texts.sizes != 2)), []
    for method, size, published in (each for each in _TRIGRAMS if (each[1] or 0) <= inputs.largest):
        row = {"method": method + f" (m={size})" * bool(size), "published": published}
        try:
            options = {"size": size, "learning_rate": 0.017 if size == 200 else None}
            rows.append(
                row | {"pearson": _folded(method, phrases, training, **options)[1]["pearson"]}
            )
        except InputError as error:
            rows.append(row | {"pearson": None, "reason": str(error)})
    return pl.DataFrame(rows)


def dimensions(inputs: Inputs) -> pl.DataFrame:
    phrases, training = _prepared(inputs, "scl-opp")
    rows = []
    for size, *published in _DIMENSIONS:
        if size <= inputs.largest:
            models, errors = _folded(_BEST, phrases, training, size=size)
            ours = (
                errors["mae"],
                errors["pearson"],
                np.mean([m.settings["best_iteration"] for m in models]),
            )
            rows.append(
                (size, *(value for pair in zip(published, ours, strict=True) for value in pair))
            )
    names = [
        each for name in ("mae", "pearson", "iterations") for each in (f"published_{name}", name)
    ]
    return pl.DataFrame(rows, ["dimensions", *names], orient="row")


def times(inputs: Inputs) -> pl.DataFrame:
    rows = []
    for name, size, published in _MINUTES:
        if size <= inputs.largest:
            phrases, training = _prepared(inputs, name)
            start = time.perf_counter()
            _folded(
                _BEST,
                phrases,
                training,
                size=size,
                learning_rate=_stable_rate(phrases) if name == "mpqa" else None,
            )
            rows.append((f"{name}, m={size}", published, (time.perf_counter() - start) / 60))
    return pl.DataFrame(rows, ["run", "published_minutes", "minutes"], orient="row")


_ON_MPQA = (
    "The thesis keeps 9,501 noun and verb phrases of MPQA; ours are all the subjective expressions "
    "with a clear polarity and at least medium intensity."
)
_RATE = "The step is lowered from 0.01 where the commonest word would make descent diverge."
_ON_SCL = "The data are the same. The thesis averages several runs of ten folds, and ours is one."

RECIPES = {
    "table-3.1": Recipe("MPQA's phrases by score", _ON_MPQA, mpqa_counts, plot_columns),
    "table-3.2": Recipe(
        "SCL-OPP's phrases by polarity", "The data are the same.", polarity_counts, plot_columns
    ),
    "table-3.3": Recipe(
        "Mean absolute error on MPQA, ten folds",
        f"{_ON_MPQA} {_RATE} The first three published losses appear to be on labels 0 to 4, so "
        "they are also shown halved.",
        mpqa_errors,
        plot_columns,
    ),
    "table-3.4": Recipe(
        "Scores of sample phrases, trained on MPQA",
        f"{_ON_MPQA} {_RATE}",
        sample_phrases,
        plot_columns,
    ),
    "figure-3.2": Recipe(
        "Scores of sample phrases over ten folds of MPQA",
        f"{_ON_MPQA} {_RATE} The phrases are those whose figures the thesis prints.",
        score_ranges,
        plot_columns,
    ),
    "table-3.5": Recipe(
        "Pearson on SCL-OPP's trigrams, ten folds",
        f"{_ON_SCL} Embedding features come from --space or --model; the thesis has word2vec.",
        trigrams,
        plot_columns,
    ),
    "table-3.6": Recipe(
        "Grad-GMSM on SCL-OPP by the size of its matrices",
        _ON_SCL,
        dimensions,
        lambda table, title: plot_columns(
            table.select("dimensions", "published_pearson", "pearson"), title
        ),
    ),
    "table-3.10": Recipe(
        "Minutes for ten folds", f"{_ON_MPQA} The machines differ.", times, plot_columns
    ),
}
