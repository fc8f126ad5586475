"""Sharing long work among threads or processes, under progress bars.

Work is cut into blocks that depend on the data alone, and results are taken in block order.
That is why the number of workers never changes a result.
"""

import ctypes
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, pairwise
from typing import Any, TypeVar

import numpy as np

from phrasespace.errors import InputError, require

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each worker holds a shard in memory, so the default does not grow with a big machine.
MOST_DEFAULT_WORKERS = 8


def blocks(sizes: np.ndarray, budget: int) -> list[slice]:
    """Cut a sequence into runs whose sizes add up to about `budget`."""
    starts = (np.cumsum(sizes) - sizes) // budget
    edges = [0, *(np.flatnonzero(np.diff(starts)) + 1).tolist(), len(sizes)]
    return [slice(start, stop) for start, stop in pairwise(edges) if stop > start]


def in_order(
    pool: Executor, function: Callable[[Item], Result], items: Iterable[Item], ahead: int
) -> Iterator[Result]:
    """A pool's results in order, with no more than `ahead` of them waiting."""
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


class Portable:
    """Sent to another process, it leaves its cached properties behind, to be made again there."""

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }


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
        with ThreadPoolExecutor(self.workers) as pool:
            yield from in_order(pool, function, items, self.workers)

    def spread(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """`map`, for a function that another machine could run, and could run twice."""
        return self.map(function, items)

    def apart(self) -> "Crew":
        """The crew for work that holds the GIL."""
        return self if self.workers == 1 else _Processes(self.workers, self.progress)

    def mapping(self, size: int) -> "Crew":
        """The crew for work that keeps so many bytes of files mapped."""
        return self

    def track(
        self, description: str, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Result]:
        """`map`, under a progress bar."""
        return self.counting(description, self.map(function, items), len(items))

    def counting(self, description: str, results: Iterable[Result], total: int) -> Iterator[Result]:
        with self.bar(description, total) as show:
            for done, result in enumerate(results, 1):
                show(done)
                yield result

    @contextmanager
    def bar(self, description: str, total: int | None) -> Iterator[Callable[..., None]]:
        """A progress bar, as a function that takes the amount done so far, and any note."""
        if not self.progress:
            yield lambda done, note="": None
            return
        from rich import progress
        from rich.console import Console

        display = progress.Progress(
            progress.TextColumn("{task.description:<22}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.fields[note]}", markup=False),
            console=Console(stderr=True),
            refresh_per_second=4,
            redirect_stdout=False,
        )
        task = display.add_task(description, total=total, note="")
        with display:
            try:
                yield lambda done, note="": display.update(task, completed=done, note=note)
            except BaseException:
                display.disable = not display.console.is_terminal
                display.remove_task(task)
                display.live.stop()
                raise
            display.update(task, total=1, completed=1)


class _Processes(Crew):
    def spread(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        loky, items = require("joblib.externals.loky", "parse"), iter(items)
        if len(first := list(islice(items, 2))) < 2:  # A lone task is not worth a process.
            return map(function, first)
        pool = loky.get_reusable_executor(self.workers, env={"OPENBLAS_NUM_THREADS": "1"})
        return in_order(pool, function, chain(first, items), self.workers)


def give_back_memory() -> None:
    """glibc keeps what threads have freed, and it would add to the next step's peak."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
