"""Block-triangular word matrices, whose product can neither vanish nor grow exponentially.

           | 1  u        b |      The first row of a product is (1, memory, total):
    M(w) = | 0  diag(g)  v |          total  = keep * total + b + memory · v
           | 0  0     keep |          memory = g ⊙ memory + u

With g and keep between 0 and 1, this costs O(k) a word. A word's parameters are one row:
u, v and g, of k entries each, then b and keep. Several models can stand side by side.
"""

import numpy as np

from phrasespace.ragged import Ragged
from phrasespace.work import Kernel


def row_size(memory: int) -> int:
    return 3 * memory + 2


def as_matrix(row: np.ndarray) -> np.ndarray:
    """The word's matrix, whose product gives the total as its top right entry."""
    u, v, gates = row[:-2].reshape(3, -1)
    matrix = np.diag([1, *gates, row[-1]])
    matrix[0, 1:], matrix[1:-1, -1] = [*u, row[-2]], v
    return matrix


def totals(texts: Ragged, table: np.ndarray) -> np.ndarray:
    """Each text's total under each model, from a table of words by models by parameters."""
    result = np.zeros((len(texts), table.shape[1]), table.dtype)
    _totals.for_steps(len(texts.values) * table[:1].size // 8)(
        texts.values, texts.offsets, table, result
    )
    return result


@Kernel
def _totals(ids: np.ndarray, offsets: np.ndarray, table: np.ndarray, result: np.ndarray) -> None:
    models, k = table.shape[1], (table.shape[2] - 2) // 3
    memory, total = np.empty((models, k), table.dtype), np.empty(models, table.dtype)
    for text in range(len(offsets) - 1):
        memory[:], total[:] = 0, 0
        for at in range(offsets[text], offsets[text + 1]):
            word = np.uint64(ids[at])
            for model in range(models):
                change = table[word, model, 3 * k]
                for j in range(k):
                    state = memory[model, j]
                    change += state * table[word, model, np.uint64(k + j)]
                    gate = table[word, model, np.uint64(2 * k + j)]
                    memory[model, j] = gate * state + table[word, model, j]
                total[model] = table[word, model, 3 * k + 1] * total[model] + change
        result[text] = total


def gradient(texts: Ragged, table: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The gradient of Σ weight * total, for one model's table of words by parameters."""
    result = np.zeros_like(table)
    _gradient(
        texts.values,
        texts.offsets,
        int(texts.sizes.max(initial=0)),
        table,
        weights.astype(table.dtype),
        result,
    )
    return result


@Kernel
def _gradient(
    ids: np.ndarray,
    offsets: np.ndarray,
    longest: int,
    table: np.ndarray,
    weights: np.ndarray,
    result: np.ndarray,
) -> None:
    k = (table.shape[1] - 2) // 3
    memory, total = np.zeros((longest + 1, k), table.dtype), np.zeros(longest + 1, table.dtype)
    back = np.empty(k, table.dtype)
    for text in range(len(weights)):
        first, length = offsets[text], offsets[text + 1] - offsets[text]
        for step in range(length):
            row, state, after = table[ids[first + step]], memory[step], memory[step + 1]
            u, v, gates = row[:k], row[k : 2 * k], row[2 * k : 3 * k]
            change = row[3 * k]
            for j in range(k):
                change += state[j] * v[j]
                after[j] = gates[j] * state[j] + u[j]
            total[step + 1] = row[3 * k + 1] * total[step] + change
        weight = weights[text]
        back[:] = 0
        for step in range(length - 1, -1, -1):
            row, out, state = table[ids[first + step]], result[ids[first + step]], memory[step]
            v, gates = row[k : 2 * k], row[2 * k : 3 * k]
            to_u, to_v, to_gates = out[:k], out[k : 2 * k], out[2 * k : 3 * k]
            for j in range(k):
                to_u[j] += back[j]
                to_v[j] += weight * state[j]
                to_gates[j] += back[j] * state[j]
                back[j] = back[j] * gates[j] + weight * v[j]
            out[3 * k] += weight
            out[3 * k + 1] += weight * total[step]
            weight *= row[3 * k + 1]
