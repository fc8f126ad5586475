"""The talk's tables: compositionality of compounds, and prototypes on phrase similarity."""

from typing import Any

import numpy as np
import polars as pl

from phrasespace.encoder import cosines
from phrasespace.evaluation.predictions import pair_scores
from phrasespace.idioms import methods
from phrasespace.loading import load
from phrasespace.reproduce.recipe import Inputs, Recipe, correlation, plot_columns

_HUMAN_FITS = {"add": 0.966, "mult": 0.965, "comb": 0.971, "word1": 0.767, "word2": 0.720}
_PHRASE_LEVEL = [
    ("ADD", "add", 0.686),
    ("MULT", "mult", 0.670),
    ("COMB", "comb", 0.682),
    ("WORD1", "word1", 0.669),
    ("WORD2", "word2", 0.515),
    ("a v1 + b v2", "weighted", 0.714),
    ("v1 v2", "multiply", 0.650),
    ("phrasespace's default", "default", None),
]
_STATIC = ("static", "static", 0.5173, 0.6104)
_SENSES = [
    _STATIC,
    ("top 5 clusters", "senses:5", 0.1171, 0.4150),
    ("top 10 clusters", "senses:10", 0.0663, 0.2655),
    ("guided, top 5 clusters", "guided:5", 0.2290, 0.4187),
    ("guided, top 10 clusters", "guided:10", 0.2710, 0.4140),
]
_DYNAMIC = [
    _STATIC,
    ("top 2%", "dynamic:2:backoff=0", 0.6261, 0.6552),
    ("top 5%", "dynamic:5:backoff=0", 0.6326, 0.6478),
    ("top 10%", "dynamic:10:backoff=0", 0.6402, 0.6515),
    ("top 20%", "dynamic:20:backoff=0", 0.6273, 0.6359),
    ("top 50%", "dynamic:50:backoff=0", 0.5948, 0.6340),
]
_RANDOM_DRAWS = 200


def _spearman(scores: np.ndarray, gold: pl.Series) -> dict[str, Any]:
    value = correlation("spearman", scores, gold.to_numpy())
    return {"spearman": value, "covered": int((~np.isnan(scores)).sum())}


def _random(metric: str, gold: pl.Series, seed: int) -> float:
    draws = np.random.default_rng(seed).random((_RANDOM_DRAWS, len(gold)))
    return float(np.mean([correlation(metric, draw, gold.to_numpy()) or 0 for draw in draws]))


def human_fits(inputs: Inputs) -> pl.DataFrame:
    rated = inputs.dataset("reddy")
    words, gold = rated.select("gold_1", "gold_2").to_numpy(), rated["gold"].to_numpy()
    folds = methods.Rated(rated["phrase"].to_list(), gold, np.arange(len(gold)), inputs.seed)
    rows = []
    for name, published in _HUMAN_FITS.items():
        fitted = methods.terms(name, words) @ methods.fit(name, words, gold)
        held_out = methods.constituent_scores(name, words, folds, words)
        ours = [correlation("spearman", scores, gold) for scores in (fitted, held_out)]
        rows.append((name.upper(), published, *ours))
    return pl.DataFrame(
        rows, ["function", "published", "all_rows", "cross_validated"], orient="row"
    )


def word_level(inputs: Inputs) -> pl.DataFrame:
    rated, space = inputs.dataset("reddy"), inputs.space
    phrases = rated["phrase"].to_list()
    scored, observed = space.idioms(phrases), space.observed(phrases)
    rows = []
    for slot, (word, published) in enumerate([("first", 0.616), ("second", 0.707)]):
        gold = rated[f"gold_{slot + 1}"]
        plain = cosines(observed, space.observed([phrase.split()[slot] for phrase in phrases]))
        rows.append(
            {
                "word": word,
                "published": published,
                "plain_cosine": correlation("spearman", plain, gold.to_numpy()),
                **_spearman(scored[f"literality_{slot + 1}"].to_numpy(), gold),
                "random": _random("spearman", gold, inputs.seed),
            }
        )
    return pl.DataFrame(rows)


def phrase_level(inputs: Inputs) -> pl.DataFrame:
    rated, rows = inputs.dataset("reddy"), []
    for label, method, published in _PHRASE_LEVEL:
        ratings = None if method in ("multiply", "default") else "reddy"
        scored = inputs.space.idioms(
            rated["phrase"], method=method, ratings=ratings, data=inputs.data, seed=inputs.seed
        )
        found = _spearman(scored["score"].to_numpy(), rated["gold"])
        rows.append({"model": label, "published": published, **found})
    chance = _random("spearman", rated["gold"], inputs.seed)
    rows.append({"model": "RAND", "published": 0.002, "spearman": chance, "covered": len(rated)})
    return pl.DataFrame(rows)


def _similarity(inputs: Inputs, recipes: list[tuple[str, str, float, float]]) -> pl.DataFrame:
    pairs, rows = inputs.dataset("ml-nn"), []
    for label, how, *published in recipes:
        row: dict[str, Any] = {"prototypes": label}
        how += f":seed={inputs.seed}" * how.startswith(("senses", "guided"))
        for op, figure in zip(("add", "multiply"), published, strict=True):
            scores = pair_scores(load(inputs.space, compose=f"{how}:{op}"), pairs, strict=True)
            found = _spearman(scores, pairs["gold"])
            row |= {f"published_{op}": figure, op: found["spearman"]}
        rows.append(row | {"covered": found["covered"]})
    return pl.DataFrame(rows)


def dynamic(inputs: Inputs) -> pl.DataFrame:
    pairs = inputs.dataset("ml-nn")
    own = cosines(*(inputs.space.observed(pairs[side]) for side in ("text_1", "text_2")))
    found = _spearman(own, pairs["gold"])
    row = {
        "prototypes": "the compound's own vector",
        "published_add": 0.4152,
        "add": found["spearman"],
    }
    last = pl.DataFrame([row | {"covered": found["covered"]}])
    return pl.concat([_similarity(inputs, _DYNAMIC), last], how="diagonal_relaxed")


def disco(inputs: Inputs) -> pl.DataFrame:
    rated, rows = inputs.dataset("disco"), []
    gold, metrics = rated["gold"], ("spearman", "kendall")
    for method, *published in [("dynamic", 0.35, 0.24), ("static", 0.33, 0.23)]:
        scores = inputs.space.idioms(rated["phrase"], method=method)["score"].to_numpy()
        ours = [correlation(metric, scores, gold.to_numpy()) for metric in metrics]
        rows.append((f"{method} prototypes", *published, *ours, int((~np.isnan(scores)).sum())))
    rows.append(("next best in the shared task", 0.33, 0.23, None, None, 0))
    rows.append(
        ("random", 0.02, 0.02, *(_random(m, gold, inputs.seed) for m in metrics), len(gold))
    )
    names = ["model", *(f"published_{metric}" for metric in metrics), *metrics, "covered"]
    return pl.DataFrame(rows, names, orient="row")


_CORPUS = "The talk uses ukWaC, 2 billion parsed words; ours is the space named."
_PROTOTYPES = (
    f"{_CORPUS} Both correlate with mean ratings. The talk compares sparse vectors; ours are "
    "weighted as the space is, and reduced by its SVD."
)

RECIPES = {
    "talk-human-fits": Recipe(
        "A compound's human score from those of its words, Spearman",
        "The data are the same. The talk's figures are probably cross-validated, on folds that it "
        "does not give; ours are on all 90 rows, and on three folds.",
        human_fits,
        plot_columns,
    ),
    "talk-words": Recipe(
        "Each word's literality against human scores, Spearman",
        f"{_CORPUS} plain_cosine is the talk's sim(word, compound), and spearman is for the "
        "literality that `idioms` reports.",
        word_level,
        plot_columns,
    ),
    "talk-phrases": Recipe(
        "Compositionality of the 90 compounds, Spearman",
        f"{_CORPUS} Weights are fitted on three folds. The constituent models use the literality "
        "that `idioms` reports. RAND is the mean of many draws.",
        phrase_level,
        plot_columns,
    ),
    "talk-senses": Recipe(
        "Static prototypes and induced senses on Mitchell and Lapata's noun pairs, Spearman",
        f"{_PROTOTYPES} The talk only cites its sense induction, so ours follows that in outline.",
        lambda inputs: _similarity(inputs, _SENSES),
        plot_columns,
    ),
    "talk-dynamic": Recipe(
        "Dynamic prototypes on Mitchell and Lapata's noun pairs, Spearman",
        f"{_PROTOTYPES} As in the talk, no usual vector is mixed in (backoff=0).",
        dynamic,
        plot_columns,
    ),
    "talk-disco": Recipe(
        "Prototypes on DiSCo 2011",
        f"{_CORPUS} DiSCo's file is read as any table of rated phrases.",
        disco,
        plot_columns,
    ),
}
