"""Which of a word's exemplars belong together: induced senses, or those that suit a neighbour."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from phrasespace.corpus import concordance
from phrasespace.errors import InputError, check_range
from phrasespace.vectors.exemplars import Exemplars
from phrasespace.vectors.thesaurus import Thesaurus

GUIDE_COLLOCATES = 200
GUIDE_NEIGHBOURS = 20
FEWEST_EXEMPLARS = 5
GRAPH_WORDS = 200
GRAPH_EDGES = 14
# A cluster with a smaller share of the sentences is a name or an accident, and not a sense.
SMALLEST_SENSE = 0.01
_ROUNDS = 30
_TYPICAL_WORDS = 8


def fit_to(exemplars: Exemplars, thesaurus: Thesaurus, others: Sequence[int]) -> np.ndarray:
    """sim(e, collocates) + sim(e, similar words) for each exemplar e, summed over other words.

    Both are cosines. The other word is counted among its own similar words.
    """
    guide = np.zeros(len(thesaurus.index.counts), np.float32)
    for other in others:
        collocates, strengths = (each[:GUIDE_COLLOCATES] for each in thesaurus.collocates(other))
        similar, scores = thesaurus.neighbours(other, GUIDE_NEIGHBOURS)
        similar, scores = np.append(similar, other), np.append(scores, scores.max(initial=1e-3))
        for words, weights in ((collocates, strengths), (similar, scores)):
            guide[words] += weights / max(float(np.linalg.norm(weights)), 1e-9)
    bags = exemplars.bags
    return bags.sums(guide[bags.values]) / np.sqrt(np.maximum(bags.sizes, 1))


def best_exemplars(fit: np.ndarray, percent: float) -> np.ndarray:
    """The top n%, best first, and at least a few."""
    check_range("percent", percent, 0.01, 100)
    size = max(round(len(fit) * percent / 100), FEWEST_EXEMPLARS)
    return np.argsort(-fit, kind="stable")[:size]


def chinese_whispers(weights: np.ndarray, seed: int) -> np.ndarray:
    """A class for each node of a graph: each takes its neighbours' strongest (Biemann 2006)."""
    random, classes = np.random.default_rng(seed), np.arange(len(weights))
    linked = np.flatnonzero(weights.any(axis=1))
    for _ in range(_ROUNDS):
        before = classes.copy()
        for node in random.permutation(linked):
            classes[node] = np.bincount(classes, weights[node]).argmax()
        if (classes == before).all():
            break
    return classes


def induce(
    exemplars: Exemplars, word: int, clusters: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each exemplar's sense, from 0 for the largest, or -1; and how strongly it shows it.

    The word's collocates are linked by how often they share one of its sentences, the graph is
    clustered, and each sentence goes to the cluster that it has most words of.
    """
    check_range("clusters", clusters, 1, 100)
    check_range("seed", seed, 0)
    nodes = np.sort(exemplars.typical_words(np.arange(len(exemplars)), GRAPH_WORDS, without=word))
    if len(nodes) == 0:
        return np.zeros(len(exemplars), np.int64), np.zeros(len(exemplars))
    bags = exemplars.bags.keep(np.isin(exemplars.bags.values, nodes))
    present = np.zeros((len(exemplars), len(nodes)), np.float32)
    present[bags.rows, np.searchsorted(nodes, bags.values)] = 1
    together = present.T @ present
    alone = together.diagonal()
    vectors = exemplars.model.word_vectors.take(nodes, axis=0, mode="clip")
    # Words that are alike belong to one sense even where they seldom meet.
    alike = np.maximum(vectors @ vectors.T, 0) * np.outer(*[nodes < exemplars.model.size] * 2)
    graph = (2 * together / np.add.outer(alone, alone) + 0.02) * (alike + 0.02)
    np.fill_diagonal(graph, 0)
    weakest = np.sort(graph, axis=1)[:, -min(GRAPH_EDGES, len(nodes))]
    strong = graph >= weakest[:, None]
    classes = np.unique(chinese_whispers(graph * (strong | strong.T), seed), return_inverse=True)[1]

    votes = present @ np.eye(classes.max() + 1, dtype=np.float32)[classes]
    # The fraction settles a tie for the cluster whose words are a greater share of it.
    votes += votes / (np.bincount(classes) + 1)
    senses = np.where(votes.any(axis=1), votes.argmax(axis=1), votes.shape[1])
    sizes = np.bincount(senses, minlength=votes.shape[1] + 1)[:-1]
    largest = np.argsort(-sizes, kind="stable")[
        : min(clusters, max(int((sizes >= SMALLEST_SENSE * len(senses)).sum()), 1))
    ]
    numbers = np.full(len(sizes) + 1, -1)
    numbers[largest] = np.arange(len(largest))
    return numbers[senses], votes.max(axis=1) / np.sqrt(np.maximum(exemplars.bags.sizes, 1))


def _lines(exemplars: Exemplars, word: int, members: np.ndarray, shown: int | None) -> pl.DataFrame:
    """words (typical of all the members), and the lines of the first few."""
    index = exemplars.model.index
    typical = index.words.gather(
        "word", exemplars.typical_words(members, _TYPICAL_WORDS, without=word)
    )
    lines = concordance.lines(index, exemplars.positions[members[:shown]], 1, width=8)
    return lines.select(pl.lit(", ".join(typical)).alias("words"), pl.all())


def describe_senses(
    exemplars: Exemplars, word: int, clusters: int, examples: int, seed: int
) -> pl.DataFrame:
    """sense, share, words, and a row for each of a sense's most typical lines."""
    check_range("examples", examples, 1)
    senses, strength = induce(exemplars, word, clusters, seed)
    order, tables = np.argsort(-strength, kind="stable"), []
    for sense in range(senses.max() + 1):
        members = order[senses[order] == sense]
        front = pl.lit(sense + 1).alias("sense"), pl.lit(len(members) / len(senses)).alias("share")
        tables.append(_lines(exemplars, word, members, examples).select(*front, pl.all()))
    return pl.concat(tables)


def describe_prototype(
    exemplars: Exemplars, word: int, fit: np.ndarray, percent: float
) -> pl.DataFrame:
    """score, words, and the lines of the exemplars that a dynamic prototype is made from."""
    if not fit.any():
        raise InputError("None of this word's sentences has a word that goes with the other.")
    chosen = best_exemplars(fit, percent)
    return _lines(exemplars, word, chosen, None).insert_column(0, pl.Series("score", fit[chosen]))
