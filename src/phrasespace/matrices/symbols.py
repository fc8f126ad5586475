"""How a matrix model cuts a text into its symbols."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np
import polars as pl

from phrasespace.corpus import tokens
from phrasespace.errors import InputError, check_choice
from phrasespace.ragged import Ragged, offsets_of

# "words" keeps what carries sentiment: n't, marks, hashtags and emoticons.
_PATTERNS = {
    "words": r"n't\b|'(?:s|re|ve|ll|m|d)\b|[:;=]-?(?:[()]|[dp]\b)|<3|#?\w+|\.{2,}|--+|[^\s\-]",
    "spaces": r"\S+",
    "characters": r"(?s).",
}


def check_splitting(splitting: str) -> None:
    check_choice("way to split text", splitting, _PATTERNS)


def split(texts: Sequence[str], splitting: str) -> tuple[Ragged, pl.Series]:
    """Each text's symbols, as ids into the distinct ones. Only "words" changes their case."""
    text = pl.col("text")
    if splitting == "words":
        text = text.str.to_lowercase().str.replace_many(
            ["n't", "n’t", "’"], [" n't", " n't", "'"], leftmost=True
        )
    # The streaming engine shares the texts among the cores.
    query = (
        tokens.series(texts)
        .to_frame("text")
        .lazy()
        .select(text.str.extract_all(_PATTERNS[splitting]))
    )
    lists = query.collect(engine="streaming").to_series()
    ids, distinct = tokens.number(lists.explode(empty_as_null=False))
    if splitting == "words":
        distinct = distinct.str.normalize("NFKC")
    return Ragged(ids.astype(np.int64), offsets_of(lists.list.len().to_numpy())), distinct


def texts_and_scores(scored: Iterable[Any]) -> tuple[list[Any], list[Any]]:
    """The two columns of a dict or of pairs, which are read once."""
    if isinstance(scored, str):
        raise InputError(
            f"Pairs of a text and its score are needed, not the string {scored!r:.40}."
        )
    rows = list(scored.items() if isinstance(scored, Mapping) else scored)
    for number, row in enumerate(rows, 1):
        if isinstance(row, str) or not hasattr(row, "__len__") or len(row) < 2:
            raise InputError(f"Row {number} is not a text and its score but {row!r:.40}.")
    return [row[0] for row in rows], [row[1] for row in rows]


class Alphabet:
    """Distinct symbols, and the row of each."""

    def __init__(self, symbols: Sequence[str]) -> None:
        self.symbols = list(symbols)
        self.rows = {symbol: row for row, symbol in enumerate(self.symbols)}

    def __len__(self) -> int:
        return len(self.symbols)

    def find(self, symbols: pl.Series) -> np.ndarray:
        """Each symbol's row, or -1."""
        return np.fromiter(map(self.rows.get, symbols.to_list(), repeat(-1)), np.int64)
