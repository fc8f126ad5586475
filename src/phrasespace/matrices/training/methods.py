"""The word matrix methods by name, and training and saving any of them."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from phrasespace.corpus.index import Index
from phrasespace.corpus.lexicon import copy_lexicon
from phrasespace.errors import InputError, check_choice
from phrasespace.files import PathLike
from phrasespace.matrices.training import cmow, cosmo, loop, pmi
from phrasespace.matrices.training.checkpoints import Arrays, Checkpoint
from phrasespace.matrices.training.objectives import MatrixObjective
from phrasespace.matrices.training.settings import OfMatrices
from phrasespace.matrices.training.text import Text
from phrasespace.storage import check_target, writing
from phrasespace.work import Crew

KIND = "word matrices"
MOST_PARAMETERS = 2_000_000_000
_METHODS: dict[str, tuple[type[MatrixObjective], OfMatrices]] = {
    "cosmo": (cosmo.Repaired, cosmo.RepairedSettings()),
    "cosmo as published": (cosmo.Published, cosmo.PublishedSettings()),
    "pmi": (pmi.Pmi, pmi.PmiSettings()),
    "joint": (pmi.Joint, pmi.JointSettings()),
    "cmow": (cmow.Cmow, cmow.CmowSettings()),
    "hybrid": (cmow.Hybrid, cmow.CmowSettings()),
}
# The options that only the published objective has. Giving one chooses it.
_PUBLISHED = ("negatives", "batch_size")


def choose(method: str, options: dict[str, Any]) -> tuple[str, type[MatrixObjective], OfMatrices]:
    options = dict(options)
    if method == "cosmo":
        implied = any(options.get(name) is not None for name in _PUBLISHED)
        objective = options.pop("objective", None) or ("published" if implied else "repaired")
        check_choice("objective", objective, ("repaired", "published"))
        method += " as published" * (objective == "published")
    kind, defaults = _METHODS[method]
    return method, kind, defaults.changed(method, options)


def train_matrices(
    method: str, index: Index, path: PathLike, crew: Crew, *, resume: bool = False, **options: Any
) -> None:
    method, kind, settings = choose(method, options)
    text = Text(index, settings.vocabulary, settings.words, settings.seed)
    if (parameters := kind.kinds * text.size * settings.size**2) > MOST_PARAMETERS:
        raise InputError(
            f"These settings make {parameters:,} parameters, and the limit is "
            f"{MOST_PARAMETERS:,}. Lower --size or --vocabulary."
        )
    check_target(path, KIND)
    run = {"method": method, **asdict(settings)}
    checkpoint = Checkpoint(path, run | text.fingerprint(), resume=resume)
    beside = Path(path).resolve().parent
    beside.mkdir(parents=True, exist_ok=True)
    with closing(kind(text, settings, beside, crew)) as objective:
        trained, record = loop.train(objective, checkpoint, crew)
        untrained = objective.export(objective.start())
    run["workers"] = crew.workers
    save_matrices(path, index, trained, untrained, run, record, centred=kind.centred)
    checkpoint.remove()


def save_matrices(
    path: PathLike,
    index: Index,
    trained: Arrays,
    untrained: Arrays,
    settings: dict[str, Any],
    record: dict[str, Any],
    *,
    centred: bool = False,
) -> None:
    """The untrained start is kept in half precision, and its matrices without the identity."""
    words, size, _ = trained["matrices"].shape
    untrained["matrices"] -= np.eye(size, dtype=np.float32)
    with writing(path, KIND) as folder:
        copy_lexicon(index, folder, settings)
        for name, array in trained.items():
            folder.save_array(name, array)
            folder.save_array(f"untrained_{name}", untrained[name].astype(np.float16))
        contents = {"words": words, "matrix_size": size}
        folder.manifest |= {"contents": contents, "training": record, "centred": centred}
