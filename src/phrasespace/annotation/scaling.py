"""From best-worst answers to scores, and how well the scores would repeat."""

import numpy as np
import polars as pl

from phrasespace.annotation.answers import Answers
from phrasespace.errors import InputError, check_choice, check_range
from phrasespace.evaluation.metrics import pearson, spearman

Z_95 = 1.959964
# The variance of the prior on a log strength. It keeps an item that never loses finite.
PRIOR_VARIANCE = 10.0


def counting(answers: Answers) -> dict[str, np.ndarray]:
    """The share of an item's showings in which it was best, less the share in which it was worst.

    The 95% interval is Bonett and Price's for paired shares, which adds one best and one worst,
    so that it has a width even where every answer agrees.
    """
    best, worst, shown = map(answers.count, (answers.best, answers.worst, answers.shown))
    centre = (best - worst) / (shown + 2)
    margin = Z_95 * np.sqrt(((best + worst + 2) / (shown + 2) - centre**2) / (shown + 2))
    return {"score": (best - worst) / shown, "low": centre - margin, "high": centre + margin}


def wins(answers: Answers) -> np.ndarray:
    """Winner and loser: the best beats every other item, and every other item beats the worst."""
    best, worst = (
        np.broadcast_to(each[:, None], answers.shown.shape)
        for each in (answers.best, answers.worst)
    )
    others = (answers.shown != best) & (best != worst)
    middle = others & (answers.shown != worst)
    winners = np.concatenate([best[others], answers.shown[middle]])
    return np.column_stack([winners, np.concatenate([answers.shown[others], worst[middle]])])


def bradley_terry(answers: Answers) -> dict[str, np.ndarray]:
    """Log strengths s, with P(i beats j) = sigmoid(s_i - s_j), fitted as a logistic regression.

    The score is tanh(s / 2): the chance of beating an average item, less that of losing to it.
    """
    from scipy.sparse import csr_array
    from sklearn.linear_model import LogisticRegression

    pairs = wins(answers).astype(np.int32)
    if len(pairs) < 2:
        raise InputError("Bradley-Terry needs at least two comparisons between different items.")
    # A regression needs both classes, so every second win is put as the other item's loss.
    signs = np.resize([1.0, -1.0], len(pairs))
    starts = np.arange(0, pairs.size + 1, 2, dtype=np.int32)
    rows = csr_array(
        (np.outer(signs, [1, -1]).ravel(), pairs.ravel(), starts), (len(pairs), len(answers.items))
    )
    model = LogisticRegression(C=PRIOR_VARIANCE, fit_intercept=False, solver="newton-cg", tol=1e-9)
    strength = model.fit(rows, signs).coef_[0]
    return {"score": np.tanh(strength / 2), "strength": strength}


METHODS = {"counting": counting, "bradley-terry": bradley_terry}
SCALES = ("signed", "unit")


def scores(answers: Answers, method: str = "counting", scale: str = "signed") -> pl.DataFrame:
    """item, score, the method's other columns, best, worst and count; highest first."""
    check_choice("method", method, METHODS)
    check_choice("scale", scale, SCALES)
    table = pl.DataFrame({"item": answers.items, **METHODS[method](answers)})
    scaled = pl.col("^(score|low|high)$").clip(-1, 1)
    return table.with_columns(
        scaled if scale == "signed" else (scaled + 1) / 2,
        best=answers.count(answers.best),
        worst=answers.count(answers.worst),
        count=answers.count(answers.shown),
    ).sort("score", descending=True, maintain_order=True)


def halves(tuples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Put half of each tuple's answers in one half. An odd one goes to a random half."""
    order = np.argsort(tuples + random.random(len(tuples)))
    first = np.empty(len(tuples), bool)
    first[order] = np.arange(len(tuples)) % 2
    return first ^ random.integers(2, size=tuples.max() + 1, dtype=bool)[tuples]


def split_half(answers: Answers, trials: int = 100, seed: int = 0) -> pl.DataFrame:
    """The mean correlation between the counting scores of two random halves, and its deviation.

    An item that is missing from one half sits that trial out. There is no Spearman-Brown
    correction, so the scores from all the answers are more reliable than this.
    """
    check_range("trials", trials, 1, 100_000)
    check_range("seed", seed, 0)
    random = np.random.default_rng(seed)
    parts = answers.best, answers.worst, answers.shown
    whole = np.array([answers.count(part) for part in parts])
    found = []
    for _ in range(trials):
        rows = np.flatnonzero(halves(answers.tuples, random))
        half = np.array([answers.count(part.take(rows, axis=0)) for part in parts])
        both = (half[2] > 0) & (half[2] < whole[2])
        if (size := int(both.sum())) >= 3:
            x, y = [(b - w) / n for b, w, n in (half[:, both], (whole - half)[:, both])]
            weights = np.ones((size, 1))
            found.append((pearson(x, y, weights)[0], spearman(x, y, weights)[0], size))
    schema = {"pearson": pl.Float64, "spearman": pl.Float64, "items": pl.Int64}
    correlations = pl.col("pearson", "spearman")
    return (pl.DataFrame(found, schema, orient="row").drop_nans()).select(
        correlations.mean(),
        correlations.std().name.suffix("_sd"),
        trials=pl.len().cast(pl.Int64),
        items=pl.col("items").min(),
    )
