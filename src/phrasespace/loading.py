"""`load`: open whatever a path holds. Its kind is read from the thing itself."""

import os
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from phrasespace.encoder import PairScorer
from phrasespace.encoder.external import External
from phrasespace.errors import InputError
from phrasespace.files import PathLike
from phrasespace.storage import Folder

if TYPE_CHECKING:
    from phrasespace.sentiment.model import SentimentModel
    from phrasespace.space import Space

# What opens each kind of folder. Only that is imported, since a command waits for every import.
_KINDS = {
    "space": "space:Space",
    "vectors": "vectors.trained_words:TrainedWords",
    "matrices": "matrices.model:MatrixModel.open",
    "word matrices": "matrices.trained:TrainedMatrices",
    "ordered": "matrices.ordered.model:OrderedEncoder",
    "learned composition": "composition.learned.model:Learned.open",
    "sentiment": "sentiment.methods:open_model",
}


def load(model: PathLike | Any, *, compose: str | None = None) -> Any:
    """Open a model, and give it a composition function if one is named.

    `model` is a space, a trained model, a word2vec, GloVe or fastText file, a
    sentence-transformers folder or "st:NAME" on the hub, or any object with `encode`.
    The result is a `Space` for a space, and otherwise an `Encoder`, a pair scorer or a
    sentiment model.
    """
    found = _open(os.fspath(model)) if isinstance(model, str | os.PathLike) else model
    if compose is None and _is_sentiment(found):
        return found
    return load_scorer(found, compose=compose)


def load_scorer(model: PathLike | Any, *, compose: str | None = None) -> PairScorer:
    """`load`, for work that compares texts."""
    found = _open(os.fspath(model)) if isinstance(model, str | os.PathLike) else model
    if _is_sentiment(found):
        raise InputError(
            "A sentiment model scores phrases, and does not compare them. Use `sentiment score`."
        )
    found = found if isinstance(found, PairScorer) else External(found)
    if compose in (None, "default"):
        return found
    from phrasespace.composition import choosing

    return choosing.compose(found, str(compose))


def load_sentiment(path: PathLike) -> "SentimentModel":
    folder = Folder.open(path)
    if folder.manifest["kind"] != "sentiment":
        raise InputError(f"{path} is not a sentiment model. Make one with `sentiment fit`.")
    return _opened(folder)


def load_space(space: "PathLike | Space") -> "Space":
    from phrasespace.space import Space

    if isinstance(space, Space):
        return space
    folder = Folder.open(space)
    if folder.manifest["kind"] != "space":
        raise InputError(f"{space} holds a model. This needs the space that `build` made.")
    return Space(folder)


def _is_sentiment(model: object) -> bool:
    if isinstance(model, PairScorer):
        return False
    from phrasespace.sentiment.model import SentimentModel

    return isinstance(model, SentimentModel)


def _opened(folder: Folder) -> Any:
    kind = folder.manifest["kind"]
    found = resolve_name(f"phrasespace.{_KINDS[kind]}")(folder)
    return _added(found) if kind == "vectors" else found


def _added(words: Any) -> PairScorer:
    from phrasespace.composition.composed import Composed

    return Composed(words)


def _open(name: str) -> Any:
    path = Path(name)
    # Only these prefixes reach the hub, so a mistyped path never becomes a download.
    on_hub = not path.exists() and name.startswith(("st:", "sentence-transformers/"))
    if on_hub or (path / "modules.json").is_file():
        return External.sentence_transformer(name.removeprefix("st:") if on_hub else name)
    if path.exists() and not path.is_dir():
        from phrasespace.vectors.file_words import FileWords

        return _added(FileWords(name))
    folder = Folder.open(name)
    kind = folder.manifest["kind"]
    if kind == "checkpoint":
        raise InputError(f"{name} is an unfinished run. Repeat its command with --resume.")
    if kind not in _KINDS:
        raise InputError(f"{name} holds a {kind!r} model, which needs a newer phrasespace.")
    return _opened(folder)
