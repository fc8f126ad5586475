"""Counting a word's links, and scoring them by logDice (Rychlý 2008).

    logDice = 14 + log2(2 f(w, r, c) / (f(w, r, *) + f(c)))

The word's side counts all its links in that relation, as in the talk's sketch of *house*.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from phrasespace.corpus.index import Index
from phrasespace.corpus.lexicon import WORD_BITS, Flag
from phrasespace.corpus.relations import Relations
from phrasespace.ragged import Ragged, offsets_of, runs
from phrasespace.storage import Folder
from phrasespace.storage.spilling import Spill
from phrasespace.work import Crew

# A word's row, a relation and a collocate are packed in one integer.
RELATION_BITS = 23
MOST_ROWS = 2 ** (63 - WORD_BITS - RELATION_BITS)
# The links of a content word that is commoner than this are counted once, in the build.
_COMMON_WORD = 500_000
_HELD_AT_ONCE = 2_000_000


class Collocations(NamedTuple):
    """For each of some words' rows, its contexts. A context is a relation and a collocate."""

    rows: np.ndarray
    contexts: np.ndarray
    counts: np.ndarray
    scores: np.ndarray


def collocate_of(contexts: np.ndarray) -> np.ndarray:
    return contexts & (2**WORD_BITS - 1)


def count_links(relations: Relations, occurrences: Ragged) -> tuple[np.ndarray, np.ndarray]:
    """The distinct links of lists of occurrences, packed and in order, and their counts."""
    links = relations.links(occurrences.values)
    # A "preposition" with an id this high is a parser's slip on a word seen once.
    usual = links.relations < 2**RELATION_BITS
    groups = occurrences.rows[links.rows] << RELATION_BITS | links.relations
    return runs(np.sort((groups << WORD_BITS | links.collocates)[usual]))


def scored(
    relations: Relations, keys: np.ndarray, counts: np.ndarray, shares: np.ndarray
) -> Collocations:
    """Counted links with their scores. One of a row's occurrences stands for `shares[row]`."""
    groups, collocates = keys >> WORD_BITS, collocate_of(keys)
    rows, codes = groups >> RELATION_BITS, groups & (2**RELATION_BITS - 1)
    joint = counts * shares[rows]
    group = np.repeat(np.arange(len(sizes := runs(groups)[1])), sizes)
    # One word can govern two tokens of another, so a collocate may have more links than tokens.
    other = np.maximum(relations.collocate_counts(codes, collocates), joint)
    scores = 14 + np.log2(2 * joint / (np.bincount(group, joint)[group] + other))
    return Collocations(rows, codes << WORD_BITS | collocates, counts, scores)


def collocations(relations: Relations, word: int) -> Collocations:
    """All of one word's links, counted exactly."""
    folder = relations.index.folder
    if folder.has("link_offsets.npy") and word + 1 < len(offsets := folder.array("link_offsets")):
        keys, counts = (
            Ragged(folder.array(f"link_{n}"), offsets)[word] for n in ("keys", "counts")
        )
        if len(keys):
            return scored(relations, keys, counts, np.ones(1))
    return scored(relations, *_count_all(relations, Crew.of(), word), np.ones(1))


def _count_all(relations: Relations, crew: Crew, word: int) -> tuple[np.ndarray, np.ndarray]:
    def total(parts: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
        keys, counts = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(keys, kind="stable")
        keys, sizes = runs(keys[order])
        return keys, np.diff(offsets_of(counts[order])[offsets_of(sizes)])

    def count(stretch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return count_links(relations, Ragged.of([stretch]))

    held = []
    for part in crew.map(count, relations.index.stretches(word)):
        held.append(part)
        if sum(len(keys) for keys, _ in held[1:]) > _HELD_AT_ONCE:
            held = [total(held)]
    return total(held) if len(held) > 1 else held[0]


def save_common_links(index: Index, crew: Crew, scratch: Folder) -> None:
    words = index.with_flag(Flag.CONTENT, (index.counts > _COMMON_WORD).sum()).tolist()
    if not words:
        return
    found = index.sweep(crew, "Sketches", partial(_count_all, Relations.of(index), Crew()), words)
    sizes = np.zeros(words[-1] + 1, np.int64)

    def table(word: int, links: tuple[np.ndarray, np.ndarray]) -> pl.DataFrame:
        sizes[word] = len(links[0])
        return pl.DataFrame({"keys": links[0], "counts": links[1]})

    links = Spill.of((table(*each) for each in zip(words, found, strict=True)), scratch)
    for name in ("keys", "counts"):
        links.save_column(name, index.folder, f"link_{name}")
    index.folder.save_array("link_offsets", offsets_of(sizes))
