"""Commands that learn and apply phrase sentiment."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import phrasespace
from phrasespace.cli.common import Data, Encoding, Format, Seed, Top, Workers, app, say, show
from phrasespace.errors import InputError, counted
from phrasespace.files import read_list

commands = typer.Typer(no_args_is_help=True, help="Learn from scored phrases, and score others.")
app.add_typer(commands, name="sentiment")

METHODS = (
    "default, gmsm, grad-gmsm (each also with -identity), ordinal-random, ordinal-bow, mrnn, "
    "svr[:FEATURE+...], bag-of-words, pos-rule, most-polar, last-word or constant."
)
File = Annotated[
    str, Argument(help="A table of phrase and score, SST trees, SCL, or MPQA's folder.")
]
Vectors = Annotated[str | None, Option(metavar="MODEL", help="Word vectors, for unseen words.")]
Size = Annotated[int | None, Option(help="The size of the matrices.")]
Iterations = Annotated[int | None, Option("--iterations", "--epochs", help="Passes over the rows.")]
Rate = Annotated[float | None, Option(help="The step size.")]
Penalty = Annotated[float | None, Option(help="L2 weight, for the published methods.")]
Noise = Annotated[float | None, Option(help="Their start's deviation; 0.1 if 0.01 is a variance.")]
Parse = Annotated[str | None, Option(metavar="MODEL", help="A spaCy pipeline, for tags.")]


@commands.command()
def fit(
    file: File,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The folder to write.")],
    method: Annotated[str, Option(help=METHODS)] = "default",
    vectors: Vectors = None,
    size: Size = None,
    iterations: Iterations = None,
    learning_rate: Rate = None,
    penalty: Penalty = None,
    noise: Noise = None,
    parse: Parse = None,
    data: Data = None,
    encoding: Encoding = "utf-8",
    seed: Seed = 0,
    workers: Workers = None,
) -> None:
    """Learn to score phrases."""
    options = {name: value for name, value in locals().items() if name not in ("file", "output")}
    model = phrasespace.fit_sentiment(file, output, progress=True, **options)
    words, rows = counted(len(model.words), "word"), counted(model.settings["rows"], "row")
    say(f"Wrote {output}: {words}, from {rows}.")


@commands.command()
def score(
    model: Annotated[Path, Argument(help="A folder that `sentiment fit` made.")],
    texts: Annotated[list[str] | None, Argument(metavar="[TEXT...]", help="Phrases.")] = None,
    phrases: Annotated[Path | None, Option(metavar="FILE", help="One phrase a line.")] = None,
    explain: Annotated[bool, Option("--explain", help="Show the score word by word.")] = False,
    encoding: Encoding = "utf-8",
    top: Top = None,
    format: Format = "table",
) -> None:
    """Score phrases."""
    from phrasespace.loading import load_sentiment

    if bool(texts) == bool(phrases):
        raise InputError("Give phrases to score, or else --phrases FILE.")
    scorer, given = load_sentiment(model), read_list(phrases, encoding) if phrases else texts or []
    show(scorer.explain(given) if explain else scorer.score(given), format, top)


@commands.command()
def cross_validate(
    file: File,
    method: Annotated[list[str] | None, Option(help=f"Repeatable: {METHODS}")] = None,
    folds: Annotated[int, Option(help="How many folds.")] = 10,
    test_words: Annotated[
        bool, Option("--test-words", help="Test single words too; by default they only train.")
    ] = False,
    vectors: Vectors = None,
    size: Size = None,
    iterations: Iterations = None,
    learning_rate: Rate = None,
    penalty: Penalty = None,
    noise: Noise = None,
    parse: Parse = None,
    data: Data = None,
    encoding: Encoding = "utf-8",
    seed: Seed = 0,
    workers: Workers = None,
    top: Top = None,
    format: Format = "table",
) -> None:
    """Measure methods on held-out phrases, beside simple controls."""
    options = {n: v for n, v in locals().items() if n not in ("file", "method", "top", "format")}
    show(
        phrasespace.cross_validate_sentiment(file, method or "default", progress=True, **options),
        format,
        top,
    )
