"""Encoders and pair scorers. Similarity and neighbours are written once, here, for all of them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import overload

import numpy as np
import polars as pl

from phrasespace.errors import (
    InputError,
    UnknownTermError,
    check_choice,
    check_range,
    counted,
    some,
    warn,
)
from phrasespace.files import PathLike, replacing
from phrasespace.storage import write_array
from phrasespace.work import Crew

UNKNOWN_CHOICES = ("nan", "zero", "raise")
BATCH = 20_000
_SCORES_AT_ONCE = 30_000_000

Texts = str | Iterable[str]


def unit(vectors: np.ndarray) -> np.ndarray:
    """Rows scaled to length 1. A row of zeros stays one."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    return vectors / np.where(lengths == 0, 1, lengths)


def as_texts(texts: Texts) -> Iterator[str]:
    for number, text in enumerate([texts] if isinstance(texts, str) else texts, 1):
        if not isinstance(text, str):
            raise InputError(f"Text {number} is not a string but {text!r:.40}.")
        yield text


def batches(texts: Texts) -> Iterator[list[str]]:
    stream = as_texts(texts)
    while batch := list(islice(stream, BATCH)):
        yield batch


@dataclass
class Gaps:
    """What a model lacked during one call, gathered for a single warning."""

    texts: int = 0
    empty: int = 0
    partial: int = 0
    examples: list[str] = field(default_factory=list)
    words: dict[str, None] = field(default_factory=dict)

    def report(self, outcome: str = "") -> None:
        parts = []
        if self.empty:
            parts.append(
                f"{self.empty:,} of {counted(self.texts, 'text')} had no known word, and "
                f"{outcome} ({', '.join(f'{text!r:.40}' for text in self.examples)})."
            )
        if self.partial:
            parts.append(
                f"Unknown words were left out of {counted(self.partial, 'text')}: "
                f"{some(f'{word!r:.40}' for word in islice(self.words, 3))}"
                f"{' and more' * (len(self.words) > 3)}."
            )
        if parts:
            warn(" ".join(parts))


@dataclass(frozen=True)
class Embedded:
    """A vector for each text, NaN where there is none, and the words that had to be left out."""

    vectors: np.ndarray
    skipped_rows: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    skipped_words: Sequence[str] | pl.Series = ()


class PairScorer(ABC):
    """Anything that says how alike two texts are."""

    @abstractmethod
    def score_pairs(self, first: Sequence[str], second: Sequence[str], gaps: Gaps) -> np.ndarray:
        """A score for each pair, or NaN. What was lacking is added to `gaps`."""

    def why_unknown(self, text: str, *, advise: bool = True) -> str | None:
        """Why the model can say nothing about a text, as a sentence; None if it can.

        `advise` allows the slow search for a better spelling.
        """
        return None

    def compare(self, pairs: Iterable[Sequence[str]]) -> pl.DataFrame:
        """text_1, text_2, similarity and reason, with a row for each pair, in order."""
        rows = list(pairs)
        for number, pair in enumerate(rows, 1):
            if isinstance(pair, str) or len(pair) != 2:
                raise InputError(f"Pair {number} is not two texts but {pair!r:.60}.")
        first, second = (list(as_texts(pair[side] for pair in rows)) for side in (0, 1))
        gaps = Gaps()
        scores = self.score_pairs(first, second, gaps).astype(float)
        gaps.empty = 0  # The table gives each of those its reason.
        gaps.report()
        reasons: list[str | None] = [None] * len(rows)
        for row in np.flatnonzero(np.isnan(scores)):
            reasons[row] = self._why_unscored(first[row], second[row], advise=len(rows) == 1)
        table = {"text_1": first, "text_2": second, "similarity": scores, "reason": reasons}
        texts = dict.fromkeys(["text_1", "text_2", "reason"], pl.String)
        return pl.DataFrame(table, schema_overrides=texts).fill_nan(None)

    def _why_unscored(self, first: str, second: str, *, advise: bool = True) -> str:
        reasons = (self.why_unknown(text, advise=advise) for text in (first, second))
        return next(filter(None, reasons), "The model has no score for this pair.")

    def pair_similarity(self, first: str, second: str) -> float:
        gaps = Gaps()
        score = float(self.score_pairs([first], [second], gaps)[0])
        if np.isnan(score):
            raise UnknownTermError(self._why_unscored(first, second))
        gaps.report()
        return score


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

    def embed_noting(self, texts: list[str], gaps: Gaps) -> np.ndarray:
        embedded = self.embed(texts)
        empty = np.isnan(embedded.vectors[:, 0])
        gaps.texts += len(texts)
        gaps.empty += int(empty.sum())
        gaps.examples += [texts[row] for row in np.flatnonzero(empty)[: 3 - len(gaps.examples)]]
        kept = np.flatnonzero(~empty[embedded.skipped_rows])
        gaps.partial += len(np.unique(embedded.skipped_rows[kept]))
        if len(gaps.words) <= 3:
            gaps.words |= dict.fromkeys(embedded.skipped_words[int(i)] for i in kept[:100])
        return embedded.vectors

    def encode_batches(
        self, texts: Texts, *, unknown: str = "nan", normalize_embeddings: bool = False
    ) -> Iterator[np.ndarray]:
        """`encode`, a batch at a time, for more texts than fit in memory."""
        check_choice("value for unknown", unknown, UNKNOWN_CHOICES)
        gaps = Gaps()
        for batch in batches(texts):
            vectors = self.embed_noting(batch, gaps)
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
                show(rows := rows + len(part))
            file.seek(0)
            write_array(file, (rows, size), np.float32, [])
        return rows, size

    def score_pairs(self, first: Sequence[str], second: Sequence[str], gaps: Gaps) -> np.ndarray:
        scores = [np.empty(0, np.float32)]
        for left, right in zip(batches(first), batches(second), strict=True):
            vectors = unit(self.embed_noting(left + right, gaps))
            scores.append(np.einsum("ij,ij->i", vectors[: len(left)], vectors[len(left) :]))
        return np.clip(np.concatenate(scores), -1, 1)

    @overload
    def similarity(self, first: str, second: str) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def similarity(self, first: Texts | np.ndarray, second: Texts | np.ndarray) -> np.ndarray: ...
    def similarity(
        self, first: Texts | np.ndarray, second: Texts | np.ndarray
    ) -> float | np.ndarray:
        """The cosine of two texts. Lists of texts, or arrays of vectors, give a matrix."""
        if isinstance(first, str) and isinstance(second, str):
            return self.pair_similarity(first, second)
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


def nearest(
    queries: np.ndarray,
    parts: Iterable[tuple[pl.Series, np.ndarray]],
    topn: int | None,
    barred: Sequence[Sequence[int]] = (),
) -> pl.DataFrame:
    """query (a row number), text and similarity: each query's best among parts of unit vectors.

    `barred` has, for each query, rows to pass over, counted through all the parts.
    """
    queries = unit(queries)
    bars = np.array([(q, row) for q, rows in enumerate(barred) for row in rows], int).reshape(-1, 2)
    schema = {"query": pl.Int64, "text": pl.String, "similarity": pl.Float32}
    best = pl.DataFrame(schema=schema)
    # The score to beat. Once each query has `topn`, few later rows get past it.
    floor = np.full((len(queries), 1), -np.inf, np.float32)
    start, step = 0, max(_SCORES_AT_ONCE // max(len(queries), 1_000), 1)
    for texts, vectors in parts:
        for first in range(0, len(vectors), step):
            scores = queries @ vectors[first : first + step].T
            here = bars[(bars[:, 1] >= start) & (bars[:, 1] < start + scores.shape[1])]
            scores[here[:, 0], here[:, 1] - start] = np.nan
            start += scores.shape[1]
            scores[:, ~vectors[first : first + step, :8].any(axis=1)] = np.nan
            if topn and topn < scores.shape[1] and np.isinf(floor).any():
                floor = np.fmax(floor, -np.partition(-scores, topn - 1)[:, topn - 1 : topn])
            rows, columns = np.divmod(np.flatnonzero(scores >= floor), scores.shape[1])
            found = [rows, texts.gather(columns + first), np.minimum(scores[rows, columns], 1)]
            best = pl.concat([best, pl.DataFrame(dict(zip(schema, found, strict=True)))])
            if topn is not None:
                best = _ranked(best).filter(pl.int_range(pl.len()).over("query") < topn)
                full = best.filter(pl.int_range(pl.len()).over("query") == topn - 1)
                floor[full["query"].to_numpy(), 0] = full["similarity"].to_numpy()
    return _ranked(best).cast({"similarity": pl.Float64})


def _ranked(table: pl.DataFrame) -> pl.DataFrame:
    return table.sort("query", "similarity", descending=[False, True], maintain_order=True)
