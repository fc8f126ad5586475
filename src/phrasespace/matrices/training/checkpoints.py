"""The state of an unfinished run, in a folder beside the model that it will become."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from phrasespace.errors import InputError, some, warn
from phrasespace.files import PathLike
from phrasespace.storage import Folder, check_target, read_manifest, writing

Arrays = dict[str, np.ndarray]
# The one setting that may change on resuming, so that a run that diverged can go on.
_FREE = "learning_rate"


class Checkpoint:
    """`run` has the settings and whatever identifies the data. Only the same run can resume."""

    def __init__(self, model: PathLike, run: dict[str, Any], *, resume: bool) -> None:
        target = Path(model).resolve()
        self.path, self.run = target.with_name(f"{target.name}.checkpoint"), run
        check_target(self.path, "checkpoint")
        found = read_manifest(self.path)
        if found and found["kind"] != "checkpoint":
            raise InputError(f"{self.path} holds a model. Move it, or choose another output.")
        if found and not resume:
            raise InputError(
                f"{self.path} holds an unfinished run. Add --resume to go on with it, or delete it."
            )
        if resume and not found:
            warn(f"There is no checkpoint for {model}, so training starts at its first step.")
        earlier = found["run"] if found else run
        if changed := [k for k in earlier | run if k != _FREE and earlier.get(k) != run.get(k)]:
            had = some(f"{name} {earlier.get(name)}" for name in changed)
            raise InputError(
                f"{self.path} is from another run, with {had}. Match that, or delete it."
            )

    def load(self) -> tuple[dict[str, Arrays], dict[str, Any]] | None:
        """Named groups of arrays, and the record that was saved with them."""
        if not read_manifest(self.path):
            return None
        folder, groups = Folder.open(self.path), dict[str, Arrays]()
        for file in folder.manifest["files"]:
            group, name = file.removesuffix(".npy").split("-", 1)
            groups.setdefault(group, {})[name] = np.load(folder.path / file)
        return groups, folder.manifest["record"]

    def save(self, groups: dict[str, Arrays], record: dict[str, Any]) -> None:
        with writing(self.path, "checkpoint") as folder:
            folder.manifest |= {"run": self.run, "record": record}
            for group, arrays in groups.items():
                for name, array in arrays.items():
                    folder.save_array(f"{group}-{name}", array)

    def advice(self) -> str:
        if not read_manifest(self.path):
            return "No checkpoint was saved."
        return f"The last good checkpoint is in {self.path}, and --resume goes on from it."

    @contextmanager
    def explaining(self, more: str = "") -> Iterator[None]:
        """Say what is kept when the work is interrupted."""
        try:
            yield
        except (KeyboardInterrupt, SystemExit):
            warn(f"Training was stopped. {self.advice()} {more}".strip())
            raise

    def remove(self) -> None:
        if read_manifest(self.path):
            shutil.rmtree(self.path)
