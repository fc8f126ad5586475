"""Each word's literality: how like the word's other contexts the phrase's contexts are.

The textbook cosine makes every rare phrase an idiom, because noise lengthens a mean of few
vectors. For n independent unit vectors with mean m, (n |m|² - 1) / (n - 1) is an unbiased estimate
of the true mean's squared length. Cosines here divide by that length instead.
"""

from dataclasses import dataclass

import numpy as np

from phrasespace.corpus.candidates import Phrases
from phrasespace.corpus.lexicon import Flag
from phrasespace.ragged import Ragged
from phrasespace.vectors.contexts import MOST_OCCURRENCES, Bursts, ContextMeans
from phrasespace.vectors.counting import FITTED_WORDS

# The word that is not the head says more about the whole, as the thesis finds for BiRD.
MODIFIER_WEIGHT = 0.65
# A word needs this many bursts outside the phrase to have a meaning of its own.
FEWEST_WORD_BURSTS = 2
# Above this share of a word's occurrences, the phrase's are removed one by one, not subtracted.
_SUBTRACTED_SHARE = 0.15
# A length from few bursts is drawn towards the typical one, which counts as this many bursts.
_TYPICAL_BURSTS = 10
# How far true lengths lie from the typical one, as a share of it.
_LENGTH_DEVIATION = 0.3
# A spread from few bursts is drawn towards the typical one, which counts as this many.
_TYPICAL_DEGREES = 4


@dataclass(frozen=True)
class Typical:
    """Medians over a corpus's words, which steady the estimates for rare words and phrases."""

    square: float
    variance: float

    @classmethod
    def of(cls, contexts: ContextMeans) -> "Typical":
        index = contexts.index
        words = index.with_flag(Flag.CONTENT, min(contexts.size, FITTED_WORDS))
        words = words[:: len(words) // 200 + 1]
        bursts = contexts.bursts(index.postings.take(words, 50), 1)
        means, counts = bursts.means, bursts.counts
        if not (counts > 1).any():
            return cls(0.1, 1 / means.shape[1])
        square = np.median(_unbiased_square(means, counts)[counts > 1])
        # The variance of a burst along the directions in which words differ.
        residuals = bursts.vectors[bursts.groups.values] - means[bursts.groups.rows]
        spread = ((residuals @ means.T) ** 2).sum() / max((means**2).sum(), 1e-9)
        variance = spread / np.maximum(counts - 1, 0).sum()
        return cls(max(float(square), 0.01), max(float(variance), 1e-4))

    def length(self, means: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The estimated length of the true means."""
        trust = np.where(counts > 1, counts / (counts + _TYPICAL_BURSTS), 0)
        square = np.maximum(_unbiased_square(means, counts), 0)
        return np.sqrt(trust * square + (1 - trust) * self.square).astype(np.float32)


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", first, second)


def _unbiased_square(means: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return (counts * _dot(means, means) - 1) / np.maximum(counts - 1, 1)


@dataclass(frozen=True)
class Literality:
    """A row for each phrase, and a column for each word. NaN marks a word with no say."""

    bursts: np.ndarray
    cosines: np.ndarray
    cosine_variances: np.ndarray
    weights: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    # The words' directions, weighted, and scaled so that a burst's product with it is a cosine.
    composed: np.ndarray


def measure(contexts: ContextMeans, typical: Typical, phrases: Phrases) -> Literality:
    """Each word's cosine with its phrase, their weighted mean, and the sampling variances."""
    bursts = contexts.of_phrases(phrases.thin(MOST_OCCURRENCES))
    counts = np.maximum(bursts.counts, 1)
    length = typical.length(bursts.means, bursts.counts)
    phrase = bursts.means / length[:, None]

    words, word_noise = [], np.empty(phrases.words.shape)
    for slot in range(phrases.length):
        means, word_counts = _outside_phrase(contexts, phrases, slot, bursts)
        word_length = typical.length(means, word_counts)
        words.append(means / word_length[:, None])
        noise = typical.variance / (np.maximum(word_counts, 1) * word_length**2)
        word_noise[:, slot] = np.where(word_counts >= FEWEST_WORD_BURSTS, noise, np.nan)
    usable = ~np.isnan(word_noise) & (bursts.counts > 0)[:, None]
    cosines = np.column_stack([_dot(phrase, word) for word in words])
    weights = _weights(contexts, phrases) * usable
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)

    composed = sum(word * weights[:, [slot]] for slot, word in enumerate(words))
    assert isinstance(composed, np.ndarray)
    groups = bursts.groups
    along = _dot(bursts.vectors[groups.values], composed[groups.rows])
    spread = groups.sums((along - groups.means(along)[groups.rows]) ** 2)
    expected = typical.variance * _dot(composed, composed)
    pooled = (spread + _TYPICAL_DEGREES * expected) / (counts - 1 + _TYPICAL_DEGREES)
    from_words = np.nansum(weights**2 * word_noise, axis=1)
    mean = np.where(usable.any(axis=1), (cosines * weights).sum(axis=1), np.nan)
    from_length = (mean * _LENGTH_DEVIATION * _TYPICAL_BURSTS / (counts + _TYPICAL_BURSTS)) ** 2
    return Literality(
        bursts=bursts.counts,
        cosines=np.where(usable, cosines, np.nan),
        cosine_variances=(typical.variance / (counts * length**2))[:, None] + word_noise,
        weights=weights,
        mean=mean,
        variance=pooled / (counts * length**2) + from_words + from_length,
        composed=composed / length[:, None],
    )


def _weights(contexts: ContextMeans, phrases: Phrases) -> np.ndarray:
    """The head weighs less. It is last in "night owl", and first in "rule of thumb"."""
    index = contexts.index
    linked = ~index.has(phrases.words, Flag.CONTENT).all(axis=1)
    head = np.where(linked | index.head_first, 0, phrases.length - 1)
    is_head = np.arange(phrases.length) == head[:, None]
    return np.where(is_head, 1 - MODIFIER_WEIGHT, MODIFIER_WEIGHT).astype(np.float32)


def _outside_phrase(
    contexts: ContextMeans, phrases: Phrases, slot: int, bursts: Bursts
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and burst count of one word of each phrase, without the phrase's own occurrences.

    Otherwise a frequent idiom would make its own words look literal.
    """
    index, words = contexts.index, phrases.words[:, slot]
    known = index.has(words, Flag.CONTENT) & (words < contexts.size)
    words = np.where(known, words, 0)
    means, counts = contexts.of_words(words)
    own = Ragged(phrases.at(slot), phrases.occurrences.offsets)
    if slot == 0:  # Other forms of a verb are counted in the phrase, and not in the word.
        own = own.keep(index.words_at(own.values) == words[own.rows])
    share = (own.sizes / index.counts[words] * known).astype(np.float32)
    small = np.where(share <= _SUBTRACTED_SHARE, share, 0)
    means = (means - small[:, None] * bursts.means) / (1 - small[:, None])
    counts = counts * (1 - small) * known
    if len(rows := np.flatnonzero(share > _SUBTRACTED_SHARE)):
        everywhere, inside = index.postings.take(words[rows]), own.take(rows)
        elsewhere = everywhere.keep(~np.isin(_keys(everywhere), _keys(inside)))
        apart = contexts.bursts(elsewhere.thin(MOST_OCCURRENCES), 1)
        means[rows], counts[rows] = apart.means, apart.counts
    return means, counts


def _keys(positions: Ragged) -> np.ndarray:
    return positions.rows << 40 | positions.values
