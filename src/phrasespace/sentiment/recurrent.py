"""The multiplicative RNN of Irsoy and Cardie (2015): h = tanh(vU + hW + vᵀTh + b).

With a 1 added to both v and h, the four terms are one tensor. Word vectors are fixed if given,
and otherwise learned. It is fitted to the scores by squared error.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from phrasespace.matrices.optimising import Adam
from phrasespace.ragged import Ragged
from phrasespace.sentiment.data import Phrases
from phrasespace.sentiment.model import SentimentModel, Training
from phrasespace.sentiment.published import VALIDATION

_LEARNED_DIMENSIONS = 16
_BATCH = 64
_PATIENCE = 4

Step = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def _with_one(rows: np.ndarray) -> np.ndarray:
    return np.column_stack([rows, np.ones(len(rows), rows.dtype)])


def _word_matrices(arrays: dict[str, np.ndarray], vectors: np.ndarray) -> np.ndarray:
    return np.tensordot(_with_one(vectors), arrays["tensor"], 1)


def forward(
    arrays: dict[str, np.ndarray],
    texts: Ragged,
    matrices: np.ndarray,
    steps: list[Step] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The scores and the last states. `steps` collects what the gradient needs."""
    states = np.zeros((len(texts), matrices.shape[2]), matrices.dtype)
    rows = np.arange(len(texts))
    for step in range(texts.sizes.max(initial=0)):
        rows = rows[texts.sizes[rows] > step]
        words, before = texts.values[texts.offsets[rows] + step], _with_one(states[rows])
        states[rows] = after = np.tanh(np.einsum("ni,nij->nj", before, matrices[words]))
        if steps is not None:
            steps.append((rows, words, before, after))
    return _with_one(states) @ arrays["output"], states


def gradients(
    arrays: dict[str, np.ndarray], texts: Ragged, vectors: np.ndarray, gold: np.ndarray
) -> dict[str, np.ndarray]:
    """Of half the mean squared error, by the tensor, the output weights and the vectors."""
    matrices, steps = _word_matrices(arrays, vectors), list[Step]()
    scores, states = forward(arrays, texts, matrices, steps)
    errors = (scores - gold) / len(gold)
    back, by_matrix = np.outer(errors, arrays["output"][:-1]), np.zeros_like(matrices)
    for rows, words, before, after in reversed(steps):
        inner = back[rows] * (1 - after**2)
        np.add.at(by_matrix, words, before[:, :, None] * inner[:, None, :])
        back[rows] = np.einsum("nij,nj->ni", matrices[words, :-1], inner)
    return {
        "tensor": np.tensordot(_with_one(vectors).T, by_matrix, 1),
        "output": errors @ _with_one(states),
        "vectors": np.tensordot(by_matrix, arrays["tensor"][:-1], ([1, 2], [1, 2])),
    }


class Recurrent(SentimentModel):
    def prepare(self, words: pl.Series) -> tuple[np.ndarray, Any]:
        if self.vectors is None:
            rows = self.alphabet.find(words)
            vectors = self.arrays["vectors"][rows] * (rows >= 0)[:, None]
        else:
            vectors = self.vectors.of_words(words)
        numbers = np.where(vectors.any(axis=1), np.arange(len(words)), -1)
        return numbers, _word_matrices(self.arrays, vectors)

    def predict(self, texts: Ragged, table: Any) -> np.ndarray:
        return (
            forward(self.arrays, texts, table)[0] * self.settings["spread"]
            + self.settings["offset"]
        )


def fit_recurrent(phrases: Phrases, training: Training) -> Recurrent:
    random, size = np.random.default_rng(training.seed), training.size or 8
    learned = training.vectors is None
    vectors = random.normal(0, 0.05, (len(phrases.words), _LEARNED_DIMENSIONS))
    if training.vectors:
        vectors = training.vectors.of_words(phrases.words).astype(float)
        phrases = replace(
            phrases, texts=phrases.texts.keep(np.asarray(vectors.any(axis=1))[phrases.texts.values])
        )
    tensor = random.normal(0, 0.05, (vectors.shape[1] + 1, size + 1, size))
    tensor[-1, :-1] += 0.9 * np.eye(size)
    arrays = {"tensor": tensor, "output": random.normal(0, 0.5, size + 1)} | (
        {"vectors": vectors} if learned else {}
    )
    offset, spread = float(phrases.gold.mean()), float(phrases.gold.std()) or 1.0
    train, validation = replace(phrases, gold=(phrases.gold - offset) / spread).holding_out(
        VALIDATION, training.seed
    )
    adam, rate = Adam(arrays), training.learning_rate or 0.01
    best, lowest, waited = arrays, np.inf, 0
    for _ in range(training.iterations or 100):
        for rows in np.array_split(random.permutation(len(train)), len(train) // _BATCH + 1):
            words, texts = train.texts.take(rows).renumbered()
            found = gradients(arrays, texts, vectors[words], train.gold[rows])
            adam.step(
                {name: found[name] for name in arrays},
                rate,
                rows={"vectors": words},
                decay={"tensor": 0.1},
            )
        error = np.abs(
            forward(arrays, validation.texts, _word_matrices(arrays, vectors))[0] - validation.gold
        ).mean()
        waited += 1
        if error < lowest:
            best, lowest, waited = {name: each.copy() for name, each in arrays.items()}, error, 0
        elif waited >= _PATIENCE and adam.steps > 200:
            break
    settings = {"size": size, "learning_rate": rate, "offset": offset, "spread": spread}
    return Recurrent(phrases.words, best, settings, training.vectors)
