"""The tensor product of a text's words, which has dⁿ dimensions for n words."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from phrasespace.composition.composed import Composed, why_no_words
from phrasespace.encoder import Gaps, PairScorer, Texts, as_texts, batches, cosines
from phrasespace.errors import InputError
from phrasespace.ragged import Ragged
from phrasespace.vectors.words import Found, WordVectors

MOST_NUMBERS = 2**28


def _outer_products(found: Found, words: WordVectors) -> np.ndarray:
    lengths = np.unique(found.rows.sizes[found.rows.sizes > 0]).tolist() or [1]
    if len(lengths) > 1:
        raise InputError(
            f"Tensors of {lengths[0]} and of {lengths[1]} known words lie in different spaces. "
            "Encode each length apart, or compose with convolution."
        )
    size, length = found.vectors.shape[1], lengths[0]
    if len(found.rows) * size ** min(length, 64) > MOST_NUMBERS:
        raise InputError(
            f"These tensors have {size}^{length} numbers each, and at most {MOST_NUMBERS:,} are "
            "made at once. `similarity` compares them at any size, without making them."
        )
    texts = np.flatnonzero(found.rows.sizes)
    product = np.ones((len(texts), 1), np.float32)
    for slot in range(length):
        vectors = found.vectors[found.rows.values[found.rows.offsets[texts] + slot]]
        product = (product[:, :, None] * vectors[:, None, :]).reshape(
            len(texts), size ** (slot + 1)
        )
    tensors = np.zeros((len(found.rows), size**length), np.float32)
    tensors[texts] = product
    return tensors


def find_pairs(
    words: WordVectors, first: list[str], second: list[str], gaps: Gaps
) -> tuple[Found, Ragged, Ragged]:
    """The words of both sides of some pairs, and each side's lists of rows."""
    found = words.find(first + second)
    gaps.note(first + second, found.rows.sizes == 0, found.skipped_rows, found.skipped_words)
    left, right = np.split(np.arange(2 * len(first)), 2)
    return found, found.rows.take(left), found.rows.take(right)


class TensorProduct(Composed):
    """p = u ⊗ v. Since cos(u ⊗ v, x ⊗ y) = cos(u, x) cos(v, y), comparing needs no tensor."""

    unscored = "Tensors of different numbers of known words cannot be compared."

    def __init__(self, words: WordVectors) -> None:
        super().__init__(words, _outer_products)

    def score_pairs(self, first: Sequence[str], second: Sequence[str], gaps: Gaps) -> np.ndarray:
        results = [np.empty(0)]
        for texts in zip(batches(first), batches(second), strict=True):
            found, left, right = find_pairs(self.words, *texts, gaps)
            pairs = np.flatnonzero((left.sizes == right.sizes) & (left.sizes > 0))
            scores = np.full(len(left), np.nan)
            left, right = left.take(pairs), right.take(pairs)
            factors = cosines(found.vectors[left.values], found.vectors[right.values])
            scores[pairs] = np.multiply.reduceat(factors.astype(float), left.offsets[:-1])
            results.append(scores)
        return np.concatenate(results)

    def knows_every_word(self, texts: Texts) -> np.ndarray:
        return self.words.find(list(as_texts(texts))).whole

    def why_unknown(self, text: str, *, advise: bool = True) -> str | None:
        return why_no_words(self.words, text, advise=advise)

    def literality(self, phrases: Texts) -> np.ndarray:
        raise InputError("A tensor cannot be compared with a phrase's observed vector.")

    def phrase_entries(self) -> list[str]:
        return []

    def most_similar(
        self, text: Texts, topn: int | None = 10, *, among: Iterable[str] | None = None
    ) -> pl.DataFrame:
        return PairScorer.most_similar(self, text, topn, among=among)
