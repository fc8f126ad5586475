"""A corpus as the user names it: files, folders, globs or an iterable of strings."""

import glob
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from phrasespace.corpus.readers import READERS, format_of
from phrasespace.corpus.readers.pieces import Piece, ReadOptions, document
from phrasespace.errors import InputError, check_choice, counted, some, warn
from phrasespace.files import PathLike, content_suffix, open_text
from phrasespace.storage import read_manifest

Corpus = PathLike | Iterable[PathLike] | Iterable[str] | Iterable[tuple[str, str]]

_NOT_TEXT = frozenset(
    ".pdf .doc .docx .odt .rtf .epub .xls .xlsx .ods .ppt .pptx .zip .tar .tgz .7z .rar .png .jpg "
    ".jpeg .gif .tif .tiff .mp3 .mp4 .wav .db .sqlite .npy .parquet .bin .pkl .pyc .exe".split()
)
_ABOUT_THE_CORPUS = ("readme", "license", "licence")


class Sources:
    """The pieces of a corpus, in an order that does not depend on how its files were listed."""

    def __init__(self, corpus: Corpus, options: ReadOptions) -> None:
        check_choice("format", options.format, ("auto", *READERS))
        self.options = options
        self._texts: Iterable[object] | None = None
        self._open: BinaryIO | None = None
        self._finished_bytes = 0
        if isinstance(corpus, str | os.PathLike):
            corpus = [corpus]
        items = iter(corpus)
        first = next(items, None)
        if first is None:
            raise InputError("The corpus is empty: no files and no texts were given.")
        self.paths: list[Path] = []
        if _names_files(first, corpus):
            self.paths = _expand([first, *items])
        else:
            self._texts = chain([first], items)
        self.formats = [format_of(path, options) for path in self.paths] or ["text"]
        self.names = [_shown(path) for path in self.paths] or ["texts"]
        self.total_bytes = sum(path.stat().st_size for path in self.paths) or None

    def bytes_read(self) -> int:
        with suppress(ValueError, OSError):  # The file is closed, or is a pipe.
            return self._finished_bytes + (self._open.tell() if self._open else 0)
        return self._finished_bytes

    def __iter__(self) -> Iterator[tuple[int, Piece]]:
        """Each piece, with the number of its source."""
        for number, text in enumerate(self._texts or (), 1):
            name, text = text if isinstance(text, tuple) and len(text) == 2 else (number, text)
            if not isinstance(text, str):
                raise InputError(f"Text {number} of the corpus is not a string but {text!r:.40}.")
            yield from ((0, piece) for piece in document(str(name), text, f"Text {number}"))
        for number, (path, format) in enumerate(zip(self.paths, self.formats, strict=False)):
            with open_text(path, self.options.encoding, self._watch) as stream:
                yield from ((number, each) for each in READERS[format](stream, path, self.options))
            self._finished_bytes += path.stat().st_size

    def _watch(self, file: BinaryIO) -> None:
        self._open = file


def _shown(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")


def _names_files(first: object, corpus: object) -> bool:
    """Strings are paths when the first one exists or could not be running text."""
    if not isinstance(first, str):
        return isinstance(first, os.PathLike)
    if len(first) > 1000 or "\n" in first or not first:
        return False
    if os.path.exists(first):
        return True
    alone = isinstance(corpus, list | tuple) and len(corpus) == 1
    suffix = Path(first).suffix
    file_like = first.endswith("/") or (suffix[1:].isalnum() and suffix.islower())
    if " " in first:
        return (alone and file_like) or ("*" in first and bool(glob.glob(first, recursive=True)))
    return alone or file_like or "/" in first or "*" in first


def _expand(names: list[object]) -> list[Path]:
    files: dict[Path, Path] = {}
    skipped: list[Path] = []
    for name in names:
        if not isinstance(name, str | os.PathLike):
            raise InputError(f"The corpus mixes paths with {name!r:.40}. Give paths or texts.")
        given = os.path.expanduser(name)
        matches = [given] if os.path.exists(given) else glob.glob(given, recursive=True)
        if not matches:
            fault = "matches no file" if glob.has_magic(given) else "does not exist"
            raise InputError(f"{given:.200} {fault}.")
        for match in map(Path, sorted(matches)):
            if read_manifest(match) and str(match) == str(Path(given)):
                raise InputError(f"{match} is a phrasespace space or model, not a corpus.")
            named = not match.is_dir() and os.path.exists(given)
            for path in _walk(match) if match.is_dir() else [match]:
                if content_suffix(path) in _NOT_TEXT and named:
                    raise InputError(f"{path} is a binary file. Save it as plain text first.")
                about = path.name.lower().split(".")[0] in _ABOUT_THE_CORPUS
                if not named and (about or content_suffix(path) in _NOT_TEXT):
                    skipped.append(path)
                else:
                    files.setdefault(path.resolve(), path)
    if skipped:
        warn(f"Left out {counted(len(skipped), 'file')} of other kinds: {some(skipped)}.")
    if not files:
        raise InputError(f"The corpus is empty: there is no text file in {some(names)}.")
    return [files[key] for key in sorted(files, key=Path.as_posix)]


def _walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """The files in a folder, without hidden ones and without any space that is kept there."""
    if folder.resolve() in above or read_manifest(folder):
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from _walk(path, above | {folder.resolve()})
        else:
            yield path
