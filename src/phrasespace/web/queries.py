"""The explorer's answers. The pages and the JSON API both call these, and only format them.

A docstring here is also the API's description of its route.
"""

from typing import Annotated, Any, Literal

import polars as pl
from fastapi import Query
from pydantic import BaseModel, BeforeValidator, Field

from phrasespace.annotation.selection import CLASSES
from phrasespace.encoder import Encoder
from phrasespace.errors import InputError, check_choice
from phrasespace.web.asking import LONGEST_TERM, MOST_ROWS, Ask, Name, Term, Text, Top
from phrasespace.web.catalog import QUICK, SLOW, choose

MOST_TEXTS = 10_000
LONGEST_ENCODED = 20_000
Word = Annotated[str, Field(max_length=LONGEST_TERM)]
# A form sends a field that was left blank as an empty text.
_BLANK = BeforeValidator(lambda value: None if value == "" else value)
Count = Annotated[Annotated[int, Field(ge=1, le=10**9)] | None, _BLANK]
Bound = Annotated[Annotated[float, Field(allow_inf_nan=False)] | None, _BLANK]
Order = Literal["literality", "source", "left", "right", "match"]


def _sorted(table: pl.DataFrame, sort: str) -> pl.DataFrame:
    check_choice("column to sort by", name := sort.removeprefix("-"), table.columns)
    key = pl.col(name).str.to_lowercase() if table[name].dtype == pl.String else pl.col(name)
    return table.sort(key, descending=sort != name, nulls_last=True, maintain_order=True)


def models(ask: Ask) -> pl.DataFrame:
    """name and kind: the spaces, models and rated sets that are open."""
    catalog = ask.catalog
    rows = [
        (name, each.info()["kind"]) for name, each in (catalog.models | catalog.sentiment).items()
    ]
    rows += [(name, "rated set") for name in catalog.sets]
    return pl.DataFrame(rows, ["name", "kind"], orient="row")


def complete(ask: Ask, q: Term, top: Top = 8) -> pl.DataFrame:
    """term and count: the commonest words and phrases that start with a text."""
    return ask.terms.complete(q, top)


def idioms(
    ask: Ask,
    containing: Term = "",
    min_count: Count = None,
    length: Count = None,
    corner: Annotated[Word, Query(description=f"One of: {', '.join(CLASSES)}.")] = "",
    flagged: bool = False,
    sort: Annotated[Word, Query(description="A column; -count is descending.")] = "score",
) -> pl.DataFrame:
    """phrase, count, score, low, high, each word's literality and a two-word phrase's corner."""
    table = ask.space.idioms(
        containing=containing.strip() or None, min_count=min_count, length=length, flagged=flagged
    )
    first, second = (pl.col(f"literality_{n}") >= 0.5 for n in (1, 2))
    two_words = pl.col("phrase").str.count_matches(r"[\s-]+") == 1
    corners = (
        pl.when(two_words, first == one, second == two).then(pl.lit(name))
        for name, (one, two) in CLASSES.items()
    )
    table = table.with_columns(corner=pl.coalesce(corners))
    if corner:
        check_choice("corner", corner, CLASSES)
        table = table.filter(corner=corner)
    return _sorted(table, sort)


def explain(ask: Ask, q: Term) -> dict[str, Any]:
    """A phrase's score, each word's part in it, its neighbours and example lines."""
    return ask.space.explain(q).to_dict()


def concordance(
    ask: Ask,
    q: Term,
    sort: Order = "source",
    collocate: Term = "",
    relation: Term = "",
    top: Top = 50,
) -> pl.DataFrame:
    """left, match, right and source. A term with over 5,000 lines gives a fixed random 5,000."""
    behind: dict[str, Any] = {"collocate": collocate or None, "relation": relation or None}
    return ask.space.concordance(q, sort=sort, sample=MOST_ROWS, top=top, **behind)


def sketch(
    ask: Ask, q: Term, relation: Term = "", per_relation: Top = 8, min_count: Top = 1
) -> pl.DataFrame:
    """relation, collocate, count and score (logDice): a word's collocates by relation."""
    return ask.space.sketch(
        q, relation=relation or None, per_relation=per_relation, min_count=min_count
    )


def thesaurus(ask: Ask, q: Term, top: Top = 20) -> pl.DataFrame:
    """word, similarity and count: the words with the most similar sketches."""
    return ask.space.thesaurus(q, top=top)


def senses(ask: Ask, q: Term, beside: Term = "", top: Top = 20) -> pl.DataFrame:
    """A word's senses with example lines; or, beside another word, the lines that suit it."""
    return ask.space.senses(q, beside=beside.strip() or None, examples=2, top=top)


def similar(ask: Ask, q: Text, model: Name = "", top: Top = 10) -> pl.DataFrame:
    """text and similarity: a text's neighbours in a model's vocabulary."""
    return choose("model", ask.catalog.models, model or ask.space_name)[1].most_similar(q, top)


def swapped(text: str) -> str:
    return " ".join(reversed(text.split()))


def compare(
    ask: Ask,
    a: Text,
    b: Annotated[Text, Query(description="Default: a, with its words swapped.")] = "",
    slow: Annotated[bool, Query(description="Add the methods that search the corpus.")] = False,
) -> pl.DataFrame:
    """For each model and composition: a with b, swapped a with b, and each with its own swap."""
    b = b.strip() or swapped(a)
    pairs = {
        "similarity": (a, b),
        "swapped": (swapped(a), b),
        "a_with_swap": (a, swapped(a)),
        "b_with_swap": (b, swapped(b)),
    }
    choose("model", ask.catalog.models, None)
    rows = []
    for name in ask.catalog.models:
        for how in QUICK + SLOW * slow:
            try:
                model = ask.catalog.composed(name, how)
            except InputError:
                continue  # It needs something that this model lacks, such as tags.
            try:
                table = model.compare(pairs.values())
                rows.append((name, how, *table["similarity"], table["reason"][0]))
            except InputError as error:
                rows.append((name, how, *[None] * len(pairs), str(error)))
    texts, numbers = pl.String, dict.fromkeys(pairs, pl.Float64)
    schema = {"model": texts, "composition": texts, **numbers, "reason": texts}
    return pl.DataFrame(rows, schema, orient="row")


def sentiment(ask: Ask, q: Text, model: Name = "") -> pl.DataFrame:
    """phrase, word, score and change: a phrase's sentiment so far, word by word."""
    return choose("sentiment model", ask.catalog.sentiment, model)[1].explain(q)


def pairs(
    ask: Ask,
    set: Name = "",
    term: Term = "",
    source: Term = "",
    low: Bound = None,
    high: Bound = None,
    model: Name = "",
    compose: Word = "default",
    sort: Annotated[Word, Query(description="A column; -gold is descending.")] = "-gold",
) -> pl.DataFrame:
    """text_1, text_2, source and gold; and a model's prediction and error, if one is open.

    The error is the pair's rank by the model less its rank by people, as a share of the set.
    """
    name, table = choose("rated set", ask.catalog.sets, set)
    if model or ask.catalog.models:
        chosen = choose("model", ask.catalog.models, model or ask.space_name)[0]
        scores = pl.Series(ask.catalog.predictions(name, chosen, compose)).fill_nan(None)
        covered = pl.when(scores.is_not_null()).then("gold")
        error = (pl.lit(scores).rank() - covered.rank()) / max(scores.count(), 1)
        table = table.with_columns(prediction=scores, error=error)
    if term := term.strip():
        texts = pl.col("text_1", "text_2")
        table = table.filter(pl.any_horizontal(texts.str.contains(f"(?i){pl.escape_regex(term)}")))
    if source:
        table = table.filter(source=source)
    bounds = -float("inf") if low is None else low, float("inf") if high is None else high
    return _sorted(
        table.filter(pl.col("gold").is_between(*bounds)).drop("shape", strict=False), sort
    )


class Batch(BaseModel):
    texts: list[Annotated[str, Field(max_length=LONGEST_ENCODED)]] = Field(max_length=MOST_TEXTS)
    model: Word = ""
    compose: Word = "default"
    normalize_embeddings: bool = False


def encode(ask: Ask, batch: Batch) -> pl.DataFrame:
    """text and vector, for up to 10,000 texts. A text with no known word has a null vector."""
    name = choose("model", ask.catalog.models, batch.model or ask.space_name)[0]
    # An outer product has the square of the dimensions, which would make an answer enormous.
    check_choice("composition", batch.compose, [each for each in QUICK if each != "tensor"])
    model = ask.catalog.composed(name, batch.compose)
    if not isinstance(model, Encoder):
        raise InputError("This model compares pairs, and has no vector for a text.")
    vectors = model.encode(batch.texts, normalize_embeddings=batch.normalize_embeddings)
    table = pl.DataFrame({"text": pl.Series(batch.texts, dtype=pl.String), "vector": vectors})
    return table.with_columns(pl.when(pl.col("vector").arr.first().is_not_nan()).then("vector"))
