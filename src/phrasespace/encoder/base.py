"""Encoders. Similarity and neighbours are written once, here, for all of them."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, overload

import numpy as np
import polars as pl

from phrasespace.encoder.neighbours import cosines, nearest, unit
from phrasespace.encoder.pairs import PairScorer
from phrasespace.encoder.texts import BATCH, Gaps, Texts, as_texts, batches
from phrasespace.errors import InputError, UnknownTermError, check_choice, check_range, require
from phrasespace.files import PathLike, replacing
from phrasespace.storage import write_array
from phrasespace.work import Crew

UNKNOWN_CHOICES = ("nan", "zero", "raise")
GOT_NAN = "got a row of NaN"
# Options of sentence-transformers' `encode` that are accepted at their usual values.
_USUAL = {
    "precision": "float32",
    "output_value": "sentence_embedding",
    **dict.fromkeys(["prompt", "prompt_name", "truncate_dim"]),
}


@dataclass(frozen=True)
class Embedded:
    """A vector for each text, NaN where there is none, and the words that had to be left out."""

    vectors: np.ndarray
    skipped_rows: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    skipped_words: pl.Series | Sequence[str] = ()

    def note(self, texts: list[str], gaps: Gaps) -> None:
        gaps.note(texts, np.isnan(self.vectors[:, 0]), self.skipped_rows, self.skipped_words)


def _is_tensor(given: object) -> bool:
    return type(given).__module__.startswith("torch")


def _like(given: Any, result: np.ndarray) -> Any:
    """Tensors in, a tensor out."""
    return given.new_tensor(result).float() if _is_tensor(given) else result


class Encoder(PairScorer):
    """Anything that gives a text a vector. Two texts are as alike as their vectors' cosine."""

    # The most texts that `embed` is given at a time.
    batch = BATCH
    # The same, where vectors are not kept. A small batch reuses the memory of the one before.
    passing_batch = BATCH
    similarity_fn_name = "cosine"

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

    def knows_every_word(self, texts: Texts) -> np.ndarray:
        texts = list(as_texts(texts))
        return ~np.isin(np.arange(len(texts)), self.embed(texts).skipped_rows)

    def embed_noting(self, texts: list[str], gaps: Gaps) -> np.ndarray:
        embedded = self.embed(texts)
        embedded.note(texts, gaps)
        return embedded.vectors

    def encode_batches(
        self,
        texts: Texts,
        *,
        unknown: str = "nan",
        normalize_embeddings: bool = False,
        most: int = 200_000,
    ) -> Iterator[np.ndarray]:
        """`encode`, up to `most` texts at a time, for more than fit in memory."""
        check_choice("value for unknown", unknown, UNKNOWN_CHOICES)
        check_range("most", most, 1)
        gaps, size = Gaps(), 0
        for batch in batches(texts, min(self.batch, most)):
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
        gaps.report(GOT_NAN)

    def encode(
        self,
        sentences: Texts,
        *,
        unknown: str = "nan",
        normalize_embeddings: bool = False,
        convert_to_tensor: bool = False,
        convert_to_numpy: bool = True,
        show_progress_bar: bool | None = None,
        **tuning: Any,
    ) -> Any:
        """A float32 array with a row for each text; for a single string, one vector.

        A text with no known word gets a row of NaN, and the call gives one warning.
        `unknown="zero"` gives zeros instead, and `unknown="raise"` an error. The other options are
        those of sentence-transformers; `batch_size` and `device` are accepted, and change nothing.
        """
        for name, value in tuning.items():
            if name not in ("batch_size", "device") and value != _USUAL.get(name, ...):
                raise InputError(f"encode does not support {name}={value!r}.")
        parts = self.encode_batches(
            sentences, unknown=unknown, normalize_embeddings=normalize_embeddings, most=self.batch
        )
        total = len(sentences) if isinstance(sentences, list | tuple) else None
        vectors, done = None, 0
        with Crew(progress=bool(show_progress_bar)).bar("Encoding", total) as show:
            if total is None:
                vectors = np.concatenate(found) if (found := list(parts)) else None
            for part in parts:
                if len(part) == total:
                    vectors = part
                    continue
                if vectors is None:
                    vectors = np.empty((total or 0, part.shape[1]), np.float32)
                vectors[done : (done := done + len(part))] = part
                show(done)
        vectors = self.embed([""]).vectors[:0] if vectors is None else vectors
        vectors = vectors[0] if isinstance(sentences, str) else vectors
        if convert_to_tensor or not convert_to_numpy:
            return require("torch", "train").from_numpy(vectors)
        return vectors

    def encode_query(self, sentences: Texts, **options: Any) -> Any:
        """`encode`. sentence-transformers has a name for each side of a search."""
        return self.encode(sentences, **options)

    encode_document = encode_query

    def get_sentence_embedding_dimension(self) -> int:
        return self.encode([]).shape[1]

    get_embedding_dimension = get_sentence_embedding_dimension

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
            texts,
            unknown=unknown,
            normalize_embeddings=normalize_embeddings,
            most=self.passing_batch,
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
                file.write(np.ascontiguousarray(part).data)
                size = part.shape[1]
                show(rows := rows + len(part))
            file.seek(0)
            write_array(file, (rows, size), np.float32, [])
        return rows, size

    def score_pairs(self, first: Sequence[str], second: Sequence[str], gaps: Gaps) -> np.ndarray:
        scores = [np.empty(0, np.float32)]
        for start in range(0, len(first), self.passing_batch):
            part = slice(start, start + self.passing_batch)
            left, right = list(first[part]), list(second[part])
            vectors = self.embed_noting(left + right, gaps)
            scores.append(cosines(vectors[: len(left)], vectors[len(left) :]))
        return np.concatenate(scores)

    def observed(self, terms: Texts) -> np.ndarray:
        """The vector of each word or phrase as a whole; NaN where the model has none of its own."""
        return self.encode(terms)

    def from_words(self, phrases: Texts) -> np.ndarray:
        """Each phrase's vector from its words alone; NaN where one of them is unknown."""
        words = [phrase.split() or [""] for phrase in as_texts(phrases)]
        vectors = unit(self.embed([word for each in words for word in each]).vectors)
        return np.add.reduceat(vectors, np.cumsum([0, *map(len, words)])[:-1])

    def literality(self, phrases: Texts) -> np.ndarray:
        """How literal each phrase is, or NaN: the cosine of its own vector with its words'."""
        phrases = list(as_texts(phrases))
        return cosines(self.observed(phrases), self.from_words(phrases))

    def frequencies(self, terms: Texts) -> np.ndarray | None:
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
        left, right = self._unit_vectors(first, second)
        return _like(first, left @ right.T)

    def similarity_pairwise(self, first: Texts | np.ndarray, second: Texts | np.ndarray) -> Any:
        """The cosine of each text or vector with its counterpart."""
        left, right = self._unit_vectors(first, second)
        if len(left) != len(right):
            raise InputError(f"There are {len(left):,} first texts and {len(right):,} second ones.")
        return _like(first, cosines(left, right))

    def _unit_vectors(self, *sides: Texts | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        left, right = (unit(np.atleast_2d(self._as_vectors(side))) for side in sides)
        if left.shape[1] != right.shape[1]:
            raise InputError(f"Vectors of {left.shape[1]} and {right.shape[1]} dimensions differ.")
        return left, right

    def _as_vectors(self, given: Texts | np.ndarray) -> np.ndarray:
        given = given.numpy(force=True) if _is_tensor(given) else given  # type: ignore[union-attr]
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
            gaps.texts = 0  # The warning counts the texts to rank, and not the queries.
            parts = (
                (pl.Series(batch), unit(self.embed_noting(batch, gaps))) for batch in batches(among)
            )
            table = nearest(vectors, parts, topn)
        gaps.report("cannot be ranked")
        if isinstance(text, str):
            return table.drop("query")
        return table.with_columns(query=pl.Series(queries, dtype=pl.String).gather(table["query"]))
