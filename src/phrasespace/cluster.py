"""A crew whose portable work runs on a Dask cluster, over storage that every machine shares."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from phrasespace.errors import PhrasespaceError, require, some, warn
from phrasespace.storage.resuming import code_version
from phrasespace.work import Crew, Item, Result, in_order, reproducible

_SECONDS_TO_CONNECT, _SECONDS_FOR_A_WORKER = 10, 120
# A task takes about this much memory, or so many times the size of a small index.
_TASK_BYTES, _TASK_SHARE = 1e9, 20
# By default, Dask pauses a worker at 80% of its memory limit.
_USABLE_SHARE = 0.75


class ClusterError(PhrasespaceError, ConnectionError):
    """A cluster that cannot do the work."""


@dataclass(frozen=True)
class ClusterCrew(Crew):
    client: Any = None

    def _workers(self) -> list[dict[str, Any]]:
        return list(self.client.scheduler_info(n_workers=-1)["workers"].values())

    def spread(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """A task travels with its input, so Dask can give it to another worker if one dies."""
        threads = sum(worker["nthreads"] for worker in self._workers())
        task = partial(_run, code_version(), function)
        return in_order(self.client.get_executor(pure=False), task, items, 2 * max(threads, 1))

    def apart(self) -> Crew:
        return self

    def mapping(self, size: int) -> Crew:
        """Dask counts mapped files against a worker's limit, and would stop it for good."""
        for worker in self._workers():
            needed = size + worker["nthreads"] * min(_TASK_BYTES, _TASK_SHARE * size)
            if (limit := worker["memory_limit"]) and needed > _USABLE_SHARE * limit:
                warn(
                    f"A worker is limited to {limit / 1e9:.1f} GB, and the index takes "
                    f"{size / 1e9:.1f} GB of mapped files, so the steps after reading run on this "
                    "machine. To share them, start the workers with --memory-limit 0."
                )
                return Crew(self.workers, self.progress)
        return self


def _run(wanted: str, function: Callable[[Item], Result], item: Item) -> Result:
    if code_version() != wanted:  # This worker joined after the others were checked.
        raise ClusterError(f"A worker has phrasespace {code_version()}, and not {wanted}.")
    with reproducible():
        return function(item)


@contextmanager
def joined(crew: Crew, address: str, shared: Path, finish: Callable[[], None]) -> Iterator[Crew]:
    """The crew with a cluster's workers, who must see `shared`, and call `finish` at the end."""
    distributed, dask = require("distributed", "cluster"), require("dask", "cluster")
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise ClusterError(
            f"No Dask scheduler answers at {address!r}. Start one with `dask scheduler`, and give "
            f"the address that it prints, as in tcp://HOST:8786. ({error})"
        ) from error
    # A shard of text is over the size at which Dask would warn.
    large = dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"})
    with large, _without_tracebacks(), client:
        try:
            _check_workers(client, address, shared)
            yield ClusterCrew(crew.workers, crew.progress, client)
        except distributed.KilledWorker as error:
            raise ClusterError(
                "Several workers died on one task, most likely for want of memory. "
                "Run fewer workers on each machine."
            ) from error
        except Exception as error:
            # Without its scheduler, a client fails in many ways.
            cut = isinstance(error, CancelledError | distributed.comm.CommClosedError)
            if client.status == "running" and not cut:
                raise
            raise ClusterError(f"The scheduler at {address} was lost.") from error
        finally:
            if client.status == "running":
                client.run(finish, on_error="ignore")


@contextmanager
def _without_tracebacks() -> Iterator[None]:
    """A lost connection is raised as one message, so Dask need not log it at length."""
    logger = logging.getLogger("distributed.client")
    logger.addFilter(plain := lambda record: not record.exc_info)
    try:
        yield
    finally:
        logger.removeFilter(plain)


def _check_workers(client: Any, address: str, shared: Path) -> None:
    try:
        client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
    except TimeoutError:
        raise ClusterError(
            f"The scheduler has no workers. Start some with `dask worker {address}`."
        ) from None
    (sign := shared / uuid4().hex).touch()

    def report() -> tuple[str, bool]:
        # This function is sent by value, so it also runs where phrasespace is missing.
        from phrasespace.storage import resuming

        return resuming.code_version(), sign.exists()

    try:
        reports = client.run(report, on_error="return")
    finally:
        sign.unlink()
    if odd := [w for w, r in reports.items() if isinstance(r, Exception) or r[0] != code_version()]:
        found = reports[odd[0]]
        raise ClusterError(
            f"This machine has phrasespace {code_version()}, and {some(odd)} must have the same. "
            f"The first answers: {found if isinstance(found, Exception) else found[0]}."
        )
    if blind := [worker for worker, (_, sees) in reports.items() if not sees]:
        raise ClusterError(
            f"{some(blind)} cannot see {shared}. Put the output on storage that every machine "
            "has at the same path."
        )
