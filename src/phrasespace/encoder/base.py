"""Encoders. Similarity and neighbours are written once, here, for all of them."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import overload

import numpy as np
import polars as pl

from phrasespace.encoder.neighbours import cosines, nearest, unit
from phrasespace.encoder.pairs import PairScorer
from phrasespace.encoder.texts import Gaps, Texts, as_texts, batches
from phrasespace.errors import InputError, UnknownTermError, check_choice, check_range
from phrasespace.files import PathLike, replacing
from phrasespace.storage import write_array
from phrasespace.work import Crew

UNKNOWN_CHOICES = ("nan", "zero", "raise")


@dataclass(frozen=True)
class Embedded:
    """A vector for each text, NaN where there is none, and the words that had to be left out."""

    vectors: np.ndarray
    skipped_rows: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    skipped_words: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))


class Encoder(PairScorer):
    """Anything that gives a text a vector. Two texts are as alike as their vectors' cosine."""

    @abstractmethod
    def embed(self, texts: list[str]) -> Embedded:
        """The vectors of one batch of texts."""

    def vocabulary(self) -> Sequence[tuple[pl.Series, np.ndarray]]:
        """What neighbours are sought among by default: texts and their unit vectors, in parts."""
        raise InputError("This model has no vocabulary to search. Give texts with --among FILE.")

    def own_entries(self, texts: list[str]) -> Sequence[Sequence[int]]:
        """For each text, its rows in the vocabulary, which are not offered as its neighbours."""
        return [()] * len(texts)

    def why_unknown(self, text: str, *, advise: bool = True) -> str | None:
        lacking = np.isnan(self.embed([text]).vectors[0, 0])
        return f"The model has no vector for {text!r:.60}." if lacking else None

    def knows_every_word(self, texts: list[str]) -> np.ndarray:
        return ~np.isin(np.arange(len(texts)), self.embed(texts).skipped_rows)

    def embed_noting(self, texts: list[str], gaps: Gaps) -> np.ndarray:
        embedded = self.embed(texts)
        empty = np.isnan(embedded.vectors[:, 0])
        gaps.note(texts, empty, embedded.skipped_rows, embedded.skipped_words)
        return embedded.vectors

    def encode_batches(
        self, texts: Texts, *, unknown: str = "nan", normalize_embeddings: bool = False
    ) -> Iterator[np.ndarray]:
        """`encode`, a batch at a time, for more texts than fit in memory."""
        check_choice("value for unknown", unknown, UNKNOWN_CHOICES)
        gaps, size = Gaps(), 0
        for batch in batches(texts):
            vectors = self.embed_noting(batch, gaps)
            size = size or vectors.shape[1]
            if size != vectors.shape[1]:
                raise InputError("These texts have vectors of different sizes, so make no array.")
            if gaps.empty and unknown == "raise":
                row = int(np.isnan(vectors[:, 0]).argmax())
                number = gaps.texts - len(batch) + row + 1
                raise UnknownTermError(f"Text {number}: {self.why_unknown(batch[row])}")
            if unknown == "zero":
                vectors[np.isnan(vectors[:, 0])] = 0
                gaps.empty = 0
            yield unit(vectors) if normalize_embeddings else vectors
        gaps.report("got a row of NaN")

    def encode(
        self, texts: Texts, *, unknown: str = "nan", normalize_embeddings: bool = False
    ) -> np.ndarray:
        """A float32 array with a row for each text; for a single string, one vector.

        A text with no known word gets a row of NaN, and the call gives one warning.
        `unknown="zero"` gives zeros instead, and `unknown="raise"` an error.
        """
        parts = list(
            self.encode_batches(texts, unknown=unknown, normalize_embeddings=normalize_embeddings)
        )
        if not parts:
            return self.embed([""]).vectors[:0]
        vectors = parts[0] if len(parts) == 1 else np.concatenate(parts)
        return vectors[0] if isinstance(texts, str) else vectors

    def encode_to(
        self,
        texts: Texts,
        path: PathLike,
        *,
        unknown: str = "nan",
        normalize_embeddings: bool = False,
        progress: bool = False,
    ) -> tuple[int, int]:
        """Stream `encode` into a .npy file, which appears only when whole. Returns its shape."""
        parts = self.encode_batches(
            texts, unknown=unknown, normalize_embeddings=normalize_embeddings
        )
        rows, size = 0, self.encode([]).shape[1]
        with (
            replacing(path) as scratch,
            scratch.open("wb") as file,
            Crew(progress=progress).bar("Encoding", None) as show,
        ):
            # NumPy pads a header so that the number of rows can grow in place.
            write_array(file, (0, size), np.float32, [])
            for part in parts:
                file.write(part.tobytes())
                size = part.shape[1]
                show(rows := rows + len(part))
            file.seek(0)
            write_array(file, (rows, size), np.float32, [])
        return rows, size

    def score_pairs(self, first: Sequence[str], second: Sequence[str], gaps: Gaps) -> np.ndarray:
        scores = [np.empty(0, np.float32)]
        for left, right in zip(batches(first), batches(second), strict=True):
            scores.append(cosines(*np.split(self.embed_noting(left + right, gaps), 2)))
        return np.concatenate(scores)

    def observed(self, terms: Texts) -> np.ndarray:
        """The vector of each word or phrase as a whole; NaN where the model has none of its own."""
        return self.encode(terms)

    def from_words(self, phrases: list[str]) -> np.ndarray:
        """Each phrase's vector from its words alone; NaN where one of them is unknown."""
        words = [phrase.split() or [""] for phrase in phrases]
        vectors = unit(self.embed([word for each in words for word in each]).vectors)
        return np.add.reduceat(vectors, np.cumsum([0, *map(len, words)])[:-1])

    def literality(self, phrases: list[str]) -> np.ndarray:
        """How literal each phrase is, or NaN: the cosine of its own vector with its words'."""
        return cosines(self.observed(phrases), self.from_words(phrases))

    def frequencies(self, terms: list[str]) -> np.ndarray | None:
        """How often each term occurs in the model's corpus, if the model knows."""
        return None

    def phrase_entries(self) -> list[str]:
        """The phrases that have observed vectors in the vocabulary."""
        return []

    @overload
    def similarity(self, first: str, second: str) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def similarity(self, first: Texts | np.ndarray, second: Texts | np.ndarray) -> np.ndarray: ...
    def similarity(
        self, first: Texts | np.ndarray, second: Texts | np.ndarray
    ) -> float | np.ndarray:
        """The cosine of two texts. Lists of texts, or arrays of vectors, give a matrix."""
        if isinstance(first, str) and isinstance(second, str):
            return super().similarity(first, second)
        left, right = (unit(np.atleast_2d(self._as_vectors(side))) for side in (first, second))
        if left.shape[1] != right.shape[1]:
            raise InputError(f"Vectors of {left.shape[1]} and {right.shape[1]} dimensions differ.")
        return left @ right.T

    def _as_vectors(self, given: Texts | np.ndarray) -> np.ndarray:
        items = given if isinstance(given, str | np.ndarray) else list(given)
        if len(items) and not isinstance(items[0], str):
            return np.asarray(items, np.float32)
        return self.encode(items)

    def most_similar(
        self, text: Texts, topn: int | None = 10, *, among: Iterable[str] | None = None
    ) -> pl.DataFrame:
        """text and similarity, nearest first: from the vocabulary, or from the texts in `among`.

        A list of queries is answered at once, with a `query` column in front.
        """
        check_range("topn", topn, 0)
        queries, gaps = list(as_texts(text)), Gaps()
        vectors = self.embed_noting(queries, gaps)
        if gaps.empty:
            raise UnknownTermError(self.why_unknown(gaps.examples[0]))
        if among is None:
            table = nearest(vectors, self.vocabulary(), topn, self.own_entries(queries))
        else:
            parts = (
                (pl.Series(batch), unit(self.embed_noting(batch, gaps))) for batch in batches(among)
            )
            table = nearest(vectors, parts, topn)
        gaps.report("cannot be ranked")
        if isinstance(text, str):
            return table.drop("query")
        return table.with_columns(query=pl.Series(queries, dtype=pl.String).gather(table["query"]))
