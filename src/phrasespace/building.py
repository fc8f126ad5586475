"""`build`: from a corpus to a saved space."""

from collections.abc import Iterable
from dataclasses import asdict
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from phrasespace.corpus.candidates import WORD_COLUMNS, Phrases, count_candidates, first_word_blocks
from phrasespace.corpus.gapped import Gapped
from phrasespace.corpus.index import Index
from phrasespace.corpus.indexing import build_index
from phrasespace.corpus.normalising import LEMMA_CHOICES, check_language
from phrasespace.corpus.readers.parsed import load_parser
from phrasespace.corpus.readers.pieces import ReadOptions
from phrasespace.corpus.relations import save_roles
from phrasespace.corpus.sources import Corpus, Sources
from phrasespace.corpus.spelling import usual_forms
from phrasespace.encoder import as_texts
from phrasespace.errors import InputError, check_choice, check_range, warn
from phrasespace.evaluation.predictions import as_encoder
from phrasespace.files import PathLike
from phrasespace.idioms.cues import form_marks
from phrasespace.idioms.literality import Typical
from phrasespace.idioms.scoring import Scorer
from phrasespace.idioms.screening import WHOLE, Screen, attract, flag_extensions
from phrasespace.loading import load_scorer
from phrasespace.space import Space
from phrasespace.storage import Folder, writing
from phrasespace.vectors.contexts import ContextMeans
from phrasespace.vectors.counting import CountModel
from phrasespace.vectors.dual_space import fit_dual_space
from phrasespace.vectors.space_words import save_phrase_vectors, worth_a_vector
from phrasespace.vectors.thesaurus import save_thesaurus
from phrasespace.vectors.weighting import WEIGHTINGS
from phrasespace.work import Crew, blocks, reproducible

# Below this many words, few phrases have enough contexts to be scored well.
SMALL_CORPUS = 100_000
_GAPPED_AT_ONCE = 3_000_000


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
    progress: bool = True,
) -> Space:
    """Index a corpus, learn its vectors, score its phrases, and save the space at `path`.

    `corpus` is a file, folder or glob, a list of them, or an iterable of texts or (name, text)
    pairs, a document each. It is read once. A space already at `path` is replaced only when the
    new one is whole. The options are those of `phrasespace build`.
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
    if parse:
        load_parser(parse)
    pretrained = None if vectors is None else as_encoder(load_scorer(vectors))

    with writing(path, "space") as folder, reproducible():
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
        build_index(
            sources,
            folder,
            crew,
            language=language,
            lemmas=lemmas,
            stop_words=stop_words,
            parse=parse,
        )
        model = CountModel(Index(folder))
        if not model.fit(crew):
            raise model.too_small()
        fit_dual_space(model.index, crew)
        save_roles(model.index)
        save_thesaurus(model.index, model.size, crew)
        contexts = ContextMeans(model)
        contexts.fit(crew, pretrained)
        folder.manifest["typical"] = asdict(Typical.of(contexts))
        folder.save_array("form_marks", form_marks(model.index))
        _save_phrases(contexts, folder, crew)
    if (words := folder.manifest["corpus"]["words"]) < SMALL_CORPUS:
        warn(
            f"The corpus is small: {words:,} words. Counts and concordances are exact, but idiom "
            "scores and vectors need about a million words to be useful."
        )
    return Space(Folder.open(path))


def _save_phrases(contexts: ContextMeans, folder: Folder, crew: Crew) -> None:
    """Count, screen and score the candidates, a block of first words at a time."""
    index, min_count = contexts.index, folder.manifest["settings"]["min_count"]
    screen, scorer = Screen(contexts.windows), Scorer(contexts)

    def judge(phrases: Phrases, table: pl.DataFrame) -> tuple[pl.DataFrame, Phrases]:
        rows = np.flatnonzero(attract(index, phrases))
        bound, table = phrases.take(rows), table[rows]
        flags = screen.flags(bound, table.get_column("pattern", default=None))
        scores = scorer.score(bound).drop("passages", pl.selectors.starts_with("weight"))
        scores = scores.cast({pl.selectors.starts_with("cue_", "variance_"): pl.Float32})
        return table.hstack([flags, *scores]).drop_nulls("score"), bound

    def study(first_words: np.ndarray) -> list[tuple[pl.DataFrame, pl.DataFrame, Phrases]]:
        results = []
        for phrases, table in count_candidates(index, first_words, min_count):
            table = table.hstack(usual_forms(index, phrases))
            scored, bound = judge(phrases, table.drop("first_count", "prefix_count"))
            results.append((table, scored, worth_a_vector(bound)))
        return results

    def study_gapped(block: slice) -> list[pl.DataFrame]:
        found = Gapped(index).candidates(np.r_[block], min_count)
        return [judge(each, each.table().hstack(usual_forms(index, each)))[0] for each in found]

    studied = crew.track("Phrases and idioms", study, first_word_blocks(index))
    tables, scored, samples = zip(*chain.from_iterable(studied), strict=True)
    contiguous = idioms = flag_extensions(pl.concat(scored, how="diagonal"))
    if Gapped.possible(index):
        parts = blocks(index.counts[: contexts.size], _GAPPED_AT_ONCE)
        if found := list(chain.from_iterable(crew.track("Verbs and objects", study_gapped, parts))):
            idioms = Gapped(index).merge(idioms, pl.concat(found, how="diagonal"))
    idioms = idioms.sort("score", *WORD_COLUMNS)
    candidates, whole = pl.concat(tables), pl.col("flag").replace(WHOLE, None)
    folder.save_table("candidates", candidates)
    folder.save_table("idioms", idioms)
    save_phrase_vectors(contexts.model, contiguous.with_columns(whole), samples, crew)
    folder.manifest["contents"] = {
        "phrases": len(candidates),
        "word_vectors": contexts.size,
        "phrase_vectors": len(folder.array("phrase_vectors")),
        "dimensions": contexts.model.word_vectors.shape[1],
    }
