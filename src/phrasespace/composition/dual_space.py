"""Turney's (2012) dual-space similarity, which compares two phrases without a phrase vector."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from phrasespace.composition.composed import why_no_words
from phrasespace.composition.tensor import find_pairs
from phrasespace.encoder import Gaps, PairScorer, Texts, as_texts, batches
from phrasespace.errors import InputError
from phrasespace.ragged import Ragged
from phrasespace.vectors.dual_space import DomainModel, FunctionModel
from phrasespace.vectors.space_words import SpaceWords
from phrasespace.vectors.words import WordVectors


class DualSpace(PairScorer):
    """The geometric mean of similarities in domain (d) and in function (f).

        sim(ab, cd) = geo(d(a, c), d(b, d), f(a, c), f(b, d))
        sim(ab, c)  = geo(d(a, c), d(b, c), f(b, c)), and 0 where c is a or b

    Texts of any length are aligned from their heads. Words left over in the longer one need only
    share the domain of the other's first word. The mean is 0 if any similarity is not positive.
    """

    unscored = "One of the words never has a noun, or never a verb, beside it."

    def __init__(self, words: WordVectors) -> None:
        if not isinstance(words, SpaceWords) or not FunctionModel(words.index).is_saved:
            raise InputError(
                "dual-space needs a space built from a tagged corpus with nouns and verbs: "
                "CoNLL-U or vertical files, or raw text with --parse MODEL."
            )
        self.words = words
        self.domain = DomainModel(words.index).word_vectors
        self.function = FunctionModel(words.index).word_vectors

    def info(self) -> dict[str, Any]:
        return self.words.info()

    def knows_every_word(self, texts: Texts) -> np.ndarray:
        return self.words.find(list(as_texts(texts))).whole

    def why_unknown(self, text: str, *, advise: bool = True) -> str | None:
        return why_no_words(self.words, text, advise=advise)

    def score_pairs(self, first: Sequence[str], second: Sequence[str], gaps: Gaps) -> np.ndarray:
        pairs = zip(batches(first), batches(second), strict=True)
        scores = (self._score(*find_pairs(self.words, *texts, gaps)[1:]) for texts in pairs)
        return np.concatenate([np.empty(0), *scores])

    def _score(self, left: Ragged, right: Ragged) -> np.ndarray:
        shorter, longer = np.minimum(left.sizes, right.sizes), np.maximum(left.sizes, right.sizes)
        steps = Ragged.ranges(np.zeros_like(longer), longer * (shorter > 0))
        pair = steps.rows
        a, b = (
            side.values[np.maximum(side.offsets[pair + 1] - 1 - steps.values, side.offsets[pair])]
            for side in (left, right)
        )
        aligned = steps.values < shorter[pair]
        logs = _log_cosines(self.domain, a, b)
        logs[aligned] += _log_cosines(self.function, a[aligned], b[aligned])
        scores = np.exp(steps.sums(logs) / np.maximum(shorter + longer, 1))
        scores[(shorter == 1) & (longer > 1) & (steps.sums(a == b) > 0)] = 0
        return np.where(shorter > 0, np.minimum(scores, 1), np.nan)


def _log_cosines(vectors: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """-inf for a cosine that is not positive, and NaN for a word without a vector."""
    left, right = vectors[first], vectors[second]
    with np.errstate(divide="ignore"):
        logs = np.log(np.maximum(np.einsum("ij,ij->i", left, right), 0), dtype=float)
    return np.where(left.any(axis=1) & right.any(axis=1), logs, np.nan)
