"""Commands that choose what to have rated."""

from pathlib import Path
from typing import Annotated

from typer import Option

from phrasespace.cli.bws import Output, deliver
from phrasespace.cli.common import Encoding, Format, SpacePath, Top, app
from phrasespace.files import read_list

WordNet = Annotated[
    Path | None, Option(metavar="DIR", help="WordNet's folder, such as /usr/share/wordnet.")
]


@app.command()
def pairs(
    space: SpacePath,
    wordnet: WordNet = None,
    phrase_table: Annotated[Path | None, Option(metavar="FILE", help="In Moses's format.")] = None,
    terms: Annotated[
        Path | None, Option(metavar="FILE", help="Start from these terms, one a line.")
    ] = None,
    min_count: Annotated[int, Option(help="How often AB and BA must each occur.")] = 31,
    synonyms: Annotated[int, Option(help="The most synonyms for a term.")] = 5,
    side: Annotated[str, Option(help="The table's side in your language: source or target.")] = (
        "target"
    ),
    min_aligned: Annotated[int, Option(help="How often a translation must be aligned.")] = 30,
    per_translation: Annotated[int, Option(help="Words, and bigrams, from each.")] = 5,
    min_pairs: Annotated[
        int | None, Option(help="Drop terms with fewer. Default: 3, given a second source.")
    ] = None,
    output: Output = None,
    encoding: Encoding = "utf-8",
    top: Top = None,
    format: Format = "table",
) -> None:
    """Choose pairs to rate: transposed bigrams, WordNet relatives and co-aligned terms."""
    from phrasespace.annotation import selection

    table = selection.pairs(
        space,
        wordnet=wordnet,
        phrase_table=phrase_table,
        terms=None if terms is None else read_list(terms, encoding),
        min_count=min_count,
        synonyms=synonyms,
        side=side,
        min_aligned=min_aligned,
        per_translation=per_translation,
        min_pairs=min_pairs,
        encoding=encoding,
    )
    deliver(table, output, format, top)


@app.command()
def compounds(
    space: SpacePath,
    per_class: Annotated[int, Option(help="Compounds in each of the four classes.")] = 25,
    wordnet: WordNet = None,
    min_count: Annotated[int | None, Option(help="Keep compounds seen this often.")] = None,
    output: Output = None,
    top: Top = None,
    format: Format = "table",
) -> None:
    """Choose compounds to rate, balanced over which of their two words are literal."""
    from phrasespace.annotation import selection

    table = selection.compounds(space, per_class=per_class, wordnet=wordnet, min_count=min_count)
    deliver(table, output, format, top)
