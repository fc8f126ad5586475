"""The NPMI regression (thesis 5.2.2), and its union with COSMo, which the thesis leaves open."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from phrasespace.matrices.training import kernels
from phrasespace.matrices.training.bigrams import Bigrams
from phrasespace.matrices.training.checkpoints import Arrays
from phrasespace.matrices.training.cosmo import Repaired, RepairedSettings
from phrasespace.matrices.training.loop import Loss
from phrasespace.matrices.training.objectives import MatrixObjective, Random
from phrasespace.matrices.training.settings import OfMatrices
from phrasespace.matrices.training.text import Text, shuffled
from phrasespace.work import Crew


@dataclass(frozen=True)
class PmiSettings(OfMatrices):
    epochs: int = 5
    batch_size: int = 256


@dataclass(frozen=True)
class JointSettings(RepairedSettings):
    pmi_weight: float = 0.1


class OnBigrams(MatrixObjective):
    def __init__(self, text: Text, settings: OfMatrices, beside: Path, crew: Crew) -> None:
        super().__init__(text, settings, beside, crew)
        self.bigrams = Bigrams(text, beside, crew)

    def close(self) -> None:
        self.bigrams.close()

    def pairs(self, block: int | None, epoch: int) -> np.ndarray:
        if block is None:
            return self.bigrams.held_out()
        number = shuffled(np.array(block), self.blocks, self.settings.seed, epoch, 2)
        return self.bigrams.block(int(number), self.blocks)

    def regress(self, table: np.ndarray, pairs: np.ndarray, rate: float, batch_size: int) -> float:
        """Descend on (vec(M C) · β - NPMI)², a batch at a time. Returns the summed loss."""
        chains = np.column_stack([pairs["first"], pairs["second"] + self.size])
        targets, loss = np.full((len(pairs), 1), self.beta, np.int32), 0.0
        for first in range(0, len(pairs), batch_size):
            part = slice(first, first + batch_size)
            rows, sink, place = self.sink_for(chains[part], targets[:1])
            gold = pairs["npmi"][part]
            loss += self.products(
                table,
                chains[part],
                targets[part],
                kernels.SQUARED,
                -rate / len(gold),
                into=(sink, place),
                gold=gold,
            )
            if rate:
                kernels.add_rows(table, rows, sink, self.width)
        return loss


class Pmi(OnBigrams):
    def examples(self, block: int | None, epoch: int) -> np.ndarray:
        return self.pairs(block, epoch)

    def run(self, state: Arrays, examples: np.ndarray, random: Random, rate: float) -> Loss:
        pairs = random.permutation(examples)
        return self.regress(state["table"], pairs, rate, self.settings.batch_size), len(pairs)


class Joint(OnBigrams, Repaired):
    """The repaired COSMo and the regression, on the same matrices.

    The squared error is divided by NPMI's variance, which puts both losses near 1 at a blind guess.
    """

    def __init__(self, text: Text, settings: OfMatrices, beside: Path, crew: Crew) -> None:
        super().__init__(text, settings, beside, crew)
        self.scale = self.settings.pmi_weight / max(self.bigrams.held_out()["npmi"].var(), 0.01)

    def examples(self, block: int | None, epoch: int) -> Any:
        return super().examples(block, epoch), self.pairs(block, epoch)

    def run(self, state: Arrays, examples: Any, random: Random, rate: float) -> Loss:
        sentences, pairs = examples
        loss, count = super().run(state, sentences, random, rate)
        error = self.regress(state["table"], pairs, rate * self.scale, PmiSettings.batch_size)
        return loss + float(self.scale) * count * error / max(len(pairs), 1), count
