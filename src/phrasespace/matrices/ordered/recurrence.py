"""The product of block-triangular word matrices, in O(d) a word, and its gradient.

           | 1   u     b         |      The first row of a product is (1, memory, total):
    M(w) = | 0   G     diag(v) P |          total  += b + (memory ⊙ v) P
           | 0   0     I         |          memory  = memory G + u

A word's row of parameters is b, u and v. b fills the first coordinates of the total, and P puts
the order part in the last ones. Where the two overlap, order corrects the sum. Beyond that, it has
coordinates of its own. G is diagonal, with one gate for each of those two parts of the memory.
"""

from dataclasses import dataclass

import numpy as np

from phrasespace.ragged import Ragged
from phrasespace.work import Kernel, prefetch

# A row is asked for this many words before it is needed.
_AHEAD = 6


@dataclass(frozen=True)
class Shape:
    """The lengths of b, of u and v, and of the total."""

    added: int
    memory: int
    total: int

    @property
    def row(self) -> int:
        return self.added + 2 * self.memory

    @property
    def own(self) -> int:
        return self.total - self.added

    def parts(self, rows: np.ndarray) -> list[np.ndarray]:
        """Views of b, u and v."""
        return np.split(rows, [self.added, self.added + self.memory], axis=-1)

    def matrix(self, row: np.ndarray, gates: np.ndarray) -> np.ndarray:
        (b, u, v), k = self.parts(row), self.memory
        matrix = np.diag(np.repeat([1.0, *gates, 1.0], [1, k - self.own, self.own, self.total]))
        matrix[0, 1 : 1 + k + self.added] = np.concatenate([u, b])
        matrix[1 + np.arange(k), 1 + self.total + np.arange(k)] = v
        return matrix


def run(
    texts: Ragged, table: np.ndarray, factors: np.ndarray, shape: Shape, out: np.ndarray
) -> None:
    """Write each text's total. A word's `factors` are the scales of its b, u and v, and its gates.

    With scales, the table can hold bytes, and a large vocabulary then fits in the cache. A text
    without any b gets NaN.
    """
    run_rows.for_steps(len(texts.values) * shape.row // 2 + len(texts))(
        texts.values, texts.offsets, table, factors, shape.added, out
    )


@Kernel
def run_rows(
    ids: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    factors: np.ndarray,
    added: int,
    out: np.ndarray,
) -> None:
    # Whole arrays and unsigned indices spare each word some reference counts and sign tests.
    size, width = (table.shape[1] - added) // 2, out.shape[1]
    memory, total = np.empty(size, np.float32), np.empty(width, np.float32)
    u, v, order = np.uint64(added), np.uint64(added + size), np.uint64(width - size)
    parts = np.uint64(0), np.uint64(added + size - width), np.uint64(size)
    for at in range(min(_AHEAD, len(ids))):
        prefetch(table, ids[at])
    for text in range(len(out)):
        total[:], memory[:], weight = 0, 0, 0.0
        for at in range(offsets[text], offsets[text + 1]):
            prefetch(table, ids[min(at + _AHEAD, len(ids) - 1)])
            word = np.uint64(ids[at])
            to_b, to_u, to_v = factors[word, 0], factors[word, 1], factors[word, 2]
            weight += to_b
            for j in range(u):
                total[j] += to_b * np.float32(table[word, j])
            for part in range(2):
                gate = factors[word, 3 + part]
                for j in range(parts[part], parts[part + 1]):
                    before = memory[j]
                    total[order + j] += to_v * np.float32(table[word, v + j]) * before
                    memory[j] = gate * before + to_u * np.float32(table[word, u + j])
        for j in range(width):
            out[text, j] = total[j] if weight else np.float32(np.nan)


def totals(texts: Ragged, table: np.ndarray, gates: np.ndarray, shape: Shape) -> np.ndarray:
    """`run`, for a float32 table in training."""
    out = np.empty((len(texts), shape.total), np.float32)
    run(texts, table, np.hstack([np.ones((len(gates), 3), np.float32), gates]), shape, out)
    return out


def gradient(
    texts: Ragged, table: np.ndarray, gates: np.ndarray, shape: Shape, back: np.ndarray
) -> np.ndarray:
    """The gradient of Σ back · total, by the table."""
    result = np.zeros_like(table)
    memories = np.zeros((int(texts.sizes.max(initial=0)) + 1, shape.memory), np.float32)
    _gradient(texts.values, texts.offsets, table, gates, back, memories, result)
    return result


@Kernel
def _gradient(
    ids: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    gates: np.ndarray,
    back: np.ndarray,
    memories: np.ndarray,
    result: np.ndarray,
) -> None:
    size = memories.shape[1]
    added, carried = table.shape[1] - 2 * size, np.empty(size, np.float32)
    shared = added + size - back.shape[1]
    for text in range(len(back)):
        first, length = offsets[text], offsets[text + 1] - offsets[text]
        pull, order = back[text], back[text, back.shape[1] - size :]
        for step in range(length - 1):
            word, before, after = ids[first + step], memories[step], memories[step + 1]
            u, near, far = table[word, added : added + size], gates[word, 0], gates[word, 1]
            for j in range(size):
                after[j] = (near if j < shared else far) * before[j] + u[j]
        carried[:] = 0
        for step in range(length - 1, -1, -1):
            word, before = ids[first + step], memories[step]
            v, near, far = table[word, added + size :], gates[word, 0], gates[word, 1]
            out = result[word]
            to_u, to_v = out[added : added + size], out[added + size :]
            for j in range(added):
                out[j] += pull[j]
            for j in range(size):
                to_u[j] += carried[j]
                to_v[j] += order[j] * before[j]
                carried[j] = (near if j < shared else far) * carried[j] + order[j] * v[j]
