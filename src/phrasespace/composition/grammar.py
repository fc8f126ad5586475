"""The talk's Generative Distributional Grammar: roles are matrices, and phrases are vectors.

The talk writes a phrase as A ⊙ (h ⊗ d): the outer product accumulates a head h and a dependent d,
and the role A filters it back to a vector. It gives no training method. This reading adds a
constant 1 to both vectors, and sums each row of the filtered product:

    p = h ⊙ (A d) + a ⊙ h + b ⊙ d

a and b are the column and the row of the role's matrix that meet those constants, so a role can
also add. It is fitted by ridge regression to the observed vectors of the corpus's own pairs in
that role, starting from plain addition.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from phrasespace.composition.composed import Composed
from phrasespace.composition.functions import add
from phrasespace.composition.trees import Parser, Tree, skipped_words
from phrasespace.corpus.lexicon import Flag
from phrasespace.corpus.roles import NO_ROLE
from phrasespace.encoder import Embedded, Texts, as_texts, unit
from phrasespace.errors import InputError, check_choice, check_range
from phrasespace.ragged import Ragged, offsets_of, runs
from phrasespace.vectors.exemplars import Exemplars
from phrasespace.vectors.words import WordVectors

MOST_PAIRS = 4000
FEWEST_OCCURRENCES = 3
PENALTY = 1.0
# How freely the products of coordinates are fitted, beside the additive weights.
_INTERACTION = 0.1
_LINKS = 2_000_000
_EXEMPLARS = 30
_STEPS = 20
_ROUNDS = 25
_PAIRS_FOR_A_FINER_ROLE = 5


@dataclass(frozen=True)
class Pairs:
    """Heads and dependents in one role, as word ids and vectors, with their observed vectors."""

    words: np.ndarray
    counts: np.ndarray
    heads: np.ndarray
    dependents: np.ndarray
    observed: np.ndarray


def apply_role(role: np.ndarray, heads: np.ndarray, dependents: np.ndarray) -> np.ndarray:
    """Filter each (h, 1) ⊗ (d, 1) with a matrix of size + 1 by size + 1, without building it."""
    return heads * (dependents @ role[:-1, :-1].T + role[:-1, -1]) + dependents * role[-1, :-1]


def addition(size: int) -> np.ndarray:
    role = np.zeros((size + 1, size + 1), np.float32)
    role[:-1, -1] = role[-1, :-1] = np.sqrt(0.5)
    return role


def fit_role(
    start: np.ndarray, heads: np.ndarray, dependents: np.ndarray, observed: np.ndarray
) -> np.ndarray:
    """Minimise |p - observed|² + penalty |role - start|², by conjugate gradients."""
    from scipy.sparse.linalg import LinearOperator, cg

    size = heads.shape[1]
    # A product of two coordinates is √size times smaller than one, and is scaled up to match.
    scale = np.ones_like(start)
    scale[:-1, :-1] = size**0.5 * _INTERACTION

    def gradient(errors: np.ndarray) -> np.ndarray:
        role = np.zeros_like(start)
        role[:-1, :-1] = (errors * heads).T @ dependents
        role[:-1, -1], role[-1, :-1] = (errors * heads).sum(0), (errors * dependents).sum(0)
        return (role * scale).ravel()

    def normal(change: np.ndarray) -> np.ndarray:
        role = change.reshape(start.shape).astype(np.float32) * scale
        return gradient(apply_role(role, heads, dependents)) + PENALTY * change

    system = LinearOperator((start.size, start.size), normal, dtype=np.float32)
    change = cg(system, gradient(observed - apply_role(start, heads, dependents)), maxiter=_STEPS)[
        0
    ]
    return start + change.reshape(start.shape) * scale


@dataclass(frozen=True)
class Role:
    """A matrix for each finer role, and the centre of the pairs that take it."""

    matrices: list[np.ndarray]
    centres: np.ndarray

    def finer(self, heads: np.ndarray, dependents: np.ndarray) -> np.ndarray:
        return (np.hstack([heads, dependents]) @ self.centres.T).argmax(axis=1)


def spherical_kmeans(points: np.ndarray, clusters: int, seed: int) -> np.ndarray:
    """Unit centres. By cosine, no cluster becomes the home of everything that is unusual."""
    random, points = np.random.default_rng(seed), unit(points)
    centres = points[[random.integers(len(points))]]
    while len(centres) < clusters:  # Each further start is drawn far from the others (k-means++).
        far = np.maximum(1 - (points @ centres.T).max(axis=1), 1e-9).astype(float) ** 2
        centres = np.vstack([centres, points[random.choice(len(points), p=far / far.sum())]])
    for _ in range(_ROUNDS):
        members = (points @ centres.T).argmax(axis=1)
        centres = unit((members == np.unique(members)[:, None]).astype(np.float32) @ points)
    return centres


class Grammar(Composed):
    """With `roles` above 1, each role is split by clustering: laser light is not traffic light."""

    def __init__(self, words: WordVectors, *, roles: int = 1, seed: int = 0) -> None:
        super().__init__(words, add)
        check_range("roles", roles, 1, 64)
        check_range("seed", seed, 0)
        self.parser, self.split, self.seed = Parser(words, "grammar"), roles, seed
        self.pairs, self.role = lru_cache(2)(self._pairs), lru_cache(None)(self._role)

    def _pairs(self, role: int) -> Pairs:
        relations, index, vectors = self.parser.relations, self.parser.index, self.words.vectors
        below = relations.with_role(role, _LINKS) if role != NO_ROLE else np.empty(0, np.int64)
        words = index.words_at(np.column_stack([below + relations.governors[below], below]))
        known = (index.has(words, Flag.CONTENT) & (words < len(vectors))).all(axis=1)
        keys = words[known, 0].astype(np.int64) << 32 | words[known, 1]
        order = np.argsort(keys, kind="stable")
        distinct, counts = runs(keys[order])
        chosen = np.argsort(-counts, kind="stable")[:MOST_PAIRS]
        chosen = chosen[counts[chosen] >= FEWEST_OCCURRENCES]
        uses = Ragged(below[known][order], offsets_of(counts)).take(chosen, _EXEMPLARS)
        model = self.parser.words.model
        exemplars = Exemplars.at(model, uses.values + relations.governors[uses.values], uses.values)
        observed = model.reduced(exemplars.centroids(uses.rows, len(uses)))
        words = np.column_stack([distinct[chosen] >> 32, distinct[chosen] & 0xFFFFFFFF])
        return Pairs(words, counts[chosen], vectors[words[:, 0]], vectors[words[:, 1]], observed)

    def _role(self, role: int) -> Role:
        pairs, size = self.pairs(role), self.words.vectors.shape[1]
        data = pairs.heads, pairs.dependents, pairs.observed
        whole = fit_role(addition(size), *data)
        clusters = min(self.split, len(pairs.words) // _PAIRS_FOR_A_FINER_ROLE)
        if clusters < 2:
            return Role([whole], np.zeros((1, 2 * size), np.float32))
        centres = spherical_kmeans(np.hstack(data[:2]), clusters, self.seed)
        finer = Role([], centres).finer(*data[:2])
        parts = ([each[finer == number] for each in data] for number in range(len(centres)))
        return Role([fit_role(whole, *part) for part in parts], centres)

    def _vector(self, tree: Tree) -> np.ndarray:
        done: dict[int, np.ndarray] = {}
        for node in tree.nodes:
            own = vector = self.words.vectors[node.word][None]
            for below in node.dependents:
                role, dependent = self.role(below.role), done.pop(id(below))
                (finer,) = role.finer(own, self.words.vectors[below.word][None])
                vector = unit(apply_role(role.matrices[finer], vector, dependent))
            done[id(node)] = vector
        return vector[0]

    def embed(self, texts: list[str]) -> Embedded:
        trees = self.parser.trees(texts)
        vectors = np.full((len(texts), self.words.vectors.shape[1]), np.nan, np.float32)
        for row, tree in enumerate(trees):
            if tree.nodes:
                vectors[row] = self._vector(tree)
        return Embedded(vectors, *skipped_words(trees))

    def from_words(self, phrases: Texts) -> np.ndarray:
        phrases = list(as_texts(phrases))
        return np.where(
            self.words.find(phrases).whole[:, None], self.embed(phrases).vectors, np.nan
        )

    def why_unknown(self, text: str, *, advise: bool = True) -> str | None:
        return self.parser.why_unknown(text, advise=advise)

    def finer_roles(
        self, name: str, phrases: Texts = (), *, examples: int | None = None
    ) -> pl.DataFrame:
        """role, dependent, head and count: a role's pairs by their finer role, commonest first.

        With `phrases` of two words, a dependent and then its head, the finer role of each.
        """
        relations, vectors = self.parser.relations, self.words.vectors
        names = {relations.role_name(role): role for role in relations.common_roles()}
        check_choice("role", name, names)
        if texts := list(as_texts(phrases)):
            found = self.words.find(texts)
            if len(wrong := np.flatnonzero(~found.whole | (found.rows.sizes != 2))):
                raise InputError(f"{texts[wrong[0]]!r} is not two words that the space knows.")
            words, counts = found.entries.reshape(-1, 2)[:, ::-1], {}
        else:
            pairs = self.pairs(names[name])
            words, counts = pairs.words, {"count": pairs.counts}
        labels = self.parser.index.words["word"]
        finer = self.role(names[name]).finer(vectors[words[:, 0]], vectors[words[:, 1]])
        shown = {"dependent": labels.gather(words[:, 1]), "head": labels.gather(words[:, 0])}
        table = pl.DataFrame({"role": finer + 1, **shown, **counts})
        if texts:
            return table
        table = table.sort("role", maintain_order=True)
        return table.filter(pl.int_range(pl.len()).over("role") < (examples or len(table)))
