"""Readers for the compound sets. Each gives phrase and gold, where higher is more literal."""

import re
from pathlib import Path

import polars as pl

from phrasespace.errors import at_line
from phrasespace.files import open_text
from phrasespace.tables import (
    number,
    pick,
    pick_words,
    read_columns,
    read_rows,
    read_words,
    text,
    without_total,
)

_SCHEMA = {"phrase": pl.String, "gold": pl.Float64, "gold_1": pl.Float64, "gold_2": pl.Float64}


def read_reddy(path: Path) -> pl.DataFrame:
    """Reddy, McCarthy and Manandhar 2011: the compound and each word, from 0 to 5."""
    rows = []
    for row in read_words(path, header="#word"):
        first, second, *cells = pick_words(row, [0, 1, 6, 2, 4, 8], 9, path)
        phrase = re.sub(r"-n\b", "", f"{first} {second}")
        rows.append((phrase, *(number(cell, row, path) for cell in cells[:3])))
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def read_ramisch(path: Path) -> pl.DataFrame:
    """Ramisch et al. 2016, English or French: the compound and each word, from 0 to 5."""
    names = ["compound_surface", "compound_lemma", "headLemma"]
    rows = []
    for row, (surface, lemma, head, *cells) in read_columns(
        path, [*names, "compositionality", "avgModifier", "avgHead"]
    ):
        whole, *words = (number(cell, row, path) for cell in cells)
        in_order = words[::-1] if lemma.startswith(f"{head}_") else words
        rows.append((text(surface, row, path).replace("_", " "), whole, *in_order))
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def read_farahmand(path: Path) -> pl.DataFrame:
    """Farahmand, Smith and Nivre 2015: the share of four judges who find the compound literal."""
    rows = []
    with open_text(path) as stream:
        for row in without_total(read_rows(stream, path), path):
            phrase, *cells = pick(row, range(5), 5, path)
            votes = [number(cell, row, path) for cell in cells]
            if not set(votes) <= {0, 1}:
                raise at_line(path, row.line, f"a judgement must be 0 or 1, not {cells}.")
            rows.append((text(phrase, row, path), votes.count(0) / len(votes)))
    return pl.DataFrame(rows, dict(list(_SCHEMA.items())[:2]), orient="row")
