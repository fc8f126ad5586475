"""Where the order part starts, given the words' vectors.

The constants here and in the two trainers were set on the tuning halves of STS, BiRD and PAWS.
"""

import numpy as np

from phrasespace.encoder import unit
from phrasespace.matrices.ordered.recurrence import Shape

# The coordinates that the order part has to itself.
OWN = 128
_TYPICAL_FREQUENCY = 3e-5


def commonness(frequencies: np.ndarray, power: float) -> np.ndarray:
    """1 for a typical content word, and more for a commoner one.

    A common word has more senses, so its neighbours change it more.
    """
    return (np.maximum(frequencies, 1e-6) / _TYPICAL_FREQUENCY) ** power


def whitened(vectors: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Without the directions that running text shares, which pairs of words would pile up."""
    shares = (shares / shares.sum()).astype(np.float32)
    centred = (vectors - shares @ vectors) * vectors.any(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh((centred.T * shares) @ centred)
    return centred @ (axes * np.maximum(variances, 0.01 * variances[-1]) ** -0.5)


def sketch_pairs(
    table: np.ndarray,
    shape: Shape,
    meanings: np.ndarray,
    weights: np.ndarray,
    identities: np.ndarray,
    seed: int,
) -> None:
    """Fill u and v, in the order part's own coordinates, with two random views of each word.

    u ⊙ v then sketches the tensor product of two words, and is about as long as the product of
    their weights. Pairs that are alike, in the same order, get alike sketches. A word's
    `identities` is how much of its views is noise of its own, which tells it from its neighbours.
    """
    random = np.random.default_rng([seed, 3])
    for part in shape.parts(table)[1:]:
        view = unit(meanings @ random.standard_normal((meanings.shape[1], shape.own), np.float32))
        view += identities[:, None] * unit(random.standard_normal(view.shape, np.float32))
        part[:, shape.memory - shape.own :] = unit(view) * weights[:, None] * shape.own**0.25
