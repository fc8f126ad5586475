"""One folder of named arrays and tables: reading them, and writing them."""

import io
import json
import mmap
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl
from numpy.typing import DTypeLike

from phrasespace.errors import InputError
from phrasespace.files import PathLike

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
ROW_GROUP = 2**15


def read_manifest(path: Path) -> dict[str, Any] | None:
    """The manifest of a folder that phrasespace made, or None for anything else."""
    try:
        manifest = json.loads((path / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError, RecursionError):
        return None
    ours = isinstance(manifest, dict) and manifest.get("format") == "phrasespace"
    return manifest if ours else None


def check_version(shown: PathLike, manifest: dict[str, Any], advice: str = "") -> None:
    if isinstance(version := manifest.get("format_version"), int) and version > FORMAT_VERSION:
        raise InputError(
            f"{shown} has format version {version}, and this release reads up to version "
            f"{FORMAT_VERSION}. Upgrade phrasespace{advice}."
        )


def write_array(
    file: BinaryIO, shape: tuple[int, ...], dtype: DTypeLike, parts: Iterable[np.ndarray]
) -> None:
    header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": tuple(map(int, shape))}
    np.lib.format.write_array_header_1_0(file, header)
    for part in parts:
        file.write(np.ascontiguousarray(part, dtype).ravel().data)


def beside(target: Path, role: str) -> Path:
    return target.with_name(f".{target.name}.{role}")


def _damaged(shown: PathLike, fault: str) -> InputError:
    return InputError(f"{shown} is damaged: {fault}. Copy or build it again.")


class Folder:
    """Named arrays and tables, and the manifest that describes them."""

    def __init__(self, path: Path, manifest: dict[str, Any]) -> None:
        self.path = path
        self.manifest = manifest
        self._maps: dict[str, mmap.mmap] = {}
        self._scans: dict[str, pl.LazyFrame] = {}

    def __reduce__(self) -> tuple[type, tuple[Path, dict[str, Any]]]:
        """Sent to another process, it opens its files there."""
        return Folder, (self.path, self.manifest)

    @classmethod
    def open(cls, path: PathLike) -> "Folder":
        """Open a saved folder. Its files are opened now, so a rebuild cannot mix with them."""
        where = Path(path).resolve()
        if not where.exists() and beside(where, "old").exists():
            where = beside(where, "old")  # A save was killed between its two renames.
        if not where.exists() and beside(where, "partial").exists():
            raise InputError(f"{path} is unfinished. If its command has stopped, run it again.")
        if not where.exists():
            raise InputError(f"{path} does not exist. Make a space with `phrasespace build`.")
        manifest = read_manifest(where)
        if manifest is None and any(where.glob("*.npy")) and any(where.glob("*.parquet")):
            raise _damaged(path, f"its {MANIFEST} is missing or cut")
        if manifest is None:
            raise InputError(
                f"{path} is not a phrasespace space or model: it has no valid {MANIFEST}. "
                f"If it holds text, run `phrasespace build {path} -o SPACE` first."
            )
        check_version(path, manifest)
        for name, kind in (("format_version", int), ("kind", str), ("files", dict)):
            if not isinstance(manifest.get(name), kind):
                raise _damaged(path, f"its {MANIFEST} has no valid {name!r}")
        folder = cls(where, manifest)
        if fault := folder.fault():
            raise _damaged(path, fault)
        for name in manifest["files"]:
            # A copy that stopped after reserving its room has the right size, and ends in zeros.
            ending = folder._map(name)[-4:]
            if name.endswith(".parquet"):
                if ending != b"PAR1":
                    raise _damaged(path, f"{name} does not end as a table does")
                folder.scan(name.removesuffix(".parquet"))
        return folder

    def fault(self) -> str | None:
        """What is wrong with the files that the manifest lists, if anything."""
        for name, size in self.manifest["files"].items():
            if not (self.path / name).is_file():
                return f"{name} is missing"
            if (found := (self.path / name).stat().st_size) != size:
                return f"{name} has {found:,} bytes, not {size:,}"
        return None

    def info(self) -> dict[str, Any]:
        """The part of the manifest that is of use to a person."""
        shown = ("kind", "format_version", "corpus", "contents", "settings", "training", "sources")
        return {name: deepcopy(self.manifest[name]) for name in shown if name in self.manifest}

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except FileNotFoundError:
            raise _damaged(self.path, f"{name} is missing") from None
        except (ValueError, pl.exceptions.ComputeError) as error:
            raise _damaged(self.path, f"{name} cannot be read ({error})") from error

    def _map(self, name: str) -> mmap.mmap:
        if name not in self._maps:
            with self._reading(name), (self.path / name).open("rb") as file:
                self._maps[name] = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return self._maps[name]

    def array(self, name: str) -> np.ndarray:
        """A read-only, memory-mapped array."""
        buffer = self._map(f"{name}.npy")
        with self._reading(f"{name}.npy"):
            header = io.BytesIO(buffer[:4096])
            np.lib.format.read_magic(header)
            shape, _, dtype = np.lib.format.read_array_header_1_0(header)
            return np.frombuffer(buffer, dtype, offset=header.tell()).reshape(shape)

    def release(self, *names: str) -> None:
        """Hand back the pages of arrays that were read, so that a long pass holds few."""
        for name in names:
            if hasattr(mmap, "MADV_DONTNEED") and f"{name}.npy" in self._maps:
                self._maps[f"{name}.npy"].madvise(mmap.MADV_DONTNEED)

    def scan(self, name: str) -> pl.LazyFrame:
        """A table that is read only as far as a query needs it."""
        if name not in self._scans:
            path = self.path / f"{name}.parquet"
            with self._reading(path.name), path.open("rb") as file:
                self._scans[name] = pl.scan_parquet(file)
        return self._scans[name]

    def table(
        self, name: str, columns: list[str] | None = None, rows: int | None = None
    ) -> pl.DataFrame:
        with self._reading(f"{name}.parquet"):
            return self.scan(name).select(columns or pl.all())[:rows].collect()

    def save_array(self, name: str, array: np.ndarray) -> None:
        self.stream_array(name, array.shape, array.dtype, [array])

    def save_table(self, name: str, table: pl.DataFrame | pl.LazyFrame) -> None:
        """Save a table. A lazy one need not fit in memory."""
        self._scans.pop(name, None)
        whole = table.rechunk().lazy() if isinstance(table, pl.DataFrame) else table
        try:
            with (self.path / f"{name}.parquet").open("wb") as file:
                whole.sink_parquet(file, compression="lz4", row_group_size=ROW_GROUP)
        except (pl.exceptions.ComputeError, OSError) as error:
            # Polars gives a full disk's error number only in its message.
            if found := re.search(r"os error (\d+)", str(error)):
                raise OSError(int(found[1]), os.strerror(int(found[1]))) from error
            raise

    def stream_array(
        self, name: str, shape: tuple[int, ...], dtype: DTypeLike, parts: Iterable[np.ndarray]
    ) -> None:
        """Save an array that comes in parts, and need not fit in memory."""
        with (self.path / f"{name}.npy").open("wb") as file:
            write_array(file, shape, dtype, parts)

    def has(self, file: str) -> bool:
        return file in self.manifest.get("files", ())

    def copy_from(self, other: "Folder", file: str) -> None:
        (self.path / file).write_bytes(other._map(file))

    def scratch(self, name: str) -> "Folder":
        """A sub-folder for work in progress. It is not part of what is saved."""
        (self.path / name).mkdir(exist_ok=True)
        return Folder(self.path / name, {})

    def close(self) -> None:
        self._maps.clear()
        self._scans.clear()

    def discard(self) -> None:
        self.close()
        shutil.rmtree(self.path, ignore_errors=True)
