"""Word vectors, with the way to find a text's words among them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from phrasespace.corpus import tokens
from phrasespace.encoder import Encoder, unit
from phrasespace.errors import InputError
from phrasespace.ragged import Ragged, offsets_of
from phrasespace.storage import Folder

NO_ROW = -1


@dataclass(frozen=True)
class Found:
    """Each text's known words as rows of `vectors`, and the words that had no vector.

    `entries` has each of those words' row in the vocabulary, or NO_ROW for one that was made up
    from its sub-words.
    """

    rows: Ragged
    vectors: np.ndarray
    entries: np.ndarray
    skipped_rows: np.ndarray
    skipped_words: pl.Series

    @classmethod
    def of(
        cls,
        split: Ragged,
        spellings: pl.Series,
        entries: np.ndarray,
        vectors: np.ndarray,
        invent: Callable[[list[str]], np.ndarray] | None = None,
    ) -> "Found":
        """From texts as lists of spellings, and each spelling's row in `vectors`, or NO_ROW.

        `invent` gives vectors for the spellings without a row, and zeros where it has none.
        """
        split, rows = split.keep(split.values >= 0), entries
        if invent and len(missing := np.flatnonzero(entries < 0)):
            vectors = vectors[entries]
            vectors[missing] = invent(spellings.gather(missing).to_list())
            rows = np.arange(len(entries))
        usable = np.zeros(len(rows), bool)
        usable[rows >= 0] = vectors[rows[rows >= 0], 0] != 0
        doubtful = np.flatnonzero((rows >= 0) & ~usable)
        usable[doubtful] = vectors[rows[doubtful]].any(axis=1)
        kept = usable[split.values]
        known = split.keep(kept)
        return cls(
            Ragged(rows[known.values], known.offsets),
            vectors,
            entries[known.values],
            split.rows[~kept],
            spellings.gather(split.values[~kept]),
        )

    @cached_property
    def whole(self) -> np.ndarray:
        """Which texts have words, and a vector for every one."""
        whole = self.rows.sizes > 0
        whole[self.skipped_rows] = False
        return whole


class WordVectors(ABC):
    """A vocabulary of words, and perhaps phrases, with a float32 vector for each."""

    vectors: np.ndarray

    @property
    @abstractmethod
    def labels(self) -> pl.Series:
        """Each row's word or phrase, as it is shown."""

    @property
    def keys(self) -> pl.Series:
        """Each row's name in an exported file."""
        return self.labels

    @cached_property
    def unit_vectors(self) -> np.ndarray:
        return unit(self.vectors)

    @abstractmethod
    def info(self) -> dict[str, Any]: ...

    @abstractmethod
    def find(self, texts: list[str]) -> Found: ...

    def why_unknown(self, word: str, *, advise: bool) -> str:
        """Why a word has no vector, and what to do about it."""
        return f"{word!r:.60} is not in the model's vocabulary."

    def probabilities(self, entries: np.ndarray) -> np.ndarray:
        """Each word's share of running text. Without counts, Zipf's law gives it from the rank."""
        size = len(self.vectors)
        return 1 / (np.where(entries < 0, size, entries + 1) * (np.log(size) + np.euler_gamma))

    def phrase_rows(self, texts: list[str], found: Found) -> np.ndarray:
        """For each text that is a phrase with a vector of its own, its row; else NO_ROW."""
        return np.full(len(texts), NO_ROW)

    def observed(self, texts: list[str]) -> np.ndarray:
        """The vector of each text that is one entry, word or phrase; NaN for the others."""
        found = self.find(texts)
        rows = self.phrase_rows(texts, found)
        single = np.flatnonzero(found.whole & (found.rows.sizes == 1))
        rows[single] = found.entries[found.rows.offsets[single]]
        return np.where(rows[:, None] >= 0, self.vectors[rows], np.float32("nan"))

    def vocabulary(self) -> Sequence[tuple[pl.Series, np.ndarray]]:
        return [(self.labels, self.unit_vectors)]

    def exported(self) -> Sequence[tuple[pl.Series, np.ndarray]]:
        return [(self.keys, self.vectors)]

    def own_entries(self, texts: list[str]) -> Sequence[Sequence[int]]:
        """For each text, the rows of its words and of the phrase that it is."""
        found = self.find(texts)
        entries, phrases = Ragged(found.entries, found.rows.offsets), self.phrase_rows(texts, found)
        return [[*entries[text].tolist(), phrases[text]] for text in range(len(texts))]

    def phrase_entries(self) -> list[str]:
        return []

    def plain_pairs(self) -> list[str]:
        """The two-word phrases to learn composition from: commonest first, and names last."""
        pairs = [each for each in self.phrase_entries() if len(re.split("[ -]", each)) == 2]
        return sorted(pairs, key=lambda pair: pair != pair.lower())

    def keep_in(self, folder: Folder) -> None:
        """Save these vectors in the folder of a model that is built on them."""
        raise InputError("This model has no word and phrase vectors to learn from.")

    def frequencies(self, terms: list[str]) -> np.ndarray | None:
        return None

    def ignoring_case(self) -> "WordVectors":
        return self


class EncodedWords(WordVectors):
    """Each word encoded alone, so that composition functions work on any encoder."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.vectors = np.zeros((1, encoder.encode([]).shape[1]), np.float32)

    @property
    def labels(self) -> pl.Series:
        raise InputError("This model has no vocabulary to search. Give texts with --among FILE.")

    def probabilities(self, entries: np.ndarray) -> np.ndarray:
        raise InputError("This composition needs word frequencies, and the model has none.")

    def info(self) -> dict[str, Any]:
        return self.encoder.info()

    def find(self, texts: list[str]) -> Found:
        split, spellings = split_at_spaces(texts)
        entries = np.full(len(spellings), NO_ROW)
        return Found.of(split, spellings, entries, self.vectors, self._encode)

    def _encode(self, words: list[str]) -> np.ndarray:
        return np.nan_to_num(self.encoder.embed(words).vectors)

    def observed(self, texts: list[str]) -> np.ndarray:
        return self.encoder.observed(texts)


def split_at_spaces(texts: list[str]) -> tuple[Ragged, pl.Series]:
    """Each text's runs of characters between spaces, as ids into the distinct runs."""
    lists = tokens.series(texts).str.extract_all(r"\S+")
    ids, distinct = tokens.number(lists.explode(empty_as_null=False))
    return Ragged(ids.astype(np.int64), offsets_of(lists.list.len().to_numpy())), distinct
