"""Best-worst scaling: tuples from items, and scores, reliability and a report from answers.

Items and answers are files or DataFrames. The `reading` options are those of `read_answers`:
`best`, `worst`, `skip_bad` and `encoding`.
"""

from typing import Any

import polars as pl

from phrasespace.annotation import scaling
from phrasespace.annotation.answers import Answers, read_answers
from phrasespace.annotation.design import design, meetings
from phrasespace.annotation.items import Items, check_listed, read_items, with_details
from phrasespace.annotation.report import Report, annotation_counts, by_source
from phrasespace.annotation.sheets import Source
from phrasespace.errors import InputError, warn
from phrasespace.files import PathLike
from phrasespace.render import plots


def tuples(
    items: Items, *, size: int = 4, factor: float = 2, seed: int = 0, encoding: str = "utf-8"
) -> pl.DataFrame:
    """Item1, Item2 and so on: `factor` times as many distinct tuples as there are items.

    Items occur equally often, or within one of that where the places do not divide evenly.
    """
    names = read_items(items, encoding)["item"]
    rows = design(len(names), size=size, factor=factor, seed=seed)
    if (most := meetings(rows).max()) > 1:
        warn(f"With only {len(names):,} items, a pair of them meets in up to {most} tuples.")
    return pl.DataFrame({f"Item{n}": names.gather(each) for n, each in enumerate(rows.T, 1)})


def _read(source: Source, reading: dict[str, Any]) -> Answers:
    answers = read_answers(source, **reading)
    for note in answers.notes:
        warn(note)
    return answers


def score(
    answers: Source,
    *,
    method: str = "counting",
    scale: str = "signed",
    items: Items | None = None,
    **reading: Any,
) -> pl.DataFrame:
    """item and score, from -1 to 1, or from 0 to 1 on the "unit" scale; highest first.

    `method` is "counting", which has an interval, or "bradley-terry". `items`, which the tuples
    were made from, adds their texts and sources. `evaluate` reads the saved table as it is.
    """
    listed = None if items is None else read_items(items, reading.get("encoding", "utf-8"))
    read = _read(answers, reading)
    check_listed(read.items, listed)
    return with_details(scaling.scores(read, method, scale), listed)


def reliability(
    answers: Source, *, trials: int = 100, seed: int = 0, **reading: Any
) -> pl.DataFrame:
    """pearson and spearman: the mean correlation between scores from random halves."""
    table = scaling.split_half(_read(answers, reading), trials, seed)
    if table["trials"][0] == 0:
        raise InputError(
            "There are too few answers to split: at least three items must be in both halves, "
            "with scores that differ."
        )
    return table


def report(
    answers: Source | None = None,
    *,
    items: Items | None = None,
    plot: PathLike | None = None,
    trials: int = 100,
    seed: int = 0,
    **reading: Any,
) -> Report:
    """Counts, mean scores (0 to 1) and reliability. `plot` draws the scores by source.

    Without answers it describes `items` alone, which may be a finished set such as BiRD.
    """
    if plot:
        plots.check_file(plot)
    table = None if items is None else read_items(items, reading.get("encoding", "utf-8"))
    counts = None
    if answers is not None:
        read = _read(answers, reading)
        check_listed(read.items, table)
        scored = scaling.scores(read, scale="unit").select("item", "score")
        if table is not None:
            listed = table.drop("score", strict=False)
            scored = listed.join(scored, "item", "left", maintain_order="left")
        table, counts = scored, annotation_counts(read, trials, seed)
    if table is None:
        raise InputError("A report needs answers, --items, or both.")
    if plot:
        plots.save(plots.distributions(table), plot)
    return Report(by_source(table), counts)
