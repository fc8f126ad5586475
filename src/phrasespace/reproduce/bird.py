"""The thesis's chapter 4: BiRD, and composition functions on it."""

import numpy as np
import polars as pl

from phrasespace.evaluation.predictions import pair_scores
from phrasespace.loading import load
from phrasespace.reproduce.recipe import Inputs, Recipe, correlation, on_common_items, plot_columns

_SOURCES = pl.DataFrame(
    [
        ("Wikipedia_transposed", 0.669, 0.118),
        ("WordNet_synonym", 0.640, 0.194),
        ("WordNet_is-a", 0.550, 0.177),
        ("WordNet_part-whole", 0.453, 0.193),
        ("PhraseTable_co-aligned", 0.463, 0.189),
    ],
    ["source", "published_mean", "published_deviation"],
    orient="row",
)

_METHODS = pl.DataFrame(
    [
        ("head only", "head", 0.487, 0.342, 0.403, 0.339),
        ("modifier only", "modifier", 0.460, 0.438, 0.495, 0.425),
        ("addition", "add", 0.603, 0.564, 0.601, 0.582),
        ("multiplication", "multiply", 0.203, 0.182, 0.328, 0.244),
        ("tensor product", "convolution", 0.380, 0.374, 0.382, 0.451),
        ("dilation", "dilation", 0.589, 0.523, 0.569, 0.496),
    ],
    ["method", "compose", *(f"published_{n}" for n in ("elmo", "glove", "fasttext", "counts"))],
    orient="row",
)


def by_source(inputs: Inputs) -> pl.DataFrame:
    gold = pl.col("gold")
    sources = inputs.dataset("bird").group_by(source="subset")
    ours = sources.agg(pairs=pl.len(), mean=gold.mean(), deviation=gold.std())
    table = _SOURCES.join(ours, "source", "left", maintain_order="left")
    return table.select(
        "source", "pairs", "published_mean", "mean", "published_deviation", "deviation"
    )


def _pearsons(inputs: Inputs, compositions: list[str]) -> pl.DataFrame:
    """A column for each model and a row for each composition, on the pairs that all know."""
    bird = inputs.dataset("bird")
    scores = on_common_items(
        pair_scores(load(model, compose=how), bird, strict=True)
        for model in inputs.models.values()
        for how in compositions
    )
    values = [correlation("pearson", each, bird["gold"].to_numpy()) for each in scores]
    columns = {
        name: pl.Series(values[number * len(compositions) :][: len(compositions)], dtype=pl.Float64)
        for number, name in enumerate(inputs.models)
    }
    return pl.DataFrame(columns).with_columns(pairs=int((~np.isnan(scores[0])).sum()))


def by_method(inputs: Inputs) -> pl.DataFrame:
    return _METHODS.drop("compose").hstack(_pearsons(inputs, _METHODS["compose"].to_list()))


def by_weight(inputs: Inputs) -> pl.DataFrame:
    alphas = [step / 10 for step in range(11)]
    # The figure has no numbers. The text gives the peak, and Table 4.4 three of fastText's points.
    fasttext = _METHODS["published_fasttext"]
    known = {0.0: fasttext[0], 0.5: fasttext[2], 1.0: fasttext[1]}
    table = pl.DataFrame({"alpha": alphas, "published_fasttext": [known.get(a) for a in alphas]})
    return table.hstack(_pearsons(inputs, [f"weighted:{alpha}" for alpha in alphas]))


_VECTORS = (
    "The thesis uses pretrained ELMo, GloVe and fastText, and a count model of 50 billion words, "
    "on the 3,159 pairs whose words all four know. Ours are the models named, on the pairs whose "
    "words all of those know. A space's vectors are centred and of unit length."
)

RECIPES = {
    "table-4.3": Recipe(
        "BiRD's relatedness by the source of a pair",
        "The data are the same: the published BiRD file.",
        by_source,
        plot_columns,
    ),
    "table-4.4": Recipe(
        "Composition functions on BiRD, Pearson",
        f'{_VECTORS} Its "tensor product" is circular convolution.',
        by_method,
        plot_columns,
    ),
    "figure-4.7": Recipe(
        "The modifier's weight in weighted addition, on BiRD",
        f"{_VECTORS} The published curve peaks at 0.7 and 0.8; its values are printed only where "
        "Table 4.4 repeats them.",
        by_weight,
        plot_columns,
    ),
}
