"""The results tables of the two sources, with the published figure beside ours."""

import re
from collections.abc import Iterable
from typing import Any

import polars as pl

from phrasespace.errors import check_choice, check_range
from phrasespace.files import PathLike, several
from phrasespace.render import plots
from phrasespace.reproduce import bird, compounds, sentiment, talk, word_matrices
from phrasespace.reproduce.recipe import Inputs, Recipe
from phrasespace.space import Space

RECIPES: dict[str, Recipe] = (
    sentiment.RECIPES | compounds.RECIPES | bird.RECIPES | word_matrices.RECIPES | talk.RECIPES
)


def recipes() -> pl.DataFrame:
    """Each recipe's name and title."""
    return pl.DataFrame({"recipe": name, "title": each.title} for name, each in RECIPES.items())


def recipe(name: str) -> Recipe:
    """A recipe by its name. "4.3" and "Table 4.3" both find table-4.3."""

    def plain(text: str) -> str:
        return re.sub(r"thesis|table|ure|[^a-z\d]", "", text.lower())

    wanted = plain(name), f"fig{plain(name)}"
    name = next((key for each in wanted for key in RECIPES if plain(key) == each), name)
    check_choice("recipe", name, RECIPES)
    return RECIPES[name]


def run(
    name: str,
    *,
    space: PathLike | Space | None = None,
    models: Iterable[Any] = (),
    data: PathLike | None = None,
    seed: int = 0,
    largest: int = 300,
    size: int | None = None,
    plot: PathLike | None = None,
    progress: bool = False,
) -> pl.DataFrame:
    """One table. `recipe(name).differences` says how its data differ from the source's."""
    chosen = recipe(name)
    check_range("seed", seed, 0)
    check_range("largest", largest, 5)
    check_range("size", size, 10_000)
    if plot:
        plots.check_file(plot)
    table = chosen.run(Inputs(space, several(models), data, seed, largest, progress, size))
    if plot:
        plots.save(chosen.plot(table, chosen.title), plot)
    return table
