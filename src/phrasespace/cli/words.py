"""Commands about one word: its sketch, thesaurus entry and senses; and a grammar's roles."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import phrasespace
from phrasespace.cli.common import Format, Seed, SpacePath, Top, app, open_space, show, show_list

if TYPE_CHECKING:
    import polars as pl

_ON_SCREEN = 8
Word = Annotated[str, Argument(help="One word, in any of its forms.")]


@app.command()
def sketch(
    space: SpacePath,
    word: Word,
    versus: Annotated[
        str | None, Option(metavar="WORD", help="Show the difference from this word's sketch.")
    ] = None,
    lines: Annotated[
        str | None, Option(metavar="COLLOCATE", help="Show the lines behind this collocate.")
    ] = None,
    relation: Annotated[str | None, Option(help="Keep one relation, by its name.")] = None,
    min_count: Annotated[int, Option(help="Keep collocates seen this often.")] = 1,
    per_relation: Annotated[
        int | None, Option(help=f"Collocates in each relation; {_ON_SCREEN} in a table.")
    ] = None,
    top: Top = None,
    format: Format = "table",
) -> None:
    """List a word's collocates by grammatical relation, with logDice."""
    if per_relation is None and format == "table" and relation is None and top != 0:
        per_relation = _ON_SCREEN

    def query(rows: int | None) -> "pl.DataFrame":
        if lines is not None:
            return open_space(space).concordance(word, collocate=lines, relation=relation, top=rows)
        return open_space(space).sketch(
            word,
            versus=versus,
            relation=relation,
            min_count=min_count,
            per_relation=per_relation,
            top=rows,
        )

    show_list(query, format, top)


@app.command()
def thesaurus(
    space: SpacePath,
    word: Word,
    top: Annotated[int, Option(min=0, help="How many words; 0 for all.")] = 20,
    format: Format = "table",
) -> None:
    """List the words whose sketches are most like a word's."""
    show_list(lambda rows: open_space(space).thesaurus(word, top=rows), format, top)


@app.command()
def senses(
    space: SpacePath,
    word: Word,
    beside: Annotated[
        str | None, Option(metavar="WORD", help="Show the exemplars chosen beside this word.")
    ] = None,
    clusters: Annotated[int, Option(help="The most senses to show.")] = 5,
    examples: Annotated[int, Option(help="Lines for each sense.")] = 3,
    percent: Annotated[float, Option(help="The share of exemplars that --beside takes.")] = 20,
    seed: Seed = 0,
    top: Top = None,
    format: Format = "table",
) -> None:
    """Show a word's senses, or how a neighbour picks one."""
    table = open_space(space).senses(
        word, beside=beside, clusters=clusters, examples=examples, percent=percent, seed=seed
    )
    if format != "table":
        show(table, format, top)
    elif beside is not None:
        print(f"{word} beside {beside}: {table['words'][0]}\n")
        show_list(lambda rows: table.drop("words")[:rows], format, top)
    else:
        for (sense, share, words), lines in table[: top or None].group_by(
            "sense", "share", "words", maintain_order=True
        ):
            print(f"Sense {sense} ({share:.0%}): {words}")
            show(lines.drop("sense", "share", "words"))
            print()


@app.command()
def roles(
    space: SpacePath,
    phrases: Annotated[
        list[str] | None, Argument(metavar="[PHRASE...]", help='Place these: "laser light".')
    ] = None,
    role: Annotated[str, Option(help="modifier, subject, object, or a preposition.")] = "modifier",
    clusters: Annotated[int, Option(help="How many finer roles to induce.")] = 32,
    examples: Annotated[int, Option(min=0, help="Pairs of each; 0 for all.")] = 3,
    seed: Seed = 0,
    top: Top = None,
    format: Format = "table",
) -> None:
    """Split a grammatical role into finer ones, in a parsed space."""
    grammar = phrasespace.load(open_space(space), compose=f"grammar:roles={clusters}:seed={seed}")
    show(grammar.finer_roles(role, phrases or (), examples=examples or None), format, top)
