"""Running long work: threads, compiled kernels and progress bars.

Work is cut into blocks that depend on the data alone, and results are taken in block order.
That is why the number of workers never changes a result.
"""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ParamSpec, TypeVar

import numpy as np

from phrasespace.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

# Each worker holds a shard in memory, so the default does not grow with a big machine.
MOST_DEFAULT_WORKERS = 8
_compiling = threading.Lock()


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile a function with Numba at its first call, since importing Numba is slow."""

    @functools.cache
    def compiled() -> Any:
        import numba

        # Sums may be reordered, which lets them use vector instructions.
        options: dict[str, Any] = {"nogil": True, "fastmath": {"reassoc", "contract"}}
        try:
            return numba.njit(function, cache=True, **options)
        except RuntimeError:  # There is no folder that the cache can be written to.
            return numba.njit(function, **options)

    @functools.wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with _compiling:
            run = compiled()
        return run(*args, **kwargs)

    return call


def blocks(sizes: np.ndarray, budget: int) -> list[slice]:
    """Cut a sequence into runs whose sizes add up to about `budget`."""
    starts = (np.cumsum(sizes) - sizes) // budget
    edges = [0, *(np.flatnonzero(np.diff(starts)) + 1).tolist(), len(sizes)]
    return [slice(start, stop) for start, stop in pairwise(edges) if stop > start]


@dataclass(frozen=True)
class Crew:
    """How many threads do the work, and whether they show its progress on standard error."""

    workers: int = 1
    progress: bool = False

    @classmethod
    def of(cls, workers: int | None = None, *, progress: bool = False) -> "Crew":
        """`workers` is a positive number, -1 for every core, or None for up to eight."""
        affinity = getattr(os, "sched_getaffinity", None)
        cores = len(affinity(0)) if affinity else os.cpu_count() or 1
        if workers is None:
            return cls(min(cores, MOST_DEFAULT_WORKERS), progress)
        if workers < 1 and workers != -1:
            raise InputError(f"workers must be at least 1, or -1 for every core, not {workers}.")
        return cls(cores if workers == -1 else workers, progress)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Results in order, reading only as far ahead as keeps the workers busy."""
        if self.workers == 1 or (isinstance(items, Sequence) and len(items) == 1):
            yield from map(function, items)
            return
        pool = ThreadPoolExecutor(self.workers)
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > self.workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def run(
        self, description: str, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        """`map`, to the end and under a progress bar."""
        results = []
        with self.bar(description, len(items)) as show:
            for result in self.map(function, items):
                results.append(result)
                show(len(results))
        return results

    @contextmanager
    def bar(self, description: str, total: int | None) -> Iterator[Callable[[int], None]]:
        """A progress bar, as a function that takes the amount done so far."""
        if not self.progress:
            yield lambda done: None
            return
        from rich import progress
        from rich.console import Console

        display = progress.Progress(
            progress.TextColumn("{task.description:<22}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            console=Console(stderr=True),
            refresh_per_second=4,
            redirect_stdout=False,
        )
        task = display.add_task(description, total=total)
        with display:
            try:
                yield lambda done: display.update(task, completed=done)
            except BaseException:
                display.disable = not display.console.is_terminal
                display.remove_task(task)
                display.live.stop()
                raise
            display.update(task, total=1, completed=1)


@contextmanager
def single_threaded_algebra() -> Iterator[None]:
    """Keep BLAS to one thread: its rounding depends on how many it uses."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, user_api="blas"):
        yield
