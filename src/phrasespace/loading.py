"""`load`: open whatever a path holds. Its kind is read from the thing itself."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from phrasespace.composition import choosing
from phrasespace.composition.composed import Composed
from phrasespace.composition.learned import model as learned
from phrasespace.encoder import PairScorer
from phrasespace.encoder.external import External
from phrasespace.errors import InputError
from phrasespace.files import PathLike
from phrasespace.matrices.model import MatrixModel
from phrasespace.matrices.ordered.model import OrderedEncoder
from phrasespace.matrices.trained import TrainedMatrices
from phrasespace.sentiment.methods import open_model
from phrasespace.sentiment.model import SentimentModel
from phrasespace.space import Space
from phrasespace.storage import Folder
from phrasespace.vectors.file_words import FileWords
from phrasespace.vectors.trained_words import TrainedWords

_KINDS: dict[str, Callable[[Folder], PairScorer | SentimentModel]] = {
    "space": Space,
    "vectors": lambda folder: Composed(TrainedWords(folder)),
    "matrices": MatrixModel.open,
    "word matrices": TrainedMatrices,
    "ordered": OrderedEncoder,
    learned.KIND: learned.Learned.open,
    "sentiment": open_model,
}


def load(model: PathLike | Any, *, compose: str | None = None) -> Any:
    """Open a model, and give it a composition function if one is named.

    `model` is a space, a trained model, a word2vec, GloVe or fastText file, a
    sentence-transformers folder or "st:NAME" on the hub, or any object with `encode`.
    The result is a `Space` for a space, and otherwise an `Encoder`, a pair scorer or a
    sentiment model.
    """
    found = _open(os.fspath(model)) if isinstance(model, str | os.PathLike) else model
    if isinstance(found, SentimentModel) and compose is None:
        return found
    return load_scorer(found, compose=compose)


def load_scorer(model: PathLike | Any, *, compose: str | None = None) -> PairScorer:
    """`load`, for work that compares texts."""
    found = _open(os.fspath(model)) if isinstance(model, str | os.PathLike) else model
    if isinstance(found, SentimentModel):
        raise InputError(
            "A sentiment model scores phrases, and does not compare them. Use `sentiment score`."
        )
    found = found if isinstance(found, PairScorer) else External(found)
    return found if compose in (None, "default") else choosing.compose(found, str(compose))


def load_sentiment(path: PathLike) -> SentimentModel:
    folder = Folder.open(path)
    if folder.manifest["kind"] != "sentiment":
        raise InputError(f"{path} is not a sentiment model. Make one with `sentiment fit`.")
    return open_model(folder)


def load_space(space: PathLike | Space) -> Space:
    if isinstance(space, Space):
        return space
    folder = Folder.open(space)
    if folder.manifest["kind"] != "space":
        raise InputError(f"{space} holds a model. This needs the space that `build` made.")
    return Space(folder)


def _open(name: str) -> PairScorer | SentimentModel:
    path = Path(name)
    # Only these prefixes reach the hub, so a mistyped path never becomes a download.
    on_hub = not path.exists() and name.startswith(("st:", "sentence-transformers/"))
    if on_hub or (path / "modules.json").is_file():
        return External.sentence_transformer(name.removeprefix("st:") if on_hub else name)
    if path.exists() and not path.is_dir():
        return Composed(FileWords(name))
    folder = Folder.open(name)
    kind = folder.manifest["kind"]
    if kind == "checkpoint":
        raise InputError(f"{name} is an unfinished run. Repeat its command with --resume.")
    if kind not in _KINDS:
        raise InputError(f"{name} holds a {kind!r} model, which needs a newer phrasespace.")
    return _KINDS[kind](folder)
