"""A user's own table of rated pairs or rated phrases, with or without a header."""

import re
from pathlib import Path

import polars as pl

from phrasespace.errors import InputError, at_line, counted, some, warn
from phrasespace.files import open_text
from phrasespace.tables import (
    Row,
    as_typed,
    column_key,
    find_header,
    number,
    pair_columns,
    pick,
    read_rows,
    text,
    without_total,
)

_SCORE = re.compile(
    r".*score|gold|label|rating|mean|human(mean)?|sim(ilarity)?|relatedness|simlex999"
    r"|compositionality|literality|sentiment"
)
_PHRASE = re.compile(r"phrase|compound|expression|term|text|sentence|item|word|mwe")
_SUBSET = re.compile(r"subset|source|group")


def _first(keys: list[str], name: re.Pattern[str]) -> int | None:
    return next((column for column, key in enumerate(keys) if name.fullmatch(key)), None)


def _columns(keys: list[str]) -> list[int] | None:
    """Where a header has the text or texts, and then the score."""
    phrase, score = _first(keys, _PHRASE), _first(keys, _SCORE)
    texts = pair_columns(keys) or (None if phrase is None else [phrase])
    return None if texts is None or score is None else [*texts, score]


def read_own(path: Path, encoding: str = "utf-8") -> pl.DataFrame:
    """text_1, text_2 and gold, or phrase and gold; and `subset`, where a column gives one."""
    with open_text(path, encoding) as stream:
        header, below = find_header(read_rows(stream, path), lambda keys: bool(_columns(keys)))
        rated = (row for row in below if not (row.cells[0] + " ").startswith("# "))
        rows = without_total(rated, path)
    if not rows:
        raise InputError(f"{path} has no rated rows.")
    subset = None
    if header:
        keys = [column_key(cell) for cell in header.cells]
        columns, width = _columns(keys) or [], len(keys)
        subset = _first(["" if at in columns else key for at, key in enumerate(keys)], _SUBSET)
        if "reason" in keys:
            rows = _scored(rows, [columns[-1], keys.index("reason")], width, path)
    else:
        rows, columns, width = _without_names(rows, path)
    names = ["text_1", "text_2"] if len(columns) == 3 else ["phrase"]
    values = []
    for row in rows:
        *texts, score = pick(row, columns, width, path)
        texts = [as_typed(text(each, row, path)) for each in texts]
        group = [] if subset is None else pick(row, [subset], width, path)
        values.append((*texts, number(score, row, path), *group))
    schema = dict.fromkeys(names, pl.String) | {"gold": pl.Float64}
    return pl.DataFrame(
        values, schema | ({} if subset is None else {"subset": pl.String}), orient="row"
    )


def _scored(rows: list[Row], columns: list[int], width: int, path: Path) -> list[Row]:
    """Leave out the rows that give a reason in place of a score, as an exported set may."""
    cells = ((row.line, *pick(row, columns, width, path)) for row in rows)
    lines = {line: reason for line, score, reason in cells if reason and not score}
    if len(lines) == len(rows):
        raise InputError(f"{path} has no rated rows.")
    if lines:
        warn(f"{path}: left out {counted(len(lines), 'row')} with no score (line {some(lines)}).")
    return [row for row in rows if row.line not in lines]


def _without_names(rows: list[Row], path: Path) -> tuple[list[Row], list[int], int]:
    """Read a table by its shape: one or two texts, and then a score."""
    widths = sorted(max(n for n, cell in enumerate(row.cells, 1) if cell) for row in rows)
    width = widths[len(widths) // 2]
    if width not in (2, 3):
        fault = (
            "no tab, comma or semicolon parts its cells"
            if width == 1
            else "its columns are unclear"
        )
        raise at_line(
            path,
            rows[0].line,
            f"{fault}. Use the columns text_1, text_2 and score, or phrase and score.",
        )
    score = pick(rows[0], range(width), width, path)[-1]
    if len(rows) > 1 and re.match(r"[^\W\d]{4}", score) and score.lower() not in ("null", "none"):
        warn(f"{path}: line {rows[0].line} is taken for a header, as {score!r:.30} is no number.")
        rows = rows[1:]
    # DiSCo's first column is a relation such as EN_ADJ_NN, and not a text.
    related = width == 3 and all(re.fullmatch(r"[A-Z]+(_[A-Z]+)+", row.cells[0]) for row in rows)
    return rows, list(range(related, width)), width
