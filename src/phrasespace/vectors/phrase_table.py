"""Finding the texts that are known phrases, by their word ids."""

import numpy as np
import polars as pl

from phrasespace.corpus.candidates import LONGEST, WORD_COLUMNS
from phrasespace.corpus.lexicon import Lexicon
from phrasespace.ragged import Ragged
from phrasespace.vectors.words import NO_ROW


def _keys(words: np.ndarray) -> np.ndarray:
    """Rows of word ids as single values that sort as the rows do."""
    padded = np.zeros((len(words), LONGEST), ">u4")
    padded[:, : words.shape[1]] = words + 1
    return padded.view(f"S{4 * LONGEST}").ravel()


class PhraseTable:
    """A table with the columns word_1 to word_4, sorted by them."""

    def __init__(self, table: pl.DataFrame, lexicon: Lexicon) -> None:
        self.table, self.lexicon = table, lexicon
        self.words = table.select(WORD_COLUMNS).to_numpy()
        self._keys = _keys(self.words)

    def rows(self, words: np.ndarray) -> np.ndarray:
        """The row of each phrase, given as a row of word ids, or NO_ROW."""
        keys = _keys(self.lexicon.canonical(words))
        rows = np.searchsorted(self._keys, keys)
        return np.where(np.searchsorted(self._keys, keys, side="right") > rows, rows, NO_ROW)

    def plain_pairs(self, counts: np.ndarray) -> list[str]:
        """Two-word phrases by falling count, with names last.

        One that starts with a verb is left out: its forms have one observed vector between them.
        """
        first, second, third = self.words.T[:3]
        table = pl.DataFrame({"phrase": self.table["phrase"], "count": counts})
        table = table.filter((third < 0) & ~self.lexicon.is_verb(first, second))
        lower = pl.col("phrase") == pl.col("phrase").str.to_lowercase()
        return table.sort(lower, "count", descending=True, maintain_order=True)["phrase"].to_list()

    def rows_of_texts(self, texts: Ragged, whole: np.ndarray) -> np.ndarray:
        """The same for texts as lists of word ids. Only the `whole` ones can be phrases."""
        short = np.flatnonzero(whole & (texts.sizes >= 2) & (texts.sizes <= LONGEST))
        slots, rows = np.arange(LONGEST), np.full(len(texts), NO_ROW)
        words = texts.values[np.minimum(texts.offsets[short, None] + slots, len(texts.values) - 1)]
        rows[short] = self.rows(np.where(slots < texts.sizes[short, None], words, -1))
        return rows


def phrase_keys(phrases: pl.Series) -> pl.Series:
    """Phrases as other tools write them: red_tape."""
    return phrases.str.to_lowercase().str.replace_all(r"[\s\-‐‑]+", "_")
