"""Products of word matrices, and their gradients, for many texts at once.

A text is a list of rows of `matrices`. A long product would leave the floating-point range, so
results come as a value and an exponent: the product is value * 2**exponent. Scaling by a power of
two loses nothing.
"""

import math

import numpy as np

from phrasespace.ragged import Ragged
from phrasespace.work import Kernel

# A value is rescaled when its largest entry leaves the range from 2**-40 to 2**40.
_LARGE = 2.0**40
_UNROLLED = 8


def multiply(
    texts: Ragged, matrices: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """start M1 M2 ... for each text, and the exponents.

    `start` is the identity for the matrix, at O(m³) a word, or one row for a vector, at O(m²).
    """
    values = np.empty((len(texts), *start.shape))
    exponents = np.zeros(len(texts), np.int64)
    run = _multiply.for_steps(len(texts.values) * start.size * matrices.shape[1] // 3)
    run(texts.values, texts.offsets, matrices, start.astype(float), values, exponents)
    return values, exponents


@Kernel
def _multiply(
    ids: np.ndarray,
    offsets: np.ndarray,
    matrices: np.ndarray,
    start: np.ndarray,
    values: np.ndarray,
    exponents: np.ndarray,
) -> None:
    rows, size = start.shape
    state, after = np.empty((rows, size)), np.empty((rows, size))
    for text in range(len(values)):
        for row in range(rows):
            for j in range(size):
                state[row, j] = start[row, j]
        for at in range(offsets[text], offsets[text + 1]):
            word, largest = ids[at], 0.0
            for row in range(rows):
                for j in range(size):
                    after[row, j] = 0.0
                for i in range(size):
                    entry = state[row, i]
                    for j in range(size):
                        after[row, j] += entry * matrices[word, i, j]
                for j in range(size):
                    largest = max(largest, abs(after[row, j]))
            scale = 1.0
            if largest > _LARGE or 0 < largest < 1 / _LARGE:
                exponent = max(math.frexp(largest)[1], -1000)
                exponents[text] += exponent
                scale = math.ldexp(1.0, -exponent)
            for row in range(rows):
                for j in range(size):
                    state[row, j] = after[row, j] * scale
        for row in range(rows):
            for j in range(size):
                values[text, row, j] = state[row, j]


def scalars(texts: Ragged, matrices: np.ndarray, alpha: np.ndarray, beta: np.ndarray) -> np.ndarray:
    """αᵀ M1 M2 ... β for each text. It is infinite where it is too large for a float."""
    values, exponents = multiply(texts, matrices, alpha[None])
    with np.errstate(over="ignore", invalid="ignore"):
        return np.ldexp(values[:, 0] @ beta, exponents)


def add_gradient(
    texts: Ragged,
    matrices: np.ndarray,
    alpha: np.ndarray,
    beta: np.ndarray,
    weights: np.ndarray,
    gradient: np.ndarray,
    *,
    targets: bool = False,
) -> None:
    """Add the gradient of Σ weight * scalar to `gradient`, an outer product for each word.

    With `targets`, the weights are target scores, and the sum is half the squared error.
    """
    longest = int(texts.sizes.max(initial=0))
    # A tuple's length is known to the compiler, which then unrolls the loops of a small size.
    width = (0,) * len(alpha) * (len(alpha) <= _UNROLLED)
    _add_gradient(
        texts.values,
        texts.offsets,
        longest,
        matrices,
        alpha,
        beta,
        weights,
        targets,
        gradient,
        width,
    )


@Kernel
def _add_gradient(
    ids: np.ndarray,
    offsets: np.ndarray,
    longest: int,
    matrices: np.ndarray,
    alpha: np.ndarray,
    beta: np.ndarray,
    weights: np.ndarray,
    targets: bool,
    gradient: np.ndarray,
    width: tuple[int, ...],
) -> None:
    size = len(width) if len(width) else len(alpha)
    left, right, before = np.empty((longest + 1, size)), np.empty(size), np.empty(size)
    for j in range(size):
        left[0, j] = alpha[j]
    for text in range(len(weights)):
        first, length = offsets[text], offsets[text + 1] - offsets[text]
        for step in range(length):
            word = np.uint64(ids[first + step])
            for j in range(size):
                left[step + 1, j] = 0.0
            for i in range(size):
                entry = left[step, i]
                if entry != 0:
                    for j in range(size):
                        left[step + 1, j] += entry * matrices[word, i, j]
        weight = weights[text]
        if targets:
            weight = -weight
            for j in range(size):
                weight += left[length, j] * beta[j]
        for j in range(size):
            right[j] = weight * beta[j]
        for step in range(length - 1, -1, -1):
            word = np.uint64(ids[first + step])
            for i in range(size):
                entry, total = left[step, i], 0.0
                for j in range(size):
                    gradient[word, i, j] += entry * right[j]
                    total += matrices[word, i, j] * right[j]
                before[i] = total
            for j in range(size):
                right[j] = before[j]
