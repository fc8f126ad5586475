"""Work that outlives a kill: pieces that are whole or absent, and steps that are done once.

Everything is named by a hash of what it was made from, the code included. So a later run finds
the work that still holds, and can never take up any that does not.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

import polars as pl

from phrasespace.errors import warn
from phrasespace.files import PathLike
from phrasespace.storage.folder import Folder, read_manifest
from phrasespace.storage.saving import check_target, new_folder, publish, reserved, seal
from phrasespace.work import give_back_memory

Item = TypeVar("Item")


def fingerprint(facts: object, texts: Iterable[str] = ()) -> str:
    digest = hashlib.sha256(json.dumps([code_version(), facts]).encode())
    for text in texts:
        digest.update(text.encode(errors="surrogatepass"))
    return digest.hexdigest()[:32]


@cache
def code_version() -> str:
    """Tells apart any two installs that could count differently, whatever their version says."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix)
    digest = hashlib.sha256("".join(path.read_text("utf-8") for path in sources).encode())
    return (
        f"{digest.hexdigest()[:12]} with Polars {pl.__version__}, simplemma {version('simplemma')}"
    )


@dataclass(frozen=True)
class Pieces:
    """A folder of small folders. Any process may make any of them, even two at once."""

    path: Path

    @property
    def scratch(self) -> Folder:
        """The same place, for loose tables that no later run takes up."""
        return Folder(self.path, {})

    def has(self, name: str) -> bool:
        manifest = read_manifest(self.path / name)
        return manifest is not None and Folder(self.path / name, manifest).fault() is None

    def open(self, name: str) -> Folder:
        """A handle of its own for each reader, so that no piece stays open."""
        return Folder(self.path / name, read_manifest(self.path / name) or {})

    def make(self, write: Callable[[Item, Folder], None], task: tuple[str, Item]) -> str:
        """Have `write` fill the piece that a task names, unless it is there. Returns the name."""
        name, item = task
        if (self.path / name).exists():
            if self.has(name):
                return name
            self.open(name).discard()
        folder = new_folder(self.path / f"{name}.{uuid4().hex}", "piece")
        folder.path.mkdir()
        try:
            write(item, folder)
            folder.close()
            seal(folder)
            folder.path.rename(self.path / name)
        except OSError:
            if not self.has(name):  # Otherwise another worker was first.
                raise
        finally:
            folder.discard()
        return name

    def names(self) -> list[str]:
        return [path.name for path in self.path.glob("*") if "." not in path.name]


class Progress:
    """A folder in the making. Its `shards` stay to the end, for any run with the same text."""

    def __init__(self, folder: Folder) -> None:
        folder.path.mkdir(exist_ok=True)
        self.folder, self.work = folder, folder.scratch("work")
        self.shards = Pieces(self.work.scratch("shards").path)

    def begin(self, facts: object) -> None:
        """Take up the steps that were done for the same facts."""
        run, found = fingerprint(facts), read_manifest(self.folder.path)
        if found and found.get("run") == run and Folder(self.folder.path, found).fault() is None:
            self.folder.manifest |= found
            return
        for path in self.folder.path.iterdir():
            if path.is_file():
                path.unlink()
        self.folder.manifest |= {"run": run, "steps": []}
        seal(self.folder)

    def step(self, name: str, do: Callable[[Pieces], object]) -> None:
        """Do a step, unless it is done. It gets a place for pieces, which goes when it ends."""
        manifest = self.folder.manifest
        if name not in manifest["steps"]:
            scratch = self.work.scratch(f"{name}-{manifest['run']}")
            do(Pieces(scratch.path))
            manifest["steps"].append(name)
            seal(self.folder)
            scratch.discard()
            give_back_memory()


@contextmanager
def resuming(path: PathLike, kind: str) -> Iterator[Progress]:
    """`writing`, for long work. When it fails with several shards finished, they are kept."""
    with reserved(path, kind) as folder:
        shards = Pieces(folder.path / "work" / "shards")
        try:
            progress = Progress(folder)
            yield progress
            check_target(path, kind)
            progress.work.discard()
            del folder.manifest["run"], folder.manifest["steps"]
            publish(folder, path)
        except BaseException:
            if len(shards.names()) > 1:
                with suppress(Warning):  # Where warnings are errors, the real cause comes first.
                    warn(
                        f"The finished work is kept in {folder.path}. Build to the same output "
                        "again to go on from it, or delete it."
                    )
            else:
                folder.discard()
            raise
