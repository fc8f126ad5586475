"""Texts on their way into a model, and what the model lacked for them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import polars as pl

from phrasespace.errors import InputError, counted, some, warn

BATCH = 20_000
_STEP = 500
_CHARACTERS_IN_A_BATCH = 30_000_000

Texts = str | Iterable[str]


def as_texts(texts: Texts, first: int = 1) -> Iterator[str]:
    for number, text in enumerate([texts] if isinstance(texts, str) else texts, first):
        if not isinstance(text, str):
            raise InputError(f"Text {number} is not a string but {text!r:.40}.")
        yield text


def batches(texts: Texts, size: int = BATCH) -> Iterator[list[str]]:
    """Lists of up to so many texts. Long texts make shorter lists, so that memory stays bounded."""
    stream, done = iter([texts] if isinstance(texts, str) else texts), 0
    batch, characters = list[str](), 0
    while part := list(islice(stream, min(size - len(batch), _STEP))):
        try:
            characters += len("".join(part))
        except TypeError:
            list(as_texts(part, done + 1))
        batch += part
        done += len(part)
        if len(batch) >= size or characters >= _CHARACTERS_IN_A_BATCH:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


@dataclass
class Gaps:
    """What a model lacked during one call, gathered for a single warning."""

    texts: int = 0
    empty: int = 0
    partial: int = 0
    examples: list[str] = field(default_factory=list)
    words: dict[str, None] = field(default_factory=dict)

    def note(
        self,
        texts: list[str],
        empty: np.ndarray,
        rows: np.ndarray,
        words: pl.Series | Sequence[str],
    ) -> None:
        """Add a batch: which texts have no answer, and the words left out with their rows."""
        self.texts += len(texts)
        if len(rows) == 0 and not empty.any():
            return
        self.empty += int(empty.sum())
        self.examples += [texts[row] for row in np.flatnonzero(empty)[: 3 - len(self.examples)]]
        kept = np.flatnonzero(~empty[rows])
        self.partial += len(np.unique(rows[kept]))
        if len(self.words) <= 3:
            self.words |= dict.fromkeys(words[row] for row in kept[:100].tolist())

    def report(self, outcome: str = "") -> None:
        parts = []
        if self.empty:
            parts.append(
                f"{self.empty:,} of {counted(self.texts, 'text')} had no known word, and "
                f"{outcome} ({', '.join(f'{text!r:.40}' for text in self.examples)})."
            )
        if self.partial:
            parts.append(
                f"Unknown words were left out of {counted(self.partial, 'text')}: "
                f"{some(f'{word!r:.40}' for word in islice(self.words, 3))}"
                f"{' and more' * (len(self.words) > 3)}."
            )
        if parts:
            warn(" ".join(parts))
