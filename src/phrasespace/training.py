"""`train`: learn another kind of model from a space."""

from typing import Any

from phrasespace.errors import check_choice
from phrasespace.files import PathLike
from phrasespace.loading import load, load_space
from phrasespace.space import Space
from phrasespace.storage import check_target
from phrasespace.vectors import word2vec
from phrasespace.work import Crew


def train(
    method: str,
    space: PathLike | Space,
    path: PathLike,
    *,
    workers: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Any:
    """Train skipgram, cbow or fasttext on a space, save the model at `path`, and return it.

    The options are `phrases` (more phrases to keep as tokens), `vector_size`, `window`, `epochs`,
    `negative`, `min_count` and `seed`. gensim repeats a result exactly only with one worker.
    """
    method = method.lower().replace("-", "")
    check_choice("method", method, word2vec.METHODS)
    check_target(path, "vectors")
    crew = Crew.of(workers, progress=progress)
    word2vec.train_word2vec(method, load_space(space).words, path, crew, **options)
    return load(path)
