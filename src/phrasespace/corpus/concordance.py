"""Concordance lines: each occurrence, with the text on either side and its source."""

import numpy as np
import polars as pl

from phrasespace.corpus import tokens
from phrasespace.corpus.index import Index
from phrasespace.errors import check_choice, check_range
from phrasespace.ragged import Ragged

SORTS = ("source", "left", "right", "match")
_SORT_DEPTH = 3
_LINES_AT_ONCE = 100_000


def choose(
    index: Index,
    positions: np.ndarray,
    length: int,
    *,
    sort: str = "source",
    sample: int | None = None,
    seed: int = 0,
    top: int | None = None,
) -> np.ndarray:
    """Sample the occurrences, then sort them. `left` reads outward from the match."""
    check_choice("sort", sort, SORTS)
    check_range("sample", sample, 1)
    check_range("seed", seed, 0)
    if sample is not None and sample < len(positions):
        positions = np.sort(np.random.default_rng(seed).choice(positions, sample, replace=False))
    if sort == "source" or len(positions) == 0 or top == 0:
        return positions[:top]
    offsets = {
        "left": range(-1, -1 - _SORT_DEPTH, -1),
        "right": range(length, length + _SORT_DEPTH),
        "match": range(length),
    }[sort]
    keys: list[np.ndarray] = []
    for offset in offsets:
        keys.append(_alphabetical(index, index.forms_at(positions + offset), cased=sort == "match"))
        if len(keys) == 1 and top is not None and top < len(positions):
            within = keys[0] <= np.partition(keys[0], top - 1)[top - 1]
            positions, keys = positions[within], [keys[0][within]]
    return positions[np.lexsort(keys[::-1])[:top]]


def _alphabetical(index: Index, forms: np.ndarray, *, cased: bool) -> np.ndarray:
    """A rank for each form: words in order, and then punctuation."""
    used = np.flatnonzero(np.bincount(forms))
    written = index.forms["text"].gather(used)
    texts = tokens.bare(written) if cased else tokens.bare(written).str.to_lowercase()
    ranks = np.zeros(used[-1] + 1, np.uint32)
    ranks[used] = texts.rank("dense").to_numpy() + len(used) * ~tokens.is_word(written)
    return ranks.take(forms)


def lines(index: Index, positions: np.ndarray, length: int, width: int = 12) -> pl.DataFrame:
    """left, match, right, source. Each side has up to `width` tokens of the same document."""
    check_range("width", width, 0, 1000)
    parts = np.array_split(positions, len(positions) // _LINES_AT_ONCE + 1)
    return pl.concat(_lines(index, part, length, width) for part in parts)


def _lines(index: Index, positions: np.ndarray, length: int, width: int) -> pl.DataFrame:
    edges = np.append(index.document_starts, len(index.tokens))
    documents, ends = index.document_at(positions), positions + length
    first = np.maximum(positions - width, edges[documents])
    stop = np.minimum(ends + width, edges[documents + 1])
    return pl.DataFrame(
        {
            "left": index.text(Ragged.ranges(first, positions - first)),
            "match": tokens.bare(index.text(Ragged.ranges(positions, ends - positions))),
            "right": index.text(Ragged.ranges(ends, stop - ends)),
            "source": index.source_at(positions),
        }
    )
