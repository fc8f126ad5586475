"""JSON Lines and CSV: a document a record, with its text in one field."""

import reprlib
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from phrasespace.corpus.readers.pieces import Piece, ReadOptions, document
from phrasespace.errors import InputError, at_line, counted, some, warn
from phrasespace.tables import column_key, find_header, not_a_record, pick, read_records, read_rows

_TEXT_NAMES = ("text", "content", "body", "sentence")
_ID_NAMES = ("id", "docid", "documentid", "url", "title")


def _find(keys: list[str], names: tuple[str, ...]) -> int | None:
    return next((keys.index(name) for name in names if name in keys), None)


def _text_names(options: ReadOptions) -> tuple[str, ...]:
    return _TEXT_NAMES if options.column is None else (column_key(options.column),)


def _no_text(path: Path, line: int, found: list[str], options: ReadOptions) -> InputError:
    return at_line(
        path,
        line,
        f"there is no field named {options.column or 'text'!r}, only "
        f"{some((repr(name[:40]) for name in found), 12) or 'none'}. "
        "Name the one that holds the text with --column.",
    )


def _report_empty(path: Path, lines: list[int]) -> None:
    if lines:
        warn(f"{path}: no text in {counted(len(lines), 'record')} (line {some(lines)}).")


def read_json_lines(stream: TextIO, path: Path, options: ReadOptions) -> Iterator[Piece]:
    names, empty = _text_names(options), []
    fields: list[str] | None = None
    for line, record in read_records(stream, path):
        if isinstance(record, str):
            record = {names[0]: record}
        if not isinstance(record, dict):
            raise not_a_record(path, line, isinstance(record, list), "this is no object")
        if list(record) != fields:
            fields = list(record)
            keys = [column_key(field) for field in fields]
            text_at, id_at = _find(keys, names), _find(keys, _ID_NAMES)
        if text_at is None:
            raise _no_text(path, line, fields, options)
        text = record[fields[text_at]]
        if not isinstance(text, str | None):
            raise at_line(
                path, line, f"{fields[text_at]!r} is not text but {reprlib.repr(text):.40}."
            )
        name = None if id_at is None else record[fields[id_at]]
        if text and not text.isspace():
            yield from document(str(line if name is None else name), text, path)
        else:
            empty.append(line)
    _report_empty(path, empty)


def read_csv(stream: TextIO, path: Path, options: ReadOptions) -> Iterator[Piece]:
    names, empty = _text_names(options), []
    header, rows = find_header(read_rows(stream, path), lambda keys: _find(keys, names) is not None)
    if header is None:
        if first := next(rows, None):
            raise _no_text(path, first.line, first.cells, options)
        return
    keys = [column_key(cell) for cell in header.cells]
    text_at, id_at = _find(keys, names), _find(keys, _ID_NAMES)
    assert text_at is not None
    for number, row in enumerate(rows, 1):
        (text,) = pick(row, [text_at], len(keys), path)
        name = row.cells[id_at] if id_at is not None and id_at < len(row.cells) else ""
        if text:
            yield from document(name or str(number), text, path)
        else:
            empty.append(row.line)
    _report_empty(path, empty)
