"""`train` and `distill`: learn another kind of model from a space, or from a teacher."""

import os
from inspect import signature
from typing import Any

from phrasespace.composition.learned import fitting, forms
from phrasespace.composition.learned import model as learned
from phrasespace.corpus.readers.pieces import ReadOptions
from phrasespace.corpus.sources import Corpus, Sources
from phrasespace.errors import InputError, check_choice, check_options, require
from phrasespace.files import PathLike
from phrasespace.loading import load, load_scorer, load_space
from phrasespace.space import Space
from phrasespace.storage import check_target
from phrasespace.vectors import word2vec
from phrasespace.vectors.words import WordVectors
from phrasespace.work import Crew

MATRIX_METHODS = ("cosmo", "pmi", "joint", "cmow", "hybrid")
METHODS = ("ordered", *MATRIX_METHODS, "lms", *forms.NAMES, *word2vec.METHODS)
_OTHER_NAMES = {
    "skip-gram": "skipgram",
    "cmow-hybrid": "hybrid",
    "tensor": "shared-tensor",
} | forms.OTHER_NAMES


def train(
    method: str,
    space: PathLike | Space,
    path: PathLike,
    *,
    workers: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Any:
    """Train a model on a space, save it at `path`, and return it.

    A learned composition takes any model with word and phrase vectors in place of the space.
    The options are those of `phrasespace train`. One that a method lacks is refused, with a list
    of those that it has. Only one worker repeats a result exactly.
    """
    method = method.lower().replace("_", "-")
    method = _OTHER_NAMES.get(method, method)
    check_choice("method", method, METHODS)
    crew = Crew.of(workers, progress=progress)
    options = {name: value for name, value in options.items() if value is not None}
    if method in forms.NAMES:
        check_target(path, learned.KIND)
        source = getattr(load_scorer(space), "words", None)
        if not isinstance(source, WordVectors):
            raise InputError(f"{method} learns from word and phrase vectors, and {space} has none.")
        fitting.fit(method, source, crew, **options).save(path)
        return load(path)
    words = load_space(space).words
    # Trainers import Numba or PyTorch, so each is imported only when it is used.
    if method == "ordered":
        from phrasespace.matrices.ordered.from_corpus import train_ordered

        train_ordered(words, path, crew, **options)
    elif method in MATRIX_METHODS:
        from phrasespace.matrices.training.methods import train_matrices

        train_matrices(method, words.index, path, crew, **options)
    elif method == "lms":
        require("torch", "train")
        from phrasespace.matrices.training.lms import train_lms

        train_lms(words, path, crew, **options)
    else:
        parameters = signature(word2vec.train_word2vec).parameters.values()
        check_options(method, options, [p.name for p in parameters if p.kind is p.KEYWORD_ONLY])
        check_target(path, "vectors")
        word2vec.train_word2vec(method, words, path, crew, **options)
    return load(path)


def distill(
    teacher: PathLike,
    corpus: Corpus,
    path: PathLike,
    *,
    format: str = "auto",
    encoding: str = "utf-8",
    column: str | None = None,
    columns: str | None = None,
    workers: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Any:
    """Learn an ordered encoder from a sentence-transformers model, by hub name or folder.

    `corpus` is what `build` takes. The other options are those of `phrasespace distill`.
    """
    crew = Crew.of(workers, progress=progress)
    sources = Sources(corpus, ReadOptions(format, encoding, column, columns))
    require("sentence_transformers", "train")
    from phrasespace.matrices.ordered import distilling

    distilling.distill(os.fspath(teacher).removeprefix("st:"), sources, path, crew, **options)
    return load(path)
