"""`fit_sentiment` and `cross_validate_sentiment`."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from phrasespace.errors import check_range
from phrasespace.files import PathLike
from phrasespace.loading import load_scorer
from phrasespace.sentiment import methods
from phrasespace.sentiment.data import Phrases, Scored, as_phrases
from phrasespace.sentiment.model import SentimentModel, Training
from phrasespace.sentiment.vectors import KeptVectors
from phrasespace.storage import check_target
from phrasespace.work import Crew


def prepare(
    scored: Scored,
    *,
    vectors: Any = None,
    size: int | None = None,
    iterations: int | None = None,
    learning_rate: float | None = None,
    penalty: float | None = None,
    noise: float | None = None,
    parse: str | None = None,
    data: PathLike | None = None,
    encoding: str = "utf-8",
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
) -> tuple[Phrases, Training]:
    check_range("size", size, 1, 300)
    check_range("iterations", iterations, 1)
    check_range("learning_rate", learning_rate, 1e-12)
    for name, value in (("penalty", penalty), ("noise", noise), ("seed", seed)):
        check_range(name, value, 0)
    crew = Crew.of(workers, progress=progress)
    phrases = as_phrases(scored, parse=parse, data=data, encoding=encoding)
    kept = None if vectors is None else KeptVectors.of(load_scorer(vectors), phrases.words)
    return phrases, Training(kept, size, iterations, learning_rate, penalty, noise, seed, crew)


def fit_sentiment(
    scored: Scored, path: PathLike | None = None, *, method: str = "default", **options: Any
) -> SentimentModel:
    """Learn to score phrases, and save the model if a path is given.

    `scored` is a file, the name of a known set, a table with phrase and score, a dict, or pairs.
    `vectors` is a model whose word vectors let it score words that it never saw. The other
    options are those of `phrasespace sentiment fit`.
    """
    methods.parse_method(method)
    if path is not None:
        check_target(path, "sentiment")
    model = methods.fit_method(method, *prepare(scored, **options))
    if path is not None:
        model.save(path)
    return model


def cross_validate_sentiment(
    scored: Scored,
    method: str | Iterable[str] = "default",
    *,
    folds: int = 10,
    test_words: bool = False,
    **options: Any,
) -> pl.DataFrame:
    """method, mae and pearson on held-out phrases, with the controls last.

    Single words always stay in training, as in the thesis, unless `test_words` is set.
    """
    names = [
        name
        for each in ([method] if isinstance(method, str) else method)
        for name in each.split(",")
    ]
    for name in names:
        methods.parse_method(name)
    phrases, training = prepare(scored, **options)
    assigned = methods.make_folds(phrases, folds, training.seed, test_words=test_words)
    return methods.cross_validate_methods(names, phrases, assigned, training)
