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

from phrasespace.matrices.ordered.strips import Strip, filled, read, strip_within, write
from phrasespace.ragged import Ragged
from phrasespace.work import Kernel, prefetch, worth_compiling

# A row is asked for this many words before it is needed.
_AHEAD = 48
# What a word costs in plain Python, in the steps that `worth_compiling` counts.
STEPS_A_WORD = 10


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

    @property
    def strip(self) -> Strip:
        """The widest strip that fits in each part of the total."""
        parts = self.total - self.memory, self.memory - self.own, self.own
        return strip_within(min(filter(None, parts)))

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
    function = run_rows
    if worth_compiling(len(texts.values) * STEPS_A_WORD):
        from phrasespace.matrices.ordered.quick import run_rows as function

    function(texts.values, texts.offsets, table, factors, shape.added, shape.strip, out)


def run_rows(
    ids: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    factors: np.ndarray,
    added: int,
    strip: Strip,
    out: np.ndarray,
) -> None:
    """Coordinates do not mix, so a strip of them stays in registers for the whole of a text."""
    size, width = (table.shape[1] - added) // 2, 1 << len(strip)
    # The total has a part with b alone, one with both b and order, and one with order alone.
    edges = 0, out.shape[1] - size, added, out.shape[1]
    for at in range(min(_AHEAD, len(ids))):
        prefetch(table, ids[at])
    for text in range(len(out)):
        start, stop, weight = offsets[text], offsets[text + 1], np.float32(0)
        for at in range(start, stop):
            weight += factors[np.uint64(ids[at]), 0]
        for part in range(3):
            for first in range(edges[part], edges[part + 1], width):
                b = min(first, edges[part + 1] - width)  # The last strip may overlap another.
                u = added + b - edges[1]
                total = filled(np.float32(0 if weight else np.nan), strip)
                memory = filled(np.float32(0), strip)
                for at in range(start, stop):
                    word = np.uint64(ids[np.uint64(at)])
                    later = np.uint64(ids[np.uint64(min(at + _AHEAD, len(ids) - 1))])
                    if part < 2:
                        total += filled(factors[word, 0], strip) * read(
                            table, word, b, later, strip
                        )
                    if part > 0:
                        v = read(table, word, u + size, later, strip)
                        total += filled(factors[word, 2], strip) * v * memory
                        new = filled(factors[word, 1], strip) * read(table, word, u, later, strip)
                        memory = filled(factors[word, np.uint64(2 + part)], strip) * memory + new
                write(out, text, b, total)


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
