"""The idiom list as users see it."""

import re

import polars as pl

from phrasespace.corpus.index import Index


def default_min_count(index: Index) -> int:
    """The more phrases a corpus has, the more rare ones reach the top by chance.

    So the default list asks for more evidence as the corpus grows: 8 occurrences at 2 million
    words, and 20 at 100 million.
    """
    words = float(index.postings.offsets[-1])
    return max(
        index.folder.manifest["settings"]["min_count"], round(words**0.25 / 5) * (words > 5e5)
    )


def present(table: pl.DataFrame, *extra: str) -> pl.DataFrame:
    """phrase, count, score, low, high, each word's literality, and any extra columns."""
    words = [name for name in table.columns if re.fullmatch(r"literality_\d+", name)]
    words.sort(key=lambda name: (len(name), name))
    return table.select("phrase", "count", "score", "low", "high", *words, *extra)
