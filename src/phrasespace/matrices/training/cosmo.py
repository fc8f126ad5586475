"""COSMo, the skip-gram of word matrices: as published (thesis 5.2.3), and repaired."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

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

# A rare word's matrix is saved this far from the identity, and one of this frequency half as far.
DEPARTURE, SMOOTHING = 1.0, 5e-4


@dataclass(frozen=True)
class PublishedSettings(OnWindows):
    epochs: int = 5
    learning_rate: float = 0.003
    context: str = "symmetric"
    negatives: str = "asymmetric"
    batch_size: int = 1024


@dataclass(frozen=True)
class RepairedSettings(OnWindows):
    epochs: int = 2
    vocabulary: int = 50_000
    learning_rate: float = 0.00025
    start: str = "narrow"
    window: int = 3
    negative: int = 5
    smoothing: float = 0.75
    context: str = "symmetric"
    sample: float = 1e-4


class Published(MatrixObjective):
    """-log σ(1ᵀ C … M … C 1) - log σ(-Σ 1ᵀ M C 1), by gradient descent on batches of sentences."""

    def batch(self, sentences: Ragged, random: Random) -> tuple[np.ndarray, np.ndarray]:
        """Each centre's chain of rows, and its negative words."""
        steps = steps_around(self.settings)
        centres = choose_centres(sentences, self.settings.centres, random)
        chains = windows(sentences, centres, steps, self.size)
        chains += np.where(steps == 0, 0, self.size).astype(np.int32)
        return chains, self.draw(len(chains), random)

    def learn(
        self, table: np.ndarray, chains: np.ndarray, negatives: np.ndarray, rate: float
    ) -> float:
        sides, contexts = 1 + (self.settings.negatives == "symmetric"), table[self.size :]
        margins, pulls = np.zeros((2, sides, self.size, len(self.width)), np.float32)
        kernels.take_margins(contexts[: self.size], margins, self.width)
        rows, sink, place = self.sink_for(chains)
        centre, step = -int(steps_around(self.settings)[0]), -rate / len(chains)
        work = np.empty((chains.shape[1] + 4, 2 * len(self.width)), np.float32)
        loss = kernels.entry_sums(
            table, chains, centre, negatives, margins, pulls, sink, place, step, work, self.width
        )
        if rate:
            kernels.add_rows(table, rows, sink, self.width)
            kernels.add_pulls(contexts[: self.size], pulls, self.width)
        return loss

    def run(self, state: Arrays, examples: Ragged, random: Random, rate: float) -> Loss:
        loss, count = 0.0, 0
        for sentences in self.batches(examples):
            chains, negatives = self.batch(sentences, random)
            loss += self.learn(state["table"], chains, negatives, rate)
            count += len(chains)
        return loss, count


class Repaired(MatrixObjective):
    """A negative is the same window with another word at its centre, so length tells nothing.

    A window's score is the part of the trace of C … M … C that takes both the centre and its
    context. The trace reads all of M, where the sum of entries reads its margins. As in word2vec,
    each negative has its own sigmoid, common words are subsampled, and each example moves the
    matrices at once.
    """

    decays = centred = True

    @cached_property
    def _kept(self) -> np.ndarray:
        ratio = (self.settings.sample or 1) * self.text.words / self.text.counts
        return (np.sqrt(ratio) + ratio).astype(np.float32)

    def export(self, state: Arrays) -> Arrays:
        """Each word's departure from the identity, less the mean one, and smaller if it is common.

        Training makes the commonest words' the largest, and they would drown a sentence.
        """
        size, identity = len(self.width), np.eye(len(self.width), dtype=np.float32)
        matrices = state["table"][: self.size] - state["table"][: self.size].mean(
            0, dtype=float
        ).astype(np.float32)
        rows = matrices.reshape(self.size, -1)
        rows[:, :: size + 1] -= rows[:, :: size + 1].mean(axis=1, keepdims=True)
        weights = DEPARTURE * SMOOTHING / (SMOOTHING + self.text.counts / self.text.words)
        rows *= (weights / np.sqrt(np.einsum("ij,ij->i", rows, rows) + 1e-30))[:, None]
        matrices += identity
        return {"matrices": matrices}

    def batch(self, sentences: Ragged, random: Random) -> tuple[np.ndarray, np.ndarray]:
        """Each centre's context, turned so that it starts after the centre, and its rivals."""
        draws = random.random(len(sentences.values), np.float32)
        sentences = sentences.keep(draws < self._kept[sentences.values])
        steps = steps_around(self.settings)
        centres = random.permutation(choose_centres(sentences, self.settings.centres, random))
        turned = np.concatenate([steps[steps > 0], steps[steps < 0]])
        chains = windows(sentences, centres, turned, kernels.PADDING)
        chains[chains >= 0] += self.size
        targets = self.draw(len(chains), random, more=1)
        targets[:, 0] = sentences.values[centres]
        return chains, targets

    def run(self, state: Arrays, examples: Ragged, random: Random, rate: float) -> Loss:
        chains, targets = self.batch(examples, random)
        return self.products(state["table"], chains, targets, kernels.TRACE, -rate), len(chains)
