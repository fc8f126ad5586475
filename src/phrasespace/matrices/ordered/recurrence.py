"""The product of block-triangular word matrices, in O(d) a word, and its gradient.

           | 1   u     b         |      The first row of a product is (1, memory, total):
    M(w) = | 0   g I   diag(v) P |          total  += b + (memory ⊙ v) P
           | 0   0     I         |          memory  = g memory + u

A word's row of parameters is b, u and v. b fills the first coordinates of the total, and P puts
the order part in the last ones. Where the two overlap, order corrects the sum. Beyond that, it has
coordinates of its own.
"""

from dataclasses import dataclass

import numpy as np

from phrasespace.ragged import Ragged
from phrasespace.work import Kernel


@dataclass(frozen=True)
class Shape:
    """The lengths of b, of u and v, and of the total."""

    added: int
    memory: int
    total: int

    @property
    def row(self) -> int:
        return self.added + 2 * self.memory

    def parts(self, rows: np.ndarray) -> list[np.ndarray]:
        """Views of b, u and v."""
        return np.split(rows, [self.added, self.added + self.memory], axis=-1)

    def matrix(self, row: np.ndarray, gate: float) -> np.ndarray:
        (b, u, v), k = self.parts(row), self.memory
        matrix = np.diag(np.concatenate([[1], np.full(k, gate), np.ones(self.total)]))
        matrix[0, 1 : 1 + k + self.added] = np.concatenate([u, b])
        matrix[1 + np.arange(k), 1 + self.total + np.arange(k)] = v
        return matrix


def run(
    texts: Ragged, table: np.ndarray, factors: np.ndarray, shape: Shape, out: np.ndarray
) -> None:
    """Write each text's total. A word's `factors` are the scales of its b, u and v, and its gate.

    With scales, the table can hold bytes, and a large vocabulary then fits in the cache.
    """
    _run.for_steps(len(texts.values) * shape.row // 2 + len(texts))(
        texts.values, texts.offsets, table, factors, shape.added, out
    )


@Kernel
def _run(
    ids: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    factors: np.ndarray,
    added: int,
    out: np.ndarray,
) -> None:
    size = (table.shape[1] - added) // 2
    memory, total = np.empty(size, np.float32), np.empty(out.shape[1], np.float32)
    order = total[len(total) - size :]
    for text in range(len(out)):
        first, last = offsets[text], offsets[text + 1] - 1
        total[:] = 0
        for at in range(first, last + 1):
            row = table[ids[at]]
            u, v = row[added : added + size], row[added + size :]
            to_b, to_u, to_v, gate = (
                factors[ids[at], 0],
                factors[ids[at], 1],
                factors[ids[at], 2],
                factors[ids[at], 3],
            )
            for j in range(added):
                total[j] += to_b * np.float32(row[j])
            # The first word has nothing to read, and nothing reads what the last one writes.
            if at > first:
                for j in range(size):
                    order[j] += to_v * np.float32(v[j]) * memory[j]
            if at == first < last:
                for j in range(size):
                    memory[j] = to_u * np.float32(u[j])
            elif at < last:
                for j in range(size):
                    memory[j] = gate * memory[j] + to_u * np.float32(u[j])
        for j in range(len(total)):
            out[text, j] = total[j]


def gradient(
    texts: Ragged, table: np.ndarray, gates: np.ndarray, shape: Shape, back: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The gradient of Σ back · total, by a float32 table and by the gates."""
    by_table, by_gate = np.zeros_like(table), np.zeros_like(gates)
    memories = np.zeros((int(texts.sizes.max(initial=0)) + 1, shape.memory), np.float32)
    _gradient(texts.values, texts.offsets, table, gates, back, memories, by_table, by_gate)
    return by_table, by_gate


@Kernel
def _gradient(
    ids: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    gates: np.ndarray,
    back: np.ndarray,
    memories: np.ndarray,
    by_table: np.ndarray,
    by_gate: np.ndarray,
) -> None:
    size = memories.shape[1]
    added, carried = table.shape[1] - 2 * size, np.empty(size, np.float32)
    for text in range(len(back)):
        first, length = offsets[text], offsets[text + 1] - offsets[text]
        pull, order = back[text], back[text, back.shape[1] - size :]
        for step in range(length - 1):
            u, gate = table[ids[first + step], added : added + size], gates[ids[first + step]]
            before, after = memories[step], memories[step + 1]
            for j in range(size):
                after[j] = gate * before[j] + u[j]
        carried[:] = 0
        for step in range(length - 1, -1, -1):
            word, before = ids[first + step], memories[step]
            out, v, gate = by_table[word], table[word, added + size :], gates[word]
            to_u, to_v, to_gate = out[added : added + size], out[added + size :], np.float32(0)
            for j in range(added):
                out[j] += pull[j]
            for j in range(size):
                to_u[j] += carried[j]
                to_v[j] += order[j] * before[j]
                to_gate += carried[j] * before[j]
                carried[j] = gate * carried[j] + order[j] * v[j]
            by_gate[word] += to_gate
