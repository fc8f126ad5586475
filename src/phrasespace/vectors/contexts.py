"""Dense context means: the average company that a word or phrase keeps.

An occurrence is the unit-length sum of the vectors of the content words around it. A burst of
occurrences in one passage is their unit-length sum, and counts once. Unlike weighted counts, a
mean of bursts is linear in the evidence, so the noise in it can be measured and taken out.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phrasespace.corpus.candidates import Phrases
from phrasespace.corpus.lexicon import Flag
from phrasespace.corpus.windows import NO_WORD, Windows
from phrasespace.encoder import Encoder, batches, unit
from phrasespace.errors import InputError
from phrasespace.ragged import Ragged, offsets_of
from phrasespace.vectors.algebra import weighted_sums
from phrasespace.vectors.counting import FITTED_WORDS, CountModel
from phrasespace.work import Crew, Kernel, Portable, blocks, square

DIMENSIONS = 128
WIDTH = 10
# Only so many of the commonest words count as context. The vectors of rarer ones are mostly noise.
CONTEXT_WORDS = 300_000
# A mean is taken over at most this many occurrences, evenly spread.
MOST_OCCURRENCES = 400
OCCURRENCES_AT_ONCE = 100_000


@dataclass(frozen=True)
class Bursts:
    """Unit vectors, and for each word or phrase the list of its rows among them."""

    vectors: np.ndarray
    groups: Ragged

    @property
    def counts(self) -> np.ndarray:
        return self.groups.sizes

    @cached_property
    def means(self) -> np.ndarray:
        weights = 1 / self.counts[self.groups.rows].astype(np.float32)
        return weighted_sums(self.groups, weights, self.vectors)


class ContextMeans(Portable):
    def __init__(self, model: CountModel) -> None:
        self.model, self.index, self.size = model, model.index, model.size

    @cached_property
    def windows(self) -> Windows:
        return Windows(self.index, len(self.index.folder.array("context_vectors")))

    def bursts(self, occurrences: Ragged, length: int) -> Bursts:
        """The bursts of each list of occurrences. One with no context word is left out."""
        contexts = self.windows.around(occurrences.values, length, WIDTH)
        return self._summed(contexts, occurrences, self.index.burst_starts(occurrences))

    def of_phrases(self, phrases: Phrases, *, each: bool = False) -> Bursts:
        """The bursts of phrases, with or without gaps. With `each`, every occurrence is one."""
        occurrences, gapped = phrases.occurrences, phrases.governors is not None
        contexts = self.windows.around(occurrences.values, 1 if gapped else phrases.length, WIDTH)
        if gapped:
            contexts[contexts == self.index.words_at(phrases.at(0))[:, None]] = NO_WORD
        return self._summed(contexts, occurrences, self.index.burst_starts(occurrences) | each)

    def _summed(self, contexts: np.ndarray, occurrences: Ragged, starts: np.ndarray) -> Bursts:
        table = self.index.folder.array("context_vectors")
        vectors = np.zeros((starts.sum(), table.shape[1]), np.float32)
        filled = np.zeros(len(vectors), np.bool_)
        edges = np.append(np.flatnonzero(starts), len(starts))
        _sum_bursts.for_steps(contexts.size)(contexts, edges, table, vectors, filled)
        groups = Ragged(np.arange(len(vectors)), offsets_of(starts)[occurrences.offsets])
        return Bursts(vectors, groups.keep(filled))

    def of_words(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each word's saved mean, and the number of bursts in it."""
        folder = self.index.folder
        means = folder.array("context_means")[words].astype(np.float32)
        return means, folder.array("context_bursts")[words]

    def _borrowed(self, pretrained: Encoder, size: int) -> np.ndarray:
        """Another model's vectors for the words, on their principal axes, or zeros."""
        words = self.index.words.head("word", size)
        vectors = np.vstack([unit(pretrained.embed(batch).vectors) for batch in batches(words)])
        common = vectors[:FITTED_WORDS]
        if 2 * len(known := common[~np.isnan(common[:, 0])]) < max(len(common), 4):
            raise InputError(
                f"The pretrained vectors have {len(known):,} of the corpus's {len(common):,} "
                "commonest words, and must have half. Are they for another language?"
            )
        axes = np.linalg.eigh(np.cov(known.T))[1][:, -DIMENSIONS:].astype(np.float32)
        return np.nan_to_num((vectors - known.mean(axis=0)) @ axes)

    def fit(self, crew: Crew, pretrained: Encoder | None = None) -> None:
        """Save the vectors that contexts are summed from, and every word's mean."""
        index, folder, size = self.index, self.index.folder, min(self.size, CONTEXT_WORDS)
        vectors = self.model.word_vectors[:size, :DIMENSIONS]
        if pretrained is not None:
            vectors = self._borrowed(pretrained, size)
        parts = blocks(np.ones(size, int), OCCURRENCES_AT_ONCE)
        # Take out the average context, which all words share and which says nothing about any.
        share = index.counts[:size] * index.has(np.arange(size), Flag.CONTENT)
        centre = sum(share[part] @ unit(vectors[part]) for part in parts) / share.sum()
        centred = (unit(vectors[part]) - centre for part in parts)
        folder.stream_array("context_vectors", vectors.shape, np.float32, centred)
        folder.release("word_vectors")

        burst_counts = []

        def means() -> Iterator[np.ndarray]:
            sizes = np.minimum(index.counts[: self.size], MOST_OCCURRENCES)
            parts = index.word_blocks(np.arange(self.size), sizes, OCCURRENCES_AT_ONCE)
            for found, counts in index.sweep(crew, "Word contexts", self._of_block, parts):
                burst_counts.append(counts.astype(np.int32))
                yield found

        folder.stream_array("context_means", (self.size, vectors.shape[1]), np.float16, means())
        folder.save_array("context_bursts", np.concatenate(burst_counts))

    def _of_block(self, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        bursts = self.bursts(self.index.postings.take(words, MOST_OCCURRENCES), 1)
        return bursts.means.astype(np.float16), bursts.counts


@Kernel
def _sum_bursts(
    contexts: np.ndarray,
    edges: np.ndarray,
    table: np.ndarray,
    vectors: np.ndarray,
    filled: np.ndarray,
) -> None:
    total = np.zeros(table.shape[1], np.float32)
    for burst in range(len(vectors)):
        vector = vectors[burst]
        for occurrence in range(edges[burst], edges[burst + 1]):
            total[:] = 0
            for word in contexts[occurrence]:
                if word >= 0:
                    total += table[word]
            size = square(total)
            if size > 1e-12:
                total *= size ** np.float32(-0.5)
                vector += total
        size = square(vector)
        if size > 1e-12:
            vector *= size ** np.float32(-0.5)
            filled[burst] = True
