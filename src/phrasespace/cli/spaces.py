"""Commands that build a space, or ask about its corpus."""

import json
import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import phrasespace
from phrasespace.cli.common import (
    Account,
    Data,
    Encoding,
    Format,
    Seed,
    SpacePath,
    Top,
    Workers,
    app,
    open_space,
    say,
    show,
    show_list,
)
from phrasespace.errors import require
from phrasespace.files import read_list

MinCount = Annotated[int | None, Option(help="Keep phrases seen at least this often.")]
Containing = Annotated[
    str | None, Option("--containing", "--contains", metavar="WORD", help="Keep phrases with it.")
]
Exclude = Annotated[
    list[Path] | None, Option(metavar="FILE", help="Leave out these phrases, one a line.")
]
Length = Annotated[int | None, Option(help="Keep phrases of this many words, 2 to 4.")]
Pattern = Annotated[str | None, Option(help='Keep phrases with these tags: "ADJ|NOUN NOUN".')]
_DEMO_PAIRS = [
    ("law school", "school law"),
    ("Germany attacked France", "France attacked Germany"),
]


def _entries(files: list[Path] | None, encoding: str) -> list[str]:
    return [entry for file in files or () for entry in read_list(file, encoding, may_be_empty=True)]


@app.command()
def demo(
    output: Annotated[Path, Option("--output", "-o", help="Where to save.")] = Path("demo-space"),
    serve: Annotated[bool, Option("--serve", help="Then open it in the explorer.")] = False,
    port: Annotated[int, Option(help="The explorer's port.")] = 8000,
) -> None:
    """Build a space from two centuries of speeches, and show what it knows."""
    if serve:
        require("fastapi", "web")
    space = phrasespace.demo(output)
    where = shlex.quote(str(output))
    print(f"\n$ phrasespace idioms {where} --top 20")
    show(space.idioms(top=20))
    print(f'\n$ phrasespace explain {where} "red tape"\n{space.explain("red tape")}')
    print(f'\n$ phrasespace similar {where} "health care" --top 5')
    show(space.most_similar("health care", topn=5))
    model = phrasespace.train("ordered", space, ordered := f"{output}-ordered", vocabulary=20_000)
    print(f"\n$ phrasespace train ordered {where} -o {shlex.quote(ordered)}")
    table = model.compare(_DEMO_PAIRS).select("text_1", "text_2", ordered="similarity")
    added = phrasespace.load(space, compose="add").compare(_DEMO_PAIRS)
    show(table.with_columns(added=added["similarity"]))
    say("\nNow your own text: phrasespace build FOLDER -o SPACE")
    if serve:
        phrasespace.serve([output, ordered], port=port)


@app.command()
def build(
    corpus: Annotated[list[Path], Argument(metavar="CORPUS...", help="Files, folders or globs.")],
    output: Annotated[Path, Option("--output", "-o", metavar="SPACE", help="The folder to write.")],
    language: Annotated[str, Option(help="An ISO 639 code.")] = "en",
    format: Annotated[
        str, Option(help="auto, text, wrapped, jsonl, csv, conllu or vertical.")
    ] = "auto",
    encoding: Encoding = "utf-8",
    column: Annotated[
        str | None, Option(help="The CSV column or JSON field with the text.")
    ] = None,
    columns: Annotated[str | None, Option(help="A vertical file's: word,tag,lemma.")] = None,
    parse: Annotated[str | None, Option(metavar="MODEL", help="A spaCy pipeline.")] = None,
    lemmas: Annotated[str, Option(help="auto, or none to keep inflected forms apart.")] = "auto",
    stop_words: Annotated[Path | None, Option(metavar="FILE", help="One word a line.")] = None,
    min_count: Annotated[int, Option(help="Keep words and phrases seen this often.")] = 5,
    window: Annotated[int, Option(help="Context words on each side.")] = 4,
    weighting: Annotated[str, Option(help="ppmi, ratio (of probabilities) or raw.")] = "ppmi",
    vector_size: Annotated[int, Option(help="Dimensions kept by the SVD.")] = 300,
    vectors: Annotated[
        str | None, Option(metavar="MODEL", help="Pretrained word vectors, for idiom scores.")
    ] = None,
    exponent: Annotated[float, Option(help="p in U Σ^p, from -1 to 1.")] = 0.25,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler, whose workers see SPACE.")
    ] = None,
) -> None:
    """Index a corpus, learn its vectors and score its phrases. A stopped build resumes."""
    space = phrasespace.build(
        corpus,
        output,
        language=language,
        format=format,
        encoding=encoding,
        column=column,
        columns=columns,
        parse=parse,
        lemmas=lemmas,
        stop_words=read_list(stop_words, encoding, may_be_empty=True) if stop_words else None,
        min_count=min_count,
        window=window,
        weighting=weighting,
        vector_size=vector_size,
        exponent=exponent,
        vectors=vectors,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
    )
    facts, where = space.info(), shlex.quote(str(output))
    say(
        f"Built {output}: {facts['corpus']['words']:,} words, "
        f"{facts['contents']['phrases']:,} phrases. "
        f"Next: phrasespace idioms {where}\n"
        f"For an encoder that knows word order: phrasespace train ordered {where} -o MODEL"
    )


@app.command()
def phrases(
    space: SpacePath,
    measure: Annotated[
        str, Option(help="log-likelihood, logdice, npmi or pmi.")
    ] = "log-likelihood",
    min_count: MinCount = None,
    containing: Containing = None,
    exclude: Exclude = None,
    length: Length = None,
    pattern: Pattern = None,
    encoding: Encoding = "utf-8",
    top: Top = None,
    format: Format = "table",
) -> None:
    """List phrases by how strongly their words attract each other."""
    show_list(
        lambda rows: open_space(space).phrases(
            top=rows,
            measure=measure,
            min_count=min_count,
            containing=containing,
            exclude=_entries(exclude, encoding),
            length=length,
            pattern=pattern,
        ),
        format,
        top,
    )


@app.command()
def idioms(
    space: SpacePath,
    phrases: Annotated[
        Path | None, Option(metavar="FILE", help="Score these instead, one a line.")
    ] = None,
    min_count: MinCount = None,
    containing: Containing = None,
    exclude: Exclude = None,
    length: Length = None,
    pattern: Pattern = None,
    flagged: Annotated[
        bool, Option("--flagged", help="Keep names, fragments and boilerplate too.")
    ] = False,
    method: Annotated[
        str, Option(help="default, add, mult, comb, word1, word2, a composition or its folder.")
    ] = "default",
    ratings: Annotated[
        str | None, Option(metavar="SET", help="Refit the weights on these rated phrases.")
    ] = None,
    data: Data = None,
    seed: Seed = 0,
    encoding: Encoding = "utf-8",
    top: Top = None,
    format: Format = "table",
) -> None:
    """List phrases from the most idiomatic (0) to the most literal (1)."""
    show_list(
        lambda rows: open_space(space).idioms(
            read_list(phrases, encoding) if phrases else None,
            top=rows,
            min_count=min_count,
            containing=containing,
            exclude=_entries(exclude, encoding),
            length=length,
            pattern=pattern,
            flagged=flagged,
            method=method,
            ratings=ratings,
            data=data,
            seed=seed,
        ),
        format,
        top or 0 if phrases else top,
    )


@app.command()
def explain(
    space: SpacePath,
    phrase: str,
    top: Annotated[int, Option(min=0, help="Neighbours on each side.")] = 8,
    examples: Annotated[int, Option(min=0, help="Example lines.")] = 5,
    format: Account = "table",
) -> None:
    """Show the evidence behind a phrase's score."""
    account = open_space(space).explain(phrase, topn=top, examples=examples)
    print(json.dumps(account.to_dict(), ensure_ascii=False) if format == "json" else account)


@app.command()
def concordance(
    space: SpacePath,
    term: Annotated[str, Argument(help="A word or phrase, in any of its forms.")],
    sort: Annotated[str, Option(help="source, left, right, match or literality.")] = "source",
    sample: Annotated[int | None, Option(help="Draw this many lines at random.")] = None,
    seed: Seed = 0,
    width: Annotated[int, Option(help="Tokens on each side.")] = 12,
    top: Top = None,
    format: Format = "table",
) -> None:
    """Show the lines where a word or phrase occurs."""
    show_list(
        lambda rows: open_space(space).concordance(
            term, top=rows, sort=sort, sample=sample, seed=seed, width=width
        ),
        format,
        top or 0 if sample else top,
    )
