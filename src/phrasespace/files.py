"""Reading and replacing a user's files, compressed or not, with errors that name the cause."""

import codecs
import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TextIO, cast

from phrasespace.errors import InputError, PhrasespaceError, at_line

PathLike = str | os.PathLike[str]
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
# In characters. A line may hold a whole document, or in some formats only a token or a few fields.
LONGEST_LINE = 50_000_000
LONGEST_SHORT_LINE = 1_000_000


class SaveError(PhrasespaceError, OSError):
    """The disk would not take a result."""

    @classmethod
    def of(cls, path: PathLike, cause: OSError) -> "SaveError":
        kept = " What was there is unchanged." * os.path.exists(path)
        return cls(cause.errno, f"{path} could not be written: {cause.strerror or cause}.{kept}")

    def __str__(self) -> str:
        return str(self.strerror)


def several(given: Any) -> list[Any]:
    """One path or model, or any iterable of them, as a list."""
    # A string has `encode` too, and a sentence-transformers model can be iterated.
    alone = hasattr(given, "encode") or not isinstance(given, Iterable)
    return [given] if alone else list(given)


def content_suffix(path: Path) -> str:
    """The suffix under any compression suffix: '.csv' for 'News.CSV.gz'."""
    name = Path(path.name.lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSED else name.suffix


@contextmanager
def open_bytes(
    path: PathLike, on_open: Callable[[BinaryIO], None] | None = None
) -> Iterator[BinaryIO]:
    """Open a file, decompressed. `on_open` gets the file on disk, to follow its progress."""
    from xopen import xopen

    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A file's name is needed here, not a {type(path).__name__}.")
    try:
        with open(path, "rb") as raw:
            if on_open:
                on_open(raw)
            with xopen(raw, "rb", threads=0) as stream:
                yield stream
    except FileNotFoundError as error:
        raise InputError(f"{path} does not exist.") from error
    except IsADirectoryError as error:
        raise InputError(f"{path} is a folder, and a file is needed here.") from error
    except Exception as error:
        # Each decompressor has an error class of its own, with no common base.
        damaged = type(error).__name__ in ("error", "IsalError", "LZMAError", "ZstdError")
        if isinstance(error, PhrasespaceError) or not (
            damaged or isinstance(error, OSError | EOFError)
        ):
            raise
        raise InputError(f"{path} cannot be read, or is cut or damaged: {error}") from error


@contextmanager
def open_text(
    path: PathLike, encoding: str = "utf-8", on_open: Callable[[BinaryIO], None] | None = None
) -> Iterator[TextIO]:
    """Open a text file with universal newlines and without its byte order mark."""
    try:
        codec = codecs.lookup(encoding).name
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}. Try cp1252 or utf-16.") from None
    try:
        with open_bytes(path, on_open) as stream:
            yield cast(TextIO, io.TextIOWrapper(stream, "utf-8-sig" if codec == "utf-8" else codec))
    except UnicodeError as error:
        with open_bytes(path) as stream:
            lines = _lines(io.TextIOWrapper(stream, codec, errors="replace"), LONGEST_LINE)
            try:
                number, line = next((n, text) for n, text in lines if "\ufffd" in text)
            except (StopIteration, UnicodeError):
                number, line = 1, ""
        refuse_binary(line, path, number)
        raise at_line(
            path,
            number,
            f"this is not {encoding} text. Name its encoding, as in --encoding cp1252, "
            "or leave it out if it is a binary file.",
        ) from error


def refuse_binary(text: str, path: PathLike, first_line: int = 1) -> None:
    if (position := text.find("\0")) >= 0:
        raise at_line(
            path,
            first_line + text.count("\n", 0, position),
            "a NUL byte, so this is a binary file and not UTF-8 text. "
            "If it is UTF-16 text, use --encoding utf-16.",
        )


def _lines(stream: TextIO, longest: int) -> Iterator[tuple[int, str]]:
    return enumerate(iter(partial(stream.readline, longest + 1), ""), 1)


def numbered_lines(
    stream: TextIO, path: PathLike, longest: int = LONGEST_LINE
) -> Iterator[tuple[int, str]]:
    """Each line's number, from 1, and its text without the line end."""
    for number, line in _lines(stream, longest):
        if "\0" in line:
            refuse_binary(line, path, number)
        if len(line := line.removesuffix("\n")) > longest:
            raise at_line(
                path, number, f"a line of over {longest:,} characters, which is the limit."
            )
        yield number, line


def read_lines(
    path: PathLike, encoding: str = "utf-8", longest: int = LONGEST_LINE
) -> Iterator[str]:
    """Every line, blank ones too."""
    with open_text(path, encoding) as stream:
        yield from (line for _, line in numbered_lines(stream, path, longest))


def read_list(path: PathLike, encoding: str = "utf-8", *, may_be_empty: bool = False) -> list[str]:
    """A list with one entry a line. Blank lines are not entries."""
    entries = [entry for line in read_lines(path, encoding) if (entry := line.strip())]
    if not entries and not may_be_empty:
        raise InputError(f"{path} is empty. It needs one entry a line.")
    return entries


def sync(path: Path) -> None:
    """Wait until a file is on the disk."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch file that takes the place of `path` only once it is whole, and on the disk.

    Writers to one path take turns. So they can share a scratch name, and each clears away what a
    killed one left.
    """
    from filelock import FileLock

    if Path(path).exists() and not Path(path).is_file():
        kind = "a folder" if Path(path).is_dir() else "a device or a pipe"
        raise InputError(f"{path} is {kind}, and a file name is needed here.")
    target = Path(path).resolve()
    scratch, lock = (target.with_name(f".{role}-{target.name}") for role in ("partial", "lock"))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(lock):
            try:
                scratch.unlink(missing_ok=True)
                yield scratch
                sync(scratch)
                scratch.replace(target)
            finally:
                scratch.unlink(missing_ok=True)
                with suppress(OSError):  # Windows cannot remove a file that is open.
                    lock.unlink()
    except OSError as error:
        raise SaveError.of(path, error) from error
