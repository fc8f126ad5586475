"""Rating scales as in the talk: how literal a phrase is, and each of its words, from 0 to 5."""

import re
from dataclasses import dataclass

import polars as pl

from phrasespace.annotation.items import Items, check_listed, read_items, with_details
from phrasespace.annotation.panel import MIN_AGREEMENT, Panel
from phrasespace.annotation.sheets import ANNOTATOR, Sheet, Source, column_like
from phrasespace.errors import InputError, counted, some, warn
from phrasespace.tables import Row, number

HIGHEST = 5
_ITEM = "(input)?(compound|item|expression|mwe|text|term)", "(input)?phrase"
_WHOLE = "(answer|output)?(rating|score|literality|compositionality|whole|phrase)"
_WORD = r"(?:answer|output)?(?:literality|word)(\d+)"
_NAMED_WORDS = {"literality_1": "(answer|output)?modifier", "literality_2": "(answer|output)?head"}


def _columns(keys: list[str]) -> dict[str, int | None]:
    """The item, and a column for each scale. `phrase` is a rating if another column is the item."""
    item = column_like(keys, *_ITEM)
    keys = ["" if column == item else key for column, key in enumerate(keys)]
    scales = {"phrase": column_like(keys, _WHOLE)}
    scales |= {name: column_like(keys, pattern) for name, pattern in _NAMED_WORDS.items()}
    for column, key in enumerate(keys):
        if word := re.fullmatch(_WORD, key):
            scales[f"literality_{int(word[1])}"] = column
    return {"item": item} | {name: at for name, at in scales.items() if at is not None}


def _is_header(keys: list[str]) -> bool:
    found = _columns(keys)
    return None not in (found["item"], found.get("phrase"), column_like(keys, ANNOTATOR))


def read_ratings(source: Source, encoding: str = "utf-8", highest: float = HIGHEST) -> pl.DataFrame:
    """annotator, item, scale and rating, from a table with a row for each rater and phrase."""
    needs = "the columns annotator, item and rating (and literality_1, ... for the words)"
    sheet = Sheet.read(source, _is_header, needs, encoding)
    columns = _columns(sheet.keys)
    table = sheet.answers(columns)
    for name in ("annotator", "item"):
        if len(empty := table.filter(pl.col(name).is_null())["line"]):
            raise sheet.refuse(empty, f"the {name} is empty")
    scales = list(columns)[1:]
    table = sheet.leave_out(table, pl.all_horizontal(pl.col(scales).is_null()), "with no rating")
    again = ~pl.struct("annotator", "item").is_first_distinct()
    table = sheet.leave_out(table, again, "where an annotator rates an item again")
    cells = table.unpivot(
        scales, index=["line", "annotator", "item"], variable_name="scale", value_name="rating"
    ).drop_nulls("rating")
    if cells.is_empty():
        raise InputError(f"{sheet.name} has no rating to count. {' '.join(sheet.notes)}")
    values = {
        cell: number(cell, Row(line, []), sheet.name)
        for cell, line in cells.group_by("rating").agg(pl.min("line")).sort("line").rows()
    }
    cells = cells.with_columns(pl.col("rating").replace_strict(values))
    if len(outside := cells.remove(pl.col("rating").is_between(0, highest)).sort("line")):
        cause = f"the rating {outside['rating'][0]:g} is not from 0 to {highest:g}"
        lines = outside["line"].unique(maintain_order=True)
        raise sheet.refuse(lines, cause, "--highest sets another scale.")
    for note in sheet.notes:
        warn(note)
    return cells.drop("line")


@dataclass(frozen=True)
class Aggregate:
    """The three tables that ratings give."""

    scores: pl.DataFrame
    raters: pl.DataFrame
    agreement: pl.DataFrame


def scores_of(panel: Panel, items: pl.DataFrame | None = None) -> pl.DataFrame:
    """phrase, score, deviation and count, then each word's literality and deviation."""
    if len(dropped := panel.raters.filter(~pl.col("kept"))["annotator"]):
        warn(
            f"Dropped {counted(len(dropped), 'rater')} of {len(panel.raters):,}, who agree too "
            f"little with the rest ({some(dropped)})."
        )
    items = panel.ratings.select("item").unique(maintain_order=True) if items is None else items
    whole = pl.col("rating").filter(scale="phrase")
    figures = {"score": whole.mean(), "deviation": whole.std(), "count": whole.len()}
    for scale in panel.scales[1:]:
        word = pl.col("rating").filter(scale=scale)
        figures |= {scale: word.mean(), scale.replace("literality", "deviation"): word.std()}
    table = panel.kept.group_by("item").agg(**figures).sort("score", "item", nulls_last=True)
    return with_details(table, items).rename({"item": "phrase"})


def aggregate(
    answers: Source,
    *,
    min_agreement: float = MIN_AGREEMENT,
    max_deviation: float | None = None,
    highest: float = HIGHEST,
    items: Items | None = None,
    encoding: str = "utf-8",
) -> Aggregate:
    """Drop the raters who disagree with the rest, and average the others' ratings.

    `min_agreement` is the least Spearman correlation with the rest's mean; -1 keeps everyone.
    `max_deviation` also drops single ratings that are further than that from their mean.
    """
    listed = None if items is None else read_items(items, encoding)
    panel = Panel.screen(read_ratings(answers, encoding, highest), min_agreement, max_deviation)
    check_listed(panel.ratings["item"].unique(maintain_order=True), listed)
    return Aggregate(scores_of(panel, listed), panel.raters, panel.agreement())
