"""The ordered model from a space alone.

It starts from the space's count vectors. A span of text then learns to pick out the words around
it from those around other spans.
"""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import polars as pl

from phrasespace.corpus.lexicon import Flag
from phrasespace.encoder import unit
from phrasespace.files import PathLike
from phrasespace.matrices.ordered import recurrence
from phrasespace.matrices.ordered.pieces import INSIDE, JOINERS, Pieces, own_characters
from phrasespace.matrices.ordered.recurrence import Shape
from phrasespace.matrices.ordered.saving import KIND, quantise, save_ordered
from phrasespace.matrices.ordered.start import OWN, commonness, sketch_pairs, whitened
from phrasespace.matrices.training import loop
from phrasespace.matrices.training.checkpoints import Arrays, Checkpoint
from phrasespace.matrices.training.settings import OnText
from phrasespace.matrices.training.text import STRETCH, Text
from phrasespace.ragged import Ragged
from phrasespace.storage import check_target, writing
from phrasespace.vectors.algebra import scattered_sums, weighted_sums
from phrasespace.vectors.space_words import SpaceWords
from phrasespace.work import Crew, Kernel

SMOOTHING = 5e-4
# A word takes in this much of the mean of its ten nearest neighbours, which steadies a rare one.
NEIGHBOURS = 0.3
# After another content word, as the head of a compound, a typical word loses this share.
HEAD_LOSS = 0.2
# Names and numbers share their contexts, and so their vectors. Swapping two must still show.
NAME_IDENTITY, NAME_WEIGHT, NAME_ORDER = 1.7, 1.15, 1.75
FAR_GATE = 0.83
SHARPNESS = 10.0
_RIVALS = 256
# This share of the spans are phrases, and the others whole sentences.
_PHRASES = 0.25
_LONGEST_SPAN = 60
_BLOCK_TOKENS = 60_000
_HYPHENS = "-_‐‑"


@dataclass(frozen=True)
class OrderedSettings(OnText):
    learning_rate: float = 0.05
    # The largest that keeps a saved model under 100 MB.
    vocabulary: int = 85_000
    vector_size: int = 256
    order: bool = True
    order_weight: float = 0.32


def _neighbour_means(vectors: np.ndarray, crew: Crew) -> np.ndarray:
    common = vectors[: max(min(len(vectors) // 3, 30_000), min(len(vectors), 1000))]
    count = min(11, len(common) // 20 + 1)

    def means(part: np.ndarray) -> np.ndarray:
        return unit(common[np.argpartition(part @ common.T, -count)[:, -count:]].sum(axis=1))

    parts = np.array_split(vectors, len(vectors) // 500 + 1)
    return np.vstack(list(crew.track("Neighbours", means, parts)))


def _along_sphere(vectors: np.ndarray, pull: np.ndarray) -> np.ndarray:
    """From a gradient by the unit vectors to one by the vectors."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6
    return (pull - vectors * np.einsum("ij,ij->i", pull, vectors)[:, None] / lengths**2) / lengths


def contrast(spans: np.ndarray, contexts: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The summed cross-entropy of each span's choice among the contexts, and its two gradients."""
    left, right, own = unit(spans), unit(contexts), np.arange(len(spans))
    chances = np.exp(SHARPNESS * left @ right.T)
    chances /= chances.sum(axis=1, keepdims=True)
    loss = -float(np.log(chances[own, own]).sum())
    chances[own, own] -= 1
    chances *= SHARPNESS
    return loss, _along_sphere(spans, chances @ right), _along_sphere(contexts, chances.T @ left)


@Kernel
def _descend(
    table: np.ndarray, seen: np.ndarray, rows: np.ndarray, gradient: np.ndarray, rates: np.ndarray
) -> None:
    """AdaGrad, with one sum of squares for each word, so that a rare word takes a small step."""
    for at in range(len(rows)):
        row, pull, square = table[rows[at]], gradient[at], np.float32(0)
        for j in range(len(pull)):
            square += pull[j] * pull[j]
        seen[rows[at]] += square
        step = np.float32(rates[at] / np.sqrt(seen[rows[at]]))
        for j in range(len(pull)):
            row[j] -= step * pull[j]


class FromCorpus(loop.Objective):
    settings: OrderedSettings
    decays = True

    def __init__(self, space: SpaceWords, settings: OrderedSettings, crew: Crew) -> None:
        self.space, self.settings, self.crew, index = space, settings, crew, space.index
        self.text = text = Text(index, settings.vocabulary, settings.words, settings.seed)
        self.words, self.blocks = text.training_words, -(-text.stretches * STRETCH // _BLOCK_TOKENS)
        added, own = min(settings.vector_size, space.vectors.shape[1]), OWN * settings.order
        self.shape = Shape(added, (added + own) * settings.order, added + own)
        self.frequencies = (text.counts / text.words).astype(np.float32)
        self.weights = SMOOTHING / (SMOOTHING + self.frequencies)
        self.stop = index.has(np.arange(text.size), Flag.STOP)
        # Only the word just before corrects a word's vector. A stop word lets the rest through.
        far = 1 - (1 - FAR_GATE) * np.where(self.stop, self.weights**0.5, 1)
        self.gates = np.column_stack([0 * far, far]).astype(np.float32)

    def start(self) -> Arrays:
        shape, size, index = self.shape, self.text.size, self.space.index
        meanings = unit(np.array(self.space.vectors[:size, : shape.added]))
        name = index.words["capitalised"].head(size).to_numpy() > 0.5
        name = (name | ~index.has(np.arange(size), Flag.CONTENT)) & ~self.stop
        weights = (self.weights * np.where(name, NAME_WEIGHT, 1))[:, None].astype(np.float32)
        table = np.zeros((size, shape.row), np.float32)
        b, u, v = shape.parts(table)
        b[:] = _neighbour_means(meanings, self.crew) * (~name & meanings.any(axis=1))[:, None]
        b[:] = unit(meanings + NEIGHBOURS * b) * weights
        if self.settings.order:
            common = commonness(self.frequencies, 0.13)
            kept = 1 - HEAD_LOSS * np.minimum(common, 1.6) ** 2 * ~name
            u[:, : shape.added] = ~self.stop[:, None]
            v[:, : shape.added] = meanings * weights * kept[:, None] - b
            if index.head_first:  # The first word is the head, so the second gains instead.
                v *= -1
            own = np.select([self.stop, name], [1, NAME_ORDER], common)
            own = own * (self.weights * self.settings.order_weight) ** 0.5
            spread = whitened(meanings, self.frequencies * own)
            sketch_pairs(table, shape, spread, own, NAME_IDENTITY * name, self.settings.seed)
        seen = np.full((2, size), 100, np.float32)
        return {"table": table, "contexts": meanings * weights, "seen": seen}

    def examples(self, block: int | None, epoch: int) -> Ragged:
        return self.text.held_out() if block is None else self.text.block(block, self.blocks, epoch)

    def _spans(self, sentences: Ragged, random: np.random.Generator) -> tuple[Ragged, Ragged]:
        """Each sentence or a phrase of it, and the words on both sides, in random order."""
        words = len(sentences.values)
        # A sentence that goes on and on is taken in parts.
        edges = np.union1d(
            sentences.offsets,
            np.flatnonzero(sentences.sizes[sentences.rows] > 2 * _LONGEST_SPAN)[::_LONGEST_SPAN],
        )
        rows = random.permutation(len(edges) - 1)
        starts, sizes = edges[rows], np.diff(edges)[rows]
        short = np.arange(len(rows)) < _PHRASES * len(rows)
        lengths = np.where(short, np.minimum(random.integers(2, 5, len(rows)), sizes), sizes)
        starts = starts + random.integers(sizes - lengths + 1)
        reach = np.where(short, 10, 20)
        low, high = np.maximum(starts - reach, 0), np.minimum(starts + lengths + reach, words)
        spans, around = Ragged.ranges(starts, lengths), Ragged.ranges(low, high - low)
        since = around.values - starts[around.rows]
        around = around.keep((since < 0) | (since >= lengths[around.rows]))
        return (
            Ragged(sentences.values[spans.values], spans.offsets),
            Ragged(sentences.values[around.values], around.offsets),
        )

    def run(
        self, state: Arrays, examples: Ragged, random: np.random.Generator, rate: float
    ) -> loop.Loss:
        spans, around = self._spans(examples, random)
        words, spans = spans.renumbered()
        others, around = around.renumbered()
        table, gates, added = state["table"][words], self.gates[words], self.shape.added
        totals, ones = (
            recurrence.totals(spans, table, gates, self.shape),
            np.ones(len(around.values), np.float32),
        )
        contexts = weighted_sums(around, ones, state["contexts"][others])
        loss, back, pulls = 0.0, np.zeros_like(totals), np.zeros_like(contexts)
        for rows in np.array_split(np.arange(len(spans)), len(spans) // _RIVALS + 1):
            cost, back[rows, :added], pulls[rows] = contrast(totals[rows, :added], contexts[rows])
            loss += cost
        if rate:
            found = recurrence.gradient(spans, table, gates, self.shape, back)
            self.shape.parts(found)[1][:] = 0  # u only says that a content word came before.
            _descend(state["table"], state["seen"][0], words, found, rate * self.weights[words])
            found = scattered_sums(around, ones, pulls, len(others))
            _descend(
                state["contexts"], state["seen"][1], others, found, rate * self.weights[others]
            )
        return loss, len(spans)

    def export(self, state: Arrays) -> Arrays:
        """Two rows are added: a mark, which parts a compound, and a hyphen, which does nothing."""
        arrays = quantise(state["table"], self.gates, self.shape)
        marks = np.array([[0, 0, 0, 0, 1], [0, 0, 0, 1, 1]], np.float32)
        return {
            "table": np.pad(arrays["table"], [(0, 2), (0, 0)]),
            "factors": np.vstack([arrays["factors"], marks]),
        }


def _pieces(space: SpaceWords, size: int) -> Pieces:
    """Every spelling of the words, and every mark."""
    table = space.index.folder.table("spellings").unique(
        "spelling", keep="first", maintain_order=True
    )
    table = table.filter(pl.col("word") < size).sort("word", descending=True, maintain_order=True)
    spellings = table["spelling"].str.normalize("NFKD").str.to_lowercase()
    characters, marks = own_characters()
    rows = dict.fromkeys([*marks, *JOINERS, *(INSIDE + each for each in JOINERS)], size)
    rows |= dict.fromkeys(_HYPHENS, size + 1) | dict(zip(spellings, table["word"], strict=True))
    rows[f"{INSIDE}'s"] = rows.pop("'s", size)
    rows["'s"] = rows[f"{INSIDE}'s"]
    return Pieces.of(characters, list(rows), list(rows.values()))


def train_ordered(
    space: SpaceWords, path: PathLike, crew: Crew, *, resume: bool = False, **options: Any
) -> None:
    settings, index = OrderedSettings().changed("ordered", options), space.index
    check_target(path, KIND)
    objective, run = FromCorpus(space, settings, crew), {"method": "ordered", **asdict(settings)}
    checkpoint = Checkpoint(path, run | objective.text.fingerprint(), resume=resume)
    arrays, record = loop.train(objective, checkpoint, crew)
    size = objective.text.size
    words = [*index.words["written"].head(size), ",", "-"]
    with writing(path, KIND) as folder:
        save_ordered(folder, arrays, objective.shape, _pieces(space, size), words)
        folder.manifest |= {name: index.folder.manifest[name] for name in ("corpus", "sources")}
        folder.manifest |= {"settings": run | {"workers": crew.workers}, "training": record}
    checkpoint.remove()
