"""An encoder made of word vectors and a composition function."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from phrasespace.composition.functions import Function
from phrasespace.encoder import Embedded, Encoder
from phrasespace.vectors.words import Found, WordVectors


class Composed(Encoder):
    def __init__(self, words: WordVectors, function: Function) -> None:
        self.words, self.function = words, function

    def compose(self, found: Found) -> np.ndarray:
        return self.function(found, self.words)

    def embed(self, texts: list[str]) -> Embedded:
        found = self.words.find(texts)
        vectors = self.compose(found).astype(np.float32, copy=False)
        vectors[found.rows.sizes == 0] = np.nan
        return Embedded(vectors, found.skipped_rows, found.skipped_words)

    def why_unknown(self, text: str, *, advise: bool = True) -> str | None:
        found = self.words.find([text])
        if len(found.rows.values):
            return None
        if found.skipped_words.is_empty():
            return f"{text!r:.60} has no words."
        return self.words.why_unknown(found.skipped_words[0], advise=advise)

    def vocabulary(self) -> Sequence[tuple[pl.Series, np.ndarray]]:
        return [(self.words.labels, self.words.unit_vectors)]

    def own_entries(self, texts: list[str]) -> Sequence[Sequence[int]]:
        rows = self.words.find(texts).rows
        return [rows[text].tolist() for text in range(len(texts))]
