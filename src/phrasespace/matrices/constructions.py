"""Matrix models that simulate other models (thesis 2.3 and Theorem 3.1).

The first three use the vector read-out, so that `encode` gives the vector model's own result.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from phrasespace.errors import InputError
from phrasespace.matrices.model import MatrixModel


def _table(vectors: Mapping[str, ArrayLike]) -> np.ndarray:
    shapes = {np.shape(vector) for vector in vectors.values()}
    if len(shapes) != 1 or len(shapes.pop()) != 1:
        raise InputError("Give one or more words, each with a vector of the same size.")
    return np.array(list(vectors.values()), float)


def addition(vectors: Mapping[str, ArrayLike]) -> MatrixModel:
    """The identity with the vector in its last row. The read-out is the sum, followed by a 1."""
    table = _table(vectors)
    size = table.shape[1] + 1
    matrices = np.tile(np.eye(size), (len(table), 1, 1))
    matrices[:, -1, :-1] = table
    return MatrixModel((list(vectors), matrices), alpha=np.eye(size)[-1], readout="vector")


def multiplication(vectors: Mapping[str, ArrayLike]) -> MatrixModel:
    """Diagonal matrices."""
    table = _table(vectors)
    matrices = table[:, None, :] * np.eye(table.shape[1])
    return MatrixModel((list(vectors), matrices), alpha=np.ones(table.shape[1]), readout="vector")


def convolution(vectors: Mapping[str, ArrayLike]) -> MatrixModel:
    """Circulant matrices, whose first row is the vector."""
    table = _table(vectors)
    steps = np.arange(table.shape[1])
    return MatrixModel(
        (list(vectors), table[:, (steps - steps[:, None]) % len(steps)]), readout="vector"
    )


def block_diagonal(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Two square matrices, or two stacks of them, along the diagonal of one."""
    size = first.shape[-1]
    joined = np.zeros(
        (*first.shape[:-2], *[size + second.shape[-1]] * 2), np.result_type(first, second)
    )
    joined[..., :size, :size], joined[..., size:, size:] = first, second
    return joined


def join(first: MatrixModel, second: MatrixModel) -> MatrixModel:
    """Both models at once. Its vector is theirs end to end, and its scalar the sum of theirs."""
    symbols = first.alphabet.symbols
    if set(symbols) != set(second.alphabet.symbols) or first.splitting != second.splitting:
        raise InputError("Only models with the same symbols can be joined.")
    matrices = block_diagonal(first.matrices, np.array([second[symbol] for symbol in symbols]))
    return MatrixModel(
        (symbols, matrices),
        alpha=np.concatenate([first.alpha, second.alpha]),
        beta=np.concatenate([first.beta, second.beta]),
        readout=first.readout,
        splitting=first.splitting,
    )


def with_unit_readout(model: MatrixModel) -> MatrixModel:
    """Theorem 3.1: one size larger, with α = e1 and β = e(m+1), and the same scalar for any text.

    Each matrix becomes [[W M W⁻¹, W M β], [0, 0]], for an invertible W whose first row is α. The
    empty text is the exception: it scores 0.
    """
    matrices = np.zeros((len(model.matrices), model.size + 1, model.size + 1))
    if model.alpha.any():
        others = np.delete(np.eye(model.size), np.abs(model.alpha).argmax(), axis=0)
        change = np.vstack([model.alpha, others])
        matrices[:, :-1, :-1] = change @ model.matrices @ np.linalg.inv(change)
        matrices[:, :-1, -1] = change @ model.matrices @ model.beta
    return MatrixModel((model.alphabet.symbols, matrices), splitting=model.splitting)


def copy_matrix(size: int, source: int, target: int) -> np.ndarray:
    """v M is v with its entry `source` copied over its entry `target`, both counted from 0."""
    if not (0 <= source < size and 0 <= target < size):
        raise InputError(f"The entries must be from 0 to {size - 1}, not {source} and {target}.")
    matrix = np.eye(size)
    matrix[:, target] = np.eye(size)[source]
    return matrix
