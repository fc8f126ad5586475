"""From bytes to vectors in one kernel, since for a few texts the calls are much of the cost."""

import numpy as np

from phrasespace.matrices.ordered.cutting import cut_bytes
from phrasespace.matrices.ordered.recurrence import run_rows
from phrasespace.matrices.ordered.strips import Strip

# What a byte costs in plain Python, in the steps that `worth_compiling` counts.
STEPS_A_BYTE = 6
# Each unknown word's text, and those words; or None, if every text is whole and has a vector.
Lacking = tuple[np.ndarray, np.ndarray] | None


def encode_bytes(
    plain: np.ndarray,
    forms: np.ndarray,
    starts: np.ndarray,
    slots: np.ndarray,
    table: np.ndarray,
    factors: np.ndarray,
    is_word: np.ndarray,
    added: int,
    total: int,
    strip: Strip,
    data: bytes,
    flat: np.ndarray,
) -> Lacking:
    """`flat` gets the vectors, one after another."""
    out = flat.reshape(-1, total)
    offsets = np.zeros(len(out) + 1, np.int64)
    rows, unknown, words = cut_bytes(data, plain, forms, starts, slots, offsets)
    run_rows(rows, offsets, table, factors, added, strip, out)
    # Marks alone must not pass for the meaning of words that are unknown.
    for number, text in enumerate(unknown):
        if number and text == unknown[number - 1]:
            continue
        at = offsets[text]
        while at < offsets[text + 1] and not is_word[rows[at]]:
            at += 1
        if at == offsets[text + 1]:
            for column in range(out.shape[1]):
                out[text, column] = np.nan
    whole = len(unknown) == 0
    for text in range(len(out)):
        whole &= not np.isnan(out[text, 0])
    return None if whole else (unknown, words)
