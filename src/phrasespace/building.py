"""`build`: from a corpus to a saved space."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any
from uuid import uuid4

from phrasespace import cluster
from phrasespace.corpus.index import Index, forget_sent
from phrasespace.corpus.indexing import build_index, write_shards
from phrasespace.corpus.normalising import LEMMA_CHOICES, check_language
from phrasespace.corpus.readers.parsed import load_parser
from phrasespace.corpus.readers.pieces import ReadOptions
from phrasespace.corpus.relations import save_roles
from phrasespace.corpus.sources import Corpus, Sources
from phrasespace.encoder import Encoder, as_texts
from phrasespace.errors import InputError, check_choice, check_range, warn
from phrasespace.evaluation.predictions import as_encoder
from phrasespace.files import PathLike
from phrasespace.idioms.cues import form_marks
from phrasespace.idioms.literality import Typical
from phrasespace.idioms.survey import save_phrases
from phrasespace.loading import load_scorer
from phrasespace.space import Space
from phrasespace.storage import Folder
from phrasespace.storage.resuming import Pieces, Progress, resuming
from phrasespace.vectors.contexts import ContextMeans
from phrasespace.vectors.counting import CountModel
from phrasespace.vectors.dual_space import fit_dual_space
from phrasespace.vectors.links import save_common_links
from phrasespace.vectors.thesaurus import save_thesaurus
from phrasespace.vectors.weighting import WEIGHTINGS
from phrasespace.work import Crew, reproducible

# Below this many words, few phrases have enough contexts to be scored well.
SMALL_CORPUS = 100_000


def build(
    corpus: Corpus,
    path: PathLike,
    *,
    language: str = "en",
    format: str = "auto",
    encoding: str = "utf-8",
    column: str | None = None,
    columns: str | None = None,
    parse: str | None = None,
    lemmas: str = "auto",
    stop_words: Iterable[str] | None = None,
    min_count: int = 5,
    window: int = 4,
    weighting: str = "ppmi",
    vector_size: int = 300,
    exponent: float = 0.25,
    vectors: Any = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Space:
    """Index a corpus, learn its vectors, score its phrases, and save the space at `path`.

    `corpus` is a file, folder or glob, a list of them, or an iterable of texts or (name, text)
    pairs, a document each. It is read once. A space already at `path` is replaced only when the
    new one is whole, and a build that was stopped goes on from its finished work. `scheduler` is
    the address of a Dask scheduler, whose workers must see `path`. The options are those of
    `phrasespace build`.
    """
    language, weighting = language.lower(), weighting.lower()
    check_choice("value for lemmas", lemmas, LEMMA_CHOICES)
    check_choice("weighting", weighting, WEIGHTINGS)
    check_range("min_count", min_count, 1)
    check_range("window", window, 1, 100)
    check_range("vector_size", vector_size, 2, 2000)
    check_range("exponent", exponent, -1, 1)
    check_range("seed", seed, 0)
    check_language(language, lemmas)
    if isinstance(stop_words, str):
        raise InputError(f"stop_words must be a list of words, not the string {stop_words!r:.40}.")
    stop_words = None if stop_words is None else sorted(set(as_texts(stop_words)))
    crew = Crew.of(workers, progress=progress)
    reading = ReadOptions(format, encoding, column, columns)
    sources = Sources(corpus, reading)
    pretrained = None if vectors is None else as_encoder(load_scorer(vectors))

    with resuming(path, "space") as work, reproducible(), ExitStack() as stack:
        if scheduler is not None:
            crew = stack.enter_context(
                cluster.joined(crew, scheduler, work.shards.path, forget_sent)
            )
        parser = (parse, *crew.spread(_parser_version, [parse])) if parse else None
        folder = work.folder
        folder.manifest["settings"] = {
            "language": language,
            **asdict(reading),
            "parse": parse,
            "lemmas": lemmas,
            "stop_words": stop_words,
            "min_count": int(min_count),
            "window": int(window),
            "weighting": weighting,
            "vector_size": int(vector_size),
            "exponent": float(exponent),
            "vectors": None if vectors is None else str(vectors),
            "seed": int(seed),
        }
        folder.manifest["sources"] = [
            {"name": name, "format": format}
            for name, format in zip(sources.names, sources.formats, strict=True)
        ]
        shards = write_shards(sources, work.shards, crew, language, parser)
        work.begin([shards, folder.manifest])
        work.step("index", lambda pieces: build_index(folder, work.shards, shards, crew, pieces))
        _study(work, crew, pretrained)
    if (words := folder.manifest["corpus"]["words"]) < SMALL_CORPUS:
        warn(
            f"The corpus is small: {words:,} words. Counts and concordances are exact, but idiom "
            "scores and vectors need about a million words to be useful."
        )
    return Space(Folder.open(path))


def _parser_version(model: str) -> str:
    meta = load_parser(model).meta
    return f"{meta['name']} {meta['version']}"


def _study(work: Progress, crew: Crew, pretrained: Encoder | None) -> None:
    """The steps that read the index."""
    folder, index = work.folder, Index(work.folder)
    # A parsed corpus has two more arrays of the same size: each token's role and governor.
    crew = crew.mapping(index.tokens.nbytes * (3 if "relation" in index.annotations else 1))
    model = CountModel(index)
    contexts = ContextMeans(model)

    def word_vectors(pieces: Pieces) -> None:
        if not model.fit(crew, pieces.scratch):
            raise model.too_small()

    def word_contexts(_: Pieces) -> None:
        contexts.fit(crew, pretrained)
        folder.manifest["typical"] = asdict(Typical.of(contexts))
        folder.save_array("form_marks", form_marks(index))

    work.step("vectors", word_vectors)
    work.step("dual", lambda pieces: fit_dual_space(index, crew, pieces.scratch))
    work.step("roles", lambda _: save_roles(index))
    work.step("thesaurus", lambda pieces: save_thesaurus(index, model.size, crew, pieces.scratch))
    work.step("links", lambda pieces: save_common_links(index, crew, pieces.scratch))
    # Nothing tells whether a pretrained model has changed, so what rests on one is done again.
    basis = "" if pretrained is None else uuid4().hex
    work.step(f"contexts{basis}", word_contexts)
    work.step(f"phrases{basis}", lambda pieces: save_phrases(contexts, crew, pieces))
