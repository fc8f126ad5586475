"""Reading delimited tables as people save them."""

import csv
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

from phrasespace.errors import InputError, at_line, counted, some
from phrasespace.files import PathLike, content_suffix, numbered_lines, open_text, read_lines

SEPARATORS = "\t,;|"
SAMPLE_LINES = 200
TITLE_ROWS = 20

_PAIR_NAME = r"(text|phrase|sentence|sent|term|word|item|string|question|[sqw])"
_FIRST = re.compile(rf"{_PAIR_NAME}[1a]|a|first|left|source")
_SECOND = re.compile(rf"{_PAIR_NAME}[2b]|b|second|right|target")


class Row(NamedTuple):
    line: int
    cells: list[str]


def column_key(name: str) -> str:
    """A column's name without case, spaces or punctuation: 'Text_1' is 'text1'."""
    return re.sub(r"[\W_]", "", name.casefold())


def read_rows(stream: TextIO, path: PathLike) -> Iterator[Row]:
    """The rows that are not empty, streamed, with the separator that fits the first lines."""
    csv.field_size_limit(2**31 - 1)
    lines = (line + "\n" for _, line in numbered_lines(stream, path))
    sample = list(islice(lines, SAMPLE_LINES))
    if sample and (declared := re.fullmatch(r"sep=(.)\n", sample[0])):  # Excel's first line.
        sample[0], separators = "\n", declared[1]
    else:
        usual = "," if content_suffix(Path(path)) == ".csv" else "\t"
        separators = usual + SEPARATORS.replace(usual, "")
    # Most tab-separated files have no quoting, and a quote in them is just text.
    dialects = [(each, True) for each in separators if each != "\t" or _has_quoted_cell(sample)]
    dialects += [("\t", False)] * ("\t" in separators)
    separator, quoted = max(dialects, key=lambda dialect: _fit(sample, *dialect))
    yield from _parse(chain(sample, lines), separator, quoted, path)


def _has_quoted_cell(sample: list[str]) -> bool:
    return any(line.startswith('"') or '\t"' in line for line in sample)


def _parse(lines: Iterable[str], separator: str, quoted: bool, path: PathLike) -> Iterator[Row]:
    reader = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=True,
        skipinitialspace=True,
    )
    line = 1
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield Row(line, stripped)
            line = reader.line_num + 1
    except csv.Error as error:
        raise at_line(path, line, f"a quoted cell is not closed properly ({error}).") from error


def _fit(sample: list[str], separator: str, quoted: bool) -> tuple[float, bool]:
    """The share of rows that agree on a width above one. A tab wins a tie: prose has none."""
    widths: Counter[int] = Counter()
    try:
        for row in _parse(sample, separator, quoted, ""):
            widths[len(row.cells)] += 1
    except InputError:
        widths[1] += 1  # The sample may end inside a quoted cell; the rows before it still count.
    agreeing = max((rows for width, rows in widths.items() if width > 1), default=0)
    share = agreeing / widths.total() if agreeing >= max(widths[1], 1) else 0
    return share, separator == "\t" and share > 0


def find_header(
    rows: Iterator[Row], is_header: Callable[[list[str]], bool]
) -> tuple[Row | None, Iterator[Row]]:
    """The header, which may stand under a title, and the rows below it; or None and all rows."""
    top = list(islice(rows, TITLE_ROWS))
    width = max(Counter(len(row.cells) for row in reversed(top)).most_common(1), default=(0, 0))[0]
    for number, row in enumerate(top):
        if is_header([column_key(cell) for cell in row.cells]):
            below = chain(top[number + 1 :], rows)
            return row, (each for each in below if each.cells != row.cells)
        if width > 1 and sum(map(bool, row.cells)) >= width and not row.cells[0].startswith("#"):
            break  # A full row is data, and a header cannot come after data.
    return None, chain(top, rows)


def pick(row: Row, columns: Sequence[int], width: int, path: PathLike) -> list[str]:
    """Some cells of a row, which must be as wide as its table."""
    if any(row.cells[width:]) or len(row.cells) <= max(columns):
        raise at_line(
            path,
            row.line,
            f"{counted(len(row.cells), 'cell')} where {width} are expected. Separate cells with "
            "tabs, commas or semicolons, and quote a cell that holds the separator.",
        )
    return [row.cells[column] for column in columns]


def as_typed(cell: str) -> str:
    """A text without the apostrophe that kept a spreadsheet from running it as a formula."""
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell


def number(cell: str, row: Row, path: PathLike) -> float:
    """A finite number, written with a decimal point or a decimal comma."""
    text = cell.replace("−", "-")
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        raise at_line(
            path, row.line, f"{cell!r} may have a decimal or a thousands comma. Use a point."
        )
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise at_line(path, row.line, f"{cell!r:.40} is not a number.")
    return value


def read_columns(
    path: PathLike, names: Sequence[str], encoding: str = "utf-8"
) -> list[tuple[Row, list[str]]]:
    """Each row of a table with a header, and its cells in the named columns."""
    wanted = [column_key(name) for name in names]
    with open_text(path, encoding) as stream:
        header, rows = find_header(read_rows(stream, path), set(wanted).issubset)
        if header is None:
            first = next(rows, None)
            found = f"it has {some(map(repr, first.cells), 8):.200}" if first else "it is empty"
            raise InputError(f"{path} needs the columns {', '.join(names)}, and {found}.")
        keys = [column_key(cell) for cell in header.cells]
        columns = [keys.index(name) for name in wanted]
        return [(row, pick(row, columns, len(keys), path)) for row in rows]


def read_words(path: PathLike, header: str | None = None) -> list[Row]:
    """The rows of a file whose cells are parted by any white space, without a named header."""
    rows = (Row(line, text.split()) for line, text in enumerate(read_lines(path), 1))
    return [row for row in rows if row.cells and row.cells[0].lower() != header]


def pair_columns(keys: list[str]) -> list[int] | None:
    """Where a header has the two texts of a pair, such as text_1 and text_2."""
    found = [[i for i, key in enumerate(keys) if name.fullmatch(key)] for name in (_FIRST, _SECOND)]
    if not all(found):
        return None
    # A numbered name beats 'source' or 'a', which may be about something else.
    return [min(columns, key=lambda i: not keys[i][-1].isdigit()) for columns in found]


def read_pairs(path: PathLike, encoding: str = "utf-8") -> list[tuple[str, str]]:
    """Pairs of texts, from two columns with or without a header."""
    with open_text(path, encoding) as stream:
        header, rows = find_header(read_rows(stream, path), lambda keys: bool(pair_columns(keys)))
        columns = header and pair_columns([column_key(cell) for cell in header.cells])
        width = len(header.cells) if header else 2
        pairs = [pick(row, columns or [0, 1], width, path) for row in rows]
    if not pairs:
        raise InputError(f"{path} has no pairs. It needs two columns of text, a pair a row.")
    return [(as_typed(first), as_typed(second)) for first, second in pairs]
