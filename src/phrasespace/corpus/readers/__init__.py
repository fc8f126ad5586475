"""Corpus readers. Each turns an open file into pieces of documents."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO

from phrasespace.corpus.readers import conllu, plain, records, vertical
from phrasespace.corpus.readers.pieces import Piece, ReadOptions
from phrasespace.files import content_suffix, open_text

READERS: dict[str, Callable[[TextIO, Path, ReadOptions], Iterator[Piece]]] = {
    "text": plain.read,
    "wrapped": plain.read,
    "jsonl": records.read_json_lines,
    "csv": records.read_csv,
    "conllu": conllu.read,
    "vertical": vertical.read,
}

_SUFFIXES = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "csv",
    ".conllu": "conllu",
    ".vert": "vertical",
    ".vrt": "vertical",
}


def format_of(path: Path, options: ReadOptions) -> str:
    """The format that was asked for, else the one that the file's name or first lines show."""
    if options.format != "auto":
        return options.format
    if known := _SUFFIXES.get(content_suffix(path)):
        return known
    if not path.is_file():  # A pipe can be read only once.
        return "text"
    with open_text(path, options.encoding) as stream:
        lines = [line for line in stream.read(20_000).split("\n") if line.strip()]
    if lines and all(line.startswith('{"') for line in lines):
        return "jsonl"
    rows = [line.split("\t") for line in lines[:-1] if line[0] not in "#<"]
    if rows and all(len(row) == 10 and row[0][:1].isdigit() for row in rows):
        return "conllu"
    one_token = all(" " not in cell.strip() for row in rows for cell in row[:2])
    marked = any(line.startswith("<") for line in lines) or all(len(row) > 1 for row in rows)
    return "vertical" if rows and one_token and marked else "text"
