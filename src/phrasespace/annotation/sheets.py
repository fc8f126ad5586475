"""A table with named columns, as a person or a crowd platform saved it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import zip_longest

import polars as pl

from phrasespace.errors import InputError, at_line, counted, some
from phrasespace.files import PathLike, open_text
from phrasespace.tables import (
    Row,
    as_typed,
    column_key,
    find_header,
    pick,
    read_rows,
    without_total,
)

Source = PathLike | pl.DataFrame

# Mechanical Turk writes WorkerId, Figure Eight _worker_id, and Toloka ASSIGNMENT:worker_id.
ANNOTATOR = r"(assignment)?(annotator|rater|worker|participant|respondent|judge|user)(id)?"
_STATUS = r"(assignment)?status"
_LEFT_OUT = ["rejected", "stopped", "gold", "surplus"]


def columns_like(keys: list[str], pattern: str) -> list[int]:
    return [column for column, key in enumerate(keys) if re.fullmatch(pattern, key)]


def column_like(keys: list[str], *patterns: str) -> int | None:
    """The first column that matches, trying the patterns in order."""
    return next((column for each in patterns for column in columns_like(keys, each)), None)


def alike(texts: pl.Series) -> pl.Series:
    """Texts that look the same are one item, whichever accents and spaces a program saved."""
    return texts.str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True)


@dataclass
class Sheet:
    """The rows under a header. `notes` gathers what was odd about them."""

    name: str
    header: list[str]
    rows: list[Row]
    notes: list[str] = field(default_factory=list)

    @classmethod
    def read(
        cls, source: Source, is_header: Callable[[list[str]], bool], needs: str, encoding: str
    ) -> "Sheet":
        """`needs` names the columns that `is_header` looks for, for the message if it fails."""
        if isinstance(source, pl.DataFrame):
            cells = source.select(pl.all().cast(pl.String).fill_null("").str.strip_chars()).rows()
            rows = [Row(line, list(row)) for line, row in enumerate(cells, 2)]
            sheet = cls("The table", source.columns, rows)
        else:
            with open_text(source, encoding) as stream:
                header, below = find_header(read_rows(stream, source), is_header)
                header = header or next(below, None)
                rows = without_total(below, source)
                sheet = cls(str(source), header.cells if header else [], rows)
        if not is_header(sheet.keys):
            found = f"it has {some(map(repr, sheet.header), 8):.200}"
            raise InputError(
                f"{sheet.name} needs {needs}, and {found if sheet.header else 'it is empty'}."
            )
        if not sheet.rows:
            raise InputError(f"{sheet.name} has a header and no rows.")
        return sheet

    @property
    def keys(self) -> list[str]:
        return [column_key(name) for name in self.header]

    def table(self, columns: dict[str, int | None]) -> pl.DataFrame:
        """`line`, and these columns as text. An empty cell, or a column of None, is null."""
        width = len(self.header)
        for row in self.rows:
            if len(row.cells) > width:
                pick(row, [0], width, self.name)
        cells = list(zip_longest(self.header, *(row.cells for row in self.rows), fillvalue=""))
        table = pl.DataFrame({"line": [row.line for row in self.rows]})
        for name, column in columns.items():
            texts = [""] * len(table) if column is None else cells[column][1:]
            series = pl.Series(name, texts, pl.String)
            if series.str.starts_with("'").any():
                series = pl.Series(name, map(as_typed, texts), pl.String)
            table = table.with_columns(alike(series).replace("", None))
        return table

    def answers(self, columns: dict[str, int | None]) -> pl.DataFrame:
        """`table` with an `annotator`, and without the rows that the platform marks as void."""
        keys = self.keys
        marks = {"annotator": ANNOTATOR, "status": _STATUS, "tainted": "tainted"}
        table = self.table(columns | {name: column_like(keys, key) for name, key in marks.items()})
        for status in _LEFT_OUT:
            marked = pl.col("status").str.to_lowercase() == status
            table = self.leave_out(table, marked, f"marked {status}")
        tainted = pl.col("tainted").str.to_lowercase().is_in(["true", "1"])
        return self.leave_out(table, tainted, "marked tainted").drop("status", "tainted")

    def note(self, lines: Iterable[int], start: str, what: str) -> None:
        if lines := list(lines):
            rows = counted(len(lines), "row")
            self.notes.append(f"{self.name}: {start} {rows} {what} (line {some(lines)}).")

    def leave_out(self, table: pl.DataFrame, where: pl.Expr, what: str) -> pl.DataFrame:
        self.note(table.filter(where)["line"], "left out", what)
        return table.remove(where)

    def refuse(self, lines: pl.Series, cause: str, advice: str = "") -> InputError:
        """An error about the first of some lines, which also names the others."""
        more = f" The same goes for line {some(lines[1:])}." if len(lines) > 1 else ""
        return at_line(self.name, lines[0], f"{cause}.{more} {advice}".strip())
