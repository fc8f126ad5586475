"""Word sketches: a word's collocates by relation, ranked by logDice (Rychlý 2008).

    logDice = 14 + log2(2 f(w, r, c) / (f(w, r, *) + f(c)))

The word's side counts all its links in that relation, as in the talk's sketch of *house*.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from phrasespace.corpus.index import Index
from phrasespace.corpus.relations import Relations, relation_names
from phrasespace.errors import InputError, check_choice, check_range
from phrasespace.ragged import Ragged, runs

# A word's row, a relation and a collocate are packed in one integer, with these many bits.
WORD_BITS, RELATION_BITS = 27, 23
MOST_ROWS = 2 ** (63 - WORD_BITS - RELATION_BITS)


class Collocations(NamedTuple):
    """For each of some words' rows, its contexts. A context is a relation and a collocate."""

    rows: np.ndarray
    contexts: np.ndarray
    counts: np.ndarray
    scores: np.ndarray


def collocate_of(contexts: np.ndarray) -> np.ndarray:
    return contexts & (2**WORD_BITS - 1)


def collocations(relations: Relations, occurrences: Ragged, totals: np.ndarray) -> Collocations:
    """The links of lists of occurrences, counted. `totals` are the counts that they sample."""
    links = relations.links(occurrences.values)
    # A "preposition" with an id this high is a parser's slip on a word seen once.
    usual = links.relations < 2**RELATION_BITS
    groups = occurrences.rows[links.rows] << RELATION_BITS | links.relations
    keys, counts = runs(np.sort((groups << WORD_BITS | links.collocates)[usual]))
    groups, collocates = keys >> WORD_BITS, collocate_of(keys)
    rows, codes = groups >> RELATION_BITS, groups & (2**RELATION_BITS - 1)
    joint = counts * (totals / np.maximum(occurrences.sizes, 1))[rows]
    group = np.repeat(np.arange(len(sizes := runs(groups)[1])), sizes)
    # One word can govern two tokens of another, so a collocate may have more links than tokens.
    other = np.maximum(relations.collocate_counts(codes, collocates), joint)
    scores = 14 + np.log2(2 * joint / (np.bincount(group, joint)[group] + other))
    return Collocations(rows, codes << WORD_BITS | collocates, counts, scores)


def one_word(index: Index, text: str) -> int:
    words = index.known_term(text).words
    assert words is not None
    if len(words) != 1:
        raise InputError(f"This needs one word, and {text!r:.60} has {len(words)}.")
    return int(words[0])


def _table(relations: Relations, text: str) -> pl.DataFrame:
    index = relations.index
    words = np.array([one_word(index, text)])
    found = collocations(relations, index.postings.take(words), index.counts[words])
    return pl.DataFrame(
        {
            "relation": relation_names(relations, pl.Series(found.contexts >> WORD_BITS)),
            "collocate": index.words["word"].gather(collocate_of(found.contexts)),
            "count": found.counts,
            "score": found.scores,
        }
    )


def _arranged(
    table: pl.DataFrame, size: pl.Expr, rank: pl.Expr, relation: str | None, most: int | None
) -> pl.DataFrame:
    """The relations with the most links first, and within each the collocates that rank highest."""
    check_range("per_relation", most, 1)
    if relation is not None:
        check_choice("relation", relation, _arranged(table, size, rank, None, 1)["relation"])
        table = table.filter(relation=relation)
    table = table.sort(-size.sum().over("relation"), "relation", -rank, "collocate")
    return table if most is None else table.filter(pl.int_range(pl.len()).over("relation") < most)


def sketch(
    relations: Relations, word: str, relation: str | None, min_count: int, per_relation: int | None
) -> pl.DataFrame:
    table = _table(relations, word).filter(pl.col("count") >= min_count)
    return _arranged(table, pl.col("count"), pl.col("score"), relation, per_relation)


def difference(
    relations: Relations,
    words: tuple[str, str],
    relation: str | None,
    min_count: int,
    per_relation: int | None,
) -> pl.DataFrame:
    """Both words' counts and scores, with the collocates that part them most first.

    `difference` is the first score less the second. A word that lacks a collocate has no score
    there, and counts as 0 in the difference.
    """
    first, second = (
        _table(relations, word).rename({"count": f"count_{n}", "score": f"score_{n}"})
        for n, word in enumerate(words, 1)
    )
    table = first.join(second, ["relation", "collocate"], "full", coalesce=True).select(
        "relation",
        "collocate",
        pl.col("count_1", "count_2").fill_null(0),
        "score_1",
        "score_2",
        difference=pl.col("score_1").fill_null(0) - pl.col("score_2").fill_null(0),
    )
    size = pl.col("count_1") + pl.col("count_2")
    table = table.filter(pl.max_horizontal("count_1", "count_2") >= min_count)
    # Between two differences of equal size, the one with more evidence says more.
    rank = pl.col("difference").abs() * size.log1p()
    return _arranged(table, size, rank, relation, per_relation)


def positions_with(
    relations: Relations, word: str, collocate: str | None, relation: str | None
) -> np.ndarray:
    """The occurrences behind a line of a sketch, or behind a whole relation."""
    index = relations.index
    positions = index.postings[one_word(index, word)].astype(np.int64)
    links = relations.links(positions)
    wanted = np.ones(len(links.rows), bool)
    if collocate is not None:
        # A sketch shows lemmas, which come before a spelling's commoner reading.
        exact = (index.words["word"] == collocate).arg_true()
        wanted &= links.collocates == (exact[0] if len(exact) else one_word(index, collocate))
    if relation is not None:
        names = relation_names(relations, pl.Series(links.relations))
        check_choice("relation", relation, names.value_counts(sort=True)[:, 0])
        wanted &= (names == relation).to_numpy()
    return positions[np.unique(links.rows[wanted])]
