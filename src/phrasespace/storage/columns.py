"""A saved table that is read only as far as it is used, so that a first query starts at once."""

from functools import cached_property
from itertools import count

import numpy as np
import polars as pl

from phrasespace.storage.folder import ROW_GROUP, Folder

# Reading a column whole takes as long as one small read for every so many rows.
ROWS_TO_A_READ = 500_000
_MOST_KEYS = 60


class Columns:
    def __init__(self, folder: Folder, name: str) -> None:
        self._folder, self._name, self._scan = folder, name, folder.scan(name)
        self._whole: dict[str, pl.Series] = {}
        self._reads = count()

    def __getitem__(self, column: str) -> pl.Series:
        if column not in self._whole:
            self._whole[column] = self._folder.table(self._name, [column]).to_series().rechunk()
        return self._whole[column]

    @cached_property
    def _rows(self) -> int:
        return self._scan.select(pl.len()).collect().item()

    def _in_part(self, column: str) -> bool:
        """Small reads go on until they have taken as long as a whole one would."""
        return column not in self._whole and next(self._reads) < self._rows // ROWS_TO_A_READ

    def head(self, column: str, rows: int) -> pl.Series:
        if self._in_part(column):
            return self._scan.select(column).head(rows).collect().to_series().rechunk()
        return self[column].head(rows)

    def gather(self, column: str, rows: np.ndarray) -> pl.Series:
        if self._in_part(column):
            groups = np.flatnonzero(np.bincount(rows // ROW_GROUP))
            if 0 < 3 * len(groups) * ROW_GROUP < self._rows:
                parts = (
                    self._scan.select(column).slice(n * ROW_GROUP, ROW_GROUP)
                    for n in groups.tolist()
                )
                places = groups.searchsorted(rows // ROW_GROUP) * ROW_GROUP + rows % ROW_GROUP
                return pl.concat(parts).collect().to_series().gather(places)
        return self[column].gather(rows)

    def row_of(self, column: str, value: str) -> int | None:
        if not self._in_part(column):
            return self[column].index_of(value)
        found = self._scan.with_row_index().filter(pl.col(column) == value).head(1)
        return found.select("index").collect().to_series().first()  # type: ignore[return-value]

    def around(self, key: str, values: pl.Series, column: str) -> tuple[pl.Series, pl.Series]:
        """Two columns, in the order of `key`: one row or more, and all that have the values."""
        if len(values) <= _MOST_KEYS and self._in_part(key):
            table = self._scan.filter(pl.col(key).is_in(values.to_list())).collect().rechunk()
            table = table if len(table) else self._scan.head(1).collect()
            return table[key], table[column]
        return self[key], self[column]
