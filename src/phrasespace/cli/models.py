"""Commands that work on any model."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import phrasespace
from phrasespace.cli.common import Encoding, Format, Top, app, say, show
from phrasespace.cli.spaces import Account
from phrasespace.errors import InputError, counted
from phrasespace.files import read_lines, read_list

Model = Annotated[Path, Argument(metavar="MODEL", help="A space.")]


@app.command()
def info(path: Path, format: Account = "table") -> None:
    """Say what a space or model is: its size, settings, seed and sources."""
    facts = phrasespace.load(path).info()
    if format == "json":
        print(json.dumps(facts, ensure_ascii=False, indent=1))
        return
    for name, value in facts.items():
        if isinstance(value, dict):
            print(name, *(f"  {key}: {_plain(item)}" for key, item in value.items()), sep="\n")
        elif isinstance(value, list):
            print(name, *(f"  {item['name']} ({item['format']})" for item in value), sep="\n")
        else:
            print(f"{name}: {_plain(value)}")


def _plain(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(value) or "none"
    return "default" if value is None else f"{value:,}" if type(value) is int else str(value)


@app.command()
def similar(
    model: Model,
    text: str,
    among: Annotated[
        Path | None, Option(metavar="FILE", help="Search these texts, one a line.")
    ] = None,
    encoding: Encoding = "utf-8",
    top: Annotated[int, Option(min=0, help="How many neighbours; 0 for all.")] = 10,
    format: Format = "table",
) -> None:
    """List the words and phrases nearest to a text."""
    texts = read_list(among, encoding) if among else None
    show(phrasespace.load(model).most_similar(text, top or None, among=texts), format)


@app.command()
def similarity(
    model: Model,
    texts: Annotated[list[str] | None, Argument(metavar="[A B]", help="Two texts.")] = None,
    pairs: Annotated[Path | None, Option(metavar="FILE", help="A two-column table.")] = None,
    encoding: Encoding = "utf-8",
    top: Top = None,
    format: Format = "table",
) -> None:
    """Say how alike two texts are, or each pair in a table."""
    from phrasespace.errors import UnknownTermError
    from phrasespace.tables import read_pairs

    if len(texts or ()) != (0 if pairs else 2):
        raise InputError('Give two texts, as in "red tape" "bureaucracy", or else --pairs FILE.')
    table = phrasespace.load(model).compare(read_pairs(pairs, encoding) if pairs else [texts or ()])
    if not pairs and table["reason"][0]:
        raise UnknownTermError(table["reason"][0])
    show(table if pairs else table.drop("reason"), format, top)


@app.command()
def encode(
    model: Model,
    file: Annotated[Path, Argument(help="One text a line. Line n becomes row n.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="OUT.npy", help="The array to write.")
    ],
    unknown: Annotated[
        str, Option(help="For a text with no known word: nan, zero or raise.")
    ] = "nan",
    normalize: Annotated[bool, Option("--normalize", help="Scale rows to length 1.")] = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Write a float32 vector for each line of a file."""
    if output.exists() and file.exists() and output.samefile(file):
        raise InputError(f"{output} is the input file. Choose another output.")
    rows, size = phrasespace.load(model).encode_to(
        read_lines(file, encoding),
        output,
        unknown=unknown,
        normalize_embeddings=normalize,
        progress=True,
    )
    say(f"Wrote {output}: {counted(rows, 'row')} of {size} dimensions.")
