"""Each training method's options, their defaults and their limits."""

from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any, Self

from phrasespace.errors import InputError, check_choice, check_options, check_range

_RANGES: dict[str, tuple[float, float]] = {
    "size": (2, 64),
    "vector_size": (8, 2048),
    "epochs": (1, 100_000),
    "learning_rate": (1e-12, 1e12),
    "vocabulary": (2, 2_000_000),
    "words": (1, float("inf")),
    "patience": (0, 100_000),
    "seed": (0, 2**63),
    "window": (1, 20),
    "negative": (1, 200),
    "centres": (1, 100_000),
    "batch_size": (1, 16_384),
    "smoothing": (0, 1),
    "sample": (0, 1),
    "pmi_weight": (0, 1000),
    "order_weight": (0, 10),
    "rank": (0, 10_000),
    "max_phrases": (60, 40_000),
    "texts": (100, 1e9),
}
_CHOICES = {
    "start": ("normal", "narrow", "uniform"),
    "context": ("symmetric", "asymmetric"),
    "negatives": ("asymmetric", "symmetric"),
}


@dataclass(frozen=True)
class Options:
    seed: int = 0

    def changed(self, method: str, options: dict[str, Any]) -> Self:
        """These settings with the user's, which are checked. None leaves a setting alone."""
        names = [each.name for each in fields(self)]
        given = {name: value for name, value in options.items() if value is not None}
        check_options(method, given, names)
        for name, value in given.items():
            if name in _CHOICES:
                check_choice(f"value for {name}", value, _CHOICES[name])
            elif name in _RANGES:
                real = isinstance(getattr(self, name), float)
                if not isinstance(value, Integral) and not (real and isinstance(value, float)):
                    raise InputError(
                        f"{name} must be a {'whole ' * (not real)}number, not {value!r}."
                    )
                given[name] = float(value) if real else int(value)
                check_range(name, given[name], *_RANGES[name])
        return replace(self, **given)


@dataclass(frozen=True)
class Run(Options):
    epochs: int = 1
    learning_rate: float = 0.01


@dataclass(frozen=True)
class Settings(Run):
    # Training stops after this many checks without a lower held-out loss; 0 never stops it.
    patience: int = 5


@dataclass(frozen=True)
class OnText(Settings):
    vocabulary: int = 30_000
    # An even sample of about this many words stands in for the corpus.
    words: int | None = None


@dataclass(frozen=True)
class OfMatrices(OnText):
    size: int = 20
    start: str = "normal"


@dataclass(frozen=True)
class Batched(Settings):
    batch_size: int = 64
