"""Loops over numbers that Numba compiles, or that run as plain Python where that is sooner done."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

# Sums may be reordered, and dividing by zero is not tested for, so that loops can be vectorised.
COMPILING: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}

_INTERPRETED_STEPS = 150_000
_interpreted = 0
_started = threading.Event()
_compiling = threading.Lock()


class Kernel(Generic[Arguments, Result]):
    """A loop over numbers that Numba compiles at its first call, without the GIL."""

    def __init__(self, function: Callable[Arguments, Result]) -> None:
        self.function = function
        self._compiled: Callable[Arguments, Result] | None = None

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with _compiling:
            self._compiled = self._compiled or compiled(self.function)
        return self._compiled(*args, **kwargs)

    def for_steps(self, steps: int) -> Callable[Arguments, Result]:
        """The plain Python function, for a job that ends sooner than Numba would start."""
        return self if worth_compiling(steps) else self.function


def worth_compiling(steps: int) -> bool:
    """Numba is started once plain Python has had, or would have, as much time as starting takes."""
    global _interpreted
    _interpreted += steps
    return _interpreted >= _INTERPRETED_STEPS or _started.is_set()


def prefetch(table: np.ndarray, row: int) -> None:
    """In a compiled kernel, start to bring a row into the cache. In plain Python, nothing."""


def square(vector: np.ndarray) -> np.float32:
    """A vector's squared length. Compiled, it is a loop, since BLAS would mean importing SciPy."""
    return np.dot(vector, vector)


def _square(vector: np.ndarray) -> np.float32:
    total = np.float32(0)
    for at in range(len(vector)):
        total += vector[at] * vector[at]
    return total


@cache
def _teach_numba() -> None:
    from llvmlite import ir
    from numba import types
    from numba.core import cgutils
    from numba.extending import intrinsic, overload

    @intrinsic
    def ask_for(typing: Any, table: Any, row: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
            parts, number = context.make_array(table)(context, builder, values[0]), ir.IntType(32)
            size = builder.extract_value(parts.strides, 0)
            first = builder.mul(values[1], size)
            kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, number, number, number])
            function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
            lines = first, builder.add(first, size), size.type(64)
            with cgutils.for_range_slice(builder, *lines) as (line, _):
                address = cgutils.pointer_add(builder, parts.data, line, cgutils.voidptr_t)
                builder.call(function, [address, number(0), number(2), number(1)])

        return types.void(table, types.intp), emit

    ask: Any = ask_for
    overload(prefetch, strict=False)(lambda table, row: lambda table, row: ask(table, row))
    options: Any = COMPILING
    overload(square, jit_options=options, strict=False)(lambda vector: _square)


def compiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    import numba

    from phrasespace.work.kernel_cache import KernelCache

    _started.set()
    _teach_numba()

    dispatcher: Any = numba.njit(function, nogil=True, **COMPILING)
    with suppress(RuntimeError):  # There is no folder that the cache can be written to.
        dispatcher._cache = KernelCache(function)
    return dispatcher


@contextmanager
def reproducible() -> Iterator[None]:
    """Fix the rounding: kernels are always compiled, and BLAS keeps to one thread."""
    import scipy.linalg  # noqa: F401  (Kernels call SciPy's BLAS, which must be loaded by now.)
    from threadpoolctl import threadpool_limits

    _started.set()
    with threadpool_limits(1, user_api="blas"):
        yield
