"""Commands that work on any model."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import phrasespace
from phrasespace.cli.common import (
    COMPOSE_HELP,
    Account,
    Encoding,
    Format,
    Top,
    app,
    say,
    show,
)
from phrasespace.errors import InputError, counted
from phrasespace.files import content_suffix, read_lines, read_list

if TYPE_CHECKING:
    from phrasespace.encoder import PairScorer

Model = Annotated[
    str, Argument(metavar="MODEL", help="A space, a trained model, a vector file or st:NAME.")
]
Compose = Annotated[str | None, Option(metavar="NAME", help=COMPOSE_HELP)]


@app.command()
def info(
    path: Annotated[str, Argument(help="A space, a model or a vector file.")],
    format: Account = "table",
) -> None:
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


def _texts(path: Path, encoding: str, read: Callable[[Path, str], Iterable[str]]) -> Iterable[str]:
    """A file's texts. Those of a CoNLL-U file are its sentences, and bring their trees."""
    return (phrasespace.read_trees if content_suffix(path) == ".conllu" else read)(path, encoding)


def _open(model: str, compose: str | None) -> "PairScorer":
    from phrasespace.loading import load_scorer

    return load_scorer(model, compose=compose)


def _plain(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(value) or "none"
    return "default" if value is None else f"{value:,}" if type(value) is int else str(value)


@app.command()
def similar(
    model: Model,
    text: Annotated[str, Argument(help="A word, phrase or sentence.")],
    among: Annotated[
        Path | None, Option(metavar="FILE", help="Search these texts, one a line.")
    ] = None,
    compose: Compose = None,
    encoding: Encoding = "utf-8",
    top: Annotated[int, Option(min=0, help="How many neighbours; 0 for all.")] = 10,
    format: Format = "table",
) -> None:
    """List the words and phrases nearest to a text."""
    texts = _texts(among, encoding, read_list) if among else None
    show(
        _open(model, compose).most_similar(text, top or None, among=texts),
        format,
    )


@app.command()
def similarity(
    model: Model,
    texts: Annotated[list[str] | None, Argument(metavar="[A B]", help="Two texts.")] = None,
    pairs: Annotated[Path | None, Option(metavar="FILE", help="A two-column table.")] = None,
    compose: Compose = None,
    encoding: Encoding = "utf-8",
    top: Top = None,
    format: Format = "table",
) -> None:
    """Say how alike two texts are, or each pair in a table."""
    from phrasespace.errors import UnknownTermError
    from phrasespace.tables import read_pairs

    # Two CoNLL-U files stand for their sentences, paired in order.
    if len(texts or ()) == 2 and all(
        content_suffix(Path(text)) == ".conllu" for text in texts or ()
    ):
        first, second = (phrasespace.read_trees(text, encoding) for text in texts or ())
        if len(first) != len(second):
            raise InputError(f"The files have {len(first)} and {len(second)} sentences to pair.")
        show(
            _open(model, compose).compare(zip(first, second, strict=True)),
            format,
            top,
        )
        return
    if len(texts or ()) != (0 if pairs else 2):
        raise InputError('Give two texts, as in "red tape" "bureaucracy", or else --pairs FILE.')
    table = _open(model, compose).compare(read_pairs(pairs, encoding) if pairs else [texts or ()])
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
    compose: Compose = None,
    unknown: Annotated[
        str, Option(help="For a text with no known word: nan, zero or raise.")
    ] = "nan",
    normalize: Annotated[bool, Option("--normalize", help="Scale rows to length 1.")] = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Write a float32 vector for each line of a file."""
    for source in (file, Path(model)):
        _refuse_overwrite(source, output)
    encoder = _open(model, compose)
    if not isinstance(encoder, phrasespace.Encoder):
        raise InputError(f"{compose} compares two texts, and gives neither a vector.")
    rows, size = encoder.encode_to(
        _texts(file, encoding, read_lines),
        output,
        unknown=unknown,
        normalize_embeddings=normalize,
        progress=True,
    )
    say(f"Wrote {output}: {counted(rows, 'row')} of {size} dimensions.")


@app.command()
def export(
    model: Model,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The file to write.")],
    format: Annotated[
        str | None, Option(help="word2vec, word2vec-binary or glove. Default: binary for .bin.")
    ] = None,
) -> None:
    """Write a model's word and phrase vectors as a file that gensim loads."""
    _refuse_overwrite(Path(model), output)
    vectors = _open(model, None)
    if not hasattr(vectors, "export"):
        raise InputError(f"{model} has no vocabulary to export. `encode` gives vectors for texts.")
    say(f"Wrote {output}: {counted(vectors.export(output, format=format), 'vector')}.")


def _refuse_overwrite(source: Path, output: Path) -> None:
    if (
        source.exists()
        and output.exists()
        and source.resolve() in (output.resolve(), output.resolve().parent)
    ):
        raise InputError(f"{output} is the input, or part of it. Choose another output.")
