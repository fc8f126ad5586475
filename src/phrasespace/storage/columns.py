"""A saved table that is read only as far as it is used, so that a first query starts at once."""

from functools import cached_property
from itertools import count
from threading import Lock

import numpy as np
import polars as pl

from phrasespace.storage.folder import ROW_GROUP, Folder

# Reading a column whole takes as long as one small read for every so many rows.
ROWS_TO_A_READ = 500_000
_MOST_KEYS = 60


class Columns:
    def __init__(self, folder: Folder, name: str) -> None:
        self._folder, self._name, self._scan = folder, name, folder.scan(name)
        self._heads: dict[str, pl.Series] = {}
        self._reads, self._lock = count(), Lock()

    def __getitem__(self, column: str) -> pl.Series:
        return self._from_start(column, self._rows)

    def _holds(self, column: str, rows: int) -> bool:
        return column in self._heads and len(self._heads[column]) >= min(rows, self._rows)

    def _from_start(self, column: str, rows: int) -> pl.Series:
        """At least so many rows. Ids go by frequency, so the later ones are seldom used."""
        with self._lock:
            if not self._holds(column, rows):
                self._heads.pop(column, None)
                table = self._folder.table(self._name, [column], max(2 * rows, ROW_GROUP))
                self._heads[column] = table.to_series().rechunk()
            return self._heads[column]

    @cached_property
    def _rows(self) -> int:
        return self._scan.select(pl.len()).collect().item()

    def _in_part(self, column: str, rows: int) -> bool:
        """Small reads go on until they have taken as long as reading so many rows would."""
        return not self._holds(column, rows) and next(self._reads) < rows // ROWS_TO_A_READ

    def head(self, column: str, rows: int) -> pl.Series:
        return self._from_start(column, rows).head(rows)

    def gather(self, column: str, rows: np.ndarray) -> pl.Series:
        if self._in_part(column, needed := int(rows.max(initial=0)) + 1):
            groups = np.flatnonzero(np.bincount(rows // ROW_GROUP))
            if 0 < 3 * len(groups) * ROW_GROUP < needed:
                parts = (
                    self._scan.select(column).slice(n * ROW_GROUP, ROW_GROUP)
                    for n in groups.tolist()
                )
                places = groups.searchsorted(rows // ROW_GROUP) * ROW_GROUP + rows % ROW_GROUP
                return pl.concat(parts).collect().to_series().gather(places)
        return self._from_start(column, needed).gather(rows)

    def row_of(self, column: str, value: str) -> int | None:
        if not self._in_part(column, self._rows):
            return self[column].index_of(value)
        found = self._scan.with_row_index().filter(pl.col(column) == value).head(1)
        return found.select("index").collect().to_series().first()  # type: ignore[return-value]

    def around(self, key: str, values: pl.Series, column: str) -> tuple[pl.Series, pl.Series]:
        """Two columns, in the order of `key`: one row or more, and all that have the values."""
        if len(values) <= _MOST_KEYS and self._in_part(key, self._rows):
            table = self._scan.filter(pl.col(key).is_in(values.to_list())).collect().rechunk()
            table = table if len(table) else self._scan.head(1).collect()
            return table[key], table[column]
        return self[key], self[column]
