"""Vector files: word2vec text and binary, GloVe, and fastText's .vec and .bin."""

import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from phrasespace.errors import InputError, at_line, check_choice, counted, require, some, warn
from phrasespace.files import PathLike, content_suffix, open_bytes, replacing
from phrasespace.vectors.subwords import Subwords
from phrasespace.work import Crew

FORMATS = ("word2vec", "word2vec-binary", "glove")
MOST_DIMENSIONS = 100_000
_BLOCK = 1 << 23
_LONGEST_LINE = 1 << 22
_ROWS_AT_ONCE = 10_000
_FASTTEXT_MAGIC = struct.pack("<i", 793712314)
# A word of fastText's ends in a NUL, and its count and its type follow.
_FASTTEXT_WORD = re.compile(rb"[^\0]*+\0.{9}", re.DOTALL)
_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})\s*")


@dataclass
class VectorFile:
    format: str
    keys: list[str]
    vectors: np.ndarray
    subwords: Subwords | None = None


def read_vectors(path: PathLike) -> VectorFile:
    """Read a file of vectors, compressed or not. Its format is told from its first bytes."""
    with open_bytes(path) as stream:
        start = stream.read(_LONGEST_LINE).removeprefix(b"\xef\xbb\xbf")
        if not start.strip():
            raise InputError(f"{path} is empty.")
        # fastText's older files have no magic number, and begin with two small integers.
        if start.startswith(_FASTTEXT_MAGIC) or start[2:4] == start[6:8] == b"\0\0":
            _check_vocabulary(stream, start, path)
            return _read_fasttext(path)
        blank = len(start) - len(start.lstrip())
        first, _, rest = start[blank:].partition(b"\n")
        line = start.count(b"\n", 0, blank) + 1
        if b"\r" in first.strip():
            raise at_line(path, line, "its lines end in a bare carriage return. Save it with \\n.")
        if not (header := _HEADER.fullmatch(first)):
            _check_dimensions(size := _count_numbers(first, path, line), path, line)
            return _checked(_read_text(stream, start, 1, size, "GloVe", path), path)
        rows, size = map(int, header.groups())
        _check_dimensions(size, path, line)
        if _is_binary(rest, size):
            found = _read_binary(stream, rest, size, path)
        else:
            found = _read_text(stream, rest, line + 1, size, "word2vec text", path)
    if len(found.keys) != rows:
        cause = "is cut" if len(found.keys) < rows else "has more"
        raise at_line(
            path,
            line,
            f"the header promises {counted(rows, 'vector')}, and there are {len(found.keys):,}. "
            f"The file {cause}, or its header is wrong.",
        )
    return _checked(found, path)


def _check_dimensions(size: int, path: PathLike, line: int) -> None:
    if not 0 < size <= MOST_DIMENSIONS:
        raise at_line(
            path, line, f"{size:,} dimensions, where the limit is 1 to {MOST_DIMENSIONS:,}."
        )


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _count_numbers(line: bytes, path: PathLike, number: int) -> int:
    fields = line.split()[1:]
    size = next((n for n, field in enumerate(fields[::-1]) if not _is_number(field)), len(fields))
    if size < 2:
        raise at_line(path, number, _wrong_row(line, "this is no space, model or vector file:"))
    return size


def _wrong_row(line: bytes, fault: str) -> str:
    if found := re.search(rb"\d([,;|])-?\d", line):
        return f"{fault} it has {found[1].decode()!r} among its numbers, where spaces must be."
    return f"{fault} a row must be a word and its numbers, between spaces."


def _is_binary(rest: bytes, size: int) -> bool:
    """Whether the first vectors are raw floats, which hold bytes that text does not."""
    sample = rest[: max(16 * size, 2000)]
    first_row = sample.lstrip().partition(b" ")[2][: 4 * size]
    if re.fullmatch(rb"[-+.,;\deE \t]+", first_row.split(b"\n")[0].rstrip()) and len(first_row) > 8:
        return bool(re.search(rb"[\x00-\x08]", first_row))
    try:
        text = sample[: sample.rfind(b"\n") + 1 or None].decode()
    except UnicodeDecodeError:
        return True
    return bool(re.search(r"[\x00-\x08\x0e-\x1f]", text))


def _key(word: bytes) -> str:
    # word2vec cuts long words in mid-character. Escaping keeps such keys distinct.
    return word.decode(errors="backslashreplace")


def _line_blocks(
    stream: BinaryIO, start: bytes, line: int, path: PathLike
) -> Iterator[tuple[int, list[bytes]]]:
    rest = b""
    for block in chain([start], iter(lambda: stream.read(_BLOCK), b"")):
        *lines, rest = (rest + block).split(b"\n")
        if len(rest) > _LONGEST_LINE:
            raise at_line(path, line + len(lines), f"a row of over {_LONGEST_LINE:,} bytes.")
        yield line, lines
        line += len(lines)
    yield line, [rest]


def _read_text(
    stream: BinaryIO, start: bytes, line: int, size: int, format: str, path: PathLike
) -> VectorFile:
    def parse(block: tuple[int, list[bytes]]) -> tuple[list[str], np.ndarray]:
        keys, rows, numbers = [], [], []
        for number, raw in enumerate(block[1], block[0]):
            word, _, row = raw.rstrip().partition(b" ")
            if not word or b"\t" in word or row.count(b" ") != size - 1:
                if not raw.strip():
                    continue
                word, row = _untidy_row(raw, size, path, number)
            keys.append(_key(word))
            rows.append(row)
            numbers.append(number)
        if not rows:
            return [], np.empty((0, size), np.float32)
        columns = dict.fromkeys(map(str, range(size)), pl.Float32)
        vectors = pl.read_csv(
            b"\n".join(rows),
            has_header=False,
            separator=" ",
            quote_char=None,
            schema=columns,
            ignore_errors=True,
        ).to_numpy(order="c")
        if len(bad := np.argwhere(~np.isfinite(vectors))):
            cell = _key(rows[bad[0, 0]].split(b" ")[bad[0, 1]])
            raise at_line(path, numbers[bad[0, 0]], f"{cell!r:.40} is not a finite number.")
        return keys, vectors

    keys, parts = zip(*Crew.of().map(parse, _line_blocks(stream, start, line, path)), strict=True)
    return VectorFile(format, list(chain.from_iterable(keys)), np.concatenate(parts))


def _untidy_row(line: bytes, size: int, path: PathLike, number: int) -> tuple[bytes, bytes]:
    """A row with tabs or spare spaces, or whose key has spaces, as some of GloVe's do."""
    fields = line.split()
    word, values = fields[:-size], fields[-size:]
    if not word or (len(word) > 1 and _is_number(word[-1]) and not word[-1].isdigit()):
        fault = (
            f"{counted(len(fields) - 1, 'value')} where {size} are expected, so the file is cut, or"
        )
        raise at_line(path, number, _wrong_row(line, fault))
    return b" ".join(word), b" ".join(values)


def _read_binary(stream: BinaryIO, start: bytes, size: int, path: PathLike) -> VectorFile:
    keys, values, rest = [], bytearray(), b""
    for block in chain([start], iter(lambda: stream.read(_BLOCK), b"")):
        data, at = rest + block, 0
        while 0 <= (space := data.find(b" ", at)) < len(data) - 4 * size:
            keys.append(_key(data[at:space].lstrip(b"\n")))
            at = space + 1 + 4 * size
            values += data[space + 1 : at]
        if len(rest := data[at:]) > _LONGEST_LINE:
            break
    if rest.strip():
        raise InputError(
            f"{path} is cut, or its header is wrong: vector {len(keys) + 1:,} is not whole."
        )
    vectors = np.frombuffer(values, "<f4").reshape(-1, size)
    if len(bad := np.flatnonzero(~np.isfinite(vectors).all(axis=1))):
        raise InputError(f"{path}: vector {bad[0] + 1:,} ({keys[bad[0]]!r:.40}) is not finite.")
    return VectorFile("word2vec binary", keys, vectors)


def _check_vocabulary(stream: BinaryIO, start: bytes, path: PathLike) -> None:
    """gensim waits for ever for the end of a word in a fastText file that is cut."""
    count_at, at = (64, 92) if start.startswith(_FASTTEXT_MAGIC) else (56, 76)
    left, data = int.from_bytes(start[count_at : count_at + 4], "little"), start
    while left or at > len(data):
        if word := _FASTTEXT_WORD.match(data, at):
            left, at = left - 1, word.end()
        elif len(data) - at < _LONGEST_LINE and (block := stream.read(_BLOCK)):
            data, at = data[at:] + block, 0
        else:
            raise InputError(f"{path} is not a whole fastText model: it is cut among its words.")


def _read_fasttext(path: PathLike) -> VectorFile:
    fasttext = require("gensim.models.fasttext", "gensim")
    try:
        found = fasttext.load_facebook_vectors(str(Path(path).resolve()))
    except Exception as error:  # gensim trusts the file's numbers, and fails in many ways.
        raise InputError(f"{path} is not a whole fastText model; it may be cut: {error}") from error
    subwords = Subwords(found.vectors_ngrams, found.min_n, found.max_n) if found.bucket else None
    return VectorFile("fastText binary", found.index_to_key, found.vectors, subwords)


def _checked(found: VectorFile, path: PathLike) -> VectorFile:
    if not found.keys:
        raise InputError(f"{path} has no vectors.")
    keys = pl.Series(found.keys)
    first = keys.is_first_distinct()
    if not first.all():
        repeated = keys.filter(~first)
        warn(
            f"{path} repeats {counted(len(repeated), 'key')} ({some(repeated)}); the first is used."
        )
        found.keys, found.vectors = keys.filter(first).to_list(), found.vectors[first.to_numpy()]
    return found


def write_vectors(
    parts: Sequence[tuple[pl.Series, np.ndarray]], path: PathLike, format: str | None = None
) -> int:
    """Write keys and their vectors, and return how many. Spaces in a key become underscores."""
    from xopen import xopen

    format = format or ("word2vec-binary" if content_suffix(Path(path)) == ".bin" else "word2vec")
    check_choice("format", format, FORMATS)
    keys = pl.concat([keys for keys, _ in parts]).str.replace_all(r"[ \t\r\n]+", "_")
    keep = keys.is_first_distinct().to_numpy()
    if not keep.all():
        lost = keys.filter(~keep)
        warn(
            f"Left out {counted(len(lost), 'vector')} with the key of an earlier one: {some(lost)}."
        )
    with replacing(path) as scratch, xopen(scratch, "wb", threads=0) as file:
        if format != "glove":
            file.write(f"{keep.sum()} {parts[0][1].shape[1]}\n".encode())
        start = 0
        for _, vectors in parts:
            for first in range(0, len(vectors), _ROWS_AT_ONCE):
                block = vectors[first : first + _ROWS_AT_ONCE]
                rows = np.flatnonzero(keep[start : start + len(block)])
                file.write(_rows(keys.gather(rows + start), block[rows], format))
                start += len(block)
    return int(keep.sum())


def _rows(keys: pl.Series, vectors: np.ndarray, format: str) -> bytes:
    if format == "word2vec-binary":
        pairs = zip(keys, vectors.astype("<f4"), strict=True)
        return b"".join(b"%s %s\n" % (key.encode(), vector.tobytes()) for key, vector in pairs)
    table = pl.DataFrame(vectors, orient="row").insert_column(0, keys.alias("key"))
    return table.write_csv(include_header=False, separator=" ", quote_style="never").encode()
