"""The training loop that every Numba method shares. The objective is the part that changes.

A block's examples and random draws depend only on the seed and the block's number. So with one
worker, a run gives the same bytes whether or not it was stopped and resumed. Several workers
update the parameters without locks, as in word2vec.
"""

import math
import time
from abc import ABC, abstractmethod
from functools import partial
from typing import Any

import numpy as np

from phrasespace.errors import InputError
from phrasespace.matrices.training.checkpoints import Arrays, Checkpoint
from phrasespace.matrices.training.settings import Settings
from phrasespace.work import Crew, reproducible

# The held-out loss is taken after each epoch, and in a long one after about this many words.
WORDS_BETWEEN_CHECKS = 10_000_000
# Saving checkpoints may take up to this share of the time.
_SAVING_SHARE = 0.05

# A summed loss, and the number of examples in it.
Loss = tuple[float, int]


class Objective(ABC):
    settings: Settings
    # An epoch's size, in blocks and in words of the corpus.
    blocks: int
    words: int
    # Whether the learning rate falls to 0 over the run.
    decays = False

    @abstractmethod
    def start(self) -> Arrays:
        """The parameters before training, and anything that the optimiser keeps."""

    @abstractmethod
    def examples(self, block: int | None, epoch: int) -> Any:
        """A block's data, or for None the held-out data."""

    @abstractmethod
    def run(self, state: Arrays, examples: Any, random: np.random.Generator, rate: float) -> Loss:
        """Measure the loss on some data, and learn from it unless the rate is 0."""

    @abstractmethod
    def export(self, state: Arrays) -> Arrays:
        """What a saved model keeps."""

    def close(self) -> None:  # noqa: B027
        """Give up any files that the data are in."""


def train(
    objective: Objective, checkpoint: Checkpoint, crew: Crew
) -> tuple[Arrays, dict[str, Any]]:
    """The export with the lowest held-out loss, and the record of the run."""
    settings, held = objective.settings, objective.examples(None, 0)
    steps, seed = settings.epochs * objective.blocks, settings.seed
    per_epoch = min(max(round(objective.words / WORDS_BETWEEN_CHECKS), 1), objective.blocks)
    checks = settings.epochs * per_epoch

    def measure(state: Arrays) -> float:
        loss, count = objective.run(state, held, np.random.default_rng([seed, 1]), 0.0)
        return float(loss) / max(count, 1)

    def learn(state: Arrays, step: int) -> Loss:
        epoch, block = divmod(step, objective.blocks)
        rate = settings.learning_rate * (1 - step / steps * objective.decays)
        random = np.random.default_rng([seed, 2, step])
        with np.errstate(all="ignore"):  # Divergence is reported below.
            return objective.run(state, objective.examples(block, epoch), random, rate)

    def diverged() -> InputError:
        return InputError(
            f"Training diverged. Lower --learning-rate from {settings.learning_rate}. "
            f"{checkpoint.advice()}"
        )

    with reproducible(), checkpoint.explaining(), crew.bar("Training", steps) as show:
        if not (saved := checkpoint.load()):
            state = objective.start()
            saved = {"state": state}, {"losses": [measure(state)]}
        arrays, record = saved
        state, losses, next_save = arrays["state"], record["losses"], 0.0
        while len(losses) <= checks and not _stalled(losses, settings.patience):
            first, stop = (steps * check // checks for check in (len(losses) - 1, len(losses)))
            total, count = 0.0, 0
            results = crew.map(partial(learn, state), range(first, stop))
            for step, (loss, examples) in enumerate(results, first + 1):
                if not math.isfinite(loss):
                    raise diverged()
                total, count = total + float(loss), count + examples
                show(step, f"loss {total / max(count, 1):.4f}, held out {losses[-1]:.4f}")
            losses.append(measure(state))
            sums = [each.sum(dtype=float) for each in state.values()]
            if not np.isfinite([losses[-1], *sums]).all() or losses[-1] > 1000 * losses[0]:
                raise diverged()
            if losses[-1] <= min(losses[1:]):
                arrays.pop("best", None)
                arrays["best"] = objective.export(state)
            show(stop, f"loss {total / max(count, 1):.4f}, held out {losses[-1]:.4f}")
            if len(losses) <= checks and (began := time.monotonic()) >= next_save:
                checkpoint.save(arrays, record)
                next_save = began + (time.monotonic() - began) / _SAVING_SHARE
    return arrays["best"], {
        "epochs": round((len(losses) - 1) / per_epoch, 2),
        "stopped_early": len(losses) <= checks,
        "held_out_loss": min(losses[1:]),
        "untrained_loss": losses[0],
    }


def _stalled(losses: list[float], patience: int) -> bool:
    trained = losses[1:]
    return len(trained) > patience > 0 and min(trained[-patience:]) >= min(trained[:-patience])
