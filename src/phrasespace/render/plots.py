"""Plots, drawn with Altair. A saved one loads nothing from another host."""

import math
from pathlib import Path
from typing import Any

import polars as pl

from phrasespace.errors import InputError, check_choice, require
from phrasespace.files import PathLike, replacing

_SUFFIXES = (".png", ".svg", ".pdf", ".html")
MOST_POINTS = 4000
_BINS = 20


def check_file(path: PathLike) -> None:
    """Refuse a plot that cannot be saved, before the work that it shows."""
    check_choice("kind of plot file", Path(path).suffix.lower(), _SUFFIXES)
    require("altair", "web")
    require("vl_convert", "web")


def save(chart: Any, path: PathLike) -> None:
    format = Path(path).suffix.lower()[1:]
    options = (
        {"inline": True} if format == "html" else {"scale_factor": 2 if format == "png" else 1}
    )
    with replacing(path) as scratch, require("altair", "web").data_transformers.disable_max_rows():
        chart.save(scratch, format=format, **options)


def _chart(table: pl.DataFrame) -> Any:
    alt = require("altair", "web")
    # A page holds its data inside a script element, which "<" could close.
    inert = pl.col(pl.String).str.replace_all("<", "‹", literal=True)
    return alt.Chart(table.with_columns(inert))


def scatter(items: pl.DataFrame) -> Any:
    """Predictions against ratings: a row of panels for each set, and a panel for each model."""
    alt = require("altair", "web")
    if not {"gold", "prediction"} <= set(items.columns):
        raise InputError("There are no rated predictions to plot.")
    step = (pl.len() - 1) // MOST_POINTS + 1
    shown = items.drop_nulls(["gold", "prediction"])
    shown = shown.filter((pl.int_range(pl.len()) % step == 0).over("set", "model"))
    free = alt.Scale(zero=False)
    points = _chart(shown).mark_circle(size=14, opacity=0.35, color="#2a6fb0")
    points = points.encode(
        x=alt.X("gold:Q", title="human rating", scale=free),
        y=alt.Y("prediction:Q", scale=free),
        tooltip=[name for name in ("text_1", "text_2", "phrase") if name in shown.columns],
    )
    panels = points.properties(width=280, height=280).facet(
        row=alt.Row("set:N", title=None), column=alt.Column("model:N", title=None)
    )
    return panels.resolve_scale(x="independent", y="independent")


def series(table: pl.DataFrame, x: str, y: str, by: str, *, title: str) -> Any:
    """A point for each row, coloured by a column, and joined by lines where x is a number."""
    alt = require("altair", "web")
    numeric = table[x].dtype.is_numeric()
    # A line through a few known points would suggest values that nobody measured.
    table = table.with_columns(whole=pl.col(y).is_not_null().all().over(by)).drop_nulls(y)
    chart = _chart(table).encode(
        x=alt.X(f"{x}:Q") if numeric else alt.X(f"{x}:N", sort=None, axis=alt.Axis(labelAngle=-30)),
        y=alt.Y(f"{y}:Q", scale=alt.Scale(zero=False)),
        color=alt.Color(f"{by}:N", sort=None, title=None, legend=alt.Legend(labelLimit=300)),
    )
    marks = chart.mark_point(size=70, filled=True, opacity=1)
    if numeric:
        marks += chart.mark_line().transform_filter(alt.datum.whole)
    return marks.properties(width=480, height=300, title=title)


def distributions(items: pl.DataFrame) -> Any:
    """How many items have each score, in twenty bins: a panel for each source."""
    alt = require("altair", "web")
    if "score" not in items.columns or items["score"].is_null().all():
        raise InputError("There are no scores to plot. Give answers, or items with a score.")
    scores = items["score"].drop_nulls().to_numpy()
    low, high = min(0, math.floor(scores.min())), max(1, math.ceil(scores.max()))
    step = (high - low) / _BINS
    source = pl.col("source").fill_null("other") if "source" in items.columns else pl.lit("all")
    number = ((pl.col("score") - low) / step + 1e-9).floor().clip(0, _BINS - 1)
    bins = items.drop_nulls("score").group_by(
        source=source, start=low + number * step, maintain_order=True
    )
    counts = bins.len("items").with_columns(
        end=pl.col("start") + step, middle=pl.col("start") + step / 2
    )
    scale, up = alt.Scale(domain=[low, high]), alt.Y("items:Q", axis=alt.Axis(tickMinStep=1))
    bars = alt.Chart().mark_bar(stroke="white")
    bars = bars.encode(
        alt.X("start:Q", title="score", scale=scale),
        up,
        x2="end:Q",
        y2=alt.datum(0),
        color=alt.Color("source:N", legend=None),
    )
    labels = alt.Chart().mark_text(dy=-6, fontSize=9).encode(up, x="middle:Q", text="items:Q")
    panels = alt.layer(bars, labels, data=_chart(counts).data).properties(width=520, height=90)
    header = alt.Header(labelOrient="top", labelAnchor="start", labelFontSize=12, labelAngle=0)
    rows = alt.Row("source:N", title=None, header=header)
    return panels.facet(row=rows).resolve_scale(y="independent")
