"""Sentences as tensors, which are compared without ever being built."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import Any, Generic, TypeVar

import numpy as np

from phrasespace.composition.trees import Node, Parser, Tree
from phrasespace.corpus.lexicon import Flag
from phrasespace.encoder import Gaps, PairScorer, Texts, as_texts, batches, unit
from phrasespace.errors import check_choice, check_range
from phrasespace.vectors.words import WordVectors

Meaning = TypeVar("Meaning")

_ROLE_SAMPLE = 20_000
_VERB_SAMPLE = 5000
_TERMS_AT_ONCE = 256


class TreeScorer(PairScorer, Generic[Meaning]):
    """Scores two trees by the cosine of their tensors, from inner products alone."""

    def __init__(self, words: WordVectors, method: str) -> None:
        self.parser = Parser(words, method)
        self.words, self.index = self.parser.words, self.parser.index

    @abstractmethod
    def meaning(self, tree: Tree) -> Meaning | None:
        """The factors of a tree's tensor; None if it has none."""

    @abstractmethod
    def inner(self, first: Meaning, second: Meaning) -> float:
        """The inner product of two tensors; NaN if they lie in different spaces."""

    def info(self) -> dict[str, Any]:
        return self.words.info()

    def knows_every_word(self, texts: Texts) -> np.ndarray:
        return self.words.find(list(as_texts(texts))).whole

    def why_unknown(self, text: str, *, advise: bool = True) -> str | None:
        return self.parser.why_unknown(text, advise=advise)

    def score_pairs(self, first: Sequence[str], second: Sequence[str], gaps: Gaps) -> np.ndarray:
        scores = []
        for sides in zip(batches(first), batches(second), strict=True):
            left, right = (self.parser.noting(texts, gaps) for texts in sides)
            scores += [self._cosine(*pair) for pair in zip(left, right, strict=True)]
        return np.array(scores, float)

    def _cosine(self, first: Tree, second: Tree) -> float:
        a, b = (self.meaning(tree) if tree.nodes else None for tree in (first, second))
        if a is None or b is None or not (scale := np.sqrt(self.inner(a, a) * self.inner(b, b))):
            return np.nan
        return float(np.clip(self.inner(a, b) / scale, -1, 1))


class ClarkPulman(TreeScorer[np.ndarray]):
    """boy ⊗ subject ⊗ (ate ⊗ object ⊗ (juicy ⊗ modifier ⊗ orange)) (Clark and Pulman 2007).

    The inner product of two such tensors is the product of their factors' inner products. A
    role's vector comes from the words that fill it. With `parts="arcs"`, a sentence is the
    sum of word ⊗ role ⊗ word over its arcs, so that trees of any two shapes can be compared.
    """

    unscored = (
        "Tensors of different numbers of content words cannot be compared. "
        "clark-pulman:arcs compares any trees of two or more."
    )

    def __init__(self, words: WordVectors, *, parts: str = "whole") -> None:
        super().__init__(words, "clark-pulman")
        check_choice("value for parts", parts, ("whole", "arcs"))
        self.arcs = parts == "arcs"
        self.role_vector = lru_cache(None)(self._role_vector)

    def _role_vector(self, role: int) -> np.ndarray:
        fillers = self.index.words_at(self.parser.relations.with_role(role, _ROLE_SAMPLE))
        fillers = fillers[
            self.index.has(fillers, Flag.CONTENT) & (fillers < len(self.words.vectors))
        ]
        # Subjects and objects are much the same nouns, so half of a role is a direction of its own.
        own = unit(np.random.default_rng(role).standard_normal(self.words.vectors.shape[1:]))
        return unit(unit(self.words.vectors[fillers].sum(axis=0)) + own)

    def meaning(self, tree: Tree) -> np.ndarray | None:
        """An array of terms, each a list of factors."""
        vectors = self.words.vectors
        if self.arcs:
            terms = [
                [vectors[node.word], self.role_vector(below.role), vectors[below.word]]
                for node in tree.nodes
                for below in node.dependents
            ]
            return np.array(terms) if terms else None
        *dependents, root = tree.nodes
        pairs = ((vectors[node.word], self.role_vector(node.role)) for node in dependents)
        return np.array([[*(factor for pair in pairs for factor in pair), vectors[root.word]]])

    def inner(self, first: np.ndarray, second: np.ndarray) -> float:
        if first.shape[1] != second.shape[1]:
            return np.nan
        parts = np.array_split(first.transpose(1, 0, 2), len(first) // _TERMS_AT_ONCE + 1, axis=1)
        return sum(float((part @ second.transpose(1, 2, 0)).prod(axis=0).sum()) for part in parts)


Clause = tuple[int, np.ndarray, np.ndarray]


class Relational(TreeScorer[Clause]):
    """ate ⊙ (boy ⊗ (juicy ⊙ orange)) (Grefenstette and Sadrzadeh 2011).

    A verb is the sum of subject ⊗ object over its uses in the corpus. Nouns are weighted counts
    of the `size` commonest contexts, since ⊙ filters only where no weight is negative. A missing
    subject or object filters nothing.
    """

    unscored = "Each text needs a main verb that has both a subject and an object in the corpus."

    def __init__(self, words: WordVectors, *, size: int = 400) -> None:
        super().__init__(words, "relational")
        check_range("size", size, 1, 4000)
        self.size = min(size, len(self.words.model.windows.words))
        self._subject, self._object = map(self.parser.roles.number, ("subject", "object"))
        self._nouns: dict[int, np.ndarray] = {}
        self.verb = lru_cache(max(2**26 // self.size**2, 2))(self._verb)

    def nouns(self, words: np.ndarray) -> np.ndarray:
        if new := sorted(set(words.tolist()) - self._nouns.keys()):
            model = self.words.model
            rows = model.weighted(model.word_counts(np.array(new)))[:, : self.size].toarray()
            self._nouns |= zip(new, unit(rows), strict=True)
        return np.array([self._nouns[word] for word in words.tolist()]).reshape(-1, self.size)

    def _verb(self, verb: int) -> np.ndarray:
        relations, index = self.parser.relations, self.index
        positions = index.postings.take(np.array([verb]), _VERB_SAMPLE).values
        uses, at = relations.dependents(positions)
        words, roles = index.words_at(at), relations.token_roles[at]
        known = index.has(words, Flag.CONTENT) & (words < len(self.words.vectors))
        arguments = np.full((2, len(positions)), -1)
        for row, role in zip(arguments, (self._subject, self._object), strict=True):
            row[uses[known & (roles == role)]] = words[known & (roles == role)]
        subjects, objects = arguments[:, (arguments >= 0).all(axis=0)]
        return self.nouns(subjects).T @ self.nouns(objects)

    def _argument(self, verb: Node, role: int) -> np.ndarray:
        words, waiting = [], [node for node in verb.dependents if node.role == role]
        while waiting:
            words.append((node := waiting.pop()).word)
            waiting += node.dependents
        return reduce(_filtered, self.nouns(np.array(words, int)), np.ones(self.size, np.float32))

    def meaning(self, tree: Tree) -> Clause | None:
        root = tree.nodes[-1]
        return root.word, self._argument(root, self._subject), self._argument(root, self._object)

    def inner(self, first: Clause, second: Clause) -> float:
        verbs = self.verb(first[0]) * self.verb(second[0])
        return float((first[1] * second[1]) @ verbs @ (first[2] * second[2]))


def _filtered(phrase: np.ndarray, word: np.ndarray) -> np.ndarray:
    """phrase ⊙ word. A word that would leave nothing of its phrase filters nothing."""
    both = phrase * word
    return unit(both) if both.any() else phrase
