"""Sharing a short job among threads that are already there, since starting one would outlast it."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from phrasespace.work import Item, Result


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads, and so gets its own."""
    return ThreadPoolExecutor(threads, "phrasespace")


def shared(function: Callable[[Item], Result], items: Sequence[Item], workers: int) -> list[Result]:
    """The results in order. The caller works too, and never waits for a thread to come free."""
    results: list[Any] = [None] * len(items)
    waiting = enumerate(items)

    def work() -> None:
        for number, item in waiting:
            results[number] = function(item)

    others = range(min(workers, len(items)) - 1)
    futures = [_pool(workers - 1, os.getpid()).submit(work) for _ in others]
    try:
        work()
    finally:
        deque(waiting, 0)  # After an error or Ctrl-C, the other threads take no more.
    for future in futures:
        if not future.cancel():
            future.result()
    return results
