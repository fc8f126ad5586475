"""Commands that turn items into tuples, and answers into scores."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from phrasespace.cli.common import Account, Encoding, Format, Seed, Top, app, show
from phrasespace.cli.studies import Plot
from phrasespace.errors import InputError

if TYPE_CHECKING:
    import polars as pl

bws = typer.Typer(no_args_is_help=True, help="Make a rated set by best-worst scaling.")
ratings = typer.Typer(no_args_is_help=True, help="Make a rated set with literality scales, 0 to 5.")
app.add_typer(bws, name="bws")
app.add_typer(ratings, name="ratings")

Answers = Annotated[Path, Argument(help="A table of answers, or a study's .sqlite file.")]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Save as .csv, .tsv or .json.")
]
Items = Annotated[
    Path | None, Option(metavar="FILE", help="The items, with their texts and sources.")
]
Column = Annotated[str | None, Option(metavar="COLUMN", help="The column with this choice.")]
SkipBad = Annotated[bool, Option("--skip-bad", help="Leave out faulty rows, and name them.")]
Trials = Annotated[int, Option(help="How many random splits to average.")]


def deliver(table: "pl.DataFrame", output: Path | None, format: str, top: int | None) -> None:
    from phrasespace.output import save_table

    if output is None:
        show(table, format, top)
    else:
        save_table(table[: top or None], output)


def _given(answers: Path | None, items: Path | None = None) -> tuple[Any, Any]:
    """A study's file stands for the answers that count, and for its items."""
    from phrasespace.annotation.store import is_store

    if answers is None or not is_store(answers):
        return answers, items
    from phrasespace.annotation.opening import open_study
    from phrasespace.annotation.results import Results

    with open_study(answers) as study:
        if (counted := Results(study).answers).is_empty():
            raise InputError(f"{answers} has no answer that counts yet.")
        return counted, items or study.items


@bws.command()
def tuples(
    items: Annotated[Path, Argument(help="One item a line, or a table of phrases or pairs.")],
    size: Annotated[int, Option(help="Items in a tuple.")] = 4,
    factor: Annotated[float, Option(help="Tuples for each item.")] = 2,
    seed: Seed = 0,
    output: Output = None,
    encoding: Encoding = "utf-8",
    top: Top = None,
    format: Format = "table",
) -> None:
    """Make distinct tuples that show every item, and every pair of items, evenly."""
    from phrasespace.annotation import bws

    table = bws.tuples(items, size=size, factor=factor, seed=seed, encoding=encoding)
    deliver(table, output, format, top)


@bws.command()
def score(
    answers: Answers,
    method: Annotated[str, Option(help="counting or bradley-terry.")] = "counting",
    scale: Annotated[str, Option(help="signed for -1 to 1, or unit for 0 to 1.")] = "signed",
    items: Items = None,
    best: Column = None,
    worst: Column = None,
    skip_bad: SkipBad = False,
    output: Output = None,
    encoding: Encoding = "utf-8",
    top: Top = None,
    format: Format = "table",
) -> None:
    """Score each item, highest first, and say what was odd about the answers."""
    from phrasespace.annotation import bws

    source, listed = _given(answers, items)
    reading = {"best": best, "worst": worst, "skip_bad": skip_bad, "encoding": encoding}
    table = bws.score(source, method=method, scale=scale, items=listed, **reading)
    deliver(table, output, format, top)


@bws.command()
def reliability(
    answers: Answers,
    trials: Trials = 100,
    seed: Seed = 0,
    best: Column = None,
    worst: Column = None,
    skip_bad: SkipBad = False,
    encoding: Encoding = "utf-8",
    top: Top = None,
    format: Format = "table",
) -> None:
    """Correlate the scores from random halves of the answers."""
    from phrasespace.annotation import bws

    reading = {"best": best, "worst": worst, "skip_bad": skip_bad, "encoding": encoding}
    show(bws.reliability(_given(answers)[0], trials=trials, seed=seed, **reading), format, top)


@bws.command()
def report(
    answers: Annotated[Path | None, Argument(help="Without it, --items must have scores.")] = None,
    items: Items = None,
    plot: Plot = None,
    trials: Trials = 100,
    seed: Seed = 0,
    best: Column = None,
    worst: Column = None,
    skip_bad: SkipBad = False,
    encoding: Encoding = "utf-8",
    format: Account = "table",
) -> None:
    """Count the items by source, and the answers; and plot the scores by source."""
    from phrasespace.annotation import bws

    source, listed = _given(answers, items)
    reading = {"best": best, "worst": worst, "skip_bad": skip_bad, "encoding": encoding}
    account = bws.report(source, items=listed, plot=plot, trials=trials, seed=seed, **reading)
    print(json.dumps(account.to_dict(), ensure_ascii=False) if format == "json" else account)


@ratings.command("score")
def score_ratings(
    answers: Answers,
    table: Annotated[
        Literal["scores", "raters", "agreement"], Option(help="scores, raters or agreement.")
    ] = "scores",
    min_agreement: Annotated[
        float, Option(help="Drop raters whose Spearman with the rest is lower; -1 keeps all.")
    ] = 0.5,
    max_deviation: Annotated[
        float | None, Option(help="Also drop ratings further than this from their mean.")
    ] = None,
    highest: Annotated[float, Option(help="The top of the scale.")] = 5,
    items: Items = None,
    output: Output = None,
    encoding: Encoding = "utf-8",
    top: Top = None,
    format: Format = "table",
) -> None:
    """Drop the raters who disagree with the rest; give means, deviations and agreement."""
    from phrasespace.annotation.ratings import aggregate

    source, listed = _given(answers, items)
    tables = aggregate(
        source,
        min_agreement=min_agreement,
        max_deviation=max_deviation,
        highest=highest,
        items=listed,
        encoding=encoding,
    )
    deliver(getattr(tables, table), output, format, top)


@bws.command()
@ratings.command()
def export(
    store: Annotated[Path, Argument(help="A study's .sqlite file. It may be running.")],
    table: Annotated[str, Option(help="scores, answers, all-answers or annotators.")] = "scores",
    output: Output = None,
    top: Top = None,
    format: Format = "table",
) -> None:
    """Give a study's rated set, its answers or its annotators."""
    from phrasespace.annotation.opening import open_study
    from phrasespace.annotation.results import Results

    with open_study(store) as study:
        deliver(Results(study).export(table), output, format, top)
