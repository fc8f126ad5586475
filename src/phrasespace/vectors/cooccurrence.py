"""Counting the context words of words and phrases."""

import numpy as np
from scipy.sparse import csr_array

from phrasespace.work import Kernel


def count_contexts(
    groups: np.ndarray, contexts: np.ndarray, weights: np.ndarray, columns: int
) -> csr_array:
    """A row of counts for each group of occurrences, given as offsets into their contexts.

    `contexts` has a row of column numbers for each occurrence, and `weights` one for each slot.
    """
    shape = len(groups) - 1, columns
    room = np.minimum(np.diff(groups) * len(weights), columns).sum()
    counts, ids = np.empty(room, np.float32), np.empty(room, np.int32)
    offsets, totals = np.zeros(shape[0] + 1, np.int32), np.zeros(shape[1], np.float32)
    _tally.for_steps(contexts.size)(contexts, groups, weights, totals, counts, ids, offsets)
    return csr_array((counts[: offsets[-1]].copy(), ids[: offsets[-1]].copy(), offsets), shape)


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
