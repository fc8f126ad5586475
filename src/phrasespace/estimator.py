"""For scikit-learn: a regressor from phrases to scores, and a transformer to vectors."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from phrasespace.encoder import Encoder
from phrasespace.errors import InputError, warn
from phrasespace.loading import load_scorer
from phrasespace.phrase_sentiment import fit_sentiment


def _texts(X: Any) -> list[Any]:
    """A list of phrases, or a table with one column of them."""
    if isinstance(X, str):
        raise InputError("X must be a list of phrases, and not one string.")
    array = np.asarray(X if hasattr(X, "__len__") else list(X), object)
    if array.ndim > 2 or array.shape[1:] not in ((), (1,)):
        raise InputError(f"X must have one column of phrases, and has shape {array.shape}.")
    return array.ravel().tolist()


class _OnTexts(BaseEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


class PhraseVectorizer(TransformerMixin, _OnTexts):
    """Texts to vectors, by any encoder that `load` opens. Nothing is fitted.

    Most estimators refuse NaN, so a text with no known word gets zeros, with a warning.
    """

    def __init__(
        self, model: Any, *, compose: str | None = None, normalize_embeddings: bool = True
    ) -> None:
        self.model, self.compose, self.normalize_embeddings = model, compose, normalize_embeddings

    def fit(self, X: Any = None, y: Any = None) -> "PhraseVectorizer":
        encoder = load_scorer(self.model, compose=self.compose)
        if not isinstance(encoder, Encoder):
            raise InputError(f"{self.compose} compares two texts, and gives neither a vector.")
        self.encoder_ = encoder
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        vectors = self.encoder_.encode(_texts(X), normalize_embeddings=self.normalize_embeddings)
        return np.nan_to_num(vectors, copy=False)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        size = self.encoder_.get_sentence_embedding_dimension()
        return np.array([f"phrasespace{number}" for number in range(size)], object)


class SentimentRegressor(RegressorMixin, _OnTexts):
    """Any sentiment method. A phrase without a score gets the training mean, with a warning."""

    def __init__(
        self,
        method: str = "default",
        *,
        vectors: Any = None,
        size: int | None = None,
        iterations: int | None = None,
        learning_rate: float | None = None,
        penalty: float | None = None,
        noise: float | None = None,
        parse: str | None = None,
        seed: int = 0,
        workers: int | None = None,
    ) -> None:
        self.method, self.vectors, self.parse = method, vectors, parse
        self.size, self.iterations, self.learning_rate = size, iterations, learning_rate
        self.penalty, self.noise, self.seed, self.workers = penalty, noise, seed, workers

    def fit(self, X: Any, y: Any) -> "SentimentRegressor":
        phrases, scores = _texts(X), np.ravel(y if hasattr(y, "__len__") else list(y)).tolist()
        if len(phrases) != len(scores):
            raise InputError(f"There are {len(phrases):,} phrases and {len(scores):,} scores.")
        self.model_ = fit_sentiment(
            zip(phrases, scores, strict=True), **self.get_params(deep=False)
        )
        self.mean_ = float(np.mean(np.array(scores, float)))
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        scores = self.model_.score(_texts(X))["score"]
        if lacking := scores.null_count():
            warn(
                f"{lacking:,} of {len(scores):,} phrases have no known word, "
                "and got the training mean."
            )
        return scores.fill_null(self.mean_).to_numpy(writable=True)
