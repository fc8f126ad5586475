"""Concordance lines: each occurrence, with the text on either side and its source."""

import numpy as np
import polars as pl

from phrasespace.corpus import tokens
from phrasespace.corpus.index import Index
from phrasespace.errors import check_range
from phrasespace.ragged import Ragged

SORTS = ("source", "left", "right", "match", "literality")
_SORT_DEPTH = 3
_LINES_AT_ONCE = 50_000


def draw(occurrences: int, sample: int | None, seed: int) -> np.ndarray:
    """Which of so many occurrences are in a random sample."""
    check_range("sample", sample, 1)
    check_range("seed", seed, 0)
    chosen = np.full(occurrences, sample is None or sample >= occurrences)
    if not chosen.all():
        chosen[np.random.default_rng(seed).choice(occurrences, sample, replace=False)] = True
    return chosen


def order(
    index: Index, starts: np.ndarray, lengths: np.ndarray, sort: str, top: int | None
) -> np.ndarray:
    """The first rows in alphabetical or source order. `left` reads outward from the match."""
    rows = np.arange(len(starts))
    if sort == "source" or len(rows) == 0 or top == 0:
        return rows[:top]
    origins, offsets = {
        "left": (starts, range(-1, -1 - _SORT_DEPTH, -1)),
        "right": (starts + lengths, range(_SORT_DEPTH)),
        "match": (starts, range(lengths.max())),
    }[sort]
    keys: list[np.ndarray] = []
    for offset in offsets:
        key = _alphabetical(index, index.forms_at(origins[rows] + offset), cased=sort == "match")
        keys.append(key * (offset < lengths[rows]) if sort == "match" else key)
        if len(keys) == 1 and top is not None and top < len(rows):
            within = keys[0] <= np.partition(keys[0], top - 1)[top - 1]
            rows, keys = rows[within], [keys[0][within]]
    return rows[np.lexsort(keys[::-1])[:top]]


def _alphabetical(index: Index, forms: np.ndarray, *, cased: bool) -> np.ndarray:
    """A rank for each form: words in order, and then punctuation."""
    used = np.flatnonzero(np.bincount(forms))
    written = index.forms.gather("text", used)
    texts = tokens.bare(written) if cased else tokens.bare(written).str.to_lowercase()
    ranks = np.zeros(used[-1] + 1, np.uint32)
    ranks[used] = texts.rank("dense").to_numpy() + len(used) * ~tokens.is_word(written)
    return ranks.take(forms)


def lines(
    index: Index, positions: np.ndarray, lengths: int | np.ndarray, width: int = 12
) -> pl.DataFrame:
    """left, match, right, source. Each side has up to `width` tokens of the same document."""
    check_range("width", width, 0, 1000)
    spans = np.column_stack([positions, positions + lengths])
    parts = np.array_split(spans, len(spans) // _LINES_AT_ONCE + 1)
    return pl.concat(_lines(index, part[:, 0], part[:, 1], width) for part in parts)


def _lines(index: Index, positions: np.ndarray, ends: np.ndarray, width: int) -> pl.DataFrame:
    edges, documents = index.document_starts, index.document_at(positions)
    first = np.maximum(positions - width, edges[documents])
    following = edges.take(documents + 1, mode="clip")
    stop = np.minimum(ends + width, np.where(following > positions, following, len(index.tokens)))
    cuts = np.array([first, positions, ends, stop])
    texts = index.text(Ragged.ranges(cuts[:-1].ravel(), np.diff(cuts, axis=0).ravel()))
    left, match, right = (texts.slice(n * len(positions), len(positions)) for n in range(3))
    source = index.source_at(positions)
    return pl.DataFrame(
        {"left": left, "match": tokens.bare(match), "right": right, "source": source}
    )
