"""The PyTorch loop with early stopping, for the models that are fitted to a table of examples."""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from phrasespace.errors import InputError
from phrasespace.matrices.training.settings import Batched
from phrasespace.work import Crew

# One example in this many is held out.
HELD_OUT = 10
_LEAST_GAIN = 1e-5


@contextmanager
def seeded(seed: int, threads: int) -> Iterator[None]:
    """PyTorch with this seed and so many threads, and afterwards as the caller had it."""
    before = torch.get_num_threads()
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(seed)
        torch.set_num_threads(threads)
        try:
            yield
        finally:
            torch.set_num_threads(before)


def split_rows(examples: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows to train on, and those to hold out."""
    order = np.random.default_rng(seed).permutation(examples)
    return order[examples // HELD_OUT :], order[: examples // HELD_OUT]


def descend(
    module: torch.nn.Module,
    loss_of: Callable[[np.ndarray], torch.Tensor],
    examples: int,
    settings: Batched,
    crew: Crew,
    *,
    decay: float = 0.0,
) -> dict[str, Any]:
    """Run Adam on the mean loss of batches of rows. The module is left at its best epoch."""
    train, held = split_rows(examples, settings.seed)
    optimiser = torch.optim.AdamW(
        module.parameters(), settings.learning_rate, weight_decay=decay, fused=True
    )

    def parts(rows: np.ndarray) -> list[np.ndarray]:
        return np.array_split(rows, -(-len(rows) // settings.batch_size))

    def measure() -> float:
        module.eval()
        with torch.no_grad():
            return sum(float(loss_of(rows)) * len(rows) for rows in parts(held)) / len(held)

    untrained = lowest = measure()
    best, best_epoch, random = None, 0, np.random.default_rng([settings.seed, 1])
    with crew.bar("Training", settings.epochs) as show:
        for epoch in range(1, settings.epochs + 1):
            module.train()
            for rows in parts(random.permutation(train)):
                optimiser.zero_grad()
                loss_of(rows).backward()
                optimiser.step()
            if not math.isfinite(loss := measure()) or loss > 1000 * untrained:
                raise InputError(
                    "Training diverged, and nothing was saved. "
                    f"Lower --learning-rate from {settings.learning_rate}."
                )
            show(epoch, f"held-out loss {loss:.4f}")
            if best is None or loss < lowest - _LEAST_GAIN:
                best, best_epoch, lowest = copy.deepcopy(module.state_dict()), epoch, loss
            elif epoch - best_epoch >= settings.patience > 0:
                break
    module.load_state_dict(best or {})
    module.eval()
    return {
        "epochs": best_epoch,
        "stopped_early": epoch < settings.epochs,
        "held_out_loss": lowest,
        "untrained_loss": untrained,
    }
