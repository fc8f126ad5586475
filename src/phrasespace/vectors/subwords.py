"""fastText's vectors for unknown words: the mean of their character n-grams' vectors."""

from dataclasses import dataclass

import numpy as np

from phrasespace.errors import require


@dataclass(frozen=True)
class Subwords:
    vectors: np.ndarray
    min_n: int
    max_n: int

    def __call__(self, words: list[str]) -> np.ndarray:
        """A vector for each word, or zeros for one too short to have an n-gram."""
        hashes = require("gensim.models.fasttext", "gensim").ft_ngram_hashes
        result = np.zeros((len(words), self.vectors.shape[1]), np.float32)
        for row, word in enumerate(words):
            if buckets := hashes(word, self.min_n, self.max_n, len(self.vectors)):
                result[row] = self.vectors[buckets].mean(axis=0)
        return result
