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
from phrasespace.sentiment.published import word_weights
from phrasespace.sentiment.vectors import KeptVectors
from phrasespace.work import reproducible

# A word without a vector is guessed from its spelling only if this share of its n-grams is known.
FAMILIAR = 0.85
# The highest score is this far along tanh's range, so that it can be reached and passed.
_REACH = 0.9

# The rows that a member trains on, and any that it holds out.
Split = tuple[Phrases, Phrases | None]


@dataclass(frozen=True)
class Recipe:
    members: int = 8
    hidden: int = 48
    memory: int = 16
    batch: int = 256
    epochs: int = 4
    rate: float = 0.015
    gram_rate: float = 0.3
    dropout: float = 0.2
    # How often a word is trained without its own code, and as a word never seen.
    anonymous: float = 0.3
    unseen: float = 0.2
    decay: float = 0.01
    code_decay: float = 0.01
    # With a patience, each member holds out rows of its own, and keeps its best epoch on them.
    patience: int = 0

    @classmethod
    def for_rows(cls, rows: int) -> "Recipe":
        if rows > 20_000:
            return cls()
        return cls(batch=64, epochs=60, rate=0.005, gram_rate=0.05, patience=8)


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
        members = [
            {name: self.arrays[name][n] for name in _SHARED}
            for n in range(self.settings["members"])
        ]
        known = np.flatnonzero(numbers >= 0)
        made = _table(members, described.take(guessed))
        made = _with_sum(made, made[:, :, -2].mean(axis=1))
        table = np.concatenate([table[numbers[known]], made])
        numbers[np.concatenate([known, new[guessed]])] = np.arange(len(table))
        return numbers, table

    def predict(self, texts: Ragged, table: Any) -> np.ndarray:
        squashed = (np.tanh(gated.totals(texts, table)) * self.arrays["shares"]).sum(axis=1)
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


def _with_sum(table: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The table with one more member, which has no memory and adds its words' weights."""
    plain = np.zeros_like(table[:, :1])
    plain[:, 0, -2], plain[:, 0, -1] = weights, 1
    return np.concatenate([table, plain], axis=1)


def _added(phrases: Phrases) -> np.ndarray:
    return word_weights(phrases, np.arctanh(_REACH * phrases.gold))


def _share_of_sum(splits: list[Split], table: np.ndarray) -> float:
    """The mixture with plain addition that fits the members' held-out rows best.

    Few noisy rows earn addition about half the say, and rows that need word order earn it none.
    """
    along = spread = 0.0
    for member, (train, held) in enumerate(splits):
        if held is not None:
            both = _with_sum(table[:, member : member + 1], _added(train))
            own, added = np.tanh(gated.totals(held.texts, both)).T
            along += (added - own) @ (_REACH * held.gold - own)
            spread += (added - own) @ (added - own)
    return float(np.clip(along / spread, 0, 1)) if spread else 0.0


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
    # One word's own n-gram adds nothing.
    shared = grams.filter(grams.is_duplicated()).unique().sort()
    described = Described.of(
        Alphabet(shared.to_list()).find(grams),
        sizes,
        scaled.lexicon,
        _vectors(training.vectors, phrases.words),
    )
    splits: list[Split] = [
        scaled.holding_out(recipe.members, training.seed, member)
        if recipe.patience
        else (scaled, None)
        for member in range(recipe.members)
    ]
    fit = partial(_fit_member, splits, described, max(len(shared), 1), recipe, training.seed)
    with reproducible():
        members = list(training.crew.track("Training", fit, range(recipe.members)))
        table = _table(members, described)
        share = _share_of_sum(splits, table)
        table = _with_sum(table, _added(scaled) if share else np.zeros(len(table)))
    arrays = {name: np.stack([each[name] for each in members]) for name in _SHARED}
    arrays["shares"] = np.array([*[(1 - share) / recipe.members] * recipe.members, share])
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
    splits: list[Split], described: Described, grams: int, recipe: Recipe, seed: int, member: int
) -> Parameters:
    (phrases, held), random = splits[member], np.random.default_rng([seed, member])
    sizes = len(phrases.words), grams, described.features.shape[1], recipe.hidden, recipe.memory
    parameters = network.start(*sizes, random)
    tables = {name: Adam({name: parameters[name]}) for name in ("codes", "grams")}
    adam = Adam({name: each for name, each in parameters.items() if name not in tables})
    best, lowest, waited = parameters, np.inf, 0
    counts = np.bincount(phrases.texts.values, minlength=len(phrases.words))
    batches = -(-len(phrases) // recipe.batch)
    gold = (_REACH * phrases.gold).astype(np.float32)
    for epoch in range(recipe.epochs):
        for step, rows in enumerate(np.array_split(random.permutation(len(phrases)), batches)):
            ids, texts = phrases.texts.take(rows).renumbered()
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
                texts,
                gold[rows],
            )
            rate = recipe.rate * (1 - (epoch + step / batches) / recipe.epochs)
            decay = dict.fromkeys(tables, recipe.code_decay)
            tables["codes"].step(
                {"codes": found.pop("codes") * own},
                rate,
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
        if held is not None:
            totals = gated.totals(held.texts, _table([parameters], described))[:, 0]
            error, waited = np.mean((np.tanh(totals) - _REACH * held.gold) ** 2), waited + 1
            if error < lowest:
                best, lowest, waited = {n: each.copy() for n, each in parameters.items()}, error, 0
            elif waited >= recipe.patience:
                break
    return best
