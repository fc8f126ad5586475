"""Nearest neighbours by cosine, in blocks, so that memory does not grow with the vocabulary."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from phrasespace.ragged import Ragged

_SCORES_AT_ONCE = 8_000_000


def unit(vectors: np.ndarray) -> np.ndarray:
    """Rows scaled to length 1. A row of zeros stays one."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    return vectors / np.where(lengths == 0, 1, lengths)


def cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The cosine of each row with its counterpart."""
    return np.clip(np.einsum("ij,ij->i", unit(first), unit(second)), -1, 1)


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
    best: list[pl.DataFrame] = []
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
            found = {"text": texts.gather(columns + first), "similarity": scores[rows, columns]}
            best.append(pl.DataFrame({"query": rows, **found}))
            if topn is not None:
                place = pl.int_range(pl.len()).over("query")
                best = [_ranked(best).filter(place < topn)]
                last = best[0].filter(place == topn - 1)
                floor[last["query"].to_numpy(), 0] = last["similarity"].to_numpy()
    if not best:
        return pl.DataFrame(schema={"query": pl.Int64, "text": pl.String, "similarity": pl.Float64})
    return _ranked(best).with_columns(pl.col("similarity").cast(pl.Float64).clip(-1, 1))


def _ranked(tables: list[pl.DataFrame]) -> pl.DataFrame:
    table = pl.concat(tables)
    return table.sort("query", "similarity", descending=[False, True], maintain_order=True)
