"""Sparse-by-dense products, which SciPy does on one core and without wide vector instructions."""

from typing import TYPE_CHECKING

import numpy as np

from phrasespace.ragged import Ragged
from phrasespace.work import Kernel, worth_compiling

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def weighted_sums(rows: Ragged, weights: np.ndarray, table: np.ndarray) -> np.ndarray:
    """For each list of row numbers, the weighted sum of those rows of the table."""
    sums = np.zeros((len(rows), table.shape[1]), np.float32)
    if worth_compiling(len(rows.values) + 4 * len(rows)):
        _gather_sums(rows.values, rows.offsets, weights.astype(np.float32, copy=False), table, sums)
    else:  # Too few to be worth starting Numba.
        for row in np.flatnonzero(rows.sizes):
            sums[row] = weights[rows.offsets[row] : rows.offsets[row + 1]] @ table[rows[row]]
    return sums


def times(matrix: "csr_array", table: np.ndarray) -> np.ndarray:
    """matrix @ table."""
    return weighted_sums(Ragged(matrix.indices, matrix.indptr), matrix.data, table)


def scattered_sums(rows: Ragged, weights: np.ndarray, table: np.ndarray, size: int) -> np.ndarray:
    """The transpose of `weighted_sums`: each list adds its own row to the rows it names."""
    sums = np.zeros((size, table.shape[1]), np.float32)
    _scatter_sums(rows.values, rows.offsets, weights, table, sums)
    return sums


def transpose_times(matrix: "csr_array", table: np.ndarray) -> np.ndarray:
    """matrix.T @ table."""
    return scattered_sums(
        Ragged(matrix.indices, matrix.indptr), matrix.data, table, matrix.shape[1]
    )


@Kernel
def _gather_sums(
    ids: np.ndarray, offsets: np.ndarray, weights: np.ndarray, table: np.ndarray, sums: np.ndarray
) -> None:
    for row in range(len(sums)):
        for entry in range(offsets[row], offsets[row + 1]):
            source, weight = ids[entry], weights[entry]
            for dimension in range(table.shape[1]):
                sums[row, dimension] += weight * table[source, dimension]


@Kernel
def _scatter_sums(
    ids: np.ndarray, offsets: np.ndarray, weights: np.ndarray, table: np.ndarray, sums: np.ndarray
) -> None:
    for row in range(len(table)):
        for entry in range(offsets[row], offsets[row + 1]):
            target, weight = ids[entry], weights[entry]
            for dimension in range(table.shape[1]):
                sums[target, dimension] += weight * table[row, dimension]
