"""`load`: open whatever a path holds. Its kind is read from the thing itself."""

import os
from pathlib import Path
from typing import Any

from phrasespace.composition import choosing
from phrasespace.composition.composed import Composed
from phrasespace.encoder import PairScorer
from phrasespace.encoder.external import External
from phrasespace.errors import InputError
from phrasespace.files import PathLike
from phrasespace.space import Space
from phrasespace.storage import Folder
from phrasespace.vectors.file_words import FileWords
from phrasespace.vectors.trained_words import TrainedWords


def load(model: PathLike | Any, *, compose: str | None = None) -> Any:
    """Open a model, and give it a composition function if one is named.

    `model` is a space, a trained model, a word2vec, GloVe or fastText file, a
    sentence-transformers folder or "st:NAME" on the hub, or any object with `encode`.
    The result is a `Space` for a space, and otherwise an `Encoder` or a pair scorer.
    """
    found = _open(os.fspath(model)) if isinstance(model, str | os.PathLike) else model
    found = found if isinstance(found, PairScorer) else External(found)
    return found if compose in (None, "default") else choosing.compose(found, str(compose))


def load_space(space: PathLike | Space) -> Space:
    if isinstance(space, Space):
        return space
    folder = Folder.open(space)
    if folder.manifest["kind"] != "space":
        raise InputError(f"{space} holds a trained model. This needs the space that `build` made.")
    return Space(folder)


def _open(name: str) -> PairScorer:
    path = Path(name)
    # Only these prefixes reach the hub, so a mistyped path never becomes a download.
    on_hub = not path.exists() and name.startswith(("st:", "sentence-transformers/"))
    if on_hub or (path / "modules.json").is_file():
        return External.sentence_transformer(name.removeprefix("st:") if on_hub else name)
    if path.exists() and not path.is_dir():
        return Composed(FileWords(name))
    folder = Folder.open(name)
    kind = folder.manifest["kind"]
    if kind not in ("space", "vectors"):
        raise InputError(f"{name} holds a {kind!r} model, which needs a newer phrasespace.")
    return Space(folder) if kind == "space" else Composed(TrainedWords(folder))
