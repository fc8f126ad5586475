"""What a paper says about its rated set: the thesis's Tables 4.1 to 4.3."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from phrasespace.annotation.answers import Answers
from phrasespace.annotation.scaling import split_half
from phrasespace.output import as_text


@dataclass(frozen=True, repr=False)
class Report:
    """`sources` counts the items and averages their scores; `annotation` counts the answers."""

    sources: pl.DataFrame
    annotation: pl.DataFrame | None

    def to_dict(self) -> dict[str, Any]:
        annotation = None if self.annotation is None else self.annotation.row(0, named=True)
        return {"sources": self.sources.to_dicts(), "annotation": annotation}

    def __repr__(self) -> str:
        tables = {"Items by source": self.sources, "Annotation": self.annotation}
        return "\n\n".join(f"{k}\n{as_text(v)}" for k, v in tables.items() if v is not None)


def by_source(items: pl.DataFrame) -> pl.DataFrame:
    """For each source and for all: the items of each pattern, their number, mean and deviation."""
    patterns = items.get_column("pattern", default=pl.Series()).drop_nulls().unique().sort()
    figures = [(pl.col("pattern") == each).sum().alias(f"# {each}") for each in patterns]
    figures.append(pl.len().alias("items"))
    if "score" in items.columns:
        figures += [pl.mean("score").alias("mean"), pl.std("score").alias("deviation")]
    whole = items.select(pl.lit("All").alias("source"), *figures)
    if "source" not in items.columns:
        return whole
    return pl.concat([items.group_by("source", maintain_order=True).agg(figures), whole])


def annotation_counts(answers: Answers, trials: int, seed: int) -> pl.DataFrame:
    each = np.bincount(answers.tuples)
    counts = {
        "items": len(answers.items),
        "tuples": len(each),
        "per_tuple": np.bincount(each).argmax(),
        "fewest": each.min(),
        "most": each.max(),
        "answers": len(answers.best),
        "annotators": answers.annotators.drop_nulls().n_unique() or None,
    }
    reliability = split_half(answers, trials, seed).select("pearson", "spearman")
    return pl.DataFrame([counts], dict.fromkeys(counts, pl.Int64)).hstack(reliability)
