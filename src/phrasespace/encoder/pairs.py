"""Pair scorers: whatever says how alike two texts are, with or without vectors."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from phrasespace.encoder.texts import Gaps, Texts, as_texts
from phrasespace.errors import InputError, UnknownTermError, check_range, warn


class PairScorer(ABC):
    """Anything that says how alike two texts are."""

    # Whether each text takes a search of the corpus, so that long lists are out of reach.
    slow = False
    # Why a pair of known texts has no score.
    unscored = "The model has no score for this pair."

    @abstractmethod
    def score_pairs(self, first: Sequence[str], second: Sequence[str], gaps: Gaps) -> np.ndarray:
        """A score for each pair, or NaN. What was lacking is added to `gaps`."""

    def info(self) -> dict[str, Any]:
        """What this is: its kind, and its size, settings, seed and sources where it has them."""
        return {"kind": type(self).__name__}

    def untrained(self) -> "PairScorer | None":
        """The model as it was before training, where that is kept as a control."""
        return None

    def ignoring_case(self) -> "PairScorer":
        """This model, with each word read as its commonest form in any letter case."""
        return self

    def knows_every_word(self, texts: Texts) -> np.ndarray:
        return np.ones(len(list(as_texts(texts))), bool)

    def why_unknown(self, text: str, *, advise: bool = True) -> str | None:
        """Why the model can say nothing about a text, as a sentence; None if it can.

        `advise` allows the slow search for a better spelling.
        """
        return None

    def compare(self, pairs: Iterable[Sequence[str]]) -> pl.DataFrame:
        """text_1, text_2, similarity and reason, with a row for each pair, in order."""
        rows = list(pairs)
        # The loops that name a fault are slow, so they run only where there may be one.
        if not set(map(type, rows)) <= {tuple, list} or set(map(len, rows)) != {2}:
            for number, pair in enumerate(rows, 1):
                if isinstance(pair, str) or len(pair) != 2:
                    raise InputError(f"Pair {number} is not two texts but {pair!r:.60}.")
        first, second = ([pair[side] for pair in rows] for side in (0, 1))
        for side in (first, second):
            if set(map(type, side)) != {str}:
                list(as_texts(side))
        gaps = Gaps()
        scores = self.score_pairs(first, second, gaps).astype(float)
        gaps.empty = 0  # The table gives each of those its reason.
        gaps.report()
        lacking = np.flatnonzero(np.isnan(scores)).tolist()
        reasons = pl.Series(dtype=pl.String).extend_constant(None, len(rows))
        if lacking:
            found = self._why_each_unscored(
                [(first[n], second[n]) for n in lacking], len(rows) == 1
            )
            reasons.scatter(lacking, found)
        table = {"text_1": first, "text_2": second, "similarity": scores, "reason": reasons}
        texts = dict.fromkeys(["text_1", "text_2", "reason"], pl.String)
        return pl.DataFrame(table, schema_overrides=texts).fill_nan(None)

    def why_each_unknown(self, texts: list[str]) -> Sequence[str | None]:
        """`why_unknown` without advice, for a model that answers faster for many at once."""
        return [self.why_unknown(text, advise=False) for text in texts]

    def _why_each_unscored(self, pairs: list[tuple[str, str]], advise: bool) -> list[str]:
        if advise:
            return [self.why_unscored(*pair) for pair in pairs]
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        reasons = dict(zip(texts, self.why_each_unknown(texts), strict=True))
        return [reasons[first] or reasons[second] or self.unscored for first, second in pairs]

    def why_unscored(self, first: str, second: str) -> str:
        reasons = map(self.why_unknown, (first, second))
        return next(filter(None, reasons), self.unscored)

    def similarity(self, first: str, second: str) -> float:
        gaps = Gaps()
        score = float(self.score_pairs([first], [second], gaps)[0])
        if np.isnan(score):
            raise UnknownTermError(self.why_unscored(first, second))
        gaps.report()
        return score

    def most_similar(
        self, text: Texts, topn: int | None = 10, *, among: Iterable[str] | None = None
    ) -> pl.DataFrame:
        """text and similarity: the texts in `among` that score highest with one text."""
        check_range("topn", topn, 0)
        if among is None or not isinstance(text, str):
            raise InputError("This model compares pairs. Give one text, and others with --among.")
        if reason := self.why_unknown(text):
            raise UnknownTermError(reason)
        table = self.compare((text, other) for other in as_texts(among))
        if lacking := table["reason"].drop_nulls().to_list():
            warn(f"{len(lacking):,} of {len(table):,} texts cannot be ranked. {lacking[0]}")
        table = table.select(text="text_2", similarity="similarity").drop_nulls()
        return table.sort("similarity", descending=True, maintain_order=True)[:topn]
