"""Word sketches: a word's collocates by relation, ranked by logDice."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl

from phrasespace.corpus.index import Index
from phrasespace.corpus.lexicon import WORD_BITS
from phrasespace.corpus.relations import Relations, relation_names
from phrasespace.errors import InputError, check_choice, check_range
from phrasespace.vectors.links import collocate_of, collocations
from phrasespace.work import Crew


def one_word(index: Index, text: str) -> int:
    words = index.known_term(text).words
    assert words is not None
    if len(words) != 1:
        raise InputError(f"This needs one word, and {text!r:.60} has {len(words)}.")
    return int(words[0])


def _table(relations: Relations, text: str) -> pl.DataFrame:
    found = collocations(relations, one_word(relations.index, text))
    return pl.DataFrame({"context": found.contexts, "count": found.counts, "score": found.scores})


class Layout(NamedTuple):
    """Which rows of a sketch are wanted."""

    relation: str | None
    min_count: int
    per_relation: int | None
    top: int | None


def _arranged(
    relations: Relations, table: pl.DataFrame, size: pl.Expr, rank: pl.Expr, layout: Layout
) -> pl.DataFrame:
    """The relations with the most links first, and within each the collocates that rank highest."""
    check_range("per_relation", layout.per_relation, 1)
    table = table.with_columns(code=pl.col("context") // 2**WORD_BITS, rank=rank)
    groups = table.group_by("code").agg(size=size.sum())
    groups = groups.with_columns(relation=relation_names(relations, groups["code"]))
    groups = groups.with_columns(pl.sum("size").over("relation"))
    groups = groups.sort(-pl.col("size"), "relation").with_columns(
        place=pl.col("relation").rle_id()
    )
    if layout.relation is not None:
        check_choice("relation", layout.relation, groups["relation"].unique(maintain_order=True))
        groups = groups.filter(relation=layout.relation)
    if most := min(filter(None, (layout.per_relation, layout.top)), default=None):
        # A common word has a million collocates. Only those that can be shown are spelt and sorted.
        table = table.filter(pl.col("rank") >= pl.col("rank").top_k(most).min().over("code"))
    table = table.join(groups, "code")
    words = relations.index.words.gather("word", collocate_of(table["context"].to_numpy()))
    table = table.with_columns(collocate=words).sort("place", -pl.col("rank"), "collocate")
    if layout.per_relation is not None:
        table = table.filter(pl.int_range(pl.len()).over("place") < layout.per_relation)
    numbers = pl.selectors.starts_with("count", "score", "difference")
    return table.select("relation", "collocate", numbers)[: layout.top]


def sketch(relations: Relations, word: str, layout: Layout) -> pl.DataFrame:
    table = _table(relations, word).filter(pl.col("count") >= layout.min_count)
    return _arranged(relations, table, pl.col("count"), pl.col("score"), layout)


def difference(relations: Relations, words: tuple[str, str], layout: Layout) -> pl.DataFrame:
    """Both words' counts and scores, with the collocates that part them most first.

    `difference` is the first score less the second. A word that lacks a collocate has no score
    there, and counts as 0 in the difference.
    """
    first, second = (
        _table(relations, word).rename({"count": f"count_{n}", "score": f"score_{n}"})
        for n, word in enumerate(words, 1)
    )
    table = first.join(second, "context", "full", coalesce=True).select(
        "context",
        pl.col("count_1", "count_2").fill_null(0),
        "score_1",
        "score_2",
        difference=pl.col("score_1").fill_null(0) - pl.col("score_2").fill_null(0),
    )
    size = pl.col("count_1") + pl.col("count_2")
    table = table.filter(pl.max_horizontal("count_1", "count_2") >= layout.min_count)
    # Between two differences of equal size, the one with more evidence says more.
    rank = pl.col("difference").abs() * size.log1p()
    return _arranged(relations, table, size, rank, layout)


def positions_with(
    relations: Relations, word: str, collocate: str | None, relation: str | None, enough: int | None
) -> np.ndarray:
    """The occurrences behind a line of a sketch or a relation: all, or at least `enough`."""
    index, number = relations.index, None
    stretches = index.stretches(one_word(index, word))
    if collocate is not None:
        # A sketch shows lemmas, which come before a spelling's commoner reading.
        exact = index.words.row_of("word", collocate)
        number = one_word(index, collocate) if exact is None else exact

    def behind(stretch: np.ndarray) -> tuple[np.ndarray, Counter[str]]:
        links, sizes = relations.links(positions := stretch.astype(np.int64)), Counter[str]()
        wanted = np.ones(len(links.rows), bool) if number is None else links.collocates == number
        if relation is not None:
            codes = []
            for code, size in pl.Series(links.relations).value_counts().rows():
                sizes[name := relations.name(code)] += size
                codes += [code] * (name == relation)
            wanted &= np.isin(links.relations, codes)
        return positions[np.unique(links.rows[wanted])], sizes

    parts, total = [], Counter[str]()
    for positions, sizes in Crew.of().map(behind, stretches):
        parts.append(positions)
        total += sizes
        if enough and sum(map(len, parts)) >= enough:
            break
    if relation is not None:
        check_choice("relation", relation, sorted(total, key=lambda name: (-total[name], name)))
    return np.concatenate(parts)
