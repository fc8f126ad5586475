"""Replacing a folder safely. It is written beside its target and renamed: whole, or absent."""

import errno
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from phrasespace.errors import InputError, some
from phrasespace.files import PathLike, SaveError, sync
from phrasespace.storage.folder import (
    FORMAT_VERSION,
    MANIFEST,
    Folder,
    beside,
    check_version,
    read_manifest,
)

_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


def new_folder(path: Path, kind: str) -> Folder:
    return Folder(path, {"format": "phrasespace", "format_version": FORMAT_VERSION, "kind": kind})


@contextmanager
def writing(path: PathLike, kind: str) -> Iterator[Folder]:
    """A new folder that replaces `path` when the block ends well, and vanishes otherwise."""
    with reserved(path, kind) as folder:
        try:
            folder.discard()
            folder.path.mkdir()
            yield folder
            publish(folder, path)
        finally:
            folder.discard()


@contextmanager
def reserved(path: PathLike, kind: str) -> Iterator[Folder]:
    """The place where `path` is prepared, as a killed run left it, and for this process alone."""
    from filelock import FileLock, Timeout

    target = Path(path).resolve()
    check_target(path, kind)
    lock = FileLock(beside(target, "lock"))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another process is writing {path}. Wait for it to end.") from None
    except OSError as error:
        raise SaveError.of(path, error) from error
    try:
        yield new_folder(beside(target, "partial"), kind)
    except OSError as error:
        if error.errno in _CANNOT_WRITE and not isinstance(error, SaveError):
            raise SaveError.of(path, error) from error
        raise
    finally:
        with suppress(OSError):  # Windows cannot remove a file that is open.
            beside(target, "lock").unlink()
        lock.release()


def check_target(shown: PathLike, kind: str) -> None:
    """Refuse an output that cannot be written, or holds anything but an earlier result of ours."""
    target = Path(shown).resolve()
    above = next((folder for folder in target.parents if folder.exists()), target)
    if not above.is_dir() or not os.access(above, os.W_OK):
        raise InputError(f"{shown} cannot be written: you cannot write in {above}. Choose another.")
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return
    manifest = read_manifest(target)
    if manifest is None:
        raise InputError(
            f"{shown} exists and phrasespace did not make it, so it is not replaced. "
            "Choose another output."
        )
    check_version(shown, manifest, ", or choose another output. It is not replaced")
    if manifest.get("kind") == "space" != kind:
        raise InputError(f"{shown} is a space, and a model does not replace one. Choose another.")
    ours = {MANIFEST, ".DS_Store", *manifest.get("files", ())}
    if others := sorted({entry.name for entry in target.iterdir()} - ours):
        raise InputError(
            f"{shown} holds files that phrasespace did not put there ({some(others)}), "
            "so it is not replaced. Move them, or choose another output."
        )


def seal(folder: Folder) -> None:
    """Get every file onto the disk, and then the manifest that lists them."""
    files = sorted(f for f in folder.path.iterdir() if f.is_file() and f.name != MANIFEST)
    folder.manifest["files"] = {file.name: file.stat().st_size for file in files}
    for file in files:
        sync(file)
    (folder.path / MANIFEST).write_text(json.dumps(folder.manifest, indent=1), encoding="utf-8")
    sync(folder.path / MANIFEST)


def publish(folder: Folder, path: PathLike) -> None:
    """Put a finished folder in the place of `path`."""
    folder.close()
    seal(folder)
    check_target(path, folder.manifest["kind"])
    target = Path(path).resolve()
    old = beside(target, "old")
    if target.exists():
        shutil.rmtree(old, ignore_errors=True)
        target.rename(old)
    try:
        folder.path.rename(target)
    except BaseException:
        if old.exists() and not target.exists():
            old.rename(target)
        raise
    shutil.rmtree(old, ignore_errors=True)
