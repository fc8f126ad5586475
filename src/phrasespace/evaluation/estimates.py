"""A metric on the items that a model covers, with its bootstrap interval or why it has none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from phrasespace.errors import counted
from phrasespace.evaluation.metrics import CORRELATIONS, METRICS, steiger_z

FEWEST_ITEMS = 3
# float32 cosines that should be equal differ by about 1e-7.
_ROUNDING = 1e-5
_WEIGHTS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Estimate:
    covered: int
    items: int
    value: float | None = None
    resampled: np.ndarray | None = None
    reason: str | None = None
    p: float | None = None

    @property
    def interval(self) -> tuple[float | None, float | None]:
        """The middle 95% of the resampled values."""
        if self.resampled is None or np.isnan(self.resampled).all():
            return None, None
        low, high = np.nanpercentile(self.resampled, [2.5, 97.5])
        return float(low), float(high)


def average(parts: Sequence[Estimate], weights: Sequence[float] | None = None) -> Estimate:
    """The mean of estimates on separate subsets, each resampled within itself."""
    covered, items = sum(part.covered for part in parts), sum(part.items for part in parts)
    if reasons := [part.reason for part in parts if part.value is None]:
        return Estimate(
            covered, items, reason=f"in {counted(len(reasons), 'subset')}, {reasons[0]}"
        )
    shares = np.ones(len(parts)) if weights is None else np.array(weights, float)
    shares /= shares.sum()
    value = shares @ np.array([part.value for part in parts])
    return Estimate(covered, items, float(value), shares @ np.array([p.resampled for p in parts]))


def _is_constant(values: np.ndarray) -> bool:
    return bool(np.ptp(values) <= _ROUNDING * np.abs(values).max())


def _why_undefined(metric: str, scores: np.ndarray, gold: np.ndarray) -> str | None:
    if len(scores) == 0:
        return "the model covers no item"
    if metric in (*CORRELATIONS, "partial spearman", "auc"):
        if len(scores) < FEWEST_ITEMS:
            return f"the model covers only {counted(len(scores), 'item')}"
        if _is_constant(gold):
            return "the covered items all have the same rating"
        if metric != "auc" and _is_constant(scores):
            return "the scores are constant, but for rounding"
    return None


@dataclass(frozen=True)
class Bootstrap:
    resamples: int = 1000
    seed: int = 0

    def estimate(
        self,
        metric: str,
        scores: np.ndarray,
        gold: np.ndarray,
        *more: np.ndarray,
        items: np.ndarray | None = None,
        stream: int = 0,
    ) -> Estimate:
        """A score of NaN is an item that the model does not cover.

        `items` numbers the rows where several are ratings of one item; they are resampled
        together. Estimates that will be averaged need different `stream`s.
        """
        items = np.arange(len(scores)) if items is None else items
        total, kept = len(np.unique(items)), ~np.isnan(scores)
        distinct, items = np.unique(items[kept], return_inverse=True)
        columns = [each[kept].astype(float) for each in (scores, gold, *more)]
        if reason := _why_undefined(metric, *columns[:2]):
            return Estimate(len(distinct), total, reason=reason)
        function = METRICS[metric]
        value = function(*columns, np.ones((len(items), 1)))[0]
        if np.isnan(value):
            return Estimate(len(distinct), total, reason="frequency alone explains one of the two")
        # Kendall's loop is over the items, so it pays to give it many resamples at a time.
        at_once = _WEIGHTS_AT_ONCE * (10 if metric == "kendall" else 1) // len(items)
        parts = self._weights(len(distinct), max(at_once, 16), stream)
        resampled = [function(*columns, weights[items].astype(np.float32)) for weights in parts]
        return Estimate(len(distinct), total, float(value), np.concatenate([[], *resampled]))

    def _weights(self, size: int, at_once: int, stream: int) -> Iterator[np.ndarray]:
        weights = _resample(size, self.resamples, self.seed, stream)
        for start in range(0, self.resamples, at_once):
            yield weights[:, start : start + at_once]


@lru_cache(maxsize=4)
def _resample(size: int, resamples: int, seed: int, stream: int) -> np.ndarray:
    """How often each item is drawn, for each resample."""
    random = np.random.default_rng([seed, stream])
    counts = np.empty((resamples, size), np.uint8)
    for row in counts:
        row[:] = np.bincount(random.integers(size, size=size), minlength=size)
    return np.ascontiguousarray(counts.T)


def compare(metric: str, first: np.ndarray, second: np.ndarray, gold: np.ndarray) -> Estimate:
    """Steiger's Z between two models' correlations. It is positive where the first is higher."""
    kept = ~np.isnan(first) & ~np.isnan(second)
    first, second, gold = first[kept], second[kept], gold[kept]
    size = len(gold)
    reason = _why_undefined(metric, first, gold) or _why_undefined(metric, second, gold)
    if size <= FEWEST_ITEMS:
        reason = f"the models have only {counted(size, 'item')} in common"
    if reason:
        return Estimate(size, len(kept), reason=reason)
    pairs = (first, gold), (second, gold), (first, second)
    a, b, between = (float(CORRELATIONS[metric](*pair, np.ones((size, 1)))[0]) for pair in pairs)
    if max(abs(a), abs(b), between) > 1 - 1e-9:
        return Estimate(size, len(kept), reason="two of the series agree exactly")
    z, p = steiger_z(a, b, between, size)
    return Estimate(size, len(kept), z, p=p)
