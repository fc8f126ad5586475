"""One text from bytes to vector in one compiled call, since for one text the calls are the cost."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba import typeof
from numba.extending import register_jitable

from phrasespace.matrices.ordered import pieces, recurrence
from phrasespace.work import COMPILING, compiled

_cut = register_jitable(**COMPILING)(pieces.cut_bytes.function)
_run = register_jitable(**COMPILING)(recurrence.run_rows.function)


@compiled
def _encode_one(
    added: int,
    forms: np.ndarray,
    starts: np.ndarray,
    slots: np.ndarray,
    table: np.ndarray,
    factors: np.ndarray,
    text: bytes,
    out: np.ndarray,
) -> bool:
    """Whether `out` now holds the vector, with nothing to report."""
    offsets = np.zeros(2, np.int64)
    rows, unknown, _, texts = _cut(np.frombuffer(text, np.uint8), forms, starts, slots, offsets)
    if texts > 1 or len(unknown):
        return False
    _run(rows, offsets, table, factors, added, out.reshape(1, len(out)))
    return not np.isnan(out[0])


def encoder_of(*model: Any) -> Callable[[bytes, np.ndarray], bool]:
    """The compiled function itself, without the dispatcher that looks at each argument's type."""
    dispatcher: Any = _encode_one
    types = tuple(map(typeof, (*model, b"", np.empty(1, np.float32))))
    return partial(dispatcher.compile(types), *model)
