"""The ordered encoder's kernels, compiled. Importing this starts Numba."""

import inspect
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba import typeof
from numba.extending import register_jitable

from phrasespace.matrices.ordered import cutting, encoding, recurrence, registers
from phrasespace.matrices.training import lanes
from phrasespace.work import COMPILING, compiled

registers.teach()
for _called in (
    *(cutting.cut_bytes, cutting.normal_form, cutting.index, cutting.home, cutting.row_of),
    recurrence.run_rows,
):
    register_jitable(**COMPILING, forceinline=True)(_called)


def _entry(function: Any) -> Any:
    """Numba's cache watches only a kernel's own file, so its name covers the files it calls."""
    sources = (inspect.getsource(each) for each in (cutting, recurrence, registers, lanes))
    function.__qualname__ += f"_{zlib.crc32(''.join(sources).encode()):x}"
    return compiled(function)


cut_bytes, run_rows = _entry(cutting.cut_bytes), _entry(recurrence.run_rows)
_encode_bytes = _entry(encoding.encode_bytes)


def encoder_of(*model: Any) -> Callable[[bytes, np.ndarray], encoding.Lacking]:
    """The compiled function itself, without the dispatcher that looks at each argument's type."""
    types = tuple(map(typeof, (*model, b"", np.empty(1, np.float32))))
    return partial(_encode_bytes.compile(types), *model)
