"""Composition functions: from the vectors of a text's words to one vector for the text."""

from collections.abc import Callable

import numpy as np

from phrasespace.vectors.algebra import weighted_sums
from phrasespace.vectors.words import Found, WordVectors

Function = Callable[..., np.ndarray]


def add(found: Found, words: WordVectors) -> np.ndarray:
    """p = u + v (Salton and McGill 1986)."""
    return weighted_sums(found.rows, np.ones(len(found.rows.values), np.float32), found.vectors)


def sif_weights(found: Found, words: WordVectors, a: float) -> np.ndarray:
    return a / (a + words.probabilities(found.rows.values))
