"""The folder format: `manifest.json` beside `.npy` arrays and Parquet tables.

A folder is written beside its target and renamed, so it is whole or absent.
"""

import io
import json
import mmap
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl
from numpy.typing import DTypeLike

from phrasespace.errors import InputError, some
from phrasespace.files import PathLike

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


def read_manifest(path: Path) -> dict[str, Any] | None:
    """The manifest of a folder that phrasespace made, or None for anything else."""
    try:
        manifest = json.loads((path / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError):
        return None
    ours = isinstance(manifest, dict) and manifest.get("format") == "phrasespace"
    return manifest if ours else None


def write_array(
    file: BinaryIO, shape: tuple[int, ...], dtype: DTypeLike, parts: Iterable[np.ndarray]
) -> None:
    header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": tuple(map(int, shape))}
    np.lib.format.write_array_header_1_0(file, header)
    for part in parts:
        file.write(np.ascontiguousarray(part, dtype).ravel().data)


def _beside(target: Path, role: str) -> Path:
    return target.with_name(f".{target.name}.{role}")


class Folder:
    """Named arrays and tables, and the manifest that describes them."""

    def __init__(self, path: Path, manifest: dict[str, Any]) -> None:
        self.path = path
        self.manifest = manifest
        self._maps: dict[str, mmap.mmap] = {}

    @classmethod
    def open(cls, path: PathLike) -> "Folder":
        """Open a saved folder. Its files are mapped now, so a rebuild cannot mix with them."""
        where = Path(path).resolve()
        if not where.exists() and _beside(where, "old").exists():
            where = _beside(where, "old")  # A save was killed between its two renames.
        if not where.exists():
            raise InputError(f"{path} does not exist. Make a space with `phrasespace build`.")
        manifest = read_manifest(where)
        if manifest is None:
            raise InputError(
                f"{path} is not a phrasespace space or model: it has no valid {MANIFEST}. "
                f"If it holds text, run `phrasespace build {path} -o SPACE` first."
            )
        if manifest["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {manifest['format_version']}, and this release reads "
                f"up to version {FORMAT_VERSION}. Upgrade phrasespace."
            )
        folder = cls(where, manifest)
        for name, size in manifest["files"].items():
            found = (where / name).stat().st_size if (where / name).is_file() else None
            if found != size:
                fault = "is missing" if found is None else f"has {found:,} bytes, not {size:,}"
                raise InputError(f"{path} is damaged: {name} {fault}. Copy or build it again.")
            folder._map(name)
        return folder

    def info(self) -> dict[str, Any]:
        """The part of the manifest that is of use to a person."""
        shown = ("kind", "format_version", "corpus", "contents", "settings", "training", "sources")
        return {name: deepcopy(self.manifest[name]) for name in shown if name in self.manifest}

    def _map(self, name: str) -> mmap.mmap:
        if name not in self._maps:
            with (self.path / name).open("rb") as file:
                self._maps[name] = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return self._maps[name]

    def array(self, name: str) -> np.ndarray:
        """A read-only, memory-mapped array."""
        buffer = self._map(f"{name}.npy")
        header = io.BytesIO(buffer[:4096])
        np.lib.format.read_magic(header)
        shape, _, dtype = np.lib.format.read_array_header_1_0(header)
        return np.frombuffer(buffer, dtype, offset=header.tell()).reshape(shape)

    def release(self, name: str) -> None:
        """Hand back the pages of an array that were read, so that a long pass holds few."""
        if hasattr(mmap, "MADV_DONTNEED"):
            self._map(f"{name}.npy").madvise(mmap.MADV_DONTNEED)

    def table(self, name: str, columns: list[str] | None = None) -> pl.DataFrame:
        return pl.read_parquet(self._map(f"{name}.parquet")[:], columns=columns)

    def save_array(self, name: str, array: np.ndarray) -> None:
        self.stream_array(name, array.shape, array.dtype, [array])

    def save_table(self, name: str, table: pl.DataFrame) -> None:
        table.rechunk().write_parquet(self.path / f"{name}.parquet", compression="lz4")

    def stream_array(
        self, name: str, shape: tuple[int, ...], dtype: DTypeLike, parts: Iterable[np.ndarray]
    ) -> None:
        """Save an array that comes in parts, and need not fit in memory."""
        with (self.path / f"{name}.npy").open("wb") as file:
            write_array(file, shape, dtype, parts)

    def has(self, file: str) -> bool:
        return file in self._maps

    def copy_from(self, other: "Folder", file: str) -> None:
        (self.path / file).write_bytes(other._map(file))

    def scratch(self, name: str) -> "Folder":
        """A sub-folder for work in progress. It is not part of what is saved."""
        (self.path / name).mkdir(exist_ok=True)
        return Folder(self.path / name, {})

    def discard(self) -> None:
        self._maps.clear()
        shutil.rmtree(self.path, ignore_errors=True)


@contextmanager
def writing(path: PathLike, kind: str) -> Iterator[Folder]:
    """A new folder that replaces `path` when the block ends well, and vanishes otherwise."""
    from filelock import FileLock, Timeout

    target = Path(path).resolve()
    check_target(path, kind)
    target.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(_beside(target, "lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another process is writing {path}. Wait for it to end.") from None
    manifest = {"format": "phrasespace", "format_version": FORMAT_VERSION, "kind": kind}
    folder = Folder(_beside(target, "partial"), manifest)
    try:
        folder.discard()
        folder.path.mkdir()
        yield folder
        _seal(folder)
        check_target(path, kind)
        _swap(folder.path, target)
    finally:
        folder.discard()
        with suppress(OSError):  # Windows cannot remove a file that is open.
            _beside(target, "lock").unlink()
        lock.release()


def check_target(shown: PathLike, kind: str) -> None:
    """Refuse an output that holds anything but an earlier result of ours."""
    target = Path(shown).resolve()
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return
    manifest = read_manifest(target)
    if manifest is None:
        raise InputError(
            f"{shown} exists and phrasespace did not make it, so it is not replaced. "
            "Choose another output."
        )
    if manifest.get("kind") == "space" != kind:
        raise InputError(f"{shown} is a space, and a model does not replace one. Choose another.")
    ours = {MANIFEST, ".DS_Store", *manifest.get("files", ())}
    if others := sorted({entry.name for entry in target.iterdir()} - ours):
        raise InputError(
            f"{shown} holds files that phrasespace did not put there ({some(others)}), "
            "so it is not replaced. Move them, or choose another output."
        )


def _seal(folder: Folder) -> None:
    """Write the manifest, and get every file onto the disk before the old ones go."""
    folder._maps.clear()
    files = sorted(folder.path.iterdir())
    folder.manifest["files"] = {file.name: file.stat().st_size for file in files}
    (folder.path / MANIFEST).write_text(json.dumps(folder.manifest, indent=1), encoding="utf-8")
    for file in (*files, folder.path / MANIFEST):
        with file.open("r+b") as stream:
            os.fsync(stream.fileno())


def _swap(new: Path, target: Path) -> None:
    old = _beside(target, "old")
    if target.exists():
        shutil.rmtree(old, ignore_errors=True)
        target.rename(old)
    try:
        new.rename(target)
    except BaseException:
        if old.exists() and not target.exists():
            old.rename(target)
        raise
    shutil.rmtree(old, ignore_errors=True)
