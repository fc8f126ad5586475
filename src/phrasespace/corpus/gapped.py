"""A verb with its object or particle, whatever stands between: *spilled all the beans*.

These need a parsed corpus. An occurrence is kept as the position of the object or particle, whose
governor is the verb.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from phrasespace.corpus import english
from phrasespace.corpus.candidates import LONGEST, WORD_COLUMNS, Phrases
from phrasespace.corpus.index import Index, Term
from phrasespace.corpus.lexicon import Flag
from phrasespace.corpus.relations import Dependencies
from phrasespace.corpus.vocabulary import commonest
from phrasespace.ragged import Ragged, offsets_of, runs

# In a verb-object phrase as written, these may stand for anything before the object.
_FILLERS = english.DETERMINERS | {"one", "someone", "somebody", "'s"}
_MOST_FILLERS = 2
_NO_FILLER = -1


class Gapped:
    def __init__(self, index: Index) -> None:
        self.index, self.links = index, Dependencies(index)

    @staticmethod
    def possible(index: Index) -> bool:
        return "relation" in index.annotations

    def _verbs_of(self, positions: np.ndarray) -> np.ndarray:
        """The verb whose object or particle stands at each position, or -1."""
        index, roles, number = (
            self.index,
            self.links.token_roles[positions],
            self.links.roles.number,
        )
        above = index.words_at(positions + self.links.governors[positions])
        is_object = (roles == number("object")) & index.has(index.words_at(positions), Flag.CONTENT)
        bound = (is_object | (roles == number("particle"))) & index.has(above, Flag.CONTENT)
        return np.where(bound, index.verbs[above], -1)

    @cached_property
    def _fillers(self) -> np.ndarray:
        if self.index.language != "en":
            return self.index.with_flag(Flag.STOP)
        return self.index.words["word"].is_in(list(_FILLERS)).arg_true().to_numpy()

    def _is_filler(self, words: np.ndarray) -> np.ndarray:
        return np.isin(words, self._fillers)

    def read(self, term: Term) -> Term:
        """The term with gaps allowed, if it is such a phrase and they lose it no occurrences."""
        words = term.words
        if words is None or not 2 <= len(words) <= 2 + _MOST_FILLERS or words.min() < 0:
            return term
        verb = self.index.verbs[words[0]]
        positions = self.index.sift(words[-1:], lambda at: self._verbs_of(at) == verb).values
        if len(positions) < max(len(term.positions), 1) or not self._is_filler(words[1:-1]).all():
            return term
        return replace(term, positions=positions, governors=self.links.governors)

    def candidates(self, last_words: np.ndarray, min_count: int) -> Iterator[Phrases]:
        """The frequent pairs that end in some words, each with the fillers that it usually has."""
        found = self.index.sift(last_words, lambda at: self._verbs_of(at) >= 0)
        keys = self._verbs_of(found.values).astype(np.int64) << 32 | last_words[found.rows]
        order = np.argsort(keys, kind="stable")
        keys, counts = runs(keys[order])
        pairs = Ragged(found.values[order], offsets_of(counts))
        keys, pairs = keys[counts >= min_count], pairs.take(np.flatnonzero(counts >= min_count))
        fillers = self._usual_fillers(pairs)
        for number in range(_MOST_FILLERS + 1):
            if len(rows := np.flatnonzero((fillers != _NO_FILLER).sum(axis=1) == number)):
                words = [keys[rows] >> 32, fillers[rows, :number], keys[rows] & 0xFFFFFFFF]
                yield Phrases(np.column_stack(words), pairs.take(rows), self.links.governors)

    def merge(self, contiguous: pl.DataFrame, gapped: pl.DataFrame) -> pl.DataFrame:
        """One table, in which a pair with gaps stands for the forms that `read` gives it.

        The tables may be any part of the phrases that has all those with the same last words.
        """

        def pairs(table: pl.DataFrame) -> pl.DataFrame:
            words = table.select(WORD_COLUMNS).to_numpy()
            last = (words >= 0).sum(axis=1) - 1
            outside = (np.arange(LONGEST) == 0) | (np.arange(LONGEST) >= last[:, None])
            verbs = self.index.verbs[words[:, 0]].astype(np.int64)
            keys = verbs << 32 | words[np.arange(len(words)), last]
            return table.with_columns(
                pair=np.where((outside | self._is_filler(words)).all(1), keys, -1)
            )

        gapped = pairs(gapped)
        counts = gapped.select("pair", with_gaps="count")
        kept = pairs(contiguous).join(counts, "pair", "left", maintain_order="left")
        kept = kept.filter(pl.col("count") > pl.col("with_gaps").fill_null(0)).drop("with_gaps")
        gapped = gapped.join(kept, WORD_COLUMNS, "anti", maintain_order="left")
        return pl.concat([kept, gapped], how="diagonal").drop("pair")

    def _usual_fillers(self, pairs: Ragged) -> np.ndarray:
        gaps, slots = -self.links.governors[pairs.values] - 1, np.arange(_MOST_FILLERS)
        words = self.index.words_at((pairs.values - gaps)[:, None] + slots)
        inside = slots < gaps[:, None]
        plain = (gaps >= 0) & (gaps <= _MOST_FILLERS) & (self._is_filler(words) | ~inside).all(1)
        first, second = np.where(inside, words.astype(np.int64) + 1, 0).T
        table = pl.DataFrame({"row": pairs.rows, "both": first << 32 | second}).filter(plain)
        usual, both = (
            commonest(table.with_columns(count=1), "row", "both"),
            np.zeros(len(pairs), np.int64),
        )
        both[usual["row"].to_numpy()] = usual["both"].to_numpy()
        return np.column_stack([both >> 32, both & 0xFFFFFFFF]) - 1


def look_up(index: Index, texts: list[str]) -> list[Term]:
    """`Index.look_up`, with gaps where the corpus allows them."""
    terms = index.look_up(texts)
    return list(map(Gapped(index).read, terms)) if Gapped.possible(index) else terms


def known_term(index: Index, text: str) -> Term:
    term = index.known_term(text)
    return Gapped(index).read(term) if Gapped.possible(index) else term
