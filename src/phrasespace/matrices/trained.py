"""Word matrices that were trained on a space, and read text as that space does."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from phrasespace.corpus.lexicon import Lexicon
from phrasespace.encoder import unit
from phrasespace.files import PathLike
from phrasespace.matrices.model import MatrixModel
from phrasespace.ragged import Ragged
from phrasespace.storage import Folder
from phrasespace.vectors.algebra import weighted_sums
from phrasespace.vectors.formats import write_vectors


class TrainedMatrices(MatrixModel):
    """A text's vector is its flattened product, and for the hybrid also its words' sum.

    A "centred" model takes the identity out of the product. Every product of matrices near the
    identity has it, so it says nothing about any.
    """

    def __init__(self, folder: Folder, *, trained: bool = True) -> None:
        self.folder, self.lexicon, self.trained = folder, Lexicon(folder), trained
        self.centred: bool = folder.manifest["centred"]
        prefix = "" if trained else "untrained_"
        matrices = folder.array(f"{prefix}matrices")
        if not trained:
            matrices = matrices + np.eye(matrices.shape[1], dtype=np.float32)
        self.added = None
        if folder.has("added.npy"):
            self.added = folder.array(f"{prefix}added").astype(np.float32, copy=False)
        super().__init__((self.lexicon.words["word"].head(len(matrices)).to_list(), matrices))

    def info(self) -> dict[str, Any]:
        return self.folder.info()

    def untrained(self) -> "TrainedMatrices | None":
        return TrainedMatrices(self.folder, trained=False) if self.trained else None

    def _split(self, texts: list[str]) -> tuple[Ragged, pl.Series, np.ndarray]:
        split, spellings = self.lexicon.split(texts)
        words = self.lexicon.commonest_readings(spellings)
        return (
            split.keep(split.values >= 0),
            spellings,
            np.where(words < len(self.matrices), words, -1),
        )

    def why_unknown(self, text: str, *, advise: bool = True) -> str | None:
        reason = super().why_unknown(text)
        return reason and f"{reason} It keeps its corpus's {len(self.matrices):,} commonest words."

    def _finished(self, values: np.ndarray, texts: Ragged) -> np.ndarray:
        if self.centred:
            values[:, :: self.size + 1] -= values[:, :: self.size + 1].mean(axis=1, keepdims=True)
        if self.added is None:
            return values
        return np.hstack([values, weighted_sums(texts, np.ones(len(texts.values)), self.added)])

    def _word_vectors(self) -> np.ndarray:
        words = len(self.matrices)
        each_alone = Ragged(np.arange(words), np.arange(words + 1))
        return self._finished(self.matrices.reshape(words, -1).copy(), each_alone)

    @cached_property
    def _vocabulary(self) -> tuple[pl.Series, np.ndarray]:
        return self.lexicon.words["written"].head(len(self.matrices)), unit(self._word_vectors())

    def vocabulary(self) -> Sequence[tuple[pl.Series, np.ndarray]]:
        return [self._vocabulary]

    def export(self, path: PathLike, *, format: str | None = None) -> int:
        """Write what `encode` gives for each word, and return how many there are."""
        keys = pl.Series(self.alphabet.symbols)
        return write_vectors([(keys, self._word_vectors())], path, format)

    def _encoded(self, texts: Ragged) -> np.ndarray:
        return self._finished(super()._encoded(texts), texts)
