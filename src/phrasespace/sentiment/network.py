"""From what is known about a word to its gated matrix, and back for the gradient.

A word is described by a code of its own, its character n-grams, its score where training has it
alone, and its vector. One small network, shared by all words, turns that into the word's matrix.
So what is learned about *not good* carries over to *not* before any positive word.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from phrasespace.matrices import gated
from phrasespace.ragged import Ragged, offsets_of
from phrasespace.vectors.algebra import scattered_sums, weighted_sums

GRAM_LENGTHS = (3, 4, 5)
# Longer words are described by their first characters.
_LONGEST_WORD = 24

Parameters = dict[str, np.ndarray]


def grams_of(words: pl.Series) -> tuple[pl.Series, np.ndarray]:
    """The character n-grams of each word, in a row, and how many each has."""
    marked = ("<" + words.str.head(_LONGEST_WORD) + ">").to_list()
    lists = [[w[i : i + n] for n in GRAM_LENGTHS for i in range(len(w) - n + 1)] for w in marked]
    return pl.Series([g for each in lists for g in each], dtype=pl.String), np.array(
        [len(each) for each in lists], np.int64
    )


@dataclass(frozen=True)
class Described:
    """For each of some words: its known n-grams, and its fixed features."""

    grams: Ragged
    features: np.ndarray

    @classmethod
    def of(
        cls, gram_rows: np.ndarray, sizes: np.ndarray, scores: np.ndarray, vectors: np.ndarray
    ) -> "Described":
        """`scores` run from -1 to 1, and are NaN for a word that was not scored alone."""
        known, score = ~np.isnan(scores), np.nan_to_num(scores)
        features = np.column_stack(
            [score, np.abs(score), np.sign(score) * score**2, known, vectors]
        )
        return cls(
            Ragged(gram_rows, offsets_of(sizes)).keep(gram_rows >= 0), features.astype(np.float32)
        )

    def take(self, words: np.ndarray) -> "Described":
        return Described(self.grams.take(words), self.features[words])

    @property
    def gram_weights(self) -> np.ndarray:
        return (self.grams.sizes[self.grams.rows] ** -0.5).astype(np.float32)


SCORE_FEATURES = 4


def start(
    words: int, grams: int, features: int, hidden: int, memory: int, random: np.random.Generator
) -> Parameters:
    """A model that begins by adding its words' own scores, with memories of many lengths."""
    bias = np.zeros(gated.row_size(memory))
    bias[2 * memory : 3 * memory], bias[-1] = np.linspace(-2, 3, memory), 4
    scales = np.where(np.arange(features) < SCORE_FEATURES, 0.5, 0.1)[:, None]
    parameters = {
        "codes": np.zeros((words, hidden)),
        "grams": np.zeros((grams, hidden)),
        "inputs": random.standard_normal((features, hidden)) * scales,
        "shift": random.normal(0, 0.3, hidden),
        "outputs": random.normal(0, 0.3 / hidden**0.5, (hidden, len(bias))),
        "bias": bias,
        "direct": np.array([0.5]),
    }
    return {name: each.astype(np.float32) for name, each in parameters.items()}


def hidden_layer(parameters: Parameters, words: Described, codes: np.ndarray | float) -> np.ndarray:
    grams = weighted_sums(words.grams, words.gram_weights, parameters["grams"])
    return np.tanh(codes + grams + words.features @ parameters["inputs"] + parameters["shift"])


def _gates(memory_row: np.ndarray) -> np.ndarray:
    """Which entries of a row of parameters lie between 0 and 1."""
    memory = (memory_row.shape[-1] - 2) // 3
    return np.r_[2 * memory : 3 * memory, 3 * memory + 1]


def word_rows(parameters: Parameters, words: Described, hidden: np.ndarray) -> np.ndarray:
    """Each word's row of gated-matrix parameters."""
    rows = hidden @ parameters["outputs"] + parameters["bias"]
    rows[:, -2] += parameters["direct"] * words.features[:, 0]
    gates = _gates(rows)
    rows[:, gates] = 0.5 + 0.5 * np.tanh(rows[:, gates] / 2)
    return rows


def gradients(
    parameters: Parameters,
    words: Described,
    codes: np.ndarray,
    kept: np.ndarray,
    texts: Ragged,
    gold: np.ndarray,
) -> tuple[Parameters, np.ndarray]:
    """Gradients of the mean cross-entropy of tanh(total), and the n-grams that they are for.

    Scores from -1 to 1 are read as chances, so a confident mistake is never too flat to learn
    from. `kept` is the dropout mask on the hidden layer.
    """
    hidden = hidden_layer(parameters, words, codes)
    thinned = hidden * kept
    rows = word_rows(parameters, words, thinned)
    errors = (np.tanh(gated.totals(texts, rows[:, None])[:, 0]) - gold) / len(gold)
    by_row = gated.gradient(texts, rows, errors)
    gates = _gates(rows)
    by_row[:, gates] *= rows[:, gates] * (1 - rows[:, gates])
    by_hidden = by_row @ parameters["outputs"].T * kept * (1 - hidden**2)
    grams, lists = words.grams.renumbered()
    found = {
        "codes": by_hidden,
        "grams": scattered_sums(lists, words.gram_weights, by_hidden, len(grams)),
        "inputs": words.features.T @ by_hidden,
        "shift": by_hidden.sum(axis=0),
        "outputs": thinned.T @ by_row,
        "bias": by_row.sum(axis=0),
        "direct": by_row[:, -2:-1].T @ words.features[:, 0],
    }
    return found, grams
