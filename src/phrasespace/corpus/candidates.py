"""Phrase candidates: every sequence of two to four words that is frequent enough.

A candidate begins and ends with a content word, or is a word and a particle (*give up*), and has
no punctuation inside. Counting goes by first word, so each block of first words is exact alone.
A block of very common words is shared out by the second word.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from phrasespace.corpus.index import Index, Term
from phrasespace.corpus.lexicon import Flag
from phrasespace.ragged import Ragged, offsets_of, runs
from phrasespace.work import blocks

LONGEST = 4
WORD_COLUMNS = [f"word_{slot}" for slot in range(1, LONGEST + 1)]
_OCCURRENCES_AT_ONCE = 1_500_000


@dataclass(frozen=True)
class Phrases:
    """Phrases of one length: a row of word ids for each, and the positions where it starts.

    With `governors` they have gaps, and the positions are those of their last words.
    """

    words: np.ndarray
    occurrences: Ragged
    governors: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.words)

    @property
    def length(self) -> int:
        return self.words.shape[1]

    def take(self, rows: np.ndarray, most: int | None = None) -> "Phrases":
        return Phrases(self.words[rows], self.occurrences.take(rows, most), self.governors)

    def thin(self, most: int) -> "Phrases":
        return self.take(np.arange(len(self)), most)

    def keep(self, mask: np.ndarray) -> "Phrases":
        """The same phrases, with only the occurrences where `mask` holds."""
        return Phrases(self.words, self.occurrences.keep(mask), self.governors)

    def table(self) -> pl.DataFrame:
        """The word ids, padded with -1, and the counts."""
        words = np.pad(self.words, [(0, 0), (0, LONGEST - self.length)], constant_values=-1)
        table = pl.DataFrame(words.astype(np.int32), WORD_COLUMNS, orient="row")
        return table.with_columns(count=self.occurrences.sizes)

    def at(self, slot: int) -> np.ndarray:
        """Where one word of each occurrence is. In a gap, the verb stands in for it."""
        positions = self.occurrences.values
        if self.governors is None:
            return positions + slot
        return positions if slot == self.length - 1 else positions + self.governors[positions]

    def spans(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each occurrence starts, and how many tokens it covers."""
        first, last = self.at(0), self.at(self.length - 1)
        return np.minimum(first, last), np.abs(last - first) + 1


def phrases_of(terms: Sequence[Term]) -> Iterator[tuple[list[int], Phrases]]:
    """The terms that occur, grouped by length, each group with its positions in `terms`."""
    rows: dict[tuple[int, bool], list[int]] = {}
    for row, term in enumerate(terms):
        if len(term.positions):
            rows.setdefault((len(term.spellings), term.governors is None), []).append(row)
    for group in rows.values():
        words = np.array([terms[row].words for row in group])
        occurrences = Ragged.of([terms[row].positions for row in group])
        yield group, Phrases(words, occurrences, terms[group[0]].governors)


class Block(NamedTuple):
    """First words, and of the words after them those whose id leaves `part` when divided."""

    words: np.ndarray
    part: int
    parts: int


def first_word_blocks(index: Index, min_count: int) -> list[Block]:
    """The content words in groups of similar total count, with a verb's forms kept together."""
    words = np.flatnonzero((index.verb_counts >= min_count)[index.verbs])
    words = words[index.has(words, Flag.CONTENT)]
    words = words[np.argsort(index.verbs[words], kind="stable")]
    edges = offsets_of(runs(index.verbs[words])[1])
    counts = np.diff(offsets_of(index.counts[words])[edges])
    result = []
    for block in blocks(counts, _OCCURRENCES_AT_ONCE):
        parts = max(int(counts[block].sum()) // _OCCURRENCES_AT_ONCE, 1)
        chosen = words[edges[block.start] : edges[block.stop]]
        result += [Block(chosen, part, parts) for part in range(parts)]
    return result


def count_candidates(
    index: Index, block: Block, min_count: int
) -> Iterator[tuple[Phrases, pl.DataFrame]]:
    """For each length, the candidates in a block, and a table of their counts."""
    first_words, part, parts = block
    if parts == 1:
        starts = index.postings.take(first_words)
    else:
        starts = index.sift(first_words, lambda at: index.words_at(at + 1) % parts == part)
    index.folder.release("postings")
    positions, own = starts.values, first_words[starts.rows]
    second = index.words_at(positions + 1)
    as_verb = index.is_verb(own, second)
    first = np.where(as_verb, index.verbs[own], own)
    group = _ranks(first_words, len(index.counts))[first]
    prefixes, prefix_counts = first_words[:, None], index.counts[first_words]

    for slot in range(1, LONGEST):
        following = second if slot == 1 else index.words_at(positions + slot)
        goes_on = following >= 0
        positions = positions[goes_on]
        keys = group[goes_on].astype(np.int64) << 32 | following[goes_on]
        order = np.argsort(keys)
        distinct, counts = runs(keys[order])
        frequent = counts >= min_count
        positions = positions[order[np.repeat(frequent, counts)]]
        distinct, counts = distinct[frequent], counts[frequent]
        parent, last = distinct >> 32, distinct & 0xFFFFFFFF
        found = Phrases(
            np.column_stack([prefixes[parent], last]), Ragged(positions, offsets_of(counts))
        )
        first_counts = index.first_counts(found.words)
        ending = Flag.CONTENT | (Flag.PARTICLE if slot == 1 else 0)
        rows = np.flatnonzero(index.has(last, ending))
        table = found.table().with_columns(
            first_count=first_counts,
            prefix_count=first_counts if slot == 1 else prefix_counts[parent],
        )
        yield _in_corpus_order(found.take(rows), len(index.tokens)), table[rows]
        prefixes, prefix_counts, group = found.words, counts, found.occurrences.rows


def _ranks(values: np.ndarray, size: int) -> np.ndarray:
    ranks = np.zeros(size, np.int32)
    ranks[values] = np.arange(len(values))
    return ranks


def _in_corpus_order(phrases: Phrases, length: int) -> Phrases:
    occurrences, bits = phrases.occurrences, length.bit_length()
    positions = np.sort(occurrences.rows << bits | occurrences.values) & (2**bits - 1)
    return Phrases(phrases.words, Ragged(positions, occurrences.offsets))
