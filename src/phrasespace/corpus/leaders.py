"""The head of the phrase list under each measure, so that a query need not rank millions.

Phrases fall into bands, by length and by count. The best of each band are kept, in one ranking.
Up to the place where a band that the query wants runs out, that is the ranking of all phrases.
"""

import polars as pl

from phrasespace.corpus.association import MEASURES
from phrasespace.corpus.collocations import LENGTH, ranked, with_scores
from phrasespace.corpus.index import Index
from phrasespace.storage.spilling import Spill

FEWEST_CANDIDATES = 200_000
IN_A_BAND = 2_000
_BAND = LENGTH.alias("length"), pl.col("count").bitwise_leading_zeros().alias("zeros")


def save_leaders(index: Index, candidates: Spill) -> None:
    if candidates.rows < FEWEST_CANDIDATES:
        return
    best: dict[str, list[pl.DataFrame]] = {measure: [] for measure in MEASURES}
    place, score = pl.int_range(pl.len()).over(_BAND), pl.col("score")
    for part in candidates:
        for measure, held in best.items():
            table = pl.concat([*held, with_scores(index, part, measure)])
            table = table.filter(score >= score.top_k(IN_A_BAND).min().over(_BAND))
            held[:] = [ranked(table.lazy()).filter(place < IN_A_BAND).collect()]
    tables = (
        table.with_columns(measure=pl.lit(measure), last=place == IN_A_BAND - 1)
        for measure, (table,) in best.items()
    )
    index.folder.save_table("leaders", pl.concat(tables))


def leaders(index: Index, measure: str, min_count: int | None, length: int | None) -> pl.DataFrame:
    """The start of the whole ranking, among the bands that can hold such phrases."""
    wanted = _BAND[1] <= 64 - int(min_count or 0).bit_length()
    if length is not None:
        wanted &= length == LENGTH
    table = index.folder.scan("leaders").filter(wanted, measure=measure).collect()
    return table.filter(pl.col("last").cum_sum() == 0)
