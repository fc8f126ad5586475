"""The build's survey of every phrase: counted, screened and scored, a block at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

from phrasespace.corpus.candidates import (
    WORD_COLUMNS,
    Block,
    Phrases,
    count_candidates,
    first_word_blocks,
)
from phrasespace.corpus.gapped import Gapped
from phrasespace.corpus.leaders import save_leaders
from phrasespace.corpus.spelling import usual_forms
from phrasespace.idioms.scoring import Scorer
from phrasespace.idioms.screening import WHOLE, Screen, attract, extensions
from phrasespace.storage import Folder
from phrasespace.storage.resuming import Pieces
from phrasespace.storage.spilling import Spill
from phrasespace.vectors.contexts import ContextMeans
from phrasespace.vectors.space_words import save_phrase_vectors, save_samples
from phrasespace.work import Crew, Item, blocks

_GAPPED_AT_ONCE = 3_000_000


def save_phrases(contexts: ContextMeans, crew: Crew, pieces: Pieces) -> None:
    """Save the candidates, the idiom list and the phrase vectors."""
    index, folder, scratch = contexts.index, contexts.index.folder, pieces.scratch

    def study(
        description: str, write: Callable[[ContextMeans, Item, Folder], None], items: Sequence[Item]
    ) -> list[str]:
        tasks = [(f"{write.__name__}-{number}", item) for number, item in enumerate(items)]
        make = partial(pieces.make, partial(write, contexts))
        return list(index.sweep(crew, description, make, tasks))

    def gathered(names: list[str], table: str) -> Spill:
        return Spill.of((pieces.open(name).table(table) for name in names), scratch)

    min_count = folder.manifest["settings"]["min_count"]
    names = study("Phrases and idioms", _contiguous, first_word_blocks(index, min_count))
    with_gaps = []
    if Gapped.possible(index):
        parts = blocks(index.counts[: contexts.size], _GAPPED_AT_ONCE)
        found = study("Verbs and objects", _with_gaps, parts)
        with_gaps = [name for name in found if pieces.open(name).has("scored.parquet")]
    folder.release("tokens")
    with crew.bar("Ranking", None):
        candidates = gathered(names, "candidates")
        folder.save_table("candidates", candidates.scan())
        save_leaders(index, candidates)
        contiguous = idioms = Spill.of(_flag_extensions(gathered(names, "scored")), scratch)
        if with_gaps:
            idioms = Spill.of(
                _merged(Gapped(index), idioms, gathered(with_gaps, "scored")), scratch
            )
        folder.save_table("idioms", Spill.of(idioms.sorted("score", *WORD_COLUMNS), scratch).scan())
    whole = contiguous.select(pl.exclude("flag"), pl.col("flag").replace(WHOLE, None))
    save_phrase_vectors(contexts.model, whole, list(map(pieces.open, names)), crew)
    folder.manifest["contents"] = {
        "phrases": candidates.rows,
        "word_vectors": contexts.size,
        "phrase_vectors": len(folder.array("phrase_vectors")),
        "dimensions": contexts.model.word_vectors.shape[1],
    }


def _judge(
    contexts: ContextMeans, phrases: Phrases, table: pl.DataFrame
) -> tuple[pl.DataFrame, Phrases]:
    """The phrases whose words attract each other, and their rows with flags and scores."""
    rows = np.flatnonzero(attract(contexts.index, phrases))
    bound, table = phrases.take(rows), table[rows]
    flags = Screen(contexts.windows).flags(bound, table.get_column("pattern", default=None))
    scores = Scorer(contexts).score(bound).drop("passages", pl.selectors.starts_with("weight"))
    scores = scores.cast({pl.selectors.starts_with("cue_", "variance_"): pl.Float32})
    return table.hstack([flags, *scores]).drop_nulls("score"), bound


def _contiguous(contexts: ContextMeans, block: Block, piece: Folder) -> None:
    index, candidates, scored = contexts.index, [], []
    min_count = index.folder.manifest["settings"]["min_count"]
    for phrases, table in count_candidates(index, block, min_count):
        candidates.append(table := table.hstack(usual_forms(index, phrases)))
        table, bound = _judge(contexts, phrases, table.drop("first_count", "prefix_count"))
        scored.append(table)
        save_samples(bound, piece)
    piece.save_table("candidates", pl.concat(candidates))
    piece.save_table("scored", pl.concat(scored, how="diagonal"))


def _with_gaps(contexts: ContextMeans, last_words: slice, piece: Folder) -> None:
    index = contexts.index
    min_count = index.folder.manifest["settings"]["min_count"]
    scored = [
        _judge(contexts, each, each.table().hstack(usual_forms(index, each)))[0]
        for each in Gapped(index).candidates(np.r_[last_words], min_count)
    ]
    if scored:
        piece.save_table("scored", pl.concat(scored, how="diagonal"))


def _flag_extensions(scored: Spill) -> Iterator[pl.DataFrame]:
    listed = scored.filter(pl.col("flag").is_null()).select(*WORD_COLUMNS, "score").collect()
    fragments = extensions(listed).with_columns(extended=pl.lit("fragment"))
    for part in scored:
        part = part.join(fragments, WORD_COLUMNS, "left", maintain_order="left")
        yield part.with_columns(flag=pl.coalesce("extended", "flag")).drop("extended")


def _merged(gapped: Gapped, contiguous: Spill, with_gaps: Spill) -> Iterator[pl.DataFrame]:
    last = pl.coalesce(pl.col(name).replace(-1, None) for name in reversed(WORD_COLUMNS))
    groups = (
        table.select(pl.all(), last=last).grouped("last", contiguous.passes)
        for table in (contiguous, with_gaps)
    )
    for pair in zip(*groups, strict=True):
        yield gapped.merge(*pair).drop("last")
