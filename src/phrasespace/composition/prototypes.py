"""The talk's prototypes: a word's vector is the centroid of some of its exemplars.

Prototypes are weighted count vectors. They are added after reduction, and multiplied before it,
where a product keeps the contexts that both words have. Either result lies among the words.
"""

from abc import abstractmethod
from functools import lru_cache, reduce
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from phrasespace.composition import senses
from phrasespace.composition.composed import Composed
from phrasespace.composition.functions import add
from phrasespace.corpus.lexicon import Flag
from phrasespace.errors import InputError, check_choice, check_range
from phrasespace.vectors.exemplars import Exemplars
from phrasespace.vectors.space_words import SpaceWords
from phrasespace.vectors.thesaurus import Thesaurus
from phrasespace.vectors.words import Found, WordVectors

if TYPE_CHECKING:
    from scipy.sparse import csr_array

OPERATIONS = ("add", "multiply")
# In a longer text, a word's sense is chosen by this many content words on each side.
_NEIGHBOURS = 2


def needs_space(words: WordVectors, method: str) -> SpaceWords:
    if not isinstance(words, SpaceWords):
        raise InputError(f"{method} reads the corpus, so it needs a space and not only vectors.")
    return words


class Prototypes(Composed):
    """Composes the prototypes of a text's content words. `backoff` adds in their usual vectors."""

    words: SpaceWords
    slow = True

    def __init__(self, words: WordVectors, op: str, backoff: float = 0.0) -> None:
        super().__init__(needs_space(words, "A prototype"), add)
        self.op, self.backoff = {"mult": "multiply"}.get(op, op), backoff
        check_choice("operation", self.op, OPERATIONS)
        check_range("backoff", backoff, 0, 100)
        self.model = self.words.model
        self.exemplars = lru_cache(32)(lambda word: Exemplars.of_word(self.model, word))

    @abstractmethod
    def prototypes(self, words: list[int]) -> list["csr_array"]:
        """One row for each word of a text."""

    def compose(self, found: Found) -> np.ndarray:
        lists, index = found.rows, self.words.index
        vectors = add(found, self.words)  # This stands for a text of stop words alone.
        content = lists.keep(index.has(lists.values, Flag.CONTENT))
        texts: dict[tuple[int, ...], list[int]] = {}
        for text in np.flatnonzero(content.sizes):
            texts.setdefault(tuple(content[text].tolist()), []).append(int(text))
        for words in sorted(texts):  # Neighbours in this order share words, and so exemplars.
            vectors[texts[words]] = self._compose(list(words))
        return vectors

    def _compose(self, words: list[int]) -> np.ndarray:
        rows = self.prototypes(words)
        if self.op == "multiply":
            return self.model.reduced(reduce(_filtered, rows))[0]
        usual = self.words.vectors[words].sum(axis=0)
        return sum(self.model.reduced(row)[0] for row in rows) + self.backoff * usual

    def centroid(self, word: int, chosen: np.ndarray | slice = np.s_[:]) -> "csr_array":
        exemplars = self.exemplars(word)
        groups = np.full(len(exemplars), -1)
        groups[chosen] = 0
        return exemplars.centroids(groups, 1)


def _filtered(first: "csr_array", second: "csr_array") -> "csr_array":
    both = first.multiply(second)
    both.data /= both.data.max(
        initial=1e-30
    )  # Only the direction matters, and this cannot overflow.
    return both


class Static(Prototypes):
    """One prototype for each word, from all its exemplars."""

    def __init__(self, words: WordVectors, *, op: str = "add") -> None:
        super().__init__(words, op)
        self._whole = lru_cache(4096)(self.centroid)

    def prototypes(self, words: list[int]) -> list["csr_array"]:
        return [self._whole(word) for word in words]


class Dynamic(Prototypes):
    """Each word's prototype is made from the n% of its exemplars that best suit its neighbours."""

    def __init__(
        self, words: WordVectors, *, percent: float = 20.0, op: str = "add", backoff: float = 0.5
    ) -> None:
        super().__init__(words, op, backoff)
        check_range("percent", percent, 0.01, 100)
        self.percent, self.thesaurus = percent, Thesaurus(self.words.index)

    def prototypes(self, words: list[int]) -> list["csr_array"]:
        rows = []
        for at, word in enumerate(words):
            others = words[max(at - _NEIGHBOURS, 0) : at] + words[at + 1 : at + 1 + _NEIGHBOURS]
            fit = senses.fit_to(self.exemplars(word), self.thesaurus, others)
            rows.append(
                self.centroid(
                    word, senses.best_exemplars(fit, self.percent) if fit.any() else np.s_[:]
                )
            )
        return rows


class Senses(Prototypes):
    """A prototype for each induced sense. With nothing to choose by, every sense counts equally."""

    def __init__(
        self, words: WordVectors, *, clusters: int = 5, op: str = "add", seed: int = 0
    ) -> None:
        super().__init__(words, op)
        check_range("clusters", clusters, 1, 100)
        self.clusters, self.seed = clusters, seed
        self.senses = lru_cache(4096)(self._senses)

    def _senses(self, word: int) -> "csr_array":
        exemplars = self.exemplars(word)
        groups = senses.induce(exemplars, word, self.clusters, self.seed)[0]
        return exemplars.centroids(groups, int(groups.max()) + 1)

    def prototypes(self, words: list[int]) -> list["csr_array"]:
        from scipy.sparse import csr_array

        rows = map(self.senses, words)
        return [csr_array(each.mean(axis=0, dtype=np.float32)[None]) for each in rows]


class GuidedSenses(Senses):
    """Takes the most similar pair of senses, or in a longer text the best chain of them."""

    def prototypes(self, words: list[int]) -> list["csr_array"]:
        if len(words) == 1:
            return super().prototypes(words)
        rows = [self.senses(word) for word in words]
        vectors = [self.model.reduced(each) for each in rows]
        # The chain of senses with the highest sum of similarities between neighbours (Viterbi).
        best, back = np.zeros(len(vectors[0])), []
        for before, after in pairwise(vectors):
            totals = best[:, None] + before @ after.T
            best = totals.max(axis=0)
            back.append(totals.argmax(axis=0))
        chosen = [int(best.argmax())]
        for pointers in reversed(back):
            chosen.append(int(pointers[chosen[-1]]))
        return [each[[sense]] for each, sense in zip(rows, reversed(chosen), strict=True)]
