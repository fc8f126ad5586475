"""The terms that the search box offers: completions, and spellings close to an unknown one."""

from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches

import polars as pl

from phrasespace.encoder import Encoder, PairScorer
from phrasespace.errors import InputError
from phrasespace.space import Space

MOST_TERMS = 2_000_000
_MOST_COMPARED = 4000
_KEY = pl.col("key")


def _key(text: str) -> str:
    return " ".join(text.lower().split())


class Terms:
    """term and count, commonest first."""

    def __init__(self, table: pl.DataFrame) -> None:
        self._table = table.with_columns(key=pl.col("term").str.to_lowercase()).rechunk()

    @classmethod
    def of_space(cls, space: Space) -> "Terms":
        index = space.index
        words = index.words.head("written", MOST_TERMS)
        phrases = index.folder.scan("candidates").select(term="phrase", count="count")
        counted = pl.LazyFrame({"term": words, "count": index.counts[: len(words)]})
        terms, count = pl.concat([counted, phrases]), pl.col("count")
        # A larger space offers only the terms that are commoner than the last one to get in.
        commonest = terms.select(count.top_k(MOST_TERMS)).collect().to_series()
        both = terms.filter(
            count > (commonest.min() if len(commonest) == MOST_TERMS else 0)
        ).collect()
        return cls(both.sort("count", descending=True, maintain_order=True))

    @classmethod
    def of(cls, models: Iterable[PairScorer]) -> "Terms":
        terms = [pl.Series(dtype=pl.String)]
        for model in models:
            with suppress(InputError):  # Some have no vocabulary.
                parts = model.vocabulary() if isinstance(model, Encoder) else ()
                terms += [texts for texts, _ in parts]
        distinct = pl.concat(terms).unique(maintain_order=True)
        return cls(pl.DataFrame({"term": distinct}).with_columns(count=pl.lit(None, pl.Int64)))

    def complete(self, start: str, top: int) -> pl.DataFrame:
        typed = _key(start) + " " * start.endswith(" ")
        return (
            self._table.lazy().filter(_KEY.str.starts_with(typed)).head(top).drop("key").collect()
        )

    def close_to(self, text: str, top: int = 5) -> list[str]:
        """A slip seldom changes a term's length much, or both of its ends."""
        key = _key(text)
        alike = self._table.lazy().filter(
            _KEY.str.len_chars().is_between(len(key) - 1, len(key) + 1),
            _KEY.str.starts_with(key[:2]) | _KEY.str.ends_with(key[-2:]),
            key != _KEY,
        )
        terms = dict(alike.head(_MOST_COMPARED).select("key", "term").collect().rows())
        close = get_close_matches(key, terms, 3 * top, cutoff=0.75)
        # The closest of all, and then the commonest of those that are close.
        chosen = dict.fromkeys(close[:1] + [each for each in terms if each in close])
        return [terms[each] for each in chosen][:top]
