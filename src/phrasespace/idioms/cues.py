"""What shows an idiom, beside the company that it keeps. Each cue comes with its variance.

Rates are taken over passages, and drawn towards a usual phrase's as far as those are few.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from phrasespace.corpus.candidates import Phrases
from phrasespace.corpus.index import Index
from phrasespace.corpus.lexicon import Flag
from phrasespace.vectors.contexts import MOST_OCCURRENCES, ContextMeans

# Each cue, in words: where a phrase has more of it than usual, and where less.
CUES = {
    "literality": ("its contexts are like its words'", "its contexts are unlike its words'"),
    "common_words": ("its words are common", "its words are uncommon"),
    "narrow_head": ("its last word keeps to one topic", "its last word is general"),
    "quoted": ("it is put in quotation marks", "it is seldom in quotation marks"),
    "fused": ("it is hyphenated or written solid", "it is seldom hyphenated or written solid"),
}
QUOTE, HYPHEN = 1, 2
# A usual phrase's rates count as this many passages.
_PRIOR_PASSAGES = 10
_USUAL_QUOTED, _USUAL_FUSED = 0.005, 0.02
# Beyond these rates, it is a title or a spelling convention, and no more of an idiom.
_MOST_QUOTED, _MOST_FUSED = 0.2, 0.4
# The range that the rated compounds' words cover.
_LOG_FREQUENCIES = -12.5, -7


class Cue(NamedTuple):
    value: np.ndarray
    variance: np.ndarray | float = 0.0


def form_marks(index: Index) -> np.ndarray:
    """For each form: QUOTE, HYPHEN if one joins it on, or 0."""
    text = index.forms["text"]
    quote, hyphen = text.str.contains('^ ?["“”„«»‘]$'), text.str.contains(r"^[\-‐‑].")
    return (QUOTE * quote.cast(pl.UInt8) + HYPHEN * hyphen.cast(pl.UInt8)).to_numpy()


def _rate(hits: np.ndarray, passages: np.ndarray, usual: float, most: float) -> Cue:
    """The square root of a rate, whose variance does not depend on the rate."""
    weight = passages + _PRIOR_PASSAGES
    return Cue(np.sqrt(np.minimum((hits + usual * _PRIOR_PASSAGES) / weight, most)), 0.25 / weight)


def measure_cues(contexts: ContextMeans, phrases: Phrases, weights: np.ndarray) -> dict[str, Cue]:
    """Every cue but literality. `weights` has each word's say in its phrase."""
    index, words, total = contexts.index, phrases.words, contexts.index.postings.offsets[-1]
    sample = phrases.thin(MOST_OCCURRENCES)
    sample = sample.keep(index.burst_starts(sample.occurrences))
    lists, (starts, lengths) = sample.occurrences, sample.spans()
    marks, passages = index.folder.array("form_marks"), lists.sizes

    def marked(positions: np.ndarray, mark: int) -> np.ndarray:
        return marks[index.forms_at(positions)] == mark

    ends = starts + lengths
    # A comma or a full stop may stand before the closing mark.
    closed = marked(ends, QUOTE) | (marked(ends + 1, QUOTE) & (index.words_at(ends) < 0))
    quoted = lists.sums(marked(starts - 1, QUOTE) & closed)
    solid = solid_share(index, phrases)
    # Before a noun, any phrase gets a hyphen: "a small-business owner".
    hyphenated = marked(starts + 1, HYPHEN) & ~index.has(index.words_at(ends), Flag.CONTENT)
    fused = lists.sums(hyphenated) * (1 - solid) + passages * solid

    counted = weights > 0
    rarities = np.log(index.counts[words] / total).clip(*_LOG_FREQUENCIES)
    last = np.clip(words[:, -1], 0, contexts.size - 1)
    return {
        "common_words": Cue((rarities * counted).sum(axis=1) / np.maximum(counted.sum(axis=1), 1)),
        "narrow_head": Cue(np.linalg.norm(contexts.of_words(last)[0], axis=1)),
        "quoted": _rate(quoted, passages, _USUAL_QUOTED, _MOST_QUOTED),
        "fused": _rate(fused, passages, _USUAL_FUSED, _MOST_FUSED),
    }


def solid_share(index: Index, phrases: Phrases) -> np.ndarray:
    """The share of a two-word phrase's uses that are written as one word."""
    if phrases.length != 2:
        return np.zeros(len(phrases))
    first, second = (index.words.gather("word", each.clip(0)) for each in phrases.words.T)
    solid = index.spelt(first + second)
    counts = np.where(solid >= 0, index.counts[solid], 0)
    return counts / (counts + phrases.occurrences.sizes)
