"""Truncated SVD by randomised subspace iteration (Halko et al. 2011), over blocks of rows."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from phrasespace.vectors.algebra import times, transpose_times
from phrasespace.work import Crew

PASSES = 3
_EXTRA_DIMENSIONS = 20
_NEGLIGIBLE = 1e-3


def truncated_svd(
    blocks: Sequence[csr_array],
    size: int,
    *,
    seed: int,
    crew: Crew,
    show: Callable[[int], None] = lambda done: None,
) -> tuple[np.ndarray, np.ndarray]:
    """V and the diagonal of Σ in M ≈ U Σ Vᵀ, for M the blocks stacked. U is M V Σ⁻¹.

    There are fewer than `size` columns where the matrix has a lower rank.
    """
    columns = blocks[0].shape[1]
    shape = columns, min(columns, size + _EXTRA_DIMENSIONS)
    basis = np.random.default_rng(seed).standard_normal(shape, np.float32)
    for done in range(1, PASSES):
        basis = np.linalg.qr(sum(crew.map(partial(_gram_times, basis=basis), blocks)))[0]
        basis = np.ascontiguousarray(basis)
        show(done)
    gram = sum(crew.map(partial(_projected_gram, basis=basis), blocks))
    squares, rotation = np.linalg.eigh(gram)
    values = np.sqrt(np.maximum(squares[::-1][:size], 0))
    values = values[values > _NEGLIGIBLE * values[0]]
    return (basis @ rotation[:, ::-1][:, : len(values)]).astype(np.float32), values


def _gram_times(block: csr_array, basis: np.ndarray) -> np.ndarray:
    return transpose_times(block, times(block, basis))


def _projected_gram(block: csr_array, basis: np.ndarray) -> np.ndarray:
    projected = times(block, basis).astype(np.float64)
    return projected.T @ projected
