"""What each model, and each trivial control, says about the items of a set. NaN is no answer."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from phrasespace.corpus.sentences import Sentence
from phrasespace.encoder import Encoder, Gaps, PairScorer, batches, unit
from phrasespace.errors import InputError

FOLDS = 5
_PENALTIES = (0.1, 1.0, 10.0, 100.0)


def rounded(scores: np.ndarray) -> np.ndarray:
    """Six significant digits, so that float32's noise does not rank scores that are equal."""
    return pl.Series(scores, dtype=pl.Float64).round_sig_figs(6).to_numpy(writable=True)


def pair_scores(model: PairScorer, table: pl.DataFrame, *, strict: bool) -> np.ndarray:
    """With `strict`, a pair that has any unknown word is not covered."""
    sides = [table[side].to_list() for side in ("text_1", "text_2")]
    if "shape" in table.columns:  # A parser would not know these bare lemmas for clauses.
        sides = [list(map(Sentence.of_triple, texts)) for texts in sides]
    scores = rounded(model.score_pairs(sides[0], sides[1], Gaps()))
    for texts in sides if strict else ():
        scores[~np.concatenate([model.knows_every_word(batch) for batch in batches(texts)])] = (
            np.nan
        )
    return scores


def word_overlap(table: pl.DataFrame) -> np.ndarray:
    """The share of a pair's distinct words that both texts have."""
    sides = (
        [set(re.findall(r"\w+", text.lower())) for text in table[s]] for s in ("text_1", "text_2")
    )
    return np.array([len(a & b) / max(len(a | b), 1) for a, b in zip(*sides, strict=True)])


def as_encoder(model: PairScorer) -> Encoder:
    if not isinstance(model, Encoder):
        raise InputError("this model compares pairs, and has no vector for a phrase")
    return model


def frequencies(models: Iterable[PairScorer], phrases: list[str]) -> np.ndarray | None:
    """The phrases' counts in the corpus of the first model that has one."""
    counts = (model.frequencies(phrases) for model in models if isinstance(model, Encoder))
    return next((each for each in counts if each is not None), None)


def splits(table: pl.DataFrame, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """The rows to train and to test on: the set's own split, else five folds."""
    if "split" in table.columns:
        return [((table["split"] == "train").to_numpy(), (table["split"] == "test").to_numpy())]
    # The same phrase twice must fall in the same fold.
    phrases = table["phrase"].str.to_lowercase().rank("dense").to_numpy() - 1
    folds = (np.random.default_rng(seed).permutation(int(phrases.max()) + 1) % FOLDS)[phrases]
    return [(folds != fold, folds == fold) for fold in range(FOLDS)]


def probe(model: PairScorer | None, table: pl.DataFrame, seed: int) -> np.ndarray:
    """Held-out predictions of a ridge regression on a model's vectors; without one, a constant."""
    gold, scores = table["gold"].to_numpy(), np.full(len(table), np.nan)
    vectors = np.zeros((len(table), 1))
    if model is not None:
        parts = (as_encoder(model).embed(batch).vectors for batch in batches(table["phrase"]))
        vectors = unit(np.concatenate(list(parts))).astype(float)
    known = ~np.isnan(vectors[:, 0])
    for train, test in splits(table, seed):
        if (train & known).sum() > 1:
            scores[test] = _ridge(vectors[train & known], gold[train & known], vectors[test])
    return scores


def _ridge(vectors: np.ndarray, gold: np.ndarray, unseen: np.ndarray) -> np.ndarray:
    """The penalty is the one with the least generalised cross-validation error in training."""
    centre, level = vectors.mean(axis=0), gold.mean()
    x, y = vectors - centre, gold - level
    squares, basis = np.linalg.eigh(x.T @ x)
    fits = [basis @ (basis.T @ (x.T @ y) / (squares + penalty)) for penalty in _PENALTIES]
    freedom = [len(y) - 1 - (squares / (squares + penalty)).sum() for penalty in _PENALTIES]
    errors = [
        ((x @ fit - y) ** 2).sum() / max(f, 1e-9) ** 2 for fit, f in zip(fits, freedom, strict=True)
    ]
    return (unseen - centre) @ fits[int(np.argmin(errors))] + level


def observed_ranks(model: PairScorer, phrases: list[str]) -> np.ndarray:
    """The rank of each phrase's observed vector among the neighbours of its composed one."""
    encoder = as_encoder(model)
    if not encoder.phrase_entries():
        raise InputError("this model has no observed vectors for phrases")
    composed = unit(encoder.from_words(phrases))
    own = np.einsum("ij,ij->i", composed, unit(encoder.observed(phrases)))
    ranks = np.where(np.isnan(own), np.nan, 1)
    for _, vectors in encoder.vocabulary():
        for start in range(0, len(vectors), 8192):
            ranks += (composed @ vectors[start : start + 8192].T > own[:, None] + 1e-5).sum(axis=1)
    return ranks
