"""The thesis's matrix-space models (3.2), and the ordinal one of Yessenalina and Cardie (2011)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from phrasespace.matrices import products
from phrasespace.matrices.model import MatrixModel
from phrasespace.matrices.optimising import Adam, refuse_divergence
from phrasespace.ragged import Ragged
from phrasespace.sentiment.data import Phrases
from phrasespace.sentiment.model import SentimentModel, Training
from phrasespace.work import Kernel

# Of ten folds, the thesis trains on eight, validates on one and tests on one.
VALIDATION = 9
MOST_LEVELS = 5
_SHRINKAGE = 0.02


class MatrixScorer(SentimentModel):
    """e1ᵀ M1 ... Mn em, plus an offset. An ordinal model then gives the level of its interval."""

    def predict(self, texts: Ragged, table: Any) -> np.ndarray:
        scores = _scores(texts, self.arrays["matrices"]) + self.settings.get("offset", 0)
        if "thresholds" not in self.arrays:
            return scores
        return self.arrays["levels"][np.searchsorted(self.arrays["thresholds"], scores)]

    def matrix_model(self) -> MatrixModel:
        return MatrixModel((self.words.to_list(), self.arrays["matrices"]), splitting="words")


def _ends(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    unit = np.eye(matrices.shape[1])
    return unit[0], unit[-1]


def _scores(texts: Ragged, matrices: np.ndarray) -> np.ndarray:
    return products.scalars(texts, matrices, *_ends(matrices))


def _start(
    phrases: Phrases, training: Training, size: int, *, identity: bool
) -> tuple[np.ndarray, dict[str, Any]]:
    """Noise around zero or around the identity. The thesis's N(0, 0.01) is read as a deviation."""
    size, noise = training.size or size, 0.01 if training.noise is None else training.noise
    random = np.random.default_rng(training.seed)
    matrices = random.normal(0, noise, (len(phrases.words), size, size)) + identity * np.eye(size)
    return matrices, {"size": size, "noise": noise}


@Kernel
def _step(values: np.ndarray, gradient: np.ndarray, shrunk: np.ndarray, rate: float) -> None:
    """Take the step, and clear the gradient for the next."""
    for at in range(len(values)):
        values[at] = shrunk[at] * values[at] - rate * gradient[at]
        gradient[at] = 0


def descend(
    matrices: np.ndarray,
    train: Phrases,
    validation: Phrases,
    *,
    rate: float,
    penalty: np.ndarray | float,
    iterations: int,
) -> tuple[np.ndarray, int]:
    """Batch descent on ½ Σ error² + ½ λ Σ |M|²: the best matrices on validation, and when."""
    alpha, beta = _ends(matrices)
    matrices, best, lowest, when = matrices.copy(), matrices.copy(), np.inf, 0
    gradient = np.zeros_like(matrices)
    shrunk = (gradient + 1 - rate * np.asarray(penalty)).ravel()
    for iteration in range(iterations + 1):
        error = np.abs(
            products.scalars(validation.texts, matrices, alpha, beta) - validation.gold
        ).sum()
        if error <= lowest:
            best[:], lowest, when = matrices, error, iteration
        elif not np.isfinite(error):
            refuse_divergence(error)
        products.add_gradient(
            train.texts, matrices, alpha, beta, train.gold, gradient, targets=True
        )
        _step(matrices.ravel(), gradient.ravel(), shrunk, rate)
    refuse_divergence(matrices)
    return best, when


def fit_gmsm(
    phrases: Phrases, training: Training, *, gradual: bool, identity: bool
) -> MatrixScorer:
    """GMSM, or Grad-GMSM: known word scores in the top right entries, and short phrases first."""
    matrices, settings = _start(phrases, training, 5, identity=identity)
    train, validation = phrases.holding_out(VALIDATION, training.seed)
    penalty = 0.01 if training.penalty is None else training.penalty
    iterations, taken = training.iterations or 500, 0
    rate = training.learning_rate or (0.001 if gradual else 0.01)
    if gradual:
        scored = ~np.isnan(train.lexicon)
        matrices[scored, 0, -1] = train.lexicon[scored]
        # A phrase of two words reads only the first row of one matrix and the last column of one.
        read = np.zeros(matrices.shape[1:])
        read[0] = read[:, -1] = 1
        short = [each.take(np.flatnonzero(each.texts.sizes <= 2)) for each in (train, validation)]
        if (short[0].texts.sizes == 2).any():
            first_rate = training.learning_rate or 0.01
            matrices, taken = descend(
                matrices, *short, rate=first_rate, penalty=penalty * read, iterations=iterations
            )
    matrices, more = descend(
        matrices, train, validation, rate=rate, penalty=penalty, iterations=iterations
    )
    settings |= {
        "learning_rate": rate,
        "penalty": penalty,
        "iterations": iterations,
        "best_iteration": taken + more,
    }
    return MatrixScorer(phrases.words, {"matrices": matrices}, settings)


def additive(weights: np.ndarray, size: int = 2) -> np.ndarray:
    """Matrices whose product scores the sum of the words' weights."""
    matrices = np.tile(np.eye(size), (len(weights), 1, 1))
    matrices[:, 0, -1] = weights
    return matrices


def word_weights(phrases: Phrases, targets: np.ndarray, penalty: float = 0.5) -> np.ndarray:
    """A weight for each word, by ridge regression, so that a phrase's sum is near its target."""
    from scipy.sparse import csr_array
    from scipy.sparse.linalg import lsqr

    texts = phrases.texts
    counts = csr_array(
        (np.ones(len(texts.values)), texts.values, texts.offsets), (len(texts), len(phrases.words))
    )
    return lsqr(counts, targets, damp=penalty**0.5)[0]


def fit_bag_of_words(phrases: Phrases, training: Training) -> MatrixScorer:
    level = float(phrases.gold.mean())
    penalty = 0.5 if training.penalty is None else training.penalty
    weights = word_weights(phrases, phrases.gold - level, penalty)
    return MatrixScorer(
        phrases.words, {"matrices": additive(weights)}, {"offset": level, "penalty": penalty}
    )


def _levels(gold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each score's ordinal label, and each label's score. Finer scores are cut into five bands."""
    bands = gold
    if len(np.unique(gold)) > MOST_LEVELS:
        bands = np.minimum((gold - gold.min()) / np.ptp(gold) * MOST_LEVELS // 1, MOST_LEVELS - 1)
    labels = np.unique(bands, return_inverse=True)[1]
    return labels, np.bincount(labels, gold) / np.bincount(labels)


def ordinal_gradients(
    scores: np.ndarray, thresholds: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of -Σ log(σ(upper - score) - σ(lower - score)), by the scores and by the thresholds."""
    edges = np.concatenate([[-np.inf], thresholds, [np.inf]])
    lower, upper = (0.5 + 0.5 * np.tanh((edges[labels + side] - scores) / 2) for side in (0, 1))
    chance = np.maximum(upper - lower, 1e-12)
    by_edge = np.bincount(labels, lower * (1 - lower) / chance, len(edges))
    by_edge -= np.bincount(labels + 1, upper * (1 - upper) / chance, len(edges))
    return 1 - lower - upper, by_edge[1:-1]


def fit_ordinal(phrases: Phrases, training: Training, *, from_words: bool) -> MatrixScorer:
    """Ordered logistic regression on the matrices' scalar, from noise or from a bag of words."""
    labels, levels = _levels(phrases.gold)
    thresholds = np.arange(len(levels) - 1) - (len(levels) - 2) / 2
    matrices, settings = _start(
        phrases,
        replace(training, noise=training.noise or 0.1 * (not from_words)),
        3,
        identity=from_words,
    )
    iterations, rate = training.iterations or 200, training.learning_rate or 0.03
    penalty = 0.1 if training.penalty is None else training.penalty

    def optimise(
        matrices: np.ndarray, free: np.ndarray | float, after: Callable[[np.ndarray], None]
    ) -> None:
        start = matrices * (1 - np.asarray(free)) if np.ndim(free) else matrices.copy()
        adam = Adam(
            {"matrices": matrices} | ({"thresholds": thresholds} if len(thresholds) else {})
        )
        for _ in range(iterations):
            by_score, by_threshold = ordinal_gradients(
                _scores(phrases.texts, matrices), thresholds, labels
            )
            gradient = penalty * (matrices - start)
            products.add_gradient(phrases.texts, matrices, *_ends(matrices), by_score, gradient)
            refuse_divergence(gradient)
            gradients = {"matrices": gradient * free, "thresholds": by_threshold}
            adam.step({name: gradients[name] for name in adam.parameters}, rate)
            thresholds.sort()
            after(matrices)

    if from_words:
        words = additive(np.zeros(len(matrices)))
        optimise(words, np.array([[0.0, 1.0], [0.0, 0.0]]), lambda _: None)
        matrices[:, 0, -1] = words[:, 0, -1]
    optimise(matrices, 1.0, _condition)
    arrays = {"matrices": matrices, "thresholds": thresholds, "levels": levels}
    return MatrixScorer(
        phrases.words,
        arrays,
        settings | {"learning_rate": rate, "penalty": penalty, "iterations": iterations},
    )


def _condition(matrices: np.ndarray) -> None:
    """Draw every singular value towards 1, so that no matrix becomes ill-conditioned."""
    left, values, right = np.linalg.svd(matrices)
    matrices[:] = (left * (values + _SHRINKAGE * (1 - values))[:, None, :]) @ right
