"""Adam (Kingma and Ba 2015), for whole arrays or for the rows of a table that a batch touches."""

from collections.abc import Mapping

import numpy as np

from phrasespace.errors import InputError
from phrasespace.work import Kernel


class Adam:
    """`state` is what `Adam.start` gave, for a run that keeps it in its checkpoints."""

    def __init__(
        self, parameters: Mapping[str, np.ndarray], state: Mapping[str, np.ndarray] | None = None
    ) -> None:
        self.parameters, self._state = parameters, state or self.start(parameters)

    @staticmethod
    def start(parameters: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        moments = {f"{n}_moments": np.zeros((2, *p.shape), p.dtype) for n, p in parameters.items()}
        return moments | {"steps": np.zeros(1, np.int64)}

    @property
    def steps(self) -> int:
        return int(self._state["steps"][0])

    def step(
        self,
        gradients: Mapping[str, np.ndarray],
        rate: float,
        *,
        rows: Mapping[str, np.ndarray] | None = None,
        decay: Mapping[str, float] | None = None,
    ) -> None:
        """A gradient named in `rows` is for those rows only. `decay` shrinks what is updated."""
        self._state["steps"][0] += 1
        size = rate * (1 - 0.99**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        for name, gradient in gradients.items():
            values = self.parameters[name].reshape(len(self.parameters[name]), -1)
            chosen = rows[name] if rows and name in rows else np.arange(len(values))
            first, second = self._state[f"{name}_moments"].reshape(2, *values.shape)
            gradient = np.ascontiguousarray(gradient, values.dtype).reshape(
                len(chosen), values.shape[1]
            )
            kept = 1 - rate * (decay or {}).get(name, 0.0)
            _update(values, first, second, chosen, gradient, np.float32(size), np.float32(kept))


@Kernel
def _update(
    values: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    rows: np.ndarray,
    gradient: np.ndarray,
    size: np.float32,
    kept: np.float32,
) -> None:
    for at in range(len(rows)):
        row = np.uint64(rows[at])
        for j in range(values.shape[1]):
            g = gradient[at, j]
            mean = first[row, j] + np.float32(0.1) * (g - first[row, j])
            square = second[row, j] + np.float32(0.01) * (g * g - second[row, j])
            first[row, j], second[row, j] = mean, square
            values[row, j] = kept * values[row, j] - size * mean / (
                np.sqrt(square) + np.float32(1e-8)
            )


def refuse_divergence(*values: np.ndarray | float) -> None:
    if not all(np.isfinite(each).all() for each in values):
        raise InputError(
            "Training diverged, and nothing was saved. Lower --learning-rate, or use the default "
            "method, which sets its own."
        )
