"""The ordered encoder. Using it needs neither PyTorch nor a tokenizer library."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from phrasespace.encoder import Embedded, Encoder, Texts, unit
from phrasespace.errors import UnknownTermError
from phrasespace.files import PathLike
from phrasespace.matrices.ordered import recurrence
from phrasespace.matrices.ordered.pieces import INSIDE, Cut, Pieces
from phrasespace.matrices.ordered.recurrence import Shape
from phrasespace.ragged import Ragged
from phrasespace.storage import Folder
from phrasespace.vectors.formats import write_vectors
from phrasespace.work import Crew, worth_compiling

# Each thread takes between so many texts at a time.
_FEWEST_TEXTS, _MOST_TEXTS = 250, 2500


class OrderedEncoder(Encoder):
    """A text's vector is the total in the first row of the product of its words' matrices."""

    batch = 200_000

    def __init__(self, folder: Folder) -> None:
        self.folder, self.shape = folder, Shape(**folder.manifest["shape"])
        self.table, self.factors = folder.array("table"), folder.array("factors")
        characters = Ragged(folder.array("character_forms"), folder.array("character_starts"))
        self.pieces = Pieces(characters, folder.array("slots"))
        self.crew = Crew.of()
        self._quick: Callable[..., bool] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, such as scikit-learn makes, opens the same folder."""
        return _reopen, (self.folder.path,)

    def __repr__(self) -> str:
        return f"<ordered encoder: {len(self.table):,} words, {self.shape.total} dimensions>"

    def info(self) -> dict[str, Any]:
        return self.folder.info()

    @cached_property
    def labels(self) -> pl.Series:
        return self.folder.table("words")["word"]

    def matrix(self, word: str) -> np.ndarray:
        """A word's full matrix. That of a word in several pieces is the product of theirs."""
        cut = self.pieces.cut([word])
        if len(cut.unknown) or not len(rows := cut.rows[0]):
            raise UnknownTermError(f"The model has no matrix for {word!r:.60}.")
        sizes = [self.shape.added, self.shape.memory, self.shape.memory]
        product = np.eye(1 + self.shape.memory + self.shape.total)
        for row, factors in zip(self.table[rows], self.factors[rows], strict=True):
            scaled = row * np.repeat(factors[:3], sizes)
            product = product @ self.shape.matrix(scaled, factors[3:])
        return product

    def encode(self, sentences: Texts, **options: Any) -> Any:
        alone = isinstance(sentences, str)
        if not options and (alone or (type(sentences) is list and len(sentences) == 1)):
            if self._quick is None and worth_compiling(0):
                from phrasespace.matrices.ordered.quick import encoder_of

                lookup = self.pieces.characters.values, self.pieces.characters.offsets
                arrays = *lookup, self.pieces.slots, self._resident, self.factors
                self._quick = encoder_of(self.shape.added, *arrays)
            text = sentences if alone else sentences[0]  # type: ignore[index]
            if self._quick and isinstance(text, str):
                vector, data = (
                    np.empty(self.shape.total, np.float32),
                    text.encode("utf-8", "replace"),
                )
                if self._quick(data, vector):
                    return vector if alone else vector[None]
        return super().encode(sentences, **options)

    encode.__doc__ = Encoder.encode.__doc__

    def embed(self, texts: list[str]) -> Embedded:
        vectors = np.empty((len(texts), self.shape.total), np.float32)

        step = min(max(-(-len(texts) // self.crew.workers), _FEWEST_TEXTS), _MOST_TEXTS)
        table = self._resident if worth_compiling(0) else self.table

        def fill(first: int) -> Cut:
            part = slice(first, first + step)
            cut = self.pieces.cut(texts[part])
            recurrence.run(cut.rows, table, self.factors, self.shape, vectors[part])
            # Marks alone must not pass for the meaning of words that are unknown.
            for text in set(cut.unknown.tolist()):
                if not self._is_word[cut.rows[text]].any():
                    vectors[first + text] = np.nan
            return cut._replace(unknown=cut.unknown + first)

        cuts = list(self.crew.map(fill, range(0, max(len(texts), 1), step)))
        words = [word for cut in cuts for word in cut.unknown_words()]
        return Embedded(vectors, np.concatenate([cut.unknown for cut in cuts]), words)

    @cached_property
    def _resident(self) -> np.ndarray:
        """A copy of the table, for long work. Its pages are larger than a file's, and faster."""
        return self.table.copy()

    @cached_property
    def _is_word(self) -> np.ndarray:
        return self.labels.str.contains(r"[\p{L}\p{N}]").to_numpy()

    def vocabulary(self) -> Sequence[tuple[pl.Series, np.ndarray]]:
        """The whole words. One word alone has only its b."""
        vectors = np.zeros((len(self.table), self.shape.total), np.float32)
        vectors[:, : self.shape.added] = self.table[:, : self.shape.added]
        vectors[~self._is_word | self.labels.str.starts_with(INSIDE).to_numpy()] = 0
        return [(self.labels, unit(vectors))]

    def export(self, path: PathLike, *, format: str | None = None) -> int:
        """Write each word's additive vector, and return how many there are."""
        rows = np.flatnonzero(self._is_word & (self.factors[:, 0] > 0))
        vectors = self.table[rows, : self.shape.added] * self.factors[rows, :1]
        return write_vectors([(self.labels.gather(rows), vectors)], path, format)

    def own_entries(self, texts: list[str]) -> Sequence[Sequence[int]]:
        rows = self.pieces.cut(texts).rows
        return [rows[text].tolist() for text in range(len(texts))]


def _reopen(path: PathLike) -> OrderedEncoder:
    return OrderedEncoder(Folder.open(path))
