"""The talk's compositionality models, and any composition function as one.

A constituent-based model predicts the phrase's score s3 from its words' literalities s1 and s2.
A function-based model takes the cosine of the phrase's observed vector with its composed one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from phrasespace.composition import choosing
from phrasespace.composition.composed import Composed
from phrasespace.composition.learned import model as learned
from phrasespace.encoder import Encoder, cosines
from phrasespace.errors import InputError
from phrasespace.idioms.weights import Weights, cue_values
from phrasespace.storage import Folder, read_manifest

FOLDS = 3
FEWEST_RATED = 12

# Each model's terms: ADD is a s1 + b s2, MULT is a s1 s2, and COMB has all three.
CONSTITUENT: dict[str, Callable[[np.ndarray, np.ndarray], list[np.ndarray]]] = {
    "add": lambda s1, s2: [s1, s2],
    "mult": lambda s1, s2: [s1 * s2],
    "comb": lambda s1, s2: [s1, s2, s1 * s2],
    "word1": lambda s1, s2: [s1],
    "word2": lambda s1, s2: [s2],
}
# Without ratings: the least-squares weights between the human word and phrase scores of
# Reddy et al. (2011), on a scale of 0 to 1. A test fits them again.
HUMAN_WEIGHTS = {
    "add": [0.517, 0.436],
    "mult": [1.177],
    "comb": [0.409, 0.361, 0.254],
    "word1": [0.892],
    "word2": [0.801],
}

# The talk's function-based multiplication is on count vectors.
_COMPOSITIONS = {
    "multiply": "static:multiply",
    "multiplication": "static:multiply",
    "tensor": "shared-tensor",
}
_ALPHAS = np.linspace(0, 1, 11)


@dataclass(frozen=True)
class Rated:
    """Rated phrases, on a scale of 0 to 1. `rows` has, for each phrase being scored, its row here.

    A rated phrase is scored by the fit that left its fold out. Any other, by the fit on all.
    """

    phrases: list[str]
    gold: np.ndarray
    rows: np.ndarray
    seed: int = 0

    def cross_validated(
        self, usable: np.ndarray, predict: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """`predict` is given the rated rows to fit on, and scores all the phrases."""
        if usable.sum() < FEWEST_RATED:
            raise InputError(
                f"Only {usable.sum()} of the {len(usable)} rated phrases can be scored in this "
                f"space, and a fit needs {FEWEST_RATED}."
            )
        folds = np.full(len(usable) + 1, -1)
        folds[:-1][usable] = np.random.default_rng(self.seed).permutation(usable.sum()) % FOLDS
        scores = predict(usable).copy()
        for fold in range(FOLDS):
            own = folds[self.rows] == fold
            scores[own] = predict(usable & (folds[:-1] != fold))[own]
        return scores


def terms(method: str, words: np.ndarray) -> np.ndarray:
    """A row of a model's terms for each row (s1, s2)."""
    return np.column_stack(CONSTITUENT[method](*words.T))


def fit(method: str, words: np.ndarray, gold: np.ndarray) -> np.ndarray:
    return np.linalg.lstsq(terms(method, words), gold)[0]


def outer_literalities(scored: pl.DataFrame) -> np.ndarray:
    """s1 and s2: the literality of each phrase's first word and of its last, or NaN."""
    words = scored.select(pl.selectors.starts_with("literality_")).to_numpy()
    last = np.clip(scored["length"].to_numpy() - 1, 0, words.shape[1] - 1)
    return np.column_stack([words[:, 0], words[np.arange(len(words)), last]])


def constituent_scores(
    method: str,
    words: np.ndarray,
    rated: Rated | None = None,
    rated_words: np.ndarray | None = None,
) -> np.ndarray:
    if rated is None or rated_words is None:
        return terms(method, words) @ HUMAN_WEIGHTS[method]
    usable = ~np.isnan(terms(method, rated_words)).any(axis=1)
    return rated.cross_validated(
        usable, lambda rows: terms(method, words) @ fit(method, rated_words[rows], rated.gold[rows])
    )


def refitted_scores(table: pl.DataFrame, rated: Rated, known: pl.DataFrame) -> np.ndarray:
    """The default score and its interval, with weights fitted to the rated phrases' cues."""
    cues = cue_values(known)
    return rated.cross_validated(
        ~np.isnan(cues).any(axis=1),
        lambda rows: Weights.fit(cues[rows], rated.gold[rows]).scores(table),
    )


def saved_method(space: Composed, method: str) -> Encoder | None:
    """The learned composition in the folder that a method names, as MODEL or MODEL:error."""
    path = method.removesuffix(":error").removesuffix(":cosine")
    if (read_manifest(Path(path)) or {}).get("kind") != learned.KIND:
        return None
    model = learned.Learned.open(Folder.open(path)).over(space.words)
    model.measure = "error" if method.endswith(":error") else "cosine"
    return model


def encoder_for(space: Composed, method: str) -> Encoder:
    if saved := saved_method(space, method):
        return saved
    name, colon, settings = method.lower().partition(":")
    how = _COMPOSITIONS.get(name, name) + colon + settings
    model = choosing.compose(space, how, also=["default", *CONSTITUENT])
    if not isinstance(model, Encoder):
        raise InputError(f"{method} gives a phrase no vector to compare with its observed one.")
    return model


def fitted_weighted_addition(space: Composed, phrases: list[str], rated: Rated) -> np.ndarray:
    """a v1 + b v2, with the weights that correlate best with the ratings."""

    def sweep(texts: list[str]) -> np.ndarray:
        observed = space.observed(texts)
        models = (encoder_for(space, f"weighted:{alpha}") for alpha in _ALPHAS)
        return np.array([cosines(observed, model.from_words(texts)) for model in models])

    scores, known = sweep(phrases), sweep(rated.phrases)

    def predict(rows: np.ndarray) -> np.ndarray:
        centred = known[:, rows] - known[:, rows].mean(axis=1, keepdims=True)
        return scores[
            cosines(
                centred, np.tile(rated.gold[rows] - rated.gold[rows].mean(), (len(known), 1))
            ).argmax()
        ]

    return rated.cross_validated(~np.isnan(known).any(axis=0), predict)
