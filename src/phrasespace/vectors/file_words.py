"""Vectors from another tool's file. Its keys are taken as they are, without lemmas."""

import copy
import unicodedata
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from phrasespace.corpus import tokens
from phrasespace.files import PathLike
from phrasespace.ragged import Ragged, offsets_of
from phrasespace.storage import Folder
from phrasespace.vectors.formats import read_vectors, write_vectors
from phrasespace.vectors.words import NO_ROW, Found, WordVectors, split_at_spaces

KEPT_FILE = "vectors.bin"


class FileWords(WordVectors):
    """A word is looked up as written, then in any letter case, then without its punctuation."""

    def __init__(self, path: PathLike) -> None:
        self.path, self.file = path, read_vectors(path)
        self.vectors = self.file.vectors
        self._exact = dict(zip(self.file.keys, range(len(self.vectors)), strict=True))

    @cached_property
    def labels(self) -> pl.Series:
        return pl.Series(self.file.keys)

    @cached_property
    def _folded(self) -> dict[str, int]:
        """Files list words by falling frequency, so the first of several cases is the commonest."""
        rows = range(len(self.vectors) - 1, -1, -1)
        return dict(zip(map(str.lower, self.file.keys[::-1]), rows, strict=True))

    def ignoring_case(self) -> "FileWords":
        other = copy.copy(self)
        other._exact, other._folded = {}, self._folded
        return other

    def info(self) -> dict[str, Any]:
        return {
            "kind": "vector file",
            "contents": {"word_vectors": len(self.vectors), "dimensions": self.vectors.shape[1]},
            "sources": [{"name": str(self.path), "format": self.file.format}],
        }

    def keep_in(self, folder: Folder) -> None:
        write_vectors(self.exported(), folder.path / KEPT_FILE)

    def _row(self, key: str) -> int:
        row = self._exact.get(key)
        if row is None:
            key = key.lower().replace("’", "'")
            row = self._folded.get(key)
        # An accent may be typed as a character of its own.
        return self._folded.get(unicodedata.normalize("NFC", key), NO_ROW) if row is None else row

    def _rows(self, keys: pl.Series) -> np.ndarray:
        return np.fromiter(map(self._row, keys.to_list()), np.int64, len(keys))

    def find(self, texts: list[str]) -> Found:
        split, runs = split_at_spaces(texts)
        # A mark is a word only where it is the whole text.
        split = split.keep(tokens.is_word(runs)[split.values] | (split.sizes[split.rows] == 1))
        rows = self._rows(runs)
        unknown = np.flatnonzero(rows == NO_ROW)
        flat, sizes = tokens.tokenise(runs.gather(unknown), "en")
        is_word = tokens.is_word(flat)
        parts = tokens.bare(flat.filter(is_word))
        # Each run stands for a list of spellings: itself, or the words that it was cut into.
        starts, lengths = np.arange(len(runs)), np.ones(len(runs), np.int64)
        offsets = offsets_of(is_word)[offsets_of(sizes)]
        starts[unknown], lengths[unknown] = len(runs) + offsets[:-1], np.diff(offsets)
        words = Ragged.ranges(starts[split.values], lengths[split.values])
        used, ids = np.unique(words.values, return_inverse=True)
        return Found.of(
            Ragged(ids, words.offsets[split.offsets]),
            pl.concat([runs, parts]).gather(used),
            np.concatenate([rows, self._rows(parts)])[used],
            self.vectors,
            self.file.subwords,
        )

    def phrase_rows(self, texts: list[str], found: Found) -> np.ndarray:
        rows = np.full(len(texts), NO_ROW)
        for text, phrase in enumerate(texts):
            if len(phrase) < 100 and len(words := phrase.split()) > 1:
                rows[text] = max(self._row(joint.join(words)) for joint in "_ ")
        return rows

    def phrase_entries(self) -> list[str]:
        phrases = self.labels.filter(self.labels.str.contains(r"^[^\W_]+(?:[_ ][^\W_]+)+$"))
        return phrases.str.replace_all("_", " ").to_list()
