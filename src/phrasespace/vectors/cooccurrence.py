"""Counting the context words of words and phrases."""

import numpy as np
from scipy.sparse import csr_array

from phrasespace.corpus.windows import Windows
from phrasespace.ragged import Ragged
from phrasespace.work import Kernel


def count_contexts(windows: Windows, occurrences: Ragged, length: int, window: int) -> csr_array:
    """A row of context counts for each list of occurrences.

    The k-th nearest context word counts (window - k + 1) / window, as in word2vec on average.
    """
    contexts = windows.around(occurrences.values, length, window)
    weights = np.tile(np.arange(window, 0, -1, dtype=np.float32) / window, 2)
    shape = len(occurrences), len(windows.words)
    room = np.minimum(occurrences.sizes * 2 * window, shape[1]).sum()
    counts, columns = np.empty(room, np.float32), np.empty(room, np.int32)
    offsets, totals = np.zeros(shape[0] + 1, np.int32), np.zeros(shape[1], np.float32)
    _tally.for_steps(contexts.size)(
        contexts, occurrences.offsets, weights, totals, counts, columns, offsets
    )
    return csr_array((counts[: offsets[-1]].copy(), columns[: offsets[-1]].copy(), offsets), shape)


@Kernel
def _tally(
    contexts: np.ndarray,
    groups: np.ndarray,
    weights: np.ndarray,
    totals: np.ndarray,
    counts: np.ndarray,
    columns: np.ndarray,
    offsets: np.ndarray,
) -> None:
    filled = 0
    for row in range(len(groups) - 1):
        for occurrence in range(groups[row], groups[row + 1]):
            for slot in range(len(weights)):
                column = contexts[occurrence, slot]
                if column >= 0:
                    if totals[column] == 0:
                        columns[filled] = column
                        filled += 1
                    totals[column] += weights[slot]
        for entry in range(offsets[row], filled):
            counts[entry] = totals[columns[entry]]
            totals[columns[entry]] = 0
        offsets[row + 1] = filled
