"""Phrase candidates: every sequence of two to four words that is frequent enough.

A candidate begins and ends with a content word, or is a word and a particle (*give up*), and has
no punctuation inside. Counting goes by first word, so each block of first words is exact alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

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
    """Phrases of one length: a row of word ids for each, and the positions where it starts."""

    words: np.ndarray
    occurrences: Ragged

    def __len__(self) -> int:
        return len(self.words)

    @property
    def length(self) -> int:
        return self.words.shape[1]

    def take(self, rows: np.ndarray, most: int | None = None) -> "Phrases":
        return Phrases(self.words[rows], self.occurrences.take(rows, most))


def phrases_of(terms: Sequence[Term]) -> Iterator[tuple[list[int], Phrases]]:
    """The terms that occur, grouped by length, each group with its positions in `terms`."""
    rows: dict[int, list[int]] = {}
    for row, term in enumerate(terms):
        if len(term.positions):
            rows.setdefault(len(term.spellings), []).append(row)
    for group in rows.values():
        words = np.array([terms[row].words for row in group])
        yield group, Phrases(words, Ragged.of([terms[row].positions for row in group]))


def first_word_blocks(index: Index) -> list[np.ndarray]:
    """The content words in groups of similar total count, with a verb's forms kept together."""
    words = np.flatnonzero(index.has(np.arange(len(index.counts)), Flag.CONTENT))
    words = words[np.argsort(index.verbs[words], kind="stable")]
    edges = offsets_of(runs(index.verbs[words])[1])
    counts = np.diff(offsets_of(index.counts[words])[edges])
    return [
        words[edges[block.start] : edges[block.stop]]
        for block in blocks(counts, _OCCURRENCES_AT_ONCE)
    ]


def count_candidates(
    index: Index, first_words: np.ndarray, min_count: int
) -> Iterator[tuple[Phrases, pl.DataFrame]]:
    """For each length, the candidates that start with these words, and a table of their counts."""
    starts = index.postings.take(first_words)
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
        table = pl.DataFrame(
            {
                **{
                    name: found.words[:, n] if n <= slot else np.full(len(found), -1)
                    for n, name in enumerate(WORD_COLUMNS)
                },
                "count": counts,
                "first_count": first_counts,
                "prefix_count": first_counts if slot == 1 else prefix_counts[parent],
            }
        ).cast(dict.fromkeys(WORD_COLUMNS, pl.Int32))
        yield _in_corpus_order(found.take(rows)), table[rows]
        prefixes, prefix_counts, group = found.words, counts, found.occurrences.rows


def _ranks(values: np.ndarray, size: int) -> np.ndarray:
    ranks = np.zeros(size, np.int32)
    ranks[values] = np.arange(len(values))
    return ranks


def _in_corpus_order(phrases: Phrases) -> Phrases:
    occurrences = phrases.occurrences
    # Forty bits hold any position, and a block has fewer than 2**23 phrases.
    positions = np.sort(occurrences.rows << 40 | occurrences.values) & (2**40 - 1)
    return Phrases(phrases.words, Ragged(positions, occurrences.offsets))
