"""An encoder with a learned function, which never judges a phrase that it was fitted on."""

from typing import Any

import numpy as np

from phrasespace.composition.composed import Composed
from phrasespace.composition.functions import fold_pairs
from phrasespace.composition.learned import forms
from phrasespace.encoder import Texts, as_texts, unit
from phrasespace.files import PathLike
from phrasespace.storage import Folder, writing
from phrasespace.vectors.file_words import KEPT_FILE, FileWords
from phrasespace.vectors.trained_words import TrainedWords
from phrasespace.vectors.words import Found, WordVectors

KIND = "learned composition"
MEASURES = ("cosine", "error")


def fold_of(modifiers: np.ndarray, heads: np.ndarray) -> np.ndarray:
    """0 or 1, by a hash of the words' vectors, so that every spelling of a phrase agrees."""
    bits = np.hstack([modifiers[:, :2], heads[:, :2]]).astype(np.float32).view(np.uint32)
    mixed = bits.astype(np.uint64) @ np.array([3, 1_000_003, 998_244_353, 77_777_777], np.uint64)
    return (mixed * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(63)).astype(np.int64)


class Learned(Composed):
    """`halves` were each fitted to one fold of the phrases.

    `encode` takes their mean. Whatever compares a phrase with its observed vector takes the half
    that was fitted to the other fold. A longer text is composed from the right, a pair at a time.
    """

    def __init__(
        self,
        words: WordVectors,
        halves: list[forms.Arrays],
        facts: dict[str, Any],
        measure: str = "cosine",
    ) -> None:
        super().__init__(words, lambda found, _: fold_pairs(found, self._both))
        self.halves, self.facts, self.measure = halves, facts, measure
        self.name = facts["settings"]["method"]

    def info(self) -> dict[str, Any]:
        source = self.words.info()
        return {"kind": KIND, "contents": source.get("contents", {}), **self.facts}

    def over(self, words: WordVectors) -> "Learned":
        """This function on the vectors that it was fitted to, which may know more phrases."""
        rows = min(len(words.vectors), 100)
        if not np.array_equal(words.vectors[:rows], self.words.vectors[:rows]):
            return self
        return Learned(words, self.halves, self.facts, self.measure)

    def _both(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        first, second = (forms.predict(self.name, half, unit(u), unit(v)) for half in self.halves)
        return (first + second) / 2

    def _unfitted(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        folds, result = fold_of(u, v), np.empty_like(u)
        for fold, half in enumerate(self.halves):
            rows = folds != fold
            result[rows] = forms.predict(self.name, half, unit(u[rows]), unit(v[rows]))
        return result

    def compose_to_judge(self, found: Found) -> np.ndarray:
        return fold_pairs(found, self._unfitted)

    def squared_errors(self, phrases: Texts) -> np.ndarray:
        """The squared distance of each prediction from the phrase's observed unit vector."""
        phrases = list(as_texts(phrases))
        return ((self.from_words(phrases) - unit(self.observed(phrases))) ** 2).sum(axis=1)

    def literality(self, phrases: Texts) -> np.ndarray:
        """The cosine; or by the error, 1 less half of it, which is the cosine for a unit vector."""
        if self.measure == "error":
            return 1 - self.squared_errors(phrases) / 2
        return super().literality(list(as_texts(phrases)))

    def save(self, path: PathLike) -> None:
        with writing(path, KIND) as folder:
            self.words.keep_in(folder)
            folder.manifest |= {"composition": self.facts, "arrays": list(self.halves[0])}
            for fold, half in enumerate(self.halves):
                for name, array in half.items():
                    folder.save_array(f"fold_{fold}_{name}", array)

    @classmethod
    def open(cls, folder: Folder) -> "Learned":
        names, words = folder.manifest["arrays"], folder.path / KEPT_FILE
        halves = [{name: folder.array(f"fold_{fold}_{name}") for name in names} for fold in (0, 1)]
        kept = FileWords(str(words)) if folder.has(KEPT_FILE) else TrainedWords(folder)
        return cls(kept, halves, folder.manifest["composition"])
