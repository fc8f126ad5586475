"""What the objectives of chapter 5 share: one table of square matrices, and its batches.

The table has the word matrices M, then the context matrices C, then two more: the out-of-sentence
matrix, and the NPMI regression's β. A batch's loss is the mean over its examples.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from phrasespace.matrices.training import kernels
from phrasespace.matrices.training.checkpoints import Arrays
from phrasespace.matrices.training.lanes import width_of
from phrasespace.matrices.training.loop import Objective
from phrasespace.matrices.training.settings import OfMatrices
from phrasespace.matrices.training.text import STRETCH, Text
from phrasespace.ragged import Ragged
from phrasespace.work import Crew

Random = np.random.Generator
_NO_GOLD = np.empty(0, np.float32)
_BLOCK_TOKENS = 50_000
_SENTENCE_TOKENS = 25


@dataclass(frozen=True)
class OnWindows(OfMatrices):
    window: int = 2
    negative: int = 20
    centres: int = 30
    smoothing: float = 0.5


def steps_around(settings: Any) -> np.ndarray:
    """The places in a window, counted from its centre."""
    symmetric = getattr(settings, "context", "symmetric") == "symmetric"
    return np.arange(-settings.window * symmetric, settings.window + 1)


class MatrixObjective(Objective):
    settings: Any
    # Whether a text's vector is its product less the identity.
    centred = False
    # How many kinds of matrix each word has.
    kinds = 2

    def __init__(self, text: Text, settings: OfMatrices, beside: Path, crew: Crew) -> None:
        self.text, self.settings, self.words = text, settings, text.training_words
        self.size, self.width = text.size, width_of(settings.size)
        self.outside = self.kinds * text.size
        self.beta, self.rows = self.outside + 1, self.outside + 2
        tokens = max(_BLOCK_TOKENS, 4 * _SENTENCE_TOKENS * getattr(settings, "batch_size", 0))
        self.blocks = -(-text.stretches * STRETCH // tokens)

    def start(self) -> Arrays:
        """The identity plus noise, in the three ways of the thesis's Table 5.3."""
        size, random = self.settings.size, np.random.default_rng([self.settings.seed, 0])
        if self.settings.start == "uniform":
            table = random.random((self.rows, size, size), np.float32)
            table -= 0.5
            table /= size
        else:
            table = random.standard_normal((self.rows, size, size), np.float32)
            table *= 0.1 if self.settings.start == "normal" else 0.001
        table[: self.beta] += np.eye(size, dtype=np.float32)
        table[self.beta] = random.normal(0, 0.1, (size, size))
        return {"table": table}

    def examples(self, block: int | None, epoch: int) -> Any:
        return self.text.held_out() if block is None else self.text.block(block, self.blocks, epoch)

    def export(self, state: Arrays) -> Arrays:
        return {"matrices": state["table"][: self.size].copy()}

    @cached_property
    def _sampler(self) -> np.ndarray:
        return self.text.sampler(self.settings.smoothing)

    def draw(self, examples: int, random: Random, more: int = 0) -> np.ndarray:
        shape = examples, self.settings.negative + more
        return self._sampler.take(random.integers(len(self._sampler), size=shape, dtype=np.int32))

    def batches(self, sentences: Ragged) -> Iterator[Ragged]:
        for first in range(0, len(sentences), self.settings.batch_size):
            yield sentences.part(slice(first, first + self.settings.batch_size))

    def sink_for(self, *used: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows that a batch uses, an empty gradient for them, and each row's place in that."""
        touched = np.zeros(self.rows + 1, bool)  # The last entry takes the padding.
        for each in used:
            touched[each] = True
        rows, place = np.flatnonzero(touched[:-1]), np.empty(self.rows, np.int64)
        place[rows] = np.arange(len(rows))
        return rows, np.zeros((len(rows), *[self.settings.size] * 2), np.float32), place

    def products(
        self,
        table: np.ndarray,
        chains: np.ndarray,
        targets: np.ndarray,
        kind: int,
        step: float,
        *,
        into: tuple[np.ndarray, np.ndarray] | None = None,
        gold: np.ndarray = _NO_GOLD,
        summed: int = 0,
    ) -> float:
        """`kernels.products`. `into` is a sink and its places; without it, the table is moved."""
        sink, place = into or (table, np.arange(len(table)))
        work = np.empty((chains.shape[1] + kernels.SCRATCH, *table.shape[1:]), np.float32)
        work[-1] = np.eye(len(self.width))
        chains, targets = (np.ascontiguousarray(each, np.int32) for each in (chains, targets))
        gold = np.array(gold, np.float32)
        return kernels.products(
            table, chains, targets, gold, kind, summed, sink, place, step, work, self.width
        )
