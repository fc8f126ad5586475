"""A distributional thesaurus: two words are alike as far as their sketches overlap.

    sim(a, b) = Σ (a[c] + b[c] - (a[c] - b[c])² / 50) / (Σ a + Σ b)

The first sum is over the contexts c that both have, weighted by logDice. Looping over a word's
contexts, and not over all words, makes one entry quick (Rychlý and Kilgarriff 2007).
"""

from functools import cached_property, partial

import numpy as np
import polars as pl

from phrasespace.corpus.index import Index
from phrasespace.corpus.lexicon import Flag
from phrasespace.corpus.relations import Relations
from phrasespace.ragged import Ragged, offsets_of, runs
from phrasespace.storage import Folder
from phrasespace.storage.spilling import Spill
from phrasespace.vectors.links import MOST_ROWS, collocate_of, count_links, scored
from phrasespace.work import Crew

# A profile is made from at most this many occurrences, and keeps its strongest contexts.
MOST_OCCURRENCES = 4000
MOST_CONTEXTS = 500
_OCCURRENCES_AT_ONCE = 500_000
# In a profile from fewer occurrences than this, a context counts though it is seen only once.
_RARE_WORD = 100


class Thesaurus:
    def __init__(self, index: Index) -> None:
        self.index = index

    def _lists(self, name: str) -> tuple[Ragged, np.ndarray]:
        ids, offsets, weights = (
            self.index.folder.array(f"{name}_{part}") for part in ("ids", "offsets", "weights")
        )
        return Ragged(ids, offsets), weights

    @cached_property
    def _profiles(self) -> tuple[Ragged, np.ndarray]:
        """For each word, the numbers of its contexts; and their weights."""
        return self._lists("profile")

    @cached_property
    def _users(self) -> tuple[Ragged, np.ndarray]:
        """For each context, the words that have it; and their weights."""
        return self._lists("user")

    def _profile(self, word: int) -> tuple[np.ndarray, np.ndarray]:
        contexts, weights = self._profiles
        if word >= len(contexts):
            return np.empty(0, np.int64), np.empty(0, np.float32)
        return contexts[word].astype(np.int64), Ragged(weights, contexts.offsets)[word]

    def collocates(self, word: int) -> tuple[np.ndarray, np.ndarray]:
        """A word's collocates in any relation, and each one's highest logDice, highest first."""
        contexts, weights = self._profile(word)
        words = self.index.folder.array("context_collocates")[contexts]
        first = np.sort(np.unique(words, return_index=True)[1])
        return words[first], weights[first]

    def neighbours(self, word: int, top: int | None) -> tuple[np.ndarray, np.ndarray]:
        """The words that share any context with a word, and their similarities, highest first."""
        contexts, own = self._profile(word)
        users, weights = self._users
        entries = Ragged.ranges(
            users.offsets[contexts], users.offsets[contexts + 1] - users.offsets[contexts]
        )
        a, b = own[entries.rows], weights[entries.values]
        totals = self.index.folder.array("profile_totals")
        shared = np.bincount(users.values[entries.values], a + b - (a - b) ** 2 / 50, len(totals))
        words = np.flatnonzero(shared)
        words = words[words != word]
        scores = shared[words] / (totals[words] + own.sum())
        if top and top < len(words):
            best = scores >= np.partition(scores, -top)[-top]
            words, scores = words[best], scores[best]
        order = np.argsort(-scores, kind="stable")[:top]
        return words[order], scores[order]


def save_thesaurus(index: Index, size: int, crew: Crew, scratch: Folder) -> None:
    """Save the profiles of the commonest `size` words, by word and by context."""
    folder, content = index.folder, index.with_flag(Flag.CONTENT, size)
    work = np.clip(index.counts[content], _OCCURRENCES_AT_ONCE // MOST_ROWS + 1, MOST_OCCURRENCES)
    parts = index.word_blocks(content, work, _OCCURRENCES_AT_ONCE)
    found = index.sweep(crew, "Thesaurus", partial(_profiles, Relations.of(index)), parts)
    by_word = Spill.of(found, scratch)
    folder.release("tokens")
    by_context = Spill.of(by_word.sorted("context"), scratch)
    distinct, users = map(
        np.concatenate, zip(*map(runs, by_context.column("context")), strict=True)
    )
    sizes, totals = np.zeros(size, np.int64), np.zeros(size)
    for part in by_word.select("word", "weight"):
        sizes += np.bincount(part["word"], minlength=size)
        totals += np.bincount(part["word"], part["weight"], size)
    numbers = crew.map(distinct.searchsorted, by_word.column("context"))
    folder.stream_array("profile_ids", (by_word.rows,), np.int32, numbers)
    folder.save_array("profile_offsets", offsets_of(sizes))
    folder.save_array("profile_totals", totals)
    by_word.save_column("weight", folder, "profile_weights")
    by_context.save_column("word", folder, "user_ids")
    by_context.save_column("weight", folder, "user_weights")
    folder.save_array("user_offsets", offsets_of(users))
    folder.save_array("context_collocates", collocate_of(distinct).astype(np.int32))


def _profiles(relations: Relations, words: np.ndarray) -> pl.DataFrame:
    """word, context and weight: each word's strongest contexts, in falling order."""
    index = relations.index
    sample = index.postings.take(words, MOST_OCCURRENCES)
    shares = index.counts[words] / sample.sizes
    found = scored(relations, *count_links(relations, sample), shares)
    seen = (found.counts > 1) | (index.counts[words] < _RARE_WORD)[found.rows]
    kept = np.flatnonzero(seen & (found.scores > 0))
    kept = kept[np.argsort(found.rows[kept] * 16 - found.scores[kept], kind="stable")]
    sizes = runs(found.rows[kept])[1]
    kept = kept[Ragged.ranges(offsets_of(sizes)[:-1], np.minimum(sizes, MOST_CONTEXTS)).values]
    return pl.DataFrame(
        {
            "word": words[found.rows[kept]].astype(np.int32),
            "context": found.contexts[kept],
            "weight": found.scores[kept].astype(np.float32),
        }
    )
