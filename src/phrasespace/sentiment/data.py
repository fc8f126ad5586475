"""Scored phrases: reading them, cutting them into words, and setting some aside."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from phrasespace.corpus.tags import universal
from phrasespace.errors import InputError
from phrasespace.evaluation import datasets
from phrasespace.evaluation.readers import own, sentiment
from phrasespace.files import PathLike, read_lines
from phrasespace.matrices import symbols
from phrasespace.ragged import Ragged

# SCL-OPP's tags, from the ARK Twitter tagger, where they differ from what `universal` would say.
_SHORT_TAGS = {"A": "ADJ", "V": "VERB", "N": "NOUN", "R": "ADV"}


def read_scored(
    source: PathLike, *, data: PathLike | None = None, encoding: str = "utf-8"
) -> pl.DataFrame:
    """phrase and gold (and tags, if it has them) from a table, SST's trees, SCL, MPQA or a name."""
    path = Path(source)
    if not path.exists() and (names := datasets.names_for(str(source))):
        if datasets.DATASETS[names[0]].task != "sentiment":
            raise InputError(f"{source} is not a set of phrases scored for sentiment.")
        table = datasets.read_dataset(names[0], data)
        if names[0] != "sst":
            return table
        path = datasets.locate("sst/train.txt", data) or path
    if path.is_dir():
        if (table := sentiment.read_mpqa(path)).is_empty():
            raise InputError(f"{path} is a folder, and has no MPQA annotations under man_anns.")
        return table
    first = next((line for line in read_lines(path, encoding) if line.strip()), "")
    if sentiment.is_tree(first):
        nodes = sentiment.read_sst(path, phrases=True, encoding=encoding)
        return nodes.group_by("phrase", maintain_order=True).agg(pl.mean("gold"))
    if sentiment.is_scl_opp(path, encoding):
        return sentiment.read_scl(path, encoding)
    table = own.read_own(path, encoding)
    if "phrase" not in table.columns:
        raise InputError(f"{path} has two texts in a row. It needs the columns phrase and score.")
    return table


@dataclass(frozen=True)
class Phrases:
    """Phrases as ids into `words`, with their scores. `tags` has a universal tag for each word."""

    texts: Ragged
    words: pl.Series
    gold: np.ndarray
    tags: np.ndarray | None = None

    @classmethod
    def of(
        cls, phrases: Sequence[str], scores: Sequence[Any], tags: Sequence[str] | None = None
    ) -> "Phrases":
        if len(phrases) != len(scores):
            raise InputError(f"There are {len(phrases):,} phrases and {len(scores):,} scores.")
        gold = np.array([_score(score, row) for row, score in enumerate(scores, 1)], float)
        if len(gold) < 2:
            raise InputError(
                f"Training needs at least two scored phrases, and there are {len(gold)}."
            )
        for row, phrase in enumerate(phrases, 1):
            if not isinstance(phrase, str) or not phrase.strip():
                raise InputError(f"Row {row}: the phrase is {phrase!r}, and must be text.")
        texts, words = symbols.split(phrases, "words")
        # Ids in alphabetical order make a fit independent of how they were handed out.
        rank = words.rank("dense").to_numpy().astype(np.int64) - 1
        texts, words = Ragged(rank[texts.values], texts.offsets), words.unique().sort()
        return cls(
            texts, words, gold, None if tags is None else _word_tags(texts, len(words), tags)
        )

    def __len__(self) -> int:
        return len(self.gold)

    def take(self, rows: np.ndarray) -> "Phrases":
        """Some of the phrases, over the same words."""
        return replace(self, texts=self.texts.take(rows), gold=self.gold[rows])

    def compact(self) -> "Phrases":
        """The same phrases, over only the words that they have."""
        used, texts = self.texts.renumbered()
        tags = None if self.tags is None else self.tags[used]
        return Phrases(texts, self.words.gather(used), self.gold, tags)

    @cached_property
    def lexicon(self) -> np.ndarray:
        """Each word's score where it is a phrase by itself, else NaN."""
        alone = self.texts.sizes == 1
        words = self.texts.values[self.texts.offsets[:-1][alone]]
        counts = np.bincount(words, minlength=len(self.words))
        sums = np.bincount(words, self.gold[alone], len(self.words))
        return np.where(counts, sums / np.maximum(counts, 1), np.nan)

    def folds(self, number: int, seed: int, *, test_words: bool = False) -> np.ndarray:
        """Each row's fold, which its repeats share. Single words get -1, and are never tested.

        They are tested where that is asked for, or where the longer phrases are too few.
        """
        keys = pl.DataFrame({"row": self.texts.rows, "word": self.texts.values})
        lists = keys.group_by("row").agg(pl.col("word").cast(pl.String).str.join(" ")).sort("row")
        groups = np.zeros(len(self), np.int64)
        groups[lists["row"].to_numpy()] = lists["word"].rank("dense").to_numpy()
        tested = self.texts.sizes > 1
        if test_words or len(np.unique(groups[tested])) < number:
            tested = np.ones(len(self), bool)
        distinct, ids = np.unique(groups[tested], return_inverse=True)
        folds = np.full(len(self), -1)
        folds[tested] = (np.random.default_rng(seed).permutation(len(distinct)) % number)[ids]
        return folds

    def holding_out(self, one_in: int, seed: int, fold: int = 0) -> tuple["Phrases", "Phrases"]:
        """Rows to train on, and rows to choose the best step by."""
        held = self.folds(one_in, seed) == fold
        if held.all() or not held.any():
            return self, self
        return self.take(np.flatnonzero(~held)), self.take(np.flatnonzero(held))


def _score(score: Any, row: int) -> float:
    try:
        value = float(score)
    except (TypeError, ValueError):
        value = np.nan
    if not np.isfinite(value):
        raise InputError(f"Row {row}: the score {score!r:.40} is not a number.")
    return value


def _word_tags(texts: Ragged, size: int, tags: Sequence[str]) -> np.ndarray:
    """Each word's commonest tag, from the phrases that have one for every word."""
    votes: list[dict[str, int]] = [{} for _ in range(size)]
    for row, joined in enumerate(tags):
        parts = (joined or "").replace("+", " ").split()
        if len(parts) == len(texts[row]):
            for word, tag in zip(texts[row], parts, strict=True):
                name = _SHORT_TAGS.get(tag) or universal(tag)
                votes[word][name] = votes[word].get(name, 0) + 1
    return np.array([max(each, key=each.__getitem__, default="X") for each in votes])


Scored = PathLike | pl.DataFrame | Mapping[str, float] | Iterable[tuple[str, float]]


def as_phrases(
    scored: Scored,
    *,
    parse: str | None = None,
    data: PathLike | None = None,
    encoding: str = "utf-8",
) -> Phrases:
    """From a file, a table, a dict or pairs. `parse` names a spaCy pipeline to tag the words."""
    if isinstance(scored, str | os.PathLike):
        scored = read_scored(scored, data=data, encoding=encoding)
    tags = None
    if isinstance(scored, pl.DataFrame):
        name = next((each for each in ("gold", "score") if each in scored.columns), None)
        if name is None or "phrase" not in scored.columns:
            raise InputError(
                f"The table needs the columns phrase and score, and has {scored.columns}."
            )
        phrases, scores = scored["phrase"].to_list(), scored[name].to_list()
        tags = scored["tags"].to_list() if "tags" in scored.columns else None
    else:
        phrases, scores = symbols.texts_and_scores(scored)
    result = Phrases.of(phrases, scores, tags)
    if parse is None:
        return result
    from phrasespace.corpus.readers.parsed import tag_words

    words = result.words.to_list()
    sentences = [[words[word] for word in result.texts[row]] for row in range(len(result))]
    found = [" ".join(each) for each in tag_words(sentences, parse)]
    return replace(result, tags=_word_tags(result.texts, len(words), found))
