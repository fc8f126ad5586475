"""Phrase meaning from plain text: idioms, how words combine, and a vector for any phrase."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phrasespace.building import build as build
    from phrasespace.corpus.sentences import read_trees as read_trees
    from phrasespace.demos import demo as demo
    from phrasespace.encoder import Encoder as Encoder
    from phrasespace.errors import PhrasespaceError as PhrasespaceError
    from phrasespace.errors import PhrasespaceWarning as PhrasespaceWarning
    from phrasespace.estimator import PhraseVectorizer as PhraseVectorizer
    from phrasespace.estimator import SentimentRegressor as SentimentRegressor
    from phrasespace.evaluating import evaluate as evaluate
    from phrasespace.evaluation.datasets import read_dataset as read_dataset
    from phrasespace.loading import load as load
    from phrasespace.matrices.model import MatrixModel as MatrixModel
    from phrasespace.phrase_sentiment import cross_validate_sentiment as cross_validate_sentiment
    from phrasespace.phrase_sentiment import fit_sentiment as fit_sentiment
    from phrasespace.space import Space as Space
    from phrasespace.training import distill as distill
    from phrasespace.training import train as train
    from phrasespace.web.exploring import serve as serve

__version__ = "0.1.0"

# Names are imported at first use, so that `phrasespace --help` starts at once.
_MODULES = {
    "build": "building",
    "demo": "demos",
    "load": "loading",
    "train": "training",
    "distill": "training",
    "evaluate": "evaluating",
    "serve": "web.exploring",
    "read_dataset": "evaluation.datasets",
    "read_trees": "corpus.sentences",
    "fit_sentiment": "phrase_sentiment",
    "cross_validate_sentiment": "phrase_sentiment",
    "SentimentRegressor": "estimator",
    "PhraseVectorizer": "estimator",
    "MatrixModel": "matrices.model",
    "Space": "space",
    "Encoder": "encoder",
    "PhrasespaceError": "errors",
    "PhrasespaceWarning": "errors",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name in ("errors", "reproduce"):
        return import_module(f"phrasespace.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'phrasespace' has no attribute {name!r}")
    from phrasespace.errors import MissingExtraError

    try:
        return getattr(import_module(f"phrasespace.{_MODULES[name]}"), name)
    except MissingExtraError as error:
        message = str(error)

    # `import *` and `help` fetch every name, so a missing extra is raised only by a call.
    def unavailable(*_: Any, **__: Any) -> None:
        raise MissingExtraError(message)

    unavailable.__doc__ = message
    return unavailable


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
