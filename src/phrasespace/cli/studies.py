"""Commands that measure models against human ratings."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import phrasespace
from phrasespace.cli.common import COMPOSE_HELP, Data, Encoding, Format, Seed, Top, app, say, show

Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw it: .png, .svg, .pdf or .html.")]

datasets = typer.Typer(no_args_is_help=True, help="List or download the rated sets.")
app.add_typer(datasets, name="datasets")


@app.command()
def evaluate(
    models: Annotated[list[str], Argument(metavar="MODEL...", help="Spaces, models or files.")],
    on: Annotated[
        list[str] | None, Option(metavar="SET,...", help="Names, your own files, or intrinsic.")
    ] = None,
    data: Data = None,
    compose: Annotated[list[str] | None, Option(metavar="NAME,...", help=COMPOSE_HELP)] = None,
    missing: Annotated[str, Option(help="Items without a score: skip, strict or fill.")] = "skip",
    space: Annotated[Path | None, Option(help="Take phrase frequencies from this space.")] = None,
    resamples: Annotated[int, Option(help="Bootstrap resamples; 0 for no interval.")] = 1000,
    seed: Seed = 0,
    predictions: Annotated[
        Path | None, Option(metavar="FILE", help="Save each item's: .csv, .tsv or .json.")
    ] = None,
    plot: Plot = None,
    encoding: Encoding = "utf-8",
    top: Top = None,
    format: Format = "table",
) -> None:
    """Score models on rated sets, side by side; by default, on every set that is present."""
    results = phrasespace.evaluate(
        models,
        on or "all",
        data=data,
        compose=compose or (),
        missing=missing,
        space=space,
        resamples=resamples,
        seed=seed,
        encoding=encoding,
        predictions=predictions,
        plot=plot,
        progress=True,
    )
    show(results, format, top)


@app.command()
def reproduce(
    table: Annotated[str | None, Argument(help="A recipe. Without one, they are listed.")] = None,
    space: Annotated[Path | None, Option(help="The space to measure.")] = None,
    model: Annotated[list[str] | None, Option(help="Another model to measure; repeatable.")] = None,
    data: Data = None,
    seed: Seed = 0,
    largest: Annotated[int, Option(help="Leave out the rows for larger matrices.")] = 300,
    size: Annotated[int | None, Option("--size", "--words", help="Train on so many words.")] = None,
    plot: Plot = None,
    top: Top = None,
    format: Format = "table",
) -> None:
    """Print a table of the thesis or the talk, with our figures beside the published ones."""
    from phrasespace.reproduce import recipe, recipes, run

    if table in (None, "list"):
        show(recipes(), format, top)
        return
    assert table is not None
    results = run(
        table,
        space=space,
        models=model or (),
        data=data,
        seed=seed,
        largest=largest,
        size=size,
        plot=plot,
        progress=True,
    )
    note = print if format == "table" else say
    note(f"{recipe(table).title}\n")
    show(results, format, top)
    note(f"\n{recipe(table).differences}")


@datasets.command("list")
def list_sets(data: Data = None, top: Top = None, format: Format = "table") -> None:
    """Show the known sets, and which are present."""
    from phrasespace.evaluation.datasets import data_folder
    from phrasespace.evaluation.fetching import list_datasets

    show(list_datasets(data), format, top)
    say(f"The files belong under {data_folder(data)}.")


@datasets.command()
def fetch(
    names: Annotated[list[str] | None, Argument(metavar="[SET...]", help="Default: all.")] = None,
    data: Data = None,
    mirror: Annotated[str | None, Option(metavar="URL", help="Download from here.")] = None,
    format: Format = "table",
) -> None:
    """Download sets from their authors, and verify their checksums."""
    from phrasespace.evaluation.fetching import fetch_datasets

    table = fetch_datasets(
        [n for name in names or () for n in name.split(",")], data, mirror=mirror
    )
    show(table, format)
    raise typer.Exit(int("failed" in table["status"]))
