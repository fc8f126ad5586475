"""The explorer's charts. Altair describes each once, and the browser draws it with new rows."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import quote_plus

import polars as pl

from phrasespace.errors import require

BLUE, ORANGE, GREY = "#3b82c4", "#e07b2a", "#8a929e"
IN_A_CORNER = 250
MOST_POINTS = 1200


class Chart(NamedTuple):
    """A Vega-Lite specification and its rows, both as JSON."""

    spec: str
    rows: str


@cache
def library() -> str:
    """Vega, Vega-Lite and Vega-Embed in one script, from vl-convert's own copy."""
    return require("vl_convert", "web").javascript_bundle()


def prepare() -> None:
    library()
    _errors()


def _base() -> tuple[Any, Any]:
    alt = require("altair", "web")
    return alt, alt.Chart(alt.NamedData("rows"))


def _spec(chart: Any, height: int) -> str:
    sized = chart.properties(width="container", height=height, background="transparent")
    styled = sized.configure_view(stroke=None).configure_axis(titleFontWeight=400, tickCount=5)
    return json.dumps(styled.to_dict(validate=False))


def _rows(table: pl.DataFrame) -> str:
    return table.with_columns(pl.col(pl.Float64).round(3)).write_json()


def corners(
    idioms: pl.DataFrame, shown: pl.Series, classes: Mapping[str, tuple[bool, bool]], link: str
) -> Chart:
    """Each word's literality, for the phrases `shown` and the commonest in each corner.

    `link` is the address of a phrase's page, up to the phrase.
    """
    table = idioms.drop_nulls("corner").with_columns(shown=pl.col("phrase").is_in(shown.implode()))
    common = pl.col("count").rank("ordinal", descending=True).over("corner") <= IN_A_CORNER
    points = table.filter(common | pl.col("shown")).sort("shown")
    columns = "phrase", "count", "score", "literality_1", "literality_2", "shown"
    links = pl.Series([link + quote_plus(phrase) for phrase in points["phrase"]], dtype=pl.String)
    return Chart(_corners(tuple(classes.items())), _rows(points.select(*columns, link=links)))


@cache
def _corners(classes: tuple[tuple[str, tuple[bool, bool]], ...]) -> str:
    alt, base = _base()
    scale, axis = alt.Scale(domain=[0, 1]), alt.Axis(values=[0, 0.5, 1])
    under = alt.Axis(values=[0, 0.5, 1], titlePadding=24)  # The corners' names go above it.
    points = base.mark_circle(aria=False).encode(
        alt.X("literality_1:Q", title="literality of the first word", scale=scale, axis=under),
        alt.Y("literality_2:Q", title="literality of the second word", scale=scale, axis=axis),
        color=alt.when(alt.datum.shown).then(alt.value(ORANGE)).otherwise(alt.value(BLUE)),
        opacity=alt.when(alt.datum.shown).then(alt.value(1)).otherwise(alt.value(0.4)),
        size=alt.value(42),
        tooltip=["phrase:N", "count:Q", "score:Q"],
        href="link:N",
    )
    labels = [
        alt.Chart(alt.InlineData([{}]))
        .mark_text(align="right" if x else "left", dy=-10 if y else 30, fontWeight=600, color=GREY)
        .encode(x=alt.datum(int(x)), y=alt.datum(int(y)), text=alt.value(name))
        for name, (x, y) in classes
    ]
    return _spec(alt.layer(points, *labels), 400)


def steps(table: pl.DataFrame, neutral: float) -> Chart:
    """A sentiment score after each word."""
    rows = table.select("word", "score", neutral=pl.lit(neutral, pl.Float64)).with_row_index("step")
    return Chart(_steps(), _rows(rows))


@cache
def _steps() -> str:
    alt, base = _base()
    words = alt.Axis(
        labelExpr="data('rows')[datum.value].word",
        labelFontSize=13,
        labelAngle=0,
        labelOverlap=True,
    )
    placed = base.encode(
        alt.X("step:O", title=None, axis=words),
        alt.Y("score:Q", title="score so far", scale=alt.Scale(zero=False, padding=14)),
    )
    side = alt.when(alt.datum.score < alt.datum.neutral).then(alt.value(ORANGE))
    points = placed.mark_circle(size=110, opacity=1).encode(
        color=side.otherwise(alt.value(BLUE)), tooltip=["word:N", "score:Q"]
    )
    level = base.mark_rule(color=GREY, strokeDash=[4, 4]).encode(y="mean(neutral):Q")
    return _spec(level + placed.mark_line(color=GREY) + points, 240)


def errors(pairs: pl.DataFrame) -> Chart:
    """A model's similarities against people's, for an even sample of the pairs."""
    table = pairs.drop_nulls("prediction").select("text_1", "text_2", "gold", "prediction", "error")
    return Chart(_errors(), _rows(table.gather_every(len(table) // MOST_POINTS + 1)))


@cache
def _errors() -> str:
    alt, base = _base()
    free = alt.Scale(zero=False)
    shades = alt.Scale(
        domain=[-0.5, 0, 0.5], range=[BLUE, GREY, ORANGE], clamp=True, interpolate="rgb"
    )
    points = base.mark_circle(size=36, opacity=0.6, aria=False).encode(
        alt.X("gold:Q", title="people", scale=free),
        alt.Y("prediction:Q", title="model", scale=free),
        color=alt.Color("error:Q", scale=shades, legend=None),
        tooltip=["text_1:N", "text_2:N", "gold:Q", "prediction:Q"],
    )
    return _spec(points, 340)
