"""CMOW (Mai et al. 2019): the product of a window's matrices predicts a word that was removed."""

from dataclasses import dataclass

import numpy as np

from phrasespace.matrices.optimising import Adam
from phrasespace.matrices.training import kernels
from phrasespace.matrices.training.checkpoints import Arrays
from phrasespace.matrices.training.loop import Loss
from phrasespace.matrices.training.objectives import (
    MatrixObjective,
    OnWindows,
    Random,
    steps_around,
)
from phrasespace.matrices.training.text import choose_centres, windows
from phrasespace.ragged import Ragged


@dataclass(frozen=True)
class CmowSettings(OnWindows):
    learning_rate: float = 0.0003
    window: int = 5
    smoothing: float = 0.75
    batch_size: int = 1024


class Cmow(MatrixObjective):
    """The context matrices are the output vectors. Padding is the identity, and Adam trains it."""

    def start(self) -> Arrays:
        table = super().start()["table"]
        table[self.size : self.outside] -= np.eye(len(self.width), dtype=np.float32)
        table[self.size : 2 * self.size] = table[3 * self.size : self.outside] = 0
        return {"table": table} | Adam.start({"table": table})

    @property
    def summed(self) -> int:
        return (self.kinds - 2) * self.size

    def batch(self, sentences: Ragged, random: Random) -> tuple[np.ndarray, np.ndarray]:
        """Each window without one of its words, and that word's row before the negatives'."""
        centres = choose_centres(sentences, self.settings.centres, random)
        chains = windows(sentences, centres, steps_around(self.settings), kernels.PADDING)
        real, each = chains != kernels.PADDING, np.arange(len(chains))
        removed = real.argmax(axis=1) + random.integers(real.sum(axis=1))
        targets = self.draw(len(chains), random, more=1)
        targets[:, 0] = chains[each, removed]
        chains[each, removed] = kernels.PADDING
        return chains, targets + self.size

    def gradient(
        self, table: np.ndarray, chains: np.ndarray, targets: np.ndarray, scale: float
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The summed loss, the rows that it depends on, and its gradient there times `scale`."""
        used = [chains, targets]
        if self.summed:
            used += [chains[chains >= 0] + self.summed, targets + self.summed]
        rows, sink, place = self.sink_for(*used)
        loss = self.products(
            table, chains, targets, kernels.DOT, scale, into=(sink, place), summed=self.summed
        )
        return loss, rows, sink

    def run(self, state: Arrays, examples: Ragged, random: Random, rate: float) -> Loss:
        total, count, adam = 0.0, 0, Adam({"table": state["table"]}, state)
        for sentences in self.batches(examples):
            chains, targets = self.batch(sentences, random)
            loss, rows, sink = self.gradient(
                state["table"], chains, targets, (rate > 0) / len(chains)
            )
            if rate:
                adam.step({"table": sink}, rate, rows={"table": rows})
            total, count = total + loss, count + len(chains)
            del sink  # Or the next batch's would be made beside it.
        return total, count


class Hybrid(Cmow):
    """The product beside a sum of as many dimensions, under one loss."""

    kinds = 4

    def export(self, state: Arrays) -> Arrays:
        added = state["table"][self.summed : self.summed + self.size]
        return super().export(state) | {"added": added.reshape(self.size, -1).copy()}
