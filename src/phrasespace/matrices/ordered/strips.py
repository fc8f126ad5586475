"""A strip: some neighbouring entries of a row, as one float32 value.

In plain Python it is a NumPy array. `registers.py` makes it a set of vector registers for compiled
code. Its width must be in a kernel's signature, so it is given as 2 to the length of a tuple.
"""

from typing import Any

import numpy as np

Strip = tuple[int, ...]
_WIDEST = 128


def strip_within(size: int) -> Strip:
    return (0,) * (min(size, _WIDEST).bit_length() - 1)


def filled(number: Any, strip: Strip) -> Any:
    """A strip with the number in every place."""
    return np.full(1 << len(strip), number, np.float32)


def read(table: np.ndarray, row: Any, first: int, later: Any, strip: Strip) -> Any:
    """A strip of a row. Compiled, it also starts to bring that of a later row into the cache."""
    return table[row, first : first + (1 << len(strip))].astype(np.float32)


def write(table: np.ndarray, row: int, first: int, values: Any) -> None:
    table[row, first : first + len(values)] = values
