"""The things to be rated: a list, or a table of phrases or of pairs of terms."""

import re
from collections.abc import Iterable
from os import PathLike as OsPath
from pathlib import Path

import polars as pl

from phrasespace.annotation.sheets import Sheet, Source, alike, column_like
from phrasespace.errors import InputError, counted, some, warn
from phrasespace.files import content_suffix, open_text, read_list
from phrasespace.tables import (
    SEPARATORS,
    as_typed,
    column_key,
    find_header,
    number,
    pair_columns,
    read_rows,
)

Items = Source | Iterable[str]

_TEXT = "items?", "(phrase|compound|expression|mwe)s?", "(term|text|word|sentence)s?"
_DETAILS = {
    "source": "source|subset|class",
    "relation": "relation",
    "pattern": "pattern|pos",
    "definition": "definition",
    "score": ".*score|gold",
}
_PAIR = r"^\(([^,]+), ([^,]+)\)$"


def _is_header(keys: list[str]) -> bool:
    return bool(pair_columns(keys)) or column_like(keys, *_TEXT) is not None


def read_items(source: Items, encoding: str = "utf-8") -> pl.DataFrame:
    """`item`, once each, with what a table adds: text_1, text_2, source, pattern, score and more.

    A pair is the item "(text_1, text_2)", as in BiRD.
    """
    name = str(source) if isinstance(source, str | OsPath) else "The items"
    if isinstance(source, str | OsPath):
        source = _as_list(Path(source), encoding) or source
    if isinstance(source, str | OsPath | pl.DataFrame):
        needs = "a column called item or phrase, or the columns text_1 and text_2"
        table = _from_sheet(Sheet.read(source, _is_header, needs, encoding))
    else:
        table = alike(
            pl.Series(
                "item", ["" if each is None else str(each).strip() for each in source], pl.String
            )
        ).to_frame()
        if table.is_empty() or "" in table["item"]:
            raise InputError("The items are an empty list, or one of them is an empty text.")
    repeats = table.filter(~pl.col("item").is_first_distinct())["item"]
    if len(repeats):
        shown = some(f"{item!r:.40}" for item in repeats.unique(maintain_order=True))
        warn(f"{name}: left out {counted(len(repeats), 'repeated item')} ({shown}).")
    return with_pairs(table.unique("item", keep="first", maintain_order=True))


def _as_list(path: Path, encoding: str) -> list[str] | None:
    """The entries of a file with one item a line, or None for a table with a header."""
    if content_suffix(path) not in (".csv", ".tsv"):
        # Commas and quotes in a list are text, so only a header can make it a table.
        entries = read_list(path, encoding)
        keys = [column_key(cell) for cell in re.split(f"[{SEPARATORS}]", entries[0])]
        named = pair_columns(keys) or column_like(keys, *_DETAILS.values()) is not None
        return None if named and _is_header(keys) else entries
    with open_text(path, encoding) as stream:
        header, below = find_header(read_rows(stream, path), _is_header)
        rows = [] if header else list(below)
    if not rows or any(any(row.cells[1:]) for row in rows):
        return None
    return [as_typed(row.cells[0]) for row in rows]


def _from_sheet(sheet: Sheet) -> pl.DataFrame:
    keys = sheet.keys
    texts: dict[str, int | None] = {"item": column_like(keys, *_TEXT)}
    if pair := pair_columns(keys):
        texts = {"text_1": pair[0], "text_2": pair[1]}
    others = ["" if column in texts.values() else key for column, key in enumerate(keys)]
    details = {name: column_like(others, pattern) for name, pattern in _DETAILS.items()}
    table = sheet.table(texts | {name: at for name, at in details.items() if at is not None})
    if len(empty := table.filter(pl.any_horizontal(pl.col(*texts).is_null()))["line"]):
        raise sheet.refuse(empty, "a text is empty")
    if "score" in table.columns:
        cells = zip(table["score"], sheet.rows, strict=True)
        scores = [None if cell is None else number(cell, row, sheet.name) for cell, row in cells]
        table = table.with_columns(score=pl.Series(scores, dtype=pl.Float64))
    item = pl.format("({}, {})", "text_1", "text_2") if pair else pl.col("item")
    return table.select(item.alias("item"), pl.exclude("item", "line"))


def with_pairs(table: pl.DataFrame) -> pl.DataFrame:
    """Add text_1 and text_2 where every item is written as a pair."""
    if "text_1" in table.columns or not table["item"].str.contains(_PAIR).all():
        return table
    return table.with_columns(**{f"text_{n}": table["item"].str.extract(_PAIR, n) for n in (1, 2)})


def with_details(scores: pl.DataFrame, items: pl.DataFrame | None) -> pl.DataFrame:
    """Scores with their items' texts and sources. An item that has no score gets a reason."""
    if items is None:
        return with_pairs(scores)
    shown = items.select(pl.col("^(item|text_1|text_2|source|relation|pattern)$"))
    table = scores.join(shown, "item", "full", coalesce=True, maintain_order="left_right")
    return table.with_columns(
        pl.col("count").fill_null(0),
        reason=pl.when(pl.col("score").is_null()).then(pl.lit("it has no answer that counts")),
    )


def check_listed(used: pl.Series, items: pl.DataFrame | None) -> None:
    if items is not None and len(strays := used.filter(~used.is_in(items["item"].implode()))):
        raise InputError(
            f"The list of items lacks {some(f'{item!r:.60}' for item in strays)}. "
            "Give --items the file that the tuples were made from."
        )
