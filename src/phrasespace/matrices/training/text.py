"""A space's corpus as shuffled blocks of sentences, read from the memory-mapped index."""

import math
from functools import cached_property

import numpy as np

from phrasespace.corpus.index import Index
from phrasespace.corpus.tokens import PUNCTUATION, SENTENCE_BREAK
from phrasespace.errors import InputError
from phrasespace.ragged import Ragged
from phrasespace.work import Kernel

# The corpus is dealt out in stretches of about this many tokens.
STRETCH = 512
# A stretch starts at the next sentence, if one starts this soon.
_REACH = 256
_HELD_OUT_SHARE = 0.02
_MOST_HELD_OUT = 400
_FEWEST_STRETCHES = 4
# A longer run of words is text without sentence ends, and stands for sentences of the usual length.
_LONGEST_SENTENCE, _USUAL_SENTENCE = 100, 25


def shuffled(numbers: np.ndarray, size: int, *seed: int) -> np.ndarray:
    """Where a seeded permutation of range(size) sends some numbers. It is never held whole."""
    random = np.random.default_rng(seed)
    stride = int(size * random.uniform(0.25, 0.75))
    while math.gcd(stride, size) != 1:
        stride += 1
    return (numbers * stride + int(random.integers(size))) % size


class Text:
    """Sentences as ids of the commonest `vocabulary` words. Other words and marks are skipped.

    `words` keeps an even sample of about that many. A part is held out, and never trained on.
    """

    def __init__(self, index: Index, vocabulary: int, words: int | None, seed: int) -> None:
        self.index, self.seed = index, seed
        least = index.folder.manifest["settings"]["min_count"]
        self.size = min(vocabulary, int((index.counts >= least).sum()))
        self.counts, self.words = index.counts[: self.size], int(index.postings.offsets[-1])
        self._all = -(-len(index.tokens) // STRETCH)
        if self._all < _FEWEST_STRETCHES:
            raise InputError(
                f"The corpus has {len(index.tokens):,} tokens, and training needs "
                f"{_FEWEST_STRETCHES * STRETCH:,}."
            )
        self.share = min((words or self.words) / self.words, 1)
        used = max(round(self._all * self.share), _FEWEST_STRETCHES)
        self._held = min(math.ceil(used * _HELD_OUT_SHARE), _MOST_HELD_OUT)
        self.stretches = used - self._held
        self.training_words = self.words * self.stretches // self._all

    @cached_property
    def form_rows(self) -> np.ndarray:
        words = self.index.form_words
        return np.where(words < self.size, words, PUNCTUATION).astype(np.int32)

    def fingerprint(self) -> dict[str, list[int]]:
        """What tells one corpus from another, for a checkpoint."""
        return {"corpus": [len(self.index.tokens), self.words, int(self.counts[::7].sum())]}

    def block(self, number: int, blocks: int, epoch: int) -> Ragged:
        """One of the equal parts of an epoch."""
        start, stop = (self.stretches * n // blocks for n in (number, number + 1))
        order = shuffled(np.arange(start, stop), self.stretches, self.seed, epoch, 1)
        return self._read(self._held + order)

    def held_out(self) -> Ragged:
        return self._read(np.arange(self._held))

    def _read(self, stretches: np.ndarray) -> Ragged:
        starts = shuffled(stretches, self._all, self.seed) * STRETCH
        rows = np.empty(len(starts) * (STRETCH + _REACH), np.int32)
        offsets = np.zeros(len(rows) + 1, np.int64)
        sentences = 0
        for first in range(0, len(starts), 32):
            part = starts[first : first + 32]
            sentences = _read(self.index.tokens, self.form_rows, part, rows, offsets, sentences)
            self.index.folder.release("tokens")
        return Ragged(rows[: offsets[sentences]], offsets[: sentences + 1])

    def sampler(self, smoothing: float) -> np.ndarray:
        """Word ids, each in proportion to its count to the power of `smoothing`."""
        edges = np.cumsum(self.counts**smoothing)
        slots = max(2**18, 8 * self.size)
        points = (np.arange(slots) + 0.5) * (edges[-1] / slots)
        return np.searchsorted(edges, points).astype(np.int32)


@Kernel
def _read(
    tokens: np.ndarray,
    form_rows: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    offsets: np.ndarray,
    sentences: int,
) -> int:
    edges, filled = np.empty(2, np.int64), offsets[sentences]
    for start in starts:
        for side in range(2):
            edges[side] = edge = min(start + side * STRETCH, len(tokens))
            for at in range(edge, min(edge + _REACH, len(tokens)) if edge else 0):
                if tokens[at] == 0:
                    edges[side] = at
                    break
        for at in range(edges[0], edges[1] + 1):
            row = form_rows[tokens[at]] if at < edges[1] else SENTENCE_BREAK
            if row >= 0:
                rows[filled] = row
                filled += 1
            elif row == SENTENCE_BREAK and filled > offsets[sentences]:
                sentences += 1
                offsets[sentences] = filled
    return sentences


def choose_centres(sentences: Ragged, most: int, random: np.random.Generator) -> np.ndarray:
    """Up to `most` different positions in each sentence."""
    sizes = sentences.sizes
    quotas = most * np.where(sizes > _LONGEST_SENTENCE, -(-sizes // _USUAL_SENTENCE), 1)
    chosen = (sizes <= quotas)[sentences.rows]
    crowded = np.flatnonzero(~chosen)
    rows = sentences.rows[crowded]
    order = np.argsort(rows + random.random(len(rows)))
    chosen[crowded[order[crowded - sentences.offsets[rows] < quotas[rows]]]] = True
    return np.flatnonzero(chosen)


def windows(sentences: Ragged, centres: np.ndarray, steps: np.ndarray, outside: int) -> np.ndarray:
    """The words so many steps from each centre, with `outside` beyond its sentence."""
    positions, rows = centres[:, None] + steps, sentences.rows[centres, None]
    inside = (positions >= sentences.offsets[rows]) & (positions < sentences.offsets[rows + 1])
    return np.where(inside, sentences.values.take(positions, mode="clip"), np.int32(outside))
