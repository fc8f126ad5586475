"""Lists of integers of different lengths, kept as flat values plus offsets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np


def offsets_of(sizes: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each run of equal values: its value and its length."""
    starts = np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]])[: len(values)])
    return values[starts], np.diff(starts, append=len(values))


@dataclass(frozen=True)
class Ragged:
    """List `i` is `values[offsets[i] : offsets[i + 1]]`."""

    values: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, lists: Sequence[np.ndarray]) -> "Ragged":
        values = np.concatenate([np.empty(0, np.int64), *lists])
        return cls(values, offsets_of(np.array([len(each) for each in lists], np.int64)))

    @classmethod
    def joined(cls, parts: Sequence["Ragged"]) -> "Ragged":
        sizes = np.concatenate([part.sizes for part in parts])
        return cls(np.concatenate([part.values for part in parts]), offsets_of(sizes))

    @classmethod
    def ranges(cls, starts: np.ndarray, sizes: np.ndarray) -> "Ragged":
        """List `i` counts up from `starts[i]`, and has `sizes[i]` values."""
        offsets = offsets_of(sizes)
        return cls(np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1]), offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int | np.integer) -> np.ndarray:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def rows(self) -> np.ndarray:
        """For each value, the list that it is in."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def part(self, rows: slice) -> "Ragged":
        """Some neighbouring lists, without a copy."""
        edges = self.offsets[rows.start : rows.stop + 1]
        return Ragged(self.values[edges[0] : edges[-1]], edges - edges[0])

    def take(self, rows: np.ndarray, most: int | None = None) -> "Ragged":
        """The given lists. One longer than `most` is thinned to that many, evenly spaced."""
        starts = self.offsets[rows]
        sizes = self.offsets[rows + 1] - starts
        if most is None or sizes.max(initial=0) <= most:
            picked = Ragged.ranges(starts, sizes)
            return Ragged(self.values[picked.values].astype(np.int64), picked.offsets)
        steps = Ragged.ranges(np.zeros_like(starts), np.minimum(sizes, most))
        row = steps.rows
        picks = starts[row] + steps.values * sizes[row] // steps.sizes[row]
        return Ragged(self.values[picks].astype(np.int64), steps.offsets)

    def renumbered(self) -> tuple[np.ndarray, "Ragged"]:
        """The distinct values, which must not be negative, and the lists as places among them."""
        used = np.zeros(self.values.max(initial=0) + 1, bool)
        used[self.values] = True
        return np.flatnonzero(used), Ragged((np.cumsum(used) - 1)[self.values], self.offsets)

    def thin(self, most: int) -> "Ragged":
        return self.take(np.arange(len(self)), most)

    def keep(self, mask: np.ndarray) -> "Ragged":
        """The same lists, with only the values where `mask` holds."""
        return Ragged(self.values[mask], offsets_of(mask)[self.offsets])

    def sums(self, weights: np.ndarray) -> np.ndarray:
        """The sum, in each list, of one number for each value."""
        return np.bincount(self.rows, weights, len(self))

    def means(self, weights: np.ndarray) -> np.ndarray:
        return self.sums(weights) / np.maximum(self.sizes, 1)
