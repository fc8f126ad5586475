"""The default method: several gated matrix models side by side, with their scores averaged.

Its settings follow from the number of rows. They were chosen on SST's development trees, and on
1,200-row samples of its training trees.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from phrasespace.errors import UnknownTermError
from phrasespace.matrices import gated
from phrasespace.matrices.optimising import Adam
from phrasespace.matrices.symbols import Alphabet
from phrasespace.ragged import Ragged
from phrasespace.sentiment import network
from phrasespace.sentiment.data import Phrases
from phrasespace.sentiment.model import SentimentModel, Training
from phrasespace.sentiment.network import Described, Parameters
from phrasespace.sentiment.vectors import KeptVectors
from phrasespace.work import reproducible

# A word without a vector is guessed from its spelling only if this share of its n-grams is known.
FAMILIAR = 0.85
# The highest score is this far along tanh's range, so that it can be reached and passed.
_REACH = 0.9


@dataclass(frozen=True)
class Recipe:
    members: int = 4
    hidden: int = 48
    memory: int = 16
    batch: int = 256
    epochs: int = 6
    rate: float = 0.005
    code_rate: float = 1.0
    gram_rate: float = 0.3
    dropout: float = 0.2
    # How often a word is trained without its own code, and as a word never seen.
    anonymous: float = 0.1
    unseen: float = 0.05
    decay: float = 0.01
    code_decay: float = 0.01

    @classmethod
    def for_rows(cls, rows: int) -> "Recipe":
        if rows > 20_000:
            return cls()
        return cls(batch=64, epochs=20)


def _vectors(vectors: KeptVectors | None, words: pl.Series) -> np.ndarray:
    return vectors.of_words(words) if vectors else np.zeros((len(words), 0), np.float32)


class GatedScorer(SentimentModel):
    """`table` has the training words' matrices. The network is kept to make those of others."""

    @cached_property
    def _grams(self) -> Alphabet:
        return Alphabet(self.arrays["gram_text"].tobytes().decode().split("\n"))

    def prepare(self, words: pl.Series) -> tuple[np.ndarray, Any]:
        numbers, table = self.alphabet.find(words), self.arrays["table"]
        if len(new := np.flatnonzero(numbers < 0)) == 0:
            return numbers, table
        grams, sizes = network.grams_of(words.gather(new))
        vectors = _vectors(self.vectors, words.gather(new))
        described = Described.of(self._grams.find(grams), sizes, np.full(len(new), np.nan), vectors)
        guessed = np.flatnonzero(
            vectors.any(axis=1) | (described.grams.sizes >= np.maximum(FAMILIAR * sizes, 9))
        )
        if len(guessed) == 0:
            return numbers, table
        members = [{name: self.arrays[name][n] for name in _SHARED} for n in range(table.shape[1])]
        known = np.flatnonzero(numbers >= 0)
        table = np.concatenate([table[numbers[known]], _table(members, described.take(guessed))])
        numbers[np.concatenate([known, new[guessed]])] = np.arange(len(table))
        return numbers, table

    def predict(self, texts: Ragged, table: Any) -> np.ndarray:
        squashed = np.tanh(gated.totals(texts, table)).mean(axis=1, dtype=float)
        return self.settings["neutral"] + self.settings["spread"] * np.clip(
            squashed / _REACH, -1, 1
        )

    def matrices(self, word: str) -> np.ndarray:
        """A word's matrix in each member. A member scores tanh of the product's top right entry."""
        (number,), table = self.prepare(pl.Series([word.lower()]))
        if number < 0:
            raise UnknownTermError(f"The model has no matrix for {word!r:.60}.")
        return np.array([gated.as_matrix(row) for row in table[number]])


_SHARED = ("grams", "inputs", "shift", "outputs", "bias", "direct")


def _table(members: list[Parameters], words: Described) -> np.ndarray:
    hidden = (network.hidden_layer(each, words, each.get("codes", 0.0)) for each in members)
    return np.stack(
        [network.word_rows(each, words, h) for each, h in zip(members, hidden, strict=True)], axis=1
    )


def neutral_score(gold: np.ndarray) -> float:
    """0 on a scale with both signs, and otherwise the middle of the scores."""
    return 0.0 if gold.min() < 0 < gold.max() else float(gold.min() + gold.max()) / 2


def fit_default(phrases: Phrases, training: Training, recipe: Recipe | None = None) -> GatedScorer:
    recipe = recipe or Recipe.for_rows(len(phrases))
    chosen = {
        "memory": training.size,
        "epochs": training.iterations,
        "rate": training.learning_rate,
    }
    recipe = replace(recipe, **{name: value for name, value in chosen.items() if value is not None})  # type: ignore[arg-type]
    neutral = neutral_score(phrases.gold)
    spread = float(np.abs(phrases.gold - neutral).max()) or 1.0
    scaled = replace(phrases, gold=(phrases.gold - neutral) / spread)

    grams, sizes = network.grams_of(phrases.words)
    shared = (
        grams.filter(grams.is_duplicated()).unique().sort()
    )  # One word's own n-gram adds nothing.
    described = Described.of(
        Alphabet(shared.to_list()).find(grams),
        sizes,
        scaled.lexicon,
        _vectors(training.vectors, phrases.words),
    )
    fit = partial(_fit_member, scaled, described, max(len(shared), 1), recipe, training.seed)
    with reproducible():
        members = list(training.crew.track("Training", fit, range(recipe.members)))
        table = _table(members, described)
    arrays = {name: np.stack([each[name] for each in members]) for name in _SHARED}
    arrays |= {"table": table, "gram_text": np.frombuffer("\n".join(shared).encode(), np.uint8)}
    settings = {
        "spread": spread,
        "neutral": neutral,
        "members": recipe.members,
        "size": recipe.memory,
        "iterations": recipe.epochs,
    }
    return GatedScorer(phrases.words, arrays, settings, training.vectors)


def _fit_member(
    phrases: Phrases, described: Described, grams: int, recipe: Recipe, seed: int, member: int
) -> Parameters:
    random = np.random.default_rng([seed, member])
    sizes = len(phrases.words), grams, described.features.shape[1], recipe.hidden, recipe.memory
    parameters = network.start(*sizes, random)
    tables = {name: Adam({name: parameters[name]}) for name in ("codes", "grams")}
    adam = Adam({name: each for name, each in parameters.items() if name not in tables})
    counts = np.bincount(phrases.texts.values, minlength=len(phrases.words))
    batches = -(-len(phrases) // recipe.batch)
    gold = (_REACH * phrases.gold).astype(np.float32)
    for epoch in range(recipe.epochs):
        for step, rows in enumerate(np.array_split(random.permutation(len(phrases)), batches)):
            texts = phrases.texts.take(rows)
            ids, places = np.unique(texts.values, return_inverse=True)
            words, draw = described.take(ids), random.random(len(ids), np.float32)
            # A common word is never new, so only rarer ones are made to stand in for new ones.
            rare = counts[ids] <= max(len(phrases) // 300, 20)
            unseen = (draw < recipe.unseen) & rare
            own = (~unseen & ~((draw > 1 - recipe.anonymous) & rare))[:, None]
            words.features[unseen, : network.SCORE_FEATURES] = 0
            kept = (
                random.random((len(ids), recipe.hidden), np.float32) >= recipe.dropout
            ) / np.float32(1 - recipe.dropout)
            found, gram_rows = network.gradients(
                parameters,
                words,
                parameters["codes"][ids] * own,
                kept,
                Ragged(places, texts.offsets),
                gold[rows],
            )
            rate = recipe.rate * (1 - (epoch + step / batches) / recipe.epochs)
            decay = dict.fromkeys(tables, recipe.code_decay)
            tables["codes"].step(
                {"codes": found.pop("codes") * own},
                rate * recipe.code_rate,
                rows={"codes": ids},
                decay=decay,
            )
            tables["grams"].step(
                {"grams": found.pop("grams")},
                rate * recipe.gram_rate,
                rows={"grams": gram_rows},
                decay=decay,
            )
            adam.step(found, rate, decay=dict.fromkeys(["inputs", "outputs"], recipe.decay))
    return parameters
