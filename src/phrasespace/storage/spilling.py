"""Data that may not fit in memory: kept in parts, and grouped or sorted a part at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise
from uuid import uuid4

import numpy as np
import polars as pl

from phrasespace.storage.folder import Folder

ROWS_AT_ONCE = 1_500_000
BYTES_AT_ONCE = 500_000_000
_SAMPLED_ROWS = 200


@dataclass(frozen=True)
class Spill:
    """A table in one or more parts. Each group or range costs one pass over all of them."""

    parts: Sequence[pl.LazyFrame]

    @classmethod
    def of(cls, tables: Iterable[pl.DataFrame], scratch: Folder) -> "Spill":
        """Keep some tables, in order. They go to the disk only if their rows are many."""
        parts: list[pl.LazyFrame] = []
        held: list[pl.DataFrame] = []

        def put_away() -> None:
            scratch.save_table(name := uuid4().hex, pl.concat(held, how="diagonal"))
            parts.append(pl.scan_parquet(scratch.path / f"{name}.parquet", glob=False))
            held.clear()

        for table in tables:
            if held and sum(map(len, held)) + len(table) > ROWS_AT_ONCE:
                put_away()
            held.append(table)
        if parts:
            put_away()
        return cls(parts or [pl.concat(held, how="diagonal").lazy()])

    @cached_property
    def rows(self) -> int:
        return sum(part.select(pl.len()).collect().item() for part in self.parts)

    @property
    def passes(self) -> int:
        return self.rows // ROWS_AT_ONCE + 1

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return (part.collect() for part in self.parts)

    def scan(self) -> pl.LazyFrame:
        return pl.concat(self.parts, how="diagonal")

    def select(self, *columns: str | pl.Expr, **named: pl.Expr) -> "Spill":
        return Spill([part.select(*columns, **named) for part in self.parts])

    def filter(self, test: pl.Expr) -> "Spill":
        return Spill([part.filter(test) for part in self.parts])

    def collect(self) -> pl.DataFrame:
        return pl.concat(self, how="diagonal")

    def column(self, name: str) -> Iterator[np.ndarray]:
        return (part.to_series().to_numpy() for part in self.select(name))

    def save_column(self, column: str, folder: Folder, name: str) -> None:
        dtype = self.parts[0].select(column).head(0).collect().to_series().to_numpy().dtype
        folder.stream_array(name, (self.rows,), dtype, self.column(column))

    def grouped(self, key: str, passes: int | None = None) -> Iterator[pl.DataFrame]:
        """The rows in groups, with equal keys together. Equal `passes` give matching groups."""
        passes = passes or self.passes
        if passes == 1:
            yield self.collect()
            return
        for number in range(passes):
            yield self.filter(pl.col(key).hash() % passes == number).collect()

    def sorted(self, *keys: str | pl.Expr) -> Iterator[pl.DataFrame]:
        """The rows in rising order of keys that are not null. Equal keys share a part, in order."""
        columns = [pl.col(key) if isinstance(key, str) else key for key in keys]
        edges: list[pl.Expr] = []
        if self.passes > 1:
            named = self.select(**{str(n): column for n, column in enumerate(columns)})
            step = ROWS_AT_ONCE // _SAMPLED_ROWS + 1
            sample = Spill([part.gather_every(step) for part in named.parts]).collect()
            sample = sample.sort(sample.columns)
            cuts = (len(sample) * n // self.passes for n in range(1, self.passes))
            edges = [_before(columns, sample.row(cut)) for cut in cuts]
        for low, high in pairwise([pl.lit(False), *edges, pl.lit(True)]):
            yield self.filter(~low & high).collect().sort(columns, maintain_order=True)


def parked(parts: Iterable[Sequence[np.ndarray]], scratch: Folder) -> list[Sequence[np.ndarray]]:
    """Groups of flat arrays: the first in memory, and those past its limit mapped from a file."""
    held: list[Sequence[np.ndarray]] = []
    places: list[list[tuple[np.dtype, int, int]]] = []
    size, path = 0, scratch.path / uuid4().hex
    with path.open("wb") as file:
        for arrays in parts:
            if (size := size + sum(array.nbytes for array in arrays)) <= BYTES_AT_ONCE:
                held.append(arrays)
                continue
            places.append([])
            for array in arrays:
                places[-1].append((array.dtype, len(array), file.tell()))
                file.writelines([array.data, bytes(-array.nbytes % 8)])
    if places:
        data = np.memmap(path, mode="c")
        held += ([np.frombuffer(data, *place) for place in group] for group in places)
    return held


def _before(columns: list[pl.Expr], values: tuple[object, ...]) -> pl.Expr:
    """Whether a row sorts before the one with these values."""
    pairs = [(column, pl.lit(value)) for column, value in zip(columns, values, strict=True)]
    return reduce(
        lambda later, pair: (pair[0] < pair[1]) | ((pair[0] == pair[1]) & later),
        reversed(pairs),
        pl.lit(False),
    )
