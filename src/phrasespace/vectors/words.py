"""Word vectors with the way to find a text's words among them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from phrasespace.corpus.lexicon import Flag
from phrasespace.errors import counted
from phrasespace.ragged import Ragged
from phrasespace.vectors.counting import CountModel


@dataclass(frozen=True)
class Found:
    """Each text's known words as rows of `vectors`, and the words that had no vector."""

    rows: Ragged
    vectors: np.ndarray
    skipped_rows: np.ndarray
    skipped_words: pl.Series

    @classmethod
    def of(
        cls, split: Ragged, spellings: pl.Series, ids: np.ndarray, vectors: np.ndarray
    ) -> "Found":
        """From texts as lists of spellings, and each spelling's row, negative if it has none."""
        split = split.keep(split.values >= 0)
        rows = ids[split.values]
        missing = rows < 0
        return cls(
            Ragged(rows, split.offsets).keep(~missing),
            vectors,
            split.rows[missing],
            spellings.gather(split.values[missing]),
        )


class WordVectors(ABC):
    @property
    @abstractmethod
    def vectors(self) -> np.ndarray:
        """A float32 row for each word."""

    @property
    @abstractmethod
    def labels(self) -> pl.Series:
        """Each row's word."""

    @property
    @abstractmethod
    def unit_vectors(self) -> np.ndarray: ...

    @abstractmethod
    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        """Each word's share of running text."""

    @abstractmethod
    def find(self, texts: list[str]) -> Found: ...

    @abstractmethod
    def why_unknown(self, word: str, *, advise: bool) -> str:
        """Why a word has no vector, and what to do about it."""

    def is_content(self, rows: np.ndarray) -> np.ndarray:
        return np.ones(len(rows), bool)


class SpaceWords(WordVectors):
    """A space's words. Any inflection or case of a word finds it."""

    def __init__(self, model: CountModel) -> None:
        self.model, self.index = model, model.index

    @property
    def vectors(self) -> np.ndarray:
        return self.model.word_vectors

    @property
    def unit_vectors(self) -> np.ndarray:
        return self.vectors

    @cached_property
    def labels(self) -> pl.Series:
        return self.index.words["written"].head(self.model.size)

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        return self.index.counts[rows] / self.index.postings.offsets[-1]

    def is_content(self, rows: np.ndarray) -> np.ndarray:
        return self.index.has(rows, Flag.CONTENT)

    def find(self, texts: list[str]) -> Found:
        split, spellings = self.index.split(texts)
        ids = self.index.commonest_readings(spellings)
        ids[ids >= self.model.size] = -1
        ids[~self.vectors[np.maximum(ids, 0), :8].any(axis=1)] = -1
        return Found.of(split, spellings, ids, self.vectors)

    def why_unknown(self, word: str, *, advise: bool) -> str:
        lexicon, kept = self.index, self.model.settings["min_count"]
        (row,) = lexicon.commonest_readings(pl.Series([word]))
        if row < 0:
            hint = lexicon.suggestion(word) if advise else ""
            return f"{word!r:.60} does not occur in the corpus.{hint}"
        count = int(self.index.counts[row])
        if count >= kept:
            return f"{word!r} never has a common content word in its sentence, so it has no vector."
        return (
            f"{word!r} occurs {counted(count, 'time')}, and this space keeps words seen "
            f"{kept} times. Rebuild with --min-count {count}."
        )
