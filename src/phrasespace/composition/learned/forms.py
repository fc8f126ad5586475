"""Each learned function, from the unit vectors of a modifier u and a head v to a phrase's vector.

The networks use only what NumPy and PyTorch share, so one definition is trained by the one and
run by the other.
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

Arrays = dict[str, Any]
HIDDEN = 300
_ROWS_AT_ONCE = 256


def shared_tensor(p: Arrays, u: Any, v: Any, library: ModuleType) -> Any:
    """αᵀ (u T) (v T), the thesis's matrix model, with a 1 appended to every vector.

    The 1 gives T its linear slices, `keep`, `take` and `shift`, so that it can also just add. In
    low rank, the rest of T is a sum of outer products.
    """
    alpha, size = p["alpha"], len(p["alpha"])
    if "tensor" in p:
        first = u @ (alpha @ p["tensor"].reshape(size, -1)).reshape(size, size)
    else:
        first = (alpha @ p["left"]) * (u @ p["right"]) @ p["out"]
    state = alpha @ p["keep"] + u @ p["take"] + p["shift"] + first
    if "tensor" in p:
        second = (state[:, :, None] * v[:, None, :]).reshape(len(v), -1) @ p["tensor"]
    else:
        second = (state @ p["left"]) * (v @ p["right"]) @ p["out"]
    return state @ p["keep"] + v @ p["take"] + p["shift"] + second


def feedforward(p: Arrays, u: Any, v: Any, library: ModuleType) -> Any:
    """σ([u, v] W) V (Yazdani et al. 2015), with σ the logistic function, centred."""
    return library.tanh(u @ p["first"] + v @ p["second"] + p["shift"]) @ p["out"] + p["bias"]


def rnn(p: Arrays, u: Any, v: Any, library: ModuleType) -> Any:
    """h = tanh(word U + h W + b) for each word, and then h V + c."""
    state = library.tanh(u @ p["take"] + p["shift"])
    return library.tanh(v @ p["take"] + state @ p["keep"] + p["shift"]) @ p["out"] + p["bias"]


NETWORKS: dict[str, Callable[..., Any]] = {
    "shared-tensor": shared_tensor,
    "feedforward": feedforward,
    "rnn": rnn,
}


def start(name: str, size: int, rank: int, random: np.random.Generator) -> Arrays:
    """Each network starts near the mean of its two words."""
    half, zeros = np.eye(size) / 2, np.zeros(size)
    if name == "shared-tensor":
        arrays = {"alpha": zeros, "keep": 2 * half, "take": half, "shift": zeros}
        if rank:
            left, right = random.standard_normal((2, size, rank))
            arrays |= {"left": left, "right": right, "out": np.zeros((rank, size))}
        else:
            arrays["tensor"] = np.zeros((size * size, size), np.float32)
    else:
        turn = np.linalg.qr(random.standard_normal((max(size, HIDDEN),) * 2))[0][:size, :HIDDEN]
        arrays = {"shift": np.zeros(HIDDEN), "out": turn.T / 4, "bias": zeros}
        if name == "rnn":
            arrays |= {"take": 2 * turn, "keep": np.eye(HIDDEN)}
        else:
            arrays |= {"first": 2 * turn, "second": 2 * turn}
    return {key: np.array(each, np.float32) for key, each in arrays.items()}


# The closed forms are ridge regressions towards addition. Each is a kernel between two phrases,
# made from the products of their modifiers and of their heads.
KERNELS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    # A u + B v (Guevara 2010).
    "full-additive": lambda modifiers, heads: modifiers + heads + 1,
    # Every term of [u, v] up to the second degree (Yazdani et al. 2015).
    "quadratic": lambda modifiers, heads: (modifiers + heads + 2) ** 2 / 4,
    # Each modifier is a matrix, applied to its head (Baroni and Zamparelli 2010).
    "lexical": lambda modifiers, heads: (modifiers > 0.9999) * (heads + 1),
}
NAMES = (*NETWORKS, *KERNELS)
OTHER_NAMES = {
    "cmsm": "shared-tensor",
    "polynomial": "quadratic",
    "feed-forward": "feedforward",
    "lexical-function": "lexical",
}


def predict(name: str, arrays: Arrays, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    result = np.empty(u.shape, np.float32)
    for first in range(0, len(u), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        if name in NETWORKS:
            result[rows] = NETWORKS[name](arrays, u[rows], v[rows], np)
        else:
            kernel = KERNELS[name](u[rows] @ arrays["modifiers"].T, v[rows] @ arrays["heads"].T)
            result[rows] = (u[rows] + v[rows]) * arrays["mean"] + kernel @ arrays["coefficients"]
    return result
