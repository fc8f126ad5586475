"""What every sentiment method gives: a model that scores phrases, explains itself and is saved."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from phrasespace.corpus import tokens
from phrasespace.encoder import Gaps, Texts, as_texts, batches
from phrasespace.errors import InputError
from phrasespace.files import PathLike
from phrasespace.matrices import symbols
from phrasespace.matrices.optimising import refuse_divergence
from phrasespace.matrices.symbols import Alphabet
from phrasespace.ragged import Ragged, offsets_of
from phrasespace.sentiment.data import Phrases
from phrasespace.sentiment.vectors import KeptVectors
from phrasespace.storage import Folder, writing
from phrasespace.work import Crew, blocks

LONGEST_EXPLAINED = 2000
_TEXTS_AT_ONCE = _WORDS_AT_ONCE = 200_000
_MANY_TEXTS = 2000


def _split(texts: pl.Series) -> tuple[Ragged, pl.Series]:
    """`symbols.split` into words. No word has a space, so what lies between spaces is read once."""
    if len(texts) < _MANY_TEXTS:
        return symbols.split(texts.to_list(), "words")
    lists = texts.str.split(" ")
    ids, runs = tokens.number(lists.explode(empty_as_null=False))
    inner, words = symbols.split(runs.to_list(), "words")
    every = inner.take(ids.astype(np.int64))
    return Ragged(every.values, every.offsets[offsets_of(lists.list.len().to_numpy())]), words


def _reasons(lacking: np.ndarray, split: Ragged, with_unknown: np.ndarray) -> pl.Series:
    causes = np.where(lacking, 2, 3)
    causes[with_unknown[lacking[with_unknown]]] = 0
    causes[split.sizes == 0] = 1
    reasons = ["the model knows none of its words", "it has no words", "its score is out of range"]
    return pl.Series([*reasons, None]).gather(causes)


@dataclass(frozen=True)
class Training:
    """What a method is given beside its phrases. None leaves a setting to the method."""

    vectors: KeptVectors | None = None
    size: int | None = None
    iterations: int | None = None
    learning_rate: float | None = None
    penalty: float | None = None
    noise: float | None = None
    seed: int = 0
    crew: Crew = field(default_factory=Crew)


@dataclass(repr=False)
class SentimentModel(ABC):
    """The training words, the arrays that were learned for them, and any word vectors."""

    words: pl.Series
    arrays: dict[str, np.ndarray]
    settings: dict[str, Any]
    vectors: KeptVectors | None = None

    def __post_init__(self) -> None:
        # An array that is mapped from a folder was checked before it was saved.
        refuse_divergence(*(each for each in self.arrays.values() if each.flags.writeable))

    def __repr__(self) -> str:
        return f"<sentiment model {self.settings.get('method')!r}: {len(self.words):,} words>"

    @cached_property
    def alphabet(self) -> Alphabet:
        return Alphabet(self.words.to_list())

    def prepare(self, words: pl.Series) -> tuple[np.ndarray, Any]:
        """For some distinct words, a number for each that `predict` takes, or -1; and its table."""
        return self.alphabet.find(words), None

    @abstractmethod
    def predict(self, texts: Ragged, table: Any) -> np.ndarray:
        """A score for each list of the numbers that `prepare` gave."""

    def _run(self, split: Ragged, words: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """The scores, with NaN where there is none; and which tokens were left out."""
        numbers, table = self.prepare(words)

        def predict(rows: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            part = split.part(rows)
            every = Ragged(numbers[part.values], part.offsets)
            known = every.keep(kept := every.values >= 0)
            scores = self.predict(known, table) if len(known.values) else np.zeros(len(known))
            return scores, known.sizes, ~kept

        parts = [
            predict(slice(0, 0)),
            *Crew.of().map(predict, blocks(split.sizes + 1, _WORDS_AT_ONCE)),
        ]
        scores, sizes, left_out = map(np.concatenate, zip(*parts, strict=True))
        # Marks alone must not pass for the score of words that are unknown.
        is_word = words.str.contains(r"\w").to_numpy()
        doubtful = np.flatnonzero(sizes < split.sizes)
        some = split.take(doubtful)
        has, knows = (
            some.sums(each[some.values]) > 0 for each in (is_word, is_word & (numbers >= 0))
        )
        scores[doubtful[has & ~knows]] = np.nan
        scores[(sizes == 0) | ~np.isfinite(scores)] = np.nan
        return scores, left_out

    def scores_of(self, phrases: Phrases) -> np.ndarray:
        phrases = phrases.compact()
        return self._run(phrases.texts, phrases.words)[0]

    def score(self, texts: Texts) -> pl.DataFrame:
        """phrase and score, with a `reason` where there is no score. Unknown words are left out."""
        gaps, parts = Gaps(), []

        for batch in list(batches(texts, _TEXTS_AT_ONCE)) or [[]]:
            split, words = _split(column := tokens.series(batch))
            scores, left_out = self._run(split, words)
            places, lacking = np.flatnonzero(left_out), np.isnan(scores)
            rows = np.searchsorted(split.offsets, places, side="right") - 1
            gaps.note(batch, lacking, rows, words.gather(split.values[places]))
            table = {"phrase": column, "score": pl.Series(scores, nan_to_null=True)}
            parts.append(pl.DataFrame(table | {"reason": _reasons(lacking, split, rows)}))
        gaps.empty = 0  # The table gives each of those its reason.
        gaps.report()
        return pl.concat(parts)

    def explain(self, texts: Texts) -> pl.DataFrame:
        """phrase, word, score and change: the score of each phrase so far, word by word."""
        schema = {
            "phrase": pl.String,
            "word": pl.String,
            "score": pl.Float64,
            "change": pl.Float64,
            "reason": pl.String,
        }
        return pl.DataFrame(
            [row for text in as_texts(texts) for row in self._steps(text)], schema, orient="row"
        )

    def _steps(self, text: str) -> Iterator[tuple[Any, ...]]:
        split, words = symbols.split([text], "words")
        length = len(split.values)
        if length > LONGEST_EXPLAINED:
            raise InputError(
                f"A phrase to explain has at most {LONGEST_EXPLAINED:,} words, not {length:,}."
            )
        if length == 0:
            yield text, None, None, None, "it has no words"
            return
        prefixes = Ragged.ranges(np.zeros(length, np.int64), np.arange(1, length + 1))
        scores, left_out = self._run(Ragged(split.values[prefixes.values], prefixes.offsets), words)
        before = self.settings["neutral"]
        for word, score, unknown in zip(
            words.gather(split.values), scores.tolist(), left_out[-length:], strict=True
        ):
            known = not np.isnan(score)
            change = score - before if known and not unknown else None
            yield text, word, score if known else None, change, "unknown word" if unknown else None
            before = score if known else before

    def info(self) -> dict[str, Any]:
        contents = {
            "words": len(self.words),
            "word_vectors": len(self.vectors.words) if self.vectors else 0,
        }
        return {"kind": "sentiment", "contents": contents, "settings": dict(self.settings)}

    def save(self, path: PathLike) -> None:
        with writing(path, "sentiment") as folder:
            folder.manifest |= self.info() | {"arrays": list(self.arrays)}
            folder.save_table("words", self.words.to_frame("word"))
            for name, array in self.arrays.items():
                folder.save_array(name, array)
            if self.vectors:
                folder.save_table(
                    "vector_words", pl.DataFrame({"word": self.vectors.words.symbols})
                )
                folder.save_array("word_vectors", self.vectors.table)

    @classmethod
    def open(cls, folder: Folder) -> "SentimentModel":
        vectors = None
        if folder.has("word_vectors.npy"):
            words = Alphabet(folder.table("vector_words")["word"].to_list())
            vectors = KeptVectors(words, folder.array("word_vectors"))
        arrays = {name: folder.array(name) for name in folder.manifest["arrays"]}
        return cls(folder.table("words")["word"], arrays, folder.manifest["settings"], vectors)
