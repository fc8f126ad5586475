"""The idiom list as users see it, under any method."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from phrasespace.composition.composed import Composed
from phrasespace.corpus.collocations import LENGTH
from phrasespace.corpus.index import Index
from phrasespace.encoder import Encoder
from phrasespace.errors import InputError, warn
from phrasespace.evaluation import datasets
from phrasespace.files import PathLike
from phrasespace.idioms import methods
from phrasespace.idioms.scoring import SCORES, Scorer

# A method that searches the corpus for every phrase ranks only the head of the default list.
MOST_RESCORED = 1000


def default_min_count(index: Index) -> int:
    """The more phrases a corpus has, the more rare ones reach the top by chance.

    So the default list asks for more evidence as the corpus grows: 8 occurrences at 2 million
    words, and 20 at 100 million.
    """
    words = float(index.postings.offsets[-1])
    least = round(words**0.25 / 5) if words > 500_000 else 1
    return max(index.folder.manifest["settings"]["min_count"], least)


def present(table: pl.DataFrame, *extra: str) -> pl.DataFrame:
    """phrase, count, score, low, high, each word's literality, and any extra columns."""
    words = [name for name in table.columns if re.fullmatch(r"literality_\d+", name)]
    words.sort(key=lambda name: (len(name), name))
    return table.select("phrase", "count", "score", "low", "high", *words, *extra)


@dataclass(frozen=True)
class Method:
    """Another way to score phrases than the default with its own weights."""

    name: str
    space: Composed
    scorer: Scorer
    ratings: PathLike | None = None
    data: PathLike | None = None
    seed: int = 0

    @cached_property
    def _encoder(self) -> Encoder:
        return methods.encoder_for(self.space, self.name)

    def rescore_list(self, listed: pl.DataFrame) -> pl.DataFrame:
        composes = self.name not in ("default", *methods.CONSTITUENT)
        if composes and self._encoder.slow and len(listed) > MOST_RESCORED:
            warn(
                f"{self.name} is slow, so it ranks the first {MOST_RESCORED:,} of the default "
                f"list's {len(listed):,} phrases. --phrases scores any others."
            )
            listed = listed.head(MOST_RESCORED)
        table = self.rescore(listed.with_columns(length=LENGTH, reason=pl.lit(None, pl.String)))
        return table.sort("score", nulls_last=True, maintain_order=True)

    def rescore(self, table: pl.DataFrame) -> pl.DataFrame:
        """The default score's table, with this method's score or its reason for having none."""
        phrases = table["phrase"].to_list()
        rated = self._rated(phrases)
        if self.name == "default" and rated:
            scores = methods.refitted_scores(table, rated, self._default(rated.phrases))
            return table.with_columns(**dict(zip(SCORES, scores.T, strict=True))).fill_nan(None)
        if self.name in methods.CONSTITUENT:
            known = methods.outer_literalities(self._default(rated.phrases)) if rated else None
            scores = methods.constituent_scores(
                self.name, methods.outer_literalities(table), rated, known
            )
            why = "the phrase's first or last word has no literality"
        else:
            if rated is None:
                scores = self._encoder.literality(phrases)
            elif self.name == "weighted":
                scores = methods.fitted_weighted_addition(self.space, phrases, rated)
            else:
                raise InputError(f"{self.name} has nothing to fit. Leave out --ratings.")
            scores[table["length"].to_numpy() < 2] = np.nan
            why = "one of its words has no vector, or they compose to nothing"
        table = table.with_columns(
            score=pl.Series(np.clip(scores, 0, 1), dtype=pl.Float64).fill_nan(None)
        )
        reason = pl.when(pl.col("score").is_null()).then(pl.col("reason").fill_null(why))
        return table.with_columns(pl.col("low", "high") * None, reason=reason)

    def _default(self, phrases: Sequence[str]) -> pl.DataFrame:
        return self.scorer.score_texts(phrases)

    def _rated(self, phrases: list[str]) -> methods.Rated | None:
        if self.ratings is None:
            return None
        if names := datasets.names_for(str(self.ratings)):
            dataset, table = datasets.DATASETS[names[0]], datasets.read_dataset(names[0], self.data)
        else:
            dataset, table = datasets.read_rated_file(Path(self.ratings))
        if dataset.task != "phrases":
            raise InputError(f"{self.ratings} must rate phrases, from 0 (idiom) up to literal.")
        # Two spellings of one phrase must share a fold, or one would be fitted on the other.
        table = table.with_columns(key=pl.Series(self._keys(table["phrase"].to_list())))
        table = table.group_by("key", maintain_order=True).agg(pl.first("phrase"), pl.mean("gold"))
        rows = {key: row for row, key in enumerate(table["key"])}
        gold = table["gold"].to_numpy()
        return methods.Rated(
            table["phrase"].to_list(),
            gold / (dataset.highest or max(gold.max(), 1)),
            np.array([rows.get(key, -1) for key in self._keys(phrases)], int),
            self.seed,
        )

    def _keys(self, phrases: list[str]) -> list[str]:
        index = self.scorer.index
        return [
            str(index.canonical(readings[0]).tolist() if readings else spellings)
            for spellings, _, readings in index.read(phrases)
        ]
