"""The count model: co-occurrence, weighting and SVD, for words and for phrases alike.

It is fitted on the commonest words. Every other word, and any phrase, is then placed by the same
weighting and projection, so memory does not grow with the vocabulary.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from phrasespace.corpus.index import Index
from phrasespace.corpus.lexicon import Flag
from phrasespace.corpus.windows import Windows
from phrasespace.encoder import unit
from phrasespace.errors import InputError, check_choice, counted
from phrasespace.ragged import Ragged
from phrasespace.storage import Folder
from phrasespace.storage.spilling import parked
from phrasespace.vectors.algebra import times
from phrasespace.vectors.weighting import WEIGHTINGS
from phrasespace.work import Crew, Portable

if TYPE_CHECKING:
    from scipy.sparse import csr_array

FITTED_WORDS = 20_000
# A commoner word is counted on this many of its occurrences, evenly spread.
MOST_OCCURRENCES = 10_000
_CONTEXTS_AT_ONCE = 8_000_000
_ROWS_AT_ONCE = 20_000


class CountModel(Portable):
    # The start of the names of this model's arrays.
    prefix = ""

    def __init__(self, index: Index) -> None:
        self.index = index
        self.settings = index.folder.manifest["settings"]
        # Words with ids below `size` have vectors.
        self.size = int((index.counts >= self.settings["min_count"]).sum())

    @cached_property
    def windows(self) -> Windows:
        return Windows(self.index, min(self.size, FITTED_WORDS), packed=True)

    @cached_property
    def word_vectors(self) -> np.ndarray:
        """A unit vector for each word, or zeros for one that has no context."""
        return self.index.folder.array(self.prefix + "word_vectors")

    @property
    def is_saved(self) -> bool:
        return self.index.folder.has(f"{self.prefix}word_vectors.npy")

    def contexts(self, positions: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray, int]:
        """Each occurrence's context columns, what each slot counts, and how many columns exist.

        The k-th nearest word counts (window - k + 1) / window, as it does in word2vec on average.
        """
        window = self.settings["window"]
        weights = np.tile(np.arange(window, 0, -1, dtype=np.float32) / window, 2)
        return self.windows.around(positions, length, window), weights, len(self.windows.words)

    def counts(self, occurrences: Ragged, length: int) -> "csr_array":
        """Context counts, scaled up to all the occurrences where only a sample is counted."""
        return self._sampled_counts(occurrences, np.arange(len(occurrences)), length)

    def _sampled_counts(self, lists: Ragged, rows: np.ndarray, length: int) -> "csr_array":
        from phrasespace.vectors.cooccurrence import count_contexts

        sample = lists.take(rows, MOST_OCCURRENCES)
        counts = count_contexts(sample.offsets, *self.contexts(sample.values, length))
        scale = (lists.sizes[rows] / np.maximum(sample.sizes, 1)).astype(np.float32)
        counts.data *= np.repeat(scale, np.diff(counts.indptr))
        return counts

    def word_counts(self, words: np.ndarray) -> "csr_array":
        return self._sampled_counts(self.index.postings, words, 1)

    def weighted(self, counts: "csr_array", weighting: str | None = None) -> "csr_array":
        weighting = weighting or self.settings["weighting"]
        check_choice("weighting", weighting, WEIGHTINGS)
        return WEIGHTINGS[weighting](
            counts, self.index.folder.array(self.prefix + "context_totals")
        )

    def reduced(self, weighted: "csr_array") -> np.ndarray:
        """Rows of U Σ^p, centred and of unit length."""
        projection = self.index.folder.array(self.prefix + "projection")
        return self._centred(unit(times(weighted, projection)))

    def _centred(self, vectors: np.ndarray) -> np.ndarray:
        centre = self.index.folder.array(self.prefix + "centre")
        return unit(vectors - centre * vectors.any(axis=1, keepdims=True))

    def observed(self, occurrences: Ragged, length: int) -> np.ndarray:
        """The vectors of phrases from their own contexts, in the space of the words."""
        return self.reduced(self.weighted(self.counts(occurrences, length)))

    def fit(self, crew: Crew, scratch: Folder) -> bool:
        """Save the weighting, the projection and every word's vector. False if there are none."""
        from phrasespace.vectors.reduction import PASSES, truncated_svd

        folder, fitted = self.index.folder, min(self.size, FITTED_WORDS)
        common = self._word_blocks(0, fitted)
        rows = _parked(
            self.index.sweep(crew, "Counting contexts", self.word_counts, common), scratch
        )
        folder.release("tokens")
        totals = sum((block.sum(axis=0, dtype=float) for block in rows), np.zeros(1))
        folder.save_array(self.prefix + "context_totals", totals)
        # Each block of counts is dropped as soon as it is weighted.
        counts = (rows.pop(0) for _ in common)
        rows = _parked(crew.map(self._unit_rows, counts), scratch)
        if not any(block.data.any() for block in rows):
            return False
        with crew.bar("Reducing", PASSES) as show:
            basis, values = truncated_svd(
                rows, self.settings["vector_size"], seed=self.settings["seed"], crew=crew, show=show
            )
            projection = (basis * values ** (self.settings["exponent"] - 1)).astype(np.float32)
            folder.save_array(self.prefix + "projection", projection)
            vectors = np.vstack(list(crew.map(lambda block: unit(times(block, projection)), rows)))
            rows.clear()
        # Centring a handful of vectors would leave nothing of them.
        folder.save_array(self.prefix + "centre", vectors.sum(axis=0) / (len(vectors) + 10))

        def parts() -> Iterator[np.ndarray]:
            yield self._centred(vectors)
            if rest := self._word_blocks(fitted, self.size):
                yield from self.index.sweep(crew, "Word vectors", self._of_words, rest)

        shape = self.size, len(values)
        folder.stream_array(self.prefix + "word_vectors", shape, np.float32, parts())
        return True

    def _of_words(self, words: np.ndarray) -> np.ndarray:
        return self.reduced(self.weighted(self.word_counts(words)))

    def _word_blocks(self, first: int, stop: int) -> list[np.ndarray]:
        sizes = np.minimum(self.index.counts[first:stop], MOST_OCCURRENCES)
        work = sizes * 2 * self.settings["window"] + _CONTEXTS_AT_ONCE // _ROWS_AT_ONCE
        return self.index.word_blocks(np.arange(first, stop), work, _CONTEXTS_AT_ONCE)

    def _unit_rows(self, counts: "csr_array") -> "csr_array":
        """Weighted rows of equal length, so that each word has an equal say in the SVD."""
        weighted = self.weighted(counts)
        squares = type(weighted)(
            (weighted.data**2, weighted.indices, weighted.indptr), counts.shape
        )
        lengths = np.sqrt(np.maximum(squares.sum(axis=1), 1e-30))
        weighted.data /= np.repeat(lengths, np.diff(weighted.indptr))
        return weighted

    def too_small(self) -> InputError:
        content = len(self.index.with_flag(Flag.CONTENT, self.size))
        return InputError(
            f"The corpus is too small: it has {counted(int(self.index.counts.sum()), 'word')}, "
            f"with {counted(content, 'content word')} seen {self.settings['min_count']} or more "
            "times, and too few of those share a sentence. Add text, or lower --min-count."
        )


def _parked(blocks: Iterable["csr_array"], scratch: Folder) -> list["csr_array"]:
    from scipy.sparse import csr_array

    parts = ((each.data, each.indices, each.indptr, np.array(each.shape)) for each in blocks)
    return [csr_array(tuple(arrays), tuple(shape)) for *arrays, shape in parked(parts, scratch)]
