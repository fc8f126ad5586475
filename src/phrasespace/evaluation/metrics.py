"""Metrics that take weights, so that a thousand bootstrap resamples are one array operation.

`weights` has a row for each item and a column for each resample, and says how often the resample
holds the item. Each metric returns a value for each column, which is NaN where it is undefined.
"""

import math
from collections.abc import Callable

import numpy as np

from phrasespace.ragged import offsets_of, runs
from phrasespace.work import Kernel

Metric = Callable[..., np.ndarray]


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom > 0)


def _tie_totals(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value's place among the distinct values, and the weight of all below each place."""
    order = np.argsort(values, kind="stable")
    sizes = runs(values[order])[1]
    places = np.empty(len(values), np.int64)
    places[order] = np.repeat(np.arange(len(sizes)), sizes)
    below = np.zeros((len(values) + 1, weights.shape[1]), weights.dtype)
    np.cumsum(weights[order], axis=0, out=below[1:])
    return places, below[offsets_of(sizes)]


def _centred_ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Twice each item's distance from the middle rank, in each resample. Ties share a rank."""
    places, below = _tie_totals(values, weights)
    return (below[:-1] + below[1:] - below[-1])[places]


def _correlation(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    def product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij,ij->j", a, b, weights)

    spread = np.sqrt(product(first, first)) * np.sqrt(product(second, second))
    return np.clip(_ratio(product(first, second), spread), -1, 1)


def pearson(scores: np.ndarray, gold: np.ndarray, weights: np.ndarray) -> np.ndarray:
    x, y = scores - scores.mean(), gold - gold.mean()
    n, sx, sy, xx, yy, xy = np.array([np.ones(len(x)), x, y, x * x, y * y, x * y]) @ weights
    spread_x, spread_y = n * xx - sx * sx, n * yy - sy * sy
    varied = (spread_x > 1e-12 * n * xx) & (spread_y > 1e-12 * n * yy)
    return np.clip(_ratio(n * xy - sx * sy, np.sqrt(spread_x * spread_y * varied)), -1, 1)


def spearman(scores: np.ndarray, gold: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return _correlation(_centred_ranks(scores, weights), _centred_ranks(gold, weights), weights)


def partial_spearman(
    scores: np.ndarray, gold: np.ndarray, fixed: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Spearman's correlation with a third variable held fixed."""
    x, y, z = (_centred_ranks(values, weights) for values in (scores, gold, fixed))
    xy = _correlation(x, y, weights)
    xz, yz = (np.nan_to_num(_correlation(each, z, weights)) for each in (x, y))
    unexplained = (1 - xz**2) * (1 - yz**2)
    return _ratio(xy - xz * yz, np.sqrt(unexplained * (unexplained > 1e-6)))


def kendall(scores: np.ndarray, gold: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """τ-b: concordant less discordant pairs, over the pairs that are not tied."""
    weights = weights.astype(float)
    (x, below_x), (y, below_y) = (_tie_totals(values, weights) for values in (scores, gold))
    order = np.lexsort((y, x))
    discordant = np.zeros(weights.shape[1])
    tree = np.zeros((len(below_y), weights.shape[1]))
    _count_inversions.for_steps(len(x) * 10)(
        len(tree) - 1 - y[order], weights[order], tree, discordant
    )

    def pairs_within(below: np.ndarray) -> np.ndarray:
        return (np.diff(below, axis=0) ** 2).sum(axis=0) / 2

    pairs, tied_x, tied_y = below_x[-1] ** 2 / 2, pairs_within(below_x), pairs_within(below_y)
    tied_both = pairs_within(_tie_totals(x * len(below_y) + y, weights)[1])
    surplus = pairs - tied_x - tied_y + tied_both - 2 * discordant
    return _ratio(surplus, np.sqrt((pairs - tied_x) * (pairs - tied_y)))


@Kernel
def _count_inversions(
    places: np.ndarray, weights: np.ndarray, tree: np.ndarray, total: np.ndarray
) -> None:
    """Add each item's weight times that of the earlier ones with a lower place (Fenwick 1994)."""
    earlier = np.zeros(len(total))
    for item in range(len(places)):
        earlier[:] = 0
        node = int(places[item]) - 1
        while node > 0:
            earlier += tree[node]
            node -= node & -node
        total += earlier * weights[item]
        node = int(places[item])
        while node < len(tree):
            tree[node] += weights[item]
            node += node & -node


def auc(scores: np.ndarray, gold: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The chance that a positive scores above a negative, with a tie counting half."""
    positive = (gold > 0).astype(weights.dtype)
    pairs = (positive @ weights) * ((1 - positive) @ weights)
    return 0.5 + _ratio(positive @ (_centred_ranks(scores, weights) * weights), 2 * pairs)


def mean(scores: np.ndarray, gold: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return scores @ weights / weights.sum(axis=0)


def median(scores: np.ndarray, gold: np.ndarray, weights: np.ndarray) -> np.ndarray:
    order = np.argsort(scores)
    below = np.cumsum(weights[order], axis=0)
    middles = ((below >= below[-1] / 2).argmax(axis=0), (below > below[-1] / 2).argmax(axis=0))
    return scores[order][np.array(middles)].mean(axis=0)


def mean_error(scores: np.ndarray, gold: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return mean(np.abs(scores - gold), gold, weights)


CORRELATIONS: dict[str, Metric] = {"pearson": pearson, "spearman": spearman, "kendall": kendall}
METRICS: dict[str, Metric] = CORRELATIONS | {
    "partial spearman": partial_spearman,
    "auc": auc,
    "accuracy": mean,
    "mae": mean_error,
    "point difference": mean_error,
    "median rank": median,
    "mean reciprocal rank": mean,
    "in top 10": mean,
}


def steiger_z(first: float, second: float, between: float, size: int) -> tuple[float, float]:
    """Steiger's (1980) test that two models correlate equally with the gold: Z, and two-sided p.

    `first` and `second` are their correlations with it, and `between` is theirs with each other.
    """
    square = ((first + second) / 2) ** 2
    covariance = between * (1 - 2 * square) - square * (1 - 2 * square - between**2) / 2
    spread = 2 - 2 * covariance / (1 - square) ** 2
    z = (math.atanh(first) - math.atanh(second)) * math.sqrt((size - 3) / spread)
    return z, math.erfc(abs(z) / math.sqrt(2))
