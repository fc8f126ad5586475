"""The options and printing that commands share. Nothing heavy is imported until a command runs."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from phrasespace import __version__

if TYPE_CHECKING:
    import polars as pl

    from phrasespace.space import Space

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

SCREEN_ROWS = 50
COMPOSE_HELP = (
    "add, weighted:ALPHA, multiply, tensor, convolution, dilation:FACTOR, head, modifier, "
    "kintsch:M:K, sif:A; on a space, static, dynamic:PERCENT, senses:N or guided:N, each with "
    ":add or :multiply; with tags, dual-space; with trees, clark-pulman, relational or grammar:N; "
    "fitted now: full-additive, quadratic, lexical, feedforward, rnn or shared-tensor:RANK."
)

SpacePath = Annotated[Path, Argument(metavar="SPACE", help="A folder that `build` made.")]
Top = Annotated[
    int | None,
    Option(min=0, help=f"Keep the first N rows; 0 keeps all. A long list shows {SCREEN_ROWS}."),
]
Format = Annotated[
    Literal["table", "csv", "tsv", "json"],
    Option(case_sensitive=False, help="table, csv, tsv or json."),
]
Account = Annotated[Literal["table", "json"], Option(case_sensitive=False, help="table or json.")]
Encoding = Annotated[str, Option(help="The encoding of the text files that are read.")]
Data = Annotated[
    Path | None,
    Option(metavar="DIR", help="The rated sets. Default: $PHRASESPACE_DATA or ~/phrasespace-data."),
]
Seed = Annotated[int, Option(help="The seed of every random choice.")]
Workers = Annotated[int | None, Option(help="Threads; -1 for every core. Default: up to 8.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"phrasespace {__version__}")
        raise typer.Exit


@app.callback()
def _phrasespace(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find the idioms in a corpus, see how its words combine, and encode any phrase."""


def open_space(path: Path) -> "Space":
    from phrasespace.loading import load_space

    return load_space(path)


def say(message: str) -> None:
    print(message, file=sys.stderr)


def show(table: "pl.DataFrame", format: str = "table", top: int | None = None) -> None:
    from phrasespace.output import write_table

    write_table(table[: top or None], sys.stdout, format)


def show_list(query: Callable[[int | None], "pl.DataFrame"], format: str, top: int | None) -> None:
    """Print a list that may be very long: a screenful for a person, and all of it for a program."""
    to_screen = top is None and format == "table"
    table = query(SCREEN_ROWS + 1 if to_screen else top or None)
    show(table, format, SCREEN_ROWS if to_screen else None)
    if to_screen and len(table) > SCREEN_ROWS:
        say(f"These are the first {SCREEN_ROWS} rows. --top N shows more, and --top 0 all.")
    elif table.is_empty():
        say("Nothing matches.")
