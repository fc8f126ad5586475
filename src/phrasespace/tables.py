"""Reading delimited tables as people save them, and JSON Lines."""

import csv
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from phrasespace.errors import InputError, at_line, counted, some, warn
from phrasespace.files import (
    LONGEST_LINE,
    LONGEST_SHORT_LINE,
    PathLike,
    content_suffix,
    numbered_lines,
    open_text,
    read_lines,
)

SEPARATORS = "\t,;|"
SAMPLE_LINES = 200
TITLE_ROWS = 20
MOST_COLUMNS = 100_000
_SAMPLE_CHARACTERS = 5_000_000
_SEPARATE = (
    "Separate cells with tabs, commas or semicolons, and quote a cell that holds the separator."
)
_NO_DECIMAL_COMMA = re.compile(r",(?:(?!\d)|(?<!\d,))")
_FENCE = re.compile(r"```\w*\s*")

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
    csv.field_size_limit(LONGEST_LINE)
    lines = (line + "\n" for _, line in numbered_lines(stream, path))
    sample, size = [], 0
    for line in islice(lines, SAMPLE_LINES):
        sample.append(line)
        if (size := size + len(line)) > _SAMPLE_CHARACTERS and len(sample) > 2:
            break
    if sample and _FENCE.fullmatch(sample[0]):  # The table was copied out of Markdown.
        sample = ["\n" if _FENCE.fullmatch(line) else line for line in sample]
        lines = ("\n" if _FENCE.fullmatch(line) else line for line in lines)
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
            if len(cells) > MOST_COLUMNS:
                raise at_line(path, line, f"over {MOST_COLUMNS:,} cells, which is the limit.")
            if any(stripped := [cell.strip() for cell in cells]):
                yield Row(line, stripped)
            line = reader.line_num + 1
    except csv.Error as error:  # A quote that is never closed also runs into the size limit.
        raise at_line(path, line, f"a quoted cell is not closed properly ({error}).") from error


def _fit(sample: list[str], separator: str, quoted: bool) -> tuple[float, int]:
    """The share of rows that agree on a width above one, and a rank for ties.

    A tab wins a tie: prose has none. A comma loses if it is always between digits, as in good;0,5.
    """
    widths: Counter[int] = Counter()
    try:
        for row in _parse(sample, separator, quoted, ""):
            widths[len(row.cells)] += 1
    except InputError:
        widths[1] += 1  # The sample may end inside a quoted cell; the rows before it still count.
    agreeing = max((rows for width, rows in widths.items() if width > 1), default=0)
    share = agreeing / widths.total() if agreeing >= max(widths[1], 1) else 0
    decimal = separator == "," and not any(map(_NO_DECIMAL_COMMA.search, sample))
    return share, (separator == "\t") - decimal if share else 0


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


def without_total(rows: Iterable[Row], path: PathLike) -> list[Row]:
    """The rows, less a spreadsheet's last one that is labelled as a total and adds up."""
    kept = list(rows)
    if len(kept) < 3 or column_key(kept[-1].cells[0]) not in ("total", "grandtotal", "sum"):
        return kept
    for column in range(1, len(kept[-1].cells)):
        *above, total = (_value("".join(row.cells[column : column + 1]) or "0") for row in kept)
        if kept[-1].cells[column] and math.isclose(sum(above), total, abs_tol=1e-6):
            warn(f"{path}: left out line {kept[-1].line}, the total of the rows above it.")
            return kept[:-1]
    return kept


def pick(
    row: Row, columns: Sequence[int], width: int, path: PathLike, advice: str = _SEPARATE
) -> list[str]:
    """Some cells of a row, which must be as wide as its table."""
    if any(row.cells[width:]) or len(row.cells) <= max(columns):
        found = counted(len(row.cells), "cell")
        raise at_line(path, row.line, f"{found} where {width} are expected. {advice}")
    return [row.cells[column] for column in columns]


def pick_words(row: Row, columns: Sequence[int], width: int, path: PathLike) -> list[str]:
    """`pick`, for a row from `read_words`."""
    return pick(row, columns, width, path, "In this format, spaces or tabs part the cells.")


def text(cell: str, row: Row, path: PathLike) -> str:
    """A cell that must have something in it."""
    if not cell.strip():
        raise at_line(path, row.line, "a text is empty.")
    return cell


def as_typed(cell: str) -> str:
    """A text without the apostrophe that kept a spreadsheet from running it as a formula."""
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell


def _value(cell: str) -> float:
    try:
        # Python would read 1_0 as ten.
        return math.nan if "_" in cell else float(cell.replace("−", "-").replace(",", "."))
    except ValueError:
        return math.nan


def is_number(cell: str) -> bool:
    return math.isfinite(_value(cell))


def number(cell: str, row: Row, path: PathLike) -> float:
    """A finite number, written with a decimal point or a decimal comma."""
    if re.fullmatch(r"[+−-]?[1-9]\d{0,2},\d{3}", cell):
        raise at_line(
            path, row.line, f"{cell!r} may have a decimal or a thousands comma. Use a point."
        )
    if not math.isfinite(value := _value(cell)):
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
        return [(row, pick(row, columns, len(keys), path)) for row in without_total(rows, path)]


def read_words(path: PathLike, header: str | None = None) -> list[Row]:
    """The rows of a file whose cells are parted by any white space, without a named header."""
    lines = read_lines(path, longest=LONGEST_SHORT_LINE)
    rows = (Row(line, words.split()) for line, words in enumerate(lines, 1))
    return [row for row in rows if row.cells and row.cells[0].lower() != header]


def read_records(stream: TextIO, path: PathLike) -> Iterator[tuple[int, Any]]:
    """The value on each line of JSON Lines, with the line's number."""
    for line, source in numbered_lines(stream, path):
        if not source.strip():
            continue
        try:
            record = json.loads(source.removeprefix("\ufeff"))
        except RecursionError:
            raise at_line(path, line, "this JSON is nested too deeply.") from None
        except ValueError as error:
            cause = getattr(error, "msg", "a number has too many digits")
            raise not_a_record(path, line, source.lstrip().startswith("["), cause) from error
        yield line, record


def not_a_record(path: PathLike, line: int, is_array: bool, cause: str) -> InputError:
    advice = " Turn an array into lines with `jq -c '.[]'`." * is_array
    return at_line(
        path, line, f"this is not JSON Lines, which has one whole object a line: {cause}.{advice}"
    )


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
