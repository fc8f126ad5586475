"""The baselines of Kiritchenko and Mohammad (2016): rules on word scores, and RBF-SVR."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from phrasespace.corpus.tags import UNIVERSAL
from phrasespace.errors import InputError
from phrasespace.ragged import Ragged
from phrasespace.sentiment.data import Phrases
from phrasespace.sentiment.model import SentimentModel, Training

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SVR_FEATURES = ("pos", "score", "uni", "conc", "ave", "max")
MOST_SVR_ROWS = 12_000
# Features by position are for the last few words of a phrase.
_SLOTS = 4


def _tag_numbers(phrases: Phrases, method: str) -> np.ndarray:
    if phrases.tags is None:
        raise InputError(f"{method} needs tags: a tags column, as SCL-OPP has, or --parse MODEL.")
    return np.array([UNIVERSAL.index(tag) for tag in phrases.tags])


class Rule(SentimentModel):
    """The score of one of the phrase's words, among those that were scored alone in training."""

    def prepare(self, words: pl.Series) -> tuple[np.ndarray, Any]:
        if self.settings["rule"] == "constant":
            return np.zeros(len(words), np.int64), None
        return super().prepare(words)

    def predict(self, texts: Ragged, table: Any) -> np.ndarray:
        rule, result = self.settings["rule"], np.full(len(texts), self.settings["constant"])
        if rule == "constant":
            return result
        scores = self.arrays["scores"][texts.values]
        place = np.arange(len(scores), dtype=float)
        rank = place if rule == "last-word" else np.abs(scores - self.settings["neutral"])
        priority = np.zeros(len(scores))
        if rule == "pos-rule":  # The last adjective, else the last verb, else the most polar word.
            tags = self.arrays["tags"][texts.values]
            priority = 2 * (tags == UNIVERSAL.index("ADJ")) + (tags == UNIVERSAL.index("VERB"))
            rank = np.where(priority, place, rank)
        order = np.lexsort((rank, priority, texts.rows))
        result[texts.sizes > 0] = scores[order[texts.offsets[1:][texts.sizes > 0] - 1]]
        return result


def fit_rule(phrases: Phrases, training: Training, *, rule: str) -> Rule:
    """The constant is the median, which has the least absolute error."""
    scored = np.flatnonzero(~np.isnan(phrases.lexicon))
    arrays = {"scores": phrases.lexicon[scored]}
    if rule != "constant" and len(scored) == 0:
        raise InputError(f"{rule} needs rows that score single words, and there are none.")
    if rule == "pos-rule":
        arrays["tags"] = _tag_numbers(phrases, rule)[scored]
    return Rule(
        phrases.words.gather(scored),
        arrays,
        {"rule": rule, "constant": float(np.median(phrases.gold))},
    )


class SupportVectors(SentimentModel):
    """Support-vector regression with an RBF kernel, on a choice of features.

    By position: the words' tags (pos), scores (score) and vectors (conc). For the whole phrase:
    which words it has (uni), and their mean (ave) and highest (max) vector.
    """

    def prepare(self, words: pl.Series) -> tuple[np.ndarray, Any]:
        rows = self.alphabet.find(words)
        vectors = self.vectors.of_words(words) if self.vectors else np.zeros((len(words), 0))
        return np.where((rows >= 0) | vectors.any(axis=1), np.arange(len(words)), -1), (
            rows,
            vectors,
        )

    def features(self, texts: Ragged, table: Any) -> "csr_array":
        from scipy import sparse

        rows, vectors = table
        trained = sparse.csr_array(
            (rows >= 0, (np.arange(len(rows)), np.maximum(rows, 0))),
            (len(rows), len(self.words)),
            float,
        )
        has = sparse.csr_array(
            (np.ones(len(texts.values)), (texts.rows, texts.values)), (len(texts), len(rows))
        )
        from_end = texts.offsets[1:][texts.rows] - 1 - np.arange(len(texts.values))
        slots = [
            sparse.csr_array((from_end == slot, (texts.rows, texts.values)), has.shape, float)
            for slot in range(_SLOTS)
        ]
        parts: list[Any] = []
        for name in self.settings["features"]:
            if name in ("pos", "score"):
                parts += [slot @ (trained @ self.arrays[name]) for slot in slots]
            elif name == "conc":
                parts += [slot @ vectors for slot in slots]
            elif name == "uni":
                parts.append((has @ trained).sign())
            elif name == "ave":
                parts.append(has @ vectors / np.maximum(texts.sizes, 1)[:, None])
            else:
                highest = np.full((len(texts), vectors.shape[1]), -1.0)
                np.maximum.at(highest, texts.rows, vectors[texts.values])
                parts.append(highest)
        return sparse.hstack([sparse.csr_array(part) for part in parts], "csr")

    def predict(self, texts: Ragged, table: Any) -> np.ndarray:
        from scipy.sparse import csr_array
        from sklearn.metrics.pairwise import rbf_kernel

        arrays, features = self.arrays, self.features(texts, table)
        weights = arrays["weights"]
        if len(weights) == 0:
            return np.full(len(texts), self.settings["offset"])
        support = csr_array(
            (arrays["data"], arrays["indices"], arrays["indptr"]),
            (len(weights), features.shape[1]),
            copy=True,
        )
        kernels = (
            rbf_kernel(features[at : at + 1000], support, self.settings["gamma"])
            for at in range(0, len(texts), 1000)
        )
        return np.concatenate([kernel @ weights for kernel in kernels]) + self.settings["offset"]


def fit_svr(
    phrases: Phrases, training: Training, *, features: list[str] | None = None
) -> SupportVectors:
    """Without a list, every feature of the best published set that the data allow."""
    from sklearn.metrics.pairwise import rbf_kernel
    from sklearn.svm import SVR

    if len(phrases) > MOST_SVR_ROWS:
        raise InputError(
            f"svr takes up to {MOST_SVR_ROWS:,} rows, as its time grows with their square."
        )
    if features is None:
        features = (
            ["pos"] * (phrases.tags is not None)
            + ["score", "uni"]
            + ["conc"] * bool(training.vectors)
        )
    embedded = bool({"conc", "ave", "max"} & set(features))
    if embedded and training.vectors is None:
        raise InputError(
            "svr's features conc, ave and max need word vectors. Give --vectors MODEL."
        )
    spread = float(phrases.gold.std()) or 1.0
    arrays = {"score": np.nan_to_num((phrases.lexicon - phrases.gold.mean()) / spread)[:, None]}
    if "pos" in features:
        arrays["pos"] = np.eye(len(UNIVERSAL))[_tag_numbers(phrases, "svr's feature pos")]
    model = SupportVectors(
        phrases.words, arrays, {"features": features}, training.vectors if embedded else None
    )
    table = model.features(phrases.texts, model.prepare(phrases.words)[1])
    variance = (table.multiply(table).mean(axis=0) - table.mean(axis=0) ** 2).sum()
    gamma = float(0.25 / max(variance, 1e-9))
    found = SVR(kernel="precomputed", C=3 * spread, epsilon=0.2 * spread).fit(
        rbf_kernel(table, gamma=gamma), phrases.gold
    )
    support = table[found.support_]
    arrays |= {
        "weights": found.dual_coef_[0],
        "data": support.data,
        "indices": support.indices,
        "indptr": support.indptr,
    }
    model.settings |= {"gamma": gamma, "offset": float(found.intercept_[0])}
    return model
