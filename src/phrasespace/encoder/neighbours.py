"""Nearest neighbours by cosine, in blocks, so that memory does not grow with the vocabulary."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from phrasespace.ragged import Ragged

_SCORES_AT_ONCE = 8_000_000


def unit(vectors: np.ndarray) -> np.ndarray:
    """Rows scaled to length 1. A row of zeros stays one."""
    return vectors / _lengths(vectors)[..., None]


def _lengths(vectors: np.ndarray) -> np.ndarray:
    """With 1 in place of 0."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return lengths + (lengths == 0)


def cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The cosine of each row with its counterpart."""
    products = np.einsum("ij,ij->i", first, second) / _lengths(first) / _lengths(second)
    return np.minimum(np.maximum(products, -1), 1)


def nearest(
    queries: np.ndarray,
    parts: Iterable[tuple[pl.Series, np.ndarray]],
    topn: int | None,
    barred: Sequence[Sequence[int]] = (),
) -> pl.DataFrame:
    """query (a row number), text and similarity: each query's best among parts of unit vectors.

    `barred` has, for each query, rows to pass over, counted through all the parts. A row of
    zeros or NaN is never a neighbour.
    """
    queries = unit(queries)
    bars = Ragged.of([np.asarray(rows, np.int64) for rows in barred])
    best: list[_Found] = []
    # The score to beat. Once each query has `topn`, few later rows get past it.
    floor = np.full((len(queries), 1), -np.inf, np.float32)
    start, step = 0, max(_SCORES_AT_ONCE // max(len(queries), 100), 2 * (topn or 1))
    for texts, vectors in parts:
        for first in range(0, len(vectors), step):
            block = vectors[first : first + step]
            scores = queries @ block.T
            maybe_empty = np.flatnonzero(scores[:1].ravel() == 0)
            scores[:, maybe_empty[~block[maybe_empty].any(axis=1)]] = np.nan
            here = (bars.values >= start) & (bars.values < start + len(block))
            scores[bars.rows[here], bars.values[here] - start] = np.nan
            start += len(block)
            if topn and topn < len(block) and np.isinf(floor).any():
                floor = np.fmax(floor, -np.partition(-scores, topn - 1)[:, topn - 1 : topn])
            rows, columns = np.divmod(np.flatnonzero(scores >= floor), len(block))
            best.append(_Found(rows, texts.gather(columns + first), scores[rows, columns]))
            if topn is not None:
                best = [found := _ranked(best, topn)]
                last = np.flatnonzero(_places(found.query) == topn - 1)
                floor[found.query[last], 0] = found.similarity[last]
    if not best:
        return pl.DataFrame(schema={"query": pl.Int64, "text": pl.String, "similarity": pl.Float64})
    found = best[0] if topn is not None else _ranked(best, None)
    similarity = found.similarity.astype(np.float64).clip(-1, 1)
    return pl.DataFrame({"query": found.query, "text": found.text, "similarity": similarity})


class _Found(NamedTuple):
    query: np.ndarray
    text: pl.Series
    similarity: np.ndarray


def _places(queries: np.ndarray) -> np.ndarray:
    """Each row's place among those of its query, where the queries are in order."""
    return np.arange(len(queries)) - np.searchsorted(queries, queries)


def _ranked(parts: list[_Found], topn: int | None) -> _Found:
    """Each query's best, in order. Equal scores keep the order that they came in."""
    queries, texts, scores = zip(*parts, strict=True)
    query, score = np.concatenate(queries), np.concatenate(scores)
    order = np.lexsort((-score, query))
    if topn is not None:
        order = order[_places(query[order]) < topn]
    return _Found(query[order], pl.concat(texts).gather(order), score[order])
