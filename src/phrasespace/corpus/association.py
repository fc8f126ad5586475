"""How strongly the words of a phrase attract each other.

Each measure takes the phrase's count f, its words' counts f1..fn, and the corpus size N.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from phrasespace.corpus.candidates import WORD_COLUMNS


@dataclass(frozen=True)
class Counts:
    """`words` has a row for each phrase, padded with NaN. `prefix` counts all but the last word."""

    phrase: np.ndarray
    words: np.ndarray
    prefix: np.ndarray
    total: int

    @classmethod
    def of(cls, candidates: pl.DataFrame, word_counts: np.ndarray) -> "Counts":
        ids = candidates.select(WORD_COLUMNS).to_numpy()
        words = np.where(ids >= 0, word_counts[ids], np.nan)
        words[:, 0] = candidates["first_count"].to_numpy()
        phrase, prefix = (candidates[n].to_numpy().astype(float) for n in ("count", "prefix_count"))
        return cls(phrase, words, prefix, int(word_counts.sum()))

    @property
    def lengths(self) -> np.ndarray:
        return (~np.isnan(self.words)).sum(1)


def pmi(counts: Counts) -> np.ndarray:
    """log2 of p(phrase) / (p(w1) ... p(wn))."""
    independent = np.nansum(np.log2(counts.words / counts.total), 1)
    return np.log2(counts.phrase / counts.total) - independent


def npmi(counts: Counts) -> np.ndarray:
    """PMI / (-(n - 1) log2 p(phrase)). It is 1 when the words occur only in the phrase."""
    bound = -(counts.lengths - 1) * np.log2(counts.phrase / counts.total)
    return np.clip(pmi(counts) / bound, -1, 1)


def log_dice(counts: Counts) -> np.ndarray:
    """14 + log2(n f / (f1 + ... + fn)), which is at most 14 (Rychlý 2008)."""
    return 14 + np.log2(counts.lengths * counts.phrase / np.nansum(counts.words, 1))


def log_likelihood(counts: Counts) -> np.ndarray:
    """Dunning's G² between the last word and the words before it; negative where they repel."""
    both, total = counts.phrase, counts.total
    first, last = counts.prefix, counts.words[np.arange(len(both)), counts.lengths - 1]
    # In "a a a a b" one token is both a first and a last word, and the last cell can fall below 0.
    cells = np.array([both, first - both, last - both, np.maximum(total - first - last + both, 0)])

    def x_log_x(values: np.ndarray) -> np.ndarray:
        return values * np.log(np.maximum(values, 1))

    margins = cells[[0, 2, 0, 1]] + cells[[1, 3, 2, 3]]
    ratio = 2 * (x_log_x(cells).sum(0) - x_log_x(margins).sum(0) + x_log_x(cells.sum(0)))
    return np.maximum(ratio, 0) * np.where(both * total < first * last, -1, 1)


MEASURES: dict[str, Callable[[Counts], np.ndarray]] = {
    "log-likelihood": log_likelihood,
    "logdice": log_dice,
    "npmi": npmi,
    "pmi": pmi,
}
