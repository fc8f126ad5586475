"""The word vectors that a sentiment model keeps, so that it needs no other file to score."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from phrasespace.encoder import PairScorer, unit
from phrasespace.errors import InputError
from phrasespace.matrices.symbols import Alphabet
from phrasespace.vectors.words import WordVectors

MOST_WORDS = 100_000


@dataclass(frozen=True)
class KeptVectors:
    """Centred unit vectors of the commonest lower-case words, and of the training words."""

    words: Alphabet
    table: np.ndarray

    @classmethod
    def of(cls, model: PairScorer, own: pl.Series) -> "KeptVectors":
        source = getattr(model, "words", None)
        if not isinstance(source, WordVectors):
            raise InputError("--vectors needs word vectors: a space, a trained model or a file.")
        common = source.keys.head(2 * MOST_WORDS).str.to_lowercase().unique(maintain_order=True)
        common = common.filter(common.str.contains(r"^#?[\p{L}\p{M}]+$")).head(MOST_WORDS)
        words = pl.concat([own, common]).unique(maintain_order=True)
        found = source.find(words.to_list())
        known = np.flatnonzero(found.whole & (found.rows.sizes == 1))
        if not (known < len(own)).any():
            raise InputError("The vectors have none of the training phrases' words.")
        table = unit(found.vectors[found.rows.values[found.rows.offsets[known]]])
        centre = table[known < len(own)].mean(axis=0) * (len(own) > 50)
        return cls(Alphabet(words.gather(known).to_list()), unit(table - centre).astype(np.float16))

    def of_words(self, words: pl.Series) -> np.ndarray:
        """A row for each word, or zeros. A plural without a vector takes its singular's."""
        rows = self.words.find(words)
        lacking = np.flatnonzero(rows < 0)
        rows[lacking] = self.words.find(words.gather(lacking).str.strip_suffix("s"))
        return self.table[rows].astype(np.float32) * (rows >= 0)[:, None]
