"""An encoder made of word vectors and a composition function."""

import copy
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl

from phrasespace.composition.functions import Function, add
from phrasespace.encoder import Embedded, Encoder, Texts, as_texts, batches
from phrasespace.files import PathLike
from phrasespace.vectors.formats import write_vectors
from phrasespace.vectors.words import Found, WordVectors


def why_no_words(words: WordVectors, text: str, *, advise: bool) -> str | None:
    """Why a text has no known word; None if it has one."""
    return _why_each_has_no_words(words, [text], advise)[0]


def _why_each_has_no_words(words: WordVectors, texts: list[str], advise: bool) -> list[str | None]:
    found, why = words.find(texts), cache(partial(words.why_unknown, advise=advise))
    # Going backwards leaves each text with its first unknown word.
    first = dict(zip(found.skipped_rows[::-1].tolist(), found.skipped_words[::-1], strict=True))
    return [
        None if known else why(first[row]) if row in first else f"{text!r:.60} has no words."
        for row, (text, known) in enumerate(zip(texts, found.rows.sizes, strict=True))
    ]


class Composed(Encoder):
    """Without a function, words are added, and a phrase that has its own vector gets that."""

    def __init__(self, words: WordVectors, function: Function | None = None) -> None:
        self.words, self.function = words, function

    def info(self) -> dict[str, Any]:
        return self.words.info()

    def compose(self, found: Found) -> np.ndarray:
        return (self.function or add)(found, self.words)

    def compose_to_judge(self, found: Found) -> np.ndarray:
        """`compose`, for comparing with the phrases' observed vectors."""
        return self.compose(found)

    def use_phrases(self, texts: list[str], found: Found, vectors: np.ndarray) -> np.ndarray:
        """Put in the vectors of the texts that are known phrases, and return which those are."""
        rows = self.words.phrase_rows(texts, found)
        vectors[rows >= 0] = self.words.vectors[rows[rows >= 0]]
        return rows >= 0

    def embed(self, texts: list[str]) -> Embedded:
        found = self.words.find(texts)
        vectors = self.compose(found).astype(np.float32, copy=False)
        skipped = np.ones(len(found.skipped_rows), bool)
        if self.function is None:
            skipped = ~self.use_phrases(texts, found, vectors)[found.skipped_rows]
        vectors[~vectors.any(axis=1)] = np.nan
        return Embedded(vectors, found.skipped_rows[skipped], found.skipped_words.filter(skipped))

    def from_words(self, phrases: Texts) -> np.ndarray:
        found = self.words.find(list(as_texts(phrases)))
        vectors = self.compose_to_judge(found).astype(np.float32, copy=False)
        vectors[~found.whole | ~vectors.any(axis=1)] = np.nan
        return vectors

    def observed(self, terms: Texts) -> np.ndarray:
        vectors = self.words.observed(list(as_texts(terms)))
        return vectors[0] if isinstance(terms, str) else vectors

    def why_unknown(self, text: str, *, advise: bool = True) -> str | None:
        return self._why_each([text], advise)[0]

    def why_each_unknown(self, texts: list[str]) -> Sequence[str | None]:
        if type(self).why_unknown is not Composed.why_unknown:
            return super().why_each_unknown(texts)
        return [reason for batch in batches(texts) for reason in self._why_each(batch, False)]

    def _why_each(self, texts: list[str], advise: bool) -> list[str | None]:
        reasons: list[str | None] = [None] * len(texts)
        if rows := np.flatnonzero(np.isnan(self.embed(texts).vectors[:, 0])).tolist():
            found = _why_each_has_no_words(self.words, [texts[row] for row in rows], advise)
            for row, reason in zip(rows, found, strict=True):
                zero = f"The words of {texts[row]!r:.60} compose to a vector of zeros."
                reasons[row] = reason or zero
        return reasons

    def vocabulary(self) -> Sequence[tuple[pl.Series, np.ndarray]]:
        return self.words.vocabulary()

    def own_entries(self, texts: list[str]) -> Sequence[Sequence[int]]:
        return self.words.own_entries(texts)

    def phrase_entries(self) -> list[str]:
        return self.words.phrase_entries()

    def frequencies(self, terms: Texts) -> np.ndarray | None:
        return self.words.frequencies(list(as_texts(terms)))

    def ignoring_case(self) -> "Composed":
        other = copy.copy(self)
        other.words = self.words.ignoring_case()
        return other

    def export(self, path: PathLike, *, format: str | None = None) -> int:
        """Write the word and phrase vectors for other tools, and return how many there are.

        `format` is word2vec, word2vec-binary or glove; by default, binary for a .bin file.
        """
        return write_vectors(self.words.exported(), path, format)
