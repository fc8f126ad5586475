"""Composition functions: from the vectors of a text's words to one vector for the text.

Each is defined for a modifier u and a head v. A longer text is composed from the right, with the
last word as the head: f(w1, f(w2, w3)). A single word is its own vector.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import polars as pl

from phrasespace.encoder import cosines, nearest, unit
from phrasespace.errors import check_range
from phrasespace.ragged import Ragged
from phrasespace.vectors.algebra import weighted_sums
from phrasespace.vectors.words import Found, WordVectors

Function = Callable[..., np.ndarray]

# A product of many words would leave float32's range. Past these lengths it is scaled to 1.
_SHORTEST, _LONGEST = 1e-12, 1e12
# Neighbours and the common direction are taken from this many of the commonest words.
_COMMON_WORDS = 50_000


def _sum(found: Found, weights: np.ndarray) -> np.ndarray:
    return weighted_sums(found.rows, weights.astype(np.float32), found.vectors)


def _from_end(rows: Ragged) -> np.ndarray:
    """For each word, how many follow it in its text."""
    return rows.offsets[1:][rows.rows] - 1 - np.arange(len(rows.values))


def _fold(found: Found, combine: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
    """Compose from the right. `combine` gets each text's next word, and its vector so far."""
    rows, state = found.rows, head(found, None).astype(np.float64)
    texts = np.argsort(-rows.sizes, kind="stable")
    for step in range(1, rows.sizes.max(initial=0)):
        texts = texts[rows.sizes[texts] > step]
        result = combine(rows.offsets[texts + 1] - 1 - step, state[texts])
        lengths = np.linalg.norm(result, axis=1)
        extreme = (lengths < _SHORTEST) | (lengths > _LONGEST)
        result[extreme] = unit(result[extreme])
        state[texts] = result
    return state


def _vectors(found: Found, words: np.ndarray) -> np.ndarray:
    return found.vectors[found.rows.values[words]].astype(np.float64)


def fold_pairs(found: Found, pair: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
    """Compose from the right, by a function of two float32 arrays of vectors."""
    return _fold(
        found, lambda at, v: pair(found.vectors[found.rows.values[at]], v.astype(np.float32))
    )


def add(found: Found, words: WordVectors) -> np.ndarray:
    """p = u + v (Salton and McGill 1986)."""
    return _sum(found, np.ones(len(found.entries)))


def weighted(found: Found, words: WordVectors, *, alpha: float = 0.7) -> np.ndarray:
    """p = αu + (1 - α)v. In a longer text, every word before the head weighs α."""
    check_range("alpha", alpha, 0, 1)
    weights = np.where(_from_end(found.rows) == 0, 1 - alpha, alpha)
    return _sum(found, np.where(found.rows.sizes[found.rows.rows] == 1, 1, weights))


def multiply(found: Found, words: WordVectors) -> np.ndarray:
    """p = u ⊙ v (Mitchell and Lapata 2010)."""
    return _fold(found, lambda at, v: _vectors(found, at) * v)


def convolution(found: Found, words: WordVectors) -> np.ndarray:
    """p[i] = Σ u[j] v[(i - j) mod d], the tensor product folded to d dimensions (Widdows 2008)."""

    def convolve(at: np.ndarray, v: np.ndarray) -> np.ndarray:
        return np.fft.irfft(np.fft.rfft(_vectors(found, at)) * np.fft.rfft(v), v.shape[1])

    return _fold(found, convolve)


def dilation(found: Found, words: WordVectors, *, factor: float = 2.0) -> np.ndarray:
    """p = (u·u)v + (λ - 1)(u·v)u: v, stretched λ times along u (Mitchell and Lapata 2010)."""
    check_range("factor", factor, 0, 1e6)

    def dilate(at: np.ndarray, v: np.ndarray) -> np.ndarray:
        u = _vectors(found, at)
        return (u * u).sum(1, keepdims=True) * v + (factor - 1) * (u * v).sum(1, keepdims=True) * u

    return _fold(found, dilate)


def head(found: Found, words: WordVectors | None) -> np.ndarray:
    """p = v, the last word."""
    last = found.rows.keep(_from_end(found.rows) == 0)
    return weighted_sums(last, np.ones(len(last.values), np.float32), found.vectors)


def modifier(found: Found, words: WordVectors) -> np.ndarray:
    """p = u, the first word."""
    return _sum(found, _from_end(found.rows) == found.rows.sizes[found.rows.rows] - 1)


def kintsch(found: Found, words: WordVectors, *, m: int = 20, k: int = 1) -> np.ndarray:
    """p = u + v + Σ n: of the predicate u's m neighbours, the k nearest to the argument v.

    Kintsch's (2001) predication strengthens the features of a predicate that suit its argument.
    """
    check_range("m", m, 1, 1000)
    check_range("k", k, 1, m)
    words.labels  # noqa: B018  (A model without a vocabulary says so here.)
    common = words.unit_vectors[:_COMMON_WORDS]
    modifiers = np.flatnonzero(_from_end(found.rows) > 0)
    _, example, slot = np.unique(found.rows.values[modifiers], True, True)
    slots = np.zeros(len(found.entries), np.int64)
    slots[modifiers] = slot
    predicates = modifiers[example]
    m = min(m, int(common.any(axis=1).sum()) - 1)
    candidates = [(pl.int_range(len(common), eager=True), common)]
    own = found.entries[predicates, None].tolist()
    near = nearest(found.vectors[found.rows.values[predicates]], candidates, m, own)
    neighbours = near["text"].to_numpy().reshape(len(predicates), m)

    def predicate(at: np.ndarray, v: np.ndarray) -> np.ndarray:
        options = neighbours[slots[at]]
        fit = np.column_stack([cosines(common[column], v) for column in options.T])
        chosen = np.take_along_axis(options, np.argsort(-fit, kind="stable")[:, :k], axis=1)
        return _vectors(found, at) + v + words.vectors[chosen].sum(axis=1)

    return _fold(found, predicate)


def sif_weights(found: Found, words: WordVectors, a: float) -> np.ndarray:
    return a / (a + words.probabilities(found.entries))


def sif(found: Found, words: WordVectors, *, a: float = 1e-3) -> np.ndarray:
    """p = Σ a / (a + p(w)) w, less its part along the common direction (Arora et al. 2017).

    That direction comes from the vocabulary, so a text's vector does not depend on its batch.
    """
    check_range("a", a, 1e-12)
    sums, common = _sum(found, sif_weights(found, words, a)), _common_direction(words, a)
    return sums - np.outer(sums @ common, common)


@lru_cache(maxsize=2)
def _common_direction(words: WordVectors, a: float) -> np.ndarray:
    """The first singular vector of texts of ten words, drawn by the words' frequencies."""
    vectors = words.vectors[:_COMMON_WORDS]
    share = words.probabilities(np.arange(len(vectors)))
    weights, share = a / (a + share), share / share.sum()
    mean = (share * weights) @ vectors
    scaled = vectors * (np.sqrt(share) * weights).astype(np.float32)[:, None]
    return np.linalg.eigh(scaled.T @ scaled + 9 * np.outer(mean, mean))[1][:, -1].astype(np.float32)


FUNCTIONS: dict[str, Function] = {
    "add": add,
    "weighted": weighted,
    "multiply": multiply,
    "convolution": convolution,
    "dilation": dilation,
    "head": head,
    "modifier": modifier,
    "kintsch": kintsch,
    "sif": sif,
}
