"""Looking up the words of a text in a space's vocabulary."""

from functools import cached_property

import numpy as np
import polars as pl

from phrasespace.corpus import normalising, tokens
from phrasespace.ragged import Ragged, offsets_of
from phrasespace.storage import Folder

UNKNOWN = -1


class Lexicon:
    """The words of a corpus, and the normalisation that they were made with."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.language: str = folder.manifest["settings"]["language"]
        self.lemmas: str = folder.manifest["settings"]["lemmas"]

    @cached_property
    def words(self) -> pl.DataFrame:
        """A row for each word id: word, written (its commonest spelling), capitalised, pos."""
        return self._folder.table("words").rechunk()

    @cached_property
    def _spellings(self) -> tuple[pl.Series, np.ndarray]:
        table = self._folder.table("spellings").rechunk()
        return table["spelling"], table["word"].to_numpy()

    def _rows(self, spellings: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """Where each spelling's rows start and stop in the sorted table of spellings."""
        known = self._spellings[0]
        first, stop = (
            known.search_sorted(spellings, side).to_numpy().astype(np.int64)
            for side in ("left", "right")
        )
        return first, stop

    def readings(self, spellings: pl.Series) -> Ragged:
        """The words that each spelling stands for in the corpus, commonest first.

        Only a lemmatised corpus has more than one: *saw* is a form of *see*, and a tool.
        A spelling that the corpus lacks is looked up by its lemma.
        """
        first, stop = self._rows(spellings)
        words = self._spellings[1]
        missing = np.flatnonzero(first == stop)
        if len(missing) == 0:
            rows = Ragged.ranges(first, stop - first)
            return Ragged(words[rows.values], rows.offsets)
        lemmas = spellings.gather(missing)
        if self.lemmas != "none":
            lemmas = normalising.lemmatise(lemmas, self.language)
        by_lemma = self._word_ids(lemmas)
        first[missing] = len(words) + np.arange(len(missing))
        stop[missing] = first[missing] + (by_lemma != UNKNOWN)
        rows = Ragged.ranges(first, stop - first)
        return Ragged(np.concatenate([words, by_lemma])[rows.values], rows.offsets)

    def _word_ids(self, lemmas: pl.Series) -> np.ndarray:
        words = self.words["word"]
        ids = words.is_in(lemmas.implode()).arg_true().cast(pl.Int32)
        return lemmas.replace_strict(words.gather(ids), ids, default=UNKNOWN).to_numpy()

    def split(self, texts: pl.Series) -> tuple[Ragged, pl.Series]:
        """Each text's words, as ids into the distinct spellings. Punctuation is left out."""
        flat, sizes = tokens.tokenise(texts, self.language)
        ids, forms = tokens.number(flat)
        spellings = tokens.fold(forms)
        is_word = spellings.is_not_null().to_numpy()
        renumbered = Ragged((np.cumsum(is_word) - 1)[ids], offsets_of(sizes))
        return renumbered.keep(is_word[ids]), spellings.drop_nulls()

    def word_ids(self, texts: pl.Series) -> Ragged:
        """Each text's words by id, with UNKNOWN for one that the corpus lacks."""
        split, spellings = self.split(texts)
        readings = self.readings(spellings)
        commonest = np.append(readings.values, UNKNOWN)[readings.offsets[:-1]]
        return Ragged(np.where(readings.sizes, commonest, UNKNOWN)[split.values], split.offsets)

    def suggestions(self, spelling: str, among: int = 50_000) -> list[str]:
        """Common words that are spelt nearly the same."""
        from difflib import get_close_matches

        words = self.words["word"].head(among)
        near = (words.str.len_chars().cast(pl.Int64) - len(spelling)).abs() <= 1
        return get_close_matches(spelling, words.filter(near).to_list(), cutoff=0.8)
