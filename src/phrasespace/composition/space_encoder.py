"""A space's own encoder. Its constants were set on the tuning halves of STS, BiRD and ML-NN."""

import numpy as np

from phrasespace.composition.composed import Composed
from phrasespace.composition.functions import sif_weights
from phrasespace.corpus.lexicon import Flag
from phrasespace.vectors.algebra import weighted_sums
from phrasespace.vectors.space_words import SpaceWords
from phrasespace.vectors.words import Found

SMOOTHING = 5e-4
MODIFIER_WEIGHT = 1.3
# An observed vector is half trusted at this count.
HALF_TRUSTED = 20
# Its weight against the words' sum is the first, plus up to the second for a plain idiom.
LITERAL_WEIGHT, IDIOM_WEIGHT = 0.5, 12


class SpaceEncoder(Composed):
    """Frequency-weighted addition, corrected by how the corpus uses a phrase that it knows.

    In a text of two content words, the modifier weighs more than the head. Where the whole text
    is a known phrase, its observed vector is added, and more so the less literal the phrase is.
    """

    words: SpaceWords

    def compose(self, found: Found) -> np.ndarray:
        index, lists = self.words.index, found.rows
        weights = sif_weights(found, self.words, SMOOTHING)
        firsts = lists.offsets[:-1][lists.sizes == 2]
        compounds = index.has(lists.values[firsts[:, None] + [0, 1]], Flag.CONTENT).all(axis=1)
        weights[firsts[compounds] + index.head_first] *= MODIFIER_WEIGHT
        return weighted_sums(lists, weights, found.vectors)

    def use_phrases(self, texts: list[str], found: Found, vectors: np.ndarray) -> np.ndarray:
        phrases = self.words.phrases
        rows = phrases.rows_of_texts(found.rows, found.whole)
        known, rows = rows >= 0, rows[rows >= 0]
        counts, scores = (phrases.table[name].to_numpy()[rows] for name in ("count", "score"))
        weights = LITERAL_WEIGHT + IDIOM_WEIGHT * (1 - scores) ** 6
        weights *= counts / (counts + HALF_TRUSTED) * np.linalg.norm(vectors[known], axis=1)
        vectors[known] += weights[:, None] * self.words.phrase_vectors[rows]
        return known
