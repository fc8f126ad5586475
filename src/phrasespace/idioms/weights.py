"""How the cues add up to a score, and fitting that to ratings.

The weights below are printed by `benchmarks/idiom_weights.py`, which fits them to the tuning halves
of Reddy++ and Farahmand.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from phrasespace.idioms.cues import CUES

_NORMAL_95 = 1.96
# The ridge, on cues scaled to unit deviation, against a loss that is a mean over phrases.
_PENALTY = 0.04


def logistic(value: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(value / 2)


def cue_values(table: pl.DataFrame) -> np.ndarray:
    return table.select(f"cue_{name}" for name in CUES).cast(pl.Float64).to_numpy()


@dataclass(frozen=True)
class Weights:
    """score = logistic(level + Σ slope * (cue - its usual value))."""

    level: float
    slopes: Sequence[float]
    usual: Sequence[float]

    def effects(self, table: pl.DataFrame) -> np.ndarray:
        return (cue_values(table) - self.usual) * self.slopes

    def scores(self, table: pl.DataFrame) -> np.ndarray:
        """A column each for the score, and the two ends of its 95% interval."""
        variances = table.select(f"variance_{name}" for name in CUES).cast(pl.Float64).to_numpy()
        margin = _NORMAL_95 * np.sqrt(variances @ np.square(self.slopes))
        centre = self.level + self.effects(table).sum(axis=1)
        return logistic(centre[:, None] + np.outer(margin, [0, -1, 1]))

    @classmethod
    def fit(cls, cues: np.ndarray, gold: np.ndarray, sets: np.ndarray | None = None) -> "Weights":
        """Ridge logistic regression on ratings from 0 to 1, by Newton's method.

        Sets that were rated apart, numbered from 0, count equally and each have their own level.
        The first one's is kept.
        """
        sets = np.zeros(len(gold), int) if sets is None else sets
        share = 1 / np.bincount(sets)[sets] / (sets.max() + 1)
        usual, spread = share @ cues, cues.std(axis=0) + 1e-9
        terms = np.column_stack([(cues - usual) / spread, np.eye(sets.max() + 1)[sets]])
        ridge = np.diag(np.where(np.arange(terms.shape[1]) < len(usual), _PENALTY, 1e-6))
        fitted = np.zeros(terms.shape[1])
        for _ in range(20):
            chances = logistic(terms @ fitted)
            slope = terms.T @ (share * (chances - gold)) + ridge @ fitted
            curve = (terms.T * share * chances * (1 - chances)) @ terms + ridge
            fitted -= np.linalg.solve(curve, slope)
        slopes = fitted[: len(usual)] / spread
        return cls(float(fitted[len(usual)]), slopes.tolist(), usual.tolist())


DEFAULT = Weights(
    level=0.426,
    slopes=[2.486, 0.293, -1.56, -2.714, -2.015],
    usual=[0.506, -9.439, 0.301, 0.109, 0.138],
)
