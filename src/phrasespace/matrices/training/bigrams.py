"""Every distinct bigram with its NPMI, in random order, counted in bounded memory."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from threading import Lock

import numpy as np
import polars as pl

from phrasespace.errors import InputError
from phrasespace.matrices.training.text import Text
from phrasespace.work import Crew

RECORD = np.dtype([("first", np.int32), ("second", np.int32), ("npmi", np.float32)])
_TOKENS_AT_ONCE = 1_000_000
_MOST_HELD_OUT = 50_000


class Bigrams:
    """Two words with no mark between them. The table is a nameless file in the folder `beside`.

    Counts are always the whole corpus's. Where the text is a sample, so are the rows trained on.
    """

    def __init__(self, text: Text, beside: Path, crew: Crew) -> None:
        self._file, self._lock = tempfile.TemporaryFile(dir=beside), Lock()  # noqa: SIM115
        with tempfile.TemporaryDirectory(dir=beside, prefix=".bigrams-") as scratch:
            for part in _scored(text, Path(scratch), crew):
                self._file.write(part.data)
        rows = self._file.tell() // RECORD.itemsize
        if rows < 10:
            raise InputError(f"The corpus has {rows} distinct bigrams, and training needs 10.")
        self._held = min(rows // 10, _MOST_HELD_OUT)
        self.rows = max(round((rows - self._held) * text.share), 1)

    def block(self, number: int, blocks: int) -> np.ndarray:
        return self._read(*(self._held + self.rows * n // blocks for n in (number, number + 1)))

    def held_out(self) -> np.ndarray:
        return self._read(0, self._held)

    def close(self) -> None:
        self._file.close()

    def _read(self, start: int, stop: int) -> np.ndarray:
        with self._lock:
            self._file.seek(start * RECORD.itemsize)
            return np.frombuffer(self._file.read((stop - start) * RECORD.itemsize), RECORD)


def _scored(text: Text, scratch: Path, crew: Crew) -> Iterator[np.ndarray]:
    """Each part's counts are dealt to files by a hash of the bigram, and each file is summed."""
    tokens, size = text.index.tokens, text.size
    starts = range(0, len(tokens), _TOKENS_AT_ONCE)
    files = [scratch / str(number) for number in range(len(starts))]

    def count(start: int) -> list[np.ndarray]:
        rows = text.form_rows[tokens[start : start + _TOKENS_AT_ONCE + 1]].astype(np.int64)
        text.index.folder.release("tokens")
        keys = (rows[:-1] * size + rows[1:])[(rows[:-1] >= 0) & (rows[1:] >= 0)]
        keys, counts = np.unique(keys, return_counts=True)
        dealt = (keys.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> 32) % len(files)
        order = np.argsort(dealt)
        edges = np.searchsorted(dealt[order], np.arange(1, len(files)))
        return np.split(np.column_stack([keys, counts])[order], edges)

    for parts in crew.track("Counting bigrams", count, starts):
        for file, part in zip(files, parts, strict=True):
            with file.open("ab") as stream:
                stream.write(part.tobytes())
    for number, file in enumerate(files):
        keys, counts = np.fromfile(file, np.int64).reshape(-1, 2).T
        table = pl.DataFrame({"key": keys, "count": counts}).group_by("key").sum().sort("key")
        part = np.empty(len(table), RECORD)
        part["first"], part["second"] = np.divmod(table["key"].to_numpy(), size)
        joint = table["count"].to_numpy() / text.words
        apart = (text.counts[part["first"]] / text.words) * (
            text.counts[part["second"]] / text.words
        )
        part["npmi"] = np.log(joint / apart) / -np.log(joint)
        yield np.random.default_rng([text.seed, number]).permutation(part)
