"""Weighting co-occurrence counts. The context totals are fitted once, and replayed on phrases."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Raising context counts to this power keeps rare contexts from dominating (Levy et al. 2015).
SMOOTHING = 0.75


def raw(counts: "csr_array", context_totals: np.ndarray) -> "csr_array":
    """The counts as they are."""
    return counts


def ratio(counts: "csr_array", context_totals: np.ndarray) -> "csr_array":
    """p(c | w) / p(c), as in Mitchell and Lapata (2010) and Reddy et al. (2011)."""
    inverse = (context_totals.sum() / np.maximum(context_totals, 1e-9)).astype(np.float32)
    inverse[context_totals == 0] = 0
    weighted = counts.copy()
    weighted.data *= inverse.take(counts.indices)
    weighted.data /= np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    return weighted


def ppmi(counts: "csr_array", context_totals: np.ndarray) -> "csr_array":
    """max(0, log p(c | w) / p(c)), with p(c) smoothed."""
    weighted = ratio(counts, context_totals**SMOOTHING)
    np.log(np.maximum(weighted.data, 1, out=weighted.data), out=weighted.data)
    weighted.eliminate_zeros()
    return weighted


WEIGHTINGS: dict[str, Callable[["csr_array", np.ndarray], "csr_array"]] = {
    "ppmi": ppmi,
    "ratio": ratio,
    "raw": raw,
}
