"""Commands on weighted automata, which are kept in OpenFst's text format."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from phrasespace.cli.common import Encoding, Format, Top, app, say, show
from phrasespace.errors import counted

commands = typer.Typer(no_args_is_help=True, help="Learn, apply and draw weighted automata.")
app.add_typer(commands, name="automaton")

File = Annotated[Path, Argument(metavar="FST", help="An acceptor in OpenFst's text format.")]
Semiring = Annotated[
    str, Option(help="real: weights as they are; log: OpenFst's own -log weights.")
]
Splitting = Annotated[str, Option(help="Symbols are parted by spaces, or are characters.")]


@commands.command()
def learn(
    table: Annotated[Path, Argument(help="Strings and their scores. <eps> is the empty string.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FST", help="The file to write.")],
    states: Annotated[int | None, Option(help="Default: as many as the scores show.")] = None,
    splitting: Splitting = "spaces",
    encoding: Encoding = "utf-8",
) -> None:
    """Learn an automaton with real weights from scored strings, by the spectral method."""
    from phrasespace.matrices.automata import EPSILON, WeightedAutomaton
    from phrasespace.matrices.spectral import learn_automaton
    from phrasespace.sentiment.data import read_scored

    rows = read_scored(table, encoding=encoding).select("phrase", "gold").rows()
    scored = [("" if text == EPSILON else text, score) for text, score in rows]
    model = learn_automaton(scored, states=states, splitting=splitting)
    WeightedAutomaton.of(model).save(output, semiring="real")
    say(f"Wrote {output}: {counted(model.size, 'state')}. Read it with --semiring real.")


@commands.command()
def score(
    file: File,
    strings: Annotated[list[str], Argument(metavar="STRING...", help="Sequences of symbols.")],
    semiring: Semiring,
    splitting: Splitting = "spaces",
    top: Top = None,
    format: Format = "table",
) -> None:
    """Give each string's weight: the sum over its paths."""
    import polars as pl

    from phrasespace.matrices.automata import read_openfst

    model = read_openfst(file, semiring=semiring).to_model(splitting=splitting)
    show(pl.DataFrame({"string": strings, "score": model.scalar(strings)}), format, top)


@commands.command()
def draw(file: File, semiring: Semiring) -> None:
    """Print a drawing for Graphviz: pipe it to `dot -Tsvg`."""
    from phrasespace.matrices.automata import read_openfst

    print(read_openfst(file, semiring=semiring).to_dot(), end="")
