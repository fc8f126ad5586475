"""Exemplars: each occurrence of a word as the bag of content words in its sentence."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from phrasespace.corpus.index import Index
from phrasespace.corpus.lexicon import Flag
from phrasespace.corpus.tokens import SENTENCE_BREAK
from phrasespace.ragged import Ragged, offsets_of
from phrasespace.vectors.counting import CountModel

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# A long sentence is cut this many tokens from the word.
REACH = 20
# A commoner word has this many exemplars, evenly spread.
MOST_EXEMPLARS = 10_000
_DENSE_ROWS = 20


def bags(index: Index, positions: np.ndarray, *without: np.ndarray) -> tuple[Ragged, np.ndarray]:
    """The content words around each position, and each one's distance from it in tokens.

    `without` has further positions, one for each, whose words are left out.
    """
    steps = np.concatenate([np.arange(-1, -REACH - 1, -1), np.arange(1, REACH + 1)])
    around = positions[:, None] + steps
    words = index.words_at(around)
    beyond = np.logical_or.accumulate((words == SENTENCE_BREAK).reshape(-1, 2, REACH), axis=2)
    kept = index.has(words, Flag.CONTENT) & ~beyond.reshape(words.shape)
    for other in without:
        kept &= around != other[:, None]
    distances = np.broadcast_to(np.abs(steps), words.shape)[kept]
    return Ragged(words[kept], offsets_of(kept.sum(axis=1))), distances


@dataclass(frozen=True)
class Exemplars:
    """Occurrences with their bags. A context word weighs 1 / its distance in tokens."""

    model: CountModel
    positions: np.ndarray
    bags: Ragged
    weights: np.ndarray

    @classmethod
    def at(cls, model: CountModel, positions: np.ndarray, *without: np.ndarray) -> "Exemplars":
        words, distances = bags(model.index, positions, *without)
        return cls(model, positions, words, 1 / distances.astype(np.float32))

    @classmethod
    def of_word(cls, model: CountModel, word: int) -> "Exemplars":
        return cls.at(model, model.index.postings.take(np.array([word]), MOST_EXEMPLARS).values)

    def __len__(self) -> int:
        return len(self.positions)

    def centroids(self, groups: np.ndarray, size: int) -> "csr_array":
        """A weighted count vector for each group of exemplars. Group -1 is left out."""
        from scipy.sparse import csr_array

        windows = self.model.windows
        rows, columns = groups[self.bags.rows], windows.word_columns[self.bags.values]
        kept = (rows >= 0) & (columns >= 0)
        rows, columns, weights = rows[kept], columns[kept], self.weights[kept]
        shape = size, len(windows.words)
        if size <= _DENSE_ROWS:  # Counting in place is much quicker than sorting.
            totals = np.bincount(rows * shape[1] + columns, weights, size * shape[1])
            counts = csr_array(totals.reshape(shape).astype(np.float32))
        else:
            counts = csr_array((weights, (rows, columns)), shape)
        return self.model.weighted(counts)

    def typical_words(self, chosen: np.ndarray, top: int, *, without: int) -> np.ndarray:
        """The words most typical of some exemplars: by count, times how far that beats chance."""
        bags = self.bags.take(chosen).values
        words, counts = np.unique(bags[bags != without], return_counts=True)
        index = self.model.index
        expected = len(bags) * index.counts[words] / index.content_words
        scores = np.sqrt(counts - (counts.max(initial=0) > 1)) * np.log(counts / expected)
        order = np.argsort(-scores, kind="stable")[:top]
        return words[order[scores[order] > 0]]
