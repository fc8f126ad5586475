"""What every sentiment method gives: a model that scores phrases, explains itself and is saved."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from phrasespace.encoder import Gaps, Texts, as_texts, batches
from phrasespace.errors import InputError
from phrasespace.files import PathLike
from phrasespace.matrices import symbols
from phrasespace.matrices.optimising import refuse_divergence
from phrasespace.matrices.symbols import Alphabet
from phrasespace.ragged import Ragged
from phrasespace.sentiment.data import Phrases
from phrasespace.sentiment.vectors import KeptVectors
from phrasespace.storage import Folder, writing
from phrasespace.work import Crew, blocks

LONGEST_EXPLAINED = 2000
_TEXTS_AT_ONCE = _WORDS_AT_ONCE = 200_000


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
        refuse_divergence(*self.arrays.values())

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
        every = Ragged(numbers[split.values], split.offsets)
        known = every.keep(~(left_out := every.values < 0))

        def predict(rows: slice) -> np.ndarray:
            part = known.part(rows)
            return self.predict(part, table) if len(part.values) else np.zeros(len(part))

        parts = Crew.of().map(predict, blocks(known.sizes + 1, _WORDS_AT_ONCE))
        scores = np.concatenate([np.empty(0), *parts])
        # Marks alone must not pass for the score of words that are unknown.
        is_word = words.str.contains(r"\w").to_numpy()
        doubtful = np.flatnonzero(known.sizes < split.sizes)
        some = split.take(doubtful)
        has, knows = (
            some.sums(each[some.values]) > 0 for each in (is_word, is_word & (numbers >= 0))
        )
        scores[doubtful[has & ~knows]] = np.nan
        scores[(known.sizes == 0) | ~np.isfinite(scores)] = np.nan
        return scores, left_out

    def scores_of(self, phrases: Phrases) -> np.ndarray:
        phrases = phrases.compact()
        return self._run(phrases.texts, phrases.words)[0]

    def score(self, texts: Texts) -> pl.DataFrame:
        """phrase and score, with a `reason` where there is no score. Unknown words are left out."""
        gaps, parts = Gaps(), []

        for batch in list(batches(texts, _TEXTS_AT_ONCE)) or [[]]:
            split, words = symbols.split(batch, "words")
            scores, left_out = self._run(split, words)
            lacking, rows = np.isnan(scores), split.rows[left_out]
            gaps.note(batch, lacking, rows, words.gather(split.values[left_out]))
            reasons = pl.Series(
                [
                    "the model knows none of its words",
                    "it has no words",
                    "its score is out of range",
                    None,
                ]
            )
            cause = np.select(
                [~lacking, split.sizes == 0, np.isin(np.arange(len(batch)), rows)], [3, 1, 0], 2
            )
            parts.append(
                pl.DataFrame(
                    {
                        "phrase": pl.Series(batch, dtype=pl.String),
                        "score": scores,
                        "reason": reasons.gather(cause),
                    }
                )
            )
        gaps.empty = 0  # The table gives each of those its reason.
        gaps.report()
        return pl.concat(parts).fill_nan(None)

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
