"""The ordered encoder. Using it needs neither PyTorch nor a tokenizer library."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from phrasespace.encoder import Embedded, Encoder, Gaps, Texts, as_texts, unit
from phrasespace.encoder.base import GOT_NAN
from phrasespace.errors import UnknownTermError
from phrasespace.files import PathLike
from phrasespace.matrices.ordered import cutting
from phrasespace.matrices.ordered.encoding import STEPS_A_BYTE, Lacking, encode_bytes
from phrasespace.matrices.ordered.pieces import INSIDE, Pieces, as_words
from phrasespace.matrices.ordered.recurrence import Shape
from phrasespace.matrices.ordered.sharing import shared
from phrasespace.ragged import Ragged
from phrasespace.storage import Folder
from phrasespace.vectors.formats import write_vectors
from phrasespace.work import Crew, worth_compiling

# Each thread takes between so many texts at a time.
_FEWEST_TEXTS, _MOST_TEXTS = 250, 1000
_PLAIN_OPTIONS = {"normalize_embeddings", "batch_size", "device"}
_FLOAT = np.dtype(np.float32)


class OrderedEncoder(Encoder):
    """A text's vector is the total in the first row of the product of its words' matrices."""

    batch, passing_batch = 1_000_000, 2000

    def __init__(self, folder: Folder) -> None:
        self.folder, self.shape = folder, Shape(**folder.manifest["shape"])
        self.table, self.factors = folder.array("table"), folder.array("factors")
        characters = Ragged(folder.array("character_forms"), folder.array("character_starts"))
        self.pieces = Pieces(characters, folder.array("slots"))
        self.crew, self._size = Crew.of(), self.shape.total
        self._compiled: Callable[[bytes, np.ndarray], Lacking] | None = None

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
        # For a few texts, the general way's own steps would take longer than the work.
        if options and not options.keys() <= _PLAIN_OPTIONS:
            return super().encode(sentences, **options)
        vectors: np.ndarray
        try:
            if type(sentences) is str:
                data, vectors = sentences.encode(), np.empty(self._size, _FLOAT)
                flat = vectors
            elif type(sentences) is list and 0 < len(sentences) <= _FEWEST_TEXTS:
                data, flat = (
                    cutting.joined(sentences),
                    np.empty(len(sentences) * self._size, _FLOAT),
                )
                vectors = flat.reshape(-1, self._size)
            else:
                data = None
        except (TypeError, UnicodeError):
            data = None
        if data is None:
            return super().encode(sentences, **options)
        if lacking := (self._compiled or self._kernel(len(data)))(data, flat):
            gaps, rows = Gaps(), flat.reshape(-1, self._size)
            Embedded(rows, lacking[0], as_words(lacking[1])).note(list(as_texts(sentences)), gaps)
            gaps.report(GOT_NAN)
        return unit(vectors) if options and options.get("normalize_embeddings") else vectors

    encode.__doc__ = Encoder.encode.__doc__

    def embed(self, texts: list[str]) -> Embedded:
        vectors = np.empty((len(texts), self.shape.total), np.float32)
        kernel = self._compiled or self._kernel(sum(map(len, texts)))
        step = min(max(-(-len(texts) // (2 * self.crew.workers)), _FEWEST_TEXTS), _MOST_TEXTS)

        def fill(first: int) -> tuple[np.ndarray, list[str]] | None:
            part = slice(first, first + step)
            lacking = kernel(cutting.joined(texts[part]), vectors[part].ravel())
            return (lacking[0] + first, as_words(lacking[1])) if lacking else None

        gaps = list(filter(None, shared(fill, range(0, len(texts), step), self.crew.workers)))
        if not gaps:
            return Embedded(vectors)
        words = [word for _, some in gaps for word in some]
        return Embedded(vectors, np.concatenate([rows for rows, _ in gaps]), words)

    def _kernel(self, size: int) -> Callable[[bytes, np.ndarray], Lacking]:
        """`encode_bytes` for this model and so many bytes: compiled, or as plain Python."""
        arrays = *self.pieces.tables, self.table, self.factors, self._is_word
        model: Any = (*arrays, self.shape.added, self.shape.total, self.shape.strip)
        if not worth_compiling(STEPS_A_BYTE * size):
            return partial(encode_bytes, *model)
        from phrasespace.matrices.ordered.quick import encoder_of

        self._compiled = encoder_of(*model)
        return self._compiled

    @cached_property
    def _is_word(self) -> np.ndarray:
        return self.labels.str.contains(r"[\p{L}\p{N}]").to_numpy()

    def vocabulary(self) -> Sequence[tuple[pl.Series, np.ndarray]]:
        return self._vocabulary

    @cached_property
    def _vocabulary(self) -> Sequence[tuple[pl.Series, np.ndarray]]:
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
