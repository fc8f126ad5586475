"""Writing tables: aligned for people, or as CSV, TSV or JSON for programs."""

from pathlib import Path
from typing import TextIO

import polars as pl

from phrasespace.errors import check_choice
from phrasespace.files import PathLike, replacing

FORMATS = ("table", "csv", "tsv", "json")
_ROWS_AT_ONCE = 50_000
_ALWAYS = ("score", "similarity", "value")


def as_text(table: pl.DataFrame) -> str:
    """Aligned columns, with nothing cut. A column without any value is left out."""
    from rich.cells import cell_len

    columns = []
    for column in table:
        if len(column) and column.null_count() == len(column) and column.name not in _ALWAYS:
            continue
        if column.dtype.is_float():
            cells = ["-" if value is None else f"{value:.3f}" for value in column]
        elif column.dtype.is_numeric():
            cells = ["-" if value is None else str(value) for value in column]
        else:  # Control characters in a user's text must not drive the terminal.
            texts = column.cast(pl.String).fill_null("")
            cells = texts.str.replace_all(
                r"[\p{Cc}\x{202A}-\x{202E}\x{2066}-\x{2069}]", " "
            ).to_list()
        cells = [column.name, *cells]
        widths = [len(cell) if cell.isascii() else cell_len(cell) for cell in cells]
        widest, to_right = max(widths), column.dtype.is_numeric() or column.name == "left"
        gaps = (" " * (widest - width) for width in widths)
        columns.append([g + c if to_right else c + g for c, g in zip(cells, gaps, strict=True)])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def write_table(table: pl.DataFrame, stream: TextIO, format: str = "table") -> None:
    check_choice("format", format, FORMATS)
    if format == "table":
        stream.write(as_text(table) + "\n")
        return
    parts = [table.slice(start, _ROWS_AT_ONCE) for start in range(0, len(table), _ROWS_AT_ONCE)]
    if format == "json":
        stream.write("[")
        for number, part in enumerate(parts):
            stream.write("," * (number > 0) + part.write_json()[1:-1])
        stream.write("]\n")
        return
    # A spreadsheet runs a cell that starts like a formula. An apostrophe keeps it text.
    as_typed = pl.col(pl.String).str.replace(r"^(\s*[=+\-@]|[\t\r])", "'${1}")
    for number, part in enumerate(parts or [table]):
        separator = "," if format == "csv" else "\t"
        text = part.with_columns(as_typed).write_csv(separator=separator, include_header=not number)
        stream.write(text)


def save_table(table: pl.DataFrame, path: PathLike) -> None:
    """Write a file as JSON or TSV if its name says so, and otherwise as CSV."""
    format = {".json": "json", ".tsv": "tsv"}.get(Path(path).suffix.lower(), "csv")
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        write_table(table, stream, format)
