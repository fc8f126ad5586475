"""Fitting a learned function to a model's own two-word phrases."""

import sys
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from phrasespace.composition.learned import forms
from phrasespace.composition.learned.forms import Arrays
from phrasespace.composition.learned.model import MEASURES, Learned, fold_of
from phrasespace.encoder import unit
from phrasespace.errors import InputError, check_choice, require
from phrasespace.matrices.training.settings import Batched, Options
from phrasespace.vectors.words import WordVectors
from phrasespace.work import Crew

FEWEST_PHRASES = 60
LARGEST_FULL_TENSOR = 400
_PENALTIES = (0.3, 1.0, 3.0, 10.0, 30.0)


@dataclass(frozen=True)
class ClosedSettings(Options):
    max_phrases: int = 8000


@dataclass(frozen=True)
class NetworkSettings(Batched):
    epochs: int = 100
    learning_rate: float = 0.001
    patience: int = 3
    batch_size: int = 128
    max_phrases: int = 8000


@dataclass(frozen=True)
class TensorSettings(NetworkSettings):
    patience: int = 2
    # 0 is the full tensor.
    rank: int = 0


def training_phrases(words: WordVectors, most: int) -> np.ndarray:
    """Modifiers, heads and observed vectors, of the commonest two-word phrases."""
    phrases = words.plain_pairs()[: 2 * most]
    found = words.find(phrases)
    rows = np.flatnonzero(found.whole & (found.rows.sizes == 2))[:most]
    pairs = found.vectors[found.rows.take(rows).values].reshape(
        len(rows), 2, words.vectors.shape[1]
    )
    observed = words.observed([phrases[row] for row in rows])
    known = ~np.isnan(observed[:, 0])
    if known.sum() < FEWEST_PHRASES:
        raise InputError(
            f"The model has {known.sum()} two-word phrases with observed vectors, and a fit needs "
            f"{FEWEST_PHRASES}. Use a larger corpus, or vectors that have phrases such as red_tape."
        )
    return np.array([pairs[known, 0], pairs[known, 1], observed[known]], np.float32)


def fit_kernel(
    name: str, u: np.ndarray, v: np.ndarray, y: np.ndarray, seed: int
) -> tuple[Arrays, dict[str, Any]]:
    """Kernel ridge regression, with the penalty that does best on a fifth of the phrases."""
    from scipy.linalg import solve

    mean = np.float32(((u + v) * y).sum() / ((u + v) ** 2).sum())
    kernel, rest = forms.KERNELS[name](u @ u.T, v @ v.T), y - mean * (u + v)

    def coefficients(rows: np.ndarray, penalty: float) -> np.ndarray:
        square = kernel[np.ix_(rows, rows)]
        square[np.diag_indices(len(rows))] += penalty
        return solve(square, rest[rows], assume_a="pos", overwrite_a=True)

    held, train = np.split(np.random.default_rng(seed).permutation(len(y)), [len(y) // 5])
    across = kernel[np.ix_(held, train)]
    errors = [
        ((across @ coefficients(train, each) - rest[held]) ** 2).sum(1).mean()
        for each in _PENALTIES
    ]
    fitted = coefficients(np.arange(len(y)), _PENALTIES[int(np.argmin(errors))])
    record = {
        "held_out_loss": float(min(errors)),
        "untrained_loss": float((rest[held] ** 2).sum(1).mean()),
    }
    return {"modifiers": u, "heads": v, "coefficients": fitted, "mean": np.array([mean])}, record


def fit_network(
    name: str, u: np.ndarray, v: np.ndarray, y: np.ndarray, settings: Any, crew: Crew
) -> tuple[Arrays, dict[str, Any]]:
    torch = require("torch", "train")
    from phrasespace.matrices.training.descent import descend, seeded

    rank, random = getattr(settings, "rank", 0), np.random.default_rng(settings.seed)
    arrays = forms.start(name, u.shape[1], rank, random)
    module = torch.nn.ParameterDict({key: torch.from_numpy(each) for key, each in arrays.items()})
    first, second, target = map(torch.tensor, (u, v, y))

    def loss_of(rows: np.ndarray) -> Any:
        predicted = forms.NETWORKS[name](module, first[rows], second[rows], torch)
        return (predicted - target[rows]).square().sum(1).mean()

    with seeded(settings.seed, crew.workers):
        record = descend(module, loss_of, len(y), settings, crew)
    return {key: each.detach().numpy() for key, each in module.items()}, record


def fit(name: str, words: WordVectors, crew: Crew, **options: Any) -> Learned:
    """Two models, each fitted to half of the phrases."""
    kinds = {"shared-tensor": TensorSettings, **dict.fromkeys(forms.KERNELS, ClosedSettings)}
    settings = kinds.get(name, NetworkSettings)().changed(name, options)
    size = words.vectors.shape[1]
    if getattr(settings, "rank", None) == 0 and size > LARGEST_FULL_TENSOR:
        raise InputError(
            f"A full tensor takes up to {LARGEST_FULL_TENSOR} dimensions, not {size}. Set a rank."
        )
    examples = training_phrases(words, settings.max_phrases)
    folds, halves, records = fold_of(*examples[:2]), [], []
    for fold in (0, 1):
        u, v, y = unit(examples[:, folds == fold])
        if name in forms.KERNELS:
            arrays, record = fit_kernel(name, u, v, y, settings.seed)
        else:
            arrays, record = fit_network(name, u, v, y, settings, crew)
        halves.append(arrays)
        records.append(record)
    means = {
        key: (records[0][key] + records[1][key]) / 2 for key in records[0] if key != "stopped_early"
    }
    facts = {
        "settings": {"method": name, **asdict(settings)},
        "training": {"phrases": len(folds)} | means,
    }
    return Learned(words, halves, facts)


def fit_now(
    name: str, words: WordVectors, *, measure: str = "cosine", rank: int = 0, seed: int = 0
) -> Learned:
    """A fit for one query, as `--compose` and `--method` name it."""
    check_choice("measure", measure, MEASURES)
    crew = Crew.of(progress=sys.stderr.isatty())
    model = fit(name, words, crew, rank=rank or None, seed=seed)
    model.measure = measure
    return model
